package reconcile

import "slices"

// EarlierUse is what came before a new payment took up a reference afresh.
type EarlierUse struct {
	Until    Date // the day on which the present use began; zero if there was no other
	Payments []StandingPayment
	Debited  bool
	Refunds  int64 // recorded on those payments since; their returns show in this use
}

// maxFactsForReuse keeps a mapping that puts one reference on every row from
// taking quadratic time. Such a reference is a duplicate_reference.
const maxFactsForReuse = 10_000

// startAfresh sets aside each earlier use of the reference that had ended, in
// balance and with its window closed, before a new payment was created.
func (e *Evidence) startAfresh(rail *railState) {
	if len(e.Payments)+len(e.lines) > maxFactsForReuse {
		return
	}
	for count := 1; count < len(e.Payments); count++ {
		old, began := e.Payments[:count], rail.dateOf(e.Payments[count].CreatedAt)
		refundedSince, ended := e.endedBefore(old, began, rail)
		if !ended {
			continue
		}
		e.Earlier.Until, e.Earlier.Refunds = began, refundedSince
		e.Earlier.Payments = append(e.Earlier.Payments, old...)
		e.Payments = slices.Delete(e.Payments, 0, count)
		e.lines = slices.DeleteFunc(e.lines, func(l CountedLine) bool {
			e.Earlier.Debited = e.Earlier.Debited || l.First < began && l.isDebit()
			return l.First < began
		})
		count = 0
	}
}

func (e *Evidence) endedBefore(old []StandingPayment, began Date, rail *railState) (refundedSince int64, ended bool) {
	closed := rail.calendar.closedThrough(began-1, rail.SettlesWithinDays)
	var keep int64
	for _, p := range old {
		var then *PaymentFact
		for i := 0; i < len(p.rows) && p.rows[i].Date < began; i++ {
			if then == nil || !sameMoneyAndStatus(then, &p.rows[i]) {
				then = &p.rows[i]
			}
		}
		if then == nil || then.Date > closed || then.Status == Pending || then.Status != p.Status {
			return 0, false
		}
		if p.Status == Succeeded {
			keep += then.Amount.Minor - then.Refunded
		}
		refundedSince += max(p.Refunded-then.Refunded, 0)
	}
	for _, source := range rail.witnesses {
		var sums []Sum
		for _, l := range linesOf(e.lines, source.number) {
			if l.First >= began {
				continue
			}
			if l.Changed > closed || l.Status == LinePending {
				return 0, false
			}
			sums = addLine(sums, l.LineFact)
		}
		sums = append(sums, Sum{})
		if len(sums) > 2 || sums[0].Debited-sums[0].Returned != keep {
			return 0, false
		}
	}
	return refundedSince, true
}
