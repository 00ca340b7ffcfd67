package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"reconcile/ledger"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/reconcile/rules"
	"reconcile/store"
)

// mendBatch bounds how long people wait for the lock on decisions.
const mendBatch = 200

// mending counts the payments and keys that were ended in the ledger, and those
// left alone because they had changed. The next run looks at those again.
type mending struct{ mended, conflicts int }

func (m mending) String() string {
	if m == (mending{}) {
		return ""
	}
	return fmt.Sprintf("%d mended in the ledger; %d left alone, having changed", m.mended, m.conflicts)
}

// mend ends payments and keys in the ledger, if the config asks for that. The
// ledger commits first and a repeat changes nothing there, so a crash before
// the store hears of it is harmless.
func (a *App) mend(ctx context.Context) (total mending, err error) {
	if a.Database == nil || !a.Ledger.Mend.Enabled {
		return total, nil
	}
	var ids []string
	filter := store.ActionFilter{Unconfirmed: true, States: slices.DeleteFunc(slices.Clone(reconcile.ActionStates),
		func(s reconcile.ActionState) bool { return !s.Released() })}
	err = a.Store.Read(ctx, func(tx *store.Tx) error {
		return tx.EachAction(filter, func(action *reconcile.Action) error {
			if action.NewStatus() != 0 {
				ids = append(ids, action.ID)
			}
			return nil
		})
	})
	for batch := range slices.Chunk(ids, mendBatch) {
		if err == nil {
			err = a.Store.Change(ctx, func(tx *store.Tx) error { return a.mendSome(ctx, tx, batch, &total) })
		}
	}
	return total, err
}

func (a *App) mendSome(ctx context.Context, tx *store.Tx, ids []string, total *mending) error {
	actions, actionsErr := tx.Actions(ids)
	// A reversal that follows our fail expects the payment to have failed.
	slices.SortStableFunc(actions, func(x, y *reconcile.Action) int { return cmp.Compare(x.Kind, y.Kind) })
	checks, checksErr := engine.StoredChecks(tx, a.Settings, actions)
	lastRun, err := tx.LatestDate()
	if err = cmp.Or(actionsErr, checksErr, err); err != nil {
		return err
	}
	var changes []engine.Change[reconcile.Action]
	for _, check := range checks {
		action := check.Action
		if rules.Precheck(check) != nil { // then the ledger need not be asked
			continue
		}
		err := a.Database.Mend(ctx, action, func(rows reconcile.LedgerRows) error {
			check.Ledger = &rows
			return rules.Precheck(check)
		})
		if errors.Is(err, ledger.ErrConflict) {
			total.conflicts++
			continue
		}
		if err != nil {
			return fmt.Errorf("mending the ledger for %s: %w", action.ID, err)
		}
		total.mended++
		if old := *action; action.Kind != reconcile.Reverse && action.State == reconcile.Ready {
			if err := action.Apply(reconcile.Event{Kind: reconcile.Confirm, Actor: reconcile.ByMending, Run: lastRun}); err != nil {
				return err
			}
			changes = append(changes, engine.Change[reconcile.Action]{Old: &old, New: action})
		}
	}
	return engine.UpdateActions(tx, changes)
}
