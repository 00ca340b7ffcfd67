package preset

import (
	"fmt"

	"reconcile/reconcile"
)

// adyenBatches proves a report by its batches: what is paid out or carried
// over is a row too, so the net amounts of a whole batch come to nothing.
type adyenBatches struct {
	noControl
	order []batch
	net   map[batch]int64
}

type batch struct {
	number   string
	currency reconcile.Currency
}

func (a *adyenBatches) Line(line *reconcile.Line) {
	if a.net == nil {
		a.net = map[batch]int64{}
	}
	b := batch{line.PayoutID, line.Net.Currency}
	if _, seen := a.net[b]; !seen {
		a.order = append(a.order, b)
	}
	a.net[b] += line.Net.Minor
}

func (a *adyenBatches) Finish() ([]string, error) {
	for _, b := range a.order {
		if net := a.net[b]; net != 0 {
			return nil, &reconcile.TotalsError{
				Control: "net credits less net debits of batch " + reconcile.Quote(b.number),
				Stated:  reconcile.Money{Currency: b.currency}.String(),
				Counted: reconcile.Money{Minor: net, Currency: b.currency}.String(),
			}
		}
	}
	if len(a.order) == 0 {
		return nil, nil
	}
	return []string{fmt.Sprintf("net credits equal net debits in every batch (%d)", len(a.order))}, nil
}
