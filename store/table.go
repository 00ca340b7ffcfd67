package store

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

// table ties a Go type to a table. Its columns are listed once, in a function
// that serves to name, read and write them.
type table[Row any] struct {
	name    string
	columns []string
	visit   func(*columns, *Row)
}

func newTable[Row any](name string, visit func(*columns, *Row)) *table[Row] {
	var c columns
	visit(&c, new(Row))
	return &table[Row]{name, c.names, visit}
}

// columns reads fields from row if there is one, and else gathers their values.
type columns struct {
	row    row
	at     int
	err    error
	names  []string
	values []any
}

func (c *columns) put(name string, value any) {
	if c.values = append(c.values, value); len(c.names) < len(c.values) {
		c.names = append(c.names, name)
	}
}

func (c *columns) next() int {
	c.at++
	return c.at - 1
}

func text[Text ~string](c *columns, name string, field *Text) {
	if c.row != nil {
		*field = Text(c.row.text(c.next()))
	} else {
		c.put(name, string(*field))
	}
}

func number[Number ~int64 | ~uint32](c *columns, name string, field *Number) {
	if c.row != nil {
		*field = Number(c.row.int(c.next()))
	} else {
		c.put(name, int64(*field))
	}
}

func flag(c *columns, name string, field *bool) {
	var value int64
	if *field {
		value = 1
	}
	number(c, name, &value)
	*field = value != 0
}

// word stores a date or a currency as people write it.
func word(c *columns, name string, field interface {
	fmt.Stringer
	encoding.TextUnmarshaler
},
) {
	if c.row != nil {
		c.err = cmp.Or(c.err, field.UnmarshalText(c.row.bytes(c.next())))
	} else {
		c.put(name, field.String())
	}
}

func money(c *columns, minor, currency string, field *reconcile.Money) {
	number(c, minor, &field.Minor)
	word(c, currency, &field.Currency)
}

// moment stores a time in UTC, to the millisecond.
func moment(c *columns, name string, field *time.Time) {
	if c.row != nil {
		c.err = cmp.Or(c.err, field.UnmarshalText(c.row.bytes(c.next())))
	} else {
		c.put(name, field.UTC().Format("2006-01-02T15:04:05.000Z"))
	}
}

func document[Document any](c *columns, name string, field *Document) {
	if c.row != nil {
		c.err = cmp.Or(c.err, json.Unmarshal(c.row.bytes(c.next()), field))
		return
	}
	data, err := json.Marshal(field)
	c.err = cmp.Or(c.err, err)
	c.put(name, string(data))
}

// list returns the columns for a SELECT, each after a prefix such as "a.".
func (t *table[Row]) list(prefix string) string {
	return prefix + strings.Join(t.columns, ", "+prefix)
}

// scan reads a row that starts at a column.
func (t *table[Row]) scan(r row, from int) (*Row, error) {
	c, value := columns{row: r, at: from}, new(Row)
	if t.visit(&c, value); c.err != nil {
		return nil, fmt.Errorf("the store's table %s: %w", t.name, c.err)
	}
	return value, nil
}

// each visits the rows that the rest of a SELECT picks.
func (t *table[Row]) each(tx *Tx, rest string, args []any, each func(*Row) error) error {
	return tx.query("SELECT "+t.list("")+" FROM "+t.name+" "+rest, args, func(r row) error {
		value, err := t.scan(r, 0)
		if err != nil {
			return err
		}
		return each(value)
	})
}

func (t *table[Row]) all(tx *Tx, rest string, args ...any) (rows []*Row, err error) {
	err = t.each(tx, rest, args, func(row *Row) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// among returns the rows that have one of the values in a column.
func among[Row any, Value string | int64](tx *Tx, t *table[Row], column string, values []Value) (rows []*Row, err error) {
	err = inBatches(values, func(list string, args []any) error {
		batch, err := t.all(tx, "WHERE "+column+" IN "+list, args...)
		rows = append(rows, batch...)
		return err
	})
	return rows, err
}

// insertBatch bounds the memory of a bulk insert.
const insertBatch = 5000

func (t *table[Row]) insert(tx *Tx, rows ...*Row) error {
	for batch := range slices.Chunk(rows, insertBatch) {
		values := make([][]any, len(batch))
		for i, row := range batch {
			c := columns{names: t.columns, values: make([]any, 0, len(t.columns))}
			if t.visit(&c, row); c.err != nil {
				return c.err
			}
			values[i] = c.values
		}
		if err := tx.insert(t.name, t.columns, values); err != nil {
			return fmt.Errorf("writing to the store: %w", err)
		}
	}
	return nil
}

// save writes changed rows, whose key is the column id, by deleting the old and
// inserting the new, since both databases do that in bulk.
func (t *table[Row]) save(tx *Tx, changes []engine.Change[Row], id func(*Row) string) error {
	var old []string
	rows := make([]*Row, len(changes))
	for i, change := range changes {
		if rows[i] = change.New; change.Old != nil {
			old = append(old, id(change.Old))
		}
	}
	err := inBatches(old, func(list string, args []any) error {
		return tx.exec("DELETE FROM "+t.name+" WHERE id IN "+list, args...)
	})
	if err != nil {
		return err
	}
	return t.insert(tx, rows...)
}

// inBatches calls use with "($1, $2, ...)" and its arguments until the values
// are used up, each once. Lists are padded to a power of two, so that few
// statements need preparing.
func inBatches[Value string | int64](values []Value, use func(list string, args []any) error) error {
	const longest = 512
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	for batch := range slices.Chunk(values, longest) {
		args := make([]any, 1<<bits.Len(uint(len(batch)-1)))
		for i := range args {
			args[i] = batch[min(i, len(batch)-1)]
		}
		if err := use("("+placeholders(0, len(args))+")", args); err != nil {
			return err
		}
	}
	return nil
}

// placeholders returns count parameters, numbered on from after.
func placeholders(after, count int) string {
	list := make([]byte, 0, 6*count)
	for i := range count {
		list = strconv.AppendInt(append(list, ",$"...), int64(after+i+1), 10)
	}
	return string(list[1:])
}

// conditions builds a WHERE clause.
type conditions struct {
	terms []string
	args  []any
}

// add appends a term in which ? stands for the arguments, as a list.
func (w *conditions) add(term string, args ...any) {
	if len(args) > 0 {
		term = strings.ReplaceAll(term, "?", placeholders(len(w.args), len(args)))
	}
	w.terms, w.args = append(w.terms, term), append(w.args, args...)
}

// oneOf adds no condition if there are no values.
func oneOf[Text ~string](w *conditions, column string, values []Text) {
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = string(value)
	}
	if len(args) > 0 {
		w.add(column+" IN (?)", args...)
	}
}

func (w *conditions) where() string {
	if len(w.terms) == 0 {
		return ""
	}
	return "WHERE " + strings.Join(w.terms, " AND ")
}

func values[Row any](rows []*Row, err error) ([]Row, error) {
	list := make([]Row, len(rows))
	for i, row := range rows {
		list[i] = *row
	}
	return list, err
}
