package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/desk"
	"reconcile/internal/report"
	"reconcile/reconcile"
	"reconcile/store"
)

const actionColumns = "action_id kind state rail reference amount currency finding note"

var actionKinds = []reconcile.ActionKind{reconcile.Reverse, reconcile.Complete, reconcile.Fail}

func (c *cli) newActionsCommands() []*cobra.Command {
	return []*cobra.Command{
		c.newActionsListCommand(),
		c.newDecideCommand(desk.Approve, "Release held or scheduled actions"),
		c.newDecideCommand(desk.Reject, "Refuse actions; they are never proposed again"),
		c.newDecideCommand(desk.MarkDone, "Tick off actions that were carried out by hand"),
	}
}

// actionFilterFlags pick actions.
type actionFilterFlags struct {
	*filterFlags
	states []reconcile.ActionState
	kinds  []reconcile.ActionKind
}

func addActionFilterFlags(cmd *cobra.Command, states []reconcile.ActionState) *actionFilterFlags {
	f := &actionFilterFlags{filterFlags: addFilterFlags(cmd)}
	addWordsFlag(cmd, &f.states, "state", "only these `states`", states)
	addWordsFlag(cmd, &f.kinds, "kind", "only these `kinds`", actionKinds)
	return f
}

func (f *actionFilterFlags) given() bool {
	return len(f.rails)+len(f.findings)+len(f.states)+len(f.kinds) > 0 || f.minAge > 0
}

func (f *actionFilterFlags) filter(a *app.App, tx *store.Tx) (store.ActionFilter, report.Rows, error) {
	rows, oldEnough, err := f.resolve(a, tx)
	return store.ActionFilter{Rails: f.rails, Findings: f.findings, States: f.states, Kinds: f.kinds, ProposedBy: oldEnough}, rows, err
}

// changeRow is an action with the state that it moved to.
type changeRow struct {
	Seq string `csv:"seq" json:"seq"`
	report.ActionRow
	StateNow string `csv:"state_now" json:"state_now"`
}

func (c *cli) newActionsListCommand() *cobra.Command {
	var after int64
	cmd := &cobra.Command{Use: "list", Short: "List actions in every state, or follow their changes"}
	filters, style := addActionFilterFlags(cmd, reconcile.ActionStates), addStyleFlags(cmd)
	cmd.Flags().Int64Var(&after, "after", 0, "list each change of state after this sequence `number`; start with 0")
	cmd.RunE = c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		if cmd.Flags().Changed("after") {
			return list(cmd, a, style, "seq "+actionColumns, func(tx *store.Tx, add func(changeRow) error) error {
				filter, rows, err := filters.filter(a, tx)
				if err != nil {
					return err
				}
				return tx.EachChange(after, filter, func(change store.StateChange) error {
					row := changeRow{strconv.FormatInt(change.Seq, 10), rows.Action(change.Action), string(change.Action.State)}
					row.State = string(change.State)
					return add(row)
				})
			})
		}
		return list(cmd, a, style, actionColumns, func(tx *store.Tx, add func(report.ActionRow) error) error {
			filter, rows, err := filters.filter(a, tx)
			if err != nil {
				return err
			}
			return tx.EachAction(filter, func(action *reconcile.Action) error { return add(rows.Action(action)) })
		})
	})
	return cmd
}
