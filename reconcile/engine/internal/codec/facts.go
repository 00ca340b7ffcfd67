// Package codec has the bytes in which stores hold facts, and all else that a rail
// carries from one run to the next. A change to any of them needs a migration.
package codec

import (
	"encoding/binary"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/records"
)

// A record is the facts of one match key on one rail, one after another. A fact's
// first byte holds flags, and its second its type and status.
const isPayment = 1

// The other flags of a payment.
const (
	paymentGone = 2 << iota
	paymentFullyRefunded
	paymentHasChangedAt
	paymentHasCaptured
)

// The other flags of a line.
const (
	lineHasTime = 4 << iota
	lineHasNet  // and its batch
	lineHasBooking
	lineHasFee
	lineHasProviderID
	lineHasMore // its parent, its reason and its converted amount
)

// lineIsOut is in a line's second byte.
const lineIsOut = 1 << 7

// WasException may stand among a record's facts. It says only that other records,
// or earlier decisions, may bear on this one, so that it is never judged alone.
const WasException = "\x02"

func flagIf(flag byte, set bool) byte {
	if set {
		return flag
	}
	return 0
}

func appendHead(data []byte, flags, state byte, origin reconcile.Origin, row int, amount reconcile.Money) []byte {
	data = append(data, flags, state, byte(origin.Date), byte(origin.Date>>8), byte(amount.Currency), byte(amount.Currency>>8))
	data = binary.AppendUvarint(data, uint64(amount.Minor))
	data = binary.AppendUvarint(data, uint64(origin.File))
	return binary.AppendUvarint(data, uint64(row))
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

func appendMoney(data []byte, m reconcile.Money) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(data, uint64(m.Minor)), uint64(m.Currency))
}

// AppendPayment keeps all of a row but its reference and rail, which are its record's.
func AppendPayment(data []byte, p *reconcile.Payment, origin reconcile.Origin, gone bool) []byte {
	flags := isPayment | flagIf(paymentGone, gone) | flagIf(paymentFullyRefunded, p.FullyRefunded) |
		flagIf(paymentHasChangedAt, p.ChangedAt != 0) | flagIf(paymentHasCaptured, p.HasCaptured)
	data = appendHead(data, flags, byte(p.Status), origin, p.Row, p.Amount)
	data = binary.AppendUvarint(data, uint64(p.Refunded))
	data = binary.AppendUvarint(data, uint64(p.CreatedAt))
	data = appendText(appendText(appendText(appendText(data, p.ID), p.OrderID), p.ClientID), p.IdemKey)
	if p.ChangedAt != 0 {
		data = binary.AppendVarint(data, int64(p.ChangedAt-p.CreatedAt))
	}
	if p.HasCaptured {
		data = binary.AppendUvarint(data, uint64(p.Captured))
	}
	return data
}

// AppendLine keeps a line's time only where it must stand in for an id.
func AppendLine(data []byte, l *reconcile.Line, origin reconcile.Origin, source uint8) []byte {
	flags := flagIf(lineHasTime, l.ID == "") | flagIf(lineHasBooking, l.Booking != 0) |
		flagIf(lineHasNet, l.Net.Currency != 0 || l.PayoutID != "") | flagIf(lineHasFee, l.Fee != 0) |
		flagIf(lineHasProviderID, l.ProviderID != "") |
		flagIf(lineHasMore, l.ParentID != "" || l.Reason != "" || l.Converted.Currency != 0)
	state := byte(l.Type)<<2 | byte(l.Status) | flagIf(lineIsOut, l.Direction == reconcile.Out)
	data = appendText(append(appendHead(data, flags, state, origin, l.Row, l.Amount), source), l.ID)
	if flags&lineHasTime != 0 {
		data = binary.AppendUvarint(data, uint64(l.OccurredAt))
	}
	if flags&lineHasBooking != 0 {
		data = binary.AppendUvarint(data, uint64(l.Booking))
	}
	if flags&lineHasNet != 0 {
		data = appendText(appendMoney(data, l.Net), l.PayoutID)
	}
	if flags&lineHasFee != 0 {
		data = binary.AppendVarint(data, l.Fee)
	}
	if flags&lineHasProviderID != 0 {
		data = appendText(data, l.ProviderID)
	}
	if flags&lineHasMore != 0 {
		data = appendMoney(appendText(appendText(data, l.ParentID), l.Reason), l.Converted)
	}
	return data
}

// Encode returns the record of some facts.
func Encode(f *reconcile.Facts) string {
	var data []byte
	for i := range f.Payments {
		p := &f.Payments[i]
		data = AppendPayment(data, &p.Payment, p.Origin, p.Gone)
	}
	for i := range f.Lines {
		l := &f.Lines[i]
		data = AppendLine(data, &l.Line, l.Origin, l.Source)
	}
	return string(data)
}

