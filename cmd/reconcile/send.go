package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/deliver"
	"reconcile/internal/report"
	"reconcile/internal/report/console"
	"reconcile/internal/report/listing"
	"reconcile/reconcile"
	"reconcile/store"
)

// sending is one call of `actions send`.
type sending struct {
	filters *actionFilterFlags
	file    string
	dryRun  bool
}

func (c *cli) newSendCommands() []*cobra.Command {
	cmd := &cobra.Command{Use: "send [ID...]", Short: "Deliver ready actions to their rails' endpoints", Args: cobra.ArbitraryArgs,
		Long: `Deliver ready actions to the endpoint in each rail's send setting, and find out
what became of earlier sends that had no answer.

With no ids, filter or --file, it takes all of them. It is safe to repeat, to
interrupt, and to run twice at once.

Exit status:
  0  nothing is left to try; what was refused or is unconfirmed is now a mismatch
  1  failed, or some actions wait for a later try
  2  wrong usage or config`}
	s := &sending{filters: addActionFilterFlags(cmd, app.Sendable)}
	cmd.Flags().StringVar(&s.file, "file", "", "a report, of which only the action_id column is read")
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, "print what would happen, and send nothing")
	cmd.RunE = c.withApp(s.run)
	return []*cobra.Command{cmd}
}

func (s *sending) run(cmd *cobra.Command, ids []string, a *app.App) error {
	switch {
	case len(ids) > 0 && (s.file != "" || s.filters.given()):
		return usageErrorf("give either ids, or a filter or --file")
	// With no choice it takes all, so a script's unset variable must not pass for none.
	case cmd.Flags().Changed("file") && s.file == "" || cmd.Flags().Changed("rail") && len(s.filters.rails) == 0:
		return usageErrorf("--file and --rail cannot be empty")
	case !slices.ContainsFunc(a.Settings.Rails, func(rail *reconcile.Rail) bool { return a.SendFor(rail.Name) != nil }):
		return usageErrorf("no rail has an endpoint: set send.url and send.secret on a rail")
	}
	out := cmd.OutOrStdout()
	var actions []*reconcile.Action
	err := a.Store.Read(cmd.Context(), func(tx *store.Tx) (err error) {
		if len(ids) > 0 {
			actions, err = typedToSend(tx, a, ids)
		} else {
			actions, err = s.pick(out, tx, a)
		}
		return err
	})
	if err != nil {
		return err
	}
	items := addressAll(out, a, actions)
	switch {
	case len(items) == 0:
		fmt.Fprintln(out, "Nothing to send.")
		return nil
	case s.dryRun:
		return printPlans(cmd, a, items)
	}
	result, err := a.Sender().Send(cmd.Context(), items)
	printSent(out, result)
	return err
}

// typedToSend is all or nothing, but one that has been carried out is no fault.
func typedToSend(tx *store.Tx, a *app.App, ids []string) ([]*reconcile.Action, error) {
	actions, err := tx.Actions(ids)
	if err != nil {
		return nil, err
	}
	found := map[string]bool{}
	for _, action := range actions {
		found[action.ID] = true
		if _, whyNot := a.Address(action); whyNot != "" && action.State != reconcile.Done && action.State != reconcile.Settled {
			return nil, fmt.Errorf("nothing was sent: %s: %s", action.ID, whyNot)
		}
	}
	if at := slices.IndexFunc(ids, func(id string) bool { return !found[id] }); at >= 0 {
		return nil, usageErrorf("there is no action %s", reconcile.Quote(ids[at]))
	}
	return actions, nil
}

func (s *sending) pick(out io.Writer, tx *store.Tx, a *app.App) (picked []*reconcile.Action, err error) {
	inFile := map[string]bool{}
	if s.file != "" {
		ids, err := report.ActionIDs(s.file)
		if err != nil {
			return nil, exitError{exitUsage, err}
		}
		for _, id := range ids {
			inFile[id] = true
		}
	}
	filter, _, err := s.filters.filter(a, tx)
	if err != nil {
		return nil, err
	}
	if len(filter.States) == 0 {
		filter.States = app.Sendable
	}
	err = tx.EachAction(filter, func(action *reconcile.Action) error {
		if s.file == "" || inFile[action.ID] {
			picked = append(picked, action)
		}
		return nil
	})
	if left := len(inFile) - len(picked); left > 0 && err == nil {
		fmt.Fprintf(out, "Left alone: %d in the file that are not ready, or do not fit the filter.\n", left)
	}
	return picked, err
}

// addressAll says why it leaves any action out.
func addressAll(out io.Writer, a *app.App, actions []*reconcile.Action) (items []deliver.Item) {
	leftAlone := map[string][]*reconcile.Action{}
	for _, action := range actions {
		if item, whyNot := a.Address(action); whyNot == "" {
			items = append(items, item)
		} else {
			leftAlone[whyNot] = append(leftAlone[whyNot], action)
		}
	}
	for _, whyNot := range slices.Sorted(maps.Keys(leftAlone)) {
		fmt.Fprintf(out, "Left alone, since %s: %s.\n", whyNot, console.DescribeActions(leftAlone[whyNot]))
	}
	return items
}

type planRow struct {
	Next      string `csv:"next"`
	ActionID  string `csv:"action_id"`
	Kind      string `csv:"kind"`
	Reference string `csv:"reference"`
	Amount    string `csv:"amount"`
	Host      string `csv:"host"`
}

func printPlans(cmd *cobra.Command, a *app.App, items []deliver.Item) error {
	plans, err := a.Sender().Plan(cmd.Context(), items)
	if err != nil {
		return err
	}
	table := listing.New[planRow](cmd.OutOrStdout(), listing.Table, "next", "action_id", "kind", "reference", "amount", "host")
	byStep := map[string][]*reconcile.Action{}
	for _, p := range plans {
		if byStep[p.Step] = append(byStep[p.Step], p.Action); err == nil {
			err = table.Add(planRow{p.Step, p.ID, string(p.Kind), p.Reference, p.Amount.String(), p.Host})
		}
	}
	if err := table.CloseAfter(err); err != nil {
		return err
	}
	for _, step := range slices.Sorted(maps.Keys(byStep)) {
		fmt.Fprintf(cmd.OutOrStdout(), "Would %s %s.\n", planWords[step], console.DescribeActions(byStep[step]))
	}
	return nil
}

var planWords = map[string]string{"send": "send", "ask": "ask about", "hand_over": "leave to a person", "wait": "wait with", "withhold": "withhold"}

func printSent(out io.Writer, result *deliver.Result) {
	const notesShown = 10
	for _, part := range result.Parts() {
		fmt.Fprintf(out, "%s: %s.\n", strings.ToUpper(part.Name[:1])+part.Name[1:], console.DescribeActions(part.Actions))
	}
	forPerson := slices.Concat(result.Unconfirmed, result.Refused)
	for _, action := range forPerson[:min(len(forPerson), notesShown)] {
		fmt.Fprintf(out, "  %s is %s: %s\n", action.ID, action.State, listing.Printable(action.Note()))
	}
	if len(forPerson) > 0 {
		fmt.Fprintln(out, "These need a person: see `reconcile mismatches list --finding action_refused,action_unconfirmed`.")
	}
}
