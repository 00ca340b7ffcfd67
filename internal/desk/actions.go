package desk

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"reconcile/reconcile"
)

// Verb is what a person can do to an action.
type Verb string

// The verbs, as the commands and the audit trail name them.
const (
	Approve Verb = "approve"
	Reject  Verb = "reject"
	TickOff Verb = "done"
)

// Applies returns the states in which the verb applies. The first is the one
// that a bulk decision takes unless told otherwise.
func (v Verb) Applies() []reconcile.ActionState {
	switch v {
	case Approve:
		return []reconcile.ActionState{reconcile.Held, reconcile.Scheduled, reconcile.Refused, reconcile.Unconfirmed}
	case Reject:
		return []reconcile.ActionState{reconcile.Held, reconcile.Scheduled, reconcile.Ready, reconcile.Refused, reconcile.Unconfirmed}
	default:
		return []reconcile.ActionState{reconcile.Ready, reconcile.Sending, reconcile.Refused, reconcile.Unconfirmed, reconcile.Held}
	}
}

// achieved reports whether an action is already where the verb would take it.
func (v Verb) achieved(state reconcile.ActionState) bool {
	switch v {
	case Approve:
		return state.Released() && state != reconcile.Unconfirmed
	case Reject:
		return state == reconcile.Rejected
	default:
		return state == reconcile.Done || state == reconcile.Settled
	}
}

// Outcome is what became of the actions that a person decided on.
type Outcome struct {
	Decided   []*reconcile.Action
	Signed    []*reconcile.Action // approved by the first of two people
	Unchanged []*reconcile.Action // already as asked
	Refusals  []error             // one for each action that was left alone
}

// Decide applies a verb to each of the actions that allows it.
func (d *Desk) Decide(verb Verb, chosen []*reconcile.Action) (Outcome, error) {
	var outcome Outcome
	subjects := make([]string, len(chosen))
	for i, a := range chosen {
		subjects[i] = a.Subject
	}
	all, err := d.tx.ActionsOn(subjects)
	if err != nil {
		return outcome, err
	}
	byID, bySubject := map[string]*reconcile.Action{}, map[string][]*reconcile.Action{}
	for _, a := range all {
		byID[a.ID], bySubject[a.Subject] = a, append(bySubject[a.Subject], a)
	}
	var changes []reconcile.Change[reconcile.Action]
	for _, old := range chosen {
		a := byID[old.ID]
		if verb.achieved(a.State) {
			outcome.Unchanged = append(outcome.Unchanged, a)
			continue
		}
		if err := d.apply(verb, a, bySubject[a.Subject]); err != nil {
			*a, outcome.Refusals = *old, append(outcome.Refusals, fmt.Errorf("%s: %w", a.ID, err))
			continue
		}
		if a.State == old.State {
			outcome.Signed = append(outcome.Signed, a)
		} else {
			outcome.Decided = append(outcome.Decided, a)
		}
		changes = append(changes, reconcile.Change[reconcile.Action]{Old: old, New: a})
		d.record(string(verb), a.ID, a.Subject, describe(a, old.State))
	}
	return outcome, d.tx.UpdateActions(changes)
}

func describe(a *reconcile.Action, was reconcile.ActionState) string {
	name := strings.TrimSpace(string(a.Kind) + " " + a.Amount.String())
	if was == a.State {
		return name + ": first of two approvals"
	}
	return fmt.Sprintf("%s: %s to %s", name, was, a.State)
}

func (d *Desk) apply(verb Verb, a *reconcile.Action, onSubject []*reconcile.Action) error {
	switch {
	case !slices.Contains(verb.Applies(), a.State):
		return fmt.Errorf("it is %s", a.State)
	case verb == Approve:
		return d.approve(a, onSubject)
	case verb == Reject:
		a.State, a.Note, a.Paused = reconcile.Rejected, "", false
	case !a.WasReleased:
		return errors.New("it has never been released; approve it first")
	default:
		a.State, a.Note = reconcile.Done, ""
	}
	return nil
}

func (d *Desk) approve(a *reconcile.Action, onSubject []*reconcile.Action) error {
	if a.Paused {
		return errors.New("its evidence has changed and is not yet settled; see `reconcile explain`")
	}
	ready := *a
	if reconcile.NeedsLookBeforeRelease(onSubject) {
		inquiry, err := d.inquire()
		if err == nil {
			err = inquiry.PrepareRelease(&ready, onSubject)
		}
		if err != nil {
			return err
		}
	}
	rail := d.settings.Rail(a.Rail)
	switch needsTwo := a.NeedsTwo || rail != nil && rail.NeedsTwo(a.Amount); {
	case needsTwo && a.SignedBy == "":
		a.SignedBy = d.person.Name
	case needsTwo && strings.EqualFold(a.SignedBy, d.person.Name):
		return fmt.Errorf("it needs two different people, and %s is the first", a.SignedBy)
	default:
		ready.Release(0)
		ready.SignedBy = "" // if it is ever held again, it needs two again
		*a = ready
	}
	return nil
}
