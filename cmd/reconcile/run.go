package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"reconcile/internal/app"
	"reconcile/internal/ops/monitor"
	"reconcile/internal/report/console"
	"reconcile/internal/report/listing"
	"reconcile/reconcile/engine"
)

func (c *cli) newRunCommand() *cobra.Command {
	var request engine.Request
	var failOnReview bool
	cmd := &cobra.Command{
		Use:   "reconcile",
		Short: "Match payments with settlement files, and decide every debit left uncertain",
		Long: `With no command, reconcile takes in all that is new through --date, decides once,
and writes that date's reports. Running it again changes nothing.

Exit status:
  0  reconciled, with or without mismatches
  1  failed
  2  wrong usage or config
  3  ran, but a file is missing or unreadable
  4  another run is at work
  5  something needs a person (only with --fail-on-review)`,
		RunE: c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
			return runNight(cmd, a, request, failOnReview)
		}),
	}
	cmd.Flags().Var(dateFlag{&request.Date}, "date", "the business date (default yesterday)")
	cmd.Flags().Var(dateFlag{&request.From}, "from", "where the first run starts (default --date)")
	cmd.Flags().StringSliceVar(&request.Rails, "rail", nil, "take in only these `rails`, to spread a night over several jobs")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "print what would happen, and store nothing")
	cmd.Flags().BoolVar(&failOnReview, "fail-on-review", false, "exit 5 when something needs a person")
	addLogFlag(cmd, "write a log to standard error (default monitoring.log, except to a terminal)")
	return cmd
}

// logFormat is empty for no log. The config's would only clutter a person's summary.
func logFormat(cmd *cobra.Command, a *app.App) string {
	if flag := cmd.Flags().Lookup("log"); flag != nil && flag.Changed {
		return flag.Value.String()
	}
	if attended() {
		return ""
	}
	return a.Monitoring.Log
}

func runNight(cmd *cobra.Command, a *app.App, request engine.Request, failOnReview bool) error {
	format := logFormat(cmd, a)
	watcher := monitor.New(a, request.Rails, monitor.NewLog(cmd.ErrOrStderr(), format))
	outcome := watcher.Watch(cmd.Context(), cmp.Or(request.Date, yesterday(a)), func() (*app.Night, error) {
		if format != "" {
			return a.Reconcile(cmd.Context(), request, nil)
		}
		progress, stop := console.ShowProgress(cmd.ErrOrStderr())
		defer stop()
		return a.Reconcile(cmd.Context(), request, progress)
	})
	if outcome.Night != nil {
		console.PrintNight(cmd.OutOrStdout(), outcome.Night)
	}
	if !request.DryRun && !isSlip(outcome.Err) {
		if err := watcher.Tell(cmd.Context(), outcome); err != nil && format == "" {
			fmt.Fprintln(cmd.ErrOrStderr(), "reconcile: warning:", listing.Printable(err.Error()))
		}
	}
	err := withStatus(verdict(outcome, failOnReview))
	if err != nil && format != "" {
		return exitError{exitStatus(err), errLogged}
	}
	return err
}

func verdict(outcome monitor.Outcome, failOnReview bool) error {
	if outcome.Err != nil {
		return outcome.Err
	}
	if gaps := outcome.Gaps; len(gaps) > 0 {
		return exitError{exitGap, fmt.Errorf("%s: %s", gaps[0].Source, gaps[0].Detail)}
	}
	if actions, mismatches := outcome.Night.Summary.ForPerson(); failOnReview && actions+mismatches > 0 {
		return exitError{exitReview, errors.New("something needs a person")}
	}
	return nil
}

func attended() bool { return term.IsTerminal(int(os.Stderr.Fd())) }

// isSlip reports whether a person at a terminal mistyped or pressed Ctrl-C, which is no news to their team.
func isSlip(err error) bool {
	_, isUsage := errors.AsType[engine.UsageError](err)
	return attended() && (isUsage || errors.Is(err, monitor.ErrInterrupted))
}
