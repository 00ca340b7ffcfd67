package preset

import "reconcile/reconcile"

// mpesaCharges gives a charge an id of its own, since it shares its receipt
// number with the payment that it is for.
type mpesaCharges struct{ noControl }

func (mpesaCharges) Line(line *reconcile.Line) {
	if line.Type == reconcile.Fee && line.ID != "" {
		line.ID = line.ID[:min(len(line.ID), reconcile.MaxIdentifier-len(":fee"))] + ":fee"
	}
}
