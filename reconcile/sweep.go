package reconcile

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"reconcile/internal/records"
)

// The sweep goes through a rail part by part. It merges each subject's carried,
// recalled and new facts, archives what is clean, carries what only waits for
// its lines, and sets the rest aside for the last pass.

type sweep struct {
	*run
	rail          *railRun
	before        *records.Segment
	history       []*records.Segment
	rescan        []*records.Segment
	linked        map[string]bool // subjects that a person has linked
	paired        sieve           // of the rail's Paired
	payouts       bool
	blank         Case
	closedThrough Date
}

// sweeper is one goroutine's share of a sweep.
type sweeper struct {
	*sweep
	data           []byte
	list, recalled []records.Record
	hashes         []uint64
	pieces         []string
	sorter         records.Sorter
	writer         records.ArchiveWriter
	facts          facts
	evidence       Evidence
	thisCase       Case
	carriedSize    int
	out            *sweptPart
}

// asideRecord is a record on its way to the last pass.
type asideRecord struct {
	records.Record
	before Money // its stake when it was carried in; zero if it was not
}

type sweptPart struct {
	archive        records.ArchivePart
	carried, aside []byte
	setAside       []asideRecord
	tally          sweepTally
	owners         []foundOwner
	watched        []watchedPayment
	paired         []uint64
	batches        batchChanges
}

type foundOwner struct {
	key   *trackedKey
	owner keyOwner
}

type watchedPayment struct {
	idHash  uint64
	subject string
}

func (r *run) sweep(rail *railRun) (sweepTally, error) {
	s := &sweep{run: r, rail: rail, before: rail.latest(), history: rail.segmentsSince(0),
		rescan: rail.segmentsSince(rail.rescanSince), linked: map[string]bool{}, payouts: rail.hasPayouts(), paired: sieveOf(rail.Paired),
		blank:         rail.blankCase(r.asOf, r.inFlightFrom),
		closedThrough: rail.calendar.closedThrough(r.asOf, rail.SettlesWithinDays)}
	for _, link := range rail.Links {
		s.linked[link.From], s.linked[link.To] = true, true
		rail.wanted = append(rail.wanted, rail.hash(link.From), rail.hash(link.To))
	}
	slices.Sort(rail.wanted)

	spills := rail.spills()
	var tally sweepTally
	var owners []foundOwner
	watched, paired, batches := map[uint64][]string{}, map[uint64]bool{}, batchChanges{}
	err := records.EachPart(r.ctx, func(w *sweeper, part int) (*sweptPart, error) {
		w.sweep = s
		return w.sweepPart(part)
	}, func(part int, swept *sweptPart) error {
		tally.add(&swept.tally)
		for _, change := range swept.batches {
			batches.add(change)
		}
		owners = append(owners, swept.owners...)
		for _, p := range swept.watched {
			watched[p.idHash] = append(watched[p.idHash], p.subject)
		}
		for _, hash := range swept.paired {
			paired[hash] = true
		}
		for _, spill := range spills {
			spill.Release(part)
		}
		r.progress.PartsSwept.Add(1)
		return cmp.Or(r.shelf.Put(rail.segment, asideKind, part, swept.aside),
			r.shelf.Put(rail.segment, carriedKind, part, swept.carried),
			r.shelf.PutArchive(rail.segment, history, part, swept.archive))
	})
	for _, found := range owners {
		if now := &found.key.Owner; now.PaymentID == found.owner.PaymentID || found.owner.outranks(*now) {
			*now = found.owner
		}
	}
	rail.Watched, rail.Paired = watched, paired
	rail.applyBatches(batches)
	return tally, err
}

