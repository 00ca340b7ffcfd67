package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/desk"
	"reconcile/internal/report"
	"reconcile/reconcile"
	"reconcile/reconcile/rules"
	"reconcile/store"
)

func (c *cli) newMismatchesListCommand() *cobra.Command {
	var statuses []reconcile.MismatchStatus
	cmd := &cobra.Command{Use: "list", Short: "List the mismatches that need a person, or those in other states"}
	filters, style := addFilterFlags(cmd), addStyleFlags(cmd)
	addWordsFlag(cmd, &statuses, "state", "only these `states` (default open,scheduled)", reconcile.MismatchStatuses)
	cmd.RunE = c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		if len(statuses) == 0 {
			statuses = []reconcile.MismatchStatus{reconcile.Open, reconcile.MismatchScheduled}
		}
		const columns = "mismatch_id finding rail reference at_stake currency age_days action_state"
		return list(cmd, a, style, columns, func(tx *store.Tx, add func(report.MismatchRow) error) error {
			rows, oldEnough, err := filters.resolve(a, tx)
			if err != nil {
				return err
			}
			filter := store.MismatchFilter{Rails: filters.rails, Findings: filters.findings, Statuses: statuses, SeenBy: oldEnough}
			return tx.EachMismatch(filter, func(m *reconcile.Mismatch, actions []*reconcile.Action) error { return add(rows.Mismatch(m, actions)) })
		})
	})
	return cmd
}

// resolveFlags say how to close a mismatch.
type resolveFlags struct {
	link, amount, payment string
	kinds                 []reconcile.ActionKind
}

func (f *resolveFlags) resolution(mismatches int) (desk.Resolution, error) {
	how := desk.Resolution{LinkTo: f.link}
	switch {
	case mismatches > 1 && (f.link != "" || len(f.kinds) > 0) || len(f.kinds) > 1:
		return how, usageErrorf("--link and --action take one mismatch and one action at a time")
	case len(f.kinds) == 0 && f.amount+f.payment != "":
		return how, usageErrorf("--amount and --payment go with --action")
	case len(f.kinds) == 0:
		return how, nil
	}
	how.Order = &rules.HandOrder{Kind: f.kinds[0], PaymentID: f.payment}
	if f.amount != "" {
		amount, err := reconcile.ParseAmount(f.amount)
		if err != nil || how.Order.Kind != reconcile.Reverse {
			return how, usageErrorf("--amount takes a plain number, such as 120.50, and goes with --action reverse")
		}
		how.Order.Amount = &amount
	}
	return how, nil
}

func (c *cli) newResolveCommand() *cobra.Command {
	var flags resolveFlags
	cmd := &cobra.Command{Use: "resolve ID... --note WHY", Args: cobra.MinimumNArgs(1),
		Short: "Close mismatches with a note, link a line to its payment, or order an action",
		Long: `Close mismatches with a note. Their held and scheduled actions are rejected. A closed
mismatch opens again if its money changes.

With --link, the next run reads the mismatch's lines as lines of that reference.
With --action, an action is ordered; a second person must approve it.`}
	person := addPersonFlags(cmd)
	cmd.Flags().StringVar(&flags.link, "link", "", "the `reference` of the payment that these lines belong to")
	addWordsFlag(cmd, &flags.kinds, "action", "order this `kind`: reverse, complete or fail", actionKinds)
	cmd.Flags().StringVar(&flags.amount, "amount", "", "how much to reverse (default what is at stake); never more than is still held")
	cmd.Flags().StringVar(&flags.payment, "payment", "", "which payment `id`, if the reference has several")
	cmd.MarkFlagsMutuallyExclusive("link", "action")
	cmd.RunE = c.withApp(func(cmd *cobra.Command, ids []string, a *app.App) error {
		how, err := flags.resolution(len(ids))
		if err != nil {
			return err
		}
		if person.Note == "" && how.LinkTo == "" { // a link says why by itself
			return usageErrorf("say why with --note")
		}
		ordered, err := a.Desk().Resolve(cmd.Context(), *person, ids, how)
		switch out := cmd.OutOrStdout(); {
		case err != nil:
			return fromDesk(err)
		case ordered != nil:
			fmt.Fprintf(out, "Ordered %s %s. A second person must run: reconcile actions approve %s\n", ordered.Kind, ordered.Amount, ordered.ID)
		case how.LinkTo != "":
			fmt.Fprintln(out, "Linked. The next run decides the payment with these lines.")
		default:
			fmt.Fprintf(out, "Resolved %d.\n", len(ids))
		}
		return nil
	})
	return cmd
}
