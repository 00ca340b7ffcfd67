package deliver

import (
	"context"
	"fmt"

	"reconcile/reconcile"
)

// checkLedger stops each reversal whose payment a live ledger has marked as
// succeeded or refunded since the last run. The next run decides it again.
func (b *books) checkLedger(ctx context.Context, ledger reconcile.LiveLedger) error {
	var references []string
	byPayment := map[string][]*record{}
	for _, r := range b.records {
		if r.stands && r.awaitsDelivery() && r.Kind == reconcile.Reverse && r.PaymentID != "" && r.Reference != "" {
			references, byPayment[r.PaymentID] = append(references, r.Reference), append(byPayment[r.PaymentID], r)
		}
	}
	if ledger == nil || len(references) == 0 {
		return nil
	}
	runs, err := b.tx.Runs(1)
	if len(runs) == 0 {
		return err
	}
	var changed []reconcile.Payment
	err = ledger.Payments(ctx, references, func(p *reconcile.Payment) error {
		if p.ChangedAt == 0 || p.ChangedAt >= reconcile.InstantOf(runs[0].StartedAt) {
			changed = append(changed, *p)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("reading the ledger before sending: %w", err)
	}
	for _, p := range changed {
		for _, r := range byPayment[p.ID] {
			refunded, err := b.refundedByOthers(r, &p)
			if err != nil {
				return err
			}
			if refunded || p.Status == reconcile.Succeeded && keepsNothing(&r.Order) {
				r.stands = false
			}
		}
	}
	return nil
}

// keepsNothing reports whether a reversal rests on its payment having failed.
func keepsNothing(o *reconcile.Order) bool {
	return o.Ends || o.ExpectedStatus == reconcile.Failed.String()
}

// refundedByOthers reports whether the payment shows a refund that is newer than
// the reversal, and is not one of our other reversals.
func (b *books) refundedByOthers(r *record, p *reconcile.Payment) (bool, error) {
	newer := p.Refunded - r.RecordedBefore
	if newer <= 0 {
		return false, nil
	}
	others, err := b.tx.ActionsOn([]string{r.Subject})
	for _, other := range others {
		if now := b.records[other.ID]; now != nil {
			other = &now.Action
		}
		if other.Kind == reconcile.Reverse && other.PaymentID == p.ID && other.State == reconcile.Done {
			newer -= other.Amount.Minor
		}
	}
	return newer > 0, err
}
