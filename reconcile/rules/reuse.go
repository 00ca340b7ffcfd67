package rules

import (
	"slices"

	"reconcile/reconcile"
)

// EarlierUse is what came before a new payment took up a reference afresh.
type EarlierUse struct {
	Until    reconcile.Date // the day on which the present use began; zero if there was no other
	Payments []StandingPayment

	debited bool
	// repeated is set when a file of the present use shows one of its lines,
	// which may be a new line under an old id.
	repeated bool

	// The returns of these show in the present use.
	refunds   int64               // recorded on its payments since
	reversals []*reconcile.Action // ours, still on their way when it ended
}

// maxFactsForReuse keeps a mapping that puts one reference on every row from
// taking quadratic time. Such a reference is a duplicate_reference.
const maxFactsForReuse = 10_000

// startAfresh sets aside each earlier use of the reference that had ended
// before a new payment was created: its window closed, and its money in balance
// once our released actions are carried out.
func (c *Case) startAfresh() {
	if len(c.Payments)+len(c.Lines) > maxFactsForReuse {
		return
	}
	for count := 1; count < len(c.Payments); count++ {
		use := EarlierUse{Until: c.Rail.DateOf(c.Payments[count].CreatedAt), Payments: c.Payments[:count]}
		if !c.hadEnded(&use) {
			continue
		}
		use.Payments, use.debited = slices.Concat(c.Earlier.Payments, use.Payments), c.Earlier.debited
		c.Payments = slices.Delete(c.Payments, 0, count)
		c.Lines = slices.DeleteFunc(c.Lines, func(l CountedLine) bool {
			if l.First < use.Until && isDebit(l.LineRow) {
				use.debited, use.repeated = true, use.repeated || l.Last >= use.Until
			}
			return l.First < use.Until
		})
		c.Earlier, count = use, 0
	}
}

// hadEnded reports whether a use had ended, and fills in what it leaves to the next.
func (c *Case) hadEnded(use *EarlierUse) bool {
	closed := c.Rail.calendar.closedThrough(use.Until-1, c.Rail.SettlesWithinDays)
	released := slices.DeleteFunc(c.unreviewed(), func(r Review) bool {
		return !r.State.Released() || !use.has(r.Action)
	})
	var due int64
	for _, p := range use.Payments {
		then := p.rowBefore(use.Until)
		if then == nil || then.Date > closed {
			return false
		}
		status := assumedStatus(then, released)
		if status == reconcile.Pending || status != assumedStatus(p.PaymentRow, released) {
			return false
		}
		due += dueOf(&then.Payment, status, 0)
		use.refunds += max(p.Refunded-then.Refunded, 0)
	}
	balance, agreed := c.balanceBefore(use.Until, closed)
	balance.Due = due
	for _, r := range slices.Backward(released) { // the least sure to have shown first
		if r.Action.Kind == reconcile.Reverse && r.Action.Amount.Minor <= balance.Owed() {
			balance.Reversed += r.Action.Amount.Minor
			use.reversals = append(use.reversals, r.Action)
		}
	}
	return agreed && balance.Owed() == 0
}

func (use *EarlierUse) has(a *reconcile.Action) bool {
	return slices.ContainsFunc(use.Payments, func(p StandingPayment) bool { return a.IsFor(&p.Payment) })
}

// rowBefore returns the row that gave the payment the money and status it had before a date.
func (p *StandingPayment) rowBefore(date reconcile.Date) (row *reconcile.PaymentRow) {
	for i := 0; i < len(p.Rows) && p.Rows[i].Date < date; i++ {
		if row == nil || !sameMoneyAndStatus(row, &p.Rows[i]) {
			row = &p.Rows[i]
		}
	}
	return row
}

// balanceBefore sums up the lines before a date, if every source shows the same
// net in one currency, and none of the lines was still open then.
func (c *Case) balanceBefore(date, closed reconcile.Date) (balance Balance, agreed bool) {
	for i, s := range c.Rail.sources {
		var sums []Sum
		for _, l := range linesOf(c.Lines, s.number) {
			if l.First >= date {
				continue
			}
			if l.Changed > closed || l.Status == reconcile.LinePending {
				return balance, false
			}
			sums = addLine(sums, l.LineRow)
		}
		var shown Balance
		if len(sums) > 0 {
			shown = Balance{Currency: sums[0].Currency, Taken: sums[0].Debited, Returned: sums[0].Returned}
		}
		if len(sums) > 1 || i > 0 && shown.Net() != balance.Net() {
			return balance, false
		}
		balance = shown
	}
	return balance, true
}

// isEarlier reports whether an action belongs to an earlier use of the
// reference, or to facts that are past keep_days.
func (c *Case) isEarlier(a *reconcile.Action) bool {
	forgotten := a.Confirmed && a.ProposedOn < c.First && c.First != Never
	return a.ProposedOn < c.Earlier.Until || forgotten || c.Earlier.has(a)
}
