package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/report/console"
	"reconcile/reconcile"
)

func (c *cli) newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "explain REFERENCE", Args: cobra.ExactArgs(1),
		Short: "Tell one payment's story: its records, lines, mismatches and actions, and who did what",
		Long:  "Tell one payment's story: its records, lines, mismatches and actions, and who did what.\nThe id of a mismatch or an action serves in place of the reference."}
	asJSON := cmd.Flags().Bool("json", false, "print it as JSON")
	cmd.RunE = c.withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
		explanation, err := a.Explain(cmd.Context(), strings.TrimSpace(args[0]))
		switch {
		case err != nil:
			return err
		case len(explanation.Rails)+len(explanation.Mismatches)+len(explanation.Actions) == 0:
			return fmt.Errorf("nothing is known of %s; give a reference exactly as the ledger has it, or the id of a mismatch or an action", reconcile.Quote(args[0]))
		case *asJSON:
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(explanation)
		}
		console.PrintExplanation(cmd.OutOrStdout(), explanation)
		return nil
	})
	return cmd
}
