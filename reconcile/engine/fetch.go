package engine

import (
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/records"
)

// whereabouts is where a record was found.
type whereabouts int

const (
	inExceptions whereabouts = iota
	inPending
	inLatestArchive
	inEarlierArchive
)

type fetched struct {
	records.Record
	from whereabouts
}

// exceptionsIn returns a part's exceptions, in hash order.
func (s *session) exceptionsIn(rail *railState, part int) (list []records.Record, err error) {
	if list, err = s.segments.Records(nil, rail.latest(), exceptionsKind, part, rail.hash); err != nil {
		return nil, err
	}
	inOrder := len(list)
	if list, err = s.segments.Records(list, rail.latest(), reopenedKind, part, rail.hash); err != nil {
		return nil, err
	}
	list = append(list, recordsInPart(rail.reopened, part)...)
	if len(list) > inOrder {
		slices.SortFunc(list, compareRecords)
	}
	return list, nil
}

func recordsInPart(sorted []records.Record, part int) []records.Record {
	from, _ := slices.BinarySearchFunc(sorted, part, func(r records.Record, part int) int { return records.PartOf(r.Hash) - part })
	count, _ := slices.BinarySearchFunc(sorted[from:], part+1, func(r records.Record, part int) int { return records.PartOf(r.Hash) - part })
	return sorted[from : from+count]
}

// eachException visits a rail's exceptions, in hash order.
func (s *session) eachException(rail *railState, visit func(records.Record) error) error {
	return eachOf(func(part int) ([]records.Record, error) { return s.exceptionsIn(rail, part) }, visit)
}

// eachCarried visits a rail's exceptions, and the records that are pending.
func (s *session) eachCarried(rail *railState, visit func(records.Record) error) error {
	return eachOf(func(part int) ([]records.Record, error) {
		list, err := s.exceptionsIn(rail, part)
		if err != nil {
			return nil, err
		}
		list, err = s.segments.Records(list, rail.latest(), pendingKind, part, rail.hash)
		slices.SortStableFunc(list, compareRecords) // an exception hides a pending copy
		return slices.CompactFunc(list, func(a, b records.Record) bool { return a.Key == b.Key }), err
	}, visit)
}

func eachOf(recordsIn func(part int) ([]records.Record, error), visit func(records.Record) error) error {
	for part := range records.Parts {
		list, err := recordsIn(part)
		if err != nil {
			return err
		}
		for _, record := range list {
			if err := visit(record); err != nil {
				return err
			}
		}
	}
	return nil
}

// fetch returns the newest records that have the hashes, wherever they are.
func (s *session) fetch(rail *railState, hashes []uint64) (found []fetched, err error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	hashes = slices.Compact(slices.Sorted(slices.Values(hashes)))
	work := func(_ *struct{}, part int) ([]fetched, error) {
		return s.fetchIn(rail, part, slices.Clone(inPart(hashes, part)))
	}
	err = records.EachPart(s.ctx, work, func(_ int, some []fetched) error {
		found = append(found, some...)
		return nil
	})
	return found, err
}

func (s *session) fetchIn(rail *railState, part int, wanted []uint64) (found []fetched, err error) {
	segments := rail.segmentsSince(0)
	last := max(len(segments)-1, 0)
	for from := inExceptions; from <= inEarlierArchive && len(wanted) > 0; from++ {
		var list []records.Record
		switch from {
		case inExceptions:
			list, err = s.exceptionsIn(rail, part)
		case inPending:
			list, err = s.segments.Records(nil, rail.latest(), pendingKind, part, rail.hash)
		case inLatestArchive:
			list, err = s.segments.Recall(nil, segments[last:], archive, wanted, rail.hash)
		case inEarlierArchive:
			list, err = s.segments.Recall(nil, segments[:last], archive, wanted, rail.hash)
		}
		if err != nil {
			return nil, err
		}
		here := map[uint64]bool{}
		for _, record := range list {
			if _, is := slices.BinarySearch(wanted, record.Hash); is {
				found, here[record.Hash] = append(found, fetched{record.Clone(), from}), true
			}
		}
		wanted = slices.DeleteFunc(wanted, func(hash uint64) bool { return here[hash] })
	}
	return found, nil
}

// record returns a match key's newest record, which is empty if there is none.
func (s *session) record(rail *railState, key reconcile.MatchKey) (records.Record, error) {
	hash := rail.hash(string(key))
	found, err := s.fetchIn(rail, records.PartOf(hash), []uint64{hash})
	for _, record := range found {
		if record.Key == string(key) {
			return record.Record, nil
		}
	}
	return records.Record{Hash: hash, Key: string(key)}, err
}
