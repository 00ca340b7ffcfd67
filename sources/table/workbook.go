package table

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"reconcile/reconcile"
)

const (
	// MaxWorkbook is the most bytes that an .xlsx file may have. It is held in memory.
	MaxWorkbook = 256 << 20

	maxUnpackedWorkbook = 2 << 30
	maxXMLDepth         = 64
	exactDigits         = 15 // what a spreadsheet keeps of a number
)

// Workbook is the rows of one sheet of an .xlsx file.
type Workbook struct {
	file  *excelize.File
	sheet string
	// stored gives cells as they are kept, since a display format may round an
	// amount. shown runs beside it only if a format adds leading zeros.
	stored, shown *excelize.Rows
	cells         []string
	shownCells    []string
	row           int
	peeked        bool
	from1904      bool

	width   int
	mark    string
	mending map[int]func(column int, text string) (string, error)
	isText  map[int]bool
	// hasLongNumber is set if any cell is a whole number past exactDigits. Only then
	// is a cell's type asked for, at which excelize loads the whole sheet.
	hasLongNumber bool
}

// OpenWorkbook opens the named sheet or, with no name, the only one that has rows.
func OpenWorkbook(data []byte, sheet string) (*Workbook, error) {
	w := &Workbook{sheet: sheet, isText: map[int]bool{}}
	err := w.checkSheets(data)
	if err != nil {
		return nil, err
	}
	if w.file, err = excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxUnpackedWorkbook}); err != nil {
		return nil, fmt.Errorf("the workbook cannot be opened: %w", err)
	}
	if err := w.start(); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// checkSheets refuses broken XML, at which excelize would stop as if the sheet had ended.
func (w *Workbook) checkSheets(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return fmt.Errorf("the workbook is damaged or cut off: %w", err)
	}
	room := uint64(min(maxUnpackedWorkbook, UnpackedLimit(int64(len(data)))))
	for _, member := range archive.File {
		if member.UncompressedSize64 > room {
			return errors.New("the workbook is past the limit on unpacked size")
		}
		room -= member.UncompressedSize64
	}
	for _, member := range archive.File {
		if name := strings.ToLower(member.Name); strings.HasSuffix(name, ".xml") && strings.Contains(name, "worksheets") {
			if err := w.checkXML(member); err != nil {
				return fmt.Errorf("the workbook is damaged: %s", reconcile.Quote(err.Error()))
			}
		}
	}
	return nil
}

// UnpackedLimit is the most bytes that a packed file of the given size may unpack to.
func UnpackedLimit(packedSize int64) int64 { return max(64<<20, 200*packedSize) }

func (w *Workbook) checkXML(member *zip.File) error {
	text, err := member.Open()
	if err != nil {
		return err
	}
	defer text.Close()
	decoder := xml.NewDecoder(text)
	inNumber := false
	for depth := 0; depth <= maxXMLDepth; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; token.Name.Local == "c" {
				inNumber = !slices.ContainsFunc(token.Attr, func(a xml.Attr) bool { return a.Name.Local == "t" && a.Value != "n" })
			}
		case xml.CharData:
			if inNumber && (len(token) > exactDigits && allDigits(string(token)) || bytes.ContainsRune(token, '+')) { // also 1E+18
				w.hasLongNumber = true
			}
		case xml.EndElement:
			depth--
		}
	}
	return fmt.Errorf("XML past the limit of %d levels", maxXMLDepth)
}

func (w *Workbook) start() error {
	names := w.file.GetSheetList()
	if w.sheet == "" && len(names) > 1 {
		names = slices.DeleteFunc(names, w.isEmpty)
	}
	if w.sheet == "" && len(names) == 1 {
		w.sheet = names[0]
	}
	if !slices.Contains(names, w.sheet) {
		return fmt.Errorf("set `sheet` to the one to read of the workbook's %d: %s", len(names), reconcile.Quote(strings.Join(names, ", ")))
	}
	properties, err := w.file.GetWorkbookProps()
	if err != nil {
		return err
	}
	w.from1904 = properties.Date1904 != nil && *properties.Date1904
	if w.stored, err = w.file.Rows(w.sheet); err != nil || w.file.Styles == nil || w.file.Styles.NumFmts == nil {
		return err
	}
	for _, format := range w.file.Styles.NumFmts.NumFmt {
		if format != nil && len(format.FormatCode) > 1 && strings.Trim(format.FormatCode, "0") == "" {
			w.shown, err = w.file.Rows(w.sheet)
			break
		}
	}
	return err
}

func (w *Workbook) isEmpty(sheet string) bool {
	rows, err := w.file.Rows(sheet)
	if err != nil {
		return false
	}
	defer rows.Close()
	for rows.Next() {
		if cells, err := rows.Columns(); err != nil || firstFilled(cells) != "" {
			return false
		}
	}
	return true
}

