package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/ops/checkup"
	"reconcile/internal/report/figures"
)

func (c *cli) newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Test the config, databases, folders and latest files, creating nothing",
		Long: `Check tests all that a run needs, and says how to mend each failure. It reads the
latest files of every source to their end.

Exit status: 0 nothing failed; 1 something did; 2 the config is wrong.`,
	}
	notify := cmd.Flags().Bool("notify", false, "also post a test notice to monitoring.webhook")
	cmd.RunE = c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		if *notify && a.Monitoring.Webhook == "" {
			return usageErrorf("--notify needs monitoring.webhook in the config")
		}
		var failures int64
		for result := range checkup.All(cmd.Context(), a, *notify) {
			if fmt.Fprintln(cmd.OutOrStdout(), result); result.Grade == checkup.Failed {
				failures++
			}
		}
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		if failures > 0 {
			return fmt.Errorf("%s failed", figures.Plural(failures, "check", "checks"))
		}
		fmt.Fprintln(cmd.OutOrStdout(), "\nNothing failed. `reconcile --dry-run` shows what a run would decide.")
		return nil
	})
	return cmd
}
