package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/config"
	"reconcile/internal/ops/monitor"
	"reconcile/internal/ops/schedule"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

func (c *cli) newScheduleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "Stay up, and run the main job on the config's cron expression",
		Long: `Schedule runs the main job at each time of schedule.cron (default 06:00), and at
start for whatever is owed. While a file is missing or a run fails it tries again
every schedule.retry_every. It serves /metrics, /healthz and /status.

SIGTERM undoes a run that has yet to commit, and exits 0.`,
	}
	rails := cmd.Flags().StringSlice("rail", nil, "run only these `rails`")
	listen := cmd.Flags().String("listen", "", "serve metrics on this `address`, or off (default monitoring.listen)")
	format := addLogFlag(cmd, "the log's format (default monitoring.log, or text)")
	cmd.RunE = c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		if err := checkRails(a, *rails); err != nil {
			return err
		}
		address := cmp.Or(*listen, a.Monitoring.Listen)
		if err := config.CheckListen(address); err != nil {
			return usageErrorf("--listen: %w", err)
		}
		log := monitor.NewLog(cmd.ErrOrStderr(), cmp.Or(format.String(), a.Monitoring.Log, "text"))
		job := &scheduledJob{c.configPath, a, *rails, log, monitor.New(a, *rails, log)}
		log.Info("started", "version", a.Version, "timezone", a.Timezone)
		if address != config.NoListener {
			stop, err := job.monitor.Serve(address)
			if err != nil {
				return err
			}
			defer stop()
		}
		schedule.Loop{Timetable: a.Timetable, RetryEvery: a.RetryEvery, Log: log, Attempt: job.attempt}.Run(cmd.Context())
		log.Info("stopped")
		return nil
	})
	return cmd
}

type scheduledJob struct {
	configPath string
	atStart    *app.App
	rails      []string
	log        *slog.Logger
	monitor    *monitor.Monitor
}

func (j *scheduledJob) attempt(ctx context.Context, due reconcile.Date) (finished bool) {
	outcome := j.monitor.Watch(ctx, due, func() (*app.Night, error) { return j.reconcile(ctx, due) })
	if !errors.Is(outcome.Err, monitor.ErrInterrupted) { // being stopped is no failure
		_ = j.monitor.Tell(ctx, outcome) // it logs its own error
	}
	return outcome.Finished()
}

// reconcile reads the config afresh, so that a mended mapping or a new hold_all
// counts from the next attempt, as it would under crontab.
func (j *scheduledJob) reconcile(ctx context.Context, due reconcile.Date) (*app.Night, error) {
	a, err := app.Open(ctx, j.configPath, j.atStart.Version)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	if a.Config.Store != j.atStart.Config.Store || a.Timezone != j.atStart.Timezone {
		return nil, errors.New("the config's store or timezone has changed: restart `reconcile schedule`")
	}
	if a.Schedule != j.atStart.Schedule || a.Monitoring != j.atStart.Monitoring {
		j.log.Warn("the new settings of schedule and monitoring need a restart")
	}
	rails := j.rails
	if len(rails) == 0 {
		rails = railNames(a.Config)
	}
	err = a.Store.Read(ctx, func(tx *store.Tx) error {
		books, err := tx.Rails()
		rails = schedule.Owed(rails, books, due, yesterday(a))
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(rails) == 0 {
		j.log.Info("nothing is due yet")
		return nil, nil
	}
	return a.Reconcile(ctx, engine.Request{Date: due, Rails: rails}, nil)
}
