package reconcile

import (
	"cmp"
	"slices"
)

// standing is where a subject's money stands by one witness, assuming that
// every released action is carried out.
type standing struct {
	witness *Witness

	// payment is the one that is not failed or, if all are, the latest.
	payment          *PaymentFact
	status           PaymentStatus // zero for no payment
	standingPayments int
	repeats          bool  // it repeats another payment, or was returned for doing so
	keep             int64 // what we should keep; of a pending payment, its amount

	main    position   // in the payment's currency
	foreign []position // in any other
}

// position is the money of one currency.
type position struct {
	currency   Currency
	debited    int64
	reversed   int64 // by our released actions, shown or not
	returned   int64 // by the files, our reversals aside
	recorded   int64 // as refunded by the ledger, our reversals aside
	reinstated int64 // beyond any return that we saw
}

// net counts a recorded refund as returned even before a file shows it.
func (p position) net() int64 { return p.debited - max(p.returned, p.recorded) - p.reversed }

func (p position) of(minor int64) Money { return Money{minor, p.currency} }

func (s *standing) position(currency Currency) *position {
	if s.main.currency == 0 || s.main.currency == currency {
		s.main.currency = currency
		return &s.main
	}
	for i := range s.foreign {
		if s.foreign[i].currency == currency {
			return &s.foreign[i]
		}
	}
	s.foreign = append(s.foreign, position{currency: currency})
	return &s.foreign[len(s.foreign)-1]
}

// assumedStatus is the ledger's status or, while that is pending, the one that
// our released action gives the payment.
func assumedStatus(p *PaymentFact, reviews []Review) PaymentStatus {
	if p.Status == Pending {
		for _, r := range reviews {
			if r.State.Released() && r.Action.PaymentID == p.ID && r.Action.ends() {
				return r.Action.Kind.target()
			}
		}
	}
	return p.Status
}

func (d *decision) statusOf(p *PaymentFact) PaymentStatus { return assumedStatus(p, d.Reviews) }

// choosePayment ignores failed payments while another stands. booked is how
// much of the recorded refunds is our reversals of extra debits.
func (s *standing) choosePayment(c *Case, reviews []Review, booked int64) {
	s.payment, s.status, s.standingPayments, s.keep = nil, 0, 0, 0
	for _, p := range c.Payments {
		status := assumedStatus(p.PaymentFact, reviews)
		if s.standingPayments == 0 {
			s.payment, s.status = p.PaymentFact, status
		}
		switch status {
		case Succeeded:
			s.standingPayments++
			s.keep += max(p.Amount.Minor-max(p.Refunded-booked, 0), 0)
		case Pending:
			s.standingPayments++
			s.keep += p.Amount.Minor
		case Failed:
		}
	}
	if s.payment == nil && slices.ContainsFunc(reviews, func(r Review) bool {
		return r.State.Released() && r.Action.Kind == Fail && r.Action.PaymentID == ""
	}) {
		s.status = Failed // we failed the key that is the reference
	}
}

// standBy works out the standing by one witness, and reviews each action against it.
func standBy(c *Case, w *Witness, reviews []Review) standing {
	s := standing{witness: w, repeats: c.RepeatOf != nil}
	s.choosePayment(c, reviews, 0)
	if s.payment != nil {
		s.main.currency = s.payment.Amount.Currency
	}
	for _, p := range c.Payments {
		if p.Refunded > 0 {
			s.position(p.Amount.Currency).recorded += p.Refunded
		}
	}
	for _, sum := range w.Sums {
		p := s.position(sum.Currency)
		p.debited, p.returned, p.reinstated = sum.Debited, max(sum.Returned, 0), max(-sum.Returned, 0)
	}
	s.main.returned = max(s.main.returned-c.Earlier.Refunds, 0)
	if len(reviews) == 0 {
		return s
	}
	booked := s.matchReversals(c, reviews)
	s.choosePayment(c, reviews, booked)
	for i := range reviews {
		reviews[i].judge(c, &s)
	}
	s.choosePayment(c, reviews, booked) // an action that is held again no longer counts
	s.repeats = s.repeats || slices.ContainsFunc(reviews, func(r Review) bool {
		return r.State == Settled && r.Action.Finding == DuplicatePayment && !c.isEarlier(r.Action)
	})
	if s.repeats && s.status == Succeeded && s.main.reversed > 0 {
		s.keep = 0
	}
	return s
}

// matchReversals gives our reversals first claim on the returns and recorded
// refunds that came after them. It returns how much of the latter was for extra
// debits, and so leaves the payment itself as it was.
func (s *standing) matchReversals(c *Case, reviews []Review) (booked int64) {
	type claims struct{ returnedUpTo, recordedUpTo, returned, recorded int64 }
	taken := map[Currency]claims{}
	for i := range reviews {
		r := &reviews[i]
		amount, returnedBefore := r.Action.Amount, r.Action.ReturnedBefore
		if slices.Contains(c.Earlier.Reversals, r.Action) {
			returnedBefore = 0 // this use of the reference began after it
		} else if r.Action.Kind != Reverse || c.isEarlier(r.Action) {
			continue
		}
		p, t := s.position(amount.Currency), taken[amount.Currency]
		if upTo := max(t.returnedUpTo, returnedBefore) + amount.Minor; upTo <= p.returned {
			r.returnShown, t.returnedUpTo, t.returned = true, upTo, t.returned+amount.Minor
		}
		if upTo := max(t.recordedUpTo, r.Action.RecordedBefore) + amount.Minor; upTo <= p.recorded && !c.isEarlier(r.Action) {
			r.refundRecorded, t.recordedUpTo, t.recorded = true, upTo, t.recorded+amount.Minor
			if r.Action.Finding == DuplicateDebit || r.Action.ByHand && r.Action.ExpectedStatus == Succeeded.String() {
				booked += amount.Minor
			}
		}
		taken[amount.Currency] = t
	}
	for currency, t := range taken {
		p := s.position(currency)
		p.returned, p.recorded = p.returned-t.returned, p.recorded-t.recorded
	}
	return booked
}

// isEarlier reports whether an action belongs to an earlier use of the
// reference, or to facts that are past keep_days.
func (c *Case) isEarlier(a *Action) bool {
	return a.ProposedOn < c.Earlier.Until || a.Confirmed && a.ProposedOn < c.First && c.First != never ||
		slices.ContainsFunc(c.Earlier.Payments, func(p StandingPayment) bool { return p.ID == a.PaymentID })
}

// surety orders actions by how sure it is that they were carried out. Of two
// that are ready, one has been in a report for longer.
func surety(a, b *Action) int {
	order := []ActionState{Settled, Done, Unconfirmed, Sending, Ready, Held}
	return cmp.Or(cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State)),
		cmp.Compare(a.ReturnedBefore, b.ReturnedBefore), cmp.Compare(cmp.Or(a.ReleasedOn, never), cmp.Or(b.ReleasedOn, never)), cmp.Compare(a.ID, b.ID))
}
