package rules

import (
	"cmp"
	"slices"

	"reconcile/reconcile"
)

// Case is all that is known under one match key on one rail. Fill in the first
// group of fields, and call [Case.Assemble].
type Case struct {
	Rail       *Rail
	MatchKey   reconcile.MatchKey
	Facts      reconcile.Facts // which Assemble reorders, and goes on pointing into
	LinkedAway bool            // a person gave some of its lines to another reference
	Ties       Ties            // from [Relate]
	LedgerKeys *Keys           // may be nil

	Evidence
	Keys         []CaseKey           // the keys of its payments, and those that are its reference
	Actions      []*reconcile.Action // what was decided before, in id order
	WindowClosed bool
}

// Assemble works out the evidence. It reuses the case's memory.
func (c *Case) Assemble() {
	c.gatherEvidence()
	c.attachKeys()
	c.WindowClosed = c.Opened <= c.Rail.closedThrough && !c.keyMayBeOnARail()
}

// SetActions picks the case's own from the actions that any rail has on its match
// key. A rail and the keys with no payment each see what the other did to such a key.
func (c *Case) SetActions(onMatchKey []*reconcile.Action) {
	c.Actions = nil
	for _, a := range onMatchKey {
		eitherHasNoRail := a.Rail == reconcile.NoRail || c.Rail.Name == reconcile.NoRail
		if a.Rail == c.Rail.Name || a.IsForKeyAlone() && eitherHasNoRail {
			c.Actions = append(c.Actions, a)
		}
	}
	slices.SortFunc(c.Actions, func(a, b *reconcile.Action) int { return cmp.Compare(a.ID, b.ID) })
	if len(c.Payments)+len(c.Earlier.Payments) > 1 { // they may have ended an earlier use of the reference
		c.Assemble()
	}
}

// Place returns where the case's facts are gathered.
func (c *Case) Place() reconcile.Place {
	return reconcile.Place{Rail: c.Rail.Name, MatchKey: c.MatchKey}
}

// paidOn is the date on which the shopper paid, as near as is known.
func (c *Case) paidOn() reconcile.Date {
	date := min(c.First, c.Rail.AsOf)
	for _, p := range c.Payments {
		date = min(date, c.Rail.DateOf(p.CreatedAt))
	}
	for _, key := range c.Keys {
		if key.InProgress {
			date = min(date, c.Rail.DateOf(key.CreatedAt))
		}
	}
	return date
}

// HasPendingPayment reports whether the ledger is in doubt about one of its payments.
func (c *Case) HasPendingPayment() bool {
	return slices.ContainsFunc(c.Payments, func(p StandingPayment) bool { return p.Status == reconcile.Pending })
}

// DependsOnOtherRails reports whether another rail's payments or debits could
// change the verdict, which must then wait until all rails have taken in the date.
func (c *Case) DependsOnOtherRails() bool {
	keyMayBeAnothers := slices.ContainsFunc(c.Keys, func(key CaseKey) bool {
		return key.InProgress && key.Elsewhere == 0 && !hasNotFailed(key.owner)
	})
	mayFail := c.WindowClosed && c.HasPendingPayment() && !c.anyLine(isDebit)
	return c.Ties.Related || keyMayBeAnothers || mayFail
}
