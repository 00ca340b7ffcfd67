// Package delimited splits CSV and its kin into cells, with no allocation for
// each row: cells are substrings of one string for each large chunk of input.
//
// It reads all that RFC 4180 allows. It also takes spaces around a quoted
// cell, a quote inside an unquoted one, and lines that end in a bare CR.
package delimited

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"
)

// MaxRow is the most bytes that a row may have, over all its lines.
const MaxRow = 1 << 20

const chunkSize = 128 << 10

var (
	errNeedMore   = errors.New("the row goes on past the chunk")
	errLongRow    = fmt.Errorf("the row is past the limit of %d MiB, or a quote in it is never closed", MaxRow>>20)
	errOpenQuote  = errors.New("a quote is never closed: the file may be cut off")
	errAfterQuote = errors.New("text follows a closing quote: a quote inside a cell must be doubled")
)

// Scanner reads rows from a stream of text.
type Scanner struct {
	// Delimiter parts the cells. It may change between rows.
	Delimiter byte
	// Unused marks columns whose doubled quotes need not be undone.
	Unused []bool
	// Reuse lets each row overwrite the strings of those read since it was set.
	Reuse bool

	source       io.Reader
	buffer       []byte
	text         string // read, but not yet consumed
	atEnd        bool
	newline      byte
	linesRead    int
	row          int
	unterminated bool
	cells        []string
	pause        int // rows to go before splitLikeLast is tried again
}

// NewScanner returns a Scanner for comma-separated text.
func NewScanner(source io.Reader) *Scanner { return &Scanner{Delimiter: ',', source: source} }

// Row returns the line, from 1, on which the row last read or peeked at starts.
func (s *Scanner) Row() int { return s.row }

// Unterminated reports whether the text ended in the last row, with no line break.
func (s *Scanner) Unterminated() bool { return s.unterminated }

// Next returns the next row, or [io.EOF]. The slice is reused, but without
// Reuse the strings stay valid. An empty line is a row of one empty cell.
func (s *Scanner) Next() ([]string, error) {
	for {
		s.row = s.linesRead + 1
		size, lines, err := s.split(s.text)
		if err == nil {
			s.text, s.linesRead = s.text[size:], s.linesRead+lines
			return s.cells, nil
		}
		if !errors.Is(err, errNeedMore) {
			return nil, err
		}
		if err := s.fill(); err != nil {
			return nil, err
		}
	}
}

// Peek is Next without moving on. It serves to find a header, so a row whose
// quotes are wrong for this delimiter is not an error, but has no cells.
func (s *Scanner) Peek() ([]string, error) {
	for {
		s.row = s.linesRead + 1
		switch _, _, err := s.split(s.text); {
		case err == nil:
			return s.cells, nil
		case errors.Is(err, io.EOF):
			return nil, err
		case !errors.Is(err, errNeedMore), len(s.text) > MaxRow && strings.IndexByte(s.text, s.newline) >= 0:
			return nil, nil
		}
		if err := s.fill(); err != nil {
			return nil, err
		}
	}
}

// SkipLine drops the first line of the row just peeked at, whatever its quotes.
func (s *Scanner) SkipLine() {
	_, s.text, _ = strings.Cut(s.text, string(s.newline))
	s.linesRead++
}

func (s *Scanner) fill() error {
	if len(s.text) > MaxRow {
		return errLongRow
	}
	if size := len(s.text) + chunkSize; len(s.buffer) < size {
		s.buffer = make([]byte, size+chunkSize/8)
	}
	size := copy(s.buffer, s.text)
	// Not io.ReadFull, which would pass off a cut-off archive as a short read.
	for size < len(s.buffer) && !s.atEnd {
		n, err := s.source.Read(s.buffer[size:])
		size += n
		if s.atEnd = errors.Is(err, io.EOF); err != nil && !s.atEnd {
			return err
		}
	}
	if s.text = unsafe.String(&s.buffer[0], size); !s.Reuse {
		s.text = strings.Clone(s.text)
	}
	if s.newline == 0 {
		s.newline = '\n'
		if strings.Count(s.text, "\r") > 2*strings.Count(s.text, "\n")+1 || !strings.Contains(s.text, "\n") && s.atEnd {
			s.newline = '\r'
		}
	}
	return nil
}

