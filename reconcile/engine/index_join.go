package engine

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// node is a record. Its rail is nil if that rail has yet to take it in.
type node struct {
	rail *railState
	hash uint64
}

// pair is two records that may be related.
type pair [2]node

// linkSet is some of a rail's links. They are compared with all others in the search.
type linkSet struct {
	rail  *railState
	spill *records.Spill
	// deep links also have the stored indexes of their days read.
	deep bool
	// stored is the index that they become, if they are new.
	stored *newIndex
}

// search compares links with each other, and with those in the store.
type search struct {
	*caseLoader
	sets []linkSet
	// everyDayFrom is, for each part, the day from which all indexes are read.
	everyDayFrom [records.Parts]uint16
	probes       map[*railState]*[2]*records.Spill
}

func (l *caseLoader) newSearch() *search {
	s := &search{caseLoader: l, probes: map[*railState]*[2]*records.Spill{}}
	for part := range s.everyDayFrom {
		s.everyDayFrom[part] = math.MaxUint16
	}
	return s
}

// probe adds a link that is stored already.
func (s *search) probe(rail *railState, l link, deep bool) {
	if s.probes[rail] == nil {
		s.probes[rail] = &[2]*records.Spill{s.newSpill(), s.newSpill()}
		s.sets = append(s.sets, linkSet{rail: rail, spill: s.probes[rail][0]}, linkSet{rail: rail, spill: s.probes[rail][1], deep: true})
	}
	if deep {
		l.addTo(s.probes[rail][1])
	} else {
		l.addTo(s.probes[rail][0])
	}
}

// railLink is a link, and whose it is.
type railLink struct {
	link
	rail *railState
}

// joiner is one goroutine's share of a search.
type joiner struct {
	*search
	slots    []link // a hash set by key, in which the key's own bits are the hash
	slotSets []uint16
	days     []uint16 // of the deep links
	equals   []railLink
	data     []byte
}

type joinedPart struct {
	links [][]byte // by set
	pairs []pair
}

// run returns the pairs, and stores the new links.
func (s *search) run() (pairs []pair, err error) {
	if len(s.sets) == 0 {
		return nil, nil
	}
	work := func(j *joiner, part int) (joinedPart, error) {
		j.search = s
		return j.join(part)
	}
	err = records.EachPart(s.ctx, work, func(part int, joined joinedPart) error {
		pairs = append(pairs, joined.pairs...)
		for i, set := range s.sets {
			set.spill.Release(part)
			if set.stored == nil {
				continue
			}
			if err := s.segments.Put(&set.stored.Segment, linksKind, part, joined.links[i]); err != nil {
				return err
			}
		}
		return nil
	})
	for _, set := range s.sets {
		if set.stored != nil {
			set.rail.indexes = append(set.rail.indexes, &set.stored.index)
		}
	}
	return pairs, cmp.Or(err, s.segments.Flush())
}

func (j *joiner) join(part int) (result joinedPart, err error) {
	size := 0
	for _, set := range j.sets {
		data, err := set.spill.AppendPart(nil, part)
		if err != nil {
			return result, err
		}
		result.links, size = append(result.links, data), size+len(data)
	}
	if size == 0 {
		return result, nil
	}
	j.reset(size / linkSize)
	for i, data := range result.links {
		for entry := range slices.Chunk(data, linkSize) {
			j.insert(linkAt(entry), i)
		}
	}
	for _, rail := range j.rails {
		for _, x := range rail.indexes {
			if err := j.compareStored(rail, x, part); err != nil {
				return result, err
			}
		}
	}
	result.pairs = j.pairEquals()
	return result, nil
}

func (j *joiner) reset(links int) {
	size := 2 << bits.Len(uint(links))
	j.slots, j.slotSets = slices.Grow(j.slots[:0], size)[:size], slices.Grow(j.slotSets[:0], size)[:size]
	clear(j.slots)
	j.days, j.equals = j.days[:0], j.equals[:0]
}

// find returns the slot that has a link's key, or else the free one where it would go.
func (j *joiner) find(l link) (slot uint64, found bool) {
	mask := uint64(len(j.slots) - 1)
	for slot = l.name >> 17 & mask; j.slots[slot] != (link{}); slot = (slot + 1) & mask {
		if j.slots[slot].key() == l.key() {
			return slot, true
		}
	}
	return slot, false
}

func (j *joiner) insert(l link, set int) {
	if j.sets[set].deep && !slices.Contains(j.days, l.day()) {
		j.days = append(j.days, l.day())
	}
	if slot, found := j.find(l); found {
		j.noteEqual(slot, railLink{l, j.sets[set].rail})
	} else {
		j.slots[slot], j.slotSets[slot] = l, uint16(set)
	}
}

func (j *joiner) noteEqual(slot uint64, other railLink) {
	if j.slots[slot] != other.link {
		j.equals = append(j.equals, railLink{j.slots[slot], j.sets[j.slotSets[slot]].rail}, other)
	}
}

func (j *joiner) compareStored(rail *railState, x *index, part int) (err error) {
	if !j.needs(x, part) {
		return nil
	}
	if x.otherRails {
		rail = nil
	}
	j.data, err = j.segments.AppendStream(j.data[:0], &x.Segment, linksKind, part)
	for entry := range slices.Chunk(j.data, linkSize) {
		if slot, found := j.find(linkAt(entry)); found {
			j.noteEqual(slot, railLink{linkAt(entry), rail})
		}
	}
	return err
}

func (j *joiner) needs(x *index, part int) bool {
	if x.otherRails {
		return !j.allRailsIn
	}
	near := func(day uint16) bool {
		return int(day)+j.reach >= int(x.firstDay) && int(day)-j.reach <= int(x.lastDay)
	}
	return x.lastDay >= j.everyDayFrom[part] || slices.ContainsFunc(j.days, near)
}

// pairEquals chains the records of each key, day by day. That relates them all,
// however many share an order.
func (j *joiner) pairEquals() (pairs []pair) {
	isOtherRails := func(l railLink) int {
		if l.rail == nil {
			return 1
		}
		return 0
	}
	slices.SortFunc(j.equals, func(a, b railLink) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.record, b.record), cmp.Compare(isOtherRails(a), isOtherRails(b)))
	})
	equals := slices.CompactFunc(j.equals, func(a, b railLink) bool { return a.link == b.link })
	for i := 1; i < len(equals); i++ {
		a, b := equals[i-1], equals[i]
		near := !a.isOrder() || int(b.day())-int(a.day()) <= j.reach
		if a.key() == b.key() && a.record != b.record && near {
			pairs = append(pairs, pair{{a.rail, a.record}, {b.rail, b.record}})
		}
	}
	return pairs
}

// reachInDays is [rules.Reach] on any rail, and a day more since links are dated in UTC.
func (s *session) reachInDays() (days int) {
	for _, rail := range s.settings.Rails {
		days = max(days, int(rules.Reach(rail))+1)
	}
	return days
}
