package reconcile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Past these limits a file is wrong, and suggestions would only be noise.
const (
	maxSuggestionPool   = 100_000
	maxSuggestionEquals = 200
)

// closeDays is how far apart in time two partners may be.
const closeDays = 10

var errPoolFull = errors.New("too many mismatches to pair")

// suggestPartners points each stray line at its one likely payment, and the
// other way round: same amount, near reference. It changes no action.
func (p *lastPass) suggestPartners(rail *railState) error {
	type sides struct{ lines, payments []*Mismatch }
	var pool []*Mismatch
	byAmount := map[Money]*sides{}
	findings := []Finding{UnknownDebit, UnreferencedLine, MissingSettlement, UncertainNotDebited}
	err := p.tx.EachUnmended(rail.Name, findings, p.asOf-closeDays-Date(rail.SettlesWithinDays), func(m *Mismatch) error {
		if m.Status != Open {
			return nil
		}
		if pool = append(pool, m); len(pool) > maxSuggestionPool {
			return errPoolFull
		}
		if byAmount[m.AtStake] == nil {
			byAmount[m.AtStake] = &sides{}
		}
		if equal := byAmount[m.AtStake]; m.Finding.isStray() {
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
	var changes []Change[Mismatch]
	for _, m := range pool {
		suggested, equal := *m, byAmount[m.AtStake]
		suggested.Suggestion = ""
		line, payment := m, m
		if m.Finding.isStray() {
			payment = onlyLikely(equal.payments, func(other *Mismatch) bool { return likelyPartners(m, other) })
		} else {
			line = onlyLikely(equal.lines, func(other *Mismatch) bool { return likelyPartners(other, m) })
		}
		if line != nil && payment != nil {
			suggested.Suggestion = fmt.Sprintf("The line of %s may be the debit of payment %s; if so, run `reconcile mismatches resolve %s --link %s`.",
				line.ID, payment.PaymentID, line.ID, ShellWord(payment.Reference))
		}
		if suggested != *m && (suggested.Suggestion != "" || p.asOf-m.FirstSeen < closeDays/2) { // an older one's partner may just be out of sight
			changes = append(changes, Change[Mismatch]{m, &suggested})
		}
	}
	return p.tx.SaveMismatches(changes)
}

func onlyLikely(candidates []*Mismatch, likely func(*Mismatch) bool) (only *Mismatch) {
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
func likelyPartners(line, payment *Mismatch) bool {
	theirs, ours := strings.ToUpper(line.Reference), strings.ToUpper(payment.Reference)
	switch {
	case ours == "":
		return false
	case theirs == "":
		return abs(int64(line.Dated-payment.Dated)) <= closeDays
	}
	shorter := min(len(theirs), len(ours))
	return shorter >= 3 && (strings.Contains(ours, theirs) || strings.Contains(theirs, ours) ||
		levenshtein.ComputeDistance(ours, theirs) <= min(2, shorter/3))
}

// ShellWord quotes text for a command that someone may paste.
func ShellWord(text string) string {
	if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789-_./:") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
