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

// compareNames orders lines so that sightings of one line are neighbours. A
// line with no id is named by its content.
func compareNames(a, b *LineFact) int {
	if a.Source != b.Source {
		return cmp.Compare(a.Source, b.Source)
	}
	if a.ID != "" || b.ID != "" {
		return cmp.Compare(a.ID, b.ID)
	}
	return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Amount.Currency, b.Amount.Currency),
		cmp.Compare(a.Amount.Minor, b.Amount.Minor), cmp.Compare(a.Status, b.Status), cmp.Compare(a.OccurredAt, b.OccurredAt))
}

func sameMovement(a, b *LineFact) bool { return a.Type == b.Type && a.Amount == b.Amount }

// countLines turns sightings into lines.
func (e *Evidence) countLines(sightings []LineFact) {
	for i := 1; i < len(sightings); i++ {
		if compareNames(&sightings[i-1], &sightings[i]) >= 0 { // most records need no sorting
			slices.SortFunc(sightings, func(a, b LineFact) int {
				return cmp.Or(compareNames(&a, &b), cmp.Compare(a.Date, b.Date), cmp.Compare(a.File, b.File), cmp.Compare(a.Row, b.Row))
			})
			break
		}
	}
	namelessPending := false
	for len(sightings) > 0 {
		count := 1
		for count < len(sightings) && compareNames(&sightings[0], &sightings[count]) == 0 {
			count++
		}
		if sightings[0].ID != "" {
			e.countNamed(sightings[:count])
		} else {
			e.countNameless(sightings[:count])
			namelessPending = namelessPending || sightings[0].Status == LinePending
		}
		sightings = sightings[count:]
	}
	if namelessPending {
		e.supersedeNameless()
	}
}

func counted(l *LineFact) CountedLine {
	if l.Status == LineDeclined {
		return CountedLine{l, l.Date, 0, l.Date}
	}
	return CountedLine{l, l.Date, l.Date, l.Date}
}

// countNamed counts the sightings of one id as one line. A settled or declined
// sighting supersedes a pending one; any other change is a conflict.
func (e *Evidence) countNamed(sightings []LineFact) {
	line := counted(&sightings[0])
	var conflict *LineFact
	for i := 1; i < len(sightings); i++ {
		switch next := &sightings[i]; {
		case line.Status == LinePending && next.Status != LinePending:
			line.LineFact, line.Changed, conflict = next, next.Date, nil
		case line.Status != LinePending && next.Status == LinePending:
		case next.Status != line.Status || !sameMovement(next, line.LineFact):
			conflict = next
		case next.PayoutID != "" && next.PayoutID != line.PayoutID: // put in a batch since
			line.LineFact = next
		}
		line.Last = sightings[i].Date
	}
	if conflict != nil {
		e.Conflict = [2]*LineFact{line.LineFact, conflict}
	} else if len(sightings) > 1 {
		e.doubtBookings(sightings)
	}
	e.lines = append(e.lines, line)
}

// doubtBookings makes a conflict of an id that the bank gives as two bookings.
// A statement lists all of a day's bookings, so it outranks the advices.
func (e *Evidence) doubtBookings(sightings []LineFact) {
	var first, other *LineFact
	for i := range sightings {
		switch next := &sightings[i]; {
		case next.Booking == 0:
		case first == nil || next.Booking.final() && !first.Booking.final():
			first, other = next, nil
		case next.Booking.final() == first.Booking.final() && next.Booking != first.Booking:
			other = next
		}
	}
	if other != nil {
		e.Conflict = [2]*LineFact{first, other}
	}
}

// countNameless counts equal rows: separate lines within a file, repeats across files.
func (e *Evidence) countNameless(sightings []LineFact) {
	lines, inFile := 0, 0
	for i := range sightings {
		if i > 0 && sightings[i].File != sightings[i-1].File {
			inFile = 0
		}
		if inFile++; inFile > lines {
			lines, e.lines = inFile, append(e.lines, counted(&sightings[i]))
		} else if sightings[i].Status == LineSettled {
			e.DroppedRepeat = true
		}
	}
}

// supersedeNameless drops each pending line that has no id once a settled or
// declined line for the same movement has come. However often it was repeated
// meanwhile, a pending line with no id is taken to be one line.
func (e *Evidence) supersedeNameless() {
	type movement struct {
		source uint8
		kind   LineType
		amount Money
	}
	ended := map[movement]Date{}
	for _, l := range e.lines {
		if m := (movement{l.Source, l.Type, l.Amount}); l.Status != LinePending {
			ended[m] = max(ended[m], l.Last)
		}
	}
	e.lines = slices.DeleteFunc(e.lines, func(l CountedLine) bool {
		return l.ID == "" && l.Status == LinePending && ended[movement{l.Source, l.Type, l.Amount}] >= l.First
	})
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
