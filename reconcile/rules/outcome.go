package rules

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"reconcile/reconcile"
)

// Outcome is a case's mismatches and actions once a verdict is applied to them.
// It is finished by [Outcome.Release].
type Outcome struct {
	Mismatches []*reconcile.Mismatch
	Actions    []*reconcile.Action

	rail           *Rail
	byID           map[string]*reconcile.Action
	holding        []*reconcile.Mismatch // those that are still true
	candidates     []candidate
	reversalsDue   bool
	paidOn, opened reconcile.Date // when the reference began, and when its window opened
	paidBy         string
}

// candidate is an action that is called for, and is neither released nor held yet.
type candidate struct {
	action *reconcile.Action
	holds  reconcile.Causes
}

// Apply changes a case's actions, and its stored mismatches, as a verdict says.
// describe puts a finding into words.
func Apply(c *Case, v *Verdict, stored []*reconcile.Mismatch, describe func(*Found) string) *Outcome {
	o := &Outcome{Mismatches: stored, rail: c.Rail, byID: map[string]*reconcile.Action{},
		paidOn: c.paidOn(), opened: c.Opened, reversalsDue: c.Opened <= c.Rail.reversalsThrough, paidBy: c.Ties.PaidBy}
	for _, a := range c.Actions {
		if a.Rail == c.Rail.Name {
			o.Actions, o.byID[a.ID] = append(o.Actions, a), a
		}
	}
	o.applyReviews(v)
	stamp := c.moneyStamp()
	o.cancelUncalledFor(c, v, stamp)
	for _, a := range o.Actions {
		if a.State == reconcile.Refused {
			v.findAbout(reconcile.ActionRefused, a)
		}
	}
	for i := range v.Found {
		found := &v.Found[i]
		now := c.mismatchOf(v, found, stamp)
		now.Detail = describe(found)
		o.uphold(c, found, now)
	}
	o.noteWhatWasSeen(c)
	o.closeFixed(v)
	return o
}

// HasCandidates reports whether [Outcome.Release] needs to see the surroundings.
func (o *Outcome) HasCandidates() bool { return len(o.candidates) > 0 }

// apply makes a move that the rules have chosen from the action's state.
func (o *Outcome) apply(a *reconcile.Action, kind reconcile.EventKind, causes reconcile.Causes) {
	if err := a.Apply(reconcile.Event{Kind: kind, Actor: reconcile.ByRun, Run: o.rail.AsOf, Causes: causes}); err != nil {
		panic(fmt.Sprintf("the rules would %s action %s, but %v", kind, a.ID, err))
	}
}

func (o *Outcome) applyReviews(v *Verdict) {
	for _, a := range o.Actions {
		// An order by hand is a person's answer to evidence that will stay inconclusive.
		a.Paused = v.Inconclusive && a.Live() && (!a.ByHand || v.Waiting != "")
	}
	for _, r := range v.Reviews {
		a := o.byID[r.Action.ID]
		if a == nil { // another rail's
			continue
		}
		var conflict reconcile.Causes
		if r.Conflict.Code != "" {
			conflict = reconcile.CausesOf(r.Conflict)
		}
		if r.Event != "" {
			o.apply(a, r.Event, conflict)
		} else if conflict.Any() || a.State.Released() { // a hold outlasts its cause
			a.Causes = conflict
		}
		a.Confirmed = r.Confirmed
		a.Paused = a.Paused && a.Live() || conflict.Any() && a.State.Released()
		DateRelease(a, o.rail.AsOf)
	}
}

// DateRelease puts an action that a person approved in a date's report. One
// that is paused leaves that report, so that a later one lists it.
func DateRelease(a *reconcile.Action, asOf reconcile.Date) {
	if a.Paused && a.State == reconcile.Ready && a.ReleasedOn == asOf {
		a.ReleasedOn = 0
	}
	if !a.Paused && a.State.Released() && a.ReleasedOn == 0 {
		a.ReleasedOn = asOf
	}
}

// Pause keeps actions from being approved, sent or mended until a run has reviewed them.
func Pause(actions []*reconcile.Action) {
	for _, a := range actions {
		a.Paused = a.Paused || a.Live()
	}
}

// stays reports whether what was found before stands while the evidence is still coming in.
func (v *Verdict) stays(f reconcile.Finding) bool {
	restsOnSilence := f == reconcile.MissingSettlement || f == reconcile.UncertainNotDebited || f == reconcile.BeforeStart
	return v.Inconclusive && v.Waiting != "" && !restsOnSilence && !f.AboutAction()
}

func (o *Outcome) cancelUncalledFor(c *Case, v *Verdict, stamp string) {
	called := map[string]bool{}
	for _, found := range v.Found {
		for _, p := range found.Proposals {
			called[p.ID] = true
		}
		for _, a := range found.About {
			called[a.ID] = true
		}
	}
	for _, a := range o.Actions {
		if !a.State.Proposed() || called[a.ID] || a.MayHaveBeenPaid() {
			continue
		}
		stands := v.stays(a.Finding)
		if a.ByHand {
			stands = a.MoneyStamp == stamp && c.ledgerStatusOf(&a.Instruction) == a.ExpectedStatus
		}
		if !stands {
			o.apply(a, reconcile.Cancel, reconcile.Causes{})
		}
	}
}

