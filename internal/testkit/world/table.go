package world

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// table is a kind of file.
type table struct {
	name    string
	columns []string
}

var (
	paymentsTable = &table{"payments", strings.Fields("payment_id client_id idem_key reference order_id rail amount refunded_amount currency status created_at")}
	keysTable     = &table{"keys", strings.Fields("client_id idem_key request_hash status response created_at")}
	networkTable  = &table{"network", strings.Fields("line_id reference type status amount fee currency occurred_at")}
	bankTable     = &table{"bank", strings.Fields("line_id reference type amount currency occurred_at")}
)

// mappedNames leaves out the columns that are never read.
var mappedNames = map[string]string{
	"payment_id": "Charge No", "client_id": "Customer", "idem_key": "Request Token", "reference": "UTR", "order_id": "Basket",
	"rail": "Method", "amount": "Gross", "refunded_amount": "Given Back", "currency": "Ccy", "status": "Outcome",
	"created_at": "Started", "line_id": "Entry No", "type": "Movement", "fee": "MDR", "occurred_at": "Posted",
}

// path is where the table is kept. The ledger's tables have no rail.
func (t *table) path(rail, date string) string {
	if rail == "" {
		return "exports/" + t.name + "-" + date + ".csv"
	}
	return "inbox/" + rail + "-" + t.name + "-" + date + ".csv"
}

func (t *table) settings(rail string, mapped bool) string {
	date := "{date}"
	if rail != "" {
		date += "*"
	}
	settings := fmt.Sprintf("files: %q", t.path(rail, date))
	if !mapped {
		return settings
	}
	var pairs []string
	for _, column := range t.columns {
		if theirs, ok := mappedNames[column]; ok {
			pairs = append(pairs, column+": "+theirs)
		}
	}
	return settings + ", date_format: DD/MM/YYYY, columns: {" + strings.Join(pairs, ", ") + "}"
}

// sheet is a file being written. A cell's text is appended to row and then ended.
type sheet struct {
	file   *os.File
	out    *bufio.Writer
	row    []byte
	mapped bool
	start  string         // what comes before a row's first cell
	gap    string         // what comes after a cell
	dates  map[int]string // by day, as a time starts
}

func (w World) createSheet(dir string, t *table, rail string, day int) (*sheet, error) {
	path := filepath.Join(dir, t.path(rail, w.Date(day)))
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	s := &sheet{file: file, out: bufio.NewWriterSize(file, 256<<10), mapped: w.Mapped, gap: ",", dates: map[int]string{}}
	layout := "2006-01-02T"
	if w.Mapped {
		s.start, s.gap, layout = `"`, `";"`, "02/01/2006 "
	}
	for earlier := day - w.reach(); earlier <= day; earlier++ {
		s.dates[earlier] = firstDate.AddDate(0, 0, earlier).Format(layout)
	}
	s.row = append(s.row, s.start...)
	for _, column := range t.columns {
		if theirs, ok := mappedNames[column]; ok && w.Mapped {
			column = theirs
		}
		s.text(column)
	}
	s.endRow()
	return s, nil
}

// cell ends a cell, given the row with the cell's text appended.
func (s *sheet) cell(row []byte) { s.row = append(row, s.gap...) }

func (s *sheet) text(text string) { s.cell(append(s.row, text...)) }

func (s *sheet) number(prefix string, value uint64, width int) {
	s.cell(appendDigits(append(s.row, prefix...), value, width))
}

func (s *sheet) amount(paise int64) { s.cell(appendAmount(s.row, paise)) }

func appendAmount(text []byte, paise int64) []byte {
	return appendDigits(append(strconv.AppendInt(text, paise/100, 10), '.'), uint64(paise%100), 2)
}

func (s *sheet) time(day, second int) {
	row := append(s.row, s.dates[day]...)
	row = append(appendDigits(row, uint64(second/3600), 2), ':')
	row = append(appendDigits(row, uint64(second/60%60), 2), ':')
	row = appendDigits(row, uint64(second%60), 2)
	if !s.mapped {
		row = append(row, zoneOffset...)
	}
	s.cell(row)
}

func (s *sheet) endRow() {
	row := append(s.row[:len(s.row)-len(s.gap)], s.start...)
	_, _ = s.out.Write(append(row, '\n')) // Flush returns the error
	s.row = append(row[:0], s.start...)
}

func (s *sheet) close() error { return errors.Join(s.out.Flush(), s.file.Close()) }
