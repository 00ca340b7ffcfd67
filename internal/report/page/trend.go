package page

import (
	"slices"

	"reconcile/reconcile"
	"reconcile/store"
)

const trendDays = 30

// chart is one count over the trend's dates, oldest first.
type chart struct {
	Title, Class string
	Columns      [trendDays]column
	Most         int64
}

type column struct {
	Date           reconcile.Date
	Ran, Whole     bool
	Count, Percent int64
}

// First is the trend's earliest date.
func (c chart) First() column { return c.Columns[0] }

// Last is the page's own date.
func (c chart) Last() column { return c.Columns[trendDays-1] }

// HasGap reports whether any date that ran was not whole.
func (c chart) HasGap() bool {
	return slices.ContainsFunc(c.Columns[:], func(day column) bool { return day.Ran && !day.Whole })
}

func trendOf(tx *store.Tx, last reconcile.Date) ([]chart, error) {
	since := last - trendDays + 1
	runs, err := tx.LastRunsSince(since)
	charts := []chart{{Title: "Matched", Class: "matched"}, {Title: "New mismatches", Class: "acting"}, {Title: "Left for a person", Class: "person"}}
	for _, run := range runs {
		t := totalsOf(&run.Summary)
		for i, count := range []int64{t.Matched.Count, newMismatches(&run.Summary), t.ForPerson.Count} {
			if run.Date <= last {
				charts[i].Columns[run.Date-since] = column{Ran: true, Whole: run.Summary.Whole, Count: count}
				charts[i].Most = max(charts[i].Most, count)
			}
		}
	}
	for i := range charts {
		for day := range trendDays {
			c := &charts[i].Columns[day]
			c.Date, c.Percent = since+reconcile.Date(day), percent(c.Count, charts[i].Most)
		}
	}
	return charts, err
}

func newMismatches(s *reconcile.Summary) (count int64) {
	for _, kind := range s.Mismatches {
		if !kind.Finding.IsGap() {
			count += kind.New
		}
	}
	return count
}
