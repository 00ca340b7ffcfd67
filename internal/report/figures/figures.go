// Package figures adds up counts and money, and writes them as people read them.
package figures

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"reconcile/reconcile"
)

// Total is a count, and its money by currency. Currencies are never added together.
type Total struct {
	Count   int64
	Amounts map[reconcile.Currency]decimal.Decimal
}

// Add adds a figure of one currency, or of none.
func (t *Total) Add(figure reconcile.Figure, currency reconcile.Currency) {
	if t.Count += figure.Count; currency == 0 || figure.Count == 0 {
		return
	}
	if t.Amounts == nil {
		t.Amounts = map[reconcile.Currency]decimal.Decimal{}
	}
	t.Amounts[currency] = t.Amounts[currency].Add(figure.Amount)
}

// AddMoney adds one thing of an amount.
func (t *Total) AddMoney(money reconcile.Money) {
	t.Add(reconcile.Figure{Count: 1, Amount: money.Decimal()}, money.Currency)
}

// Money lists the amounts, as in "12.00 EUR, 1,500.00 INR".
func (t *Total) Money() string {
	var parts []string
	for _, currency := range slices.Sorted(maps.Keys(t.Amounts)) {
		parts = append(parts, Amount(t.Amounts[currency], currency))
	}
	return strings.Join(parts, ", ")
}

// Of writes the total with a name, as in "2 reverse (70.00 INR)".
func (t *Total) Of(name string) string { return t.OfPlural(name, name) }

// OfPlural is Of for a noun that has a plural.
func (t *Total) OfPlural(one, many string) string {
	text := Plural(t.Count, one, many)
	if len(t.Amounts) > 0 {
		text += " (" + t.Money() + ")"
	}
	return text
}

// Groups are totals by name.
type Groups[Name ~string] map[Name]*Total

// Of returns a group's total, to add to.
func (g Groups[Name]) Of(name Name) *Total {
	if g[name] == nil {
		g[name] = &Total{}
	}
	return g[name]
}

// String lists the groups that are not empty, by name.
func (g Groups[Name]) String() string { return strings.Join(g.List(), ", ") }

// List writes each group that is not empty, by name.
func (g Groups[Name]) List() (parts []string) {
	for _, name := range slices.Sorted(maps.Keys(g)) {
		if g[name].Count > 0 {
			parts = append(parts, g[name].Of(string(name)))
		}
	}
	return parts
}

// Amount writes money with its thousands grouped, as in "1,500.00 INR".
func Amount(amount decimal.Decimal, currency reconcile.Currency) string {
	whole, fraction, hasFraction := strings.Cut(amount.StringFixed(int32(currency.Decimals())), ".")
	if whole = grouped(whole); hasFraction {
		whole += "." + fraction
	}
	return whole + " " + currency.String()
}

// Count writes a number with its thousands grouped.
func Count(count int64) string { return grouped(strconv.FormatInt(count, 10)) }

// Plural writes a count with its noun.
func Plural(count int64, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return Count(count) + " " + many
}

func grouped(digits string) string {
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}
