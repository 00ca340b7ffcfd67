package config

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"reconcile/ledger"
	"reconcile/reconcile"
	"reconcile/sources"
)

// Ledger is where our payments and keys come from: exports, or a database.
type Ledger struct {
	Payments        *Export `yaml:"payments"`
	Keys            *Export `yaml:"keys"`
	Database        string  `yaml:"database"`
	ledger.Settings `yaml:",inline"`
}

// Export is a file pattern, alone or with a mapping.
type Export struct {
	Files            string `yaml:"files"`
	sources.Settings `yaml:",inline"`
}

// UnmarshalYAML takes the form of yaml.v2, which alone keeps the decoder's
// check for unknown settings.
func (e *Export) UnmarshalYAML(unmarshal func(any) error) error {
	if unmarshal(&e.Files) == nil {
		return nil
	}
	type plain Export
	return unmarshal((*plain)(e))
}

func (l *Ledger) resolve(zone *time.Location) (resolved reconcile.Ledger, err error) {
	switch {
	case l.Database != "" && (l.Payments != nil || l.Keys != nil):
		return resolved, errors.New("ledger: give database, or payments and keys, but not both")
	case l.Database != "":
		return resolved, l.Validate()
	case l.Payments == nil:
		return resolved, errors.New("ledger: give payments, as in exports/payments-{date}.csv, or database")
	case !reflect.ValueOf(l.Settings).IsZero():
		return resolved, errors.New("ledger: mend, SQL and the other settings of a database need ledger.database")
	}
	if resolved.Payments, resolved.ReadPayments, err = resolveExport("payments", l.Payments, zone, sources.Payments); err != nil || l.Keys == nil {
		return resolved, err
	}
	resolved.Keys, resolved.ReadKeys, err = resolveExport("keys", l.Keys, zone, sources.Keys)
	return resolved, err
}

func resolveExport[Row any](name string, e *Export, zone *time.Location,
	reader func(sources.Settings, *time.Location) (reconcile.Reader[Row], error),
) (*reconcile.Feed, reconcile.Reader[Row], error) {
	pattern, err := reconcile.ParseFilePattern(e.Files)
	if err == nil && !pattern.Dated() {
		err = errors.New("the file's name needs {date}")
	}
	var read reconcile.Reader[Row]
	if err == nil {
		read, err = reader(e.Settings, zone)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("ledger.%s: %w", name, err)
	}
	return &reconcile.Feed{Name: name, Files: pattern}, read, nil
}
