package reconcile

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"reconcile/internal/records"
	"reconcile/reconcile/engine/arrival"
	"reconcile/reconcile/engine/guard"
)

// maxFileTotal bounds the minor units in one file, so that no sum overflows.
const maxFileTotal = 1 << 56

var errFileTotal = errors.New("the file's amounts add up to more than any real day; check the mapping of the amount")

// Progress counts the work of a run as it goes. It is safe to read at any time.
type Progress struct {
	BytesRead, Bytes  atomic.Int64
	PartsSwept, Parts atomic.Int64
}

// factSpill is where one goroutine puts one rail's facts.
type factSpill struct {
	*records.Spill
	facts  int64
	record []byte
}

func (s *factSpill) add(hash uint64, subject string, fact []byte) {
	s.record = records.Append(s.record[:0], subject, fact)
	s.Add(records.PartOf(hash), s.record)
	s.facts++
}

// takeIn reads every new file, all feeds side by side.
func (r *run) takeIn(readings map[*Feed][]*reading) error {
	group, ctx := errgroup.WithContext(r.ctx)
	for _, feed := range readings {
		for _, reading := range feed {
			r.progress.Bytes.Add(reading.size)
		}
	}
	for _, rail := range r.rails {
		rail.payments = newPaymentSpill(rail, r.Settings.TempDir)
	}
	ledger := &r.Settings.Ledger
	if ledger.Live != nil {
		r.addLiveFiles()
	}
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
		for _, source := range rail.Rail.Sources {
			spill := newLineSpill(rail, source, r.Settings.TempDir)
			rail.lines = append(rail.lines, spill)
			guard.Go(group, func() error { return readAll(ctx, r, cores, readings[&source.Feed], source.Read, spill.taker) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, feed := range readings {
		for _, reading := range feed {
			r.settle(reading)
		}
	}
	for _, rail := range r.rails {
		for _, spill := range rail.spills() {
			if err := spill.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle looks at the file once more, in case its writer had only paused.
func (r *run) settle(reading *reading) {
	stamp, _, err := arrival.Stamp(Resolve(r.Settings.Dir, reading.Path))
	for _, t := range reading.targets {
		if t.file.Problem == "" && err == nil && stamp != t.file.Stamp {
			t.file.Problem = ProblemOf(reading.Path, arrival.ErrChanging)
		}
		t.settle()
	}
}

// readAll reads a feed's files in order, taking turns if it has cores to share.
// A file that cannot be read is marked,
// and is no error of the run.
func readAll[Row any](ctx context.Context, r *run, cores turns,
	readings []*reading, read Reader[Row], taker func(*reading) func(*Row) error,
) error {
	if cores != nil {
		cores.take()
		defer cores.give()
	}
	for _, reading := range readings {
		var result File
		take := taker(reading)
		file, err := arrival.Open(ctx, Resolve(r.Settings.Dir, reading.Path), &r.progress.BytesRead)
		if err == nil {
			in := Input{reading.Path, file, file, file.Size}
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
			t.file.Problem = ProblemOf(reading.Path, err)
		}
	}
	return nil
}

// ProblemOf words why the file at a path is refused, or nothing for no error.
func ProblemOf(path string, err error) string {
	if err == nil {
		return ""
	}
	if input, ok := errors.AsType[*InputError](err); ok {
		named := *input
		named.File = path
		return named.Error()
	}
	return fmt.Sprintf("%s: %v", path, err)
}

// spills returns all of the rail's temporary files.
func (r *railRun) spills() (spills []*records.Spill) {
	if r.payments != nil {
		spills = append(spills, r.payments.Spill, r.payments.links)
	}
	for _, s := range r.lines {
		spills = append(spills, s.Spill, s.aliases, s.seekers.Spill)
	}
	if r.resolved != nil {
		spills = append(spills, r.resolved)
	}
	return spills
}
