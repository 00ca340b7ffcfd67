package console

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"reconcile/internal/report/figures"
	"reconcile/internal/report/listing"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

const oldestShown = 20

// Ageing sums up what is not yet settled.
type Ageing struct {
	asOf   reconcile.Date
	groups map[ageGroup]*ageSum
	oldest []engine.Outstanding // in order
}

type ageGroup struct {
	rail, why string
	band      int
	currency  reconcile.Currency
}

type ageSum struct{ count, minor int64 }

// Add counts one reference.
func (a *Ageing) Add(u *engine.Outstanding, asOf reconcile.Date) error {
	if a.asOf = asOf; a.groups == nil {
		a.groups = map[ageGroup]*ageSum{}
	}
	group := ageGroup{u.Rail, u.Why, figures.AgeBand(int(asOf - u.Since)), u.Amount.Currency}
	sum := a.groups[group]
	if sum == nil {
		sum = &ageSum{}
		a.groups[group] = sum
	}
	sum.count, sum.minor = sum.count+1, sum.minor+u.Amount.Minor
	at, _ := slices.BinarySearchFunc(a.oldest, u, func(x engine.Outstanding, y *engine.Outstanding) int {
		return cmp.Or(cmp.Compare(x.Since, y.Since), cmp.Compare(y.Amount.Minor, x.Amount.Minor))
	})
	if at < oldestShown {
		a.oldest = slices.Insert(a.oldest, at, *u)
		a.oldest = a.oldest[:min(len(a.oldest), oldestShown)]
	}
	return nil
}

// Print writes the totals, and the oldest references.
func (a *Ageing) Print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { fmt.Fprintln(table, strings.Join(cells, "\t")) }
	if len(a.groups) == 0 {
		row("Nothing is waiting.")
		return table.Flush()
	}
	var total figures.Total
	row("RAIL", "WHY", "AGE", "COUNT", "AMOUNT")
	for _, g := range slices.SortedFunc(maps.Keys(a.groups), func(x, y ageGroup) int {
		return cmp.Or(cmp.Compare(x.rail, y.rail), cmp.Compare(x.why, y.why), cmp.Compare(x.band, y.band), cmp.Compare(x.currency, y.currency))
	}) {
		var group figures.Total
		figure := reconcile.Figure{Count: a.groups[g].count, Amount: reconcile.Money{Minor: a.groups[g].minor, Currency: g.currency}.Decimal()}
		group.Add(figure, g.currency)
		total.Add(figure, g.currency)
		row(g.rail, g.why, figures.AgeBands[g.band].Name, figures.Count(group.Count), group.Money())
	}
	row("\nAs of " + a.asOf.String() + ": " + total.OfPlural("reference", "references") + ". The oldest, of all that --csv lists:\n")
	row("RAIL", "REFERENCE", "SINCE", "AMOUNT", "WHY")
	for _, u := range a.oldest {
		row(u.Rail, listing.Printable(u.Reference), u.Since.String(), u.Amount.String(), u.Why)
	}
	return table.Flush()
}
