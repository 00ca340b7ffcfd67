package engine

import (
	"cmp"
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// The parent index has, for each of a provider's ids, the debits that have it and
// the returns that name only it. A return is copied to its parent's match key.
// Whenever a file changes what the parent is, the copy moves.

// lineName tells a return from the other facts of its match key.
type lineName struct {
	file     reconcile.FileVersion
	row      int
	parentID string
}

func nameOf(l *reconcile.LineRow) lineName { return lineName{l.File, l.Row, l.ParentID} }

// parentWorker is one goroutine's share of findParents.
type parentWorker struct {
	rail       *railRun
	sorter     records.Sorter
	writer     records.ArchiveWriter
	entries    []codec.ParentEntry
	references []string
	record     []byte
	out        parentPart
}

type parentPart struct {
	archive        records.ArchivePart
	filed, unfiled []records.Record // returns, under the match keys that they join and leave
}

// findParents brings the parent index up to date, and gives each return its match key.
func (r *run) findParents(rail *railRun) error {
	rail.refiled = map[string][]lineName{}
	work := func(w *parentWorker, part int) (parentPart, error) {
		w.rail, w.out = rail, parentPart{}
		fresh, known, err := r.loadParents(rail, part)
		if err != nil {
			return w.out, err
		}
		w.writer.Start(&rail.segment.Segment, parents, part)
		if err := w.mergePart(fresh, known); err != nil {
			return w.out, err
		}
		w.out.archive, err = w.writer.Finish()
		return w.out, err
	}
	var facts reconcile.Facts
	return records.EachPart(r.ctx, work, func(part int, result parentPart) error {
		for _, line := range result.filed {
			rail.returns.add(line.Hash, line.Key, []byte(line.Value))
		}
		for _, line := range result.unfiled {
			if _, err := codec.Decode(&facts, line.Value); err != nil {
				return err
			}
			rail.refiled[line.Key] = append(rail.refiled[line.Key], nameOf(&facts.Lines[0]))
			rail.wanted = append(rail.wanted, line.Hash)
		}
		return r.segments.PutArchive(&rail.segment.Segment, parents, part, result.archive)
	})
}

// loadParents returns tonight's entries of a part, and the stored records that
// they or a retired file bear on.
func (r *run) loadParents(rail *railRun, part int) (fresh, known []records.Record, err error) {
	for _, s := range rail.lines {
		data, err := s.parents.AppendPart(nil, part)
		if err == nil {
			fresh, err = records.Parse(fresh, string(data), rail.hash)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	hashes := convert(fresh, func(record records.Record) uint64 { return record.Hash })
	var entries []codec.ParentEntry
	for _, segment := range rail.segmentsSince(rail.retiredSince) {
		var damaged error
		err := r.segments.Scan(segment, parents, part, rail.hash, func(record records.Record) {
			var err error
			entries, err = codec.DecodeParentEntries(entries[:0], record.Value)
			damaged = cmp.Or(damaged, err)
			if slices.ContainsFunc(entries, rail.isRetired) {
				hashes = append(hashes, record.Hash)
			}
		})
		if err = cmp.Or(err, damaged); err != nil {
			return nil, nil, err
		}
	}
	slices.Sort(hashes)
	known, err = r.segments.Recall(nil, rail.segmentsSince(0), parents, slices.Compact(hashes), rail.hash)
	slices.SortFunc(known, compareRecords)
	return fresh, known, err
}

func (r *railRun) isRetired(e codec.ParentEntry) bool { return r.retired[e.File] }

func (w *parentWorker) mergePart(fresh, known []records.Record) (err error) {
	for order := w.sorter.Order(fresh); len(order) > 0 || len(known) > 0; {
		var record records.Record
		places := records.FirstKey(fresh, order)
		w.entries = w.entries[:0]
		if len(known) > 0 && (len(order) == 0 || compareRecords(known[0], fresh[order[0]]) <= 0) {
			record, known = known[0], known[1:]
			if w.entries, err = codec.DecodeParentEntries(w.entries, record.Value); err != nil {
				return err
			}
		} else {
			record = fresh[order[0]]
		}
		knownEntries := len(w.entries)
		if len(order) > 0 && compareRecords(fresh[order[0]], record) != 0 {
			places = nil
		}
		order = order[len(places):]
		for _, at := range places {
			if w.entries, err = codec.DecodeParentEntries(w.entries, fresh[at].Value); err != nil {
				return err
			}
		}
		w.merge(record, knownEntries)
	}
	return nil
}

// merge files the returns of one id, of whose entries the first were known before tonight.
func (w *parentWorker) merge(record records.Record, known int) {
	before := w.parentOf(w.entries[:known], func(codec.ParentEntry) bool { return false })
	// A debit from format 2 names no file, so it goes when any other takes its place.
	superseded := slices.ContainsFunc(w.entries, func(e codec.ParentEntry) bool {
		return e.Return == "" && e.File != 0 && !w.rail.isRetired(e)
	})
	goes := func(e codec.ParentEntry) bool { return w.rail.isRetired(e) || e.File == 0 && superseded }
	now := w.parentOf(w.entries, goes)

	w.record = w.record[:0]
	for i, entry := range w.entries {
		if goes(entry) { // a retired return leaves its match key as any fact does
			continue
		}
		w.record = codec.AppendParentEntry(w.record, entry)
		if entry.Return == "" || i < known && before == now {
			continue
		}
		w.out.filed = append(w.out.filed, w.under(cmp.Or(now, string(entry.MatchKey)), entry))
		if i < known {
			w.out.unfiled = append(w.out.unfiled, w.under(cmp.Or(before, string(entry.MatchKey)), entry))
		}
	}
	w.writer.Add(record.Hash, record.Key, string(w.record)) // an empty one hides an older
}

func (w *parentWorker) under(key string, entry codec.ParentEntry) records.Record {
	return records.Record{Hash: w.rail.hash(key), Key: key, Value: entry.Return}
}

// parentOf returns nothing if the entries show no parent.
func (w *parentWorker) parentOf(entries []codec.ParentEntry, leaveOut func(codec.ParentEntry) bool) string {
	w.references = w.references[:0]
	for _, entry := range entries {
		if entry.Return == "" && !leaveOut(entry) {
			w.references = append(w.references, string(entry.MatchKey))
		}
	}
	return rules.ParentReference(w.references)
}
