package bai2

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"reconcile/reconcile"
	"reconcile/sources/internal/statement"
)

// record is a record with its continuations, read field by field.
type record struct {
	code   string
	row    int
	count  int64    // how many records it is to a trailer: itself and its 88s
	pieces []string // one to a line, without the code and the closing slash
	broken []bool   // whether the piece filled its line, and so may end mid-word
	closed bool     // whether the last piece had its closing slash
	size   int
	next   int // the piece that the next field is in
}

// splitCode splits off a record code. It is empty if the line has none.
func splitCode(line string) (code, body string) {
	if text := strings.TrimLeft(line, " \t"); len(text) >= 3 && text[2] == ',' {
		switch text[:2] {
		case "01", "02", "03", "16", "49", "88", "98", "99":
			return text[:2], text[3:]
		}
	}
	return "", line
}

// recordShape is strict, since a detail's text may hold "12/16,50".
var recordShape = regexp.MustCompile(`^(01,[^,]*,[^,]*,\d{6},|02,[^,]*,[^,]*,\d?,\d{6},|03,[^,]+,([A-Z]{3})?[,/]|16,\d{3},\d*,|` +
	`(49|9[89],[+-]?\d*),[+-]?\d*,\d+ *(/|$))`)

// startsRecord finds the end of a record in a line that holds several.
func startsRecord(before, after []byte) bool {
	next := bytes.TrimLeft(after, " \t")
	if len(next) < 3 || next[2] != ',' {
		return false
	}
	if bytes.HasPrefix(next, []byte("88")) {
		inNumber := len(next) == len(after) && len(before) > 0 && before[len(before)-1]-'0' <= 9
		code, _ := splitCode(string(before))
		return !inNumber || code == "03"
	}
	return recordShape.Match(next)
}

func (r *record) start(code, body string, width, row int) {
	*r = record{code: code, row: row, count: 1, pieces: r.pieces[:0], broken: r.broken[:0]}
	r.add(body, width)
}

func (r *record) add(body string, width int) {
	const fullLine = 80
	text, closed := strings.CutSuffix(strings.TrimRight(body, " \t"), "/")
	r.pieces = append(r.pieces, text)
	r.broken = append(r.broken, !closed && width >= fullLine && len(text) == len(body))
	r.closed = closed
}

// extend adds an 88 record, or a line that was wrapped with no code at all.
func (r *record) extend(code, body string, width int) error {
	if r.size += width; r.size > statement.MaxField {
		return r.errorf("with its continuations it is past the limit of %d bytes", statement.MaxField)
	}
	last := len(r.pieces) - 1
	if code == "88" {
		r.count++
	} else if r.closed && r.code != "16" {
		return r.errorf("it is followed by %s, which is no record", reconcile.Quote(body))
	}
	if !r.closed && r.code != "16" && (code == "" || strings.HasSuffix(r.pieces[last], ",")) {
		body = r.pieces[last] + body // the line broke in mid-field
		r.pieces, r.broken = r.pieces[:last], r.broken[:last]
	}
	r.add(body, width)
	return nil
}

func (r *record) more() bool { return r.next < len(r.pieces) }

// field returns the next field. Those left off a record's end are empty.
func (r *record) field() string {
	if !r.more() {
		return ""
	}
	field, rest, found := strings.Cut(r.pieces[r.next], ",")
	if r.pieces[r.next] = rest; !found {
		r.next++
	}
	return strings.TrimSpace(field)
}

func (r *record) skip(fields int) {
	for ; fields > 0 && r.more(); fields-- {
		r.field()
	}
}

// skipFunds passes the funds type, and the fields that it brings with it.
func (r *record) skipFunds() error {
	switch funds := strings.ToUpper(r.field()); funds {
	case "", "Z", "0", "1", "2":
	case "V":
		r.skip(2)
	case "S":
		r.skip(3)
	case "D":
		text := r.field()
		pairs, err := strconv.ParseUint(text, 10, 16)
		if err != nil && text != "" {
			return r.errorf("%s is not a number of distributions", reconcile.Quote(text))
		}
		r.skip(2 * int(pairs))
	default:
		return r.errorf("the funds type %s is not 0, 1, 2, D, S, V or Z", reconcile.Quote(funds))
	}
	return nil
}

// text returns the rest of the record, a line to each piece.
func (r *record) text() string {
	if r.next == len(r.pieces)-1 {
		return r.pieces[r.next]
	}
	var text strings.Builder
	for i := r.next; i < len(r.pieces); i++ {
		text.WriteString(r.pieces[i])
		if !r.broken[i] {
			text.WriteByte('\n')
		}
	}
	return text.String()
}

func (r *record) errorf(format string, args ...any) error {
	return statement.Errorf(r.row, "record "+r.code, format, args...)
}
