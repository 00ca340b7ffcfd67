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

var bankFormats = map[string]func(statement.Parts, statement.Options, func(*reconcile.Line) error) (reconcile.Proof, error){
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
	return func(in reconcile.Input, emit func(*reconcile.Line) error) (reconcile.Proof, error) {
		proof, err := read(files.parts(in), options, emit)
		return proof, inFile(in.Name, err)
	}, nil
}

// parts returns a file's texts. Banks zip a day's accounts or pages together.
func (o opener) parts(in reconcile.Input) statement.Parts {
	return func(read func(string, io.Reader) error) error {
		return unpack(in, true, func(file content) error {
			text, err := o.text(file)
			if err != nil {
				return err
			}
			if o.encoding != nil { // the setting outranks an encoding that XML declares
				if _, err := text.Discard(len(xmlDeclaration.FindString(text.head))); err != nil {
					return unreadable(err)
				}
			}
			return read(file.member, text)
		})
	}
}
