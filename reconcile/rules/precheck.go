package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"reconcile/reconcile"
)

// Check is all that is known at the moment when an action is to be approved, sent or mended.
type Check struct {
	Settings *reconcile.Settings
	Action   *reconcile.Action
	// OnMatchKey is all the actions that any rail has on the same match key.
	OnMatchKey  []*reconcile.Action
	Approving   bool
	RailStopped bool
	// Ledger is what a live ledger has now. It is nil with exports, of which the last run has seen all.
	Ledger *reconcile.LedgerRows
	// Case is needed when approving, if [Check.NeedsCase] says so.
	Case *Case
}

// Precheck returns why an action must not go ahead now, or nil.
func Precheck(check Check) error {
	if check.Action.Paused {
		return errors.New("its evidence has changed and is not yet settled; see `reconcile explain`")
	}
	if check.Ledger != nil {
		if change := check.ledgerChange(); change != "" {
			return fmt.Errorf("%s, which the last run has not seen; run reconcile, and look again", change)
		}
	}
	if check.Approving {
		return cmp.Or(check.nothingNewInGap(), check.moneyIsThere())
	}
	if !check.Action.State.Released() {
		return fmt.Errorf("it is %s", check.Action.State)
	}
	if check.RailStopped {
		return errors.New("a gap has stopped its rail")
	}
	return nil
}

// nothingNewInGap is for a stopped rail, which has gone on reading with no review.
func (check *Check) nothingNewInGap() error {
	a, c := check.Action, check.Case
	if !check.RailStopped || a.ByHand {
		return nil
	}
	returned, recorded := c.returnedSoFar(a.Amount.Currency)
	hasReturned := a.Kind == reconcile.Reverse && !a.WasReleased && (returned != a.ReturnedBefore || recorded != a.RecordedBefore)
	if hasReturned || c.Opened > a.OpenedOn && a.OpenedOn != 0 {
		return errors.New("its reference has changed while a gap stopped its rail; close the gap, and look again")
	}
	return nil
}

// NeedsCase reports whether approving the action needs its case. The last run has vouched for any other.
func (check *Check) NeedsCase() bool {
	return check.RailStopped || slices.ContainsFunc(check.OnMatchKey, func(a *reconcile.Action) bool {
		return a.ByHand || a.WasReleased && a.State != reconcile.Ready
	})
}

// moneyIsThere keeps a person from releasing more than we hold.
func (check *Check) moneyIsThere() error {
	a := check.Action
	if a.Kind != reconcile.Reverse || check.Case == nil {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(check.OnMatchKey), func(other *reconcile.Action) bool { return other.ID == a.ID })
	if !a.MayHaveBeenPaid() {
		if err := checkNoneMayBePaid(a.Rail, others); err != nil {
			return err
		}
	}
	check.Case.SetActions(others)
	least := check.Case.LeastBalance(a.Amount.Currency)
	if a.Amount.Minor > least.Net() {
		return fmt.Errorf("%s is more than the %s that is still held", a.Amount, least.money(max(least.Net(), 0)))
	}
	return nil
}

func checkNoneMayBePaid(rail string, actions []*reconcile.Action) error {
	for _, a := range actions {
		if a.MayHaveBeenPaid() && a.Rail == rail {
			return fmt.Errorf("reversal %s was released and then held, and may have been carried out; decide that one first", a.ID)
		}
	}
	return nil
}

// reviewed is what a run notes of the ledger, for [Check.ledgerChange] to compare with.
func (c *Case) reviewed(a *reconcile.Action, done map[PaymentID]int64) (seen reconcile.Reviewed) {
	for _, payments := range [...][]StandingPayment{c.Payments, c.Earlier.Payments} {
		for _, p := range payments {
			if a.IsFor(&p.Payment) {
				seen.Status, seen.Amount = p.Status, p.Amount
				seen.Refunded = p.Refunded - done[PaymentID{a.ClientID, a.PaymentID}]
			} else if hasNotFailed(p.Status) {
				seen.Others++
			}
		}
	}
	for _, key := range c.Keys {
		if a.RestsOnItsKey() && key.KeyID == a.Key() {
			seen.KeyCreatedAt, seen.KeyHasPayment = key.CreatedAt, hasNotFailed(key.owner)
		}
	}
	if kept := c.Ties.DuplicateOf; kept != nil && a.Finding == reconcile.DuplicatePayment {
		seen.Kept, seen.KeptRefunded = kept.PaymentID, kept.Refunded
	}
	return seen
}

