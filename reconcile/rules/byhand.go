package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"reconcile/reconcile"
)

// Decider is a person at the desk.
type Decider struct {
	Name    string
	LastRun reconcile.Date
}

func (by Decider) event(kind reconcile.EventKind) reconcile.Event {
	return reconcile.Event{Kind: kind, Actor: by.Name, Run: by.LastRun}
}

// Approve releases an action, or signs one that needs a second person. If the facts
// had contradicted it, the person now overrules them.
func Approve(check Check, by Decider) error {
	a := check.Action
	check.Approving = true
	approved := *a
	if err := cmp.Or(approved.Apply(by.event(reconcile.Approve)), Precheck(check)); err != nil {
		return err
	}
	rail := check.Settings.Rail(a.Rail)
	if a.NeedsTwo || rail != nil && NeedsTwo(rail, a.Amount) {
		if a.SignedBy == "" {
			a.SignedBy = by.Name
			return nil
		}
		if strings.EqualFold(a.SignedBy, by.Name) {
			return fmt.Errorf("it needs two different people, and %s is the first", a.SignedBy)
		}
	}
	if c := check.Case; a.State == reconcile.Held && a.WasReleased {
		approved.ByHand, approved.ExpectedStatus = true, c.ledgerStatusOf(&a.Instruction)
		approved.Ends = a.Ends && approved.ExpectedStatus != reconcile.Succeeded.String()
		// They say that it has not been carried out, so nothing so far is its effect.
		approved.ReturnedBefore, approved.RecordedBefore = c.returnedSoFar(a.Amount.Currency)
	}
	*a = approved
	return nil
}

// Reject says that an action has not been carried out, and is not to be.
func Reject(a *reconcile.Action, by Decider) error { return a.Apply(by.event(reconcile.Reject)) }

// MarkDone says that an action has been carried out.
func MarkDone(a *reconcile.Action, by Decider) error {
	if a.State == reconcile.Held && !a.WasReleased {
		return errors.New("it has never been released; approve it first")
	}
	return a.Apply(by.event(reconcile.MarkDone))
}

// Resolve closes a mismatch, and rejects its actions that are still only proposed.
// If the person is ordering an action, that also replaces a reversal whose return came
// back to us, so that the next return is matched to the order.
func Resolve(m *reconcile.Mismatch, onMatchKey []*reconcile.Action, ordering bool, by Decider) error {
	switch {
	case m.Finding.IsGap():
		return errors.New("a gap closes only when its file is there or is waived; see `reconcile files waive`")
	case m.Status == reconcile.Fixed:
		return errors.New("the facts have already mended it")
	case m.Status == reconcile.Acting:
		return errors.New("its action has been released; reject that, or wait for its effect")
	}
	its := m.ActionsAmong(onMatchKey)
	if err := checkNoneMayBePaid(m.Rail, its); err != nil {
		return err
	}
	for _, a := range its {
		var err error
		if a.State.Proposed() {
			err = Reject(a, by)
		} else if ordering && m.Finding == reconcile.ActionConflict && a.Causes.Has(reconcile.ConflictReturnUndone) {
			err = a.Apply(by.event(reconcile.Replace))
		}
		if err != nil {
			return err
		}
	}
	m.Status = reconcile.Resolved
	return nil
}

// HandOrder is what a person asks for when resolving a mismatch.
type HandOrder struct {
	Kind      reconcile.ActionKind
	Amount    *decimal.Decimal // of a reversal; nil for what is at stake
	PaymentID string           // needed only if the reference has several
}

// Order returns the action that a person orders, held for a second person.
func Order(c *Case, m *reconcile.Mismatch, order HandOrder, by Decider) (*reconcile.Action, error) {
	d := decision{Case: c}
	d.Reviews = d.reviewReleased(c)
	if order.PaymentID != "" {
		if d.payer = c.payment("", order.PaymentID); d.payer == nil {
			return nil, fmt.Errorf("the reference has no payment %s", reconcile.Quote(order.PaymentID))
		}
	} else if d.notFailed > 1 {
		return nil, errors.New("the reference has several payments; name one with --payment")
	}
	var i reconcile.Instruction
	var err error
	if order.Kind == reconcile.Reverse {
		i, err = d.reversalByHand(m, order.Amount)
	} else {
		i, err = d.endingByHand(order.Kind)
	}
	if err != nil {
		return nil, err
	}
	i.ExpectedStatus = c.ledgerStatusOf(&i)
	p := d.propose(i, fmt.Sprintf("%s by hand #%d", i.Amount, len(c.Actions)+1))
	a := &reconcile.Action{Instruction: p.Instruction, MatchKey: c.MatchKey, Debit: p.Debit, Finding: m.Finding, MismatchID: m.ID,
		NeedsTwo: true, SignedBy: by.Name, ByHand: true, PaidOn: c.paidOn(), OpenedOn: c.Opened, ProposedOn: by.LastRun, MoneyStamp: c.moneyStamp()}
	a.ReturnedBefore, a.RecordedBefore = c.returnedSoFar(a.Amount.Currency)
	a.Reviewed = c.reviewed(a, doneReversals(c.Actions))
	ordered := by.event(reconcile.Order)
	ordered.Causes = reconcile.CausesOf(reconcile.Cause{Code: reconcile.HoldByHand})
	return a, a.Apply(ordered)
}

