package engine

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// The match step goes through a rail part by part. It merges each match key's carried,
// recalled and new facts, archives what is clean, keeps what only waits for its
// lines, and leaves the rest to the decide step as exceptions.

type matching struct {
	*run
	rail       *railRun
	before     *records.Segment
	archived   []*records.Segment
	rescan     []*records.Segment
	byHand     map[string]bool // match keys whose lines a person has moved
	hasPayouts bool
}

// matcher is one goroutine's share of the matching.
type matcher struct {
	*matching
	data           []byte
	list, recalled []records.Record
	hashes         []uint64
	pieces         []string
	knownLinks     []link
	sorter         records.Sorter
	writer         records.ArchiveWriter
	c              rules.Case
	out            *matchedPart
	// The sizes of the part before, which the next is like.
	pendingSize, linkCount int
}

// exception is a record on its way to the decide step.
type exception struct {
	records.Record
	before reconcile.Money // its amount when it was carried in; zero if it was not
}

type matchedPart struct {
	archive             records.ArchivePart
	pending, exceptions []byte
	setAside            []exception
	totals              dayTotals
	links, lostLinks    []link
	keyNotes            []keyNote
	batches             batchChanges
}

func (r *run) match(rail *railRun) (totals dayTotals, err error) {
	m := &matching{run: r, rail: rail, before: rail.latest(), archived: rail.segmentsSince(0),
		rescan: rail.segmentsSince(min(rail.retiredSince, rail.newKeysSince)), byHand: map[string]bool{}, hasPayouts: rail.HasPayouts()}
	for _, match := range rail.matches {
		for _, key := range []string{string(match.From), string(match.To)} {
			m.byHand[key], rail.wanted = true, append(rail.wanted, rail.hash(key))
		}
	}
	slices.Sort(rail.wanted)
	rail.newLinks = r.newIndexWriter(max(rail.status.Date, rail.status.Start-1))

	var keyNotes []keyNote
	batches, segment := batchChanges{}, &rail.segment.Segment
	work := func(w *matcher, part int) (*matchedPart, error) {
		w.matching = m
		return w.matchPart(part)
	}
	err = records.EachPart(r.ctx, work, func(part int, matched *matchedPart) error {
		totals.add(&matched.totals)
		for key, change := range matched.batches {
			batches[key] = plus(batches[key], change)
		}
		keyNotes = append(keyNotes, matched.keyNotes...)
		rail.newLinks.add(matched.links)
		rail.lostLinks = append(rail.lostLinks, matched.lostLinks...)
		for _, spill := range rail.factSpills() {
			spill.Release(part)
		}
		r.progress.PartsMatched.Add(1)
		return cmp.Or(r.segments.Put(segment, exceptionsKind, part, matched.exceptions),
			r.segments.Put(segment, pendingKind, part, matched.pending),
			r.segments.PutArchive(segment, archive, part, matched.archive))
	})
	for _, note := range keyNotes {
		note.apply()
	}
	rail.updatePayouts(batches)
	return totals, err
}

func (w *matcher) matchPart(part int) (*matchedPart, error) {
	w.out = &matchedPart{pending: make([]byte, 0, w.pendingSize), links: make([]link, 0, w.linkCount), batches: batchChanges{}}
	exceptionCount, carriedCount, err := w.load(part)
	if err != nil {
		return nil, err
	}
	order := w.sorter.Order(w.list)
	if err := w.recall(part, order, carriedCount); err != nil {
		return nil, err
	}
	w.writer.Start(&w.rail.segment.Segment, archive, part)
	for recalled, cold := w.recalled, len(order); len(order) > 0 || len(recalled) > 0; {
		if len(order) <= cold {
			w.sorter.Warm(w.list, order)
			cold = len(order) - records.WarmAhead
		}
		m, places := merging{}, records.FirstKey(w.list, order)
		w.pieces = w.pieces[:0]
		if len(recalled) > 0 && (len(order) == 0 || compareRecords(recalled[0], w.list[order[0]]) <= 0) {
			m.Record, m.recalled = recalled[0], true
			w.pieces, recalled = append(w.pieces, m.Value), recalled[1:]
		} else {
			m.Record = w.list[order[0]]
		}
		if m.recalled && len(order) > 0 && compareRecords(m.Record, w.list[order[0]]) != 0 {
			places = nil
		}
		order = order[len(places):]
		for _, place := range places {
			at := int(place)
			if at >= carriedCount {
				w.pieces = append(w.pieces, w.list[at].Value)
			} else if !m.carried { // it is newer than the archive, and an exception hides a pending copy
				m.carried, m.exception, m.recalled = true, at < exceptionCount, false
				w.pieces = append(w.pieces[:0], w.list[at].Value)
			}
		}
		if err := w.merge(&m); err != nil {
			return nil, err
		}
	}
	if err := w.finishExceptions(); err != nil {
		return nil, err
	}
	w.pendingSize, w.linkCount = len(w.out.pending)+len(w.out.pending)/16, len(w.out.links)+len(w.out.links)/16
	w.out.archive, err = w.writer.Finish()
	return w.out, err
}

func compareRecords(a, b records.Record) int {
	if a.Hash != b.Hash {
		return cmp.Compare(a.Hash, b.Hash)
	}
	return strings.Compare(a.Key, b.Key)
}

// load lists a part's records: the exceptions, those that are pending, then tonight's
// facts. They point into a buffer that the next part overwrites, which spares
// the collector most of a night's bytes, so whatever outlives the part is copied.
func (w *matcher) load(part int) (exceptionCount, carriedCount int, err error) {
	var ends [3]int
	w.data = w.data[:0]
	for i, kinds := range [][]records.Kind{{exceptionsKind, reopenedKind}, {pendingKind}} {
		for _, kind := range kinds {
			if w.data, err = w.segments.AppendStream(w.data, w.before, kind, part); err != nil {
				return 0, 0, err
			}
		}
		ends[i] = len(w.data)
	}
	for _, spill := range w.rail.factSpills() {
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

// recall fetches from the archive each record that is needed and was not carried.
func (w *matcher) recall(part int, order []int32, carriedCount int) (err error) {
	w.hashes, w.recalled = w.hashes[:0], w.recalled[:0]
	if len(w.archived) == 0 {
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
	w.hashes = append(w.hashes, inPart(w.rail.wanted, part)...)
	for _, segment := range w.rescan {
		var damaged error
		err := w.segments.Scan(segment, archive, part, w.rail.hash, func(record records.Record) {
			_, err := codec.Decode(&w.c.Facts, record.Value)
			damaged = cmp.Or(damaged, err)
			if w.dropRetired() || w.hasOpenKey(reconcile.MatchKey(record.Key)) {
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
	w.recalled, err = w.segments.Recall(w.recalled, w.archived, archive, w.hashes, w.rail.hash)
	slices.SortFunc(w.recalled, compareRecords)
	return err
}

// inPart returns those of some sorted hashes that are in a part.
func inPart(hashes []uint64, part int) []uint64 {
	from, _ := slices.BinarySearch(hashes, uint64(part)<<56)
	to := from
	for to < len(hashes) && records.PartOf(hashes[to]) == part {
		to++
	}
	return hashes[from:to]
}
