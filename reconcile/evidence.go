package reconcile

import (
	"cmp"
	"slices"
	"strings"
)

// Evidence is what a subject's facts come to, each payment and line counted once.
type Evidence struct {
	Subject   string
	Payments  []StandingPayment // oldest first
	Witnesses []Witness         // the sources that must agree

	First  Date // when anything was first heard of it
	Opened Date // when its money or status last changed: its window opens then

	PendingLine   *LineFact
	Conflict      [2]*LineFact // one id, told two ways
	DroppedRepeat bool         // a line with no id was taken for a repeat
	EarlyDebit    bool         // a debit is dated days before any payment was created
	Earlier       EarlierUse

	lines []CountedLine // of all sources, in source order
}

// StandingPayment is the newest row of a payment.
type StandingPayment struct {
	*PaymentFact
	First, Changed Date
	rows           []PaymentFact // oldest first
}

// CountedLine is a line, however many files repeat it.
type CountedLine struct {
	*LineFact
	First   Date
	Changed Date // zero for a line that was only ever declined
	Last    Date
}

// Witness is what one source shows.
type Witness struct {
	Name  string
	Lines []CountedLine
	Sums  []Sum // of the settled lines, in currency order
}

// Sum is the money that a witness shows in one currency.
type Sum struct {
	Currency Currency
	Debited  int64
	Returned int64 // less what was reinstated
}

// gather reads f, which it reorders and goes on pointing into. It reuses e's
// memory. Actions matter only to a reference that is used again.
func (e *Evidence) gather(subject string, f *facts, rail *railState, actions []*Action) {
	*e = Evidence{Subject: subject, Payments: e.Payments[:0], Witnesses: e.Witnesses[:0], lines: e.lines[:0]}
	e.standPayments(f.payments, rail.files)
	e.countLines(f.lines)
	if len(e.Payments) > 1 {
		e.startAfresh(rail, actions)
	}
	e.First = never
	for _, p := range e.Payments {
		e.First, e.Opened = min(e.First, p.First), max(e.Opened, p.Changed)
	}
	last := Date(0)
	for _, l := range e.lines {
		if len(e.Payments) > 0 && l.First+1 < e.Payments[0].First && l.isDebit() {
			e.EarlyDebit = e.EarlyDebit || l.First+1 < rail.dateOf(e.Payments[0].CreatedAt)
		}
		e.First, last = min(e.First, l.First), max(last, l.Changed)
		if l.Status == LinePending && l.Type.MovesShoppersMoney() {
			e.PendingLine = l.LineFact
		}
	}
	e.Opened = max(e.Opened, last)
	// A source that was not reporting for the subject's whole life is no witness
	// of it, unless no other is.
	// A line with no reference has only its own source.
	alone := len(e.lines) > 0 && strings.HasPrefix(subject, unreferencedLine)
	for _, source := range rail.witnesses {
		if source.since <= e.First && (source.until == 0 || source.until >= e.Opened) && (!alone || source.number == e.lines[0].Source) {
			e.callWitness(source)
		}
	}
	if len(e.Witnesses) == 0 {
		for _, source := range rail.witnesses {
			e.callWitness(source)
		}
	}
}

// standPayments keeps the newest row of each payment id.
func (e *Evidence) standPayments(rows []PaymentFact, files fileIndex) {
	if len(rows) > 1 {
		slices.SortStableFunc(rows, func(a, b PaymentFact) int {
			return cmp.Or(cmp.Compare(a.ID, b.ID), files.compare(a.File, b.File), cmp.Compare(a.Row, b.Row))
		})
	}
	for len(rows) > 0 {
		count, changed := 1, rows[0].Date
		for ; count < len(rows) && rows[count].ID == rows[0].ID; count++ {
			if !sameMoneyAndStatus(&rows[count], &rows[count-1]) {
				changed = max(changed, rows[count].Date)
			}
		}
		if newest := &rows[count-1]; !newest.Moved {
			e.Payments = append(e.Payments, StandingPayment{newest, rows[0].Date, changed, rows[:count]})
		}
		rows = rows[count:]
	}
	if len(e.Payments) > 1 {
		slices.SortStableFunc(e.Payments, func(a, b StandingPayment) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	}
}

func sameMoneyAndStatus(a, b *PaymentFact) bool {
	return a.Status == b.Status && a.Amount == b.Amount && a.Refunded == b.Refunded && a.Moved == b.Moved
}

func (e *Evidence) callWitness(source witnessSource) {
	e.Witnesses = slices.Grow(e.Witnesses, 1)[:len(e.Witnesses)+1]
	w := &e.Witnesses[len(e.Witnesses)-1]
	w.Name, w.Lines, w.Sums = source.name, linesOf(e.lines, source.number), w.Sums[:0]
	for _, l := range w.Lines {
		w.Sums = addLine(w.Sums, l.LineFact)
	}
}

func linesOf(lines []CountedLine, source uint8) []CountedLine {
	for len(lines) > 0 && lines[0].Source < source {
		lines = lines[1:]
	}
	count := 0
	for count < len(lines) && lines[count].Source == source {
		count++
	}
	return lines[:count]
}

func addLine(sums []Sum, l *LineFact) []Sum {
	if l.Status != LineSettled || !l.Type.MovesShoppersMoney() || l.Amount.Minor == 0 {
		return sums
	}
	at := 0
	for at < len(sums) && sums[at].Currency < l.Amount.Currency {
		at++
	}
	if at == len(sums) || sums[at].Currency != l.Amount.Currency {
		sums = append(sums, Sum{})
		copy(sums[at+1:], sums[at:])
		sums[at] = Sum{Currency: l.Amount.Currency}
	}
	switch l.Type {
	case Debit:
		sums[at].Debited += l.Amount.Minor
	case Reinstated:
		sums[at].Returned -= l.Amount.Minor
	default:
		sums[at].Returned += l.Amount.Minor
	}
	return sums
}

// agreed reports whether every witness shows the same totals debited and returned.
func (e *Evidence) agreed() bool {
	for i := 1; i < len(e.Witnesses); i++ {
		if !slices.Equal(e.Witnesses[i].Sums, e.Witnesses[0].Sums) {
			return false
		}
	}
	return true
}

var silentWitness Witness

// clearest returns the witness that splits the debits most finely, since a
// bank may show as one line what the network shows as two.
func (e *Evidence) clearest() *Witness {
	clearest, most := &silentWitness, -1
	for i := range e.Witnesses {
		debits := 0
		for _, l := range e.Witnesses[i].Lines {
			if l.isDebit() {
				debits++
			}
		}
		if debits > most {
			clearest, most = &e.Witnesses[i], debits
		}
	}
	return clearest
}

func (l *LineFact) isDebit() bool {
	return l.Type == Debit && l.Status == LineSettled && l.Amount.Minor > 0
}

func (e *Evidence) anyLine(test func(*LineFact) bool) bool {
	return slices.ContainsFunc(e.lines, func(l CountedLine) bool { return test(l.LineFact) })
}

func (e *Evidence) hasUnrecordedReturn() bool {
	return len(e.Payments) == 1 && e.Payments[0].Status == Succeeded &&
		e.clearest().sum(e.Payments[0].Amount.Currency).Returned > e.Payments[0].Refunded
}

// payment returns the standing or earlier payment with an id, or nil.
func (e *Evidence) payment(id string) *PaymentFact {
	for _, p := range slices.Concat(e.Payments, e.Earlier.Payments) {
		if p.ID == id {
			return p.PaymentFact
		}
	}
	return nil
}
