package rules

import (
	"math"
	"slices"

	"reconcile/reconcile"
)

// A line in a file proves something at once. Its absence proves something only
// when the window has closed, which opens on the last date on which an amount or
// a status changed.

// Never is later than any date.
const Never reconcile.Date = math.MaxInt32

// calendar knows which dates each source of a rail has delivered.
type calendar []deliveries

type deliveries struct {
	rail      *Rail
	source    string // RAIL/NAME
	feed      *reconcile.Feed
	delivered []reconcile.Date // sorted
}

// calendarOf returns the deliveries of the sources that list payouts, or of the others.
func (r *Rail) calendarOf(payouts bool) (c calendar) {
	for _, s := range r.Sources {
		if s.ListsPayouts != payouts {
			continue
		}
		d := deliveries{rail: r, source: r.Name + "/" + s.Name, feed: &s.Feed}
		for _, file := range r.History.Files.Taken(d.source) {
			d.delivered = append(d.delivered, file.Date)
		}
		c = append(c, d)
	}
	return c
}

// closedThrough returns the last opening date whose window had closed by asOf.
// A window closes when every source has delivered for a date on or after its
// opening, and at least days of its delivery days later.
func (c calendar) closedThrough(asOf reconcile.Date, days int) reconcile.Date {
	closed, byRetired := Never, reconcile.Date(0)
	for _, source := range c {
		if until := source.feed.Until; until == 0 || until >= asOf {
			closed = min(closed, source.closedThrough(asOf, days))
		} else {
			byRetired = max(byRetired, c.closedThrough(until, days))
		}
	}
	if closed == Never { // with no source left, no more windows close
		return byRetired
	}
	return max(closed, byRetired)
}

func (d *deliveries) closedThrough(asOf reconcile.Date, days int) reconcile.Date {
	count, _ := slices.BinarySearch(d.delivered, asOf+1)
	for count > 0 && !d.feed.WorksOn(d.delivered[count-1]) {
		count--
	}
	if count == 0 {
		return 0
	}
	date := d.delivered[count-1]
	for ; days > 0 && date > 0; date-- {
		if d.isDeliveryDay(date) {
			days--
		}
	}
	return date
}

func (d *deliveries) isDeliveryDay(date reconcile.Date) bool {
	_, came := slices.BinarySearch(d.delivered, date)
	return d.feed.WorksOn(date) && (came || !d.rail.isWaived(d.source, date))
}

// wasOpenOn reports whether a window was still open when a date's files came.
func (r *Rail) wasOpenOn(opened, date reconcile.Date) bool {
	return r.calendar.closedThrough(date-1, r.SettlesWithinDays) < opened
}

// RowDater dates the rows of one reading of the ledger.
type RowDater struct {
	rail       *Rail
	date       reconcile.Date
	start, end reconcile.Instant
}

// RowDater is for an export of a date, or a live ledger read for it.
func (r *Rail) RowDater(date reconcile.Date) RowDater {
	return RowDater{r, date, r.StartOf(date), r.StartOf(date + 1)}
}

// DateOf gives a row the date on which its window opens: its file's, unless the
// row shows a better one.
func (d *RowDater) DateOf(created, changed reconcile.Instant) reconcile.Date {
	if created >= d.end {
		return d.rail.DateOf(created)
	}
	if latest := max(created, changed); changed != 0 && latest < d.start {
		return max(d.rail.DateOf(latest), d.rail.History.Start)
	}
	return d.date
}
