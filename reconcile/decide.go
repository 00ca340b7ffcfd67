package reconcile

import "strings"

// Decide applies the rules of docs/decisions.md to a case. It is a pure function.
func Decide(c *Case) Verdict {
	d := decision{Case: c}
	d.decide()
	return d.Verdict
}

// decision is a verdict in the making.
type decision struct {
	*Case
	standing
	Verdict
}

func (d *decision) decide() {
	d.standing, d.Reviews = reviewReleased(d.Case)
	d.decideActions()
	if !d.evidenceIsWhole() {
		d.Unsettled = true
		return
	}
	if !d.decideOnlyMismatch() {
		d.decidePayment()
		d.decideKeys()
		d.decideReturns()
	}
}

// evidenceIsWhole reports whether there is one story to decide on.
func (d *decision) evidenceIsWhole() bool {
	switch {
	case strings.HasPrefix(d.Subject, unreferencedLine):
		d.decideUnreferenced()
	case d.inFlight():
		d.Waiting = WaitInFlight
	case d.standingPayments > 1:
		d.find(DuplicateReference, d.payment.Amount)
	case d.Conflict[0] != nil:
		d.find(ConflictingLine, d.Conflict[0].Amount)
	case d.PendingLine != nil:
		d.afterWindow(WaitPending, StillPending, d.PendingLine.Amount)
	case !d.agreed():
		d.afterWindow(WaitWitnesses, SourcesDisagree, d.disagreement())
	default:
		return true
	}
	return false
}

// decideOnlyMismatch applies the rules that exclude all others.
func (d *decision) decideOnlyMismatch() bool {
	if d.payment == nil {
		return false
	}
	amount, net := d.payment.Amount, d.main.net()
	switch {
	case d.debitedInOtherCurrency():
		d.find(CurrencyMismatch, amount, d.reverseNetUnlessSucceeded()...)
	case !d.debitsFit(amount.Minor) && d.status == Succeeded && net != d.keep:
		d.find(AmountMismatch, d.main.of(abs(net-d.keep)))
	case !d.debitsFit(amount.Minor) && d.status != Succeeded && net > 0:
		d.find(AmountMismatch, d.main.of(net), d.reverseNetUnlessSucceeded()...)
	case d.repeats && d.status != Failed && net > 0:
		d.find(DuplicatePayment, d.main.of(net), held("it repeats another payment", d.reverseDebits(d.main, 0))...)
	default:
		return false
	}
	return true
}

// decidePayment compares what we have with what they show.
func (d *decision) decidePayment() {
	net := d.main.net()
	switch d.status {
	case Succeeded:
		switch {
		case d.main.debited == 0 && d.payment.Amount.Minor > 0:
			if !d.unseenBeforeStart(d.payment.CreatedAt) {
				d.afterWindow(WaitSettlement, MissingSettlement, d.payment.Amount)
			}
		case net > d.keep:
			d.find(DuplicateDebit, d.main.of(net-d.keep), d.reverseDebits(d.main, d.keep)...)
		}

	case Pending:
		amount := d.payment.Amount
		switch {
		case net <= 0 && d.unseenBeforeStart(d.payment.CreatedAt):
			d.afterWindow(WaitSettlement, BeforeStart, amount)
		case net <= 0:
			d.afterWindow(WaitSettlement, UncertainNotDebited, amount, d.end(Fail, d.payment))
		case net < amount.Minor:
			d.find(AmountMismatch, d.main.of(net), d.reverseNetUnlessSucceeded()...)
		default:
			if net > amount.Minor {
				d.find(DuplicateDebit, d.main.of(net-amount.Minor), onceCompleted(d.reverseDebits(d.main, amount.Minor))...)
			}
			d.find(UncertainDebited, amount, d.end(Complete, d.payment))
		}

	default: // failed, or no payment: we should keep nothing, in any currency
		d.reverseUnwanted(d.main)
		for _, foreign := range d.foreign {
			d.reverseUnwanted(foreign)
		}
	}
}

