package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/report/listing"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

type fileRow struct {
	Date    string `csv:"date" json:"date"`
	Source  string `csv:"source" json:"source"`
	State   string `csv:"state" json:"state"`
	Path    string `csv:"path" json:"path"`
	Rows    string `csv:"rows" json:"rows"`
	TakenOn string `csv:"taken_on" json:"taken_on"`
	SHA256  string `csv:"sha256" json:"sha256"`
	Problem string `csv:"problem" json:"problem"`
}

// fileRows lists what came, what is missing and what was waived.
func fileRows(tx *store.Tx) ([]fileRow, error) {
	files, filesErr := tx.AllFiles()
	waivers, waiversErr := tx.Waivers()
	summary, err := tx.LastSummary()
	if err = cmp.Or(filesErr, waiversErr, err); err != nil {
		return nil, err
	}
	var rows []fileRow
	seen := map[fileRow]bool{} // every rail has its own row for a file of the ledger
	for _, f := range files {
		row := fileRow{f.Date.String(), f.Source, string(f.State), f.Path, strconv.FormatInt(f.Rows, 10), f.TakenOn.String(), f.SHA256, f.Problem}
		if !seen[row] {
			rows, seen[row] = append(rows, row), true
		}
	}
	for _, w := range waivers {
		rows = append(rows, fileRow{Date: w.Date.String(), Source: w.Source, State: "waived"})
	}
	for _, gap := range cmp.Or(summary, &reconcile.Summary{}).Gaps {
		if gap.Finding == reconcile.MissingFile && !slices.Contains(waivers, reconcile.Waiver{Source: gap.Source, Date: gap.Date}) {
			rows = append(rows, fileRow{Date: gap.Date.String(), Source: gap.Source, State: "missing", Path: gap.Path, Problem: gap.Detail})
		}
	}
	slices.SortStableFunc(rows, func(a, b fileRow) int { return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.Source, b.Source)) })
	return rows, nil
}

func addSourceFlag(cmd *cobra.Command, required bool) *string {
	source := cmd.Flags().String("source", "", "the source, as `RAIL/NAME`, or ledger/payments or ledger/keys")
	if required {
		_ = cmd.MarkFlagRequired("source") // the flag exists
	}
	return source
}

func checkSource(a *app.App, source string) error {
	if _, err := a.SourceSettings(source); err != nil {
		return usageErrorf("--source: %w", err)
	}
	return nil
}

func (c *cli) newFilesListCommand() *cobra.Command {
	var date reconcile.Date
	cmd := &cobra.Command{Use: "list", Short: "List the files that came, and those that are missing, refused or waived"}
	source, style := addSourceFlag(cmd, false), addStyleFlags(cmd)
	cmd.Flags().Var(dateFlag{&date}, "date", "only this date")
	cmd.RunE = c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		if err := checkSource(a, *source); *source != "" && *source != reconcile.DatabaseSource && err != nil {
			return err
		}
		return list(cmd, a, style, "date source state path rows problem", func(tx *store.Tx, add func(fileRow) error) error {
			rows, err := fileRows(tx)
			for _, row := range rows {
				if err == nil && (date == 0 || row.Date == date.String()) && (*source == "" || row.Source == *source) {
					err = add(row)
				}
			}
			return err
		})
	})
	return cmd
}

func (c *cli) newWaiveCommand() *cobra.Command {
	var date reconcile.Date
	cmd := &cobra.Command{Use: "waive --source RAIL/NAME --date D", Short: "Say that a source had nothing to deliver on a date"}
	source, person := addSourceFlag(cmd, true), addPersonFlags(cmd)
	cmd.Flags().Var(dateFlag{&date}, "date", "the date of the file that will not come")
	_ = cmd.MarkFlagRequired("date") // the flag exists
	cmd.RunE = c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		err := checkSource(a, *source)
		if err == nil {
			err = a.Desk().Waive(cmd.Context(), *person, reconcile.Waiver{Source: *source, Date: date})
		}
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "Waived %s for %s. Run reconcile again to decide what was waiting.\n", *source, date)
		}
		return err
	})
	return cmd
}

func (c *cli) newRereadCommand() *cobra.Command {
	var date, from reconcile.Date
	cmd := &cobra.Command{Use: "reread --source RAIL/NAME", Short: "Read a source's files again, after mending its mapping",
		Long: "Read a source's files again, after mending its mapping, and decide anew as of the latest\ndate. With no --date or --from it reads all that are still there."}
	source, person := addSourceFlag(cmd, true), addPersonFlags(cmd)
	cmd.Flags().Var(dateFlag{&date}, "date", "only this date or, with --from, through it")
	cmd.Flags().Var(dateFlag{&from}, "from", "from this date on")
	cmd.RunE = c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		if err := checkSource(a, *source); err != nil {
			return err
		}
		gone, err := a.Desk().Reread(cmd.Context(), *person, *source, cmp.Or(from, date), cmp.Or(date, math.MaxInt32))
		for _, path := range gone {
			fmt.Fprintf(cmd.OutOrStdout(), "%s is no longer there, and stays as it was first read.\n", listing.Printable(path))
		}
		if err != nil {
			return err
		}
		var latest reconcile.Date
		err = a.Store.Read(cmd.Context(), func(tx *store.Tx) (err error) {
			latest, err = tx.LatestDate()
			return err
		})
		if err != nil {
			return err
		}
		return runNight(cmd, a, engine.Request{Date: latest}, false)
	})
	return cmd
}
