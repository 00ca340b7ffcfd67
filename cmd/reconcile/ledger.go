package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/ledger"
)

func needDatabase(a *app.App) error {
	if a.Database == nil {
		return usageErrorf("this needs ledger.database in the config")
	}
	return nil
}

func (c *cli) newSchemaCommand() *cobra.Command {
	return &cobra.Command{Use: "schema", Short: "Create the tables payments and idempotency_keys where they are absent",
		RunE: c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
			err := needDatabase(a)
			if err == nil {
				err = ledger.CreateSchema(cmd.Context(), cmp.Or(a.Ledger.Mend.Database, a.Ledger.Database))
			}
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "The ledger has its tables.")
			}
			return err
		})}
}

func (c *cli) newPurgeCommand() *cobra.Command {
	var options ledger.PurgeOptions
	cmd := &cobra.Command{Use: "purge", Short: "Delete completed keys that are past their retention and no longer in doubt"}
	hours := cmd.Flags().Uint16("retention-hours", 0, "keep keys this long; at least 24 (default ledger.key_retention_hours)")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "only count them")
	cmd.RunE = c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		if err := needDatabase(a); err != nil {
			return err
		}
		if options.Retention = time.Duration(*hours) * time.Hour; cmd.Flags().Changed("retention-hours") && options.Retention < ledger.MinRetention {
			return usageErrorf("--retention-hours must be at least 24")
		}
		count, err := a.PurgeKeys(cmd.Context(), options)
		verb := "Deleted"
		if options.DryRun {
			verb = "Would delete"
		}
		if err == nil || count > 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "%s %d keys.\n", verb, count)
		}
		return err
	})
	return cmd
}