// propose makes the action that a proposal calls for, or brings it up to date.
func (o *Outcome) propose(c *Case, p Proposal, m *reconcile.Mismatch, proposed map[string]bool) {
	if proposed[p.ID] { // two keys of one payment
		return
	}
	proposed[p.ID] = true
	a := o.byID[p.ID]
	if a == nil {
		a = &reconcile.Action{MatchKey: c.MatchKey}
		o.Actions, o.byID[p.ID] = append(o.Actions, a), a
	}
	afresh := a.State == reconcile.Unborn || a.State == reconcile.Cancelled
	if !afresh && (!a.State.Proposed() || a.MayHaveBeenPaid()) { // what was released stays as it was
		return
	}
	if afresh {
		a.ProposedOn, a.ReleasedOn, a.ByHand, a.Confirmed = o.rail.AsOf, 0, false, false
	}
	if afresh || !sameInstruction(a.Instruction, p.Instruction) {
		a.SignedBy = "" // that was a signature for something else
	}
	a.Instruction, a.Debit, a.Finding, a.MismatchID = p.Instruction, p.Debit, m.Finding, m.ID
	a.PaidOn, a.OpenedOn, a.NeedsTwo = o.paidOn, o.opened, NeedsTwo(c.Rail.Rail, p.Amount)
	if a.Kind == reconcile.Reverse && (afresh || !a.WasReleased) {
		a.ReturnedBefore, a.RecordedBefore = c.returnedSoFar(a.Amount.Currency)
	}
	if a.State == reconcile.Held { // only a person releases what was once held
		a.Causes = p.Holds.With(a.Causes.List()...)
	} else if a.State != reconcile.Refused {
		o.candidates = append(o.candidates, candidate{a, p.Holds})
	}
}

func sameInstruction(a, b reconcile.Instruction) bool {
	a.ProviderID = b.ProviderID // which only says the line's name another way
	return a == b
}

// noteWhatWasSeen keeps, on each action that may yet be carried out, the ledger that it was judged by.
func (o *Outcome) noteWhatWasSeen(c *Case) {
	done := doneReversals(o.Actions)
	for _, a := range o.Actions {
		if a.Live() {
			a.Reviewed = c.reviewed(a, done)
		}
	}
	for _, candidate := range o.candidates {
		candidate.action.Reviewed = c.reviewed(candidate.action, done)
	}
}

// NextDue returns the first date on which time alone could change the outcome, and
// whether nothing more is expected of the case at all.
func (o *Outcome) NextDue(c *Case, v *Verdict) (due reconcile.Date, finished bool) {
	asOf := o.rail.AsOf
	due, finished = Never, v.Waiting == "" && !o.HasCandidates()
	restsOnAnother := slices.ContainsFunc(c.Actions, func(a *reconcile.Action) bool { return a.Rail != o.rail.Name })
	if !finished || !c.WindowClosed || !o.reversalsDue || restsOnAnother {
		due = 0
	}
	for _, key := range c.Keys {
		finished = finished && !key.InProgress
	}
	for _, m := range o.Mismatches {
		finished = finished && m.Closed()
		if m.FoundOn == asOf { // the brake counts these on every run of the date
			due = 0
		}
	}
	for _, a := range o.Actions {
		finished = finished && !a.Live()
		if a.State == reconcile.Scheduled || a.ReleasedOn == asOf {
			due = 0
		}
		if a.State.Released() && !a.Confirmed && c.overdueOn(a) > asOf {
			due = min(due, c.overdueOn(a))
		}
	}
	return due, finished
}

// moneyStamp changes when the reference's money does, other than by our own
// reversals. Stores hold it, so what goes into it must not change.
func (c *Case) moneyStamp() string {
	released, settled := map[reconcile.Currency]int64{}, map[reconcile.Currency]int64{}
	for _, a := range c.Actions {
		if a.Kind == reconcile.Reverse && a.State.Released() {
			released[a.Amount.Currency] += a.Amount.Minor
		}
		if a.Kind == reconcile.Reverse && a.State == reconcile.Settled {
			settled[a.Amount.Currency] += a.Amount.Minor
		}
	}
	var data []byte
	add := func(name string, amount reconcile.Money, returned int64) {
		data = append(binary.AppendUvarint(data, uint64(len(name))), name...)
		data = binary.LittleEndian.AppendUint16(append(data, 0, 0, 0, 0), uint16(amount.Currency))
		data = append(binary.AppendUvarint(data, uint64(amount.Minor)), 0, 0)
		data = strconv.AppendInt(data, returned, 10)
	}
	for _, p := range c.Payments {
		add(p.ID, p.Amount, max(p.Refunded-released[p.Amount.Currency], 0))
	}
	for _, source := range c.Sources {
		for _, sum := range source.Sums {
			add(source.Name, reconcile.Money{Minor: sum.Debited, Currency: sum.Currency}, sum.Returned-settled[sum.Currency])
		}
	}
	return strconv.FormatUint(xxh3.Hash(data), 36)
}

// ledgerStatusOf is what the ledger now says of an instruction's payment or key.
func (c *Case) ledgerStatusOf(i *reconcile.Instruction) string {
	if p := c.paymentOf(i); p != nil {
		return p.Status.String()
	}
	if c.keyInProgress(i) != nil {
		return reconcile.KeyInProgress
	}
	return ""
}
