package engine

import (
	"cmp"
	"context"
	"fmt"

	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

// StoredChecks gathers what the store knows for [rules.Precheck], in the order of the
// actions. Each action takes the place of its stored self among those on its match key.
func StoredChecks(tx Tx, settings *reconcile.Settings, actions []*reconcile.Action) ([]rules.Check, error) {
	rails, railsErr := tx.Rails()
	all, err := tx.ActionsOn(convert(actions, func(a *reconcile.Action) reconcile.MatchKey { return a.MatchKey }))
	if err = cmp.Or(railsErr, err); err != nil {
		return nil, err
	}
	given := make(map[string]*reconcile.Action, len(actions))
	for _, a := range actions {
		given[a.ID] = a
	}
	byKey := ByMatchKey(convert(all, func(a *reconcile.Action) *reconcile.Action { return cmp.Or(given[a.ID], a) }))
	return convert(actions, func(a *reconcile.Action) rules.Check {
		status := StatusOf(rails, a.Rail)
		return rules.Check{Settings: settings, Action: a, OnMatchKey: byKey[a.MatchKey], RailStopped: status != nil && status.Stopped}
	}), nil
}

// AskLedger adds to the checks what a live ledger has now, if there is one.
func AskLedger(ctx context.Context, ledger reconcile.LiveLedger, checks []rules.Check) error {
	if ledger == nil || len(checks) == 0 {
		return nil
	}
	rows, err := ledger.Rows(ctx, convert(checks, func(check rules.Check) *reconcile.Action { return check.Action }))
	if err != nil {
		return fmt.Errorf("reading the ledger: %w", err)
	}
	for i := range checks {
		checks[i].Ledger = &rows[i]
	}
	return nil
}
