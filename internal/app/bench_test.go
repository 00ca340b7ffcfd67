package app

import (
	"path/filepath"
	"testing"

	"reconcile/internal/testkit/world"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

// BenchmarkNights is a few nights in one process, for profiling. `make pgo`
// turns its profile into the one that guides the compiler.
func BenchmarkNights(b *testing.B) {
	days := world.World{Seed: 1, PerDay: 1_000_000, Days: 4, Lag: 1, Faults: 0.005}
	for b.Loop() {
		b.StopTimer()
		dir := b.TempDir()
		if err := days.Write(dir); err != nil {
			b.Fatal(err)
		}
		a, err := Open(b.Context(), filepath.Join(dir, world.ConfigName), "")
		if err != nil {
			b.Fatal(err)
		}
		b.StartTimer()
		for day := range days.Days {
			date, err := reconcile.ParseDate(days.Date(day))
			if err == nil {
				_, err = a.Reconcile(b.Context(), engine.Request{Date: date}, nil)
			}
			if err != nil {
				b.Fatal(err)
			}
		}
		a.Close()
	}
}
