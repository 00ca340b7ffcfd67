package reconcile

import (
	"cmp"
	"fmt"
	"slices"
)

// The actions that the rules in decide.go call for, and when they are held.

func (d *decision) orderFor(kind ActionKind, p *PaymentFact) Order {
	o := Order{Kind: kind, Rail: d.Rail.Name, Reference: referenceOf(d.Subject)}
	if p != nil {
		o.PaymentID, o.ClientID, o.IdemKey = p.ID, p.ClientID, p.IdemKey
		o.Amount, o.ExpectedStatus = p.Amount, d.statusOf(p).String()
	}
	return o
}

func (d *decision) propose(o Order, debit string) Proposal {
	o.ID = actionID(&o, d.Subject, debit)
	return Proposal{Order: o, Debit: debit}
}

// end completes or fails a payment, and its key with it.
func (d *decision) end(kind ActionKind, p *PaymentFact) Proposal {
	if kind == Fail && !d.WindowClosed {
		return Proposal{} // never used; most pending payments pass this way
	}
	return d.propose(d.orderFor(kind, p), "")
}

func (d *decision) failKey(key KeyID) Proposal {
	o := d.orderFor(Fail, nil)
	o.ClientID, o.IdemKey, o.ExpectedStatus = key.ClientID, key.IdemKey, KeyInProgress
	return d.propose(o, "")
}

// reversal returns an amount, after which we keep so much.
func (d *decision) reversal(amount Money, keep int64) Order {
	o := d.orderFor(Reverse, d.payment)
	o.Amount = amount
	if orphans := d.orphanKeys(); d.payment == nil && len(orphans) > 0 && d.status != Failed {
		o.ClientID, o.IdemKey, o.ExpectedStatus = orphans[0].ClientID, orphans[0].IdemKey, KeyInProgress
	}
	o.Ends = keep == 0 && d.status != Succeeded && d.awaitsEnding(&o)
	return o
}

// debit is one whole debit. Its name is its amount and its place among equal
// ones, which holds even if a file is sent again with other line ids.
type debit struct {
	name   string
	lineID string
	minor  int64
}

// unreversedDebits returns the debits that none of our reversals has, latest first.
func (d *decision) unreversedDebits(currency Currency) []debit {
	lines := slices.DeleteFunc(slices.Clone(d.witness.Lines), func(l CountedLine) bool {
		return !l.isDebit() || l.Amount.Currency != currency
	})
	slices.SortStableFunc(lines, func(a, b CountedLine) int { return cmp.Compare(a.First, b.First) })
	takenNames, takenLines := map[string]bool{}, map[string]bool{}
	for _, r := range d.Reviews {
		if r.State.Released() && !d.isEarlier(r.Action) {
			takenNames[r.Action.Debit], takenLines[r.Action.LineID] = true, true
		}
	}
	freeLines := map[int64][]string{}
	for _, l := range slices.Backward(lines) {
		if !takenLines[l.ID] {
			freeLines[l.Amount.Minor] = append(freeLines[l.Amount.Minor], l.ID)
		}
	}
	var debits []debit
	places := map[int64]int{}
	for _, l := range lines {
		places[l.Amount.Minor]++
		if name := fmt.Sprintf("%s #%d", l.Amount, places[l.Amount.Minor]); !takenNames[name] {
			debits = append(debits, debit{name: name, minor: l.Amount.Minor})
		}
	}
	slices.Reverse(debits)
	for i := range debits {
		if free := freeLines[debits[i].minor]; len(free) > 0 {
			debits[i].lineID, freeLines[debits[i].minor] = free[0], free[1:]
		}
	}
	return debits
}

// reverseDebits brings the net down to keep, by whole debits where it can.
func (d *decision) reverseDebits(p position, keep int64) (proposals []Proposal) {
	excess := p.net() - keep - d.undone(p.currency)
	debits := d.unreversedDebits(p.currency)
	if at := slices.IndexFunc(debits, func(whole debit) bool { return whole.minor == excess }); at >= 0 {
		debits = debits[at : at+1]
	}
	for _, whole := range debits {
		if whole.minor <= excess {
			o := d.reversal(p.of(whole.minor), keep)
			o.LineID, excess = whole.lineID, excess-whole.minor
			proposals = append(proposals, d.propose(o, whole.name))
		}
	}
	if excess > 0 {
		proposals = held("the reversal is not of whole debits", append(proposals, d.reversePart(p, excess, keep)))
	}
	return proposals
}

