package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"
)

// The limits on what a person may order, release or link.

func (q *Inquiry) caseAt(rail, subject string, actions []*Action) (*subjectCase, error) {
	rails := q.book.everyBook()
	at := slices.IndexFunc(rails, func(r *railState) bool { return r.Name == rail })
	if at < 0 {
		return nil, fmt.Errorf("%s is not a rail in the config", Quote(rail))
	}
	return q.caseOf(rails[at], subject, actions)
}

// stillHeld is the least net that any witness shows, after every released reversal.
func (c *Case) stillHeld(currency Currency) int64 {
	if len(c.Witnesses) == 0 {
		return 0
	}
	least := int64(MaxMinor)
	for i := range c.Witnesses {
		reviews := unreviewed(c)
		s := standBy(c, &c.Witnesses[i], reviews)
		p := *s.position(currency)
		// A ready reversal that the facts contradict may still be carried out before the next run.
		for _, r := range reviews {
			if a := r.Action; a.Kind == Reverse && a.Amount.Currency == currency && a.State == Ready && r.State == Held {
				p.reversed += a.Amount.Minor
			}
		}
		least = min(least, p.net())
	}
	return max(least, 0)
}

// HandOrder is what a person asks for when resolving a mismatch.
type HandOrder struct {
	Kind      ActionKind
	Amount    *decimal.Decimal // of a reversal; nil for what is at stake
	PaymentID string           // needed only if the reference has several
}

// Order returns the held action that a person orders. actions are all those on
// the mismatch's subject.
func (q *Inquiry) Order(m *Mismatch, order HandOrder, actions []*Action) (*Action, error) {
	c, err := q.caseAt(m.Rail, m.Subject, actions)
	if err != nil {
		return nil, err
	}
	d := decision{Case: &c.Case}
	d.standing, d.Reviews = reviewReleased(d.Case)
	if order.PaymentID != "" {
		if d.payment = c.paymentByID(order.PaymentID); d.payment == nil {
			return nil, fmt.Errorf("the reference has no payment %s", Quote(order.PaymentID))
		}
	} else if d.standingPayments > 1 {
		return nil, errors.New("the reference has several payments; name one with --payment")
	}
	var o Order
	if order.Kind == Reverse {
		if o, err = d.reversalByHand(m, order.Amount); err == nil && m.Finding == UnreferencedLine {
			err = q.checkOtherSightings(m)
		}
	} else {
		o, err = d.endingByHand(order.Kind)
	}
	if err != nil {
		return nil, err
	}
	o.ExpectedStatus = c.ledgerStatusOf(&o)
	debit := fmt.Sprintf("%s by hand #%d", o.Amount, len(c.Actions)+1)
	a := &Action{Order: d.propose(o, debit).Order, Subject: m.Subject, Debit: debit, Finding: m.Finding, MismatchID: m.ID,
		State: Held, Note: "ordered by hand; a second person must approve it", NeedsTwo: true, ByHand: true,
		PaidOn: narrator{c.rail, q.book.keyRail, &c.Case}.paidOn(), ProposedOn: q.AsOf(), MoneyStamp: c.moneyStamp()}
	a.ReturnedBefore, a.RecordedBefore = c.returnedSoFar(a.Amount.Currency)
	return a, nil
}

func (d *decision) reversalByHand(m *Mismatch, asked *decimal.Decimal) (Order, error) {
	currency := cmp.Or(m.Theirs.Currency, m.AtStake.Currency)
	held := Money{d.stillHeld(currency), currency}
	for _, a := range d.Actions {
		if a.Kind == Reverse && a.State.Proposed() && a.Amount.Currency == currency {
			held.Minor = max(held.Minor-a.Amount.Minor, 0)
		}
	}
	amount := held
	if m.AtStake.Currency == currency {
		amount.Minor = min(m.AtStake.Minor, held.Minor)
	}
	var err error
	if asked != nil {
		amount, err = MoneyOf(*asked, currency)
	}
	switch {
	case held.Minor == 0:
		return Order{}, errors.New("nothing is still held on this reference, by every source and after its other reversals")
	case err != nil:
		return Order{}, err
	case amount.Minor <= 0:
		return Order{}, errors.New("the amount must be above zero")
	case amount.Minor > held.Minor:
		return Order{}, fmt.Errorf("%s is more than the %s that is still held", amount, held)
	}
	o := d.reversal(amount, held.Minor-amount.Minor)
	if debits := d.unreversedDebits(currency); len(debits) > 0 && debits[0].minor == amount.Minor {
		o.LineID = debits[0].lineID
	}
	return o, nil
}

