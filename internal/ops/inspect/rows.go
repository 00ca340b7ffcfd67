package inspect

import (
	"context"
	"strconv"
	"time"

	"reconcile/internal/report/listing"
	"reconcile/reconcile"
)

type lineRow struct {
	Row             string `csv:"row" json:"row"`
	ID              string `csv:"line_id" json:"line_id"`
	Reference       string `csv:"reference" json:"reference"`
	Type            string `csv:"type" json:"type"`
	Status          string `csv:"status" json:"status"`
	Direction       string `csv:"direction" json:"direction"`
	Amount          string `csv:"amount" json:"amount"`
	Currency        string `csv:"currency" json:"currency"`
	Fee             string `csv:"fee" json:"fee"`
	OccurredAt      string `csv:"occurred_at" json:"occurred_at"`
	ProviderID      string `csv:"provider_id" json:"provider_id"`
	PayoutID        string `csv:"payout_id" json:"payout_id"`
	PayoutReference string `csv:"payout_reference" json:"payout_reference"`
	Net             string `csv:"net" json:"net"`
	NetCurrency     string `csv:"net_currency" json:"net_currency"`
}

// Lines shows a settlement file.
func (v View) Lines(ctx context.Context, read reconcile.Reader[reconcile.Line], in reconcile.Input) error {
	return show(ctx, v, kind[reconcile.Line, lineRow]{
		noun:    "line",
		columns: []string{"row", "line_id", "reference", "type", "status", "direction", "amount", "currency", "occurred_at"},
		shown: func(l *reconcile.Line, times *clock) lineRow {
			return lineRow{
				strconv.Itoa(l.Row), listing.Printable(l.ID), listing.Printable(l.Reference), l.Type.String(), l.Status.String(),
				l.Direction.String(), l.Amount.Number(), l.Amount.Currency.String(), unlessZero(l.Fee, l.Amount.Currency),
				times.show(l.OccurredAt), listing.Printable(l.DebitID()), listing.Printable(l.PayoutID),
				listing.Printable(l.PayoutReference), l.Net.Number(), l.Net.Currency.String(),
			}
		},
		totalBy: []string{"currency", "type", "status", "direction", "count", "amount"},
		group: func(l *reconcile.Line) (group, reconcile.Money) {
			return group{l.Type.String(), l.Status.String(), l.Direction.String()}, l.Amount
		},
	}, read, in)
}

type paymentRow struct {
	Row       string `csv:"row" json:"row"`
	ID        string `csv:"payment_id" json:"payment_id"`
	Reference string `csv:"reference" json:"reference"`
	Status    string `csv:"status" json:"status"`
	Amount    string `csv:"amount" json:"amount"`
	Currency  string `csv:"currency" json:"currency"`
	Refunded  string `csv:"refunded_amount" json:"refunded_amount"`
	CreatedAt string `csv:"created_at" json:"created_at"`
	ClientID  string `csv:"client_id" json:"client_id"`
	IdemKey   string `csv:"idem_key" json:"idem_key"`
	OrderID   string `csv:"order_id" json:"order_id"`
	Rail      string `csv:"rail" json:"rail"`
}

// Payments shows an export of payments.
func (v View) Payments(ctx context.Context, read reconcile.Reader[reconcile.Payment], in reconcile.Input) error {
	return show(ctx, v, kind[reconcile.Payment, paymentRow]{
		noun:    "payment",
		columns: []string{"row", "payment_id", "reference", "status", "amount", "currency", "refunded_amount", "created_at", "rail"},
		shown: func(p *reconcile.Payment, times *clock) paymentRow {
			return paymentRow{
				strconv.Itoa(p.Row), listing.Printable(p.ID), listing.Printable(p.Reference), p.Status.String(), p.Amount.Number(),
				p.Amount.Currency.String(), unlessZero(p.Refunded, p.Amount.Currency), times.show(p.CreatedAt),
				listing.Printable(p.ClientID), listing.Printable(p.IdemKey), listing.Printable(p.OrderID), listing.Printable(p.Rail),
			}
		},
		totalBy: []string{"currency", "status", "count", "amount"},
		group:   func(p *reconcile.Payment) (group, reconcile.Money) { return group{status: p.Status.String()}, p.Amount },
	}, read, in)
}

type keyRow struct {
	Row       string `csv:"row" json:"row"`
	ClientID  string `csv:"client_id" json:"client_id"`
	IdemKey   string `csv:"idem_key" json:"idem_key"`
	Status    string `csv:"status" json:"status"`
	CreatedAt string `csv:"created_at" json:"created_at"`
}

// Keys shows an export of idempotency keys.
func (v View) Keys(ctx context.Context, read reconcile.Reader[reconcile.Key], in reconcile.Input) error {
	return show(ctx, v, kind[reconcile.Key, keyRow]{
		noun: "key",
		shown: func(k *reconcile.Key, times *clock) keyRow {
			return keyRow{strconv.Itoa(k.Row), listing.Printable(k.ClientID), listing.Printable(k.IdemKey), keyStatus(k), times.show(k.CreatedAt)}
		},
		totalBy: []string{"status", "count"},
		group:   func(k *reconcile.Key) (group, reconcile.Money) { return group{status: keyStatus(k)}, reconcile.Money{} },
	}, read, in)
}

func keyStatus(k *reconcile.Key) string {
	if k.InProgress {
		return "in_progress"
	}
	return "completed"
}

func unlessZero(minor int64, currency reconcile.Currency) string {
	if minor == 0 {
		return ""
	}
	return reconcile.Money{Minor: minor, Currency: currency}.Number()
}

// clock writes times. It remembers the last, since rows come in runs of one.
type clock struct {
	zone *time.Location
	last reconcile.Instant
	text string
}

func (c *clock) show(at reconcile.Instant) string {
	if at == 0 {
		return ""
	}
	if at != c.last {
		c.last, c.text = at, at.In(c.zone).Format(time.RFC3339)
	}
	return c.text
}
