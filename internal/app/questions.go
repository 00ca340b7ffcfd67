package app

import (
	"cmp"
	"context"
	"slices"

	"reconcile/internal/desk"
	"reconcile/internal/report"
	"reconcile/reconcile"
	"reconcile/store"
)

// Explanation is all that is known of one reference.
type Explanation struct {
	AsOf       reconcile.Date       `json:"as_of"`
	Rails      []reconcile.Story    `json:"rails"`
	Mismatches []report.MismatchRow `json:"mismatches"`
	Actions    []report.ActionRow   `json:"actions"`
	Attempts   []*store.Attempt     `json:"attempts"`
	Trail      []desk.TrailRow      `json:"audit"`
}

// Explain tells the story of a reference, or of the one that a mismatch or an action is about.
func (a *App) Explain(ctx context.Context, name string) (*Explanation, error) {
	e := &Explanation{}
	return e, a.Store.Read(ctx, func(tx *store.Tx) error {
		subject, err := subjectNamed(tx, name)
		if err != nil {
			return err
		}
		inquiry, err := reconcile.NewInquiry(tx, a.Settings, a.Now())
		if err != nil {
			return err
		}
		if e.Rails, err = inquiry.Stories(subject); err != nil {
			return err
		}
		rows, err := report.CurrentRows(tx, a.Settings)
		if e.AsOf = rows.AsOf; err != nil {
			return err
		}
		return e.addDecisions(tx, rows, subject)
	})
}

func subjectNamed(tx *store.Tx, name string) (string, error) {
	if actions, err := tx.Actions([]string{name}); len(actions) > 0 {
		return actions[0].Subject, err
	} else if err != nil {
		return "", err
	}
	mismatches, err := tx.Mismatches([]string{name})
	if len(mismatches) > 0 {
		name = mismatches[0].Subject
	}
	return name, err
}

func (e *Explanation) addDecisions(tx *store.Tx, rows report.Rows, subject string) error {
	actions, actionsErr := tx.ActionsOn([]string{subject})
	mismatches, mismatchesErr := tx.MismatchesOn([]string{subject})
	trail, err := tx.AuditOn(subject)
	slices.SortFunc(actions, func(x, y *reconcile.Action) int {
		return cmp.Or(cmp.Compare(x.ProposedOn, y.ProposedOn), cmp.Compare(x.ID, y.ID))
	})
	slices.SortFunc(mismatches, func(x, y *reconcile.Mismatch) int {
		return cmp.Or(cmp.Compare(x.FirstSeen, y.FirstSeen), cmp.Compare(x.ID, y.ID))
	})
	var ids []string
	for _, action := range actions {
		e.Actions, ids = append(e.Actions, rows.Action(action)), append(ids, action.ID)
	}
	attempts, attemptsErr := tx.Attempts(ids)
	e.Attempts = attempts
	for _, m := range mismatches {
		its := slices.DeleteFunc(slices.Clone(actions), func(action *reconcile.Action) bool { return !m.Concerns(action) })
		e.Mismatches = append(e.Mismatches, rows.Mismatch(m, its))
	}
	for _, entry := range trail {
		e.Trail = append(e.Trail, desk.RowOf(entry))
	}
	return cmp.Or(actionsErr, mismatchesErr, attemptsErr, err)
}

// EachUnsettled visits every reference that waits or has a mismatch that is not closed.
func (a *App) EachUnsettled(tx *store.Tx, each func(*reconcile.Unsettled) error) error {
	unclosed, err := tx.UnsettledFindings()
	if err != nil {
		return err
	}
	inquiry, err := reconcile.NewInquiry(tx, a.Settings, a.Now())
	if err != nil {
		return err
	}
	return inquiry.EachUnsettled(unclosed, each)
}
