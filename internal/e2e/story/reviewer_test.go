package story

import (
	"errors"

	"reconcile/internal/app"
	"reconcile/internal/desk"
	"reconcile/reconcile"
	"reconcile/reconcile/rules"
	"reconcile/store"
)

// The scripted reviewers do what the reports advise. They never see the bank's
// books; they can only ring the provider about an unconfirmed action.

// patienceDays gives the bank its chance to return the money, and its files time to show that.
const patienceDays = settlesWithinDays + 2

func (s *story) review(a *app.App) {
	for _, name := range []string{"first reviewer", "second reviewer"} {
		person := desk.Person{Name: name, Note: "by the script"}
		s.must(s.reviewActions(a, person))
		s.must(s.reviewReturns(a, person))
	}
}

// look reads the store as of its latest date.
func (s *story) look(a *app.App, read func(tx *store.Tx, asOf reconcile.Date) error) error {
	return a.Store.Read(s.t.Context(), func(tx *store.Tx) error {
		asOf, err := tx.LatestDate()
		return errors.Join(err, read(tx, asOf))
	})
}

func (s *story) reviewActions(at *app.App, person desk.Person) error {
	chosen := map[desk.Verb][]*reconcile.Action{}
	filter := store.ActionFilter{States: []reconcile.ActionState{reconcile.Held, reconcile.Refused, reconcile.Unconfirmed}}
	choose := func(a *reconcile.Action, asOf reconcile.Date) {
		verb := desk.Approve
		switch {
		case a.Paused || a.State == reconcile.Held && !a.ByHand && asOf-a.ProposedOn < patienceDays:
			return
		case a.State == reconcile.Unconfirmed && s.endpoint.hasPaid(a.ID):
			verb = desk.MarkDone
		case a.State == reconcile.Held && a.WasReleased: // the facts have turned against it
			verb = desk.Reject
		}
		s.saw("reviewer: " + string(verb) + " " + string(a.State))
		chosen[verb] = append(chosen[verb], a)
	}
	err := s.look(at, func(tx *store.Tx, asOf reconcile.Date) error {
		return tx.EachAction(filter, func(a *reconcile.Action) error {
			choose(a, asOf)
			return nil
		})
	})
	for _, verb := range []desk.Verb{desk.MarkDone, desk.Reject, desk.Approve} {
		if err != nil {
			return err
		}
		var outcome desk.Outcome
		outcome, err = at.Desk().Decide(s.t.Context(), person, verb, desk.Choice{Shown: chosen[verb]})
		for range outcome.Signed {
			s.saw("reviewer: the first of two approvals")
		}
		for _, refusal := range outcome.Refusals {
			s.t.Logf("%s: the desk would not %s %v", s.today, verb, refusal)
		}
	}
	return err
}

// reviewReturns fails each payment that was completed before the bank took its debit back.
func (s *story) reviewReturns(at *app.App, person desk.Person) error {
	var returned []*reconcile.Mismatch
	err := s.look(at, func(tx *store.Tx, asOf reconcile.Date) error {
		filter := store.MismatchFilter{Findings: []reconcile.Finding{reconcile.UnexpectedReturn},
			Statuses: []reconcile.MismatchStatus{reconcile.Open}, SeenBy: asOf - 1}
		return tx.EachMismatch(filter, func(m *reconcile.Mismatch, actions []*reconcile.Action) error {
			if m.OurStatus == "succeeded" && len(actions) == 0 {
				returned = append(returned, m)
			}
			return nil
		})
	})
	for _, m := range returned {
		s.saw("reviewer: fail a payment that the bank took back")
		_, orderErr := at.Desk().Resolve(s.t.Context(), person, []string{m.ID}, desk.Resolution{Order: &rules.HandOrder{Kind: reconcile.Fail}})
		err = errors.Join(err, orderErr)
	}
	return err
}
