package engine

import (
	"cmp"
	"maps"
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// Records that share a payment or an order are judged together. They all become
// exceptions, and stay so until all are finished. Nothing else of their being
// related is stored: each run finds it again from their rows.

// relating is one search for related records.
type relating struct {
	*search
	known map[*railState][]uint64 // hashes of the exceptions, in order
	pairs []pair
	// reopen is told of each record that becomes an exception.
	reopen func(*railState, fetched) error
	facts  reconcile.Facts
	links  []link
}

func (l *caseLoader) newRelating(reopen func(*railState, fetched) error) *relating {
	return &relating{search: l.newSearch(), known: map[*railState][]uint64{}, reopen: reopen}
}

// addNewLinks has a run's new links searched for, and stored.
func (r *relating) addNewLinks(rail *railState, w *indexWriter) error {
	for _, x := range []*newIndex{w.older, w.recent} {
		if x.isEmpty() {
			continue
		}
		if err := r.number(x); err != nil {
			return err
		}
		r.sets = append(r.sets, linkSet{rail, x.spill, true, x})
	}
	return nil
}

// probeLost searches for what retired rows were related to. A row displaces one of any age.
func (r *relating) probeLost(rail *railState, links []link) {
	for _, l := range links {
		r.probe(rail, l, true)
		if !l.isOrder() {
			r.everyDayFrom[l.part()] = 0
		}
	}
}

// relateAll relates the exceptions and the touched places of every rail.
func (r *relating) relateAll(touched []reconcile.Place) error {
	for _, rail := range r.rails {
		err := r.eachException(rail, func(record records.Record) error {
			r.known[rail] = append(r.known[rail], record.Hash)
			return r.probeException(rail, record)
		})
		if err != nil {
			return err
		}
	}
	wanted := map[*railState][]uint64{}
	for _, place := range touched {
		if at := slices.IndexFunc(r.rails, func(rail *railState) bool { return rail.Name == place.Rail }); at >= 0 {
			wanted[r.rails[at]] = append(wanted[r.rails[at]], r.rails[at].hash(string(place.MatchKey)))
		}
	}
	return r.relateFrom(wanted, false)
}

// probeException compares an exception with the others and with what is new. The
// stored indexes are read only if it may have a relative that is neither.
func (r *relating) probeException(rail *railState, record records.Record) error {
	wasException, err := codec.Decode(&r.facts, record.Value)
	deep := wasException || slices.ContainsFunc(r.facts.Payments, func(p reconcile.PaymentRow) bool { return p.Status != reconcile.Succeeded })
	if entry := rail.due.find(record.Hash); entry != nil {
		deep = entry.is(relativesGone) || entry.is(related) && entry.mayLeave()
	}
	r.probeFacts(rail, record.Hash, deep)
	return err
}

func (r *relating) probeFacts(rail *railState, hash uint64, deep bool) {
	for i := range r.facts.Payments {
		p := &r.facts.Payments[i]
		r.links = appendLinks(r.links[:0], &p.Payment, hash)
		for _, l := range r.links {
			r.probe(rail, l, deep)
		}
		// Its next row may give it any later time of creation.
		if byID := r.links[0]; deep && p.Status != reconcile.Succeeded {
			r.everyDayFrom[byID.part()] = min(r.everyDayFrom[byID.part()], byID.day())
		}
	}
}

// relateFrom makes exceptions of the wanted records, then of their relatives, and
// so on until no more turn up. Then it asks the rules. A relative that has never been
// an exception has no others, unless probeAll says that the exceptions were not probed.
func (r *relating) relateFrom(wanted map[*railState][]uint64, probeAll bool) error {
	for first := true; first || len(wanted) > 0; first = false {
		for _, rail := range r.rails {
			if err := r.pull(rail, wanted[rail], first || probeAll); err != nil {
				return err
			}
		}
		pairs, err := r.run()
		if err != nil {
			return err
		}
		r.pairs, r.search, wanted = append(r.pairs, pairs...), r.newSearch(), map[*railState][]uint64{}
		for _, p := range pairs {
			for _, n := range p {
				if n.rail != nil && !r.isKnown(n.rail, n.hash) {
					wanted[n.rail] = append(wanted[n.rail], n.hash)
				}
			}
		}
	}
	r.groups = groupsOf(r.pairs)
	return r.tieGroups()
}

func (r *relating) isKnown(rail *railState, hash uint64) bool {
	_, known := slices.BinarySearch(r.known[rail], hash)
	return known
}

func (r *relating) pull(rail *railState, hashes []uint64, probeAll bool) error {
	hashes = slices.DeleteFunc(hashes, func(hash uint64) bool { return r.isKnown(rail, hash) })
	if len(hashes) == 0 {
		return nil
	}
	found, err := r.fetch(rail, hashes)
	if err != nil {
		return err
	}
	for _, record := range found {
		wasException, err := codec.Decode(&r.facts, record.Value)
		if err != nil {
			return err
		}
		if wasException || probeAll {
			r.probeFacts(rail, record.Hash, true)
		}
		if err := r.reopen(rail, record); err != nil {
			return err
		}
	}
	slices.SortFunc(rail.reopened, compareRecords)
	r.known[rail] = slices.Sorted(slices.Values(append(r.known[rail], hashes...)))
	return nil
}

// groupsOf joins pairs that share a record.
func groupsOf(pairs []pair) (groups [][]node) {
	neighbours := map[node][]node{}
	for _, p := range pairs {
		neighbours[p[0]], neighbours[p[1]] = append(neighbours[p[0]], p[1]), append(neighbours[p[1]], p[0])
	}
	seen := make(map[node]bool, len(neighbours))
	for _, start := range slices.SortedFunc(maps.Keys(neighbours), func(a, b node) int { return cmp.Compare(a.hash, b.hash) }) {
		if seen[start] {
			continue
		}
		group := []node{start}
		seen[start] = true
		for at := 0; at < len(group); at++ {
			for _, next := range neighbours[group[at]] {
				if !seen[next] {
					group, seen[next] = append(group, next), true
				}
			}
		}
		groups = append(groups, slices.DeleteFunc(group, func(n node) bool { return n.rail == nil }))
	}
	return groups
}

// tieGroups has the rules compare the records of each group.
func (l *caseLoader) tieGroups() error {
	hashes := map[*railState][]uint64{}
	for _, n := range slices.Concat(l.groups...) {
		hashes[n.rail] = append(hashes[n.rail], n.hash)
	}
	l.related = map[node]records.Record{}
	for rail, wanted := range hashes {
		found, err := l.fetch(rail, wanted)
		if err != nil {
			return err
		}
		for _, record := range found {
			l.related[node{rail, record.Hash}] = record.Record
		}
	}
	var batch []node
	for i, group := range l.groups {
		// A link may outlive its record.
		l.groups[i] = slices.DeleteFunc(group, func(n node) bool { return l.related[n].Key == "" })
		if batch = append(batch, l.groups[i]...); len(batch) < casesInBatch && i < len(l.groups)-1 {
			continue
		}
		if err := l.tie(batch); err != nil {
			return err
		}
		batch = batch[:0]
	}
	return nil
}

func (l *caseLoader) tie(nodes []node) error {
	cases := make([]*loadedCase, len(nodes))
	for i, n := range nodes {
		cases[i] = &loadedCase{}
		if err := l.load(cases[i], n.rail, l.related[n]); err != nil {
			return err
		}
	}
	if err := l.setActions(cases); err != nil {
		return err
	}
	rules.Relate(convert(cases, func(c *loadedCase) *rules.Case { return &c.Case }))
	for i, c := range cases {
		c.Ties.Related = true
		l.ties[nodes[i]] = new(c.Ties)
	}
	return nil
}
