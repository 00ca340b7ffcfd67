package reconcile

import (
	"encoding/binary"
	"strings"

	"reconcile/internal/records"
)

// A record is all that is known of one subject on one rail: its facts, one
// after another, as this file encodes them. Stores hold these bytes.
//
// A subject is a reference. What has no reference gets a subject of its own,
// which starts with a mark that no reference can contain.
const (
	subjectMark      = "\x1f"
	unreferencedLine = subjectMark + "line "
	batchCharge      = subjectMark + "charge " // a fee or other line that counts only in a payout
	barePayment      = subjectMark + "payment "
	payoutBatch      = subjectMark + "batch "
	payoutCredit     = subjectMark + "credit "
	fileGap          = subjectMark + "gap "
)

// referenceOf returns the reference that a subject stands for, if it has one.
func referenceOf(subject string) string {
	if strings.HasPrefix(subject, subjectMark) {
		return ""
	}
	return subject
}

// Origin is where a fact was read.
type Origin struct {
	File FileVersion
	Date Date // the file's business date
}

// PaymentFact is a ledger row, as remembered.
type PaymentFact struct {
	Payment
	Origin
	Moved bool // the payment has another reference or rail now, or is gone
}

// LineFact is one sighting of a settlement line, as remembered.
type LineFact struct {
	Line
	Origin
	Source uint8 // its place in the book's list of sources
}

// A fact's first byte holds its kind and flags, and its second its type and status.
const (
	isPaymentFlag = 1 << iota
	movedFlag
	hasTimeFlag
	hasBatchFlag
	hasBookingFlag
)

func appendCommon(data []byte, flags, state byte, origin Origin, row int, amount Money) []byte {
	data = append(data, flags, state, byte(origin.Date), byte(origin.Date>>8), byte(amount.Currency), byte(amount.Currency>>8))
	data = binary.AppendUvarint(data, uint64(amount.Minor))
	data = binary.AppendUvarint(data, uint64(origin.File))
	return binary.AppendUvarint(data, uint64(row))
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

func appendPayment(data []byte, p *Payment, origin Origin, moved bool) []byte {
	flags := byte(isPaymentFlag)
	if moved {
		flags |= movedFlag
	}
	data = appendCommon(data, flags, byte(p.Status), origin, p.Row, p.Amount)
	data = binary.AppendUvarint(data, uint64(p.Refunded))
	data = binary.AppendUvarint(data, uint64(p.CreatedAt))
	return appendText(appendText(appendText(appendText(data, p.ID), p.OrderID), p.ClientID), p.IdemKey)
}

// appendLine keeps a line's time only where it must stand in for an id, and
// its batch only where payouts are proved.
func appendLine(data []byte, l *Line, origin Origin, source uint8, withBatch bool) []byte {
	var flags byte
	if l.ID == "" {
		flags |= hasTimeFlag
	}
	if withBatch {
		flags |= hasBatchFlag
	}
	if l.Booking != 0 {
		flags |= hasBookingFlag
	}
	data = appendCommon(data, flags, byte(l.Type)<<2|byte(l.Status), origin, l.Row, l.Amount)
	data = appendText(append(data, source), l.ID)
	if l.ID == "" {
		data = binary.AppendUvarint(data, uint64(l.OccurredAt))
	}
	if l.Booking != 0 {
		data = binary.AppendUvarint(data, uint64(l.Booking))
	}
	if withBatch {
		data = binary.AppendUvarint(data, uint64(l.Net.Minor))
		data = appendText(binary.AppendUvarint(data, uint64(l.Net.Currency)), l.PayoutID)
	}
	return data
}

// facts is a decoded record. Its strings point into the record.
type facts struct {
	payments []PaymentFact
	lines    []LineFact
}

func (f *facts) reset()     { f.payments, f.lines = f.payments[:0], f.lines[:0] }
func (f *facts) count() int { return len(f.payments) + len(f.lines) }

// stake is the amount that stands for the record in totals.
func (f *facts) stake() Money {
	switch {
	case len(f.payments) > 0:
		return f.payments[0].Amount
	case len(f.lines) > 0:
		return f.lines[0].Amount
	}
	return Money{}
}

func (f *facts) encode() string {
	var data []byte
	for i := range f.payments {
		p := &f.payments[i]
		data = appendPayment(data, &p.Payment, p.Origin, p.Moved)
	}
	for i := range f.lines {
		l := &f.lines[i]
		data = appendLine(data, &l.Line, l.Origin, l.Source, l.PayoutID != "")
	}
	return string(data)
}

// decode adds the facts of a record, or of a piece of one.
func (f *facts) decode(data string) error {
	d := decoder{data: data}
	for len(d.data) >= 6 {
		head := d.data[:6]
		d.data = d.data[6:]
		flags, state := head[0], head[1]
		amount := Money{int64(d.number()), Currency(head[4]) | Currency(head[5])<<8}
		origin := Origin{FileVersion(d.number()), Date(head[2]) | Date(head[3])<<8}
		row := int(d.number())
		if flags&isPaymentFlag != 0 {
			f.payments = append(f.payments, PaymentFact{})
			p := &f.payments[len(f.payments)-1]
			p.Origin, p.Row, p.Amount, p.Status, p.Moved = origin, row, amount, PaymentStatus(state), flags&movedFlag != 0
			p.Refunded, p.CreatedAt = int64(d.number()), Instant(d.number())
			p.ID, p.OrderID, p.ClientID, p.IdemKey = d.text(), d.text(), d.text(), d.text()
			continue
		}
		f.lines = append(f.lines, LineFact{})
		l := &f.lines[len(f.lines)-1]
		l.Origin, l.Row, l.Amount, l.Type, l.Status = origin, row, amount, LineType(state>>2), LineStatus(state&3)
		l.Source, l.ID = uint8(d.number()), d.text()
		if flags&hasTimeFlag != 0 {
			l.OccurredAt = Instant(d.number())
		}
		if flags&hasBookingFlag != 0 {
			l.Booking = Booking(d.number())
		}
		if flags&hasBatchFlag != 0 {
			l.Net, l.PayoutID = Money{int64(d.number()), Currency(d.number())}, d.text()
		}
	}
	if d.failed || d.data != "" {
		return records.ErrDamaged
	}
	return nil
}

type decoder struct {
	data   string
	failed bool
}

func (d *decoder) number() uint64 {
	value, rest, ok := records.Uvarint(d.data)
	d.data, d.failed = rest, d.failed || !ok
	return value
}

func (d *decoder) text() string {
	size := d.number()
	if size > uint64(len(d.data)) {
		d.data, d.failed = "", true
		return ""
	}
	text := d.data[:size]
	d.data = d.data[size:]
	return text
}
