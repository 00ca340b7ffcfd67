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
	var payer *StandingPayment // whose debits these would be
	for i, p := range e.Payments {
		e.First, e.Opened = min(e.First, p.First), max(e.Opened, p.Changed)
		if i == 0 || p.Status != Failed {
			payer = &e.Payments[i]
		}
	}
	for _, l := range e.lines {
		if payer != nil && l.First+1 < payer.First && l.isDebit() {
			e.EarlyDebit = e.EarlyDebit || l.First+1 < rail.dateOf(payer.CreatedAt)
		}
		e.First, e.Opened = min(e.First, l.First), max(e.Opened, l.Changed)
		if l.Status == LinePending && l.Type.MovesShoppersMoney() {
			e.PendingLine = l.LineFact
		}
	}
	e.callWitnesses(rail.witnesses)
}

// callWitnesses calls the sources that reported for the subject's whole life.
// One that joined or stopped meanwhile proves nothing by its silence, but is
// heard if it shows more than they do. A line with no reference has only its own source.
func (e *Evidence) callWitnesses(sources []witnessSource) {
	alone := len(e.lines) > 0 && strings.HasPrefix(e.Subject, unreferencedLine)
	throughout := func(s witnessSource) bool {
		return s.since <= e.First && (s.until == 0 || s.until >= e.Opened) && (!alone || s.number == e.lines[0].Source)
	}
	for _, source := range sources {
		if throughout(source) {
			e.callWitness(source)
		}
	}
	whole := len(e.Witnesses)
	for _, source := range sources {
		if whole == len(sources) || throughout(source) {
			continue
		}
		e.callWitness(source)
		showsMore := func(sum Sum) bool {
			theirs := e.Witnesses[0].sum(sum.Currency)
			return sum.Debited > theirs.Debited || sum.Returned > theirs.Returned
		}
		if last := len(e.Witnesses) - 1; whole > 0 && !slices.ContainsFunc(e.Witnesses[last].Sums, showsMore) {
			e.Witnesses = e.Witnesses[:last]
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

// paymentByID returns the standing or earlier payment with an id, or nil.
func (e *Evidence) paymentByID(id string) *PaymentFact {
	for _, p := range slices.Concat(e.Payments, e.Earlier.Payments) {
		if p.ID == id {
			return p.PaymentFact
		}
	}
	return nil
}
