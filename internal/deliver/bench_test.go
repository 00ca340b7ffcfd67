package deliver_test

import (
	"testing"

	"reconcile/internal/testkit/pgtest"
)

// BenchmarkSend delivers 10,000 actions to an endpoint on loopback that checks
// each signature. Commits are durable on both stores.
func BenchmarkSend(b *testing.B) {
	for _, kind := range []struct {
		name     string
		location func(testing.TB) string
	}{{"sqlite", sqliteAt}, {"postgres", durablePostgres}} {
		b.Run(kind.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				g := newRig(b, kind.location(b), 10_000, accept)
				b.StartTimer()
				g.send("10,000 delivered", "")
			}
		})
	}
}

func durablePostgres(t testing.TB) string {
	server, err := pgtest.LaunchDurable()
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server.URL()
}
