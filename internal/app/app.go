// Package app joins the config, the store, the ledger and the reports into the
// work of one night.
package app

import (
	"context"
	"time"

	"reconcile/internal/config"
	"reconcile/internal/report"
	"reconcile/ledger"
	"reconcile/reconcile"
	"reconcile/store"
)

// App is a config with its connections.
type App struct {
	*config.Config
	Store    *store.Store
	Database *ledger.Database // nil unless the ledger is read live
	Version  string
	Now      func() time.Time
}

// Open connects to nothing yet, so its errors are all faults of the config.
func Open(ctx context.Context, configPath, version string) (*App, error) {
	c, err := config.Load(configPath)
	if err != nil {
		return nil, err
	}
	a := &App{Config: c, Version: version, Now: time.Now}
	if a.Store, err = store.Open(c.Store); err != nil {
		return nil, err
	}
	if c.Ledger.Database != "" {
		if a.Database, err = ledger.Open(ctx, c.Ledger.Database, c.Ledger.Settings, c.Settings.Zone); err != nil {
			a.Close()
			return nil, err
		}
		c.Settings.Ledger.Live = a.Database
	}
	return a, nil
}

// Close ends the connections.
func (a *App) Close() {
	a.Store.Close()
	if a.Database != nil {
		a.Database.Close()
	}
}

// Night is what one call of [App.Reconcile] did.
type Night struct {
	*reconcile.Result
	Reports string // the folder; empty after a dry run
	Mending Mending
}

// Reconcile runs the main job, writes the reports, and carries out what the
// config asks for. If only a step after the commit fails, the Night comes with the error.
func (a *App) Reconcile(ctx context.Context, request reconcile.Request, progress *reconcile.Progress) (*Night, error) {
	job := &reconcile.Job{Settings: a.Settings, Store: a.Store, Version: a.Version, Now: a.Now, Progress: progress}
	if request.DryRun {
		job.Store = a.Store.ForDryRun()
	} else {
		request.BeforeDeciding = a.reportEarlierDate
	}
	result, err := job.Run(ctx, request)
	if err != nil {
		return nil, err
	}
	night := &Night{Result: result}
	if request.DryRun {
		return night, nil
	}
	if err := a.Store.Change(ctx, func(tx *store.Tx) error { return report.Ensure(tx, a.Settings, a.Reports) }); err != nil {
		return night, err
	}
	night.Reports = report.Dir(a.Reports, result.Summary.Date)
	night.Mending, err = a.mend(ctx)
	return night, err
}

// reportEarlierDate writes the reports of a run that was killed after its
// commit, while the store still shows what they must say.
func (a *App) reportEarlierDate(runTx reconcile.Tx, asOf reconcile.Date) error {
	tx := runTx.(*store.Tx)
	runs, err := tx.Runs(1)
	if len(runs) == 0 || runs[0].Reported || runs[0].Date == asOf {
		return err
	}
	return report.Ensure(tx, a.Settings, a.Reports)
}
