package main

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"reconcile/internal/ops/starter"
	"reconcile/reconcile"
)

func (c *cli) newInitCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "init", Short: "Write a commented starter config, never over an existing file"}
	timezone := cmd.Flags().String("timezone", "UTC", "the `zone` where a business date begins and ends")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		zone, err := time.LoadLocation(*timezone)
		if err != nil || *timezone == "" || zone == time.Local {
			return usageErrorf("--timezone: %s is not a zone name such as Asia/Kolkata", reconcile.Quote(*timezone))
		}
		if err := starter.Write(c.configPath, zone); errors.Is(err, fs.ErrExist) {
			return usageErrorf("%s exists already, and was left alone; name another file with --config", c.configPath)
		} else if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), `Wrote %s, with business dates in %s and every action held for approval.

Next:
  1. Set its timezone, settles_within_days and file names.
  2. reconcile check
  3. reconcile --dry-run
`, c.configPath, zone)
		return nil
	}
	return cmd
}
