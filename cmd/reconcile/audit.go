package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/desk"
	"reconcile/store"
)

func eachTrailRow(tx *store.Tx, each func(desk.TrailRow) error) error {
	return tx.EachAudit(func(entry *store.AuditEntry) error { return each(desk.RowOf(entry)) })
}

func (c *cli) newAuditListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the audit trail; with --json, as an export that can be verified"}
	style := addStyleFlags(cmd)
	cmd.RunE = c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		return list(cmd, a, style, "seq at by os_user verb target what note", eachTrailRow)
	})
	return cmd
}

func (c *cli) newAuditVerifyCommand() *cobra.Command {
	var verifier desk.Verifier
	cmd := &cobra.Command{Use: "verify", Short: "Check the audit trail's chain of hashes"}
	file := cmd.Flags().String("file", "", "check this export from `audit list --json` rather than the store")
	cmd.Flags().StringVar(&verifier.Anchor, "anchor", "", "a `hash` printed earlier, which must still be in the trail")
	verifyStore := c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		return a.Store.Read(cmd.Context(), func(tx *store.Tx) error { return eachTrailRow(tx, verifier.Add) })
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *file != "" {
			err = verifyExport(*file, &verifier)
		} else {
			err = verifyStore(cmd, args)
		}
		if err == nil {
			err = verifier.Finish()
		}
		switch {
		case err != nil:
		case verifier.Count == 0:
			fmt.Fprintln(cmd.OutOrStdout(), "The audit trail is empty.")
		default:
			fmt.Fprintf(cmd.OutOrStdout(), "The trail holds through entry %d. Keep the last hash somewhere safe, for --anchor:\n%s\n", verifier.Count, verifier.Head)
		}
		return err
	}
	return cmd
}

func verifyExport(path string, verifier *desk.Verifier) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var rows []desk.TrailRow
	if err := json.Unmarshal(data, &rows); err != nil {
		return fmt.Errorf("%s is not an export from `audit list --json`: %w", path, err)
	}
	for _, row := range rows {
		if err := verifier.Add(row); err != nil {
			return err
		}
	}
	return nil
}
