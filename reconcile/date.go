package reconcile

import (
	"fmt"
	"time"
)

// Date is a business date, counted in days from 1970-01-01, so dates compare
// and subtract as integers. The zero Date means "none".
type Date int32

const secondsPerDay = 24 * 60 * 60

// ParseDate reads a date written as YYYY-MM-DD.
func ParseDate(text string) (Date, error) {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil || t.Year() <= 1970 {
		return 0, fmt.Errorf("%q is not a date: write YYYY-MM-DD, from 1971 on", text)
	}
	return DateOf(t), nil
}

// DateOf returns the date that t shows in its own location.
func DateOf(t time.Time) Date {
	_, offset := t.Zone()
	return Date((t.Unix() + int64(offset)) / secondsPerDay)
}

// At returns the moment when the zone's clocks show the hour on this date.
func (d Date) At(hour int, zone *time.Location) time.Time {
	t := time.Date(1970, time.January, 1+int(d), hour, 0, 0, 0, zone)
	if DateOf(t) < d { // clocks skipped midnight, and Go chose the hour before
		t = t.Add(time.Hour)
	}
	return t
}

// Weekday returns the day of the week.
func (d Date) Weekday() time.Weekday { return d.utc().Weekday() }

func (d Date) utc() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

// String returns YYYY-MM-DD, or nothing for the zero Date.
func (d Date) String() string {
	if d == 0 {
		return ""
	}
	return d.utc().Format(time.DateOnly)
}

// MarshalText implements [encoding.TextMarshaler].
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Date) UnmarshalText(text []byte) (err error) {
	*d = 0
	if len(text) > 0 {
		*d, err = ParseDate(string(text))
	}
	return err
}

// Instant is a moment in Unix seconds. The zero Instant means "unknown".
type Instant int64

// InstantOf drops t's fraction of a second.
func InstantOf(t time.Time) Instant { return Instant(t.Unix()) }

// In returns the moment as a time in the zone.
func (i Instant) In(zone *time.Location) time.Time { return time.Unix(int64(i), 0).In(zone) }