// checkOtherSightings keeps one debit with no reference from being returned once
// for each source that shows it. Of equal lines, a source may have another dealt
// with only if no other source is ahead of it.
func (q *Inquiry) checkOtherSightings(m *Mismatch) error {
	var resolved []string
	err := q.book.tx.EachUnmended(m.Rail, []Finding{UnreferencedLine}, 0, func(other *Mismatch) error {
		if other.Status == Resolved && other.AtStake == m.AtStake {
			resolved = append(resolved, other.Subject)
		}
		return nil
	})
	actions, actionsErr := q.book.tx.ActionsOn(resolved)
	links, linksErr := q.book.tx.LineLinks()
	own, movement := splitLineSubject(m.Subject)
	dealtWith := map[string]int{}
	count := func(rail, subject string) {
		if source, theirs := splitLineSubject(subject); rail == m.Rail && theirs == movement {
			dealtWith[source]++
		}
	}
	for _, a := range actions {
		if a.State.Released() || a.State.Proposed() {
			count(a.Rail, a.Subject)
		}
	}
	for _, link := range links {
		count(link.Rail, link.From)
	}
	for source, lines := range dealtWith {
		if lines > dealtWith[own] {
			return fmt.Errorf("%s shows a line like this that has been linked or ordered back, and it may be the same debit; "+
				"if it is another, order it on that source's line", source)
		}
	}
	return cmp.Or(err, actionsErr, linksErr)
}

func (d *decision) endingByHand(kind ActionKind) (Order, error) {
	o := d.orderFor(kind, d.payment)
	if orphans := d.orphanKeys(); d.payment == nil && len(orphans) > 0 && kind == Fail && d.Rail.Name == noRail {
		o = d.failKey(orphans[0]).Order
	} else if d.payment == nil {
		return o, fmt.Errorf("there is no payment to %s", kind)
	}
	if d.payment != nil && d.payment.Status == kind.target() && !d.keyInProgress(&o) {
		return o, fmt.Errorf("the ledger already says %s", d.payment.Status)
	}
	for _, a := range d.Actions {
		if a.Kind != Reverse && a.PaymentID == o.PaymentID && a.Live() {
			return o, fmt.Errorf("action %s (%s, %s) is already about this; reject it first", a.ID, a.Kind, a.State)
		}
	}
	return o, nil
}

// NeedsLookBeforeRelease reports whether [Inquiry.PrepareRelease] must see an
// action. The last run has vouched for any other.
func NeedsLookBeforeRelease(onSubject []*Action) bool {
	return slices.ContainsFunc(onSubject, func(a *Action) bool { return a.ByHand || a.WasReleased && a.State != Ready })
}

// PrepareRelease checks that releasing an action returns no more than is still
// held. If the facts had contradicted it, the person now overrules them.
func (q *Inquiry) PrepareRelease(a *Action, onSubject []*Action) error {
	for _, other := range onSubject {
		if a.Kind == Reverse && !a.mayHaveMovedMoney() && other.mayHaveMovedMoney() && other.Rail == a.Rail {
			return fmt.Errorf("reversal %s was released and then held, and may have been carried out; decide that one first", other.ID)
		}
	}
	others := slices.DeleteFunc(slices.Clone(onSubject), func(other *Action) bool { return other.ID == a.ID })
	c, err := q.caseAt(a.Rail, a.Subject, others)
	if err != nil {
		return err
	}
	if held := (Money{c.stillHeld(a.Amount.Currency), a.Amount.Currency}); a.Kind == Reverse && a.Amount.Minor > held.Minor {
		return fmt.Errorf("%s is more than the %s that is still held", a.Amount, held)
	}
	if a.State == Held && a.WasReleased {
		a.ByHand, a.ExpectedStatus = true, c.ledgerStatusOf(&a.Order)
		a.Ends = a.Ends && a.ExpectedStatus != Succeeded.String()
	}
	return nil
}

// Link checks that a mismatch's lines may be given to the payment with a reference.
func (q *Inquiry) Link(m *Mismatch, reference string, onSubject []*Action) (LineLink, error) {
	link := LineLink{m.Rail, m.Subject, reference, q.AsOf()}
	from, err := q.caseAt(m.Rail, m.Subject, onSubject)
	if err != nil {
		return link, err
	}
	to, err := q.caseAt(m.Rail, reference, nil)
	switch {
	case err != nil:
		return link, err
	case len(from.Payments) > 0 || len(from.lines) == 0:
		return link, errors.New("only lines that have no payment can be linked")
	case slices.ContainsFunc(from.Actions, func(a *Action) bool { return a.State.Released() }):
		return link, errors.New("a reversal of this line has been released; reject it first")
	case len(to.Payments) == 0:
		return link, fmt.Errorf("no payment on %s has the reference %s", m.Rail, Quote(reference))
	}
	return link, nil
}
