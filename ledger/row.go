package ledger

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"reconcile/reconcile"
	"reconcile/reconcile/identifier"
)

// padding is the white space trimmed from every value.
const padding = " \t\r\n"

// row decodes a view's rows without allocating for each. It keeps the first fault.
type row struct {
	*view
	database *Database
	values   [][]byte
	fault    *reconcile.InputError
	arena    strings.Builder // only ever appended to, so its strings stay valid
}

func (r *row) payment(p *reconcile.Payment) error {
	*p = reconcile.Payment{
		ID:        r.identifier(paymentIDField),
		Reference: r.identifier(referenceField),
		ClientID:  r.identifier(clientIDField),
		IdemKey:   r.identifier(idemKeyField),
		OrderID:   r.identifier(orderIDField),
		Rail:      r.identifier(railField),
		CreatedAt: r.instant(createdAtField),
	}
	// As in an export. Clients and keys stay as they are, since rows are looked up by them.
	if identifier.IsPlaceholder(p.Reference) || reconcile.HoldsCard(p.Reference) {
		p.Reference = ""
	}
	if identifier.IsPlaceholder(p.OrderID) {
		p.OrderID = ""
	}
	if p.ID == "" {
		r.refuse(paymentIDField, errEmpty)
	}
	if r.values[changedAtField] != nil {
		p.ChangedAt = r.instant(changedAtField)
	}
	currency, err := reconcile.ParseCurrency(r.text(currencyField))
	r.refuse(currencyField, err)
	p.Amount = reconcile.Money{Minor: r.amount(amountField, currency), Currency: currency}
	if len(r.values[refundedField]) > 0 {
		p.Refunded = r.amount(refundedField, currency)
	}
	switch r.status() {
	case succeeded:
		p.Status = reconcile.Succeeded
	case refunded:
		p.MarkRefunded()
	case failed:
		p.Status = reconcile.Failed
	case pending:
		p.Status = reconcile.Pending
	}
	return r.verdict("payment", p.ID)
}

func (r *row) key(k *reconcile.Key) error {
	*k = reconcile.Key{
		KeyID:      reconcile.KeyID{ClientID: r.identifier(clientIDField), IdemKey: r.identifier(idemKeyField)},
		InProgress: r.status() == inProgress,
		CreatedAt:  r.instant(createdAtField),
	}
	if k.IdemKey == "" {
		r.refuse(idemKeyField, errEmpty)
	}
	if r.has(clientIDField) && r.values[clientIDField] == nil {
		r.refuse(clientIDField, errors.New("NULL equals nothing, so no payment could be found for it: use coalesce in both queries"))
	}
	return r.verdict("key", k.IdemKey)
}

var errEmpty = errors.New("the value is empty or NULL")

func (r *row) refuse(f field, cause error) {
	if cause != nil && r.fault == nil {
		r.fault = &reconcile.InputError{File: r.setting, Column: f.String(), Cause: cause}
	}
}

// verdict names a faulty row by its id, since a table has no row numbers.
func (r *row) verdict(kind, id string) error {
	if r.fault == nil {
		return nil
	}
	r.fault.Cause = fmt.Errorf("%s %s: %w", kind, reconcile.Quote(id), r.fault.Cause)
	return r.fault
}

// raw returns a value as the ledger has it, and nothing for NULL.
func (r *row) raw(f field) string {
	value := r.values[f]
	if free := r.arena.Cap() - r.arena.Len(); free < len(value) {
		// Small at first, since most look-ups return one row.
		size := min(max(2*r.arena.Cap(), 512), 64<<10)
		r.arena.Reset()
		r.arena.Grow(max(size, len(value)))
	}
	start := r.arena.Len()
	r.arena.Write(value)
	return r.arena.String()[start:]
}

func (r *row) text(f field) string { return trim(r.raw(f)) }

func trim(value string) string {
	if value == "" || value[0] > ' ' && value[len(value)-1] > ' ' {
		return value
	}
	return strings.Trim(value, padding)
}

func (r *row) identifier(f field) string {
	raw := r.raw(f)
	value := trim(raw)
	if value != "" && len(value) != len(raw) && (!r.is(f, pgtype.BPCharOID) || strings.TrimRight(raw, " ") != value) &&
		f != orderIDField && f != railField {
		r.database.padded.Store(true)
	}
	if len(value) > reconcile.MaxIdentifier {
		r.refuse(f, fmt.Errorf("%s is past the limit of %d bytes", reconcile.Quote(value), reconcile.MaxIdentifier))
	}
	return value
}

// status returns our word for the row's.
func (r *row) status() string {
	word := r.text(statusField)
	status, known := r.words.ours[word]
	if !known {
		r.refuse(statusField, fmt.Errorf("%s is not a known status: list it in %s", reconcile.Quote(word), r.words.setting))
	}
	return status
}

func (r *row) amount(f field, currency reconcile.Currency) int64 {
	decimals := currency.Decimals()
	if s := &r.database.settings; s.PaymentsSQL == "" || s.AmountUnits == "minor" {
		decimals = 0
	}
	text := r.text(f)
	minor, err := reconcile.ParseMinor(text, decimals)
	switch {
	case text == "":
		err = errEmpty
	case minor < 0:
		err = fmt.Errorf("%s is negative: return only payments, not refunds", reconcile.Quote(text))
	}
	r.refuse(f, err)
	return minor
}

// instant reads a binary timestamp: microseconds from 2000-01-01.
func (r *row) instant(f field) reconcile.Instant {
	const year2000 = 946_684_800
	if len(r.values[f]) != 8 {
		r.refuse(f, errEmpty)
		return 0
	}
	micros := int64(binary.BigEndian.Uint64(r.values[f]))
	if micros == math.MaxInt64 || micros == math.MinInt64 {
		r.refuse(f, errors.New("the time is infinite"))
		return 0
	}
	t := time.UnixMicro(micros + year2000*1e6).UTC()
	if zone := r.database.timestampsZone; r.types[f] == pgtype.TimestampOID && zone != time.UTC {
		year, month, day := t.Date()
		hour, minute, second := t.Clock()
		t = time.Date(year, month, day, hour, minute, second, 0, zone)
	}
	return reconcile.InstantOf(t)
}
