// Package table reads settlement files and ledger exports that are tables,
// through a mapping of their columns and words to ours.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"reconcile/reconcile"
	"reconcile/sources/internal/cell"
)

// Mapping says how a table differs from the plain one. The zero Mapping reads
// plain tables, in all their ordinary variations.
type Mapping struct {
	// Columns gives their column for each of our fields.
	Columns map[string]Columns `yaml:"columns,omitempty"`
	// Constants gives a field's value where it has no column, or an empty cell.
	Constants map[string]string `yaml:"constants,omitempty"`

	// These give our word for each of theirs, which may start or end with *.
	Types      map[string]string `yaml:"types,omitempty"`
	Statuses   map[string]string `yaml:"statuses,omitempty"`
	Directions map[string]string `yaml:"directions,omitempty"`
	Rails      map[string]string `yaml:"rails,omitempty"`

	AmountUnits string `yaml:"amount_units,omitempty"` // major (default), minor or hundredths
	AmountSign  string `yaml:"amount_sign,omitempty"`  // signed: money in is positive; inverted: negative
	FeeSign     string `yaml:"fee_sign,omitempty"`     // inverted: a fee that was kept is negative
	DecimalMark string `yaml:"decimal_mark,omitempty"`
	DateFormat  string `yaml:"date_format,omitempty"`
	Timezone    string `yaml:"timezone,omitempty"` // of times that name no zone

	Delimiter string `yaml:"delimiter,omitempty"`
	Header    *bool  `yaml:"header,omitempty"` // false if no row names the columns
	Sheet     string `yaml:"sheet,omitempty"`
	SkipRows  string `yaml:"skip_rows,omitempty"` // a pattern for a row's first filled cell
	// RequireTotal refuses a table that has no Total row, as one that was cut between rows.
	RequireTotal bool `yaml:"require_total,omitempty"`

	PayoutReferencePattern string `yaml:"payout_reference_pattern,omitempty"`
}

// Column is a column's name, or else its position from 1.
type Column struct {
	Name     string
	Position int
}

// Columns is a field's columns: usually one, and none to leave the field out.
// Of several, the first filled cell counts; but fees are added up, and the
// parts of a line_id are joined.
type Columns []Column

// UnmarshalYAML reads a name, a position, or a list of them.
func (c *Columns) UnmarshalYAML(node *yaml.Node) error {
	nodes := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		nodes = node.Content
	}
	*c = Columns{}
	for _, node := range nodes {
		column := Column{Name: node.Value}
		if node.Tag == "!!int" && node.Decode(&column.Position) == nil {
			column.Name = ""
		}
		if node.Kind != yaml.ScalarNode || fold(column.Name) == "" && (column.Position < 1 || column.Position > maxColumns) {
			return fmt.Errorf("line %d: a column is a name, a position from 1, or a list of them ([] for none)", node.Line)
		}
		*c = append(*c, column)
	}
	return nil
}

// MarshalYAML is the inverse of UnmarshalYAML.
func (c Column) MarshalYAML() (any, error) {
	if c.Name == "" {
		return c.Position, nil
	}
	return c.Name, nil
}

// over returns m, with whatever it leaves unsaid taken from a preset's mapping.
func (m Mapping) over(preset Mapping) Mapping {
	return Mapping{
		Columns: merged(preset.Columns, m.Columns), Constants: merged(preset.Constants, m.Constants),
		Types: merged(preset.Types, m.Types), Statuses: merged(preset.Statuses, m.Statuses),
		Directions: merged(preset.Directions, m.Directions), Rails: m.Rails,
		AmountUnits: cmp.Or(m.AmountUnits, preset.AmountUnits), AmountSign: cmp.Or(m.AmountSign, preset.AmountSign),
		FeeSign: cmp.Or(m.FeeSign, preset.FeeSign), DecimalMark: cmp.Or(m.DecimalMark, preset.DecimalMark),
		DateFormat: cmp.Or(m.DateFormat, preset.DateFormat), Timezone: cmp.Or(m.Timezone, preset.Timezone),
		Delimiter: cmp.Or(m.Delimiter, preset.Delimiter), Header: cmp.Or(m.Header, preset.Header),
		Sheet: cmp.Or(m.Sheet, preset.Sheet), SkipRows: cmp.Or(m.SkipRows, preset.SkipRows),
		RequireTotal: m.RequireTotal, PayoutReferencePattern: cmp.Or(m.PayoutReferencePattern, preset.PayoutReferencePattern),
	}
}

// merged lets a key of top replace that of base, in any case.
func merged[V any](base, top map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, base)
	for key := range top {
		maps.DeleteFunc(all, func(old string, _ V) bool { return strings.EqualFold(old, key) })
	}
	maps.Copy(all, top)
	return all
}

// Options is what a reader needs beside its mapping.
type Options struct {
	Zone      *time.Location // of times that name none, unless the mapping has its own
	Account   string         // if set, every row's account must be this one
	Reference Pattern        // if set, finds the reference in its cell
}

// Pattern finds a reference in free text.
type Pattern func(text string) (found string, ok bool)

