package preset

import (
	"fmt"
	"strings"

	"reconcile/reconcile"
)

// npciFrame passes the TX rows, and proves that an FT row closes them.
type npciFrame struct {
	noControl
	closed bool
}

func (n *npciFrame) Row(cells []string) (bool, error) {
	kind := strings.TrimSpace(cells[0])
	if kind != "HT" && kind != "TX" && kind != "FT" {
		return false, fmt.Errorf("the row starts with %s, not HT, TX or FT", reconcile.Quote(kind))
	}
	n.closed = kind == "FT"
	return kind == "TX", nil
}

func (n *npciFrame) Finish() ([]string, error) {
	if !n.closed {
		return nil, cutOff("FT")
	}
	return []string{"the file ends in its FT footer"}, nil
}

// cutOff is the fault of a file that ends before its footer.
func cutOff(footer string) error {
	return &reconcile.TotalsError{Control: "closing " + footer + " row", Stated: "none", Counted: "an end without it, so it may be cut off"}
}
