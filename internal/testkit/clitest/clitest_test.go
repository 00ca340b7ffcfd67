package clitest

import (
	"slices"
	"testing"
)

func TestADayGoesInAndItsActionComesBack(t *testing.T) {
	EachStore(t, func(t *testing.T, store Store) {
		p := New(t, store, Config("settles_within_days: 0"))
		p.Day(1).Pay("A", "failed", "500.00").Key("key-A", "completed").Line("upi", "L1", "A", "debit", "500.00")
		p.Night(1)
		for _, rows := range []Rows{p.Actions(), p.Report(1, "actions.csv")} {
			if got := rows.Brief("kind state reference amount"); !slices.Equal(got, []string{"reverse ready A 500.00"}) {
				t.Errorf("got %q", got)
			}
		}
		if onFile := p.Exists("reconcile.db"); onFile != (store == SQLite) {
			t.Errorf("a store file exists: %v", onFile)
		}
	})
}
