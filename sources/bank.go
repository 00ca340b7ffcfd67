package sources

import (
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"reconcile/reconcile"
	"reconcile/sources/bai2"
	"reconcile/sources/camt"
	"reconcile/sources/internal/statement"
	"reconcile/sources/mt940"
)

var bankFormats = map[string]func(io.Reader, statement.Options, func(*reconcile.Line) error) (reconcile.Proof, error){
	"camt": camt.Read, "mt940": mt940.Read, "bai2": bai2.Read,
}

func bankFormatNames() []string { return slices.Sorted(maps.Keys(bankFormats)) }

var xmlDeclaration = regexp.MustCompile(`^<\?xml[^>\n]*>`)

func bankReader(s Settings, zone *time.Location) (reconcile.Reader[reconcile.Line], error) {
	for setting, value := range reflect.ValueOf(s.Mapping).Fields() {
		if !value.IsZero() {
			name, _, _ := strings.Cut(setting.Tag.Get("yaml"), ",")
			return nil, fmt.Errorf("%s: this setting is for tables, not for format %s", name, s.Format)
		}
	}
	files, pattern, err := s.compile()
	if err != nil {
		return nil, err
	}
	read, options := bankFormats[s.Format], statement.Options{Account: s.Account, Zone: zone, Reference: pattern}
	return func(in reconcile.Input, emit func(*reconcile.Line) error) (proof reconcile.Proof, err error) {
		// Banks zip a day's statements together. Their lines have ids, so a repeat does no harm.
		err = unpack(in, true, func(file content) error {
			text, err := files.text(file)
			if err != nil {
				return err
			}
			if files.encoding != nil { // the setting outranks an encoding that XML declares
				if _, err := text.Discard(len(xmlDeclaration.FindString(text.head))); err != nil {
					return unreadable(err)
				}
			}
			part, err := read(text, options, emit)
			proof.Checks, proof.Statements = append(proof.Checks, part.Checks...), append(proof.Statements, part.Statements...)
			return err
		})
		return proof, err
	}, nil
}
