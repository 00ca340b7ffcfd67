// Package app joins the config, the store, the ledger and the reports into the
// work of one night.
package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"reconcile/internal/config"
	"reconcile/internal/deliver"
	"reconcile/internal/desk"
	"reconcile/internal/report"
	"reconcile/ledger"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

// App is a config with its connections.
type App struct {
	*config.Config
	Store    *store.Store
	Database *ledger.Database // nil unless the ledger is read live
	Version  string
	Now      func() time.Time
	// Endpoints has one for each `send` of the config.
	Endpoints map[*config.Send]*deliver.Endpoint

	build string
}

// Open connects to nothing yet, so its errors are all faults of the config.
func Open(ctx context.Context, configPath, version string) (*App, error) {
	c, err := config.Load(configPath)
	if err != nil {
		return nil, err
	}
	a := &App{Config: c, Version: version, Now: time.Now, build: buildID()}
	if c.Store, err = store.Locate(c.Settings.Dir, c.Store); err == nil {
		err = a.openEndpoints()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", configPath, err)
	}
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

// Desk takes people's decisions.
func (a *App) Desk() *desk.Desk { return &desk.Desk{Store: a.Store, Settings: a.Settings, Now: a.Now} }

// Night is what one call of [App.Reconcile] did.
type Night struct {
	*engine.Result
	Reports string // the folder; empty after a dry run
	DryRun  bool
	// Afterwards says, a line each, what was carried out after the commit.
	Afterwards []string
	// Preview is the first of the actions that a dry run would release or hold.
	Preview []report.ActionRow
}

// Reconcile runs the main job, writes the reports, and carries out what the
// config asks for. If only a step after the commit fails, the Night comes with the error.
func (a *App) Reconcile(ctx context.Context, request engine.Request, progress *engine.Progress) (*Night, error) {
	night := &Night{DryRun: request.DryRun}
	job := &engine.Job{Settings: a.Settings, Store: a.Store, Version: a.Version, Build: a.build, Now: a.Now, Progress: progress}
	if request.From == 0 {
		request.BeforeFirstRun = a.refuseLostStore
	}
	if request.DryRun {
		job.Store, request.BeforeCommit = a.Store.ForDryRun(), func(tx engine.Tx, summary *reconcile.Summary) (err error) {
			night.Preview, err = a.preview(tx.(*store.Tx), summary.Date)
			return err
		}
	} else {
		request.BeforeDeciding = a.reportEarlierDate
	}
	result, err := job.Run(ctx, request)
	if err != nil {
		return nil, err
	}
	if night.Result = result; request.DryRun {
		return night, nil
	}
	if err := a.Store.Change(ctx, func(tx *store.Tx) error { return report.Ensure(tx, a.Settings, a.Reports) }); err != nil {
		return night, err
	}
	night.Reports = report.Dir(a.Reports, result.Summary.Date)
	mended, mendErr := a.mend(ctx)
	sent, sendErr := a.sendAfterRun(ctx, request.Rails)
	night.Afterwards = []string{mended.String(), sent}
	if mended.mended > 0 || sent != "" { // so that actions.csv lists only what is left to do
		err = a.rewriteReports(ctx, func(*store.Run) bool { return true })
	}
	return night, errors.Join(mendErr, sendErr, err)
}

// Withdraw writes the latest reports again if they list as ready an action that
// a person has since rejected, so that nobody carries it out.
func (a *App) Withdraw(ctx context.Context, decided []*reconcile.Action) error {
	rejected := slices.DeleteFunc(slices.Clone(decided), func(action *reconcile.Action) bool { return action.State != reconcile.Rejected })
	if len(rejected) == 0 {
		return nil
	}
	return a.rewriteReports(ctx, func(last *store.Run) bool {
		return slices.ContainsFunc(rejected, func(action *reconcile.Action) bool { return action.ReleasedOn == last.Date })
	})
}

func (a *App) rewriteReports(ctx context.Context, outdated func(last *store.Run) bool) error {
	return a.Store.Change(ctx, func(tx *store.Tx) error {
		runs, err := tx.Runs(1)
		if len(runs) == 0 || !outdated(runs[0]) {
			return err
		}
		return report.Write(tx, a.Settings, a.Reports, runs[0])
	})
}

// refuseLostStore keeps an unmounted volume or a wrong URL from passing for a
// fresh start, which would forget every action that is still owed.
func (a *App) refuseLostStore(date reconcile.Date) error {
	folders, _ := os.ReadDir(a.Reports) // with no folder there are no reports
	for _, folder := range folders {
		if reported, err := reconcile.ParseDate(folder.Name()); err == nil && reported < date {
			return fmt.Errorf("the store is empty, but %s holds an earlier run's reports: "+
				"restore the store, or give --from to start afresh", report.Dir(a.Reports, reported))
		}
	}
	return nil
}

// reportEarlierDate writes the reports of a run that was killed after its
// commit, while the store still shows what they must say.
func (a *App) reportEarlierDate(runTx engine.Tx, asOf reconcile.Date) error {
	tx := runTx.(*store.Tx)
	runs, err := tx.Runs(1)
	if len(runs) == 0 || runs[0].Reported || runs[0].Date == asOf {
		return err
	}
	return report.Ensure(tx, a.Settings, a.Reports)
}

// PreviewRows is how many actions a dry run shows.
const PreviewRows = 50

var errEnough = errors.New("enough rows")

func (a *App) preview(tx *store.Tx, asOf reconcile.Date) (preview []report.ActionRow, err error) {
	rows := report.Rows{Settings: a.Settings, AsOf: asOf}
	filter := store.ActionFilter{States: []reconcile.ActionState{reconcile.Ready, reconcile.Held, reconcile.Scheduled}}
	err = tx.EachAction(filter, func(action *reconcile.Action) error {
		if action.ProposedOn == asOf || action.ReleasedOn == asOf {
			preview = append(preview, rows.Action(action))
		}
		if len(preview) == PreviewRows {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return preview, err
}
