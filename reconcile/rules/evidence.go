package rules

import (
	"cmp"
	"slices"

	"reconcile/reconcile"
)

// Evidence is what a case's facts come to, each payment and line counted once.
type Evidence struct {
	Payments []StandingPayment // oldest first
	Lines    []CountedLine     // of all sources, in source order
	Sources  []SourceLines     // those that must agree

	First  reconcile.Date // when anything was first heard of it
	Opened reconcile.Date // when its money or status last changed: its window opens then

	PendingLine *reconcile.LineRow
	Conflict    [2]*reconcile.LineRow // one id, told two ways
	Earlier     EarlierUse

	droppedRepeat bool // a line with no id was taken for a repeat
	earlyDebit    bool // a debit is dated days before any payment was created
}

// StandingPayment is the newest row of a payment.
type StandingPayment struct {
	*reconcile.PaymentRow
	Changed reconcile.Date
	Rows    []reconcile.PaymentRow // all of them, oldest first
}

// SourceLines is what one source shows.
type SourceLines struct {
	Name  string
	Lines []CountedLine
	Sums  []Sum // of the settled lines, in currency order
}

// Sum is the money that a source shows in one currency.
type Sum struct {
	Currency reconcile.Currency
	Debited  int64
	Returned int64 // less what was reinstated
}

// Net is what the lines leave with us.
func (s Sum) Net() reconcile.Money {
	return reconcile.Money{Minor: s.Debited - s.Returned, Currency: s.Currency}
}

func (c *Case) gatherEvidence() {
	e := &c.Evidence
	*e = Evidence{Payments: e.Payments[:0], Sources: e.Sources[:0], Lines: e.Lines[:0], First: Never}
	e.Payments = StandPayments(e.Payments, c.Facts.Payments, c.Rail.History.Files)
	if len(c.Ties.Moved) > 0 {
		e.Payments = slices.DeleteFunc(e.Payments, func(p StandingPayment) bool { return c.Ties.HasMoved(&p.Payment) })
	}
	e.countLines(c.Facts.Lines, c.Rail.History.Files)
	if len(e.Payments) > 1 {
		c.startAfresh()
	}
	var payer *StandingPayment // whose debits these would be
	for i, p := range e.Payments {
		e.First, e.Opened = min(e.First, p.Rows[0].Date), max(e.Opened, p.Changed)
		if i == 0 || p.Status != reconcile.Failed {
			payer = &e.Payments[i]
		}
	}
	for _, l := range e.Lines {
		e.First, e.Opened = min(e.First, l.First), max(e.Opened, l.Changed)
		if payer != nil && l.First+1 < payer.Rows[0].Date && isDebit(l.LineRow) {
			e.earlyDebit = e.earlyDebit || l.First+1 < c.Rail.DateOf(payer.CreatedAt)
		}
		if l.Status == reconcile.LinePending && l.Type.MovesShoppersMoney() {
			e.PendingLine = l.LineRow
		}
	}
	c.hearSources()
}

// StandPayments appends the newest row of each payment to standing, oldest payment
// first. It leaves out a payment that is gone, and reorders the rows.
func StandPayments(standing []StandingPayment, rows []reconcile.PaymentRow, files reconcile.Files) []StandingPayment {
	if len(rows) > 1 {
		sortRows(rows, files)
	}
	for len(rows) > 0 {
		count := countRowsOfFirstPayment(rows)
		p := StandingPayment{PaymentRow: &rows[count-1], Changed: rows[0].Date, Rows: rows[:count]}
		for i := 1; i < count; i++ {
			if !sameMoneyAndStatus(&rows[i], &rows[i-1]) {
				p.Changed = max(p.Changed, rows[i].Date)
			}
		}
		if !p.Gone {
			standing = append(standing, p)
		}
		rows = rows[count:]
	}
	if len(standing) > 1 {
		slices.SortStableFunc(standing, func(a, b StandingPayment) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	}
	return standing
}

// sortRows puts each payment's rows together, in the order of their exports.
func sortRows(rows []reconcile.PaymentRow, files reconcile.Files) {
	slices.SortStableFunc(rows, func(a, b reconcile.PaymentRow) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), files.Compare(a.File, b.File), cmp.Compare(a.Row, b.Row))
	})
	for len(rows) > 0 {
		count, client, shared := 0, "", false
		for ; count < len(rows) && rows[count].ID == rows[0].ID; count++ {
			shared = shared || !rows[count].Is(client, rows[0].ID)
			client = cmp.Or(client, rows[count].ClientID)
		}
		if shared { // several clients have the id
			slices.SortStableFunc(rows[:count], func(a, b reconcile.PaymentRow) int { return cmp.Compare(a.ClientID, b.ClientID) })
		}
		rows = rows[count:]
	}
}

func countRowsOfFirstPayment(rows []reconcile.PaymentRow) int {
	count, client := 1, rows[0].ClientID
	for ; count < len(rows) && rows[count].Is(client, rows[0].ID); count++ {
		client = cmp.Or(client, rows[count].ClientID)
	}
	return count
}

