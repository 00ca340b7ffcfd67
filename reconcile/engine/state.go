package engine

import (
	"cmp"
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// A rail's state is stored as piece 0, and its due index, which after a wrong file
// has millions of entries, as the pieces that follow.
const entriesInPiece = 1 << 15

func (r *railState) save(tx Tx) error {
	data, err := r.stored().Encode()
	if err = cmp.Or(err, tx.SaveRail(r.status)); err != nil {
		return err
	}
	pieces := [][]byte{data}
	for entries := range slices.Chunk(r.due, entriesInPiece) {
		pieces = append(pieces, entries.encode())
	}
	for piece, data := range pieces {
		if err := tx.AddState(r.status.Rail, piece, records.Seal(data, 0, r.placeOf(piece))); err != nil {
			return err
		}
	}
	return nil
}

func (r *railState) placeOf(piece int) int64 { return int64(r.seed) + int64(piece) }

func (r *railState) loadPiece(tx Tx, piece int) ([]byte, error) {
	data, err := tx.State(r.status.Rail, piece)
	if err != nil {
		return nil, err
	}
	return records.Unseal(data, r.placeOf(piece))
}

// checkIsNew makes sure that a rail with no status has never run, and has not lost it.
func checkIsNew(tx Tx, rail string) error {
	data, err := tx.State(rail, 0)
	if err == nil && data != nil {
		err = records.ErrDamaged
	}
	return err
}

func (r *railState) load(tx Tx) error {
	if r.status.Date == 0 {
		return checkIsNew(tx, r.status.Rail)
	}
	data, err := r.loadPiece(tx, 0)
	if err != nil {
		return err
	}
	var stored codec.RailState
	if err := stored.Decode(data); err != nil {
		return err
	}
	r.due = make(dueIndex, 0, stored.DueEntries)
	for piece := 1; len(r.due) < stored.DueEntries; piece++ {
		if data, err = r.loadPiece(tx, piece); err != nil {
			return err
		}
		r.due = r.due.appendDecoded(data)
	}
	return r.restore(&stored)
}

func convert[From, To any](list []From, one func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = one(item)
	}
	return converted
}

func (r *railState) stored() *codec.RailState {
	s := &codec.RailState{Fingerprint: r.fingerprint, KeysSince: r.keysSince, LastVersion: r.lastVersion, LiveSince: r.liveSince, Cursor: r.cursor,
		DoubtedKeys: r.doubtedKeys, DueEntries: len(r.due), DueFingerprint: r.dueFingerprint, Day: codec.Day(r.day)}
	s.Sources = convert(r.sources, func(source rules.KnownSource) codec.Source { return codec.Source(source) })
	s.Gaps = convert(r.gaps, func(gap reconcile.Gap) codec.Gap { return codec.Gap(gap) })
	s.Matches = convert(r.matches, func(match reconcile.ManualMatch) codec.Match { return codec.Match(match) })
	s.Segments = convert(r.segments, func(one *segment) codec.Segment { return codec.Segment{ID: one.ID, Filled: one.Filled, Date: one.date} })
	s.Indexes = convert(r.indexes, func(x *index) codec.Segment {
		return codec.Segment{ID: x.ID, Filled: x.Filled, Date: x.date, FirstDay: x.firstDay, LastDay: x.lastDay, OtherRails: x.otherRails}
	})
	s.Keys = convert(r.keys.all, storedKey)
	s.Batches, s.BatchReferences = r.payouts.parts, r.payouts.references
	s.Credits = convert(r.payouts.credits, func(l reconcile.LineRow) codec.Credit {
		return codec.Credit{Reference: l.Reference, Fact: codec.AppendLine(nil, &l.Line, l.Origin, l.Source)}
	})
	return s
}

func storedKey(key *trackedKey) codec.Key {
	stored := codec.Key{ClientID: key.ClientID, IdemKey: key.IdemKey, Open: key.open, Doubted: key.doubted}
	stored.Rows = convert(key.Rows, func(row rules.KeyRow) codec.KeyRow {
		return codec.KeyRow{File: row.File, Date: row.Date, Row: row.Row, InProgress: row.InProgress, CreatedAt: row.CreatedAt}
	})
	stored.Payments = convert(key.Payments, func(p rules.KeyPayment) codec.KeyPayment {
		return codec.KeyPayment{MatchKey: p.MatchKey, Fact: codec.AppendPayment(nil, &p.Payment, p.Origin, p.Gone)}
	})
	return stored
}

func (r *railState) restore(s *codec.RailState) error {
	r.fingerprint, r.keysSince, r.lastVersion, r.liveSince, r.cursor = s.Fingerprint, s.KeysSince, s.LastVersion, s.LiveSince, s.Cursor
	r.doubtedKeys, r.dueFingerprint, r.day = s.DoubtedKeys, s.DueFingerprint, dayTotals(s.Day)
	r.sources = convert(s.Sources, func(source codec.Source) rules.KnownSource { return rules.KnownSource(source) })
	r.gaps = convert(s.Gaps, func(gap codec.Gap) reconcile.Gap { return reconcile.Gap(gap) })
	r.matches = convert(s.Matches, func(match codec.Match) reconcile.ManualMatch { return reconcile.ManualMatch(match) })
	r.segments = convert(s.Segments, restoreSegment)
	r.indexes = convert(s.Indexes, func(x codec.Segment) *index { return &index{*restoreSegment(x), x.FirstDay, x.LastDay, x.OtherRails} })
	r.payouts.parts, r.payouts.references = s.Batches, s.BatchReferences

	var facts reconcile.Facts
	for _, credit := range s.Credits {
		if _, err := codec.Decode(&facts, string(credit.Fact)); err != nil || len(facts.Lines) != 1 {
			return records.ErrDamaged
		}
		facts.Lines[0].Reference = credit.Reference
		r.payouts.credits = append(r.payouts.credits, facts.Lines[0])
	}
	keys := convert(s.Keys, restoreKey)
	for i, key := range keys {
		for _, p := range s.Keys[i].Payments {
			if _, err := codec.Decode(&facts, string(p.Fact)); err != nil || len(facts.Payments) != 1 {
				return records.ErrDamaged
			}
			key.Payments = append(key.Payments, rules.KeyPayment{MatchKey: p.MatchKey, PaymentRow: facts.Payments[0]})
		}
	}
	r.keys = indexKeys(keys)
	return nil
}

func restoreSegment(s codec.Segment) *segment {
	return &segment{records.Segment{ID: s.ID, Filled: s.Filled}, s.Date}
}

func restoreKey(s codec.Key) *trackedKey {
	key := &trackedKey{open: s.Open, doubted: s.Doubted}
	key.KeyID = reconcile.KeyID{ClientID: s.ClientID, IdemKey: s.IdemKey}
	key.Rows = convert(s.Rows, func(row codec.KeyRow) rules.KeyRow {
		return rules.KeyRow{Origin: reconcile.Origin{File: row.File, Date: row.Date}, Row: row.Row, InProgress: row.InProgress, CreatedAt: row.CreatedAt}
	})
	return key
}
