package table

import (
	"cmp"
	"errors"
	"fmt"

	"reconcile/reconcile"
)

// refunded stands for a payment that succeeded and was all given back.
const refunded = reconcile.Pending + 1

// Payments returns a reader of payment exports, or an error that names a bad setting.
func Payments(mapping Mapping, options Options) (Reader[reconcile.Payment], error) {
	words := wordsOf(reconcile.Succeeded, reconcile.Failed, reconcile.Pending)
	words["refunded"] = refunded
	statuses, wordErr := newVocabulary("statuses", words, mapping.Statuses)
	railNames := map[string]string{}
	for _, name := range mapping.Rails {
		railNames[name] = name
	}
	rails, railErr := newVocabulary("rails", railNames, mapping.Rails)
	p, err := newPlan(paymentSchema, mapping, nil, options)
	if err = cmp.Or(err, wordErr, railErr); err != nil {
		return nil, err
	}
	return plainReader(p, func(r *row) func(*reconcile.Payment) { return paymentFiller(r, statuses, rails) }), nil
}

func paymentFiller(r *row, statuses vocabulary[reconcile.PaymentStatus], rails vocabulary[string]) func(*reconcile.Payment) {
	f := r.fields
	id, reference, client, key, order := f["payment_id"], f["reference"], f["client_id"], f["idem_key"], f["order_id"]
	rail, status, createdAt := f["rail"], f["status"], f["created_at"]
	amount, refund, currency := f["amount"], f["refunded_amount"], f["currency"]
	return func(p *reconcile.Payment) {
		var fits, filled bool
		p.Row, p.ID = r.number, r.id(id)
		if p.Reference, fits = r.reference(reference, r.Reference); !fits && !isBlank(r.text(reference)) {
			r.fail(reference, fmt.Errorf("%s does not fit `reference_pattern`", reconcile.Quote(r.text(reference))))
		}
		p.ClientID, p.IdemKey, p.OrderID = r.optionalID(client), r.optionalID(key), r.optionalID(order)
		if p.Rail = r.optionalID(rail); len(r.Rails) > 0 {
			if name, ok := rails.find(p.Rail); ok {
				p.Rail = name
			}
		}
		p.Amount.Currency = r.currency(currency)
		if p.Amount.Minor, filled = r.amount(amount, p.Amount.Currency); !filled {
			r.fail(amount, errEmpty)
		} else if p.Amount.Minor < 0 {
			r.fail(amount, errors.New("a payment's amount cannot be negative"))
		}
		if p.Refunded, _ = r.amount(refund, p.Amount.Currency); p.Refunded < 0 {
			r.fail(refund, errors.New("a refunded amount cannot be negative"))
		}
		if p.Status, p.FullyRefunded = statuses.read(r, status), false; p.Status == refunded {
			p.MarkRefunded()
		}
		r.totals.count(p.Amount, reconcile.In, p.Status == reconcile.Succeeded)
		if p.CreatedAt = r.instant(createdAt); p.CreatedAt == 0 {
			r.fail(createdAt, errEmpty)
		}
	}
}

// Keys returns a reader of idempotency key exports, or an error that names a bad setting.
func Keys(mapping Mapping, options Options) (Reader[reconcile.Key], error) {
	inProgress, wordErr := newVocabulary("statuses", map[string]bool{"in_progress": true, "completed": false}, mapping.Statuses)
	p, err := newPlan(keySchema, mapping, nil, options)
	if err = cmp.Or(err, wordErr); err != nil {
		return nil, err
	}
	return plainReader(p, func(r *row) func(*reconcile.Key) { return keyFiller(r, inProgress) }), nil
}

func keyFiller(r *row, inProgress vocabulary[bool]) func(*reconcile.Key) {
	client, key, status, createdAt := r.fields["client_id"], r.fields["idem_key"], r.fields["status"], r.fields["created_at"]
	return func(k *reconcile.Key) {
		k.Row, k.ClientID, k.IdemKey = r.number, r.optionalID(client), r.id(key)
		k.InProgress = inProgress.read(r, status)
		if k.CreatedAt = r.instant(createdAt); k.CreatedAt == 0 {
			r.fail(createdAt, errEmpty)
		}
	}
}

// plainReader reads tables that have one layout and no control totals.
func plainReader[Record any](p *plan, filler func(*row) func(*Record)) Reader[Record] {
	return func(rows Rows, emit func(*Record) error) (reconcile.Proof, error) {
		r, err := open(rows, p)
		if err != nil {
			return reconcile.Proof{}, err
		}
		err = each(r, filler(r), emit)
		return reconcile.Proof{Checks: r.totals.checks()}, err
	}
}
