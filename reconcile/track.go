package reconcile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// outcome is a subject's mismatches and actions once a verdict is applied to them.
type outcome struct {
	mismatches []*Mismatch
	actions    []*Action
	// What the store has, by id.
	storedMismatches map[string]Mismatch
	storedActions    map[string]Action

	holding        []*Mismatch // those that the verdict upholds
	releasable     []*Action   // those that the case itself does not hold
	reversalsDue   bool
	paidOn, opened Date // when the subject began, and when its window opened
}

// track applies a verdict to what was stored.
func track(c *Case, v *Verdict, stored []*Mismatch, n narrator) *outcome {
	o := &outcome{mismatches: stored, paidOn: n.paidOn(), opened: c.Opened}
	for _, m := range stored {
		o.storedMismatches = with(o.storedMismatches, m.ID, *m)
	}
	for _, a := range c.Actions {
		if a.Rail == c.Rail.Name {
			o.actions, o.storedActions = append(o.actions, a), with(o.storedActions, a.ID, *a)
		}
	}
	o.applyReviews(c, v)
	stamp := c.moneyStamp()
	o.dropUncalledFor(c, v, stamp)
	for _, a := range o.actions {
		if a.State == Refused {
			v.findAbout(ActionRefused, a)
		}
	}
	for i := range v.Found {
		o.uphold(c, &v.Found[i], n.mismatch(v, &v.Found[i]), stamp)
	}
	for _, a := range o.actions {
		if a.Kind == Reverse && a.State.Proposed() && !a.WasReleased {
			a.ReturnedBefore, a.RecordedBefore = c.returnedSoFar(a.Amount.Currency)
		}
	}
	o.closeMended(v)
	o.follow()
	return o
}

func with[Value any](m map[string]Value, key string, value Value) map[string]Value {
	if m == nil {
		m = map[string]Value{}
	}
	m[key] = value
	return m
}

func (o *outcome) applyReviews(c *Case, v *Verdict) {
	for _, a := range o.actions {
		// An order by hand is a person's answer to evidence that will not settle.
		a.Paused = v.Unsettled && a.Live() && (!a.ByHand || v.Waiting != "")
	}
	for _, r := range v.Reviews {
		a := r.Action
		if a.Rail != c.Rail.Name {
			continue
		}
		a.State, a.Confirmed = r.State, r.Confirmed
		if r.Conflict != "" && a.State == Held || a.State == Settled {
			a.Note = r.Conflict
		}
		a.Paused = a.Paused && a.Live() || r.Conflict != "" && a.State.Released()
		a.dateRelease(c.AsOf)
	}
}

// stays reports whether what was found before stands while the evidence is still coming in.
func (v *Verdict) stays(finding Finding) bool {
	return v.Unsettled && v.Waiting != "" && !finding.restsOnSilence() && !finding.AboutAction()
}

func (o *outcome) dropUncalledFor(c *Case, v *Verdict, stamp string) {
	called := map[string]bool{}
	for _, found := range v.Found {
		for _, p := range found.Proposals {
			called[p.ID] = true
		}
		for _, a := range found.About {
			called[a.ID] = true
		}
	}
	for _, a := range o.actions {
		switch {
		case !a.State.Proposed() || called[a.ID] || a.mayHaveMovedMoney():
		case a.ByHand && a.MoneyStamp == stamp && c.ledgerStatusOf(&a.Order) == a.ExpectedStatus:
		case !a.ByHand && v.stays(a.Finding):
		default:
			a.State, a.Note, a.Paused = Cancelled, "", false
		}
	}
}

// uphold opens a mismatch or brings it up to date, and proposes its actions.
func (o *outcome) uphold(c *Case, found *Found, now Mismatch, stamp string) {
	var ids []string
	for _, a := range found.About {
		ids = append(ids, a.ID)
	}
	now.MoneyStamp = stamp + strings.Join(ids, "")
	newAction := slices.ContainsFunc(found.Proposals, func(p Proposal) bool {
		a := o.action(p.ID)
		return a == nil || a.State == Cancelled
	})
	at := slices.IndexFunc(o.mismatches, func(m *Mismatch) bool { return m.ID == now.ID })
	if at < 0 {
		at, o.mismatches = len(o.mismatches), append(o.mismatches, &Mismatch{})
	}
	m := o.mismatches[at]
	o.holding = append(o.holding, m)
	if !m.renew(now, c.AsOf, newAction) {
		return
	}
	for _, p := range found.Proposals {
		o.propose(c, p, m)
		ids = append(ids, p.ID)
	}
	for _, a := range o.actions {
		if a.MismatchID != m.ID || !a.Live() {
			continue
		}
		// The verdict assumes it carried out, but its money is at stake until that shows.
		if ids = append(ids, a.ID); a.Kind == Reverse && a.State.Released() && a.State != Settled && a.Amount.Currency == m.AtStake.Currency {
			m.AtStake.Minor += a.Amount.Minor
		}
	}
	slices.Sort(ids)
	m.ActionIDs = strings.Join(slices.Compact(ids), " ")
}

