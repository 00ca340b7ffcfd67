package reconcile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"reconcile/internal/records"
)

// maxCreditsInFile is far more payouts than anyone gets. A statement with more
// credits lists single payments.
const maxCreditsInFile = 50_000

// lineSpill is what a rail keeps of one source's lines.
type lineSpill struct {
	factSpill
	rail    *railRun
	source  *Source
	number  uint8
	payouts bool // the rail proves payouts, so lines keep their batch
	fact    []byte

	aliases *records.Spill // provider ids, each with its reference
	seekers factSpill      // lines that have only a provider id

	credits          []LineFact        // of a source that lists payouts
	payoutReferences map[string]string // by payout id
}

func newLineSpill(rail *railRun, source *Source, dir string) *lineSpill {
	return &lineSpill{
		factSpill: factSpill{Spill: records.NewSpill(dir)},
		rail:      rail, source: source, number: uint8(rail.numberOf(source)), payouts: rail.hasPayouts(),
		aliases: records.NewSpill(dir), seekers: factSpill{Spill: records.NewSpill(dir)},
		payoutReferences: map[string]string{},
	}
}

func (s *lineSpill) taker(reading *reading) func(*Line) error {
	file := reading.targets[0].file
	origin, equals := Origin{file.Version, file.Date}, map[uint64]int32{}
	var total int64
	return func(l *Line) error {
		if total += l.Amount.Minor + abs(l.Fee) + abs(l.Net.Minor); total > maxFileTotal {
			return &InputError{Row: l.Row, Column: "amount", Cause: errFileTotal}
		}
		var kept bool
		if s.source.ListsPayouts {
			if kept = s.takeCredit(l, origin); file.Kept > maxCreditsInFile {
				return &InputError{Row: l.Row, Cause: errors.New("past the limit of 50,000 credits for a source with `lists: payouts`")}
			}
		} else {
			kept = s.takeLine(l, origin, equals)
		}
		if kept {
			file.Kept++
		} else {
			file.Ignored++
		}
		return nil
	}
}

func (s *lineSpill) takeLine(l *Line, origin Origin, equals map[uint64]int32) (kept bool) {
	batched := s.payouts && l.PayoutID != ""
	if batched && l.PayoutReference != "" && s.payoutReferences[l.PayoutID] == "" {
		s.payoutReferences[strings.Clone(l.PayoutID)] = strings.Clone(l.PayoutReference)
	}
	if !l.Type.MovesShoppersMoney() && (!batched || l.Type == Payout) {
		return false
	}
	if batched && l.Net.Currency == 0 {
		withNet := *l
		withNet.Net, l = netOf(l), &withNet
	}
	s.fact = appendLine(s.fact[:0], l, origin, s.number, batched)
	subject := l.Reference
	switch {
	case !l.Type.MovesShoppersMoney():
		subject = s.subjectOfItsOwn(batchCharge, l, origin, equals)
	case subject == "":
		subject = s.subjectOfItsOwn(unreferencedLine, l, origin, equals)
		if l.ProviderID != "" && l.Type != Debit {
			s.seekAlias(l.ProviderID, subject)
			return true
		}
	case l.ProviderID != "" && l.Type == Debit:
		s.addAlias(l.ProviderID, subject, origin)
	}
	s.add(s.rail.hash(subject), subject, s.fact)
	return true
}

// subjectOfItsOwn names a line that has no reference to be grouped by. With no
// id either, it is the nth equal row of its time or, lacking that, of its batch or date.
func (s *lineSpill) subjectOfItsOwn(prefix string, l *Line, origin Origin, equals map[uint64]int32) string {
	subject := fmt.Sprintf("%s%s %s %d%s ", prefix, s.source.Name, l.Type, l.Amount.Minor, l.Amount.Currency)
	if l.ID != "" {
		return subject + "id " + l.ID
	}
	if prefix == batchCharge {
		subject += "of " + l.PayoutID + " "
	}
	if l.OccurredAt != 0 {
		subject += fmt.Sprint("at ", l.OccurredAt)
	} else if prefix != batchCharge {
		subject += "on " + origin.Date.String()
	}
	hash := xxh3.HashStringSeed(subject, uint64(l.Status))
	equals[hash]++
	return fmt.Sprintf("%s #%d", subject, equals[hash])
}

// splitLineSubject returns the source of a line with no reference, and its type
// and amount. For any other subject both are empty.
func splitLineSubject(subject string) (source, movement string) {
	rest, found := strings.CutPrefix(subject, unreferencedLine)
	if !found {
		return "", ""
	}
	words := strings.Fields(rest)
	return words[0], words[1] + " " + words[2]
}

// netOf is what a line adds to its batch when the file does not say.
func netOf(l *Line) Money {
	net := l.Amount
	if l.Type.IsReturn() || l.Type != Debit && l.Type != Reinstated && l.Direction == Out {
		net.Minor = -net.Minor
	}
	net.Minor -= l.Fee
	return net
}

func (s *lineSpill) takeCredit(l *Line, origin Origin) (kept bool) {
	if l.Status != LineSettled || l.Type != Debit && l.Type != Payout || l.Amount.Minor == 0 {
		return false
	}
	credit := Line{ID: strings.Clone(l.ID), Reference: strings.Clone(l.Reference), PayoutID: strings.Clone(l.PayoutID),
		Type: Payout, Amount: l.Amount, OccurredAt: l.OccurredAt, Row: l.Row}
	if credit.OccurredAt == 0 && credit.Reference == "" {
		credit.OccurredAt = s.rail.startOf(origin.Date) // equal payouts on two days are two payouts
	}
	s.credits = append(s.credits, LineFact{credit, origin, s.number})
	return true
}
