// Package listing streams rows as a table, CSV or JSON. A row is a struct of
// strings with csv and json tags.
package listing

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/gocarina/gocsv"
)

// Style is how rows are written.
type Style int

// CSV is safe to open in a spreadsheet; JSON gives text exactly as it is.
const (
	Table Style = iota
	CSV
	JSON
)

// batchRows bounds memory. A table's columns are aligned batch by batch.
const batchRows = 2000

// Writer writes rows of one type. Close must be called.
type Writer[Row any] struct {
	out     *bufio.Writer
	cells   gocsv.CSVWriter // nil for JSON
	batch   []Row
	started bool
	// writing brings the result of the batch before, which is written while the
	// next is gathered.
	writing chan error
}

// New returns a Writer. A table shows only the named columns, or all if none is named.
func New[Row any](out io.Writer, style Style, tableColumns ...string) *Writer[Row] {
	w := &Writer[Row]{out: bufio.NewWriterSize(out, 1<<16)}
	switch style {
	case Table:
		w.cells = &tableCells{out: tabwriter.NewWriter(w.out, 0, 0, 2, ' ', 0), wanted: tableColumns}
	case CSV:
		w.cells = safeCells{csv.NewWriter(w.out)}
	case JSON:
	}
	return w
}

// Add writes a row.
func (w *Writer[Row]) Add(row Row) error {
	if w.batch = append(w.batch, row); len(w.batch) < batchRows {
		return nil
	}
	if err := w.wait(); err != nil {
		return err
	}
	rows, done := w.batch, make(chan error, 1)
	w.batch, w.writing = make([]Row, 0, batchRows), done
	go func() { done <- w.write(rows) }()
	return nil
}

func (w *Writer[Row]) wait() error {
	if w.writing == nil {
		return nil
	}
	err := <-w.writing
	w.writing = nil
	return err
}

// Close writes what is left. With no rows that is a header, or an empty array.
func (w *Writer[Row]) Close() error {
	err := w.wait()
	if err == nil {
		err = w.write(w.batch)
	}
	if w.cells == nil {
		end := "\n]\n"
		if !w.started {
			end = "[]\n"
		}
		_, _ = w.out.WriteString(end) // Flush reports a failure
	}
	return errors.Join(err, w.out.Flush())
}

// CloseAfter closes the Writer once its rows have been added without error, and
// returns whichever error there is.
func (w *Writer[Row]) CloseAfter(adding error) error {
	if adding != nil {
		return errors.Join(adding, w.wait())
	}
	return w.Close()
}

func (w *Writer[Row]) write(rows []Row) error {
	switch {
	case w.cells == nil:
		return w.writeJSON(rows)
	case w.started:
		return gocsv.MarshalCSVWithoutHeaders(rows, w.cells)
	}
	w.started = true
	return gocsv.MarshalCSV(rows, w.cells)
}

func (w *Writer[Row]) writeJSON(rows []Row) error {
	for _, row := range rows {
		text, err := json.Marshal(row)
		if err != nil {
			return err
		}
		before := ",\n"
		if !w.started {
			before, w.started = "[\n", true
		}
		if _, err := w.out.Write(append([]byte(before), text...)); err != nil {
			return err
		}
	}
	return nil
}

type safeCells struct{ *csv.Writer }

func (s safeCells) Write(row []string) error {
	for i := range row {
		row[i] = Cell(row[i])
	}
	return s.Writer.Write(row)
}

type tableCells struct {
	out    *tabwriter.Writer
	wanted []string
	places []int // of the wanted columns; found in the header
	err    error
}

func (t *tableCells) Write(row []string) error {
	header := t.places == nil
	if header {
		if len(t.wanted) == 0 {
			t.wanted = row
		}
		for _, name := range t.wanted {
			t.places = append(t.places, slices.Index(row, name))
		}
	}
	shown := make([]string, len(t.places))
	for i, place := range t.places {
		shown[i] = Printable(row[place])
	}
	line := strings.Join(shown, "\t") + "\n"
	if header {
		line = strings.ToUpper(line)
	}
	_, err := io.WriteString(t.out, line)
	return err
}

func (t *tableCells) Flush()       { t.err = t.out.Flush() }
func (t *tableCells) Error() error { return t.err }