func (d *decision) reversalByHand(m *reconcile.Mismatch, asked *decimal.Decimal) (i reconcile.Instruction, err error) {
	if err := checkNoneMayBePaid(m.Rail, d.Actions); err != nil {
		return i, err
	}
	currency := cmp.Or(m.Theirs.Currency, m.AtStake.Currency)
	balance := d.LeastBalance(currency)
	for _, a := range d.Actions {
		if a.Kind == reconcile.Reverse && a.State.Proposed() && a.Amount.Currency == currency {
			balance.Reversed += a.Amount.Minor
		}
	}
	held := balance.money(balance.Net())
	amount := held
	if asked != nil {
		amount, err = reconcile.MoneyOf(*asked, currency)
	} else if m.AtStake.Currency == currency && m.AtStake.Minor > 0 {
		amount.Minor = min(m.AtStake.Minor, held.Minor)
	}
	switch {
	case held.Minor <= 0:
		return i, errors.New("nothing is still held on this reference, by every source and after its other reversals")
	case err != nil:
		return i, err
	case amount.Minor <= 0:
		return i, errors.New("the amount must be above zero")
	case amount.Minor > held.Minor:
		return i, fmt.Errorf("%s is more than the %s that is still held", amount, held)
	}
	whole := debit{minor: amount.Minor}
	if debits := d.unreversedDebits(currency); len(debits) > 0 && debits[0].minor == amount.Minor {
		whole = debits[0]
	}
	return whole.reverse(d.reversal(held.Minor-amount.Minor), currency), nil
}

func (d *decision) endingByHand(kind reconcile.ActionKind) (reconcile.Instruction, error) {
	payment := d.payer
	i := d.instruction(kind, payment)
	if payment == nil {
		orphans := d.orphanKeys()
		if len(orphans) == 0 || kind != reconcile.Fail || d.Rail.Name != reconcile.NoRail {
			return i, fmt.Errorf("there is no payment to %s", kind)
		}
		i = d.failKey(orphans[0]).Instruction
	} else if payment.Status == i.NewStatus() && d.keyInProgress(&i) == nil {
		return i, fmt.Errorf("the ledger already says %s", payment.Status)
	}
	for _, a := range d.Actions {
		if a.Kind != reconcile.Reverse && a.PaymentID == i.PaymentID && a.Live() {
			return i, fmt.Errorf("action %s (%s, %s) is already about this; reject it first", a.ID, a.Kind, a.State)
		}
	}
	return i, nil
}

// CheckOtherSightings keeps one debit with no reference from being returned once for
// each source that shows it. Of equal lines, a source may have another dealt with only
// if no other source is ahead of it. actions are those of the resolved lines.
func CheckOtherSightings(line reconcile.Place, actions []*reconcile.Action, matches []reconcile.ManualMatch) error {
	own, movement := line.MatchKey.UnreferencedLine()
	dealtWith := map[string]int{}
	count := func(rail string, key reconcile.MatchKey) {
		if source, theirs := key.UnreferencedLine(); rail == line.Rail && theirs == movement {
			dealtWith[source]++
		}
	}
	for _, a := range actions {
		if a.State.Released() || a.State.Proposed() {
			count(a.Rail, a.MatchKey)
		}
	}
	for _, match := range matches {
		count(match.Rail, match.From)
	}
	for source, lines := range dealtWith {
		if lines > dealtWith[own] {
			return fmt.Errorf("%s shows a line like this that has been linked or ordered back, and it may be the same debit; "+
				"if it is another, order it on that source's line", source)
		}
	}
	return nil
}

// MatchByHand gives the lines of one case to the payment of another.
func MatchByHand(from, to *Case) (reconcile.ManualMatch, error) {
	match := reconcile.ManualMatch{Rail: from.Rail.Name, From: from.MatchKey, To: to.MatchKey, Through: from.Rail.AsOf}
	switch {
	case len(from.Payments) > 0 || len(from.Lines) == 0:
		return match, errors.New("only lines that have no payment can be linked")
	case slices.ContainsFunc(from.Actions, func(a *reconcile.Action) bool { return a.State.Released() }):
		return match, errors.New("a reversal of this line has been released; reject it first")
	case len(to.Payments) == 0:
		return match, fmt.Errorf("no payment on %s has the reference %s", match.Rail, reconcile.Quote(string(match.To)))
	}
	return match, checkNoneMayBePaid(match.Rail, from.Actions)
}
