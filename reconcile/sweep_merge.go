package reconcile

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"reconcile/internal/records"
)

// merging is a subject whose pieces are in the sweeper. What was known before
// tonight, if anything, is the first piece.
type merging struct {
	records.Record
	recalled, carried, aside bool
}

// merge joins a subject's facts, and sends the record where it belongs.
func (w *sweeper) merge(m *merging) error {
	tally, f := &w.out.tally, &w.facts
	f.reset()
	var before Money
	known, fresh := 0, w.pieces
	if m.recalled || m.carried {
		if err := f.decode(fresh[0]); err != nil {
			return err
		}
		known, fresh = f.count(), fresh[1:]
	}
	knownLines := len(f.lines)
	if m.carried {
		before = f.stake()
	} else {
		tally.Facts.Recalled += int64(known)
	}
	for _, piece := range fresh {
		if err := f.decode(piece); err != nil {
			return err
		}
	}
	all := f.count()
	rebatch := w.payouts && (len(fresh) > 0 || len(w.rail.retired) > 0)
	if rebatch {
		w.out.batches.count(f.lines[:knownLines], -1)
	}
	retired := w.dropRetired()
	if rebatch {
		w.out.batches.count(f.lines, +1)
	}
	if w.rail.live != nil && len(f.payments) > 1 {
		f.dropRepeatedRows()
	}
	if f.count() < all {
		tally.Facts.Dropped += int64(all - f.count())
		w.pieces = append(w.pieces[:0], f.encode())
	}
	changed, stake := retired || f.count() > known, f.stake()

	switch w.route(m, changed) {
	case toHistory:
		// An empty record is kept only to hide an older one.
		if f.count() > 0 || m.recalled || m.carried {
			w.writer.Add(m.Hash, m.Key, w.pieces...)
		}
		tally.Facts.Archived += int64(f.count())
		tally.carry(before, Money{})
		if changed {
			tally.match(&w.evidence)
		}
	case toCarried:
		w.out.carried = records.AppendPieces(w.out.carried, m.Key, w.pieces)
		tally.Facts.Closing += int64(f.count())
		tally.carry(before, stake)
		tally.of(stake.Currency).Waiting.add(stake.Minor)
	case toAside:
		if changed || !m.aside {
			w.rail.agenda.reopen(m.Hash)
		}
		m.Key, m.Value = strings.Clone(m.Key), strings.Clone(strings.Join(w.pieces, ""))
		w.out.setAside = append(w.out.setAside, asideRecord{m.Record, before})
	}
	return nil
}

type destination int

const (
	toHistory destination = iota
	toCarried
	toAside
)

// route decides the subject as if it stood alone. That is enough unless a key,
// a twin, an earlier decision or a person has a say.
func (w *sweeper) route(m *merging, changed bool) destination {
	e := &w.evidence
	e.gather(m.Key, &w.facts, w.rail.railState, nil)
	if w.findOwners(m.Hash) || len(w.linked) > 0 && w.linked[m.Key] {
		return toAside
	}
	if w.paired.mayHave(m.Hash) && w.rail.Paired[m.Hash] {
		return toAside
	}
	if m.aside {
		switch entry, decided := w.rail.agenda.find(m.Hash); {
		case entry.Finished && !changed:
			return toHistory
		case decided:
			return toAside
		}
	}
	w.thisCase = w.blank
	w.thisCase.Evidence, w.thisCase.WindowClosed = e, e.Opened <= w.closedThrough
	switch verdict := Decide(&w.thisCase); {
	case len(verdict.Found) > 0:
		return toAside
	case verdict.Waiting == "" && (m.recalled || m.carried) && changed && e.hasUnrecordedReturn():
		return toAside // the return may be ours, of a payment that we should not keep
	case verdict.Waiting == "":
		return toHistory
	case len(e.Payments) == 0 || slices.ContainsFunc(e.Payments, func(p StandingPayment) bool { return p.Status == Pending }):
		return toAside
	}
	return toCarried
}

// dropRetired removes the facts of replaced and refused files.
func (w *sweeper) dropRetired() (dropped bool) {
	f, retired := &w.facts, w.rail.retired
	if len(retired) == 0 {
		return false
	}
	count := f.count()
	f.payments = slices.DeleteFunc(f.payments, func(p PaymentFact) bool { return retired[p.File] })
	f.lines = slices.DeleteFunc(f.lines, func(l LineFact) bool { return retired[l.File] })
	return f.count() < count
}

func (w *sweeper) hasKeyInProgress(subject string) bool {
	return slices.ContainsFunc(w.facts.payments, func(p PaymentFact) bool {
		key := w.rail.keys.of(&p.Payment, subject)
		return key != nil && key.Open
	})
}

// findOwners notes which payments have tracked keys, and reports whether a key
// in progress has a say in the subject.
func (w *sweeper) findOwners(hash uint64) (inProgress bool) {
	e := &w.evidence
	if len(w.rail.Keys) == 0 {
		return false
	}
	for _, payments := range [...][]StandingPayment{e.Earlier.Payments, e.Payments} {
		for _, p := range payments {
			if key := w.rail.keys.of(&p.Payment, e.Subject); key != nil {
				w.out.owners = append(w.out.owners, foundOwner{key, keyOwner{hash, strings.Clone(p.ID), p.Status, p.CreatedAt}})
				inProgress = inProgress || key.Open
			}
		}
	}
	return inProgress || len(e.Payments) == 0 && slices.ContainsFunc(w.rail.keys.withText(e.Subject), (*trackedKey).inProgress)
}

// finishAside asks a live ledger about the records set aside, and writes them out.
func (w *sweeper) finishAside() error {
	out := w.out
	lookedUp := w.rail.live != nil && w.rail.live.State == FileTaken
	if lookedUp {
		added, err := w.lookUp(w.rail, out.setAside)
		if err != nil {
			return err
		}
		out.tally.Facts.Taken += added
	}
	for _, record := range out.setAside {
		w.facts.reset()
		if err := w.facts.decode(record.Value); err != nil {
			return err
		}
		out.aside = records.Append(out.aside, record.Key, record.Value)
		out.tally.Facts.Closing += int64(w.facts.count())
		out.tally.carry(record.before, w.facts.stake())
		if w.rail.Paired[record.Hash] {
			out.paired = append(out.paired, record.Hash)
		}
		w.evidence.gather(record.Key, &w.facts, w.rail.railState, nil)
		if lookedUp {
			w.findOwners(record.Hash)
		}
		for _, p := range w.evidence.Payments {
			if p.Status != Succeeded { // links find where a succeeded one went
				out.watched = append(out.watched, watchedPayment{xxh3.HashString(p.ID), record.Key})
			}
		}
	}
	out.setAside = nil
	return nil
}
