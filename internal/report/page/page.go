// Package page writes report.html: one self-contained page for the morning.
//
// It is written on every run, so it rests on the summary's totals and on
// indexes, and every list on it has a limit. It holds no clock times or run
// numbers, so the same history gives the same bytes.
package page

import (
	"bufio"
	"embed"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"reconcile/internal/report/figures"
	"reconcile/internal/report/listing"
	"reconcile/reconcile"
	"reconcile/store"
)

//go:embed page.html page.css
var files embed.FS

var layout = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"amount": figures.Amount, "count": figures.Count, "plural": figures.Plural, "printable": listing.Printable, "join": strings.Join,
		"prose": prose,
		"money": func(m reconcile.Money) string { return figures.Amount(m.Decimal(), m.Currency) },
		"day":   func(date reconcile.Date, layout string) string { return date.At(0, time.UTC).Format(layout) },
	}).ParseFS(files, "page.html", "page.css"))
})

// How long each list may grow.
const (
	gapsShown    = 8
	amountsShown = 6 // currencies in one total
	rowsShown    = 30
)

// morning is all that the page shows.
type morning struct {
	*reconcile.Summary
	Zone      string
	Stopped   []string
	Behind    []string
	GapList   some[reconcile.Gap]
	Totals    totals
	Flows     some[flow]
	UnderWay  []stage
	Sources   some[*source]
	Queues    some[*queue]
	Findings  []bar
	Ageing    []bar
	Deadlines []*deadline
	Trend     []chart
}

// Write writes the page of the summary's date, which must be the latest.
func Write(out io.Writer, tx *store.Tx, settings *reconcile.Settings, s *reconcile.Summary) error {
	m := &morning{Summary: s, Zone: settings.Zone.String(),
		Stopped: railsThatAre(s, reconcile.RailStopped), Behind: railsThatAre(s, reconcile.RailBehind),
		GapList: first(gapsShown, s.Gaps), Totals: totalsOf(s), Flows: first(rowsShown, flowsOf(s)), UnderWay: stagesOf(s),
		Sources: first(rowsShown, sourcesOf(s)), Findings: findingsOf(s)}
	cohorts, err := cohortsOf(tx, s)
	if err != nil {
		return err
	}
	m.Ageing = ageingOf(cohorts, s.Date)
	if m.Queues, err = queuesOf(tx, settings, cohorts, s.Date); err != nil {
		return err
	}
	if m.Deadlines, err = deadlinesOf(tx, settings, s.Date); err != nil {
		return err
	}
	if m.Trend, err = trendOf(tx, s.Date); err != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	if err := layout().Execute(buffered, m); err != nil {
		return err
	}
	return buffered.Flush()
}

func railsThatAre(s *reconcile.Summary, state reconcile.RailProgress) (names []string) {
	for _, rail := range s.Rails {
		if rail.State == state {
			names = append(names, rail.Name)
		}
	}
	return names
}

// forPerson returns the totals of what needs a person, but for gaps, which head the page.
func forPerson(s *reconcile.Summary) []reconcile.MismatchTotal {
	return slices.DeleteFunc(slices.Clone(s.Mismatches), func(t reconcile.MismatchTotal) bool {
		return t.Status != reconcile.Open || t.Finding.IsGap()
	})
}

// phrase is words, and the command that follows them, if one does.
type phrase struct{ Words, Command string }

// quotedCommand fits only plain words, so that nothing offered for pasting can start another program.
var quotedCommand = regexp.MustCompile("`(reconcile [\\w ./-]+)`")

// prose sets apart the commands that a sentence quotes. Both parts stay text.
func prose(text string) (phrases []phrase) {
	text = listing.Printable(text)
	done := 0
	for _, at := range quotedCommand.FindAllStringSubmatchIndex(text, -1) {
		phrases, done = append(phrases, phrase{text[done:at[0]], text[at[2]:at[3]]}), at[1]
	}
	return append(phrases, phrase{Words: text[done:]})
}

// some is the start of a list, and how much was left out.
type some[Item any] struct {
	Shown []Item
	More  int64
}

func first[Item any](limit int, list []Item) some[Item] {
	limit = min(limit, len(list))
	return some[Item]{list[:limit], int64(len(list) - limit)}
}
