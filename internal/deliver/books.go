package deliver

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"reconcile/reconcile"
	"reconcile/store"
)

// record is an action with its attempts, as one transaction reads and changes them.
type record struct {
	reconcile.Action
	stored   *reconcile.Action
	attempts []*store.Attempt
	stands   bool
}

func (r *record) history() history { return historyOf(r.attempts) }

// awaitsDelivery is false once a run or a person has taken the action elsewhere.
func (r *record) awaitsDelivery() bool {
	return r.State == reconcile.Ready || r.State == reconcile.Sending
}

// books gathers one transaction's changes, to write them in bulk.
type books struct {
	tx       *store.Tx
	now      time.Time
	records  map[string]*record
	attempts []reconcile.Change[store.Attempt]
}

func openBooks(tx *store.Tx, ids []string) (*books, error) {
	b := &books{tx: tx, records: make(map[string]*record, len(ids))}
	actions, actionsErr := tx.Actions(ids)
	standing, standingErr := tx.StandingActions(ids)
	attempts, err := tx.Attempts(ids)
	if err := cmp.Or(actionsErr, standingErr, err); err != nil {
		return nil, err
	}
	for _, a := range actions {
		b.records[a.ID] = &record{Action: *a, stored: a}
	}
	for _, a := range standing {
		b.records[a.ID].stands = true
	}
	for _, attempt := range attempts {
		if r := b.records[attempt.ActionID]; r != nil {
			r.attempts = append(r.attempts, attempt)
		}
	}
	return b, nil
}

// add numbers an attempt and puts it on record.
func (b *books) add(r *record, attempt store.Attempt) store.Attempt {
	attempt.ActionID, attempt.Number, attempt.StartedAt = r.ID, int64(len(r.attempts)+1), b.now
	r.attempts = append(r.attempts, &attempt)
	b.attempts = append(b.attempts, reconcile.Change[store.Attempt]{New: &attempt})
	return attempt
}

func (b *books) claim(r *record, e *Endpoint, step store.Step) store.Attempt {
	r.State = reconcile.Sending
	return b.add(r, store.Attempt{Step: step, Host: e.host, Outcome: store.OutcomeOpen, NextAt: b.now.Add(e.claimLength())})
}

// handOver leaves an action to a person.
func (b *books) handOver(r *record, inDoubt bool, why string) {
	attempt := store.Attempt{Step: store.StepHandOver, Outcome: store.OutcomeRefused, Detail: why, NextAt: b.now}
	if r.State, r.Note = reconcile.Refused, why; inDoubt {
		r.State, attempt.Outcome = reconcile.Unconfirmed, store.OutcomeUnknown
	}
	b.add(r, attempt)
}

// settle records what a request showed.
func (b *books) settle(r *record, e *Endpoint, number int64, a answer) {
	old := r.attempts[number-1]
	attempt := *old
	attempt.Outcome, attempt.Detail = a.outcome, a.detail
	r.attempts[number-1] = &attempt
	b.attempts = append(b.attempts, reconcile.Change[store.Attempt]{Old: old, New: &attempt})

	h := r.history()
	attempt.NextAt = b.now
	if a.outcome == store.OutcomeUnknown || a.outcome == store.OutcomeNotDone && attempt.Step == store.StepSend {
		attempt.NextAt = b.now.Add(max(a.retryAfter, e.delay(h.sends+h.asks)))
	}
	final := []reconcile.ActionState{reconcile.Done, reconcile.Settled, reconcile.Rejected}
	switch {
	case slices.Contains(final, r.State):
	case a.outcome == store.OutcomeDone: // true however late it comes
		r.State, r.Note = reconcile.Done, ""
	case r.State != reconcile.Sending || h.last.Number != number: // the claim ran out, and someone else has moved on
	case a.outcome == store.OutcomeRefused && h.inDoubt:
		b.handOver(r, true, "one send had no answer, and a later one was refused ("+a.detail+")")
	case a.outcome == store.OutcomeRefused || a.forgotten && h.inDoubt:
		b.handOver(r, h.inDoubt, a.detail)
	case a.pending && !h.inDoubt: // a person approved it as not carried out, and the endpoint disagrees
		b.handOver(r, true, a.detail)
	case h.inDoubt:
		r.Note = h.detail
	default: // nothing happened, so a run may hold it and a person may reject it
		r.State, r.Note = reconcile.Ready, h.detail
	}
}

func (b *books) save() error {
	var changes []reconcile.Change[reconcile.Action]
	for _, r := range b.records {
		if r.Action != *r.stored {
			changes = append(changes, reconcile.Change[reconcile.Action]{Old: r.stored, New: &r.Action})
		}
	}
	slices.SortFunc(changes, func(x, y reconcile.Change[reconcile.Action]) int { return cmp.Compare(x.New.ID, y.New.ID) })
	if err := b.tx.SaveAttempts(b.attempts); err != nil {
		return err
	}
	if err := b.tx.UpdateActions(changes); err != nil {
		return err
	}
	for _, change := range changes {
		if state := change.New.State; state == reconcile.Refused || state == reconcile.Unconfirmed {
			if err := b.openMismatch(change.New); err != nil {
				return err
			}
		}
	}
	return nil
}

// openMismatch shows a person the action at once. A reference has one such
// mismatch of each finding, however many actions and however often.
func (b *books) openMismatch(a *reconcile.Action) error {
	date, err := b.tx.LatestDate()
	if err != nil {
		return err
	}
	m := reconcile.MismatchAbout(a, date)
	stored, err := b.tx.Mismatches([]string{m.ID})
	if err != nil {
		return err
	}
	change := reconcile.Change[reconcile.Mismatch]{New: &m}
	for _, old := range stored {
		if change.Old = old; old.Unsettled() {
			ids := slices.Sorted(strings.FieldsSeq(old.ActionIDs + " " + a.ID))
			m.FirstSeen, m.ActionIDs = old.FirstSeen, strings.Join(slices.Compact(ids), " ")
		}
	}
	return b.tx.SaveMismatches([]reconcile.Change[reconcile.Mismatch]{change})
}
