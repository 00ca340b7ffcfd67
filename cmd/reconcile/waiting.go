package main

import (
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/report/console"
	"reconcile/internal/report/listing"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

type waitingRow struct {
	Rail      string `csv:"rail" json:"rail"`
	Reference string `csv:"reference" json:"reference"`
	PaymentID string `csv:"payment_id" json:"payment_id"`
	OurStatus string `csv:"our_status" json:"our_status"`
	Amount    string `csv:"amount" json:"amount"`
	Currency  string `csv:"currency" json:"currency"`
	Since     string `csv:"since" json:"since"`
	AgeDays   string `csv:"age_days" json:"age_days"`
	Why       string `csv:"why" json:"why"`
}

func (c *cli) newWaitingCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "waiting", Short: "Show what is not yet settled, with ages and totals",
		Long: "Show what is not yet settled as of the latest date. The table gives totals by rail, reason\nand age, and the oldest references; --csv and --json give every reference."}
	filters, style := addFilterFlags(cmd), addStyleFlags(cmd)
	cmd.RunE = c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		each := func(tx *store.Tx, visit func(*engine.Outstanding, reconcile.Date) error) error {
			rows, oldEnough, err := filters.resolve(a, tx)
			if err != nil {
				return err
			}
			return a.EachOutstanding(cmd.Context(), tx, func(u *engine.Outstanding) error {
				if oldEnough != 0 && u.Since > oldEnough || len(filters.rails) > 0 && !slices.Contains(filters.rails, u.Rail) ||
					len(filters.findings) > 0 && !slices.Contains(filters.findings, reconcile.Finding(u.Why)) {
					return nil
				}
				return visit(u, rows.AsOf)
			})
		}
		if style.style() == listing.Table {
			var ageing console.Ageing
			if err := a.Store.Read(cmd.Context(), func(tx *store.Tx) error { return each(tx, ageing.Add) }); err != nil {
				return err
			}
			return ageing.Print(cmd.OutOrStdout())
		}
		return list(cmd, a, style, "", func(tx *store.Tx, add func(waitingRow) error) error {
			return each(tx, func(u *engine.Outstanding, asOf reconcile.Date) error {
				return add(waitingRow{u.Rail, u.Reference, u.PaymentID, u.OurStatus, u.Amount.Number(), u.Amount.Currency.String(),
					u.Since.String(), strconv.Itoa(int(asOf - u.Since)), u.Why})
			})
		})
	})
	return cmd
}
