package engine

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/arrival"
	"reconcile/reconcile/engine/guard"
	"reconcile/reconcile/engine/internal/records"
)

// maxFileTotal bounds the minor units in one file, so that no sum overflows.
const maxFileTotal = 1 << 56

var errFileTotal = errors.New("the file's amounts add up to more than any real day; check the mapping of the amount")

// Progress counts the work of a run as it goes. It is safe to read at any time.
type Progress struct {
	BytesRead, Bytes    atomic.Int64
	PartsMatched, Parts atomic.Int64
}

// factSpill is where one goroutine puts one rail's facts.
type factSpill struct {
	*records.Spill
	facts  int64
	record []byte
}

func (s *factSpill) add(hash uint64, key string, fact []byte) {
	s.record = records.Append(s.record[:0], key, fact)
	s.Add(records.PartOf(hash), s.record)
	s.facts++
}

// ingest reads every new file, all feeds side by side.
func (r *run) ingest(readings map[*reconcile.Feed][]*reading) error {
	for _, feed := range readings {
		for _, reading := range feed {
			r.progress.Bytes.Add(reading.size)
		}
	}
	for _, rail := range r.rails {
		rail.payments, rail.returns = &factSpill{Spill: r.newSpill()}, &factSpill{Spill: r.newSpill()}
		rail.otherRailsLinks = r.newIndex(true)
		for _, source := range rail.Sources {
			rail.lines = append(rail.lines, r.newLineSpill(rail, source))
		}
	}
	if err := r.readFeeds(readings); err != nil {
		return err
	}
	for _, feed := range readings {
		for _, reading := range feed {
			r.accept(reading)
		}
	}
	for _, spill := range *r.spills {
		if err := spill.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) readFeeds(readings map[*reconcile.Feed][]*reading) error {
	ledger := &r.Settings.Ledger
	if ledger.Live != nil {
		r.addLiveFiles()
	}
	group, ctx := errgroup.WithContext(r.ctx)
	cores := newTurns()
	cores.take()
	guard.Go(group, func() error {
		defer cores.give()
		if ledger.Live != nil {
			return r.readLive(ctx)
		}
		return readAll(ctx, r, nil, readings[ledger.Payments], ledger.ReadPayments, r.paymentTaker)
	})
	guard.Go(group, func() error { return readAll(ctx, r, cores, readings[ledger.Keys], ledger.ReadKeys, keyTaker) })
	for _, rail := range r.rails {
		for _, spill := range rail.lines {
			guard.Go(group, func() error {
				return readAll(ctx, r, cores, readings[&spill.source.Feed], spill.source.Read, spill.taker)
			})
		}
	}
	return group.Wait()
}

// accept looks at the file once more, in case its writer had only paused.
func (r *run) accept(reading *reading) {
	stamp, _, err := arrival.Stamp(reconcile.Resolve(r.Settings.Dir, reading.Path))
	for _, t := range reading.targets {
		if t.file.Problem == "" && err == nil && stamp != t.file.Stamp {
			t.file.Problem = reconcile.ProblemOf(reading.Path, arrival.ErrChanging)
		}
		t.accept()
	}
}

// readAll reads a feed's files in order, taking turns if it has cores to share.
// A file that cannot be read is marked, and is no error of the run.
func readAll[Row any](ctx context.Context, r *run, cores turns,
	readings []*reading, read reconcile.Reader[Row], taker func(*reading) func(*Row) error,
) error {
	if cores != nil {
		cores.take()
		defer cores.give()
	}
	for _, reading := range readings {
		var result reconcile.File
		take := taker(reading)
		file, err := arrival.Open(ctx, reconcile.Resolve(r.Settings.Dir, reading.Path), &r.progress.BytesRead)
		if err == nil {
			in := reconcile.Input{Name: reading.Path, Stream: file, Random: file, Size: file.Size, Borrows: true}
			if cores != nil {
				in.Stream = &turnTaker{Reader: file, turns: cores, size: file.Size}
			}
			result.Proof, err = read(in, func(row *Row) error {
				result.Rows++
				return take(row)
			})
			var unfinished error
			if result.Stamp, result.SHA256, unfinished = file.Finish(); unfinished != nil {
				err = unfinished // the likelier cause of whatever else went wrong
			}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for _, t := range reading.targets {
			t.file.Stamp, t.file.SHA256, t.file.Rows, t.file.Proof = result.Stamp, result.SHA256, result.Rows, result.Proof
			t.file.Problem = reconcile.ProblemOf(reading.Path, err)
		}
	}
	return nil
}
