package statement

import (
	"reconcile/reconcile"
	"reconcile/reconcile/identifier"
)

// Kind is what a bank's codes say of an entry. With its direction, that gives
// the line's type.
type Kind uint8

// The codes of an ordinary payment say nothing that matters here.
const (
	Payment   Kind = iota
	Undoing        // a reversal, or a transfer sent back
	Dispute        // a direct debit, cheque or card payment taken back
	Charge         // the bank's own fee
	Unrelated      // interest, sweeps, loans: no shopper's money
)

var lineTypes = [...][2]reconcile.LineType{
	Payment:   {reconcile.In: reconcile.Debit, reconcile.Out: reconcile.Refund},
	Undoing:   {reconcile.In: reconcile.Reinstated, reconcile.Out: reconcile.Reversal},
	Dispute:   {reconcile.In: reconcile.Reinstated, reconcile.Out: reconcile.Chargeback},
	Charge:    {reconcile.In: reconcile.Fee, reconcile.Out: reconcile.Fee},
	Unrelated: {reconcile.In: reconcile.Other, reconcile.Out: reconcile.Other},
}

// Entry is one movement, as a reader found it.
type Entry struct {
	Reference string // from [File.Reference]
	Amount    reconcile.Money
	At        reconcile.Instant // zero if the bank gives only the day
	Row       int
	Day       reconcile.Date // of the booking; zero if unknown
	Kind      Kind
	Direction reconcile.Direction
	Status    reconcile.LineStatus
	Booking   reconcile.Booking
}

// Signed returns what the entry adds to the balance, in minor units.
func (e *Entry) Signed() int64 {
	if e.Direction == reconcile.Out {
		return -e.Amount.Minor
	}
	return e.Amount.Minor
}

// Reference picks an entry's reference: the first of its structured references
// that is one, or what the source's pattern finds in those or in the texts.
//
// Payers type these. One that cannot be stored counts as none, which puts the
// line before a person; refusing the file would let any payer stop the rail.
func (f *File) Reference(structured []string, texts ...string) string {
	if f.opts.Reference == nil {
		for _, text := range structured {
			if ref := usable(text); ref != "" {
				return ref
			}
		}
		return ""
	}
	for _, candidates := range [][]string{structured, texts} {
		for _, text := range candidates {
			if found, ok := f.opts.Reference(text); ok {
				if ref := usable(found); ref != "" {
					return ref
				}
			}
		}
	}
	return ""
}

func usable(text string) string {
	if ref, err := identifier.Reference(text); err == nil {
		return ref
	}
	return ""
}

// Emit hands on an entry of the selected account as a line. Lines of different
// scopes never share an id; see [File.lineID].
func (f *File) Emit(e *Entry, scope int64) error {
	kind := e.Kind
	if kind != Charge && (e.Amount.Minor == 0 && e.Status == reconcile.LineSettled || f.opts.Reference != nil && e.Reference == "") {
		kind = Unrelated
	}
	at := e.At
	if at == 0 && e.Day != 0 {
		if e.Day != f.lastDay {
			f.lastDay, f.dayStart = e.Day, reconcile.InstantOf(e.Day.At(0, f.opts.Zone))
		}
		at = f.dayStart
	}
	f.line = reconcile.Line{
		ID: f.lineID(e, scope), Reference: e.Reference, Type: lineTypes[kind][e.Direction], Status: e.Status,
		Direction: e.Direction, Amount: e.Amount, OccurredAt: at, Row: e.Row,
	}
	if f.line.ID != "" {
		f.line.Booking = e.Booking
	}
	return f.emit(&f.line)
}
