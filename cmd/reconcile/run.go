package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/console"
	"reconcile/reconcile"
)

func (c *cli) newRunCommand() *cobra.Command {
	var request reconcile.Request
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
	return cmd
}

func runNight(cmd *cobra.Command, a *app.App, request reconcile.Request, failOnReview bool) error {
	progress, stop := console.ShowProgress(cmd.ErrOrStderr())
	night, err := a.Reconcile(cmd.Context(), request, progress)
	stop()
	if night != nil {
		console.PrintNight(cmd.OutOrStdout(), night)
	}
	if err != nil {
		return err
	}
	if gaps := night.Summary.GapsOn(request.Rails); len(gaps) > 0 {
		return exitError{exitGap, fmt.Errorf("%s: %s", gaps[0].Source, gaps[0].Detail)}
	}
	if actions, mismatches := night.Summary.ForPerson(); failOnReview && actions+mismatches > 0 {
		return exitError{exitReview, errors.New("something needs a person")}
	}
	return nil
}
