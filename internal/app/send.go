package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"reconcile/internal/config"
	"reconcile/internal/deliver"
	"reconcile/internal/deliver/webhook"
	"reconcile/reconcile"
	"reconcile/store"
)

// Sendable are the states in which an action awaits delivery.
var Sendable = []reconcile.ActionState{reconcile.Ready, reconcile.Sending}

func (a *App) openEndpoints() error {
	a.Endpoints = map[*config.Send]*deliver.Endpoint{}
	for _, rail := range a.Settings.Rails {
		send := a.SendFor(rail.Name)
		if send == nil {
			continue
		}
		address := webhook.Address{URL: send.URL, StatusURL: send.StatusURL, Secret: send.Secret, AllowHTTP: send.AllowHTTP}
		provider, err := webhook.New(address, send.Limits.Concurrency)
		if err != nil {
			return fmt.Errorf("rails.%s.send.%w", rail.Name, err)
		}
		a.Endpoints[send] = &deliver.Endpoint{Provider: provider, Limits: deliver.Limits{Timeout: send.Limits.Timeout,
			Concurrency: send.Limits.Concurrency, MaxAttempts: send.Limits.MaxAttempts, KeyLifetime: send.Limits.KeyLifetime, Backoff: time.Second}}
	}
	return nil
}

// Sender delivers this app's actions.
func (a *App) Sender() *deliver.Sender {
	return &deliver.Sender{Store: a.Store, Settings: a.Settings, Now: a.Now}
}

// Address says where an action goes or, if nowhere, why.
func (a *App) Address(action *reconcile.Action) (item deliver.Item, whyNot string) {
	switch send := a.SendFor(action.Rail); {
	case !slices.Contains(Sendable, action.State):
		return item, "it is " + string(action.State)
	case a.Ledger.Mend.Enabled && action.Kind != reconcile.Reverse && action.State == reconcile.Ready:
		return item, "the next run mends it in the ledger"
	case send == nil && action.Rail == "":
		return item, "its key has no rail, and no rail sets send.keys_alone"
	case send == nil:
		return item, "rails." + action.Rail + ".send is not set"
	case !slices.Contains(send.Kinds, action.Kind):
		return item, "send.kinds leaves out " + string(action.Kind)
	default:
		return deliver.Item{Action: action, To: a.Endpoints[send]}, ""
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
	var items []deliver.Item
	err := a.Store.Read(ctx, func(tx *store.Tx) error {
		return tx.EachAction(filter, func(action *reconcile.Action) error {
			if item, whyNot := a.Address(action); whyNot == "" {
				items = append(items, item)
			}
			return nil
		})
	})
	if err != nil {
		return "", err
	}
	result, err := a.Sender().Send(ctx, items)
	return result.String(), err
}
