package rules

import (
	"slices"

	"reconcile/reconcile"
)

// Verdict is what the rules make of a case.
type Verdict struct {
	Found   []Found
	Reviews []Review // of the actions that were released
	Waiting Wait
	// Inconclusive is set when the evidence does not add up to one story. Released
	// actions pause, and if it is also Waiting, what is open stays as it is.
	Inconclusive bool
}

// Found is one finding in one currency, with the actions that it calls for.
type Found struct {
	Finding   reconcile.Finding
	AtStake   reconcile.Money
	Proposals []Proposal
	About     []*reconcile.Action // for a finding about actions
	further   bool                // the finding has been made in another currency already
}

// Wait is why a case cannot be finished yet.
type Wait string

// The reasons to wait.
const (
	WaitInFlight   Wait = "in flight"
	WaitPending    Wait = "line pending"
	WaitSources    Wait = "sources differ"
	WaitSettlement Wait = "not yet settled"
	WaitRefund     Wait = "refund not yet settled"
)

// decision is a verdict in the making.
type decision struct {
	*Case
	balances
	Verdict
}

// Decide says what is wrong with a case, and what to do about it.
func Decide(c *Case) Verdict {
	d := decision{Case: c}
	d.Reviews = d.reviewReleased(c)
	d.findActionsAstray()
	if !d.isConclusive() {
		d.Inconclusive = true
	} else if !d.findMisfit() {
		d.comparePayment()
		d.findStuckKeys()
		d.compareReturns()
	}
	if len(d.Found) > 0 {
		d.holdWhatIsInDoubt()
	}
	return d.Verdict
}

// isConclusive reports whether there is one story to decide on. If not, it gives the first reason.
func (d *decision) isConclusive() bool {
	switch {
	case d.MatchKey.IsUnreferencedLine():
		for _, l := range d.Lines {
			if l.Status != reconcile.LineDeclined && l.Amount.Minor > 0 {
				d.find(reconcile.UnreferencedLine, l.Amount)
			}
		}
	case d.inFlight():
		d.Waiting = WaitInFlight
	case d.notFailed > 1 || d.debitIsAnotherOrders():
		d.find(reconcile.DuplicateReference, d.payer.Amount)
	case d.Conflict[0] != nil:
		d.find(reconcile.ConflictingLine, d.Conflict[0].Amount)
	case d.PendingLine != nil:
		if d.waited(WaitPending) {
			d.find(reconcile.StillPending, d.PendingLine.Amount)
		}
	case !d.SourcesAgree():
		if d.waited(WaitSources) {
			d.findDisagreements()
		}
	default:
		return true
	}
	return false
}

// findMisfit looks for money that is not the payment's at all. Such a finding excludes all others.
func (d *decision) findMisfit() (found bool) {
	payment := d.payer
	if payment == nil {
		return false
	}
	main, succeeded := d.main, d.status == reconcile.Succeeded
	misfit := !d.debitsFit(payment.Amount.Minor)
	switch {
	case d.debitedInOtherCurrency():
		d.findCurrencyMismatches()
	case misfit && succeeded && main.Owed() != 0:
		d.find(reconcile.AmountMismatch, main.money(abs(main.Owed())))
	case misfit && !succeeded && main.Net() > 0:
		d.find(reconcile.AmountMismatch, main.money(main.Net()), d.reverseNet(main)...)
	case d.duplicate && d.status != reconcile.Failed && main.Net() > 0:
		d.find(reconcile.DuplicatePayment, main.money(main.Net()), d.reverseDownTo(main, 0)...)
	default:
		return false
	}
	return true
}

