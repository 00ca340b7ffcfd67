package story

import (
	"errors"

	"reconcile/internal/app"
	"reconcile/internal/desk"
	"reconcile/reconcile"
	"reconcile/store"
)

// The scripted reviewers do what the reports advise. They never see the bank's
// books; they can only ring the provider about an unconfirmed action.

// patienceDays gives the bank its chance to return the money, and its files time to show that.
const patienceDays = settlesWithinDays + 2

func (s *story) review(a *app.App) {
	for _, name := range []string{"first reviewer", "second reviewer"} {
		s.must(a.Store.Change(s.t.Context(), func(tx *store.Tx) error {
			asOf, err := tx.LatestDate()
			if err != nil {
				return err
			}
			return desk.Work(tx, a.Settings, desk.Person{Name: name, Note: "by the script"}, s.now(), func(d *desk.Desk) error {
				if err := s.reviewActions(tx, d, asOf); err != nil {
					return err
				}
				return s.reviewReturns(tx, d, asOf)
			})
		}))
	}
}

func (s *story) reviewActions(tx *store.Tx, d *desk.Desk, asOf reconcile.Date) error {
	chosen := map[desk.Verb][]*reconcile.Action{}
	filter := store.ActionFilter{States: []reconcile.ActionState{reconcile.Held, reconcile.Refused, reconcile.Unconfirmed}}
	err := tx.EachAction(filter, func(a *reconcile.Action) error {
		verb := desk.Approve
		switch {
		case a.Paused || a.State == reconcile.Held && !a.ByHand && asOf-a.ProposedOn < patienceDays:
			return nil
		case a.State == reconcile.Unconfirmed && s.endpoint.hasPaid(a.ID):
			verb = desk.TickOff
		case a.State == reconcile.Held && a.WasReleased: // the facts have turned against it
			verb = desk.Reject
		}
		s.saw("reviewer: " + string(verb) + " " + string(a.State))
		chosen[verb] = append(chosen[verb], a)
		return nil
	})
	for _, verb := range []desk.Verb{desk.TickOff, desk.Reject, desk.Approve} {
		if err != nil {
			return err
		}
		var outcome desk.Outcome
		outcome, err = d.Decide(verb, chosen[verb])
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
func (s *story) reviewReturns(tx *store.Tx, d *desk.Desk, asOf reconcile.Date) error {
	var returned []*reconcile.Mismatch
	filter := store.MismatchFilter{Findings: []reconcile.Finding{reconcile.UnexpectedReturn},
		Statuses: []reconcile.MismatchStatus{reconcile.Open}, SeenBy: asOf - 1}
	err := tx.EachMismatch(filter, func(m *reconcile.Mismatch, actions []*reconcile.Action) error {
		if m.OurStatus == "succeeded" && len(actions) == 0 {
			returned = append(returned, m)
		}
		return nil
	})
	for _, m := range returned {
		s.saw("reviewer: fail a payment that the bank took back")
		_, orderErr := d.Resolve(m.ID, desk.Resolution{Order: &reconcile.HandOrder{Kind: reconcile.Fail}})
		err = errors.Join(err, orderErr)
	}
	return err
}
