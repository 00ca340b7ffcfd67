package reconcile

import "slices"

// EarlierUse is what came before a new payment took up a reference afresh.
type EarlierUse struct {
	Until    Date // the day on which the present use began; zero if there was no other
	Payments []StandingPayment
	Debited  bool
	// Repeated is set when a file of the present use shows one of its lines,
	// which may be a new line under an old id.
	Repeated bool

	// The returns of these show in the present use.
	Refunds   int64     // recorded on its payments since
	Reversals []*Action // ours, still on their way when it ended
}

// maxFactsForReuse keeps a mapping that puts one reference on every row from
// taking quadratic time. Such a reference is a duplicate_reference.
const maxFactsForReuse = 10_000

// startAfresh sets aside each earlier use of the reference that had ended
// before a new payment was created: its window closed, and its money in balance
// once our released actions are carried out.
func (e *Evidence) startAfresh(rail *railState, actions []*Action) {
	if len(e.Payments)+len(e.lines) > maxFactsForReuse {
		return
	}
	for count := 1; count < len(e.Payments); count++ {
		use := EarlierUse{Until: rail.dateOf(e.Payments[count].CreatedAt), Payments: e.Payments[:count]}
		if !e.ended(&use, rail, actions) {
			continue
		}
		use.Payments, use.Debited = slices.Concat(e.Earlier.Payments, use.Payments), e.Earlier.Debited
		e.Payments = slices.Delete(e.Payments, 0, count)
		e.lines = slices.DeleteFunc(e.lines, func(l CountedLine) bool {
			if l.First < use.Until && l.isDebit() {
				use.Debited, use.Repeated = true, use.Repeated || l.Last >= use.Until
			}
			return l.First < use.Until
		})
		e.Earlier, count = use, 0
	}
}

// ended reports whether a use had ended, and fills in what it leaves to the next.
func (e *Evidence) ended(use *EarlierUse, rail *railState, actions []*Action) bool {
	closed := rail.calendar.closedThrough(use.Until-1, rail.SettlesWithinDays)
	released := slices.DeleteFunc(unreviewed(&Case{Actions: actions}), func(r Review) bool {
		return !r.State.Released() || !slices.ContainsFunc(use.Payments, func(p StandingPayment) bool { return p.ID == r.Action.PaymentID })
	})
	var keep int64
	for _, p := range use.Payments {
		then := p.rowBefore(use.Until)
		if then == nil || then.Date > closed {
			return false
		}
		switch status := assumedStatus(then, released); {
		case status == Pending || status != assumedStatus(p.PaymentFact, released):
			return false
		case status == Succeeded:
			keep += then.Amount.Minor - then.Refunded
		}
		use.Refunds += max(p.Refunded-then.Refunded, 0)
	}
	net, agreed := e.netBefore(use.Until, closed, rail)
	for _, r := range slices.Backward(released) { // the least sure to have shown first
		if r.Action.Kind == Reverse && net-r.Action.Amount.Minor >= keep {
			net, use.Reversals = net-r.Action.Amount.Minor, append(use.Reversals, r.Action)
		}
	}
	return agreed && net == keep
}

// rowBefore returns the row that gave the payment the money and status it had before a date.
func (p *StandingPayment) rowBefore(date Date) (row *PaymentFact) {
	for i := 0; i < len(p.rows) && p.rows[i].Date < date; i++ {
		if row == nil || !sameMoneyAndStatus(row, &p.rows[i]) {
			row = &p.rows[i]
		}
	}
	return row
}

// netBefore returns the net of the lines before a date, if every witness shows
// the same in one currency, and none of the lines was still open then.
func (e *Evidence) netBefore(date, closed Date, rail *railState) (net int64, agreed bool) {
	for i, source := range rail.witnesses {
		var sums []Sum
		for _, l := range linesOf(e.lines, source.number) {
			if l.First >= date {
				continue
			}
			if l.Changed > closed || l.Status == LinePending {
				return 0, false
			}
			sums = addLine(sums, l.LineFact)
		}
		sums = append(sums, Sum{})
		shown := sums[0].Debited - sums[0].Returned
		if len(sums) > 2 || i > 0 && shown != net {
			return 0, false
		}
		net = shown
	}
	return net, true
}
