// Package report writes a date's reports from what the store holds.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"reconcile/internal/report/listing"
	"reconcile/internal/report/page"
	"reconcile/reconcile"
	"reconcile/store"
)

// byteOrderMark makes spreadsheets read a CSV file as UTF-8.
const byteOrderMark = "\ufeff"

// Day is what a date's reports are made from.
type Day struct {
	Tx       *store.Tx
	Settings *reconcile.Settings
	Summary  *reconcile.Summary
}

// reports are put in place in this order, so that summary.json marks a whole set.
var reports = []struct {
	name  string
	write func(io.Writer, Day) error
}{
	{"mismatches.csv", writeMismatches},
	{"actions.csv", writeActions},
	{"report.html", func(w io.Writer, day Day) error { return page.Write(w, day.Tx, day.Settings, day.Summary) }},
	{"summary.json", writeSummary},
}

// Dir returns the folder of a date's reports.
func Dir(root string, date reconcile.Date) string { return filepath.Join(root, date.String()) }

// Ensure writes the last run's reports, unless they are there already. The
// caller holds the lock on decisions.
func Ensure(tx *store.Tx, settings *reconcile.Settings, root string) error {
	runs, err := tx.Runs(1)
	if len(runs) == 0 {
		return err
	}
	if runs[0].Reported && allExist(Dir(root, runs[0].Date)) {
		return nil
	}
	return Write(tx, settings, root, runs[0])
}

// Write writes the reports of a run, which must be the last.
func Write(tx *store.Tx, settings *reconcile.Settings, root string, run *store.Run) error {
	if err := write(Dir(root, run.Date), Day{tx, settings, &run.Summary}); err != nil {
		return fmt.Errorf("%s is reconciled and stored, but its reports are not written; mend this and run again: %w", run.Date, err)
	}
	return tx.MarkReported(run)
}

func allExist(dir string) bool {
	for _, report := range reports {
		if _, err := os.Stat(filepath.Join(dir, report.name)); err != nil {
			return false
		}
	}
	return true
}

func write(dir string, day Day) error {
	folder, err := openFolder(dir)
	if err != nil {
		return err
	}
	defer folder.discardDrafts()
	for _, report := range reports {
		if err := folder.draft(report.name, func(w io.Writer) error { return report.write(w, day) }); err != nil {
			return err
		}
	}
	return folder.publish()
}

// writeMismatches lists what is open or scheduled, and then all else that the
// date's runs found and that is still true.
func writeMismatches(w io.Writer, day Day) error {
	if _, err := io.WriteString(w, byteOrderMark); err != nil {
		return err
	}
	rows, out := Rows{Settings: day.Settings, AsOf: day.Summary.Date}, listing.New[MismatchRow](w, listing.CSV)
	for _, filter := range []store.MismatchFilter{
		{Statuses: []reconcile.MismatchStatus{reconcile.Open, reconcile.MismatchScheduled}},
		{Statuses: []reconcile.MismatchStatus{reconcile.Acting, reconcile.Dismissed}, FoundOn: rows.AsOf},
	} {
		err := day.Tx.EachMismatch(filter, func(m *reconcile.Mismatch, actions []*reconcile.Action) error {
			return out.Add(rows.Mismatch(m, actions))
		})
		if err != nil {
			return out.CloseAfter(err)
		}
	}
	return out.Close()
}

// writeActions lists only what is to be carried out.
func writeActions(w io.Writer, day Day) error {
	if _, err := io.WriteString(w, byteOrderMark); err != nil {
		return err
	}
	rows, out := Rows{Settings: day.Settings, AsOf: day.Summary.Date}, listing.New[ActionRow](w, listing.CSV)
	filter := store.ActionFilter{States: []reconcile.ActionState{reconcile.Ready}, ReleasedOn: rows.AsOf}
	return out.CloseAfter(day.Tx.EachAction(filter, func(a *reconcile.Action) error { return out.Add(rows.Action(a)) }))
}

func writeSummary(w io.Writer, day Day) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(day.Summary)
}