// doneReversals sums up what we have paid back on each payment, which the ledger may record as refunds.
func doneReversals(actions []*reconcile.Action) map[PaymentID]int64 {
	done := map[PaymentID]int64{}
	for _, a := range actions {
		if a.Kind == reconcile.Reverse && (a.State == reconcile.Done || a.State == reconcile.Settled) {
			done[PaymentID{a.ClientID, a.PaymentID}] += a.Amount.Minor
		}
	}
	return done
}

// ledgerChange compares the ledger's rows now with those that the action was last
// reviewed against. What our own actions do to them is no change.
func (check *Check) ledgerChange() string {
	a, seen := check.Action, check.Action.Reviewed
	var own, kept *reconcile.Payment
	others := 0
	for i := range check.Ledger.Payments {
		p := &check.Ledger.Payments[i]
		here := p.MatchKey() == a.MatchKey && check.isOnRail(p)
		if a.RestsOnItsKey() && check.hasTheKey(p) && hasNotFailed(p.Status) && !seen.KeyHasPayment {
			return fmt.Sprintf("key %s now has payment %s", reconcile.Quote(a.IdemKey), reconcile.Quote(p.ID))
		}
		if p.Is(a.ClientID, seen.Kept) {
			kept = p
		}
		if here && a.IsFor(p) {
			own = p
		} else if here && hasNotFailed(p.Status) {
			others++
		}
	}
	if others > seen.Others {
		return "another payment now has the reference"
	}
	if seen.Kept != "" && (kept == nil || kept.Status == reconcile.Failed || kept.Refunded > seen.KeptRefunded) {
		return fmt.Sprintf("payment %s, which was to be kept, has failed or been refunded", reconcile.Quote(seen.Kept))
	}
	if key := check.Ledger.Key; key != nil && key.InProgress && seen.KeyCreatedAt != 0 && key.CreatedAt != seen.KeyCreatedAt {
		return fmt.Sprintf("key %s is in use by a new request", reconcile.Quote(a.IdemKey))
	}
	return check.paymentChange(own)
}

func (check *Check) hasTheKey(p *reconcile.Payment) bool {
	dateOf := func(i reconcile.Instant) reconcile.Date { return reconcile.DateOf(i.In(check.Settings.Zone)) }
	rowDate := Never
	if p.ChangedAt != 0 {
		rowDate = dateOf(max(p.CreatedAt, p.ChangedAt))
	}
	return HasKey(p, p.MatchKey(), check.Action.Key()) && !hadEndedBefore(dateOf(check.Action.Reviewed.KeyCreatedAt), p.Status, rowDate)
}

func (check *Check) isOnRail(p *reconcile.Payment) bool {
	at, err := check.Settings.RailOf(p)
	return err == nil && check.Settings.Rails[at].Name == check.Action.Rail
}

func (check *Check) paymentChange(p *reconcile.Payment) string {
	a, seen := check.Action, check.Action.Reviewed
	name := reconcile.Quote(a.PaymentID)
	if p == nil {
		if seen.Status == 0 {
			return ""
		}
		return fmt.Sprintf("payment %s is gone, or has another reference or rail", name)
	}
	byUs := p.Status == a.NewStatus() || slices.ContainsFunc(check.OnMatchKey, func(other *reconcile.Action) bool {
		return other.State.Released() && !other.Confirmed && other.IsFor(p) && other.NewStatus() == p.Status
	})
	if p.Status != seen.Status && !byUs {
		return fmt.Sprintf("payment %s is now %s", name, p.Status)
	}
	if p.Amount != seen.Amount && seen.Amount.Currency != 0 {
		return fmt.Sprintf("payment %s is now for %s", name, p.Amount)
	}
	if p.Refunded-doneReversals(check.OnMatchKey)[PaymentID{a.ClientID, a.PaymentID}] > seen.Refunded {
		return fmt.Sprintf("payment %s has a new refund", name)
	}
	return ""
}
