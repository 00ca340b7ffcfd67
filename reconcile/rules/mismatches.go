package rules

import (
	"cmp"
	"slices"
	"strings"

	"reconcile/reconcile"
)

// mismatchOf is a finding as a mismatch, less its status, its dates of discovery and its words.
func (c *Case) mismatchOf(v *Verdict, found *Found, moneyStamp string) reconcile.Mismatch {
	m := reconcile.Mismatch{Finding: found.Finding, Rail: c.Rail.Name, MatchKey: c.MatchKey, Reference: c.MatchKey.Reference(),
		AtStake: found.AtStake, Dated: c.Opened}
	var reusedOn reconcile.Date
	var further reconcile.Currency
	if !found.Finding.AboutAction() {
		reusedOn = c.Earlier.Until
	}
	if found.further {
		further = found.AtStake.Currency
	}
	m.ID = reconcile.MismatchID(c.Place(), m.Finding, reusedOn, further)

	var stamp strings.Builder
	stamp.WriteString(moneyStamp)
	for _, a := range found.About {
		stamp.WriteString(a.ID)
	}
	m.MoneyStamp = stamp.String()

	if p := c.Payer(v.Reviews); p != nil {
		m.PaymentID, m.ClientID, m.IdemKey, m.OurStatus, m.Ours = p.ID, p.ClientID, p.IdemKey, p.Status.String(), p.Amount
	} else if orphans := c.orphanKeys(); len(orphans) > 0 {
		m.ClientID, m.IdemKey, m.OurStatus = orphans[0].ClientID, orphans[0].IdemKey, reconcile.KeyInProgress
	}
	if currency := found.AtStake.Currency; currency != 0 && currency != m.Ours.Currency {
		m.Ours = reconcile.Money{} // nothing of the payment is in this currency
	}
	m.Theirs = c.theirs(cmp.Or(found.AtStake.Currency, m.Ours.Currency))
	if found.Finding == reconcile.UnreferencedLine {
		m.Theirs, m.Dated = found.AtStake, c.Lines[0].Last
	}
	return m
}

// theirs is the net that the files show in a currency or, if they have nothing in
// that one, in the first in which they show a debit.
func (c *Case) theirs(currency reconcile.Currency) reconcile.Money {
	source := c.Clearest()
	own := source.sum(currency)
	debited := slices.IndexFunc(source.Sums, func(s Sum) bool { return s.Debited > 0 })
	if own.Debited == 0 && own.Returned == 0 && debited >= 0 {
		return source.Sums[debited].Net()
	}
	return own.Net()
}

// uphold opens a mismatch or brings it up to date, and proposes its actions.
func (o *Outcome) uphold(c *Case, found *Found, now reconcile.Mismatch) {
	newAction := slices.ContainsFunc(found.Proposals, func(p Proposal) bool {
		a := o.byID[p.ID]
		return a == nil || a.State == reconcile.Cancelled
	})
	at := slices.IndexFunc(o.Mismatches, func(m *reconcile.Mismatch) bool { return m.ID == now.ID })
	if at < 0 {
		at, o.Mismatches = len(o.Mismatches), append(o.Mismatches, &reconcile.Mismatch{})
	}
	m := o.Mismatches[at]
	o.holding = append(o.holding, m)
	if !renew(m, now, o.rail.AsOf, newAction) {
		return
	}
	var ids []string
	for _, a := range found.About {
		ids = append(ids, a.ID)
	}
	proposed := map[string]bool{}
	for _, p := range found.Proposals {
		o.propose(c, p, m, proposed)
		ids = append(ids, p.ID)
	}
	for _, a := range o.Actions {
		if a.MismatchID != m.ID || !a.Live() {
			continue
		}
		ids = append(ids, a.ID)
		// The verdict assumes it carried out, but its money is at stake until that shows.
		if a.Kind == reconcile.Reverse && awaitsItsEffect(a) && a.Amount.Currency == m.AtStake.Currency {
			m.AtStake.Minor += a.Amount.Minor
		}
	}
	m.SetActions(ids)
}

func awaitsItsEffect(a *reconcile.Action) bool {
	return a.State.Released() && a.State != reconcile.Settled && !a.Confirmed
}

// Renew gives a stored mismatch, or a zero one, what is found now. It leaves alone
// one that a person has closed with the money as it is.
func Renew(m *reconcile.Mismatch, now reconcile.Mismatch, asOf reconcile.Date) {
	renew(m, now, asOf, false)
}

func renew(m *reconcile.Mismatch, now reconcile.Mismatch, asOf reconcile.Date, newAction bool) (renewed bool) {
	if m.Status == reconcile.Resolved && m.MoneyStamp == now.MoneyStamp && !newAction {
		return false
	}
	now.Status, now.FirstSeen, now.FoundOn, now.Suggestion = reconcile.Open, m.FirstSeen, m.FoundOn, m.Suggestion
	isNew := m.Status == "" || m.Status == reconcile.Fixed
	if isNew {
		now.FirstSeen = asOf
	}
	if isNew || m.Status == reconcile.Resolved || newAction {
		now.FoundOn = asOf
	}
	*m = now
	return true
}

