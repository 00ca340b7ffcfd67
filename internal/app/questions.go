package app

import (
	"cmp"
	"context"
	"slices"

	"reconcile/internal/desk"
	"reconcile/internal/report"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

// Explanation is all that is known of one reference.
type Explanation struct {
	AsOf       reconcile.Date       `json:"as_of"`
	Rails      []engine.Story       `json:"rails"`
	Mismatches []report.MismatchRow `json:"mismatches"`
	Actions    []report.ActionRow   `json:"actions"`
	Attempts   []*store.Attempt     `json:"attempts"`
	Trail      []desk.TrailRow      `json:"audit"`
}

// Explain tells the story of a reference, or of the one that a mismatch or an action is about.
func (a *App) Explain(ctx context.Context, name string) (*Explanation, error) {
	e := &Explanation{}
	return e, a.Store.Read(ctx, func(tx *store.Tx) error {
		key, err := matchKeyNamed(tx, name)
		if err != nil {
			return err
		}
		query, err := engine.NewQuery(ctx, tx, a.Settings, a.Now())
		if err != nil {
			return err
		}
		if e.Rails, err = query.Stories(key); err != nil {
			return err
		}
		rows, err := report.CurrentRows(tx, a.Settings)
		if e.AsOf = rows.AsOf; err != nil {
			return err
		}
		return e.addDecisions(tx, rows, key)
	})
}

func matchKeyNamed(tx *store.Tx, name string) (reconcile.MatchKey, error) {
	if actions, err := tx.Actions([]string{name}); len(actions) > 0 {
		return actions[0].MatchKey, err
	} else if err != nil {
		return "", err
	}
	mismatches, err := tx.Mismatches([]string{name})
	if len(mismatches) > 0 {
		return mismatches[0].MatchKey, err
	}
	return reconcile.MatchKey(name), err
}

func (e *Explanation) addDecisions(tx *store.Tx, rows report.Rows, key reconcile.MatchKey) error {
	actions, actionsErr := tx.ActionsOn([]reconcile.MatchKey{key})
	mismatches, mismatchesErr := tx.MismatchesOn([]reconcile.MatchKey{key})
	trail, err := tx.AuditOn(key)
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
		its := m.ActionsAmong(actions)
		e.Mismatches = append(e.Mismatches, rows.Mismatch(m, its))
	}
	for _, entry := range trail {
		e.Trail = append(e.Trail, desk.RowOf(entry))
	}
	return cmp.Or(actionsErr, mismatchesErr, attemptsErr, err)
}

// EachOutstanding visits every reference that waits or has a mismatch that is not closed.
func (a *App) EachOutstanding(ctx context.Context, tx *store.Tx, each func(*engine.Outstanding) error) error {
	unclosed, err := tx.OpenFindings()
	if err != nil {
		return err
	}
	query, err := engine.NewQuery(ctx, tx, a.Settings, a.Now())
	if err != nil {
		return err
	}
	return query.EachOutstanding(unclosed, each)
}
