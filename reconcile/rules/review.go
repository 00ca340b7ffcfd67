package rules

import (
	"cmp"
	"slices"

	"reconcile/reconcile"
)

// Review is what the facts now say of an action that was once released.
type Review struct {
	Action    *reconcile.Action
	Event     reconcile.EventKind   // what happens to it; empty for nothing
	State     reconcile.ActionState // where that leaves it
	Confirmed bool                  // all of its effect shows
	Conflict  reconcile.Cause       // how the facts contradict it; zero if they do not

	returnShown, refundRecorded bool
	// overtaken is set when its amount has gone back, but perhaps not by this reversal.
	overtaken bool
}

func (r *Review) move(event reconcile.EventKind) {
	if t := event.Transition(); slices.Contains(t.From, r.Action.State) {
		r.Event, r.State = event, t.To
	}
}

// contradict recalls an action that is still only ready. Any other keeps its state.
func (r *Review) contradict(code reconcile.Code, about string) {
	r.Conflict = reconcile.Cause{Code: code, About: about}
	if r.State == reconcile.Ready {
		r.move(reconcile.Recall)
	}
}

func (r *Review) mayHaveBeenPaid() bool {
	return r.Action.Kind == reconcile.Reverse && r.State == reconcile.Held
}

// unreviewed lists the actions that someone may have carried out, surest first.
func (c *Case) unreviewed() (reviews []Review) {
	for _, a := range c.Actions {
		if a.State.Released() || a.State == reconcile.Held && a.WasReleased {
			reviews = append(reviews, Review{Action: a, State: a.State, Confirmed: a.Confirmed})
		}
	}
	slices.SortFunc(reviews, func(a, b Review) int { return compareSurety(a.Action, b.Action) })
	return reviews
}

var surestFirst = []reconcile.ActionState{reconcile.Settled, reconcile.Done, reconcile.Unconfirmed, reconcile.Sending, reconcile.Ready, reconcile.Held}

// compareSurety orders actions by how sure it is that they were carried out. Of two
// that are ready, one has been in a report for longer.
func compareSurety(a, b *reconcile.Action) int {
	return cmp.Or(cmp.Compare(slices.Index(surestFirst, a.State), slices.Index(surestFirst, b.State)),
		cmp.Compare(a.ReturnedBefore, b.ReturnedBefore),
		cmp.Compare(cmp.Or(a.ReleasedOn, Never), cmp.Or(b.ReleasedOn, Never)),
		cmp.Compare(a.ID, b.ID))
}

