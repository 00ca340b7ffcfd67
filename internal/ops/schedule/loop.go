// Package schedule decides when the main job runs, and for which date.
package schedule

import (
	"context"
	"log/slog"
	"time"

	"reconcile/internal/config/timetable"
	"reconcile/reconcile"
)

// longestSleep bounds how late a tick is noticed after the clock jumps or the machine sleeps.
const longestSleep = time.Minute

// Loop makes attempts one at a time: at start, at each tick, and at an interval
// while the last left work undone. It remembers nothing that matters, since the
// store knows what is owed and a repeated run changes nothing.
type Loop struct {
	Timetable  timetable.Timetable
	RetryEvery time.Duration
	Log        *slog.Logger
	// Attempt reconciles through a date, and reports whether it got to the end.
	Attempt func(ctx context.Context, due reconcile.Date) (finished bool)
}

// Run returns when ctx ends and the attempt under way, if any, has returned.
func (l Loop) Run(ctx context.Context) {
	var attempted timetable.Tick
	var retryAt time.Time // zero while nothing is left undone
	for ctx.Err() == nil {
		now := time.Now()
		tick := l.Timetable.Last(now)
		if isNew := tick.After(attempted); isNew || !retryAt.IsZero() && !now.Before(retryAt) {
			if isNew { // else the clock may have gone back
				attempted = tick
			}
			retryAt = l.attempt(ctx, attempted.Due())
			continue
		}
		sleep := min(longestSleep, l.Timetable.Until(now))
		if !retryAt.IsZero() {
			sleep = min(sleep, retryAt.Sub(now))
		}
		select {
		case <-ctx.Done():
		case <-time.After(sleep):
		}
	}
}

func (l Loop) attempt(ctx context.Context, due reconcile.Date) (retryAt time.Time) {
	switch finished := l.Attempt(ctx, due); {
	case ctx.Err() != nil:
	case finished:
		l.Log.Info("waiting", "next_run", l.Timetable.Next(time.Now()).String())
	default:
		l.Log.Info("will try again", "in", l.RetryEvery.String())
		retryAt = time.Now().Add(l.RetryEvery)
	}
	return retryAt
}