func (w *sweeper) sweepPart(part int) (*sweptPart, error) {
	w.out = &sweptPart{carried: make([]byte, 0, w.carriedSize)}
	asideCount, carriedCount, err := w.load(part)
	if err != nil {
		return nil, err
	}
	order := w.sorter.Order(w.list)
	if err := w.recall(part, order, carriedCount); err != nil {
		return nil, err
	}
	w.writer.Start(w.rail.segment, history, part)
	for recalled, cold := w.recalled, len(order); len(order) > 0 || len(recalled) > 0; {
		if len(order) <= cold {
			w.sorter.Warm(w.list, order)
			cold = len(order) - records.WarmAhead
		}
		m := merging{}
		w.pieces = w.pieces[:0]
		if len(recalled) > 0 && (len(order) == 0 || compareRecords(recalled[0], w.list[order[0]]) <= 0) {
			m.Record, m.recalled = recalled[0], true
			w.pieces, recalled = append(w.pieces, m.Value), recalled[1:]
		} else {
			m.Record = w.list[order[0]]
		}
		for ; len(order) > 0 && w.list[order[0]].Hash == m.Hash && w.list[order[0]].Key == m.Key; order = order[1:] {
			if int(order[0]) < carriedCount { // it comes first, and is newer than history
				m.carried, m.aside, m.recalled, w.pieces = true, int(order[0]) < asideCount, false, w.pieces[:0]
			}
			w.pieces = append(w.pieces, w.list[order[0]].Value)
		}
		if err := w.merge(&m); err != nil {
			return nil, err
		}
	}
	if err := w.finishAside(); err != nil {
		return nil, err
	}
	w.carriedSize = len(w.out.carried) + len(w.out.carried)/16
	w.out.archive, err = w.writer.Finish()
	return w.out, err
}

func compareRecords(a, b records.Record) int {
	if a.Hash != b.Hash {
		return cmp.Compare(a.Hash, b.Hash)
	}
	return strings.Compare(a.Key, b.Key)
}

// load lists a part's records: those set aside, those carried, then tonight's
// facts. They point into a buffer that the next part overwrites, which spares
// the collector most of a night's bytes, so whatever outlives the part is copied.
func (w *sweeper) load(part int) (asideCount, carriedCount int, err error) {
	var ends [3]int
	w.data = w.data[:0]
	for i, kind := range []records.Kind{asideKind, carriedKind} {
		if w.data, err = w.shelf.AppendStream(w.data, w.before, kind, part); err != nil {
			return 0, 0, err
		}
		ends[i] = len(w.data)
	}
	spills := []*records.Spill{w.rail.payments.Spill, w.rail.resolved}
	for _, s := range w.rail.lines {
		spills = append(spills, s.Spill)
	}
	for _, spill := range spills {
		if w.data, err = spill.AppendPart(w.data, part); err != nil {
			return 0, 0, err
		}
	}
	ends[2] = len(w.data)
	var counts [3]int
	text, start := unsafe.String(unsafe.SliceData(w.data), len(w.data)), 0
	w.list = w.list[:0]
	for i, end := range ends {
		if w.list, err = records.Parse(w.list, text[start:end], w.rail.hash); err != nil {
			return 0, 0, err
		}
		counts[i], start = len(w.list), end
	}
	return counts[0], counts[1], nil
}

// recall fetches from history each subject that is needed and was not carried.
func (w *sweeper) recall(part int, order []int32, carriedCount int) (err error) {
	w.hashes, w.recalled = w.hashes[:0], w.recalled[:0]
	if len(w.history) == 0 {
		return nil
	}
	var last *records.Record
	for _, at := range order {
		record := &w.list[at]
		if int(at) >= carriedCount && (last == nil || last.Hash != record.Hash || last.Key != record.Key) {
			w.hashes = append(w.hashes, record.Hash)
		}
		last = record
	}
	inOrder := len(w.hashes)
	first, _ := slices.BinarySearch(w.rail.wanted, uint64(part)<<56)
	for _, hash := range w.rail.wanted[first:] {
		if records.PartOf(hash) != part {
			break
		}
		w.hashes = append(w.hashes, hash)
	}
	for _, segment := range w.rescan {
		var damaged error
		err := w.shelf.Scan(segment, history, part, w.rail.hash, func(record records.Record) {
			w.facts.reset()
			damaged = cmp.Or(damaged, w.facts.decode(record.Value))
			if w.dropRetired() || w.hasKeyInProgress(record.Key) {
				w.hashes = append(w.hashes, record.Hash)
			}
		})
		if err = cmp.Or(err, damaged); err != nil {
			return err
		}
	}
	if len(w.hashes) > inOrder {
		slices.Sort(w.hashes)
	}
	w.recalled, err = w.shelf.Recall(w.recalled, w.history, history, w.hashes, w.rail.hash)
	slices.SortFunc(w.recalled, compareRecords)
	return err
}