// lineEnd returns where the line that holds text[from] ends.
func (s *Scanner) lineEnd(text string, from int) (int, error) {
	switch end := strings.IndexByte(text[from:], s.newline); {
	case end >= 0:
		return from + end, nil
	case !s.atEnd:
		return 0, errNeedMore
	case text == "":
		return 0, io.EOF
	}
	return len(text), nil
}

// split cuts the first row of text into s.cells, and returns its bytes and lines.
func (s *Scanner) split(text string) (size, lines int, err error) {
	end, err := s.lineEnd(text, 0)
	if err != nil {
		return 0, 0, err
	}
	if s.pause--; s.pause < 0 && end < len(text) && end <= MaxRow {
		if s.splitLikeLast(strings.TrimSuffix(text[:end], "\r")) {
			s.unterminated = false
			return end + 1, 1, nil
		}
		s.pause = min(s.linesRead, 16)
	}
	cells, delimiter := s.cells[:0], s.Delimiter
	lines = 1
	for at := 0; ; at++ {
		open := at
		for open < end && text[open] == ' ' {
			open++
		}
		if open == end || text[open] != '"' {
			length := strings.IndexByte(text[at:end], delimiter)
			if length < 0 {
				cells = append(cells, strings.TrimSuffix(text[at:end], "\r"))
				break
			}
			cells = append(cells, text[at:at+length])
			at += length
			continue
		}

		closing, escaped := closingQuote(text, open+1)
		if closing < 0 {
			if s.atEnd {
				return 0, 0, errOpenQuote
			}
			return 0, 0, errNeedMore
		}
		cell := text[open+1 : closing]
		if closing > end {
			lines += strings.Count(cell, string(s.newline))
			if end, err = s.lineEnd(text, closing); err != nil {
				return 0, 0, err
			}
		}
		if escaped && (len(cells) >= len(s.Unused) || !s.Unused[len(cells)]) {
			cell = strings.ReplaceAll(cell, `""`, `"`)
		}
		cells = append(cells, cell)
		for at = closing + 1; at < end && text[at] != delimiter; at++ {
			if text[at] != ' ' && text[at] != '\r' {
				return 0, 0, errAfterQuote
			}
		}
		if at == end {
			break
		}
	}
	if end > MaxRow {
		return 0, 0, errLongRow
	}
	s.cells, s.unterminated = cells, end == len(text)
	return min(end+1, len(text)), lines, nil
}

// splitLikeLast is the quick way for a simple line with as many cells as the
// last. Most cells are as long as the one above, so it looks there first for
// their end. Counting proves the guesses: no other delimiter or quote is left.
func (s *Scanner) splitLikeLast(line string) bool {
	cells, delimiter := s.cells, s.Delimiter
	if strings.Count(line, string([]byte{delimiter})) != len(cells)-1 {
		return false
	}
	quotes, rest := 0, line
	for i := range cells {
		size := len(cells[i])
		quoted := rest != "" && rest[0] == '"'
		if quoted {
			size += 2
		}
		if i == len(cells)-1 {
			size = len(rest)
		} else if size >= len(rest) || rest[size] != delimiter {
			if size = strings.IndexByte(rest, delimiter); size < 0 {
				return false
			}
		}
		cell := rest[:size]
		if quoted {
			if size < 2 || cell[size-1] != '"' {
				return false
			}
			cell, quotes = cell[1:size-1], quotes+2
		}
		cells[i], rest = cell, rest[min(size+1, len(rest)):]
	}
	return strings.Count(line, `"`) == quotes
}

// closingQuote finds the first quote from text[at] on that is not doubled.
func closingQuote(text string, at int) (closing int, escaped bool) {
	for {
		length := strings.IndexByte(text[at:], '"')
		if length < 0 {
			return -1, false
		}
		at += length
		if at+1 == len(text) || text[at+1] != '"' {
			return at, escaped
		}
		at, escaped = at+2, true
	}
}