func sameMoneyAndStatus(a, b *reconcile.PaymentRow) bool {
	return a.Status == b.Status && a.Amount == b.Amount && a.Refunded == b.Refunded && a.FullyRefunded == b.FullyRefunded && a.Gone == b.Gone
}

// hearSources hears the sources that reported for the reference's whole life.
// One that joined or stopped meanwhile proves nothing by its silence, but is
// heard if it shows more than they do. A line with no reference has only its own source.
func (c *Case) hearSources() {
	e, sources := &c.Evidence, c.Rail.sources
	alone := len(e.Lines) > 0 && c.MatchKey.IsUnreferencedLine()
	throughout := func(s source) bool {
		return s.since <= e.First && (s.until == 0 || s.until >= e.Opened) && (!alone || s.number == e.Lines[0].Source)
	}
	for _, s := range sources {
		if throughout(s) {
			e.hear(s)
		}
	}
	heard := len(e.Sources)
	if heard == len(sources) {
		return
	}
	showsMore := func(sum Sum) bool {
		theirs := e.Sources[0].sum(sum.Currency)
		return sum.Debited > theirs.Debited || sum.Returned > theirs.Returned
	}
	for _, s := range sources {
		if throughout(s) {
			continue
		}
		e.hear(s)
		if last := len(e.Sources) - 1; heard > 0 && !slices.ContainsFunc(e.Sources[last].Sums, showsMore) {
			e.Sources = e.Sources[:last]
		}
	}
}

func (e *Evidence) hear(s source) {
	e.Sources = slices.Grow(e.Sources, 1)[:len(e.Sources)+1]
	shown := &e.Sources[len(e.Sources)-1]
	shown.Name, shown.Lines, shown.Sums = s.name, linesOf(e.Lines, s.number), shown.Sums[:0]
	for _, l := range shown.Lines {
		shown.Sums = addLine(shown.Sums, l.LineRow)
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

func addLine(sums []Sum, l *reconcile.LineRow) []Sum {
	if l.Status != reconcile.LineSettled || !l.Type.MovesShoppersMoney() || l.Amount.Minor == 0 {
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
	case reconcile.Debit:
		sums[at].Debited += l.Amount.Minor
	case reconcile.Reinstated:
		sums[at].Returned -= l.Amount.Minor
	default:
		sums[at].Returned += l.Amount.Minor
	}
	return sums
}

func (s *SourceLines) sum(currency reconcile.Currency) Sum {
	for _, sum := range s.Sums {
		if sum.Currency == currency {
			return sum
		}
	}
	return Sum{Currency: currency}
}

// SourcesAgree reports whether every source shows the same totals debited and returned.
func (e *Evidence) SourcesAgree() bool {
	for i := 1; i < len(e.Sources); i++ {
		if !slices.Equal(e.Sources[i].Sums, e.Sources[0].Sums) {
			return false
		}
	}
	return true
}

// LinesAreFinal reports whether the sources agree, and no line is pending.
func (e *Evidence) LinesAreFinal() bool { return e.PendingLine == nil && e.SourcesAgree() }

// mayLeaveUsMoney is false once the lines are final, and all that was debited has gone back.
func (e *Evidence) mayLeaveUsMoney() bool {
	return !e.LinesAreFinal() || slices.ContainsFunc(e.Clearest().Sums, func(s Sum) bool { return s.Net().Minor > 0 })
}

var silentSource SourceLines

// Clearest returns the source that splits the debits most finely, since a bank may
// show as one line what the network shows as two. Of equals it takes one that
// gives the provider's ids.
func (e *Evidence) Clearest() *SourceLines {
	clearest, best := &silentSource, -1
	for i := range e.Sources {
		score := 0
		for _, l := range e.Sources[i].Lines {
			if isDebit(l.LineRow) {
				score += 2
				if l.ProviderID != "" {
					score |= 1
				}
			}
		}
		if score > best {
			clearest, best = &e.Sources[i], score
		}
	}
	return clearest
}

func isDebit(l *reconcile.LineRow) bool {
	return l.Type == reconcile.Debit && l.Status == reconcile.LineSettled && l.Amount.Minor > 0
}

func (e *Evidence) anyLine(test func(*reconcile.LineRow) bool) bool {
	return slices.ContainsFunc(e.Lines, func(l CountedLine) bool { return test(l.LineRow) })
}

// payment returns the standing or earlier payment with an id, or nil.
func (e *Evidence) payment(clientID, id string) *reconcile.PaymentRow {
	for _, payments := range [...][]StandingPayment{e.Payments, e.Earlier.Payments} {
		for _, p := range payments {
			if p.Is(clientID, id) {
				return p.PaymentRow
			}
		}
	}
	return nil
}

func (e *Evidence) paymentOf(i *reconcile.Instruction) *reconcile.PaymentRow {
	return e.payment(i.ClientID, i.PaymentID)
}

func hasNotFailed(status reconcile.PaymentStatus) bool {
	return status == reconcile.Succeeded || status == reconcile.Pending
}

func abs(n int64) int64 { return max(n, -n) }
