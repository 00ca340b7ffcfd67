package schedule

import (
	"slices"
	"strings"
	"testing"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

func TestOnlyRailsWhoseFilesAreDueAreOwed(t *testing.T) {
	const yesterday = 100
	for name, c := range map[string]struct {
		due       reconcile.Date
		card, upi reconcile.Date // zero before a rail's first run
		want      string
	}{
		"a first start before the tick":     {99, 0, 0, ""},
		"a first start after it":            {100, 0, 0, "card upi"},
		"missed nights, before the tick":    {99, 95, 95, "card upi"},
		"a new rail, before the tick":       {99, 99, 0, "card"},
		"a new rail, after it":              {100, 99, 0, "card upi"},
		"another job has gone on to a date": {99, 100, 99, "card"},
	} {
		books := slices.DeleteFunc([]*engine.RailStatus{{Rail: "card", Date: c.card}, {Rail: "upi", Date: c.upi}}, func(b *engine.RailStatus) bool { return b.Date == 0 })
		if got := strings.Join(Owed([]string{"card", "upi"}, books, c.due, yesterday), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