// renew takes over what is found now, unless a person has closed just that.
func (m *Mismatch) renew(now Mismatch, asOf Date, newAction bool) (renewed bool) {
	if m.Status == Resolved && m.MoneyStamp == now.MoneyStamp && !newAction {
		return false
	}
	now.Status, now.FirstSeen, now.FoundOn, now.Suggestion = Open, m.FirstSeen, m.FoundOn, m.Suggestion
	if m.Status == "" || m.Status == Mended {
		now.FirstSeen = asOf
	}
	if m.Status == "" || m.Status == Mended || m.Status == Resolved || newAction {
		now.FoundOn = asOf
	}
	*m = now
	return true
}

func (o *outcome) action(id string) *Action {
	for _, a := range slices.Backward(o.actions) {
		if a.ID == id {
			return a
		}
	}
	return nil
}

func (o *outcome) propose(c *Case, p Proposal, m *Mismatch) {
	a := o.action(p.ID)
	if a == nil {
		a = &Action{State: Cancelled}
		o.actions = append(o.actions, a)
	}
	if a.State == Cancelled {
		*a = Action{Subject: c.Subject, Debit: p.Debit, State: Scheduled, PaidOn: o.paidOn, ProposedOn: c.AsOf,
			WasReleased: a.WasReleased, ReturnedBefore: a.ReturnedBefore, RecordedBefore: a.RecordedBefore}
		if a.WasReleased {
			p.Hold = cmp.Or(p.Hold, "it was released once before")
		}
	}
	if !a.State.Proposed() || a.mayHaveMovedMoney() { // what was released stays as it was
		return
	}
	if a.Order != p.Order {
		a.SignedBy = "" // that was a signature for something else
	}
	a.Order, a.Finding, a.MismatchID, a.NeedsTwo = p.Order, m.Finding, m.ID, c.Rail.NeedsTwo(p.Amount)
	switch {
	case a.State != Scheduled: // only a person releases what was once held
	case p.Hold != "":
		a.State, a.Note = Held, p.Hold
	default:
		o.releasable = append(o.releasable, a)
	}
}

// closeMended closes each mismatch that no longer holds. One whose action is
// released holds until that action's effect shows.
func (o *outcome) closeMended(v *Verdict) {
	for _, m := range o.mismatches {
		awaited := func(a *Action) bool {
			return a.MismatchID == m.ID && a.State.Released() && a.State != Settled && !a.Confirmed
		}
		switch {
		case slices.Contains(o.holding, m) || m.Status == Mended:
		case m.Status == Resolved && (v.stays(m.Finding) || slices.ContainsFunc(o.actions, func(a *Action) bool { return a.MismatchID == m.ID && a.Live() })):
		case m.Status != Resolved && (v.stays(m.Finding) || slices.ContainsFunc(o.actions, awaited)):
			o.holding = append(o.holding, m)
		default:
			m.Status = Mended
		}
	}
}

func (o *outcome) follow() {
	for _, m := range o.holding {
		if m.Status != Resolved {
			m.Follow(o.actions)
		}
	}
}

// moneyStamp changes when the subject's money does, other than by our own reversals.
func (c *Case) moneyStamp() string {
	ours := func(currency Currency, counts func(ActionState) bool) (minor int64) {
		for _, a := range c.Actions {
			if a.Kind == Reverse && a.Amount.Currency == currency && counts(a.State) {
				minor += a.Amount.Minor
			}
		}
		return minor
	}
	var data []byte
	for _, p := range c.Payments {
		data = appendCommon(appendText(data, p.ID), 0, 0, Origin{}, 0, p.Amount)
		data = strconv.AppendInt(data, max(p.Refunded-ours(p.Amount.Currency, ActionState.Released), 0), 10)
	}
	for _, w := range c.Witnesses {
		for _, sum := range w.Sums {
			data = appendCommon(appendText(data, w.Name), 0, 0, Origin{}, 0, Money{sum.Debited, sum.Currency})
			data = strconv.AppendInt(data, sum.Returned-ours(sum.Currency, func(s ActionState) bool { return s == Settled }), 10)
		}
	}
	return strconv.FormatUint(xxh3.Hash(data), 36)
}

// returnedSoFar is what no later reversal may mistake for its own effect.
func (c *Case) returnedSoFar(currency Currency) (returned, recorded int64) {
	for i := range c.Witnesses {
		returned = max(returned, c.Witnesses[i].sum(currency).Returned-c.Earlier.Refunds)
	}
	for _, p := range c.Payments {
		if p.Amount.Currency == currency {
			recorded += p.Refunded
		}
	}
	return returned, recorded
}

// ledgerStatusOf is what the ledger now says of an order's payment or key.
func (c *Case) ledgerStatusOf(o *Order) string {
	if p := c.paymentByID(o.PaymentID); p != nil {
		return p.Status.String()
	}
	if c.keyInProgress(o) {
		return KeyInProgress
	}
	return ""
}
