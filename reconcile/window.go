package reconcile

import (
	"math"
	"slices"
)

// never is later than any date.
const never Date = math.MaxInt32

// calendar knows which dates each witness of a rail has delivered. Silence is
// evidence only about those.
type calendar []deliveries

type deliveries struct {
	feed      *Feed
	delivered []Date // sorted
	waived    map[Date]bool
}

// closedThrough returns the last opening date whose window had closed by asOf.
// A window closes when every witness has delivered for a date on or after its
// opening, and at least days of its delivery days later.
func (c calendar) closedThrough(asOf Date, days int) Date {
	closed, byRetired := never, Date(0)
	for _, witness := range c {
		if until := witness.feed.Until; until == 0 || until >= asOf {
			closed = min(closed, witness.closedThrough(asOf, days))
		} else {
			byRetired = max(byRetired, c.closedThrough(until, days))
		}
	}
	if closed == never { // with no witness left, no more windows close
		return byRetired
	}
	return max(closed, byRetired)
}

func (d *deliveries) closedThrough(asOf Date, days int) Date {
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

func (d *deliveries) isDeliveryDay(date Date) bool {
	_, came := slices.BinarySearch(d.delivered, date)
	return d.feed.WorksOn(date) && (came || !d.waived[date])
}
