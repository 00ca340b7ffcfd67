// Package demo makes up a week of a shop's files, with faults planted in them,
// and runs the real job on them night by night.
package demo

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // the config
	"fmt"
	"path/filepath"
	"time"

	"reconcile/internal/app"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

//go:embed reconcile.yaml
var configText []byte

// Week is what the demo left, and what the job made of it.
type Week struct {
	Folder string
	Config string // its path
	Faults Faults
	Last   *app.Night
	// What the store holds after the last night, by reference.
	Actions    map[string][]*reconcile.Action
	Mismatches map[string][]*reconcile.Mismatch
}

// Play fills a folder that is new or empty, or one of its own choosing if none
// is named, and reconciles the [Nights] dates before now's.
func Play(ctx context.Context, folder, version string, now time.Time) (*Week, error) {
	folder, err := claimFolder(folder)
	if err != nil {
		return nil, err
	}
	week := &Week{Folder: folder, Config: filepath.Join(folder, "reconcile.yaml")}
	if err := writeNew(week.Config, configText); err != nil {
		return nil, err
	}
	a, err := app.Open(ctx, week.Config, version)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	a.Now = func() time.Time { return now }

	shop := newShop(reconcile.DateOf(now.In(a.Settings.Zone))-1, a.Settings.Zone)
	week.Faults = shop.plantFaults()
	for day := range Nights {
		if err := shop.deliver(folder, day); err != nil {
			return nil, err
		}
		if week.Last, err = a.Reconcile(ctx, engine.Request{Date: shop.date(day)}, nil); err != nil {
			return nil, err
		}
	}
	return week, a.Store.Read(ctx, week.readDecisions)
}

func (s *shop) deliver(folder string, day int) error {
	for _, feed := range feeds {
		var text bytes.Buffer
		feed.write(s, &text, day)
		if err := writeNew(filepath.Join(folder, fmt.Sprintf(feed.path, s.date(day))), text.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

func (w *Week) readDecisions(tx *store.Tx) error {
	w.Actions, w.Mismatches = map[string][]*reconcile.Action{}, map[string][]*reconcile.Mismatch{}
	return cmp.Or(
		tx.EachAction(store.ActionFilter{}, func(a *reconcile.Action) error {
			w.Actions[a.Reference] = append(w.Actions[a.Reference], a)
			return nil
		}),
		tx.EachMismatch(store.MismatchFilter{}, func(m *reconcile.Mismatch, _ []*reconcile.Action) error {
			w.Mismatches[m.Reference] = append(w.Mismatches[m.Reference], m)
			return nil
		}))
}
