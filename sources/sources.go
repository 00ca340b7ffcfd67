// Package sources turns files into settlement lines, payments and keys. It
// unpacks and decodes a file once for all formats, and hands it to the reader
// that the settings name.
package sources

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"reconcile/reconcile"
	"reconcile/sources/preset"
	"reconcile/sources/table"
)

const plainFormat = "csv"

// Settings says how the files of one source or ledger export are read.
type Settings struct {
	// Format is one of [Formats]. A ledger export may leave it empty.
	Format string `yaml:"format,omitempty"`
	// Account binds a source to one account.
	Account string `yaml:"account,omitempty"`
	// Encoding is that of files with no byte-order mark. The default is UTF-8.
	Encoding string `yaml:"encoding,omitempty"`
	// ReferencePattern is a regular expression that finds the reference in free text.
	ReferencePattern string `yaml:"reference_pattern,omitempty"`

	table.Mapping `yaml:",inline"`
}

// Formats returns the name of every format of settlement file.
func Formats() []string {
	return slices.Concat([]string{plainFormat}, bankFormatNames(), preset.Names())
}

// Lines returns a reader of settlement files, or an error that names a bad
// setting. Times that name no zone are in zone, unless the settings say otherwise.
func Lines(s Settings, zone *time.Location) (reconcile.Reader[reconcile.Line], error) {
	if !slices.Contains(Formats(), s.Format) {
		return nil, fmt.Errorf("format: %q is not one of %s", s.Format, strings.Join(Formats(), ", "))
	}
	if slices.Contains(bankFormatNames(), s.Format) {
		return bankReader(s, zone)
	}
	return tableReader(s, zone, func(m table.Mapping, o table.Options) (table.Reader[reconcile.Line], error) {
		return table.Lines(m, o, preset.Layouts(s.Format)...)
	})
}

// Payments is like [Lines], for exports of our payments.
func Payments(s Settings, zone *time.Location) (reconcile.Reader[reconcile.Payment], error) {
	return exportReader(s, zone, table.Payments)
}

// Keys is like [Lines], for exports of our idempotency keys.
func Keys(s Settings, zone *time.Location) (reconcile.Reader[reconcile.Key], error) {
	return exportReader(s, zone, table.Keys)
}

// CheckMatchable returns an error if lines read with these settings could never
// carry our references. Such files can be inspected, but not reconciled.
func (s Settings) CheckMatchable() error {
	_, mapped := s.Columns["reference"]
	for _, layout := range preset.Layouts(s.Format) {
		if !mapped && layout.Columns["reference"] == nil {
			return fmt.Errorf("columns: format %s has no fixed column for your reference, so name it, "+
				"as in columns: {reference: \"payment_metadata[order_id]\"}", s.Format)
		}
	}
	return nil
}

type tableMaker[Row any] func(table.Mapping, table.Options) (table.Reader[Row], error)

func exportReader[Row any](s Settings, zone *time.Location, maker tableMaker[Row]) (reconcile.Reader[Row], error) {
	if cmp.Or(s.Format, plainFormat) != plainFormat {
		return nil, fmt.Errorf("format: a ledger export is csv (which takes TSV and .xlsx too), not %q", s.Format)
	}
	return tableReader(s, zone, maker)
}

func tableReader[Row any](s Settings, zone *time.Location, maker tableMaker[Row]) (reconcile.Reader[Row], error) {
	files, pattern, err := s.compile()
	if err != nil {
		return nil, err
	}
	read, err := maker(s.Mapping, table.Options{Zone: zone, Account: s.Account, Reference: pattern})
	if err != nil {
		return nil, err
	}
	return func(in reconcile.Input, emit func(*Row) error) (proof reconcile.Proof, err error) {
		err = files.table(in, func(rows table.Rows) error {
			proof, err = read(rows, emit)
			return err
		})
		return proof, err
	}, nil
}

func (s Settings) compile() (opener, table.Pattern, error) {
	encoding, err := encodingNamed(s.Encoding)
	if err != nil {
		return opener{}, nil, err
	}
	pattern, err := table.CompilePattern(s.ReferencePattern)
	if err != nil {
		return opener{}, nil, fmt.Errorf("reference_pattern: %w", err)
	}
	return opener{encoding: encoding, sheet: s.Sheet}, pattern, nil
}

// inFile names the file in an input error. Other errors are emit's own.
func inFile(name string, err error) error {
	if input, ok := errors.AsType[*reconcile.InputError](err); ok && input.File == "" {
		input.File = name
	}
	return err
}

// unreadable marks an error as a fault of the whole file.
func unreadable(cause error) error {
	if errors.Is(cause, io.ErrUnexpectedEOF) {
		cause = errCutOff
	}
	return &reconcile.InputError{Cause: cause}
}