// CompilePattern makes a Pattern that finds the first group of a regular
// expression that matched anything, or the whole match if it has no groups.
// It returns nil for an empty expression.
func CompilePattern(expression string) (Pattern, error) {
	compiled, err := regexp.Compile(expression)
	if err != nil || expression == "" {
		return nil, err
	}
	return func(text string) (string, bool) {
		groups := compiled.FindStringSubmatch(text)
		if len(groups) > 1 {
			groups = groups[1:]
		}
		found := cmp.Or(groups...)
		return found, found != ""
	}, nil
}

// plan is a checked mapping. It never changes, so files can share it.
type plan struct {
	Mapping
	Options
	schema     *schema
	preset     *Layout  // nil without one
	demanded   []string // fields that the user mapped, whose columns must be there
	amounts    cell.Amounts
	times      cell.Times
	delimiters string
	skip       *regexp.Regexp
}

func newPlan(schema *schema, own Mapping, preset *Layout, options Options) (*plan, error) {
	p := &plan{Mapping: own, Options: options, schema: schema, preset: preset, demanded: slices.Collect(maps.Keys(own.Columns))}
	if preset != nil {
		p.Mapping = own.over(preset.Mapping)
	}
	if options.Account != "" {
		p.demanded = append(p.demanded, "account")
	}
	var err [8]error
	p.amounts.Units, err[0] = choose("amount_units", p.AmountUnits,
		map[string]cell.Units{"major": cell.Major, "minor": cell.Minor, "hundredths": cell.Hundredths})
	p.amounts.Mark, err[1] = choose("decimal_mark", p.DecimalMark, map[string]byte{".": '.', ",": ','})
	_, err[2] = choose("amount_sign", p.AmountSign, map[string]bool{"signed": true, "inverted": true})
	_, err[3] = choose("fee_sign", p.FeeSign, map[string]bool{"inverted": true})
	p.times.Format, err[4] = cell.ParseDateFormat(p.DateFormat)
	p.skip, err[5] = regexp.Compile(p.SkipRows)
	if p.times.Zone = cmp.Or(options.Zone, time.UTC); p.Timezone != "" {
		p.times.Zone, err[6] = time.LoadLocation(p.Timezone)
	}
	p.delimiters = cmp.Or(strings.NewReplacer("tab", "\t", `\t`, "\t").Replace(p.Delimiter), delimiters)
	if p.Delimiter != "" && (len(p.delimiters) != 1 || strings.ContainsAny(p.delimiters, "\" \r\n")) {
		err[7] = fmt.Errorf("delimiter: %q is not one ASCII character, or tab", p.Delimiter)
	}
	return p, cmp.Or(err[0], err[1], err[2], err[3], inSetting("date_format", err[4]), inSetting("skip_rows", err[5]),
		inSetting("timezone", err[6]), err[7], p.checkFields(), p.checkUnused(), p.checkCurrencies())
}

func (p *plan) hasHeader() bool { return p.Header == nil || *p.Header }

func (p *plan) checkFields() error {
	for setting, names := range map[string][]string{
		"columns": slices.Sorted(maps.Keys(p.Columns)), "constants": slices.Sorted(maps.Keys(p.Constants)),
	} {
		for _, name := range names {
			if !slices.Contains(p.schema.fields(), name) {
				return fmt.Errorf("%s: %q is not a field of %s, which are: %s",
					setting, name, p.schema.name, strings.Join(p.schema.fields(), ", "))
			}
		}
	}
	named, placed := false, false
	for _, columns := range p.Columns {
		for _, column := range columns {
			named, placed = named || column.Name != "", placed || column.Name == ""
		}
	}
	switch {
	case !p.hasHeader() && (named || !placed):
		return errors.New("header: with no header, `columns` must give every column by its position")
	case p.Header == nil && placed && !named:
		return errors.New("header: with columns given by position alone, say whether the first row is a header: true or false")
	}
	return nil
}

// checkUnused refuses settings that would have no effect on this kind of table.
func (p *plan) checkUnused() error {
	for _, setting := range []struct {
		name, field string
		set         bool
	}{
		{"types", "type", len(p.Types) > 0}, {"directions", "direction", len(p.Directions) > 0},
		{"rails", "rail", len(p.Rails) > 0}, {"amount_sign", "direction", p.AmountSign != ""},
		{"fee_sign", "fee", p.FeeSign != ""}, {"account", "account", p.Account != ""},
		{"payout_reference_pattern", "payout_reference", p.PayoutReferencePattern != ""},
		{"reference_pattern", "reference", p.Reference != nil},
	} {
		if setting.set && !slices.Contains(p.schema.fields(), setting.field) {
			return fmt.Errorf("%s: this setting does not apply to %s", setting.name, p.schema.name)
		}
	}
	return nil
}

// choose returns the value of a setting that is one of a few words, or zero if it is empty.
func choose[V any](setting, word string, choices map[string]V) (V, error) {
	value, ok := choices[word]
	if !ok && word != "" {
		return value, fmt.Errorf("%s: %q is not one of %q", setting, word, slices.Sorted(maps.Keys(choices)))
	}
	return value, nil
}

func inSetting(setting string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", setting, err)
}

// checkCurrencies refuses a constant that is no currency before any file is read.
func (p *plan) checkCurrencies() error {
	for name, value := range p.Constants {
		if !strings.HasSuffix(name, "currency") {
			continue
		}
		if _, err := reconcile.ParseCurrency(strings.TrimSpace(value)); err != nil {
			return fmt.Errorf("constants: %s: %w", name, err)
		}
	}
	return nil
}
