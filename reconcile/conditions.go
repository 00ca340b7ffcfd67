package reconcile

import "slices"

// The conditions that the rules in decide.go are written in.

func (d *decision) inFlight() bool {
	for _, p := range d.Payments {
		if p.Status == Pending && p.CreatedAt >= d.InFlightFrom {
			return true
		}
	}
	for _, key := range d.Keys {
		if key.InProgress && key.CreatedAt >= d.InFlightFrom {
			return true
		}
	}
	return false
}

// debitedInOtherCurrency is false once such a debit has all gone back.
func (d *decision) debitedInOtherCurrency() bool {
	return slices.ContainsFunc(d.foreign, func(p position) bool {
		return p.debited > 0 && (p.net() > 0 || d.status == Succeeded && d.main.debited == 0)
	})
}

// debitsFit reports whether the debits add up to the amount, or each equal it.
func (d *decision) debitsFit(amount int64) bool {
	if d.main.debited == amount {
		return true
	}
	for _, l := range d.witness.Lines {
		if l.isDebit() && l.Amount.Currency == d.main.currency && l.Amount.Minor != amount {
			return false
		}
	}
	return true
}

// unseenBeforeStart is also true of what was past keep_days when we heard of it again.
func (d *decision) unseenBeforeStart(created Instant) bool {
	forgotten := max(min(d.First, d.AsOf)-Date(d.KeepDays)-d.Start, 0)
	return created < d.StartsAt+Instant(forgotten)*secondsPerDay && d.main.debited == 0
}

// orphanKeys returns the keys in progress that are the reference and have no payment.
func (c *Case) orphanKeys() (orphans []KeyID) {
	for _, key := range c.Keys {
		if key.InProgress && key.PaymentID == "" && key.Elsewhere == 0 {
			orphans = append(orphans, key.KeyID)
		}
	}
	return orphans
}

// keyInProgress reports whether the ledger shows an order's key as in progress.
func (c *Case) keyInProgress(o *Order) bool {
	return slices.ContainsFunc(c.Keys, func(key CaseKey) bool { return key.InProgress && key.belongsTo(o) })
}

func (k *CaseKey) belongsTo(o *Order) bool {
	if o.PaymentID != "" {
		return k.PaymentID == o.PaymentID
	}
	return k.KeyID == o.key()
}

// stillInProgress is false for a key that one of our released actions ends.
func (d *decision) stillInProgress(key CaseKey) bool {
	return key.InProgress && !slices.ContainsFunc(d.Reviews, func(r Review) bool {
		return r.State.Released() && r.Action.ends() && key.belongsTo(&r.Action.Order)
	})
}

// reversedToday keeps a second run of a date from building on what the first released.
func (d *decision) reversedToday() bool {
	return slices.ContainsFunc(d.Reviews, func(r Review) bool {
		return r.Action.Kind == Reverse && r.Action.ReleasedOn == d.AsOf
	})
}

func (c *Case) overdueOn(a *Action) Date {
	return a.ReleasedOn + Date(c.Rail.SettlesWithinDays) + overdueGraceDays + 1
}

// disagreement returns the widest difference between the witnesses.
func (d *decision) disagreement() (widest Money) {
	for _, w := range d.Witnesses {
		for _, sum := range w.Sums {
			for _, other := range d.Witnesses {
				theirs := other.sum(sum.Currency)
				if gap := max(abs(sum.Debited-theirs.Debited), abs(sum.Returned-theirs.Returned)); gap > widest.Minor {
					widest = Money{gap, sum.Currency}
				}
			}
		}
	}
	return widest
}

func (w *Witness) sum(currency Currency) Sum {
	for _, sum := range w.Sums {
		if sum.Currency == currency {
			return sum
		}
	}
	return Sum{Currency: currency}
}

func abs(n int64) int64 { return max(n, -n) }