// Decode gives f the facts of a record, reusing its memory. Their strings point into the record.
func Decode(f *reconcile.Facts, record string) (wasException bool, err error) {
	f.Payments, f.Lines = f.Payments[:0], f.Lines[:0]
	return DecodeMore(f, record)
}

// DecodeMore adds the facts of a further piece of a record.
func DecodeMore(f *reconcile.Facts, piece string) (wasException bool, err error) {
	const headSize = 6
	d := decoder{data: piece}
	for d.more() {
		if d.data[d.at] == WasException[0] {
			wasException, d.at = true, d.at+1
			continue
		}
		head := d.take(headSize)
		if d.failed {
			break
		}
		amount := reconcile.Money{Minor: int64(d.number()), Currency: reconcile.Currency(head[4]) | reconcile.Currency(head[5])<<8}
		origin := reconcile.Origin{File: reconcile.FileVersion(d.number()), Date: reconcile.Date(head[2]) | reconcile.Date(head[3])<<8}
		row := int(d.number())
		if head[0]&isPayment != 0 {
			f.Payments = append(f.Payments, reconcile.PaymentRow{})
			p := &f.Payments[len(f.Payments)-1]
			p.Origin, p.Row, p.Amount = origin, row, amount
			d.payment(p, head[0], head[1])
		} else {
			f.Lines = append(f.Lines, reconcile.LineRow{})
			l := &f.Lines[len(f.Lines)-1]
			l.Origin, l.Row, l.Amount = origin, row, amount
			d.line(l, head[0], head[1])
		}
	}
	return wasException, d.err()
}

func (d *decoder) payment(p *reconcile.PaymentRow, flags, state byte) {
	p.Status, p.Gone, p.FullyRefunded = reconcile.PaymentStatus(state), flags&paymentGone != 0, flags&paymentFullyRefunded != 0
	p.Refunded, p.CreatedAt = int64(d.number()), reconcile.Instant(d.number())
	p.ID, p.OrderID, p.ClientID, p.IdemKey = d.text(), d.text(), d.text(), d.text()
	if flags&paymentHasChangedAt != 0 {
		p.ChangedAt = p.CreatedAt + reconcile.Instant(d.signed())
	}
	if flags&paymentHasCaptured != 0 {
		p.Captured, p.HasCaptured = int64(d.number()), true
	}
}

func (d *decoder) line(l *reconcile.LineRow, flags, state byte) {
	l.Type, l.Status = reconcile.LineType(state&^lineIsOut>>2), reconcile.LineStatus(state&3)
	if state&lineIsOut != 0 {
		l.Direction = reconcile.Out
	}
	l.Source, l.ID = uint8(d.number()), d.text()
	if flags&lineHasTime != 0 {
		l.OccurredAt = reconcile.Instant(d.number())
	}
	if flags&lineHasBooking != 0 {
		l.Booking = reconcile.Booking(d.number())
	}
	if flags&lineHasNet != 0 {
		l.Net, l.PayoutID = d.money(), d.text()
	}
	if flags&lineHasFee != 0 {
		l.Fee = d.signed()
	}
	if flags&lineHasProviderID != 0 {
		l.ProviderID = d.text()
	}
	if flags&lineHasMore != 0 {
		l.ParentID, l.Reason, l.Converted = d.text(), d.text(), d.money()
	}
}

// decoder keeps its first failure.
type decoder struct {
	data   string
	at     int
	failed bool
}

func (d *decoder) more() bool { return d.at < len(d.data) && !d.failed }

func (d *decoder) err() error {
	if d.failed {
		return records.ErrDamaged
	}
	return nil
}

func (d *decoder) number() uint64 {
	if d.at < len(d.data) && d.data[d.at] < 0x80 { // most are one byte
		d.at++
		return uint64(d.data[d.at-1])
	}
	value, rest, ok := records.Uvarint(d.data[d.at:])
	d.at, d.failed = len(d.data)-len(rest), d.failed || !ok
	return value
}

// signed undoes [binary.AppendVarint].
func (d *decoder) signed() int64 {
	zigzag := d.number()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (d *decoder) money() reconcile.Money {
	return reconcile.Money{Minor: int64(d.number()), Currency: reconcile.Currency(d.number())}
}

func (d *decoder) text() string { return d.take(d.number()) }

func (d *decoder) take(size uint64) string {
	if size > uint64(len(d.data)-d.at) {
		d.at, d.failed = len(d.data), true
		return ""
	}
	d.at += int(size)
	return d.data[d.at-int(size) : d.at]
}
