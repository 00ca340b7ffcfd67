package rules

import (
	"slices"

	"reconcile/reconcile"
)

// A complete or a fail is released when it is found, and a reversal when it is due,
// unless one of the holds in this file applies. An action keeps every code that does.

// kinds says which actions a hold is for.
type kinds []reconcile.ActionKind

var (
	anyAction = kinds{reconcile.Reverse, reconcile.Complete, reconcile.Fail}
	reversals = kinds{reconcile.Reverse}
	fails     = kinds{reconcile.Fail}
)

// doubts is a decision, and what is needed to look for holds in it.
type doubts struct {
	decision
	rejectedDebits map[string]bool
	onceReleased   map[string]bool // ids of the actions that were cancelled after their release
}

// caseHolds are those that a reference's own facts show. Each has one of two tests:
// of the reference, which is asked once, or of each proposal.
var caseHolds = []struct {
	code      reconcile.Code
	kinds     kinds
	reference func(*doubts) bool
	proposal  func(*doubts, *Proposal) bool
}{
	// The finding is one that a person must judge.
	{code: reconcile.HoldUnknownDebit, kinds: reversals, proposal: isFor(reconcile.UnknownDebit)},
	{code: reconcile.HoldDuplicatePayment, kinds: reversals, proposal: isFor(reconcile.DuplicatePayment)},
	{code: reconcile.HoldWrongAmount, kinds: reversals, proposal: isFor(reconcile.AmountMismatch, reconcile.CurrencyMismatch)},
	{code: reconcile.HoldPartOfDebit, kinds: reversals, proposal: func(_ *doubts, p *Proposal) bool { return p.partial }},
	{code: reconcile.HoldSeveralCurrencies, kinds: anyAction, reference: (*doubts).hasForeignMoney},

	// Earlier actions.
	{code: reconcile.HoldConflict, kinds: anyAction, reference: (*doubts).hasConflict},
	{code: reconcile.HoldEarlierReversal, kinds: anyAction, reference: (*doubts).reversalMayHaveBeenPaid},
	{code: reconcile.HoldRejectedBefore, kinds: reversals, proposal: func(d *doubts, p *Proposal) bool { return d.rejectedDebits[p.Debit] }},
	{code: reconcile.HoldReleasedBefore, kinds: anyAction, proposal: func(d *doubts, p *Proposal) bool { return d.onceReleased[p.ID] }},
	{code: reconcile.HoldUndoesComplete, kinds: reversals, reference: (*doubts).undoesComplete},

	// Money may already be going back.
	{code: reconcile.HoldRecordedRefund, kinds: anyAction, reference: (*doubts).hasRecordedRefund},
	{code: reconcile.HoldChargeback, kinds: anyAction, reference: (*doubts).hasChargeback},
	{code: reconcile.HoldEarlierReturn, kinds: anyAction, reference: (*doubts).returnMayBeEarlier},

	// A line may not be what it seems.
	{code: reconcile.HoldEarlyDebit, kinds: anyAction, reference: func(d *doubts) bool { return d.earlyDebit }},
	{code: reconcile.HoldEarlierLine, kinds: anyAction, reference: func(d *doubts) bool { return d.Earlier.repeated }},
	{code: reconcile.HoldRepeatedRow, kinds: anyAction, reference: func(d *doubts) bool { return d.droppedRepeat }},
	{code: reconcile.HoldNoLineIDs, kinds: reversals, reference: (*doubts).hasSeveralDebitsWithoutIDs},

	// Whose it is.
	{code: reconcile.HoldLinkedAway, kinds: fails, reference: func(d *doubts) bool { return d.LinkedAway }},
	{code: reconcile.HoldSharedReference, kinds: reversals, reference: (*doubts).debitsMayBeSeveralOrders},
	{code: reconcile.HoldSharedKey, kinds: reversals, reference: (*doubts).severalClientsHaveTheKey},
	{code: reconcile.HoldNoReference, kinds: anyAction, reference: func(d *doubts) bool { return d.MatchKey.Reference() == "" }},

	// The rail's settings.
	{code: reconcile.HoldApproveAbove, kinds: anyAction, proposal: func(d *doubts, p *Proposal) bool { return NeedsTwo(d.Rail.Rail, p.Amount) }},
	{code: reconcile.HoldAll, kinds: anyAction, reference: func(d *doubts) bool { return d.Rail.HoldAll }},
}

// surroundingHolds are those that other references show. Each says what it is about.
var surroundingHolds = []struct {
	code  reconcile.Code
	kinds kinds
	test  func(*Surroundings, *Outcome, *reconcile.Action) (about string, applies bool)
}{
	{reconcile.HoldOrderPaid, kinds{reconcile.Complete}, (*Surroundings).orderPaidByAnother},
	{reconcile.HoldKeysNotNamed, anyAction, (*Surroundings).keysNotNamed},
	{reconcile.HoldOtherRail, fails, (*Surroundings).debitOnAnotherRail},
	{reconcile.HoldUnmatchedLine, anyAction, (*Surroundings).unmatchedLineOfItsAmount},
}