// findCurrencyMismatches makes a finding of each currency that has money in question.
func (d *decision) findCurrencyMismatches() {
	reverse := func(b Balance) []Proposal {
		if d.status == reconcile.Succeeded {
			return nil
		}
		return d.reverseNet(b)
	}
	inQuestion := d.main.Net()
	if d.status == reconcile.Succeeded {
		inQuestion = abs(d.main.Owed())
	}
	// With no debit in its own currency, the first other one stands for the payment.
	converted := d.main.Taken == 0
	if !converted && inQuestion > 0 {
		d.find(reconcile.CurrencyMismatch, d.main.money(inQuestion), reverse(d.main)...)
	}
	for _, foreign := range d.foreign {
		if !d.isForeignDebit(foreign) {
			continue
		}
		atStake := foreign.money(max(foreign.Net(), 0))
		if converted {
			atStake, converted = d.payer.Amount, false
		}
		d.find(reconcile.CurrencyMismatch, atStake, reverse(foreign)...)
	}
}

// comparePayment compares what the ledger says with what the files show.
func (d *decision) comparePayment() {
	switch d.status {
	case reconcile.Succeeded:
		d.compareSucceeded(d.payer)
	case reconcile.Pending:
		d.comparePending(d.payer)
	default: // failed, or no payment: we should keep nothing, in any currency
		d.findUnwanted(d.main)
		for _, foreign := range d.foreign {
			d.findUnwanted(foreign)
		}
	}
}

func (d *decision) compareSucceeded(p *reconcile.PaymentRow) {
	notDebited := d.main.Taken == 0 && p.Amount.Minor > 0
	if notDebited && !d.unseenBeforeStart(p.CreatedAt) && d.waited(WaitSettlement) {
		d.find(reconcile.MissingSettlement, p.Amount)
	}
	if owed := d.main.Owed(); owed > 0 {
		d.find(reconcile.DuplicateDebit, d.main.money(owed), d.reverseDownTo(d.main, d.main.Due)...)
	}
}

func (d *decision) comparePending(p *reconcile.PaymentRow) {
	net, amount := d.main.Net(), p.Amount.Minor
	if net <= 0 {
		if !d.waited(WaitSettlement) {
			return
		}
		if d.unseenBeforeStart(p.CreatedAt) {
			d.find(reconcile.BeforeStart, p.Amount)
		} else {
			d.find(reconcile.UncertainNotDebited, p.Amount, d.end(reconcile.Fail, p))
		}
		return
	}
	if net < amount {
		d.find(reconcile.AmountMismatch, d.main.money(net), d.reverseNet(d.main)...)
		return
	}
	if net > amount {
		d.find(reconcile.DuplicateDebit, d.main.money(net-amount), onceCompleted(d.reverseDownTo(d.main, amount))...)
	}
	d.find(reconcile.UncertainDebited, p.Amount, d.end(reconcile.Complete, p))
}

func (d *decision) findUnwanted(b Balance) {
	if b.Net() <= 0 {
		return
	}
	reversals := d.reverseDownTo(b, 0)
	if len(reversals) == 0 { // ours was undone, which is an action_conflict
		return
	}
	finding := reconcile.UnknownDebit
	if d.status == reconcile.Failed {
		finding = reconcile.FailedButDebited
	} else if len(d.orphanKeys()) > 0 {
		finding = reconcile.OrphanKeyDebited
	}
	d.find(finding, b.money(b.Net()), reversals...)
}

// findStuckKeys ends each key that is still in progress though its fate is known.
func (d *decision) findStuckKeys() {
	if len(d.Keys) == 0 {
		return
	}
	ended := d.endedByUs()
	// A second run of a date must not build on what the first released.
	balanced := d.main.Owed() == 0 && !slices.ContainsFunc(d.Reviews, func(r Review) bool {
		return r.Action.Kind == reconcile.Reverse && r.Action.ReleasedOn == d.Rail.AsOf
	})
	for _, key := range d.Keys {
		var status reconcile.PaymentStatus
		if key.Payment != nil {
			status = assumedStatus(key.Payment, d.Reviews)
		}
		// A key with no payment has no rail: it is decided once, for all of them.
		ours := key.Payment != nil || key.isOrphan() && d.Rail.Name == reconcile.NoRail
		if !ours || !key.InProgress || ended(&key) || status == reconcile.Pending { // a pending payment ends its own key
			continue
		}
		if d.unseenBeforeStart(key.CreatedAt) {
			if d.waited(WaitSettlement) {
				d.find(reconcile.BeforeStart, reconcile.Money{})
			}
		} else if balanced {
			d.endStuckKey(&key, status)
		}
	}
}

