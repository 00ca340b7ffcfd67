package reconcile

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// liveFile stands for one run's reading of a live ledger, so that its rows have
// an origin and an order like those of an export.
type liveFile struct {
	*File
	mutex sync.Mutex
	rows  int
}

func (r *run) addLiveFiles() {
	for _, rail := range r.rails {
		for _, file := range rail.files.inState(DatabaseSource, FileRefused) {
			delete(rail.files, file.Version)
		}
		rail.live = &liveFile{File: rail.newFile(DatabaseSource, Match{"the ledger database", r.asOf}, r.asOf)}
	}
}

// readLive reads the ledger once for all the rails that stopped at the same place.
func (r *run) readLive(ctx context.Context) error {
	for rails := slices.Clone(r.rails); len(rails) > 0; {
		first, shared := rails[0], &reading{Match: Match{Date: r.asOf}}
		rails = slices.DeleteFunc(rails, func(rail *railRun) bool {
			same := rail.Cursor == first.Cursor && rail.book.Start == first.book.Start
			if same {
				shared.targets = append(shared.targets, &target{rail: rail, file: rail.live.File})
			}
			return same
		})
		takePayment, dater := r.paymentTaker(shared), newRowDater(first.railState, r.asOf)
		rows, open := 0, map[KeyID]bool{}
		if first.LiveSince == 0 { // any earlier dates were read from exports
			first.LiveSince = max(first.book.Start, first.book.Date)
		}
		cursor, err := r.Settings.Ledger.Live.Changes(ctx, first.Cursor, first.LiveSince.At(0, first.zone), (r.asOf+1).At(0, first.zone),
			func(p *Payment) error {
				rows++
				p.Row = rows
				return takePayment(p)
			},
			func(k *Key) error {
				rows++
				for _, t := range shared.targets {
					t.rail.track(k, Origin{t.file.Version, dater.dateOf(k.CreatedAt, k.CreatedAt)})
					open[t.rail.keys.find(k.KeyID).KeyID] = true
					t.file.Kept++
				}
				return nil
			})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for _, t := range shared.targets {
			t.rail.live.rows, t.file.Rows, t.rail.LiveSince = rows, int64(rows), first.LiveSince
			if t.file.Problem = ProblemOf(t.file.Path, err); err == nil {
				t.rail.Cursor = cursor
				t.rail.endKeysBut(open)
			}
		}
	}
	return nil
}

// endKeysBut ends each tracked key that the live ledger no longer has in progress.
func (r *railRun) endKeysBut(open map[KeyID]bool) {
	for _, key := range r.Keys {
		if last := key.Rows[len(key.Rows)-1]; last.InProgress && !open[key.KeyID] {
			key.Rows = append(key.Rows, keyRow{Origin: Origin{r.live.Version, r.live.Date}, CreatedAt: last.CreatedAt})
		}
	}
}

// lookUpKeys drops the keys that have ended since the ledger was read.
func (r *run) lookUpKeys(rail *railRun) error {
	open := map[KeyID]bool{}
	err := r.Settings.Ledger.Live.OpenKeys(r.ctx, func(k *Key) error {
		if key := rail.keys.find(k.KeyID); key != nil {
			open[key.KeyID] = true
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("reading the ledger's keys again: %w", err)
	}
	rail.endKeysBut(open)
	return nil
}

// lookUp reads the payments of set-aside references again, and appends to each
// record what the ledger now says. It returns how many facts it added.
func (r *run) lookUp(rail *railRun, aside []asideRecord) (added int64, err error) {
	var references []string
	for _, record := range aside {
		if referenceOf(record.Key) != "" {
			references = append(references, record.Key)
		}
	}
	if len(references) == 0 {
		return 0, nil
	}
	rail.live.mutex.Lock()
	defer rail.live.mutex.Unlock()
	current := map[string][]Payment{}
	err = r.Settings.Ledger.Live.Payments(r.ctx, references, func(p *Payment) error {
		at, err := r.Settings.RailOf(p)
		if err == nil && r.Settings.Rails[at] == rail.Rail {
			current[p.Reference] = append(current[p.Reference], *p)
		}
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("reading the ledger's payments again: %w", err)
	}
	dater := newRowDater(rail.railState, r.asOf)
	for i := range aside {
		record := &aside[i]
		var f facts
		var e Evidence
		if err := f.decode(record.Value); err != nil {
			return 0, err
		}
		add := func(p Payment, moved bool) {
			rail.live.rows++
			p.Row = rail.live.rows
			record.Value += string(appendPayment(nil, &p, Origin{rail.live.Version, dater.dateOf(p.CreatedAt, p.ChangedAt)}, moved))
			added++
		}
		e.standPayments(f.payments, rail.files)
		for _, p := range current[record.Key] {
			if known := e.paymentByID(p.ID); known == nil || !sameRow(known.Payment, p) {
				add(p, false)
			}
		}
		for _, known := range e.Payments {
			if referenceOf(record.Key) != "" && !slices.ContainsFunc(current[record.Key], func(p Payment) bool { return p.ID == known.ID }) {
				add(known.Payment, true)
			}
		}
	}
	return added, nil
}

// sameRow compares what a record keeps of two rows.
func sameRow(a, b Payment) bool {
	a.Row, a.ChangedAt, a.Reference, a.Rail = b.Row, b.ChangedAt, b.Reference, b.Rail
	return a == b
}

// dropRepeatedRows removes the rows of a live ledger that say nothing new. An
// export's repeats stay, since the export that came first may yet be replaced.
func (f *facts) dropRepeatedRows() {
	last := make(map[string]PaymentFact, len(f.payments))
	f.payments = slices.DeleteFunc(f.payments, func(p PaymentFact) bool {
		before, seen := last[p.ID]
		last[p.ID] = p
		return seen && before.Moved == p.Moved && sameRow(before.Payment, p.Payment)
	})
}