// holdWhatIsInDoubt gives each proposal the holds that its own case shows.
func (d *decision) holdWhatIsInDoubt() {
	if !slices.ContainsFunc(d.Found, func(f Found) bool { return len(f.Proposals) > 0 }) {
		return
	}
	in := &doubts{decision: *d, rejectedDebits: map[string]bool{}, onceReleased: map[string]bool{}}
	for _, a := range d.Actions {
		if a.State == reconcile.Rejected && !d.isEarlier(a) {
			in.rejectedDebits[a.Debit] = true
		}
		in.onceReleased[a.ID] = a.State == reconcile.Cancelled && a.WasReleased
	}
	for _, hold := range caseHolds {
		if hold.reference != nil && !hold.reference(in) {
			continue
		}
		for _, found := range d.Found {
			for i := range found.Proposals {
				p := &found.Proposals[i]
				if slices.Contains(hold.kinds, p.Kind) && (hold.proposal == nil || hold.proposal(in, p)) {
					p.Holds = p.Holds.With(reconcile.Cause{Code: hold.code})
				}
			}
		}
	}
}

// Release gives each action that a verdict calls for its state. By now the
// surroundings have seen every case of the run, or the brake has tripped.
func (o *Outcome) Release(s *Surroundings) {
	for _, c := range o.candidates {
		a, holds := c.action, c.holds.With(s.holds(o, c.action)...)
		switch {
		case holds.Any():
			o.apply(a, reconcile.Hold, holds)
		case a.Kind != reconcile.Reverse || o.reversalsDue:
			o.apply(a, reconcile.Release, holds)
		case a.State != reconcile.Scheduled:
			o.apply(a, reconcile.Schedule, holds)
		}
	}
	o.candidates = nil
	o.followActions()
}

func (s *Surroundings) holds(o *Outcome, a *reconcile.Action) (causes []reconcile.Cause) {
	if s.BrakeTripped(a.Rail) { // then the other references are no guide
		return []reconcile.Cause{{Code: reconcile.HoldBrake}}
	}
	for _, hold := range surroundingHolds {
		if !slices.Contains(hold.kinds, a.Kind) {
			continue
		}
		if about, applies := hold.test(s, o, a); applies {
			causes = append(causes, reconcile.Cause{Code: hold.code, About: about})
		}
	}
	return causes
}

// NeedsTwo reports whether an amount is above the rail's approve_above.
func NeedsTwo(rail *reconcile.Rail, amount reconcile.Money) bool {
	limit, set := rail.ApproveAbove[amount.Currency]
	return set && amount.Minor > limit
}

func isFor(findings ...reconcile.Finding) func(*doubts, *Proposal) bool {
	return func(_ *doubts, p *Proposal) bool { return slices.Contains(findings, p.Finding) }
}

func (d *doubts) hasForeignMoney() bool {
	return slices.ContainsFunc(d.foreign, func(b Balance) bool { return b.Net() != 0 })
}

func (d *doubts) hasConflict() bool {
	return slices.ContainsFunc(d.Reviews, func(r Review) bool { return r.Conflict.Code != "" })
}

func (d *doubts) reversalMayHaveBeenPaid() bool {
	return slices.ContainsFunc(d.Reviews, func(r Review) bool { return r.mayHaveBeenPaid() })
}

// undoesComplete is not true of giving back a second debit, which leaves the payment complete.
func (d *doubts) undoesComplete() bool {
	completed := slices.ContainsFunc(d.Reviews, func(r Review) bool { return r.Action.Kind == reconcile.Complete && !d.isEarlier(r.Action) })
	return completed && !slices.ContainsFunc(d.Found, func(f Found) bool { return f.Finding == reconcile.DuplicateDebit })
}

func (d *doubts) hasRecordedRefund() bool {
	return slices.ContainsFunc(d.Payments, func(p StandingPayment) bool { return p.Refunded > 0 })
}

func (d *doubts) hasChargeback() bool {
	return d.anyLine(func(l *reconcile.LineRow) bool {
		return l.Type == reconcile.Chargeback && l.Status != reconcile.LineDeclined
	})
}

func (d *doubts) returnMayBeEarlier() bool {
	return d.Earlier.debited && d.anyLine(func(l *reconcile.LineRow) bool { return l.Type.IsReturn() })
}

func (d *doubts) hasSeveralDebitsWithoutIDs() bool {
	return slices.ContainsFunc(d.Sources, func(s SourceLines) bool {
		debits, nameless := 0, false
		for _, l := range s.Lines {
			if isDebit(l.LineRow) {
				debits, nameless = debits+1, nameless || l.ID == ""
			}
		}
		return debits > 1 && nameless
	})
}

func (d *doubts) debitsMayBeSeveralOrders() bool {
	return d.hasSeveralOrders() && d.main.Taken > d.payer.Amount.Minor
}

func (d *doubts) severalClientsHaveTheKey() bool {
	return d.payer == nil && len(d.orphanKeys()) > 1
}
