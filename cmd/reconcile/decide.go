package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/desk"
	"reconcile/internal/report"
	"reconcile/internal/report/console"
	"reconcile/reconcile"
	"reconcile/store"
)

// decision is one call of `actions approve`, `reject` or `done`.
type decision struct {
	verb    desk.Verb
	filters *actionFilterFlags
	person  *desk.Person
	file    string
	yes     bool
}

func (c *cli) newDecideCommand(verb desk.Verb, short string) *cobra.Command {
	cmd := &cobra.Command{Use: string(verb) + " [ID...]", Short: short, Args: cobra.ArbitraryArgs, Long: short + `.

Name the actions by id, by a filter, or with --file. A filter or a file takes only
those that are ` + string(verb.Applies()[0]) + `, unless --state says otherwise. A filter shows the count and
the total first, and asks.`}
	d := &decision{verb: verb, filters: addActionFilterFlags(cmd, verb.Applies()), person: addPersonFlags(cmd)}
	cmd.Flags().StringVar(&d.file, "file", "", "a report, of which only the action_id column is read")
	cmd.Flags().BoolVar(&d.yes, "yes", false, "do not ask first")
	cmd.RunE = c.withApp(func(cmd *cobra.Command, ids []string, a *app.App) error {
		switch bulk := d.file != "" || d.filters.given(); {
		case bulk == (len(ids) > 0):
			return usageErrorf("give either ids, or a filter or --file")
		case bulk:
			return d.decideInBulk(cmd, a)
		}
		return d.decide(cmd, a, desk.Choice{IDs: ids})
	})
	return cmd
}

// decideInBulk picks first and decides afterwards, so that no lock is held
// while a person thinks, and nothing that they were not shown is decided.
func (d *decision) decideInBulk(cmd *cobra.Command, a *app.App) error {
	if len(d.filters.states) == 0 {
		d.filters.states = d.verb.Applies()[:1]
	}
	var inFile []string
	if d.file != "" {
		var err error
		if inFile, err = report.ActionIDs(d.file); err != nil {
			return exitError{exitUsage, err}
		}
		inFile = slices.Compact(slices.Sorted(slices.Values(inFile)))
	}
	var picked []*reconcile.Action
	err := a.Store.Read(cmd.Context(), func(tx *store.Tx) error {
		filter, _, err := d.filters.filter(a, tx)
		if err != nil {
			return err
		}
		return tx.EachAction(filter, func(action *reconcile.Action) error {
			if _, listed := slices.BinarySearch(inFile, action.ID); listed || d.file == "" {
				picked = append(picked, action)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	if left := len(inFile) - len(picked); left > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "Left alone: %d in the file that are not %s, or do not fit the filter.\n", left, d.filters.states[0])
	}
	if len(picked) == 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "No action fits.")
		return nil
	}
	question := fmt.Sprintf("This would %s %s.", cmd.Name(), console.DescribeActions(picked))
	if d.verb == desk.MarkDone {
		question = "This would tick off " + console.DescribeActions(picked) + "."
	}
	// A script's file names its actions; a person's may be a whole report by mistake.
	if (d.file == "" || console.IsTerminal(cmd.InOrStdin())) && !d.yes && !console.Confirm(cmd.InOrStdin(), cmd.OutOrStdout(), question) {
		return usageErrorf("nothing was changed; add --yes to go ahead")
	}
	return d.decide(cmd, a, desk.Choice{Shown: picked})
}

func (d *decision) decide(cmd *cobra.Command, a *app.App, choice desk.Choice) error {
	outcome, err := a.Desk().Decide(cmd.Context(), *d.person, d.verb, choice)
	if err != nil {
		return fromDesk(err)
	}
	return errors.Join(d.print(cmd.OutOrStdout(), outcome), a.Withdraw(cmd.Context(), outcome.Decided))
}

func (d *decision) print(out io.Writer, outcome desk.Outcome) error {
	const refusalsShown = 10
	past := map[desk.Verb]string{desk.Approve: "Approved", desk.Reject: "Rejected", desk.MarkDone: "Ticked off"}[d.verb]
	for _, part := range []struct {
		format  string
		actions []*reconcile.Action
	}{
		{past + " %s.\n", outcome.Decided},
		{"Signed %s. A second person must approve.\n", outcome.Signed},
		{"Already so: %s.\n", outcome.Unchanged},
	} {
		if len(part.actions) > 0 {
			fmt.Fprintf(out, part.format, console.DescribeActions(part.actions))
		}
	}
	for _, refusal := range outcome.Refusals[:min(len(outcome.Refusals), refusalsShown)] {
		fmt.Fprintln(out, "Left alone:", refusal)
	}
	if len(outcome.Refusals) > 0 {
		return fmt.Errorf("%d could not be decided", len(outcome.Refusals))
	}
	return nil
}
