// Package timetable reads the setting that says when the main job is due.
package timetable

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"reconcile/reconcile"
)

// Timetable is a cron expression, read on a zone's wall clock. Given the zone
// itself, cron would lose a day whose time the clocks skip, and fire twice at a
// time that they repeat.
type Timetable struct {
	spec cron.Schedule
	zone *time.Location
}

// Tick is a reading of the wall clock at which the job is due. It is kept as a
// time in UTC, where every reading comes exactly once.
type Tick struct{ reading time.Time }

// Due returns the business date whose files must be there by the tick.
func (t Tick) Due() reconcile.Date { return reconcile.DateOf(t.reading) - 1 }

// After reports whether t comes after another tick.
func (t Tick) After(other Tick) bool { return t.reading.After(other.reading) }

func (t Tick) String() string { return t.reading.Format("2006-01-02 15:04") }

// Parse reads five cron fields, or a name such as @daily.
func Parse(expression string, zone *time.Location) (Timetable, error) {
	switch expression = strings.TrimSpace(expression); {
	case strings.Contains(expression, "TZ="): // which can also panic the parser
		return Timetable{}, errors.New("leave out the zone: the config's timezone applies")
	case strings.HasPrefix(expression, "@every"):
		return Timetable{}, errors.New(`@every does not say when a day's files are due; give times, as in "0 6,12,18 * * *"`)
	}
	spec, err := cron.ParseStandard(expression)
	if err != nil {
		return Timetable{}, fmt.Errorf(`%w; write minute, hour, day, month and weekday (Sunday is 0), as in "0 6 * * *"`, err)
	}
	// The parser takes a lone comma for a field, and may then search for years, minute by minute.
	if fields, ok := spec.(*cron.SpecSchedule); ok && min(fields.Minute, fields.Hour, fields.Dom, fields.Month, fields.Dow) == 0 {
		return Timetable{}, fmt.Errorf("%q leaves a field empty", expression)
	}
	if spec.Next(time.Unix(0, 0).UTC()).IsZero() {
		return Timetable{}, fmt.Errorf("%q names a day that never comes", expression)
	}
	return Timetable{spec, zone}, nil
}

func (t Timetable) reading(now time.Time) time.Time {
	_, offset := now.In(t.zone).Zone()
	return now.UTC().Add(time.Duration(offset) * time.Second)
}

// Next returns the first tick that the clock has yet to reach.
func (t Timetable) Next(now time.Time) Tick { return Tick{t.spec.Next(t.reading(now))} }

// Until returns how long it is, by the wall clock, to the next tick.
func (t Timetable) Until(now time.Time) time.Duration { return t.Next(now).reading.Sub(t.reading(now)) }

// Last returns the latest tick that the clock has reached. Cron only looks
// forward, so this looks forward from ever further back.
func (t Timetable) Last(now time.Time) Tick {
	const longestBetweenTicks = 9 * 366 * 24 * time.Hour // 29 February, across 2100
	reading := t.reading(now)
	var last time.Time
	for back := time.Minute; last.IsZero() && back < 2*longestBetweenTicks; back *= 2 {
		for tick := t.spec.Next(reading.Add(-back)); !tick.IsZero() && !tick.After(reading); tick = t.spec.Next(tick) {
			last = tick
		}
	}
	return Tick{last}
}