func (d *decision) endStuckKey(key *CaseKey, status reconcile.PaymentStatus) {
	p := key.Payment
	switch {
	case status == reconcile.Succeeded && (d.main.Taken > 0 || p.Amount.Minor == 0):
		d.find(reconcile.StuckKey, p.Amount, d.end(reconcile.Complete, p))
	case status == reconcile.Failed && d.waited(WaitSettlement):
		d.find(reconcile.StuckKey, p.Amount, d.end(reconcile.Fail, p))
	case p == nil && d.waited(WaitSettlement):
		d.find(reconcile.StuckKey, reconcile.Money{}, d.failKey(key.KeyID))
	}
}

// endedByUs returns a test of whether one of our released actions ends a key.
func (d *decision) endedByUs() func(*CaseKey) bool {
	keys, payments := map[reconcile.KeyID]bool{}, map[*reconcile.PaymentRow]bool{}
	for _, r := range d.Reviews {
		if !r.State.Released() || r.Action.NewStatus() == 0 {
			continue
		}
		if r.Action.PaymentID == "" {
			keys[r.Action.Key()] = true
		} else if p := d.paymentOf(&r.Action.Instruction); p != nil {
			payments[p] = true
		}
	}
	return func(key *CaseKey) bool { return keys[key.KeyID] || payments[key.Payment] }
}

// compareReturns compares the returns that are not ours with the refunds on record.
func (d *decision) compareReturns() {
	b, floor := d.main, int64(0)
	if d.status == reconcile.Succeeded {
		floor = b.Due
	}
	unexplained := b.Returned > b.Recorded || b.Returned > 0 && d.status != reconcile.Succeeded
	short := floor - (b.Taken - b.Returned - b.Reversed)
	if b.Reinstated > 0 {
		d.find(reconcile.UnexpectedReturn, b.money(b.Reinstated))
	} else if unexplained && short > 0 {
		d.find(reconcile.UnexpectedReturn, b.money(min(b.Returned, short)))
	} else if b.Taken > 0 && b.Recorded > b.Returned && d.waited(WaitRefund) {
		d.find(reconcile.RefundNotSettled, b.money(b.Recorded-b.Returned))
	}
	for _, foreign := range d.foreign {
		if over := foreign.Reinstated - foreign.Net(); over > 0 {
			d.find(reconcile.UnexpectedReturn, foreign.money(over))
		}
	}
}

// findActionsAstray reports on the actions that were released before.
func (d *decision) findActionsAstray() {
	for _, r := range d.Reviews {
		awaited := r.State.Released() && !r.Confirmed
		if r.Conflict.Code != "" {
			d.findAbout(reconcile.ActionConflict, r.Action)
		} else if awaited && r.State == reconcile.Unconfirmed {
			d.findAbout(reconcile.ActionUnconfirmed, r.Action)
		} else if awaited && r.Action.ReleasedOn != 0 && d.Rail.AsOf >= d.overdueOn(r.Action) {
			d.findAbout(reconcile.ActionOverdue, r.Action)
		}
	}
}

// findDisagreements gives the widest difference between the sources in each currency.
func (d *decision) findDisagreements() {
	widest := map[reconcile.Currency]int64{}
	var currencies []reconcile.Currency
	for _, source := range d.Sources {
		for _, sum := range source.Sums {
			currencies = append(currencies, sum.Currency)
			for _, other := range d.Sources {
				theirs := other.sum(sum.Currency)
				widest[sum.Currency] = max(widest[sum.Currency], abs(sum.Debited-theirs.Debited), abs(sum.Returned-theirs.Returned))
			}
		}
	}
	slices.Sort(currencies)
	for _, currency := range slices.Compact(currencies) {
		if widest[currency] > 0 {
			d.find(reconcile.SourcesDisagree, reconcile.Money{Minor: widest[currency], Currency: currency})
		}
	}
}
