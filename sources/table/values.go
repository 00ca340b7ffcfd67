package table

import (
	"errors"
	"strconv"
	"strings"

	"reconcile/reconcile"
	"reconcile/reconcile/identifier"
	"reconcile/sources/internal/cell"
)

// row is the current row of one file. Its methods read fields from it, and
// keep the first fault in err, so that callers check once for the whole row.
type row struct {
	*binding
	rows    Rows
	control Control // nil without one
	cells   []string
	number  int
	err     error

	amounts     cell.Amounts
	times       cell.Times
	clock, zone *field

	width, lastUsed int
	ending          ending
	totals          totals
}

var errEmpty = errors.New("the cell is empty")

func (r *row) fail(f *field, cause error) {
	for _, at := range f.columns {
		if len(f.columns) == 1 || trim(r.cells[at]) != "" {
			r.failAt(at, cause)
		}
	}
	if r.err == nil {
		r.err = &reconcile.InputError{Row: r.number, Column: f.name, Cause: cause}
	}
}

func (r *row) failAt(column int, cause error) {
	if r.err != nil {
		return
	}
	name := strconv.Itoa(column + 1)
	if title := trim(r.header[column]); r.hasHeader() && title != "" {
		name = strings.Trim(reconcile.Quote(title), `"`)
	}
	r.err = &reconcile.InputError{Row: r.number, Column: name, Cause: cause}
}

func trim(text string) string {
	if isTrimmed(text) {
		return text
	}
	return strings.TrimSpace(text)
}

// isTrimmed is a quick test that text starts and ends in visible ASCII.
func isTrimmed(text string) bool {
	return text == "" || int8(text[0]) > ' ' && int8(text[len(text)-1]) > ' '
}

// raw returns a field's first filled cell or else its constant, maybe with padding.
func (r *row) raw(f *field) string {
	if f.only >= 0 {
		return r.cells[f.only]
	}
	return r.firstOf(f)
}

func (r *row) firstOf(f *field) string {
	for _, at := range f.columns {
		if text := trim(r.cells[at]); text != "" {
			return text
		}
	}
	return f.constant
}

func (r *row) text(f *field) string {
	if f.only >= 0 && isTrimmed(r.cells[f.only]) {
		return r.cells[f.only]
	}
	return r.firstOf(f)
}

// id reads an identifier that every row must have.
func (r *row) id(f *field) string {
	id, err := identifier.Clean(r.raw(f))
	if err != nil {
		r.fail(f, err)
	} else if id == "" {
		r.fail(f, errEmpty)
	}
	return id
}

func (r *row) optionalID(f *field) string {
	text := r.raw(f)
	if text == "" {
		return ""
	}
	id, err := identifier.Optional(text)
	if err != nil {
		r.fail(f, err)
	}
	return id
}

// reference reads a reference, through the pattern if there is one.
func (r *row) reference(f *field, pattern Pattern) (reference string, fits bool) {
	text := r.raw(f)
	if pattern != nil {
		found, ok := pattern(trim(text))
		if !ok {
			// A reference that a spreadsheet spoiled must not pass for other text.
			if err := identifier.Damage(trim(text)); err != nil {
				r.fail(f, err)
			}
			return "", false
		}
		text = found
	}
	reference, err := identifier.Reference(text)
	if err != nil {
		r.fail(f, err)
	}
	return reference, true
}

func (r *row) currency(f *field) reconcile.Currency {
	currency, err := reconcile.ParseCurrency(r.text(f))
	if err != nil {
		r.fail(f, err)
	}
	return currency
}

// isBlank recognises how exports write an amount or time that is not there.
func isBlank(text string) bool {
	return text == "" || text == "-" || text == `\N` || text == "NULL" || text == "null"
}

// amount returns a field in minor units, and whether its cell is filled.
func (r *row) amount(f *field, currency reconcile.Currency) (minor int64, filled bool) {
	text := r.text(f)
	if isBlank(text) {
		return 0, false
	}
	minor, err := r.amounts.Parse(text, currency)
	if err != nil {
		r.fail(f, err)
	}
	return minor, true
}

// instant reads a date, with its time of day and zone if they have columns of their own.
func (r *row) instant(f *field) reconcile.Instant {
	text := r.text(f)
	if isBlank(text) {
		return 0
	}
	if r.clock.present() || r.zone.present() {
		text = trim(text + " " + r.text(r.clock) + " " + r.text(r.zone))
	}
	instant, err := r.times.Parse(text)
	if err != nil {
		r.fail(f, err)
	}
	return instant
}
