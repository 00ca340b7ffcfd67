package ledger

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"
)

// query builds one statement on a view. Values go as untyped text parameters,
// so PostgreSQL gives each the type of its column and can use the indexes.
type query struct {
	*view
	session    *session
	parameters [][]byte
}

func (s *session) query(v *view) *query { return &query{view: v, session: s} }

func (q *query) bind(value string) string {
	q.parameters = append(q.parameters, []byte(value))
	return "$" + strconv.Itoa(len(q.parameters))
}

// compare sets a timestamp column against a moment.
func (q *query) compare(f field, operator string, moment time.Time) string {
	const layout = "2006-01-02 15:04:05.999999"
	value := moment.UTC().Format(layout) + "+00"
	if q.is(f, pgtype.TimestampOID) {
		value = moment.In(q.session.timestampsZone).Format(layout)
	}
	return fmt.Sprintf("%s %s %s", f, operator, q.bind(value))
}

// statusIs matches the ledger's words for one of our statuses.
func (q *query) statusIs(status string) string {
	var words []string
	for _, word := range q.words.theirs[status] {
		words = append(words, q.bind(word))
	}
	return "status IN (" + strings.Join(words, ", ") + ")"
}

// identifierType is a column type that is compared as itself, not as text.
type identifierType struct {
	name  string
	holds func(text string) bool
}

var identifierTypes = map[uint32]identifierType{
	pgtype.Int2OID:   {"int8", isInteger},
	pgtype.Int4OID:   {"int8", isInteger},
	pgtype.Int8OID:   {"int8", isInteger},
	pgtype.UUIDOID:   {"uuid", regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`).MatchString},
	pgtype.BPCharOID: {"bpchar", isText},
}

var textType = identifierType{"text", isText}

func isInteger(text string) bool {
	n, err := strconv.ParseInt(text, 10, 64)
	return err == nil && strconv.FormatInt(n, 10) == text
}

func isText(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }

func (v *view) identifierType(f field) identifierType {
	if native, ok := identifierTypes[v.types[f]]; ok {
		return native
	}
	return textType
}

// among matches rows whose fields equal one of the tuples.
func (q *query) among(fields []field, tuples [][]string) string {
	columns, types := make([]string, len(fields)), make([]identifierType, len(fields))
	for i, f := range fields {
		types[i] = q.identifierType(f)
		columns[i] = f.String()
		switch textual := types[i].name == "text" || types[i].name == "bpchar"; {
		case textual && q.session.padded.Load():
			columns[i], types[i] = fmt.Sprintf("btrim(%s::text, %s)", f, q.bind(padding)), textType
		case types[i].name == "text":
			columns[i] += "::text"
		}
	}
	return fmt.Sprintf("(%s) IN (SELECT * FROM %s)", strings.Join(columns, ", "), q.unnest(types, tuples))
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// unnest makes a table of the tuples. It leaves out those that the types cannot
// hold, such as a bank's garbled reference against a uuid: they match no row.
func (q *query) unnest(types []identifierType, tuples [][]string) string {
	elements := make([][]string, len(types))
nextTuple:
	for _, tuple := range tuples {
		for i, value := range tuple {
			if !types[i].holds(value) {
				continue nextTuple
			}
		}
		for i, value := range tuple {
			elements[i] = append(elements[i], `"`+arrayEscaper.Replace(value)+`"`)
		}
	}
	arrays := make([]string, len(types))
	for i, t := range types {
		arrays[i] = q.bind("{"+strings.Join(elements[i], ",")+"}") + "::" + t.name + "[]"
	}
	return "unnest(" + strings.Join(arrays, ", ") + ")"
}

// scan streams the rows that follow from a WHERE clause. The row is reused.
func (q *query) scan(ctx context.Context, where string, each func(*row) error) error {
	columns, formats := make([]string, changedXIDField), make([]int16, changedXIDField)
	for f := range changedXIDField {
		columns[f] = "NULL"
		if q.has(f) {
			columns[f] = f.String()
		}
	}
	// In binary, timestamps depend on no session setting.
	formats[createdAtField], formats[changedAtField] = pgtype.BinaryFormatCode, pgtype.BinaryFormatCode
	sql := "SELECT " + strings.Join(columns, ", ") + " FROM " + q.from + " WHERE " + where

	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	result := q.session.tx.Conn().PgConn().ExecParams(ctx, sql, q.parameters, nil, nil, formats)
	r := &row{view: q.view, database: q.session.Database}
	for result.NextRow() {
		r.values, r.fault = result.Values(), nil
		if err := each(r); err != nil {
			abandon() // or closing would read the millions that remain
			_, _ = result.Close()
			return err
		}
	}
	_, err := result.Close()
	return blame(q.setting, err)
}
