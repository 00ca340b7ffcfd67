package demo

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"text/tabwriter"

	"reconcile/internal/report/console"
	"reconcile/internal/report/figures"
	"reconcile/internal/report/listing"
	"reconcile/reconcile"
)

// Print tells what the demo did, and what to try next. args0 is how the program was started.
func (w *Week) Print(out io.Writer, args0 string) error {
	fmt.Fprintf(out, "Wrote %d days of made-up card, UPI and M-Pesa files to %s,\nand reconciled them night by night. The last night said:\n\n",
		Nights, listing.Printable(w.Folder))
	console.PrintNight(out, w.Last)

	fmt.Fprint(out, "\nThe faults planted in the files, and what it decided:\n\n")
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  RAIL\tREFERENCE\tWHAT HAPPENED\tACTION\tSTATE")
	for _, fault := range w.Faults.All {
		row := func(action, state string) {
			fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", fault.Rail, fault.Reference, fault.Story, action, state)
		}
		for _, a := range w.Actions[fault.Reference] {
			row(string(a.Kind)+" "+figures.Amount(a.Amount.Decimal(), a.Amount.Currency), string(a.State))
		}
		if len(w.Actions[fault.Reference]) == 0 {
			for _, m := range w.Mismatches[fault.Reference] {
				row("none: ask a person", string(m.Status))
			}
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}

	page := filepath.Join(w.Folder, "reports", w.Last.Summary.Date.String(), "report.html")
	fmt.Fprintf(out, "\nOpen %s in a browser. Then try:\n\n", listing.Printable(page))
	program := programCommand(args0) + " --config " + reconcile.ShellWord(w.Config)
	for _, step := range w.nextSteps() {
		fmt.Fprintf(out, "  %s\n", step.why)
		for _, command := range step.commands {
			fmt.Fprintf(out, "    %s %s\n", program, command)
		}
	}
	return nil
}

type step struct {
	why      string
	commands []string
}

func (w *Week) nextSteps() []step {
	steps := []step{
		{"One payment's story, with files and rows:", []string{"explain " + w.Faults.ChargedTwice.Reference}},
		{"What waits for a person, and why:", []string{"actions list --state held", "mismatches list"}},
	}
	for _, m := range w.Mismatches[w.Faults.Mistyped.Reference] {
		if m.Finding == reconcile.UnknownDebit {
			steps = append(steps, step{"Link the mistyped debit to its payment, and run the night again:", []string{
				fmt.Sprintf("mismatches resolve %s --link %s --note typo", m.ID, w.Faults.Unpaid.Reference),
				"--date " + w.Last.Summary.Date.String()}})
		}
	}
	return steps
}

// builtByGoRun fits the two places from which `go run` starts a program: its
// temporary folder, and the build cache.
var builtByGoRun = regexp.MustCompile(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)/[^/]+$`)

// programCommand returns what starts this program again from the same folder.
func programCommand(args0 string) string {
	if !builtByGoRun.MatchString(filepath.ToSlash(args0)) {
		return reconcile.ShellWord(args0)
	}
	if _, err := os.Stat("cmd/reconcile"); err == nil {
		return "go run ./cmd/reconcile"
	}
	return "go run reconcile/cmd/reconcile" // the import path works anywhere in the checkout
}
