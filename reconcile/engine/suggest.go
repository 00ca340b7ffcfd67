package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"reconcile/reconcile"
)

// Past these limits a file is wrong, and suggestions would only be noise.
const (
	maxSuggestionPool   = 100_000
	maxSuggestionEquals = 200
)

// closeDays is how far apart in time two partners may be.
const closeDays = 10

var errPoolFull = errors.New("too many mismatches to pair")

// suggestPartners points each unmatched line at its one likely payment, and the
// other way round: same amount, near reference. It changes no action.
func (d *decider) suggestPartners(rail *railState) error {
	type sides struct{ lines, payments []*reconcile.Mismatch }
	var pool []*reconcile.Mismatch
	byAmount := map[reconcile.Money]*sides{}
	findings := []reconcile.Finding{reconcile.UnknownDebit, reconcile.UnreferencedLine, reconcile.MissingSettlement, reconcile.UncertainNotDebited}
	err := d.tx.EachStillTrue(rail.Name, findings, d.asOf-closeDays-reconcile.Date(rail.SettlesWithinDays), func(m *reconcile.Mismatch) error {
		if m.Status != reconcile.Open {
			return nil
		}
		if pool = append(pool, m); len(pool) > maxSuggestionPool {
			return errPoolFull
		}
		if byAmount[amountOf(m)] == nil {
			byAmount[amountOf(m)] = &sides{}
		}
		if equal := byAmount[amountOf(m)]; isUnmatchedLine(m) {
			equal.lines = append(equal.lines, m)
		} else {
			equal.payments = append(equal.payments, m)
		}
		return nil
	})
	if errors.Is(err, errPoolFull) {
		return nil
	} else if err != nil {
		return err
	}
	var changes []Change[reconcile.Mismatch]
	for _, m := range pool {
		suggested, equal := *m, byAmount[amountOf(m)]
		suggested.Suggestion = ""
		line, payment := m, m
		if isUnmatchedLine(m) {
			payment = onlyLikely(equal.payments, func(other *reconcile.Mismatch) bool { return likelyPartners(m, other) })
		} else {
			line = onlyLikely(equal.lines, func(other *reconcile.Mismatch) bool { return likelyPartners(other, m) })
		}
		if line != nil && payment != nil {
			suggested.Suggestion = fmt.Sprintf("The line of %s may be the debit of payment %s; if so, run `reconcile mismatches resolve %s --link %s`.",
				line.ID, payment.PaymentID, line.ID, reconcile.ShellWord(payment.Reference))
		}
		if suggested != *m && (suggested.Suggestion != "" || d.asOf-m.FirstSeen < closeDays/2) { // an older one's partner may just be out of sight
			changes = append(changes, Change[reconcile.Mismatch]{m, &suggested})
		}
	}
	return d.tx.SaveMismatches(changes)
}

func onlyLikely(candidates []*reconcile.Mismatch, likely func(*reconcile.Mismatch) bool) (only *reconcile.Mismatch) {
	if len(candidates) > maxSuggestionEquals {
		return nil
	}
	for _, candidate := range candidates {
		if likely(candidate) {
			if only != nil {
				return nil
			}
			only = candidate
		}
	}
	return only
}

// likelyPartners takes a reference that is cut short, padded, in another case or
// two slips away. With no reference, the dates must be close.
func likelyPartners(line, payment *reconcile.Mismatch) bool {
	theirs, ours := strings.ToUpper(line.Reference), strings.ToUpper(payment.Reference)
	switch {
	case ours == "":
		return false
	case theirs == "":
		return max(line.Dated-payment.Dated, payment.Dated-line.Dated) <= closeDays
	}
	shorter := min(len(theirs), len(ours))
	return shorter >= 3 && (strings.Contains(ours, theirs) || strings.Contains(theirs, ours) ||
		levenshtein.ComputeDistance(ours, theirs) <= min(2, shorter/3))
}

func isUnmatchedLine(m *reconcile.Mismatch) bool {
	return m.Finding == reconcile.UnknownDebit || m.Finding == reconcile.UnreferencedLine
}

// amountOf is what is at stake, even in a line whose money another source's mismatch counts.
func amountOf(m *reconcile.Mismatch) reconcile.Money {
	if m.Finding == reconcile.UnreferencedLine {
		return m.Theirs
	}
	return m.AtStake
}