// Close removes the workbook's temporary files.
func (w *Workbook) Close() (err error) {
	for _, rows := range []*excelize.Rows{w.stored, w.shown} {
		if rows != nil {
			err = errors.Join(err, rows.Close())
		}
	}
	return errors.Join(err, w.file.Close())
}

// Row implements [Rows].
func (w *Workbook) Row() int { return w.row }

// SkipLine implements [Rows].
func (w *Workbook) SkipLine() { w.peeked = false }

// Unterminated implements [Rows]. A workbook that is cut off does not open.
func (w *Workbook) Unterminated() bool { return false }

func (w *Workbook) peek(byte) (cells []string, err error) {
	if w.peeked {
		return w.cells, nil
	}
	if !w.stored.Next() {
		if err := w.stored.Error(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}
	w.row++
	w.peeked = true
	if w.cells, err = w.stored.Columns(excelize.Options{RawCellValue: true}); err == nil && w.shown != nil && w.shown.Next() {
		w.shownCells, err = w.shown.Columns()
	}
	return w.cells, err
}

// Next implements [Rows], spelling numbers and dates as a text file would.
func (w *Workbook) Next() ([]string, error) {
	cells, err := w.peek(0)
	if w.peeked = false; err != nil || w.width == 0 {
		return cells, err
	}
	// Cells keep their columns, so a row can neither be short nor slide.
	cells = append(cells, make([]string, max(w.width-len(cells), 0))...)[:w.width]
	for column, text := range cells {
		if mend := w.mending[column]; mend != nil && text != "" {
			if cells[column], err = mend(column, text); err != nil {
				return nil, err
			}
		}
	}
	return cells, nil
}

func (w *Workbook) use(b *binding) {
	w.width, w.mark = max(len(b.header), 1), b.DecimalMark
	w.mending = map[int]func(int, string) (string, error){}
	for name, f := range b.fields {
		for _, column := range f.columns {
			switch {
			case slices.Contains(amountFields, name):
				w.mending[column] = w.amount
			case name == "occurred_at" || name == "created_at" || name == "time":
				w.mending[column] = w.date
			default:
				w.mending[column] = w.identifier
			}
		}
	}
}

// amount drops the noise of binary fractions: 19.99 is kept as 19.989999999999998.
// The float is the spreadsheet's, and only its digits go on.
func (w *Workbook) amount(_ int, text string) (string, error) {
	if value, err := strconv.ParseFloat(text, 64); err == nil && (len(text) > exactDigits || strings.ContainsAny(text, "eE")) {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', exactDigits-1, 64), 64)
		text = strconv.FormatFloat(value, 'f', -1, 64)
	}
	// Text such as 1.500 is no stored number, which never ends in a needless zero.
	if whole, fraction, ok := strings.Cut(text, "."); ok && w.mark == "," && allDigits(strings.TrimPrefix(whole, "-")+fraction) &&
		(len(fraction) != 3 || fraction[2] != '0') {
		text = whole + "," + fraction
	}
	return text, nil
}

// date spells out a count of days, or a fraction of one.
func (w *Workbook) date(_ int, text string) (string, error) {
	days, err := strconv.ParseFloat(text, 64)
	whole, _, _ := strings.Cut(text, ".")
	switch {
	case err != nil:
		return text, nil //nolint:nilerr // the cell is text, and is read as such
	case days >= 0 && days < 1 && len(whole) == 1:
		return time.Unix(int64(days*24*3600+0.5), 0).UTC().Format(time.TimeOnly), nil
	case len(whole) != 5 || !allDigits(whole):
		return text, nil
	}
	moment, err := excelize.ExcelDateToTime(days, w.from1904)
	return strings.TrimSuffix(moment.Round(time.Second).Format(time.DateTime), " 00:00:00"), err
}

// identifier restores zeros that only a format shows, and refuses a number
// whose last digits the spreadsheet has replaced by zeros.
func (w *Workbook) identifier(column int, text string) (string, error) {
	switch {
	case !allDigits(text):
	case w.hasLongNumber && len(text) > exactDigits && len(strings.TrimRight(text, "0")) <= exactDigits && !w.isText[column]:
		name, err := excelize.CoordinatesToCellName(column+1, w.row)
		if err != nil {
			return "", err
		}
		kind, err := w.file.GetCellType(w.sheet, name)
		if err == nil && (kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber) {
			err = fmt.Errorf("cell %s is a number, of which a spreadsheet keeps only %d digits: format the column as text and fill it again", name, exactDigits)
		}
		w.isText[column] = true
		return text, err
	case column < len(w.shownCells) && allDigits(w.shownCells[column]) && strings.HasSuffix(w.shownCells[column], text):
		return w.shownCells[column], nil
	}
	return text, nil
}

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