func (d *decision) reverseUnwanted(p position) {
	if p.net() <= 0 {
		return
	}
	net, reversals := p.of(p.net()), d.reverseDebits(p, 0)
	switch {
	case len(reversals) == 0: // ours was undone: that is an action_conflict
	case d.status == Failed:
		d.find(FailedButDebited, net, reversals...)
	case len(d.orphanKeys()) > 0:
		d.find(OrphanKeyDebited, net, reversals...)
	default:
		d.find(UnknownDebit, net, held("the ledger knows nothing of this debit", reversals)...)
	}
}

// decideKeys ends each key that is still in progress though its fate is known.
func (d *decision) decideKeys() {
	for _, key := range d.Keys {
		payment := d.paymentByID(key.PaymentID)
		switch {
		case !d.stillInProgress(key):
		case payment == nil && (d.Rail.Name != noRail || key.Elsewhere != 0):
			// A key with no payment has no rail; it is decided once, for all of them.
		case payment != nil && d.statusOf(payment) == Pending: // ends with its payment
		case d.unseenBeforeStart(key.CreatedAt):
			d.afterWindow(WaitSettlement, BeforeStart, Money{})
		case d.main.net() != d.keep || d.reversedToday():
		case payment == nil:
			d.afterWindow(WaitSettlement, StuckKey, Money{}, d.failKey(key.KeyID))
		case d.statusOf(payment) == Failed:
			d.afterWindow(WaitSettlement, StuckKey, payment.Amount, d.end(Fail, payment))
		case d.main.debited > 0 || payment.Amount.Minor == 0:
			d.find(StuckKey, payment.Amount, d.end(Complete, payment))
		}
	}
}

// decideReturns compares the returns that are not ours with the refunds on record.
func (d *decision) decideReturns() {
	p, floor := d.main, int64(0)
	if d.status == Succeeded {
		floor = d.keep
	}
	unexplained := p.returned > p.recorded || p.returned > 0 && d.status != Succeeded
	switch {
	case p.reinstated > 0:
		d.find(UnexpectedReturn, p.of(p.reinstated))
	case unexplained && p.debited-p.returned-p.reversed < floor:
		d.find(UnexpectedReturn, p.of(min(p.returned, floor-p.debited+p.returned+p.reversed)))
	case p.debited > 0 && p.recorded > p.returned:
		d.afterWindow(WaitRefund, RefundNotSettled, p.of(p.recorded-p.returned))
	}
	for _, foreign := range d.foreign {
		if over := foreign.reinstated - foreign.net(); over > 0 {
			d.find(UnexpectedReturn, foreign.of(over))
		}
	}
}

// decideActions reports on the actions that were decided before.
func (d *decision) decideActions() {
	for _, review := range d.Reviews {
		switch action := review.Action; {
		case review.Conflict != "":
			d.findAbout(ActionConflict, action)
		case review.Confirmed || !review.State.Released():
		case review.State == Unconfirmed:
			d.findAbout(ActionUnconfirmed, action)
		case action.ReleasedOn != 0 && d.AsOf >= d.overdueOn(action):
			d.findAbout(ActionOverdue, action)
		}
	}
}

func (d *decision) decideUnreferenced() {
	for _, line := range d.lines {
		if line.Status != LineDeclined && line.Amount.Minor > 0 {
			d.find(UnreferencedLine, line.Amount)
		}
	}
}

// afterWindow is for what only silence can show.
func (d *decision) afterWindow(wait Wait, finding Finding, atStake Money, proposals ...Proposal) {
	if d.WindowClosed {
		d.find(finding, atStake, proposals...)
	} else {
		d.Waiting = wait
	}
}

func (d *decision) find(finding Finding, atStake Money, proposals ...Proposal) {
	found := d.found(finding, atStake)
	for _, p := range proposals {
		d.holdIfInDoubt(&p, finding)
		found.Proposals = append(found.Proposals, p)
	}
}