// closeFixed closes each mismatch that is no longer true. One whose action is
// released holds until that action's effect shows.
func (o *Outcome) closeFixed(v *Verdict) {
	for _, m := range o.Mismatches {
		if m.Status == reconcile.Fixed || slices.Contains(o.holding, m) {
			continue
		}
		underWay := awaitsItsEffect
		if m.Status == reconcile.Resolved { // and so may have an order by hand
			underWay = (*reconcile.Action).Live
		}
		if v.stays(m.Finding) || slices.ContainsFunc(o.Actions, func(a *reconcile.Action) bool { return a.MismatchID == m.ID && underWay(a) }) {
			o.holding = append(o.holding, m)
		} else {
			m.Status = reconcile.Fixed
		}
	}
	if !o.HasCandidates() {
		o.followActions()
	}
}

func (o *Outcome) followActions() {
	for _, m := range o.holding {
		if m.Status != reconcile.Resolved {
			FollowActions(m, o.Actions)
		}
	}
}

// FollowActions says whose turn it is with a mismatch that is still true, given
// the actions on its match key. The first of these that fits decides.
func FollowActions(m *reconcile.Mismatch, onMatchKey []*reconcile.Action) {
	its := m.ActionsAmong(onMatchKey)
	has := func(state reconcile.ActionState) bool {
		return slices.ContainsFunc(its, func(a *reconcile.Action) bool { return a.State == state })
	}
	switch {
	case slices.ContainsFunc(its, func(a *reconcile.Action) bool { return needsPerson(m.Finding, a) }):
		m.Status = reconcile.Open
	case has(reconcile.Scheduled):
		m.Status = reconcile.MismatchScheduled
	case m.Finding.AboutAction():
		m.Status = reconcile.Fixed
	case slices.ContainsFunc(its, func(a *reconcile.Action) bool { return a.State.Released() && !a.Confirmed }):
		m.Status = reconcile.Acting
	case has(reconcile.Rejected):
		m.Status = reconcile.Dismissed
	default:
		m.Status = reconcile.Open
	}
}

// needsPerson reports whether an action keeps a mismatch of a finding open.
func needsPerson(f reconcile.Finding, a *reconcile.Action) bool {
	switch f {
	case reconcile.ActionOverdue:
		return a.State.Released()
	case reconcile.ActionConflict:
		return a.State == reconcile.Held || a.State.Released() && a.State != reconcile.Ready
	case reconcile.ActionUnconfirmed:
		return a.State == reconcile.Unconfirmed
	default:
		return a.State == reconcile.Held || a.State == reconcile.Refused
	}
}

// MismatchAfterSending returns the mismatch of an action that sending has left to a
// person, so that they need not wait for the next run. It has no dates or words yet.
func MismatchAfterSending(a *reconcile.Action) (m reconcile.Mismatch, found bool) {
	var finding reconcile.Finding
	switch {
	case a.State == reconcile.Refused:
		finding = reconcile.ActionRefused
	case a.State == reconcile.Unconfirmed:
		finding = reconcile.ActionUnconfirmed
	case a.State == reconcile.Done && a.DoneAfterRejection:
		finding = reconcile.ActionConflict
	default:
		return m, false
	}
	return reconcile.Mismatch{ID: reconcile.MismatchID(a.Place(), finding, 0, 0), Finding: finding, Status: reconcile.Open,
		Rail: a.Rail, MatchKey: a.MatchKey, Reference: a.Reference, PaymentID: a.PaymentID, ClientID: a.ClientID, IdemKey: a.IdemKey,
		AtStake: a.Amount, ActionIDs: a.ID}, true
}

// StakeOnce takes a rail's open unreferenced_line mismatches. Each source that shows
// such a line has a mismatch of its own, but the money is at stake only in the first.
func (r *Rail) StakeOnce(lines []*reconcile.Mismatch) {
	slices.SortFunc(lines, func(a, b *reconcile.Mismatch) int {
		return cmp.Or(cmp.Compare(a.Dated, b.Dated), cmp.Compare(a.MatchKey, b.MatchKey))
	})
	type sighting struct{ source, movement string }
	counted := map[string][]*reconcile.Mismatch{} // by movement
	passed := map[sighting]int{}                  // how many of those a source has been compared with
	for _, m := range lines {
		source, movement := m.MatchKey.UnreferencedLine()
		next := passed[sighting{source, movement}]
		m.AtStake = m.Theirs
		for ; next < len(counted[movement]) && m.AtStake.Minor > 0; next++ {
			first := counted[movement][next]
			if theirs, _ := first.MatchKey.UnreferencedLine(); theirs != source && r.wasOpenOn(first.Dated, m.Dated) {
				m.AtStake.Minor = 0
			}
		}
		passed[sighting{source, movement}] = next
		if m.AtStake.Minor > 0 {
			counted[movement] = append(counted[movement], m)
		}
	}
}
