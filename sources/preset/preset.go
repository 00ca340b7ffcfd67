// Package preset holds the providers' formats: a mapping for each, as YAML,
// and the few controls that a mapping cannot express.
package preset

import (
	"bytes"
	"embed"
	"fmt"

	"go.yaml.in/yaml/v3"

	"reconcile/reconcile"
	"reconcile/sources/table"
)

//go:embed *.yaml
var files embed.FS

var controls = map[string]func() table.Control{
	"adyen":    func() table.Control { return &adyenBatches{} },
	"paypal":   func() table.Control { return &paypalFooters{} },
	"mpesa":    func() table.Control { return mpesaCharges{} },
	"npci-upi": func() table.Control { return &npciFrame{} },
}

// Names returns the name of every preset.
func Names() []string { return []string{"stripe", "adyen", "paypal", "razorpay", "mpesa", "npci-upi"} }

// Layouts returns the tables that a provider sends, or nil if it has no preset.
func Layouts(name string) (layouts []*table.Layout) {
	text, err := files.ReadFile(name + ".yaml")
	if err != nil {
		return nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&layouts); err != nil {
		panic(fmt.Sprintf("built-in preset %s: %v", name, err))
	}
	for _, layout := range layouts {
		layout.NewControl = controls[name]
	}
	return layouts
}

// noControl is a Control that does nothing, for others to build on.
type noControl struct{}

func (noControl) Row([]string) (bool, error) { return true, nil }
func (noControl) Line(*reconcile.Line)       {}
func (noControl) Finish() ([]string, error)  { return nil, nil }
