package statement

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"time"

	"reconcile/reconcile"
)

// MaxField is the most bytes in a line, a field with its continuations, or an
// XML element's text. The standards allow a few hundred.
const MaxField = 64 << 10

// Cut looks at what follows a slash. It reports whether a new record starts
// there, on the same line. It is shown at least [CutAhead] bytes, or all that
// is left of the line.
type Cut func(before, after []byte) bool

// CutAhead is how far a [Cut] can see.
const CutAhead = 256

// EachLine calls use with every line that is not blank, and its row. A line
// ends in LF, CRLF or CR, or where cut, if not nil, says. Transmission bytes
// around it are dropped.
func EachLine(text io.Reader, cut Cut, use func(line string, row int) error) error {
	row, next := 1, 1
	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, MaxField), MaxField)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		row = next
		for i, b := range data {
			switch {
			case b == '\r' && i+1 == len(data) && !atEOF:
				return 0, nil, nil
			case b == '\r' && i+1 < len(data) && data[i+1] == '\n':
				next++
				return i + 2, data[:i], nil
			case b == '\r' || b == '\n':
				next++
				return i + 1, data[:i], nil
			case b == '/' && cut != nil:
				after := data[i+1 : min(len(data), i+1+CutAhead)]
				if end := bytes.IndexAny(after, "\r\n"); end >= 0 {
					after = after[:end]
				} else if len(after) < CutAhead && !atEOF {
					return 0, nil, nil
				}
				if cut(data[:i], after) {
					return i + 1, data[:i+1], nil
				}
			}
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	for scanner.Scan() {
		line := strings.TrimFunc(scanner.Text(), isFraming)
		if strings.TrimSpace(line) == "" {
			continue
		}
		if err := use(line, row); err != nil {
			return err
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return Errorf(next, "", "the line is past the limit of %d bytes", MaxField)
	}
	return scanner.Err()
}

// isFraming is true of NUL, SOH, STX, ETX, EOT, Ctrl-Z and the byte-order mark.
func isFraming(r rune) bool { return r <= 4 || r == 0x1a || r == '\ufeff' }

// Digits returns how many digits text starts with.
func Digits(text string) int {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return i
		}
	}
	return len(text)
}

// ShortDate reads YYMMDD as a day from 1980 to 2079.
func ShortDate(text string) (reconcile.Date, bool) {
	if len(text) != 6 || Digits(text) != 6 {
		return 0, false
	}
	year := 2000 + int(text[0]-'0')*10 + int(text[1]-'0')
	if year >= 2080 {
		year -= 100
	}
	return DayOfYear(year, text[2:])
}

// DayOfYear reads four digits, MMDD. Banks that count thirty days to every
// month send 30 February, which is read as that month's last day.
func DayOfYear(year int, text string) (reconcile.Date, bool) {
	month, day := time.Month(text[0]-'0')*10+time.Month(text[1]-'0'), int(text[2]-'0')*10+int(text[3]-'0')
	if month < time.January || month > time.December || day < 1 || day > 31 {
		return 0, false
	}
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if day > 28 && date.Month() != month {
		date = date.AddDate(0, 0, -date.Day())
	}
	return reconcile.DateOf(date), true
}
