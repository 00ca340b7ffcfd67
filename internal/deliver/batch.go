package deliver

import (
	"cmp"
	"context"
	"slices"
	"time"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/reconcile/rules"
	"reconcile/store"
)

// record is an action with its attempts, as one transaction reads and changes them.
type record struct {
	reconcile.Action
	stored   *reconcile.Action
	attempts []*store.Attempt
	check    rules.Check
}

func (r *record) history() history { return historyOf(r.attempts) }

// awaitsDelivery is false once a run or a person has taken the action elsewhere.
func (r *record) awaitsDelivery() bool {
	return r.State == reconcile.Ready || r.State == reconcile.Sending
}

func (r *record) mayGo() bool { return rules.Precheck(r.check) == nil }

// batch gathers one transaction's changes, to write them in bulk.
type batch struct {
	tx       *store.Tx
	now      time.Time
	lastRun  reconcile.Date
	records  map[string]*record
	attempts []engine.Change[store.Attempt]
	err      error // the first move that an action refused
}

func openBatch(tx *store.Tx, ids []string) (*batch, error) {
	actions, actionsErr := tx.Actions(ids)
	attempts, attemptsErr := tx.Attempts(ids)
	lastRun, err := tx.LatestDate()
	b := &batch{tx: tx, lastRun: lastRun, records: make(map[string]*record, len(ids))}
	for _, a := range actions {
		b.records[a.ID] = &record{Action: *a, stored: a}
	}
	for _, attempt := range attempts {
		if r := b.records[attempt.ActionID]; r != nil {
			r.attempts = append(r.attempts, attempt)
		}
	}
	return b, cmp.Or(actionsErr, attemptsErr, err)
}

// prepare gathers what the precheck of some actions needs. A failure of the ledger is
// given apart, since answers must be recorded all the same.
func (b *batch) prepare(ctx context.Context, settings *reconcile.Settings, ids []string) (ledgerErr, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var actions []*reconcile.Action
	for _, id := range ids {
		if r := b.records[id]; r != nil && r.awaitsDelivery() {
			actions = append(actions, &r.Action)
		}
	}
	checks, err := engine.StoredChecks(b.tx, settings, actions)
	ledgerErr = engine.AskLedger(ctx, settings.Ledger.Live, checks)
	for _, check := range checks {
		check.OnMatchKey = slices.Clone(check.OnMatchKey)
		for i, other := range check.OnMatchKey { // its answer may be recorded in this batch
			if r := b.records[other.ID]; r != nil {
				check.OnMatchKey[i] = &r.Action
			}
		}
		b.records[check.Action.ID].check = check
	}
	return ledgerErr, err
}

func (b *batch) move(r *record, kind reconcile.EventKind, causes ...reconcile.Cause) {
	event := reconcile.Event{Kind: kind, Actor: reconcile.BySender, Run: b.lastRun, Causes: reconcile.CausesOf(causes...)}
	b.err = cmp.Or(b.err, r.Apply(event))
}

// add numbers an attempt and puts it on record.
func (b *batch) add(r *record, attempt store.Attempt) store.Attempt {
	attempt.ActionID, attempt.Number, attempt.StartedAt = r.ID, int64(len(r.attempts)+1), b.now
	r.attempts = append(r.attempts, &attempt)
	b.attempts = append(b.attempts, engine.Change[store.Attempt]{New: &attempt})
	return attempt
}

func (b *batch) claim(r *record, e *Endpoint, step store.Step) store.Attempt {
	if r.State != reconcile.Sending {
		b.move(r, reconcile.Claim)
	}
	return b.add(r, store.Attempt{Step: step, Host: e.Host(), Outcome: store.OutcomeOpen, NextAt: b.now.Add(e.claimLength())})
}

// handOver leaves an action to a person.
func (b *batch) handOver(r *record, inDoubt bool, why string) {
	event, outcome := reconcile.Refuse, store.OutcomeRefused
	if inDoubt {
		event, outcome = reconcile.LoseTrack, store.OutcomeUnknown
	}
	b.move(r, event)
	r.Answer = why
	b.add(r, store.Attempt{Step: store.StepHandOver, Outcome: outcome, Detail: why, NextAt: b.now})
}

// recordAnswer records what a request showed.
func (b *batch) recordAnswer(r *record, e *Endpoint, number int64, a Answer) {
	old := r.attempts[number-1]
	attempt := *old
	attempt.Outcome, attempt.Detail = a.Outcome, a.Detail
	r.attempts[number-1] = &attempt
	b.attempts = append(b.attempts, engine.Change[store.Attempt]{Old: old, New: &attempt})

	h := r.history()
	attempt.NextAt = b.now
	if a.Outcome == store.OutcomeUnknown || a.Outcome == store.OutcomeNotDone && attempt.Step == store.StepSend {
		attempt.NextAt = b.now.Add(max(a.RetryAfter, e.delay(h.sends+h.asks)))
	}
	if a.Outcome == store.OutcomeDone {
		b.markDelivered(r)
	} else if r.State == reconcile.Sending && h.last.Number == number { // else the claim ran out, and someone has moved on
		b.followAnswer(r, &h, a)
	}
}

// markDelivered believes a "done" however late it comes.
func (b *batch) markDelivered(r *record) {
	switch r.State {
	case reconcile.Done, reconcile.Settled:
	case reconcile.Rejected:
		b.move(r, reconcile.Deliver, reconcile.Cause{Code: reconcile.ConflictWasRejected})
	default:
		b.move(r, reconcile.Deliver)
	}
}

func (b *batch) followAnswer(r *record, h *history, a Answer) {
	switch {
	case a.Outcome == store.OutcomeRefused && h.inDoubt:
		b.handOver(r, true, "one send had no answer, and a later one was refused ("+a.Detail+")")
	case a.Outcome == store.OutcomeRefused || a.Forgotten && h.inDoubt:
		b.handOver(r, h.inDoubt, a.Detail)
	case a.Pending && !h.inDoubt: // a person approved it as not carried out, and the endpoint disagrees
		b.handOver(r, true, a.Detail)
	case h.inDoubt:
		r.Answer = h.detail
	default: // nothing happened, so a run may hold it and a person may reject it
		b.move(r, reconcile.PutBack)
		r.Answer = h.detail
	}
}

func (b *batch) save() error {
	var changes []engine.Change[reconcile.Action]
	for _, r := range b.records {
		if r.Action != *r.stored {
			changes = append(changes, engine.Change[reconcile.Action]{Old: r.stored, New: &r.Action})
		}
	}
	slices.SortFunc(changes, func(x, y engine.Change[reconcile.Action]) int { return cmp.Compare(x.New.ID, y.New.ID) })
	if err := cmp.Or(b.err, b.tx.SaveAttempts(b.attempts)); err != nil {
		return err
	}
	return engine.UpdateActions(b.tx, changes)
}
