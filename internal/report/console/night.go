package console

import (
	"fmt"
	"io"
	"strings"

	"reconcile/internal/app"
	"reconcile/internal/report"
	"reconcile/internal/report/figures"
	"reconcile/internal/report/listing"
	"reconcile/reconcile"
)

// gapsShown keeps a week of missing files from burying the rest.
const gapsShown = 5

// section prints lines under a label, or nothing if there are none.
func section(out io.Writer, label string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			fmt.Fprintf(out, "  %-11s%s\n", label, listing.Printable(line))
			label = ""
		}
	}
}

// PrintNight says what came in, what matched, what is at stake, what needs a
// person and where the reports are.
func PrintNight(out io.Writer, night *app.Night) {
	s := night.Summary
	fmt.Fprintln(out, headline(night))
	if night.Asked < s.Date {
		fmt.Fprintf(out, "%s is before the latest reconciled date, so this ran as of %s.\n", night.Asked, s.Date)
	}
	fmt.Fprintln(out)
	section(out, "Gaps", gapLines(s.Gaps)...)
	for _, rail := range s.Braked() {
		section(out, "Brake", "tripped on "+rail+": its new actions are held. Look for a wrong file or mapping before approving any.")
	}
	var matched, waiting figures.Total
	for _, rail := range s.Rails {
		for _, c := range rail.Currencies {
			matched.Add(c.Matched, c.Currency)
			waiting.Add(c.Waiting, c.Currency)
		}
	}
	section(out, "Came in", cameIn(s))
	section(out, "Matched", matched.OfPlural("reference", "references"))
	if waiting.Count > 0 {
		section(out, "Waiting", waiting.OfPlural("reference", "references")+", within the window")
	}
	printDecisions(out, s)
	section(out, "Done", night.Afterwards...)
	if night.Reports != "" {
		section(out, "Reports", night.Reports)
	}
	printPreview(out, night.Preview)
}

func headline(night *app.Night) string {
	s, byState := night.Summary, map[reconcile.RailProgress][]string{}
	for _, rail := range s.Rails {
		byState[rail.State] = append(byState[rail.State], rail.Name)
	}
	text := s.Date.String() + " is reconciled."
	if !s.Whole {
		text = s.Date.String() + " is NOT whole."
	}
	if stopped := byState[reconcile.RailStopped]; len(stopped) > 0 {
		text += " Stopped by a gap, deciding nothing: " + strings.Join(stopped, ", ") + "."
	}
	if behind := byState[reconcile.RailBehind]; len(behind) > 0 {
		text += " Yet to run: " + strings.Join(behind, ", ") + "."
	}
	if night.NothingNew {
		text += " Nothing is new since the last run."
	}
	if night.DryRun {
		text = "Dry run, storing nothing: " + text
	}
	return text
}

func gapLines(gaps []reconcile.Gap) (lines []string) {
	for _, gap := range gaps[:min(len(gaps), gapsShown)] {
		lines = append(lines, gap.Source+": "+gap.Detail)
	}
	if more := len(gaps) - gapsShown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more: reconcile files list", more))
	}
	return lines
}

func cameIn(s *reconcile.Summary) string {
	var rows, lines int64
	seen := map[[2]string]bool{} // every rail lists the ledger's files
	for _, rail := range s.Rails {
		for _, f := range rail.Files {
			if seen[[2]string{f.Source, f.Path}] {
				continue
			}
			if seen[[2]string{f.Source, f.Path}] = true; strings.HasPrefix(f.Source, reconcile.LedgerName+"/") {
				rows += f.Rows
			} else {
				lines += f.Rows
			}
		}
	}
	return fmt.Sprintf("%s and %s, from %s", figures.Plural(rows, "ledger row", "ledger rows"),
		figures.Plural(lines, "settlement line", "settlement lines"), figures.Plural(int64(len(seen)), "file", "files"))
}

func printDecisions(out io.Writer, s *reconcile.Summary) {
	ready, scheduled, held := figures.Groups[reconcile.ActionKind]{}, figures.Groups[reconcile.ActionKind]{}, figures.Groups[reconcile.ActionKind]{}
	for _, t := range s.Actions {
		switch t.State {
		case reconcile.Ready:
			ready.Of(t.Kind).Add(t.Released, t.Currency)
		case reconcile.Scheduled:
			scheduled.Of(t.Kind).Add(t.Figure, t.Currency)
		case reconcile.Held:
			held.Of(t.Kind).Add(t.Figure, t.Currency)
		default:
		}
	}
	open := figures.Groups[reconcile.Finding]{}
	var total figures.Total
	for _, t := range s.AtStake() {
		total.Add(t.Figure, t.Currency)
	}
	for _, t := range s.Mismatches {
		if t.Status == reconcile.Open {
			open.Of(t.Finding).Add(t.Figure, t.Currency)
		}
	}
	if total.Count > 0 {
		section(out, "At stake", total.OfPlural("mismatch", "mismatches"))
	}
	section(out, "Ready", ready.List()...)
	section(out, "Scheduled", scheduled.List()...)
	section(out, "Held", held.List()...)
	if len(open) == 0 && len(held) == 0 {
		section(out, "Needs you", "nothing")
		return
	}
	next := "See them with: reconcile mismatches list"
	if len(held) > 0 {
		next += ", and reconcile actions list --state held"
	}
	section(out, "Needs you", append(open.List(), next)...)
}

func printPreview(out io.Writer, rows []report.ActionRow) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintln(out)
	table := listing.New[report.ActionRow](out, listing.Table, "kind", "state", "rail", "reference", "amount", "currency", "finding", "note")
	for _, row := range rows {
		_ = table.Add(row) // as with every line above, a terminal that has gone is no fault of the run
	}
	_ = table.Close()
	if len(rows) == app.PreviewRows {
		fmt.Fprintf(out, "These are the first %d.\n", len(rows))
	}
}
