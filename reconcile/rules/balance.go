package rules

import (
	"slices"

	"reconcile/reconcile"
)

// Balance is where a reference's money stands in one currency, in minor units.
type Balance struct {
	Currency   reconcile.Currency
	Taken      int64 // debited from the shopper
	Reversed   int64 // by our released actions, whether a file shows it yet or not
	Returned   int64 // by the files, our reversals aside
	Recorded   int64 // as refunded by the ledger, our reversals aside
	Reinstated int64 // beyond any return that we saw
	Due        int64 // to us: what we should keep
}

// Net is what we hold. A recorded refund counts as returned even before a file shows it.
func (b Balance) Net() int64 { return b.Taken - max(b.Returned, b.Recorded) - b.Reversed }

// Owed is what we hold beyond our due, and so owe the shopper. It is negative if we hold too little.
func (b Balance) Owed() int64 { return b.Net() - b.Due }

func (b Balance) money(minor int64) reconcile.Money {
	return reconcile.Money{Minor: minor, Currency: b.Currency}
}

// dueOf is what we should keep of a payment. booked is how much of its recorded
// refunds is our reversals of extra debits, which leave the payment as it was.
func dueOf(p *reconcile.Payment, status reconcile.PaymentStatus, booked int64) int64 {
	switch {
	case status == reconcile.Pending:
		return p.Amount.Minor
	case status == reconcile.Succeeded && !p.FullyRefunded:
		return max(p.Amount.Minor-max(p.Refunded-booked, 0), 0)
	}
	return 0
}

// balances is a case's money by one source, assuming that every released action is carried out.
type balances struct {
	source *SourceLines

	// payer is the payment that has not failed or, if all have, the latest.
	payer     *reconcile.PaymentRow
	status    reconcile.PaymentStatus // zero for no payment
	notFailed int                     // how many payments
	duplicate bool                    // of another payment, or it was given back for being one

	main    Balance   // in the payment's currency
	foreign []Balance // in any other
}

func (b *balances) in(currency reconcile.Currency) *Balance {
	if b.main.Currency == 0 || b.main.Currency == currency {
		b.main.Currency = currency
		return &b.main
	}
	for i := range b.foreign {
		if b.foreign[i].Currency == currency {
			return &b.foreign[i]
		}
	}
	b.foreign = append(b.foreign, Balance{Currency: currency})
	return &b.foreign[len(b.foreign)-1]
}

// assumedStatus is the ledger's status or, while that is pending, the one that
// our released action gives the payment.
func assumedStatus(p *reconcile.PaymentRow, reviews []Review) reconcile.PaymentStatus {
	if p.Status != reconcile.Pending {
		return p.Status
	}
	for _, r := range reviews {
		if r.State.Released() && r.Action.IsFor(&p.Payment) && r.Action.NewStatus() != 0 {
			return r.Action.NewStatus()
		}
	}
	return p.Status
}

// choosePayer works out whose money it is, and what is due. It ignores failed
// payments while there is another.
func (b *balances) choosePayer(c *Case, reviews []Review, booked int64) {
	b.payer, b.status, b.notFailed, b.main.Due = nil, 0, 0, 0
	for _, p := range c.Payments {
		status := assumedStatus(p.PaymentRow, reviews)
		if b.notFailed == 0 {
			b.payer, b.status = p.PaymentRow, status
		}
		if hasNotFailed(status) {
			b.notFailed++
		}
		b.main.Due += dueOf(&p.Payment, status, booked)
	}
	failedItsKey := func(r Review) bool {
		return r.State.Released() && r.Action.Kind == reconcile.Fail && r.Action.PaymentID == ""
	}
	if b.payer == nil && slices.ContainsFunc(reviews, failedItsKey) {
		b.status = reconcile.Failed
	}
}

// balanceBy works out the balances by one source, and reviews each action against them.
func (b *balances) balanceBy(c *Case, source *SourceLines, reviews []Review) {
	*b = balances{source: source, duplicate: c.Ties.DuplicateOf != nil}
	b.choosePayer(c, reviews, 0)
	if b.payer != nil {
		b.main.Currency = b.payer.Amount.Currency
	}
	for _, p := range c.Payments {
		if p.Refunded > 0 {
			b.in(p.Amount.Currency).Recorded += p.Refunded
		}
	}
	for _, sum := range source.Sums {
		in := b.in(sum.Currency)
		in.Taken, in.Returned, in.Reinstated = sum.Debited, max(sum.Returned, 0), max(-sum.Returned, 0)
	}
	b.main.Returned = max(b.main.Returned-c.Earlier.refunds, 0)
	if len(reviews) == 0 {
		return
	}
	booked := b.findOurReversals(c, reviews)
	b.choosePayer(c, reviews, booked)
	b.judge(c, reviews)
	b.choosePayer(c, reviews, booked) // an action that is held again no longer counts

	b.duplicate = b.duplicate || slices.ContainsFunc(reviews, func(r Review) bool {
		return r.State == reconcile.Settled && r.Action.Finding == reconcile.DuplicatePayment && !c.isEarlier(r.Action)
	})
	if b.duplicate && b.status == reconcile.Succeeded && b.main.Reversed > 0 {
		b.main.Due = 0
	}
}

// LeastBalance is the balance by the source that shows us to hold the least, if
// every reversal that was ever released has been paid.
func (c *Case) LeastBalance(currency reconcile.Currency) Balance {
	least := Balance{Currency: currency}
	for i := range c.Sources {
		var b balances
		reviews := c.unreviewed()
		b.balanceBy(c, &c.Sources[i], reviews)
		balance := *b.in(currency)
		for _, r := range reviews {
			if r.mayHaveBeenPaid() && r.Action.Amount.Currency == currency {
				balance.Reversed += r.Action.Amount.Minor
			}
		}
		if i == 0 || balance.Net() < least.Net() {
			least = balance
		}
	}
	return least
}

// returnedSoFar is what no later reversal may mistake for its own effect.
func (c *Case) returnedSoFar(currency reconcile.Currency) (returned, recorded int64) {
	for i := range c.Sources {
		returned = max(returned, c.Sources[i].sum(currency).Returned-c.Earlier.refunds)
	}
	for _, p := range c.Payments {
		if p.Amount.Currency == currency {
			recorded += p.Refunded
		}
	}
	return returned, recorded
}

// returnedByParent sums up, for each debit that a return names as its parent, what has gone back.
func (s *SourceLines) returnedByParent() (returned map[string]int64) {
	for _, l := range s.Lines {
		if l.ParentID == "" || l.Type == reconcile.Debit {
			continue
		}
		if returned == nil {
			returned = map[string]int64{}
		}
		for _, sum := range addLine(nil, l.LineRow) {
			returned[l.ParentID] += sum.Returned
		}
	}
	return returned
}

// returnedOfItsOwnDebits sums up the returns that name one of these lines as their parent.
func (s *SourceLines) returnedOfItsOwnDebits() (minor int64) {
	returned := s.returnedByParent()
	for _, l := range s.Lines {
		if isDebit(l.LineRow) {
			minor += returned[l.ProviderID]
			delete(returned, l.ProviderID)
		}
	}
	return minor
}

// Payer returns the payment that has not failed or, if all have, the latest. It may be nil.
func (c *Case) Payer(reviews []Review) *reconcile.PaymentRow {
	var b balances
	b.choosePayer(c, reviews, 0)
	return b.payer
}
