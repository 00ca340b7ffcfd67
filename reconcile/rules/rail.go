package rules

import (
	"cmp"
	"slices"
	"time"

	"reconcile/reconcile"
)

// History is what has been delivered to a rail.
type History struct {
	Start     reconcile.Date // the first reconciled date; nothing is known before it
	Files     reconcile.Files
	Waivers   []reconcile.Waiver
	Sources   []KnownSource  // a source's place here is its number in a line
	KeysSince reconcile.Date // the first date for which a keys export is expected
}

// KnownSource is a source, and the first date for which it is expected.
type KnownSource struct {
	Name  string
	Since reconcile.Date
}

// SourceNumber returns the number of a source, or -1 if it is new.
func (h *History) SourceNumber(name string) int {
	return slices.IndexFunc(h.Sources, func(known KnownSource) bool { return known.Name == name })
}

// Rail is a rail's settings and history, as of a date.
type Rail struct {
	*reconcile.Rail
	History  History
	Settings *reconcile.Settings
	AsOf     reconcile.Date

	startsAt     reconcile.Instant
	inFlightFrom reconcile.Instant // what was created since is not yet in doubt
	sources      []source          // those that list payments, by name
	waived       map[reconcile.Waiver]bool
	calendar     calendar
	// The last opening dates whose windows have closed, and whose reversals are due.
	closedThrough, reversalsThrough reconcile.Date
}

// source is one that lists single payments.
type source struct {
	name         string
	number       uint8
	since, until reconcile.Date // zero for "from the start" and "for good"
}

// NewRail works out a rail's windows. Every source of the rail is in its history.
func NewRail(settings *reconcile.Settings, rail *reconcile.Rail, history History, asOf reconcile.Date, now time.Time) *Rail {
	r := &Rail{Rail: rail, History: history, Settings: settings, AsOf: asOf, waived: map[reconcile.Waiver]bool{}}
	r.startsAt = r.StartOf(history.Start)
	r.inFlightFrom = reconcile.InstantOf(asOf.At(23, settings.Zone))
	if settings.Ledger.Live != nil {
		r.inFlightFrom = reconcile.InstantOf(now.Add(-time.Hour))
	}
	for _, waiver := range history.Waivers {
		r.waived[waiver] = true
	}
	for _, s := range rail.Sources {
		if s.ListsPayouts {
			continue
		}
		number := history.SourceNumber(s.Name)
		listed := source{name: s.Name, number: uint8(number), until: s.Until}
		if since := history.Sources[number].Since; since != history.Start {
			listed.since = since
		}
		r.sources = append(r.sources, listed)
	}
	slices.SortFunc(r.sources, func(a, b source) int { return cmp.Compare(a.name, b.name) })
	r.calendar = r.calendarOf(false)
	r.closedThrough = r.calendar.closedThrough(asOf, rail.SettlesWithinDays)
	r.reversalsThrough = r.calendar.closedThrough(asOf, rail.ReverseAfterDays)
	return r
}

// KeysAlone is the rail of the keys that have no payment. Such a key could be on
// any of the rails, so this one is as patient and as careful as any.
func KeysAlone(settings *reconcile.Settings, rails []*Rail, asOf reconcile.Date, now time.Time) *Rail {
	every := &reconcile.Rail{Name: reconcile.NoRail}
	for _, rail := range settings.Rails {
		every.SettlesWithinDays = max(every.SettlesWithinDays, rail.SettlesWithinDays)
		every.HoldAll = every.HoldAll || rail.HoldAll
	}
	start, closed := asOf, Never
	for _, rail := range rails {
		start = min(start, rail.History.Start)
		if !rail.retired() {
			closed = min(closed, rail.closedThrough)
		}
	}
	r := NewRail(settings, every, History{Start: start}, asOf, now)
	r.closedThrough, r.reversalsThrough = closed, Never
	return r
}

// retired reports whether all of the rail's sources have stopped.
func (r *Rail) retired() bool {
	return !slices.ContainsFunc(r.Sources, func(s *reconcile.Source) bool { return s.Until == 0 || s.Until >= r.AsOf })
}

// DateOf returns the business date of a moment.
func (r *Rail) DateOf(i reconcile.Instant) reconcile.Date {
	return reconcile.DateOf(i.In(r.Settings.Zone))
}

// StartOf returns the first moment of a business date.
func (r *Rail) StartOf(d reconcile.Date) reconcile.Instant {
	return reconcile.InstantOf(d.At(0, r.Settings.Zone))
}
