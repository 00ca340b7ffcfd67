package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/reconcile/rules"
)

// Verb is what a person can do to an action.
type Verb string

// The verbs, as the commands and the audit trail name them.
const (
	Approve  Verb = "approve"
	Reject   Verb = "reject"
	MarkDone Verb = "done"
)

var events = map[Verb]reconcile.EventKind{Approve: reconcile.Approve, Reject: reconcile.Reject, MarkDone: reconcile.MarkDone}

// Applies returns the states in which the verb applies. The first is the one
// that a bulk decision takes unless told otherwise.
func (v Verb) Applies() []reconcile.ActionState { return events[v].Transition().From }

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

// Choice is the actions that a person has picked.
type Choice struct {
	// IDs were typed. If one of them cannot be decided, none is.
	IDs []string
	// Shown were picked in bulk, and must still be as they were. Those that can be decided are.
	Shown []*reconcile.Action
}

// Outcome is what became of the actions that a person decided on.
type Outcome struct {
	Decided   []*reconcile.Action
	Signed    []*reconcile.Action // approved by the first of two people
	Unchanged []*reconcile.Action // already as asked
	Refusals  []error             // one for each action that was left alone
}

// Decide applies a verb to each of the actions that allows it.
func (d *Desk) Decide(ctx context.Context, person Person, verb Verb, choice Choice) (outcome Outcome, err error) {
	err = d.sit(ctx, person, func(s *sitting) error {
		actions, err := s.chosen(choice)
		if err != nil {
			return err
		}
		if outcome, err = s.decide(verb, actions); err == nil && len(choice.IDs) > 0 && len(outcome.Refusals) > 0 {
			return fmt.Errorf("nothing was changed: %w", errors.Join(outcome.Refusals...))
		}
		return err
	})
	return outcome, err
}

// chosen returns the actions as they are now, in id order.
func (s *sitting) chosen(choice Choice) ([]*reconcile.Action, error) {
	ids, shown := slices.Clone(choice.IDs), make(map[string]*reconcile.Action, len(choice.Shown))
	for _, a := range choice.Shown {
		ids, shown[a.ID] = append(ids, a.ID), a
	}
	actions, err := s.tx.Actions(ids)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(actions, func(x, y *reconcile.Action) int { return cmp.Compare(x.ID, y.ID) })
	for _, id := range ids {
		at, found := slices.BinarySearchFunc(actions, id, func(a *reconcile.Action, id string) int { return cmp.Compare(a.ID, id) })
		if !found {
			return nil, NotFoundError{fmt.Errorf("there is no action %s; `reconcile explain` shows the actions of a reference or a mismatch", reconcile.Quote(id))}
		}
		if was := shown[id]; was != nil && (was.Instruction != actions[at].Instruction || was.State != actions[at].State) {
			return nil, fmt.Errorf("%s changed in the meantime, so nothing was decided; look again", id)
		}
	}
	return actions, nil
}

func (s *sitting) decide(verb Verb, actions []*reconcile.Action) (outcome Outcome, err error) {
	actions = slices.DeleteFunc(actions, func(a *reconcile.Action) bool {
		if verb.achieved(a.State) {
			outcome.Unchanged = append(outcome.Unchanged, a)
		}
		return verb.achieved(a.State)
	})
	apply, err := s.prepare(verb, actions)
	if err != nil {
		return outcome, err
	}
	var changes []engine.Change[reconcile.Action]
	for i, a := range actions {
		old := *a
		if err := apply(i); err != nil {
			outcome.Refusals = append(outcome.Refusals, fmt.Errorf("%s: %w", a.ID, err))
			continue
		}
		if a.State == old.State {
			outcome.Signed = append(outcome.Signed, a)
		} else {
			outcome.Decided = append(outcome.Decided, a)
		}
		changes = append(changes, engine.Change[reconcile.Action]{Old: &old, New: a})
		s.record(string(verb), a.ID, a.MatchKey, describe(a, old.State))
	}
	return outcome, engine.UpdateActions(s.tx, changes)
}

// prepare returns the means to apply a verb to the action at a place in the list.
func (s *sitting) prepare(verb Verb, actions []*reconcile.Action) (apply func(at int) error, err error) {
	switch verb {
	case Reject:
		return func(at int) error { return rules.Reject(actions[at], s.by) }, nil
	case MarkDone:
		return func(at int) error { return rules.MarkDone(actions[at], s.by) }, nil
	}
	checks, err := engine.StoredChecks(s.tx, s.settings, actions)
	if err == nil {
		err = engine.AskLedger(s.ctx, s.settings.Ledger.Live, checks)
	}
	return func(at int) (err error) {
		check := checks[at]
		if check.NeedsCase() {
			if check.Case, err = s.caseAt(check.Action.Place(), check.OnMatchKey); err != nil {
				return err
			}
		}
		return rules.Approve(check, s.by)
	}, err
}

func describe(a *reconcile.Action, was reconcile.ActionState) string {
	name := strings.TrimSpace(string(a.Kind) + " " + a.Amount.String())
	if was == a.State {
		return name + ": first of two approvals"
	}
	return fmt.Sprintf("%s: %s to %s", name, was, a.State)
}