// reviewReleased works out the balances by the clearest source. While sources
// differ, an effect counts only when all show it, and a conflict when any does.
func (b *balances) reviewReleased(c *Case) []Review {
	if len(c.Actions) == 0 {
		b.balanceBy(c, c.Clearest(), nil)
		return nil
	}
	blank := c.unreviewed()
	reviews := slices.Clone(blank)
	b.balanceBy(c, c.Clearest(), reviews)
	for i := 0; i < len(c.Sources) && !c.SourcesAgree(); i++ {
		others := slices.Clone(blank)
		new(balances).balanceBy(c, &c.Sources[i], others)
		for j, other := range others {
			r := &reviews[j]
			if r.Conflict.Code == "" && other.Conflict.Code != "" {
				*r = other
			} else if r.Conflict.Code == "" && other.State != r.State {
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
	return reviews
}

// claims is how far, in one currency, our reversals account for what went back.
type claims struct {
	returnedUpTo, recordedUpTo int64
	returned, recorded         int64
	reversals                  int64 // all of them, shown or not
}

// findOurReversals gives our reversals first claim on the returns and recorded
// refunds that came after them, and takes those out of the balances. It returns how
// much of the recorded refunds was for extra debits.
func (b *balances) findOurReversals(c *Case, reviews []Review) (booked int64) {
	ours := b.inOrderOfClaim(c, reviews)
	byCurrency := map[reconcile.Currency]*claims{}
	for _, r := range ours {
		currency := r.Action.Amount.Currency
		byCurrency[currency] = cmp.Or(byCurrency[currency], &claims{})
		byCurrency[currency].reversals += r.Action.Amount.Minor
	}
	for _, r := range ours {
		a := r.Action
		b.claim(c, r, byCurrency[a.Amount.Currency])
		ofExtraDebit := a.Finding == reconcile.DuplicateDebit || a.ByHand && a.ExpectedStatus == reconcile.Succeeded.String()
		if r.refundRecorded && ofExtraDebit {
			booked += a.Amount.Minor
		}
	}
	for currency, claimed := range byCurrency {
		in := b.in(currency)
		in.Returned, in.Recorded = in.Returned-claimed.returned, in.Recorded-claimed.recorded
	}
	return booked
}

// inOrderOfClaim lists the reversals whose returns would show in this use of the
// reference: those that are settled, then those whose debit a return names, then the rest.
func (b *balances) inOrderOfClaim(c *Case, reviews []Review) (ours []*Review) {
	for i := range reviews {
		a := reviews[i].Action
		if a.Kind == reconcile.Reverse && (!c.isEarlier(a) || slices.Contains(c.Earlier.reversals, a)) {
			ours = append(ours, &reviews[i])
		}
	}
	returned := b.source.returnedByParent()
	rank := func(r *Review) int {
		switch {
		case r.State == reconcile.Settled:
			return 0
		case returned[r.Action.ProviderID] > 0:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(ours, func(x, y *Review) int { return cmp.Compare(rank(x), rank(y)) })
	return ours
}

// claim looks for one reversal's return in the files, and for its refund in the ledger.
func (b *balances) claim(c *Case, r *Review, claimed *claims) {
	a, earlier := r.Action, c.isEarlier(r.Action)
	amount, in := a.Amount.Minor, b.in(a.Amount.Currency)
	returnedBefore := a.ReturnedBefore
	if earlier { // this use of the reference began after it
		returnedBefore = b.source.returnedOfItsOwnDebits()
	}
	returnedUpTo := max(claimed.returnedUpTo, returnedBefore) + amount
	recordedUpTo := max(claimed.recordedUpTo, a.RecordedBefore) + amount

	// The status "refunded" gives back the payment itself. If the debits cover both
	// that and our reversals, the shopper is owed both.
	refund := in.Recorded - claimed.recorded
	refundIsNotOurs := b.payer != nil && b.payer.FullyRefunded && in.Taken >= refund+claimed.reversals
	recorded := recordedUpTo <= in.Recorded && !earlier && !refundIsNotOurs
	shown := returnedUpTo <= in.Returned

	// Nobody has said that it was carried out, so the money may have gone back another way.
	unproven := (a.State == reconcile.Ready || a.State == reconcile.Held) && !a.WasInDoubt && !earlier
	neverSent := unproven && c.Rail.SendsReversals
	mayBeTheRefund := unproven && refundIsNotOurs && max(returnedUpTo, claimed.returned+refund+amount) > in.Returned
	mayBeAnother := unproven && in.Net() > in.Due && !b.showsItsVeryAmount(c, a, shown)
	r.overtaken = (shown || recorded) && (neverSent || mayBeTheRefund || mayBeAnother)

	if shown {
		claimed.returnedUpTo = returnedUpTo
	}
	if recorded {
		claimed.recordedUpTo = recordedUpTo
	}
	if shown && !r.overtaken {
		r.returnShown, claimed.returned = true, claimed.returned+amount
	}
	if recorded && !r.overtaken {
		r.refundRecorded, claimed.recorded = true, claimed.recorded+amount
	}
}

// showsItsVeryAmount looks for a return of just the reversal's amount that names no
// other debit or, until the files show one, for such a rise in the recorded refunds.
func (b *balances) showsItsVeryAmount(c *Case, a *reconcile.Action, inFiles bool) bool {
	if inFiles {
		return slices.ContainsFunc(b.source.Lines, func(l CountedLine) bool {
			return l.Type.IsReturn() && l.Amount == a.Amount && (l.ParentID == a.ProviderID || l.ParentID == "" || a.ProviderID == "")
		})
	}
	return slices.ContainsFunc(c.Payments, func(p StandingPayment) bool {
		var before int64
		for _, row := range p.Rows {
			if row.Refunded-before == a.Amount.Minor {
				return true
			}
			before = row.Refunded
		}
		return false
	})
}

// judge reviews each of the rail's actions. Reversals use up the money in turn:
// first those that show, then those that stand, and last those that were overtaken.
func (b *balances) judge(c *Case, reviews []Review) {
	turnOf := func(r *Review) int {
		switch {
		case r.returnShown:
			return 0
		case r.overtaken:
			return 2
		}
		return 1
	}
	for turn := range 3 {
		for i := range reviews {
			if r := &reviews[i]; turnOf(r) == turn && r.Action.Rail == c.Rail.Name {
				b.judgeOne(c, r)
			}
		}
	}
}

func (b *balances) judgeOne(c *Case, r *Review) {
	a := r.Action
	onItsWay := slices.Contains(c.Earlier.reversals, a) && !r.returnShown
	if a.Kind != reconcile.Reverse {
		b.judgeEnding(c, r)
	} else if !c.isEarlier(a) {
		b.judgeReversal(c, r)
	} else if !onItsWay { // that use ended in balance, so the money went back
		r.move(reconcile.Settle)
		r.Confirmed = true
	}
	if a.DoneAfterRejection && r.Conflict.Code == "" {
		r.contradict(reconcile.ConflictWasRejected, "")
	}
}

func (b *balances) judgeReversal(c *Case, r *Review) {
	a := r.Action
	in := b.in(a.Amount.Currency)
	if r.overtaken {
		if in.Net() <= b.dueAfter(c, r) {
			r.move(reconcile.Cancel)
		} else {
			r.contradict(reconcile.ConflictReturnNotOurs, "")
		}
		return
	}
	if r.State == reconcile.Settled && !r.returnShown {
		r.Confirmed = false
		r.contradict(reconcile.ConflictReturnUndone, "")
		return
	}
	if r.returnShown {
		r.move(reconcile.Settle)
	} else if r.refundRecorded {
		r.move(reconcile.Confirm)
	}
	left := in.Net() - a.Amount.Minor
	if r.State == reconcile.Settled { // a return that came after ours is no fault of ours
		left = in.Taken - min(in.Returned, a.ReturnedBefore) - in.Reversed - a.Amount.Minor
	}
	if conflict := b.conflictOf(c, r, left); conflict != "" {
		r.contradict(conflict, "")
	}
	if r.State.Released() {
		in.Reversed += a.Amount.Minor
	}
	ended := !a.Ends || !c.awaitsEnding(&a.Instruction)
	r.Confirmed = r.State == reconcile.Settled && ended && r.Conflict.Code != reconcile.ConflictKeyHasPayment
}

// conflictOf gives the first way in which the facts contradict a reversal that leaves us so much.
func (b *balances) conflictOf(c *Case, r *Review, left int64) reconcile.Code {
	a, payment := r.Action, c.paymentOf(&r.Action.Instruction)
	switch {
	case left < 0:
		return reconcile.ConflictOverpays
	case c.keyHasPaymentNow(a) && !b.personKnew(c, a):
		return reconcile.ConflictKeyHasPayment
	case left < b.dueAfter(c, r):
		return reconcile.ConflictMoneyIsDue
	case r.State == reconcile.Settled:
		return ""
	case payment == nil && a.PaymentID != "" && (!a.ByHand || a.ExpectedStatus != ""):
		return reconcile.ConflictPaymentMoved
	case payment != nil && a.ByHand && a.Reviewed.Amount.Currency != 0 && payment.Amount != a.Reviewed.Amount:
		return reconcile.ConflictAmountChanged
	}
	return ""
}

// dueAfter is what we must still hold once a reversal is carried out.
func (b *balances) dueAfter(c *Case, r *Review) int64 {
	a := r.Action
	payment := c.paymentOf(&a.Instruction)
	keepsAnother := a.Finding == reconcile.DuplicatePayment && (c.Ties.DuplicateOf != nil || r.State == reconcile.Settled)
	pending := payment != nil && payment.Status == reconcile.Pending
	if b.personKnew(c, a) || keepsAnother || a.Ends && pending && r.State == reconcile.Held {
		return 0
	}
	if a.Finding == reconcile.DuplicatePayment && pending { // it is the order's only payment after all
		return payment.Amount.Minor
	}
	return b.main.Due
}

// personKnew reports whether a person released a reversal knowing what is now due to us.
func (b *balances) personKnew(c *Case, a *reconcile.Action) bool {
	if a.Reviewed.Kept != "" && c.Ties.DuplicateOf == nil {
		return false
	}
	ledgerStatus := ""
	if b.payer != nil {
		ledgerStatus = b.payer.Status.String()
	}
	return a.ByHand && (ledgerStatus == a.ExpectedStatus || b.status != reconcile.Succeeded)
}

// judgeEnding reviews a complete or a fail.
func (b *balances) judgeEnding(c *Case, r *Review) {
	a := r.Action
	if c.keyHasPaymentNow(a) {
		r.contradict(reconcile.ConflictKeyHasPayment, "")
		return
	}
	if a.Confirmed { // the ledger took it, and what the ledger says later stands
		return
	}
	p := c.paymentOf(&a.Instruction)
	if p == nil && a.PaymentID != "" {
		r.contradict(reconcile.ConflictPaymentMoved, "")
		return
	}
	if p == nil || p.Status == a.NewStatus() {
		if !c.awaitsEnding(&a.Instruction) {
			r.move(reconcile.Confirm)
			r.Confirmed = true
		}
		return
	}
	if p.Status != reconcile.Pending && (!a.ByHand || p.Status.String() != a.ExpectedStatus) {
		r.contradict(reconcile.ConflictLedgerStatus, p.Status.String())
	}
	if p.Status != reconcile.Pending || a.ByHand { // it does not rest on the lines
		return
	}
	if p.Amount != a.Amount {
		r.contradict(reconcile.ConflictAmountChanged, "")
	} else if a.Kind == reconcile.Complete && b.main.Taken-max(b.main.Returned, b.main.Recorded) < a.Amount.Minor {
		r.contradict(reconcile.ConflictDebitGone, "")
	}
}

// awaitsEnding reports whether the ledger still has the instruction's payment
// pending, or its key in progress.
func (c *Case) awaitsEnding(i *reconcile.Instruction) bool {
	p := c.paymentOf(i)
	return p != nil && p.Status == reconcile.Pending || c.keyInProgress(i) != nil
}
