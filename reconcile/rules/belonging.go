package rules

import (
	"slices"

	"reconcile/reconcile"
)

// Counts reports whether a line bears on a shopper's money or on a payout. Any other is ignored.
func Counts(rail *reconcile.Rail, l *reconcile.Line) bool {
	return l.Type.MovesShoppersMoney() || l.PayoutID != "" && l.Type != reconcile.Payout && rail.HasPayouts()
}

// Most lines belong to the reference that they name. These are the others.

// NamesOnlyItsParent reports whether a line finds its reference through its parent.
func NamesOnlyItsParent(l *reconcile.Line) bool {
	return l.Reference == "" && l.ParentID != "" && l.Type != reconcile.Debit && l.Type.MovesShoppersMoney()
}

// IsParent reports whether a return of the same source can name the line as its parent.
func IsParent(l *reconcile.Line) bool {
	return l.Type == reconcile.Debit && l.Reference != "" && l.ProviderID != ""
}

// ParentReference is where a return belongs, given the references of the debits
// that have its parent's id. Unless there is just one, it has none.
func ParentReference(references []string) string {
	if len(references) == 0 || slices.ContainsFunc(references, func(r string) bool { return r != references[0] }) {
		return ""
	}
	return references[0]
}

// SplitMatched parts the lines that a person has matched from the rest. Their later
// repeats go with them, and so do the returns that name them as parent.
func SplitMatched(match *reconcile.ManualMatch, lines []reconcile.LineRow) (matched, left []reconcile.LineRow) {
	type name struct {
		source uint8
		id     string
	}
	seen, parents := map[name]bool{}, map[name]bool{}
	for _, l := range lines {
		if l.Date <= match.Through && l.ID != "" {
			seen[name{l.Source, l.ID}] = true
		}
		if l.Date <= match.Through && l.ProviderID != "" {
			parents[name{l.Source, l.ProviderID}] = true
		}
	}
	for _, l := range lines {
		if l.Date <= match.Through || seen[name{l.Source, l.ID}] || parents[name{l.Source, l.ParentID}] {
			matched = append(matched, l)
		} else {
			left = append(left, l)
		}
	}
	return matched, left
}
