package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/rules"
)

// liveFile stands for one run's reading of a live ledger, so that its rows have
// an origin and an order like those of an export.
type liveFile struct {
	*reconcile.File
	mutex sync.Mutex
	rows  int
}

// readLive reports whether this run has read a live ledger for the rail.
func (r *railRun) readLive() bool { return r.live != nil && r.live.State == reconcile.FileTaken }

func (r *run) addLiveFiles() {
	for _, rail := range r.rails {
		for _, file := range rail.files.InState(reconcile.DatabaseSource, reconcile.FileRefused) {
			delete(rail.files, file.Version)
		}
		rail.live = &liveFile{File: rail.newFile(reconcile.DatabaseSource, reconcile.Match{Path: "the ledger database", Date: r.asOf})}
	}
}

// readLive reads the ledger once for all the rails that stopped at the same place.
func (r *run) readLive(ctx context.Context) error {
	for rails := slices.Clone(r.rails); len(rails) > 0; {
		first, shared := rails[0], &reading{Match: reconcile.Match{Date: r.asOf}}
		rails = slices.DeleteFunc(rails, func(rail *railRun) bool {
			same := rail.cursor == first.cursor && rail.status.Start == first.status.Start
			if same {
				shared.targets = append(shared.targets, &target{rail: rail, file: rail.live.File})
			}
			return same
		})
		if err := r.readChanges(ctx, shared); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) readChanges(ctx context.Context, shared *reading) error {
	first := shared.targets[0].rail
	if first.liveSince == 0 { // any earlier dates were read from exports
		first.liveSince = max(first.status.Start, first.status.Date)
	}
	takePayment, dater := r.paymentTaker(shared), first.RowDater(r.asOf)
	rows, open := 0, map[reconcile.KeyID]bool{}
	payment := func(p *reconcile.Payment) error {
		rows++
		p.Row = rows
		return takePayment(p)
	}
	key := func(k *reconcile.Key) error {
		rows++
		for _, t := range shared.targets {
			tracked := t.rail.track(k, reconcile.Origin{File: t.file.Version, Date: dater.DateOf(k.CreatedAt, k.CreatedAt)})
			open[tracked.KeyID] = true
			t.file.Kept++
		}
		return nil
	}
	since, until := first.liveSince.At(0, r.Settings.Zone), (r.asOf+1).At(0, r.Settings.Zone)
	cursor, err := r.Settings.Ledger.Live.Changes(ctx, first.cursor, since, until, payment, key)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, t := range shared.targets {
		t.rail.live.rows, t.file.Rows, t.rail.liveSince = rows, int64(rows), first.liveSince
		if t.file.Problem = reconcile.ProblemOf(t.file.Path, err); err == nil {
			t.rail.cursor = cursor
			t.rail.endKeysBut(open)
		}
	}
	return nil
}

// endKeysBut ends each tracked key that the live ledger no longer has in progress.
func (r *railRun) endKeysBut(open map[reconcile.KeyID]bool) {
	for _, key := range r.keys.all {
		if last := key.Rows[len(key.Rows)-1]; last.InProgress && !open[key.KeyID] {
			key.Rows = append(key.Rows, rules.KeyRow{Origin: reconcile.Origin{File: r.live.Version, Date: r.live.Date}, CreatedAt: last.CreatedAt})
		}
	}
}

// lookUpKeys drops the keys that have ended since the ledger was read.
func (r *run) lookUpKeys(rail *railRun) error {
	open := map[reconcile.KeyID]bool{}
	err := r.Settings.Ledger.Live.OpenKeys(r.ctx, func(k *reconcile.Key) error {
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

// lookUp reads the payments of exceptions again, and appends to each record what
// the ledger now says. It returns how many facts it added.
func (r *run) lookUp(rail *railRun, exceptions []exception) (added int64, err error) {
	var references []string
	for _, record := range exceptions {
		if reference := reconcile.MatchKey(record.Key).Reference(); reference != "" {
			references = append(references, reference)
		}
	}
	if len(references) == 0 {
		return 0, nil
	}
	rail.live.mutex.Lock()
	defer rail.live.mutex.Unlock()
	current := map[string][]reconcile.Payment{}
	err = r.Settings.Ledger.Live.Payments(r.ctx, references, func(p *reconcile.Payment) error {
		at, err := r.Settings.RailOf(p)
		if err == nil && r.Settings.Rails[at] == rail.Rail.Rail {
			current[p.Reference] = append(current[p.Reference], *p)
		}
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("reading the ledger's payments again: %w", err)
	}
	var facts reconcile.Facts
	for i := range exceptions {
		record := &exceptions[i]
		if reconcile.MatchKey(record.Key).Reference() == "" {
			continue
		}
		if _, err := codec.Decode(&facts, record.Value); err != nil {
			return 0, err
		}
		newer := rail.newerRows(facts.Payments, current[record.Key])
		record.Value += codec.Encode(&reconcile.Facts{Payments: newer})
		added += int64(len(newer))
	}
	return added, nil
}

// newerRows returns what must be added to a reference's rows for them to be as the ledger is now.
func (r *railRun) newerRows(known []reconcile.PaymentRow, current []reconcile.Payment) (newer []reconcile.PaymentRow) {
	dater := r.RowDater(r.AsOf)
	add := func(p reconcile.Payment, gone bool) {
		r.live.rows++
		p.Row = r.live.rows
		origin := reconcile.Origin{File: r.live.Version, Date: dater.DateOf(p.CreatedAt, p.ChangedAt)}
		newer = append(newer, reconcile.PaymentRow{Payment: p, Origin: origin, Gone: gone})
	}
	standing := rules.StandPayments(nil, known, r.files)
	unseen := map[rules.PaymentID]*reconcile.Payment{}
	for _, p := range standing {
		unseen[idOf(&p.Payment)] = &p.Payment
	}
	for _, p := range current {
		if was := unseen[idOf(&p)]; was == nil || !sameRow(*was, p) {
			add(p, false)
		}
		delete(unseen, idOf(&p))
	}
	for _, p := range standing {
		stillThere := slices.ContainsFunc(newer, func(row reconcile.PaymentRow) bool { return row.Is(p.ClientID, p.ID) })
		if unseen[idOf(&p.Payment)] != nil && !stillThere {
			add(p.Payment, true)
		}
	}
	return newer
}

func idOf(p *reconcile.Payment) rules.PaymentID {
	return rules.PaymentID{ClientID: p.ClientID, ID: p.ID}
}

// sameRow compares what two rows say of their payment.
func sameRow(a, b reconcile.Payment) bool {
	a.Row, a.ChangedAt, a.Reference, a.Rail = b.Row, b.ChangedAt, b.Reference, b.Rail
	return a == b
}

// dropRepeatedRows removes the rows of a live ledger that say nothing new. An
// export's repeats stay, since the export that came first may yet be replaced.
func dropRepeatedRows(rows []reconcile.PaymentRow) []reconcile.PaymentRow {
	last := make(map[rules.PaymentID]reconcile.PaymentRow, len(rows))
	return slices.DeleteFunc(rows, func(p reconcile.PaymentRow) bool {
		before, seen := last[idOf(&p.Payment)]
		last[idOf(&p.Payment)] = p
		return seen && before.Gone == p.Gone && sameRow(before.Payment, p.Payment)
	})
}
