package table

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"reconcile/reconcile"
	"reconcile/sources/internal/delimited"
)

// Rows is a table's cells, from delimited text or a workbook.
type Rows interface {
	// Next returns the next row, or io.EOF. Clone the slice, and each string, to keep it.
	Next() ([]string, error)
	// Row is the number, from 1, of the row last read or peeked at.
	Row() int
	// SkipLine drops the row just peeked at.
	SkipLine()
	// Unterminated reports whether the file could have been cut in the last row.
	Unterminated() bool

	peek(delimiter byte) ([]string, error)
	// use says how the rows from the header on will be read.
	use(b *binding)
}

// Reader reads a table from top to bottom, by the rules of [reconcile.Reader].
type Reader[Row any] func(rows Rows, emit func(*Row) error) (reconcile.Proof, error)

// Text returns the rows of delimited text in UTF-8.
// For borrows, see [reconcile.Input].
func Text(text io.Reader, borrows bool) Rows { return textRows{delimited.NewScanner(text), borrows} }

type textRows struct {
	*delimited.Scanner
	borrows bool
}

func (t textRows) peek(delimiter byte) ([]string, error) {
	t.Delimiter = delimiter
	return t.Peek()
}

func (t textRows) use(b *binding) {
	t.Delimiter = b.delimiter
	t.Reuse = t.borrows && (b.preset == nil || b.preset.NewControl == nil) // a control may keep cells
	for _, used := range b.used {
		t.Unused = append(t.Unused, !used)
	}
}

// open finds the header, and returns a row that stands just below it.
func open(rows Rows, plans ...*plan) (*row, error) {
	b, err := findHeader(rows, plans)
	if err != nil {
		return nil, err
	}
	if _, err = rows.peek(b.delimiter); err == nil && b.hasHeader() {
		_, err = rows.Next()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, &reconcile.InputError{Row: rows.Row(), Cause: err}
	}
	if b.hasHeader() && rows.Unterminated() && b.endsInPartOfAName() {
		return nil, &reconcile.InputError{Row: b.row, Cause: errors.New("the file ends inside its header: it is cut off")}
	}
	rows.use(b)
	r := &row{binding: b, rows: rows, amounts: b.amounts, times: b.times, clock: b.fields["time"], zone: b.fields["zone"]}
	r.amounts.PointLikely = b.delimiter == ','
	r.lastUsed = len(b.used) - 1
	for r.lastUsed > 0 && !b.used[r.lastUsed] {
		r.lastUsed--
	}
	r.ending = b.ending()
	return r, nil
}

// each fills a record from every row of data, and emits it.
func each[Record any](r *row, fill func(*Record), emit func(*Record) error) error {
	var record Record
	for {
		cells, err := r.rows.Next()
		r.cells, r.number = cells, r.rows.Row()
		if err != nil {
			if errors.Is(err, io.EOF) {
				return r.finishTotals()
			}
			return &reconcile.InputError{Row: r.number, Cause: err}
		}
		if r.isData() {
			if len(cells) != r.width {
				r.checkWidth()
			}
			if r.err == nil {
				if r.ending.measure != nil {
					r.checkEnding()
				}
				fill(&record)
			}
			if r.err == nil {
				if err := emit(&record); err != nil {
					return err
				}
			} else if r.repeatsHeader() {
				r.err = nil
			}
		}
		if r.err != nil {
			return r.err
		}
	}
}

func (r *row) isData() bool {
	first := r.cells[0]
	if first == "" || !isTrimmed(first) {
		first = firstFilled(r.cells)
	}
	switch {
	case first == "" || first == "\x1a" || r.SkipRows != "" && r.skip.MatchString(first):
		return false
	case r.isTotal(first):
		r.takeTotal()
		return false
	case r.control != nil:
		data, err := r.control.Row(r.cells)
		if err != nil && !r.repeatsHeader() {
			r.err = &reconcile.InputError{Row: r.number, Cause: err}
		}
		return data && err == nil
	}
	return true
}

// repeatsHeader recognises the header again, as where exports were joined.
func (r *row) repeatsHeader() bool {
	return r.hasHeader() && slices.EqualFunc(r.cells, r.header, func(a, b string) bool { return fold(a) == fold(b) })
}

// checkWidth refuses a row whose cells may have slid into the wrong columns.
// Every row may end in a spare delimiter, or stop short of unused columns.
func (r *row) checkWidth() {
	size, want := len(r.cells), len(r.header)
	var cause string
	switch {
	case size <= r.lastUsed || size < want && r.rows.Unterminated():
		cause = "the file may be cut off; if this is a footer, name it in `skip_rows`"
	case size > want && (r.width != 0 || firstFilled(r.cells[want:]) != ""):
		cause = "a cell that holds the delimiter must be in quotes"
	default:
		if r.width == 0 {
			r.width = max(size, want)
		}
		return
	}
	r.err = &reconcile.InputError{Row: r.number, Cause: fmt.Errorf("the row has %d cells, not %d: %s", size, want, cause)}
}
