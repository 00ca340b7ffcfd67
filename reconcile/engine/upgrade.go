package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"slices"
	"time"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// format2 is a rail's state in that format, which was gob: fields are found by name.
// The conclusions that it also held are left behind, and worked out again from the facts.
type format2 struct {
	Sources     []codec.Source
	Segments    []*format2Segment
	LastVersion reconcile.FileVersion
	LiveSince   reconcile.Date
	Cursor      string
	Gaps        []codec.Gap
	KeysSince   reconcile.Date
	Keys        []*format2Key
	DoubtedKeys []string
	SawKeyed    bool
	SawPayment  bool
	Links       []codec.Match
	Batches     []format2Batch
	Credits     []reconcile.LineRow
	Day         struct {
		Date         reconcile.Date
		Brake        bool
		Tally, Aside format2Tally
	}
}

type format2Segment struct {
	Segment records.Segment
	Date    reconcile.Date
}

type format2Key struct {
	KeyID         reconcile.KeyID
	Rows          []rules.KeyRow
	Open, Doubted bool
}

type format2Batch struct {
	Key        rules.BatchID
	Net, Lines int64
	Date       reconcile.Date
	Reference  string
}

type format2Tally struct {
	Facts      codec.Facts
	Currencies []codec.Totals
}

// UpgradeFromFormat2 rewrites what SQL cannot reach: each rail's state, its order
// index and its parent index. Facts stay as they are.
func UpgradeFromFormat2(ctx context.Context, tx Tx) error {
	statuses, err := tx.Rails()
	if err != nil {
		return err
	}
	s := newSession(ctx, tx, &reconcile.Settings{}, time.Time{})
	defer s.closeSpills()
	for _, status := range statuses {
		if err := s.upgradeRail(newRailState(status)); err != nil {
			return fmt.Errorf("rail %s: %w", status.Rail, err)
		}
	}
	return nil
}

func (s *session) upgradeRail(rail *railState) error {
	data, err := rail.loadPiece(s.tx, 0)
	if err != nil {
		return err
	}
	var old format2
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&old); err != nil {
		return err
	}
	if err := cmp.Or(rail.restore(old.upgraded()), rail.loadFiles(s.tx), s.countKeyedPayments(rail, &old)); err != nil {
		return err
	}
	rail.payouts.credits = old.Credits
	for _, segment := range rail.segments {
		if err := cmp.Or(s.segments.Drop(&segment.Segment, linksKind), s.reindex(rail, segment), s.upgradeParents(rail, segment)); err != nil {
			return err
		}
	}
	// Every exception stays one, and has its relatives searched for, until it has been decided.
	err = s.eachException(rail, func(record records.Record) error {
		rail.due = append(rail.due, dueEntry{hash: record.Hash, flags: relativesGone})
		return nil
	})
	return cmp.Or(err, rail.save(s.tx))
}

func (old *format2) upgraded() *codec.RailState {
	s := &codec.RailState{Sources: old.Sources, KeysSince: old.KeysSince, LastVersion: old.LastVersion, Gaps: old.Gaps,
		LiveSince: old.LiveSince, Cursor: old.Cursor, DoubtedKeys: old.DoubtedKeys, Matches: old.Links}
	s.Segments = convert(old.Segments, func(one *format2Segment) codec.Segment {
		return codec.Segment{ID: one.Segment.ID, Filled: one.Segment.Filled, Date: one.Date}
	})
	s.Keys = convert(old.Keys, func(key *format2Key) codec.Key {
		return storedKey(&trackedKey{rules.Key{KeyID: key.KeyID, Rows: key.Rows}, key.Open, key.Doubted})
	})
	for _, b := range old.Batches {
		s.Batches = append(s.Batches, codec.BatchPart{Source: b.Key.Source, PayoutID: b.Key.PayoutID, Currency: uint16(b.Key.Currency),
			Date: b.Date, Net: b.Net, Lines: b.Lines})
		if b.Reference != "" {
			s.BatchReferences = append(s.BatchReferences, codec.BatchReference{Source: b.Key.Source, PayoutID: b.Key.PayoutID, Reference: b.Reference})
		}
	}
	day := dayTotals{Date: old.Day.Date, Brake: old.Day.Brake, Facts: old.Day.Tally.Facts, Currencies: old.Day.Tally.Currencies}
	for _, totals := range old.Day.Aside.Currencies {
		day.of(reconcile.Currency(totals.Currency)).ExceptionsWaiting = totals.Waiting
	}
	s.Day = codec.Day(day)
	return s
}