// undone is how much of our reversals came back to us. Sending it again is for a person to order.
func (d *decision) undone(currency Currency) (minor int64) {
	for _, r := range d.Reviews {
		if r.State == Settled && !r.returnShown && r.Action.Amount.Currency == currency && !d.isEarlier(r.Action) {
			minor += r.Action.Amount.Minor
		}
	}
	return minor
}

func (d *decision) reversePart(p position, minor, keep int64) Proposal {
	return d.propose(d.reversal(p.of(minor), keep), fmt.Sprintf("%s of %s", p.of(minor), p.of(p.debited)))
}

// reverseNetUnlessSucceeded gives back all that is left of money we did not ask for.
func (d *decision) reverseNetUnlessSucceeded() (proposals []Proposal) {
	if d.status == Succeeded {
		return nil
	}
	for _, p := range append([]position{d.main}, d.foreign...) {
		if net := p.net() - d.undone(p.currency); net > 0 {
			if whole := d.reverseDebits(p, 0); len(whole) == 1 {
				proposals = append(proposals, whole...)
			} else {
				proposals = append(proposals, d.reversePart(p, net, 0))
			}
		}
	}
	return held("the money is not what the payment asked for", proposals)
}

// onceCompleted is for reversals that go with a complete, which is carried out first.
func onceCompleted(proposals []Proposal) []Proposal {
	for i := range proposals {
		proposals[i].ExpectedStatus = Succeeded.String()
	}
	return proposals
}

func held(why string, proposals []Proposal) []Proposal {
	for i := range proposals {
		proposals[i].Hold = why
	}
	return proposals
}

// holdIfInDoubt applies the holds that the case alone shows. Those that need
// other cases, stray lines and the brake, are in holds.go.
func (d *decision) holdIfInDoubt(p *Proposal, finding Finding) {
	isReturn := func(l *LineFact) bool { return l.Type.IsReturn() }
	switch {
	case p.Hold != "":
	case slices.ContainsFunc(d.Reviews, func(r Review) bool { return r.Conflict != "" }):
		p.Hold = "the reference has an action_conflict"
	case slices.ContainsFunc(d.Actions, (*Action).mayHaveMovedMoney):
		p.Hold = "an earlier reversal may have been carried out"
	case slices.ContainsFunc(d.Payments, func(p StandingPayment) bool { return p.Refunded > 0 }):
		p.Hold = "the ledger records a refund"
	case d.anyLine(func(l *LineFact) bool { return l.Type == Chargeback && l.Status != LineDeclined }):
		p.Hold = "the reference has a chargeback"
	case p.Kind == Reverse && slices.ContainsFunc(d.Actions, func(a *Action) bool { return a.State == Rejected && a.Debit == p.Debit && !d.isEarlier(a) }):
		p.Hold = "a person rejected another reversal of this debit"
	case d.LinkedAway && p.Kind == Fail:
		p.Hold = "a person linked lines with this reference to another payment"
	case d.EarlyDebit:
		p.Hold = "a debit is dated before the payment was created"
	case d.Earlier.Repeated:
		p.Hold = "a line was taken for a repeat from an earlier payment with this reference"
	case d.DroppedRepeat:
		p.Hold = "a line with no id was taken for a repeat"
	case p.Kind == Reverse && d.reversesNamelessDuplicate():
		p.Hold = "lines with no ids may not be separate debits"
	case p.Kind == Reverse && finding != DuplicateDebit && d.completedBefore():
		p.Hold = "it undoes an earlier complete"
	case slices.ContainsFunc(d.foreign, func(f position) bool { return f.net() != 0 }):
		p.Hold = "the reference has money in several currencies"
	case d.Earlier.Debited && d.anyLine(isReturn):
		p.Hold = "a return may belong to an earlier payment with this reference"
	case p.PaymentID == "" && p.Kind == Reverse && len(d.orphanKeys()) > 1:
		p.Hold = "several clients have this key"
	case p.Reference == "":
		p.Hold = "the payment has no reference, so no file could show it"
	case d.Rail.NeedsTwo(p.Amount):
		p.Hold = "it is above approve_above"
	case d.Rail.HoldAll:
		p.Hold = "hold_all is set"
	}
}

func (d *decision) reversesNamelessDuplicate() bool {
	return slices.ContainsFunc(d.Witnesses, func(w Witness) bool {
		debits, nameless := 0, false
		for _, l := range w.Lines {
			if l.isDebit() {
				debits, nameless = debits+1, nameless || l.ID == ""
			}
		}
		return debits > 1 && nameless
	})
}

func (d *decision) completedBefore() bool {
	return slices.ContainsFunc(d.Reviews, func(r Review) bool { return r.Action.Kind == Complete && !d.isEarlier(r.Action) })
}
