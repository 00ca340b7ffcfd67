package engine

import (
	"slices"
	"strings"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// merging is a match key whose pieces are in the matcher. What was known before
// tonight, if anything, is the first piece.
type merging struct {
	records.Record
	recalled, carried, exception bool // where that piece was

	wasException bool // on any earlier night
	changed      bool
}

type destination int

const (
	toArchive destination = iota
	toPending
	toExceptions
)

// merge joins a match key's facts, and sends the record where it belongs.
func (w *matcher) merge(m *merging) error {
	before, err := w.joinPieces(m)
	if err != nil {
		return err
	}
	totals, facts := &w.out.totals, &w.c.Facts
	amount := facts.Amount()
	w.c.Rail, w.c.MatchKey = w.rail.Rail, reconcile.MatchKey(m.Key)
	w.c.Assemble()
	mayHaveKey := w.rail.keys.mayConcern(w.c.MatchKey, facts.Payments)
	to := w.route(m, mayHaveKey)
	if to != toExceptions && mayHaveKey {
		w.out.keyNotes = w.rail.appendKeyNotes(w.out.keyNotes, w.c.MatchKey, facts.Payments)
	}
	switch to {
	case toArchive:
		if m.exception && !m.wasException {
			w.pieces = append(w.pieces, codec.WasException)
		}
		if facts.Count() > 0 || m.recalled || m.carried { // an empty record is kept only to hide an older one
			w.writer.Add(m.Hash, m.Key, w.pieces...)
		}
		totals.Facts.Archived += int64(facts.Count())
		totals.carry(before, reconcile.Money{})
		if m.changed {
			totals.match(&w.c, +1)
		}
	case toPending:
		w.out.pending = records.AppendPieces(w.out.pending, m.Key, w.pieces)
		totals.Facts.Closing += int64(facts.Count())
		totals.carry(before, amount)
		count(&totals.of(amount.Currency).Waiting, +1, amount.Minor)
	case toExceptions:
		if m.changed || !m.exception {
			w.rail.due.reopen(m.Hash)
		}
		m.Key, m.Value = strings.Clone(m.Key), strings.Clone(strings.Join(w.pieces, ""))
		w.out.setAside = append(w.out.setAside, exception{m.Record, before})
	}
	return nil
}

// joinPieces decodes the pieces, less the facts that must go. It returns the amount
// with which the record was carried in.
func (w *matcher) joinPieces(m *merging) (before reconcile.Money, err error) {
	totals, facts := &w.out.totals, &w.c.Facts
	known, fresh := "", w.pieces
	if m.recalled || m.carried {
		known, fresh = fresh[0], fresh[1:]
	}
	if m.wasException, err = codec.Decode(facts, known); err != nil {
		return before, err
	}
	knownFacts, knownPayments := facts.Count(), len(facts.Payments)
	if m.carried {
		before = facts.Amount()
	} else {
		totals.Facts.Recalled += int64(knownFacts)
	}
	rebatch := w.hasPayouts && (len(fresh) > 0 || len(w.rail.retired) > 0 || len(w.rail.refiled) > 0)
	if rebatch {
		w.out.batches.count(facts.Lines, w.rail.files, -1)
	}
	refiled := w.dropRefiled(m.Key)
	for _, piece := range fresh {
		if _, err := codec.DecodeMore(facts, piece); err != nil {
			return before, err
		}
	}
	w.linkNewPayments(m.Hash, knownPayments)
	w.noteLostLinks(m, knownPayments)

	all := facts.Count() + refiled
	retired := w.dropRetired()
	if rebatch {
		w.out.batches.count(facts.Lines, w.rail.files, +1)
	}
	if w.rail.live != nil && len(facts.Payments) > 1 {
		facts.Payments = dropRepeatedRows(facts.Payments)
	}
	if facts.Count() < all {
		totals.Facts.Dropped += int64(all - facts.Count())
		w.pieces = append(w.pieces[:0], codec.Encode(facts))
		if m.wasException {
			w.pieces = append(w.pieces, codec.WasException)
		}
	}
	m.changed = retired || refiled > 0 || facts.Count() > knownFacts
	return before, nil
}

// linkNewPayments indexes the rows after those that were known. A row that only
// comes back, as for a refund, is in the index already.
func (w *matcher) linkNewPayments(hash uint64, known int) {
	const rowsCompared = 8
	rows := w.c.Facts.Payments
	if len(rows) == known {
		return
	}
	start := len(w.out.links)
	for i := known; i < len(rows); i++ {
		w.out.links = appendLinks(w.out.links, &rows[i].Payment, hash)
	}
	if known == 0 {
		return
	}
	w.knownLinks = w.knownLinks[:0]
	for i := max(known-rowsCompared, 0); i < known; i++ {
		w.knownLinks = appendLinks(w.knownLinks, &rows[i].Payment, hash)
	}
	unknown := slices.DeleteFunc(w.out.links[start:], func(l link) bool { return slices.Contains(w.knownLinks, l) })
	w.out.links = w.out.links[:start+len(unknown)]
}

// noteLostLinks keeps the links of the retired rows that tonight's do not repeat. Such
// a row may have displaced one in another record, which has since been archived.
func (w *matcher) noteLostLinks(m *merging, known int) {
	if len(w.rail.retired) == 0 {
		return
	}
	if entry := w.rail.due.find(m.Hash); !m.wasException && (entry == nil || !entry.is(related)) {
		return
	}
	rows := w.c.Facts.Payments
	var repeated []link
	for i := known; i < len(rows); i++ {
		repeated = appendLinks(repeated, &rows[i].Payment, m.Hash)
	}
	for i := range known {
		if w.rail.retired[rows[i].File] {
			lost := slices.DeleteFunc(appendLinks(nil, &rows[i].Payment, m.Hash), func(l link) bool { return slices.Contains(repeated, l) })
			w.out.lostLinks = append(w.out.lostLinks, lost...)
		}
	}
}

// route decides the match key as if it stood alone. That is enough unless a key,
// another record, an earlier decision or a person has a say.
func (w *matcher) route(m *merging, mayHaveKey bool) destination {
	if mayHaveKey && w.hasOpenKey(w.c.MatchKey) || len(w.byHand) > 0 && w.byHand[m.Key] {
		return toExceptions
	}
	if m.exception {
		if entry := w.rail.due.find(m.Hash); entry != nil && entry.mayLeave() && !m.changed {
			return toArchive
		} else if entry != nil {
			return toExceptions
		}
	}
	if m.wasException {
		return toExceptions
	}
	verdict := rules.Decide(&w.c)
	if len(verdict.Found) > 0 {
		return toExceptions
	}
	if verdict.Waiting == "" {
		return toArchive
	}
	if len(w.c.Payments) == 0 || w.c.HasPendingPayment() {
		return toExceptions
	}
	return toPending
}

// dropRetired removes the facts of replaced and refused files.
func (w *matcher) dropRetired() (dropped bool) {
	facts, retired := &w.c.Facts, w.rail.retired
	if len(retired) == 0 {
		return false
	}
	count := facts.Count()
	facts.Payments = slices.DeleteFunc(facts.Payments, func(p reconcile.PaymentRow) bool { return retired[p.File] })
	facts.Lines = slices.DeleteFunc(facts.Lines, func(l reconcile.LineRow) bool { return retired[l.File] })
	return facts.Count() < count
}

// dropRefiled removes the returns whose parent is now elsewhere, and says how many.
func (w *matcher) dropRefiled(key string) int {
	if len(w.rail.refiled) == 0 {
		return 0
	}
	facts, leaving := &w.c.Facts, w.rail.refiled[key]
	count := len(facts.Lines)
	facts.Lines = slices.DeleteFunc(facts.Lines, func(l reconcile.LineRow) bool { return slices.Contains(leaving, nameOf(&l)) })
	return count - len(facts.Lines)
}

// hasOpenKey reports whether a key in progress has a say in the facts at hand.
func (w *matcher) hasOpenKey(under reconcile.MatchKey) bool {
	keys, rows := w.rail.keys, w.c.Facts.Payments
	for i := range rows {
		for key := range keys.of(&rows[i].Payment, under) {
			if key.open {
				return true
			}
		}
	}
	return len(rows) == 0 && slices.ContainsFunc(keys.withText(string(under)), func(key *trackedKey) bool { return key.open })
}

// finishExceptions asks a live ledger about the exceptions, and writes them out.
func (w *matcher) finishExceptions() error {
	out, facts := w.out, &w.c.Facts
	known := convert(out.setAside, func(record exception) int { return len(record.Value) })
	if w.rail.readLive() {
		added, err := w.lookUp(w.rail, out.setAside)
		if err != nil {
			return err
		}
		out.totals.Facts.Taken += added
	}
	for i, record := range out.setAside {
		if _, err := codec.Decode(facts, record.Value[:known[i]]); err != nil {
			return err
		}
		knownPayments := len(facts.Payments)
		if _, err := codec.DecodeMore(facts, record.Value[known[i]:]); err != nil {
			return err
		}
		w.linkNewPayments(record.Hash, knownPayments)
		out.exceptions = records.Append(out.exceptions, record.Key, record.Value)
		out.totals.Facts.Closing += int64(facts.Count())
		out.totals.carry(record.before, facts.Amount())
		out.keyNotes = w.rail.appendKeyNotes(out.keyNotes, reconcile.MatchKey(record.Key), facts.Payments)
	}
	out.setAside = nil
	return nil
}
