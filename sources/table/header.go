package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"reconcile/reconcile"
)

const (
	delimiters   = ",;\t|"
	maxTitleRows = 100
	maxColumns   = 16384
)

// field is where one of our fields is in a file's rows.
type field struct {
	name     string
	columns  []int
	only     int // the column, if there is just one and no constant; else -1
	constant string
}

func (f *field) present() bool { return len(f.columns) > 0 || f.constant != "" }

// binding is a plan laid over one row that may be the header.
type binding struct {
	*plan
	header    []string
	row       int
	delimiter byte
	fields    map[string]*field
	used      []bool
	found     int      // columns found by name
	missing   []string // descriptions of those that were not
	doubled   string
	titles    [][]string // the rows of a headerless table that has nothing else
}

func (p *plan) bind(header []string) *binding {
	b := &binding{plan: p, header: slices.Clone(header), fields: map[string]*field{}, used: make([]bool, len(header))}
	names := make([]string, len(header))
	for i, name := range header {
		if p.hasHeader() {
			names[i] = fold(name)
		}
	}
	// Mapped fields go first, since a column that one takes is not found by its name.
	fields := p.schema.fields()
	for _, name := range fields {
		b.fields[name] = &field{name: name, only: -1, constant: strings.TrimSpace(p.Constants[name])}
		for _, column := range p.Columns[name] {
			if !b.take(b.fields[name], column, names) && slices.Contains(p.demanded, name) {
				b.missing = append(b.missing, describe(column))
			}
		}
	}
	for i := range names {
		if b.used[i] {
			names[i] = ""
		}
	}
	for _, name := range fields {
		f := b.fields[name]
		columns, mapped := p.Columns[name]
		demanded := slices.Contains(p.demanded, name)
		if !mapped && (demanded || p.preset == nil && !slices.Contains(p.schema.mapped, name)) && !b.replaced(name) {
			b.take(f, Column{Name: name}, names)
		}
		if name == "line_id" && len(f.columns) < len(columns) {
			f.columns = nil // part of an id would give two lines one name
		}
		if len(f.columns) == 1 && f.constant == "" {
			f.only = f.columns[0]
		}
		switch {
		case f.present() || mapped && demanded && (len(columns) > 0 || name == "reference") || b.replaced(name):
		case demanded && !mapped, slices.Contains(p.required(), name):
			b.missing = append(b.missing, describe(append(slices.Clone(columns), Column{Name: name})[0]))
		}
	}
	return b
}

func (p *plan) required() []string {
	if p.preset != nil {
		return p.preset.Required
	}
	return p.schema.required
}

// replaced reports whether the mapping gives a field by other means.
func (p *plan) replaced(name string) bool {
	return name == "amount" && len(p.Columns["money_in"])+len(p.Columns["money_out"]) > 0
}

func (b *binding) take(f *field, column Column, names []string) bool {
	at := column.Position - 1
	if column.Name != "" {
		name := fold(column.Name)
		if at = slices.Index(names, name); at >= 0 {
			b.found++
			if slices.Contains(names[at+1:], name) {
				b.doubled = column.Name
			}
		}
	}
	if at < 0 || at >= len(names) {
		return false
	}
	f.columns, b.used[at] = append(f.columns, at), true
	return true
}

func describe(column Column) string {
	if column.Name == "" {
		return fmt.Sprint("at position ", column.Position)
	}
	return fmt.Sprintf("%q", column.Name)
}

// check refuses a header under which rows could be misread.
func (b *binding) check() error {
	if b.doubled != "" {
		return &reconcile.InputError{Row: b.row, Column: b.doubled,
			Cause: errors.New("two columns have this name: under `columns`, give the right one by its position")}
	}
	if b.preset != nil || !b.hasHeader() {
		return nil
	}
	for _, name := range weighty {
		f := b.fields[name]
		_, mapped := b.Columns[name]
		if f == nil || f.present() || mapped || name == "direction" && (b.fields["type"].present() || b.replaced("amount")) {
			continue
		}
		for i, title := range b.header {
			if !b.used[i] && resembles(fold(title), name) {
				return &reconcile.InputError{Row: b.row, Cause: fmt.Errorf(
					"column %s looks like %s: under `columns`, write `%[2]s: %[1]s` to read it, or `%[2]s: []` to ignore it",
					reconcile.Quote(strings.TrimSpace(title)), name)}
			}
		}
	}
	return nil
}

// findHeader skips title rows up to the first that has every column of a plan.
func findHeader(rows Rows, plans []*plan) (*binding, error) {
	var nearest *binding
	var titles [][]string
	for range maxTitleRows + 1 {
		var best *binding
		for _, delimiter := range []byte(plans[0].delimiters) {
			cells, err := rows.peek(delimiter)
			if errors.Is(err, io.EOF) {
				if nearest != nil && !nearest.hasHeader() { // only titles: a day with no rows
					nearest.titles = titles
					return nearest, nil
				}
				return nil, noHeader(nearest)
			} else if err != nil {
				return nil, &reconcile.InputError{Row: rows.Row(), Cause: err}
			}
			if firstFilled(cells) == "" || len(cells) > maxColumns {
				continue
			}
			for _, p := range plans {
				b := p.bind(cells)
				b.row, b.delimiter = rows.Row(), delimiter
				if b.betterThan(best) {
					best = b
				}
			}
		}
		switch {
		case best == nil:
		case best.found == 0 && best.passesOver(best.header):
			nearest, titles = best, append(titles, best.header)
		case len(best.missing) == 0:
			return best, best.check()
		case !best.hasHeader():
			return nil, noHeader(best) // with no header, a short row could be data
		case nearest == nil || best.found > nearest.found || best.found == nearest.found && len(best.header) > len(nearest.header):
			nearest = best
		}
		rows.SkipLine()
	}
	return nil, noHeader(nearest)
}

func (b *binding) betterThan(other *binding) bool {
	switch {
	case other == nil:
		return true
	case (len(b.missing) == 0) != (len(other.missing) == 0):
		return len(b.missing) == 0
	case b.found != other.found:
		return b.found > other.found
	}
	return len(b.header) > len(other.header)
}

// passesOver reports whether the mapping says that a row is neither header nor data.
func (b *binding) passesOver(cells []string) bool {
	first := firstFilled(cells)
	return b.SkipRows != "" && b.skip.MatchString(first) || b.preset != nil && slices.Contains(b.preset.Titles, first)
}

func noHeader(nearest *binding) error {
	if nearest == nil {
		return &reconcile.InputError{Cause: errors.New("the file holds no table: even a day with no rows needs its header")}
	}
	if len(nearest.missing) == 0 {
		return &reconcile.InputError{Cause: fmt.Errorf("no table starts in the first %d rows", maxTitleRows)}
	}
	advice := "say under `columns` or `constants` where the file has it"
	if !utf8.ValidString(strings.Join(nearest.header, "")) {
		advice = "the file is not UTF-8, so set `encoding`, such as windows-1252"
	}
	return &reconcile.InputError{Row: nearest.row, Cause: fmt.Errorf("no column %s in %s: %s",
		strings.Join(nearest.missing, " or "), reconcile.Quote(strings.Join(nearest.header, string(nearest.delimiter))), advice)}
}

func firstFilled(cells []string) string {
	for _, text := range cells {
		if text = trim(text); text != "" {
			return text
		}
	}
	return ""
}
