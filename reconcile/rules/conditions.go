package rules

import (
	"slices"

	"reconcile/reconcile"
)

// The terms that findings.go is written in.

// overdueGraceDays is how long past the window an action may go without effect.
const overdueGraceDays = 5

const secondsPerDay = 24 * 60 * 60

// waited is for what only silence can show. Until the window has closed, the case waits.
func (d *decision) waited(why Wait) bool {
	if !d.WindowClosed {
		d.Waiting = why
	}
	return d.WindowClosed
}

// inFlight reports whether a payment or key began too recently to be in doubt.
func (c *Case) inFlight() bool {
	for _, p := range c.Payments {
		if p.Status == reconcile.Pending && p.CreatedAt >= c.Rail.inFlightFrom {
			return true
		}
	}
	for i := range c.Keys {
		if c.Keys[i].InProgress && c.Keys[i].CreatedAt >= c.Rail.inFlightFrom {
			return true
		}
	}
	return false
}

// hasSeveralOrders reports whether the reference's payments are of different orders or clients.
func (d *decision) hasSeveralOrders() bool {
	differ := func(a, b string) bool { return a != b && a != "" && b != "" }
	return len(d.Payments) > 1 && slices.ContainsFunc(d.Payments, func(p StandingPayment) bool {
		return differ(p.OrderID, d.payer.OrderID) || differ(p.ClientID, d.payer.ClientID)
	})
}

// debitIsAnotherOrders reports whether we hold a debit from before the payment was made,
// when the reference was that of another order's payment, which failed.
func (d *decision) debitIsAnotherOrders() bool {
	if !d.hasSeveralOrders() {
		return false
	}
	var before []Sum
	for _, l := range d.source.Lines {
		if l.First < d.Rail.DateOf(d.payer.CreatedAt) || l.Type != reconcile.Debit {
			before = addLine(before, l.LineRow)
		}
	}
	return slices.ContainsFunc(before, func(s Sum) bool { return s.Net().Minor > 0 })
}

func (d *decision) debitedInOtherCurrency() bool {
	return len(d.foreign) > 0 && slices.ContainsFunc(d.foreign, d.isForeignDebit)
}

// isForeignDebit is false once such a debit has all gone back, unless it was the
// only money of a payment that succeeded.
func (d *decision) isForeignDebit(b Balance) bool {
	return b.Taken > 0 && (b.Net() > 0 || d.status == reconcile.Succeeded && d.main.Taken == 0)
}

// debitsFit reports whether the debits add up to the amount, or each equal it.
func (d *decision) debitsFit(amount int64) bool {
	if d.main.Taken == amount {
		return true
	}
	for _, l := range d.source.Lines {
		if isDebit(l.LineRow) && l.Amount.Currency == d.main.Currency && l.Amount.Minor != amount {
			return false
		}
	}
	return true
}

// unseenBeforeStart reports whether a debit could be in files that we never read.
// It is also true of what was past keep_days when we heard of it again.
func (d *decision) unseenBeforeStart(created reconcile.Instant) bool {
	rail := d.Rail
	forgottenDays := max(min(d.First, rail.AsOf)-reconcile.Date(rail.Settings.KeepDays)-rail.History.Start, 0)
	return created < rail.startsAt+reconcile.Instant(forgottenDays)*secondsPerDay && d.main.Taken == 0
}

func (c *Case) overdueOn(a *reconcile.Action) reconcile.Date {
	return a.ReleasedOn + reconcile.Date(c.Rail.SettlesWithinDays) + overdueGraceDays + 1
}

func (v *Verdict) find(finding reconcile.Finding, atStake reconcile.Money, proposals ...Proposal) {
	found := v.found(finding, atStake)
	for _, p := range proposals {
		p.Finding = finding
		found.Proposals = append(found.Proposals, p)
	}
}

func (v *Verdict) findAbout(finding reconcile.Finding, action *reconcile.Action) {
	found := v.found(finding, action.Amount)
	found.About = append(found.About, action)
}

// found records a finding once for each currency, however many actions it has.
func (v *Verdict) found(finding reconcile.Finding, atStake reconcile.Money) *Found {
	further := false
	for i := range v.Found {
		found := &v.Found[i]
		if found.Finding != finding {
			continue
		}
		if found.AtStake.Currency == 0 {
			found.AtStake.Currency = atStake.Currency
		}
		if found.AtStake.Currency == atStake.Currency || atStake.Currency == 0 {
			found.AtStake.Minor += atStake.Minor
			return found
		}
		further = true
	}
	v.Found = append(v.Found, Found{Finding: finding, AtStake: atStake, further: further})
	return &v.Found[len(v.Found)-1]
}
