// Package monitor tells people and their tools how runs went: in a log, as
// Prometheus metrics, and through a chat webhook.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"reconcile/internal/app"
	"reconcile/internal/report/listing"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/reconcile/engine/guard"
)

// Monitor watches the attempts of one job, which come one at a time.
type Monitor struct {
	app   *app.App
	rails []string // as --rail gave them; empty for all
	log   *slog.Logger
	told  *told

	mutex        sync.Mutex
	last         Outcome // of the last attempt that got to run
	lastAt       time.Time
	noticeFailed bool
	standing     *standing // as the store last showed it
}

// New returns a monitor for the job that runs the rails, or all if none is named.
func New(a *app.App, rails []string, log *slog.Logger) *Monitor {
	return &Monitor{app: a, rails: rails, log: log, told: newTold(filepath.Join(a.Reports, ".notices"), rails)}
}

// NewLog returns a log in a format of the config's, or one that discards all for no format.
func NewLog(out io.Writer, format string) *slog.Logger {
	switch format {
	case "json":
		return slog.New(slog.NewJSONHandler(out, nil))
	case "text":
		return slog.New(slog.NewTextHandler(out, nil))
	}
	return slog.New(slog.DiscardHandler)
}

// ErrInterrupted means that the run was told to stop.
var ErrInterrupted = errors.New("interrupted; the next run does what is left")

// Outcome is how an attempt ended. Night is nil if nothing was committed.
type Outcome struct {
	Date  reconcile.Date // that was asked for
	Night *app.Night
	Gaps  []reconcile.Gap // that stop this job's rails
	Err   error
}

// Finished reports whether the attempt left nothing to try again.
func (o Outcome) Finished() bool { return o.Err == nil && len(o.Gaps) == 0 }

func (o Outcome) busy() bool { return errors.Is(o.Err, engine.ErrBusy) }

// cause is the error, fit to leave the process.
func (o Outcome) cause() string { return listing.Printable(reconcile.MaskCards(o.Err.Error())) }

// Watch calls run and logs how it went. A panic counts as a failure.
func (m *Monitor) Watch(ctx context.Context, date reconcile.Date, run func() (*app.Night, error)) Outcome {
	started, o := time.Now(), Outcome{Date: date}
	m.log.Info("run started", "date", date.String())
	o.Err = guard.Call(func() (err error) {
		o.Night, err = run()
		return err
	})
	if o.Err != nil && ctx.Err() != nil { // each database has its own words for this
		o.Err = fmt.Errorf("%w (%w)", ErrInterrupted, o.Err)
	}
	if o.Night != nil {
		o.Gaps = o.Night.Summary.GapsOn(m.rails)
	}
	m.logOutcome(o, time.Since(started))
	return o
}

// Tell sends the notice that an outcome calls for, and writes the textfile. Its
// error has been logged, and is no failure of the run.
func (m *Monitor) Tell(ctx context.Context, o Outcome) error {
	if o.busy() { // the run that is at work will tell
		return nil
	}
	ctx = context.WithoutCancel(ctx) // each step has a time limit of its own
	noticeErr := m.notify(ctx, o)
	m.mutex.Lock()
	m.last, m.lastAt, m.noticeFailed = o, time.Now(), noticeErr != nil
	m.mutex.Unlock()
	err := errors.Join(noticeErr, m.writeTextfile(ctx))
	if err != nil {
		m.log.Warn("monitoring failed", "error", err.Error())
	}
	return err
}
