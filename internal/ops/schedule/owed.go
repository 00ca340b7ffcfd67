package schedule

import (
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

// Owed returns those of the rails that can run for the date that is due without
// being asked for files that are not. The others wait for their next tick.
func Owed(rails []string, books []*engine.RailStatus, due, yesterday reconcile.Date) []string {
	asOf, reached := due, map[string]reconcile.Date{}
	for _, book := range books {
		asOf, reached[book.Rail] = max(asOf, book.Date), book.Date
	}
	return slices.DeleteFunc(slices.Clone(rails), func(rail string) bool {
		date, started := reached[rail]
		if !started { // its first run fixes its first date for good
			return due < yesterday
		}
		// A run is never as of an earlier date than another rail has reached.
		return asOf > due && date < asOf
	})
}
