package app

import (
	"context"
	"errors"
	"time"

	"reconcile/ledger"
	"reconcile/store"
)

// PurgeKeys deletes expired keys, but none that a mismatch or action still
// concerns, nor any from a date that has yet to be reconciled.
func (a *App) PurgeKeys(ctx context.Context, options ledger.PurgeOptions) (int64, error) {
	options.Now = a.Now()
	if options.Retention == 0 {
		options.Retention = a.Ledger.KeyRetention()
	}
	err := a.Store.Read(ctx, func(tx *store.Tx) error {
		books, err := tx.Rails()
		if err == nil && len(books) == 0 {
			err = errors.New("the store has no run, so it cannot say which keys are in doubt; run reconcile first")
		}
		if err != nil {
			return err
		}
		for _, book := range books {
			options.Retention = max(options.Retention, options.Now.Sub((book.Date+1).At(0, a.Settings.Zone)).Round(time.Second))
		}
		options.Keep, err = tx.KeysInDoubt()
		return err
	})
	if err != nil {
		return 0, err
	}
	return a.Database.Purge(ctx, options)
}
