package app

import (
	"context"
	"slices"

	"reconcile/internal/deliver"
	"reconcile/reconcile"
	"reconcile/store"
)

// Sendable are the states in which an action awaits delivery.
var Sendable = []reconcile.ActionState{reconcile.Ready, reconcile.Sending}

// Sender delivers this app's actions.
func (a *App) Sender() *deliver.Sender {
	return &deliver.Sender{Store: a.Store, Ledger: a.Settings.Ledger.Live, Now: a.Now}
}

// Address says where an action goes or, if nowhere, why.
func (a *App) Address(action *reconcile.Action) (parcel deliver.Parcel, whyNot string) {
	switch send := a.SendFor(action.Rail); {
	case !slices.Contains(Sendable, action.State):
		return parcel, "it is " + string(action.State)
	case a.Ledger.Mend.Enabled && action.Kind != reconcile.Reverse && action.State == reconcile.Ready:
		return parcel, "the next run mends it in the ledger"
	case send == nil && action.Rail == "":
		return parcel, "its key has no rail, and no rail sets send.keys_alone"
	case send == nil:
		return parcel, "rails." + action.Rail + ".send is not set"
	case !slices.Contains(send.Kinds, action.Kind):
		return parcel, "send.kinds leaves out " + string(action.Kind)
	default:
		return deliver.Parcel{Action: action, To: send.Endpoint()}, ""
	}
}

// sendAfterRun delivers the rails' actions where the config asks for that, and says in a line what it did.
func (a *App) sendAfterRun(ctx context.Context, rails []string) (string, error) {
	filter := store.ActionFilter{States: Sendable}
	for _, rail := range a.Settings.Rails {
		send := a.SendFor(rail.Name)
		if send == nil || !send.AfterRun || len(rails) > 0 && !slices.Contains(rails, rail.Name) {
			continue
		}
		if filter.Rails = append(filter.Rails, rail.Name); send == a.SendFor("") {
			filter.Rails = append(filter.Rails, "")
		}
	}
	if len(filter.Rails) == 0 {
		return "", nil
	}
	var parcels []deliver.Parcel
	err := a.Store.Read(ctx, func(tx *store.Tx) error {
		return tx.EachAction(filter, func(action *reconcile.Action) error {
			if parcel, whyNot := a.Address(action); whyNot == "" {
				parcels = append(parcels, parcel)
			}
			return nil
		})
	})
	if err != nil {
		return "", err
	}
	result, err := a.Sender().Send(ctx, parcels)
	return result.String(), err
}