// countKeyedPayments gives each file of the ledger what format 2 knew only of them all.
func (s *session) countKeyedPayments(rail *railState, old *format2) error {
	var changes []Change[reconcile.File]
	for _, stored := range slices.Concat(rail.files.Taken(reconcile.PaymentsSource), rail.files.Taken(reconcile.DatabaseSource)) {
		file := *stored
		if old.SawPayment {
			file.Payments = file.Rows
		}
		if old.SawKeyed {
			file.PaymentsWithKey = file.Rows
		}
		changes = append(changes, Change[reconcile.File]{stored, &file})
	}
	return s.tx.SaveFiles(changes)
}

// reindex links the payments of a segment, and finds those of the tracked keys.
func (s *session) reindex(rail *railState, segment *segment) error {
	s.asOf = segment.date
	writer := s.newIndexWriter(segment.date - 1)
	var facts reconcile.Facts
	var links []link
	var doubtful []reconcile.Place
	var damaged error
	visit := func(record records.Record) {
		_, err := codec.Decode(&facts, record.Value)
		damaged, links = cmp.Or(damaged, err), links[:0]
		rows := slices.DeleteFunc(facts.Payments, func(p reconcile.PaymentRow) bool {
			return rail.files[p.File] == nil || rail.files[p.File].State != reconcile.FileTaken
		})
		for i := range rows {
			links = appendLinks(links, &rows[i].Payment, record.Hash)
		}
		writer.add(links)
		key := reconcile.MatchKey(record.Key)
		for _, note := range rail.appendKeyNotes(nil, key, rows) {
			note.apply()
		}
		// Format 2 took a payment to be gone when another client used its id.
		if slices.ContainsFunc(rows, func(p reconcile.PaymentRow) bool { return p.Gone }) && len(rules.StandPayments(nil, rows, rail.files)) > 0 {
			doubtful = append(doubtful, reconcile.Place{Rail: rail.status.Rail, MatchKey: reconcile.MatchKey(record.Clone().Key)})
		}
	}
	for part := range records.Parts {
		if err := s.segments.Scan(&segment.Segment, archive, part, rail.hash, visit); err != nil {
			return err
		}
	}
	if &segment.Segment == rail.latest() {
		if err := s.eachCarried(rail, func(record records.Record) error { visit(record); return nil }); err != nil {
			return err
		}
	}
	return cmp.Or(damaged, s.writeIndex(rail, writer.older), s.writeIndex(rail, writer.recent), s.tx.Touch(doubtful...))
}

// upgradeParents rewrites records that were a bare reference. The new ones are kept
// aside meanwhile, since they take the same place.
func (s *session) upgradeParents(rail *railState, segment *segment) error {
	spill := s.newSpill()
	defer spill.Close()
	for part := range records.Parts {
		err := s.segments.Scan(&segment.Segment, parents, part, rail.hash, func(record records.Record) {
			spill.Add(part, records.Append(nil, record.Key, codec.AppendParentEntry(nil, codec.ParentEntry{MatchKey: reconcile.MatchKey(record.Value)})))
		})
		if err != nil {
			return err
		}
	}
	if err := s.segments.Drop(&segment.Segment, parents.Index, parents.Pages); err != nil {
		return err
	}
	var writer records.ArchiveWriter
	for part := range records.Parts {
		data, err := spill.AppendPart(nil, part)
		if err != nil {
			return err
		}
		list, err := records.Parse(nil, string(data), rail.hash)
		if err != nil {
			return err
		}
		writer.Start(&segment.Segment, parents, part)
		for _, record := range list {
			writer.Add(record.Hash, record.Key, record.Value)
		}
		built, err := writer.Finish()
		if err = cmp.Or(err, s.segments.PutArchive(&segment.Segment, parents, part, built)); err != nil {
			return err
		}
	}
	return s.segments.Flush()
}
