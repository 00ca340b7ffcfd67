package reconcile

import "slices"

// UndoneNote is the conflict of a settled reversal whose money has come back to us.
const UndoneNote = "its return has been undone"

// Review is what the facts now say of an action that was once released.
type Review struct {
	Action    *Action
	State     ActionState // the state that it moves to, or keeps
	Confirmed bool        // all of its effect shows
	Conflict  string      // how the facts contradict it

	returnShown, refundRecorded bool
}

// reviewReleased returns the standing by the clearest witness. While witnesses
// differ, an effect counts only when all show it, and a conflict when any does.
func reviewReleased(c *Case) (standing, []Review) {
	blank := unreviewed(c)
	if len(blank) == 0 {
		return standBy(c, c.clearest(), nil), nil
	}
	reviews := slices.Clone(blank)
	s := standBy(c, c.clearest(), reviews)
	for i := 0; i < len(c.Witnesses) && !c.agreed(); i++ {
		others := slices.Clone(blank)
		standBy(c, &c.Witnesses[i], others)
		for j, other := range others {
			switch r := &reviews[j]; {
			case r.Conflict != "":
			case other.Conflict != "":
				*r = other
			case other.State != r.State:
				*r = blank[j]
			}
		}
	}
	// A rail sees the fail of a key alone, but that is reviewed where it belongs.
	for i, r := range reviews {
		if r.Action.Rail != c.Rail.Name {
			reviews[i] = Review{Action: r.Action, State: r.Action.State, Confirmed: true}
		}
	}
	return s, reviews
}

// unreviewed lists the actions that someone may have carried out, surest first.
func unreviewed(c *Case) (reviews []Review) {
	for _, a := range c.Actions {
		if a.State.Released() || a.State == Held && a.WasReleased {
			reviews = append(reviews, Review{Action: a, State: a.State, Confirmed: a.Confirmed})
		}
	}
	slices.SortFunc(reviews, func(a, b Review) int { return surety(a.Action, b.Action) })
	return reviews
}

func (r *Review) judge(c *Case, s *standing) {
	switch a := r.Action; {
	case a.Rail != c.Rail.Name:
	case a.Kind != Reverse:
		r.judgeEnding(c, s)
	case slices.Contains(c.Earlier.Reversals, a) && !r.returnShown: // it is still on its way
	case c.isEarlier(a): // that use ended in balance, so the money went back
		r.State, r.Confirmed = Settled, true
	default:
		r.judgeReversal(c, s)
	}
}

func (r *Review) contradict(how string) {
	r.Conflict = how
	if r.State == Ready {
		r.State = Held
	}
}

func (r *Review) judgeReversal(c *Case, s *standing) {
	a := r.Action
	p := s.position(a.Amount.Currency)
	switch {
	case r.returnShown:
		r.State = Settled
	case r.State == Settled:
		r.Confirmed = false
		r.contradict(UndoneNote)
		return
	case r.refundRecorded:
		r.State = Done
	}
	left := p.net() - a.Amount.Minor
	if r.State == Settled { // a return that came after ours is no fault of ours
		left = p.debited - min(p.returned, a.ReturnedBefore) - p.reversed - a.Amount.Minor
	}
	switch payment := c.paymentByID(a.PaymentID); {
	case left < 0:
		r.contradict("it returns more than is still held")
	case a.ByHand && (s.ledgerStatus() == a.ExpectedStatus || s.status != Succeeded): // a person knew what we keep
	case a.PaymentID == "" && c.keyHasStandingPayment(a.key()):
		r.contradict("its key now has a payment that has not failed")
	case a.Finding == DuplicatePayment && (c.RepeatOf != nil || r.State == Settled): // we keep its twin
	case r.State == Held && a.Ends && payment != nil && payment.Status == Pending: // it would leave nothing to keep
	case left < s.keep:
		r.contradict("the ledger now says that we should keep this money")
	}
	if r.State.Released() {
		p.reversed += a.Amount.Minor
	}
	r.Confirmed = r.State == Settled && (!a.Ends || !c.awaitsEnding(&a.Order))
}

// judgeEnding reviews a complete or a fail.
func (r *Review) judgeEnding(c *Case, s *standing) {
	a := r.Action
	payment := c.paymentByID(a.PaymentID)
	switch {
	case a.PaymentID == "" && c.keyHasStandingPayment(a.key()):
		r.contradict("its key now has a payment that has not failed")
	case a.Confirmed: // the ledger took it; what the ledger says later stands
	case a.PaymentID != "" && payment == nil:
		r.contradict("the payment no longer has this reference")
	case payment != nil && payment.Status != a.Kind.target() && payment.Status != Pending &&
		(!a.ByHand || payment.Status.String() != a.ExpectedStatus):
		r.contradict("the ledger now says " + payment.Status.String())
	case !c.awaitsEnding(&a.Order) && (payment == nil || payment.Status == a.Kind.target()):
		r.State, r.Confirmed = Done, true
	case payment == nil || payment.Status != Pending || a.ByHand: // it does not rest on the lines
	case payment.Amount != a.Amount:
		r.contradict("the payment's amount has changed")
	case a.Kind == Complete && s.main.debited-s.main.returned < a.Amount.Minor:
		r.contradict("the debit has been returned, or is no longer shown")
	}
}

// awaitsEnding reports whether the ledger still has the order's payment
// pending, or its key in progress.
func (c *Case) awaitsEnding(o *Order) bool {
	payment := c.paymentByID(o.PaymentID)
	return payment != nil && payment.Status == Pending || c.keyInProgress(o)
}

func (c *Case) keyHasStandingPayment(id KeyID) bool {
	return slices.ContainsFunc(c.Keys, func(key CaseKey) bool {
		return key.KeyID == id && (key.Elsewhere == Succeeded || key.Elsewhere == Pending)
	})
}

// ledgerStatus is the ledger's own word, whatever we assume.
func (s *standing) ledgerStatus() string {
	if s.payment == nil {
		return ""
	}
	return s.payment.Status.String()
}
