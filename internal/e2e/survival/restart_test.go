package survival

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/pgtest"
	"reconcile/internal/testkit/world"
)

func TestPostgreSQLRestartsDuringRuns(t *testing.T) {
	t.Parallel()
	restartDuringRuns(t, world.World{Seed: 1, PerDay: 10_000, Days: 2, Lag: 1, Faults: 0.02})
}

// restartDuringRuns ends the server once in each night, cleanly and not by turns.
func restartDuringRuns(t *testing.T, w world.World) {
	server, random := pgtest.NewServer(t), seeded(w.Seed)
	s := newSite(t, clitest.SQLite, w)
	s.Store = server.URL()
	address, err := url.Parse(s.Store)
	must(t, err)
	password, _ := address.User.Password()

	started := time.Now()
	s.runNights(0, 0)
	span, cutShort := time.Since(started), 0
	for day := 1; day < w.Nights(); day++ {
		var wait func() clitest.Result
		release := func() {}
		if day == 1 { // once for certain, with its blocks written and not committed
			release = s.holdDecisions()
			_, wait = s.race(day)
		} else {
			wait = s.Start(s.Command(s.night(day)...))
			time.Sleep(time.Duration(random.Float64() * float64(span)))
		}
		if day%2 == 1 {
			server.Crash(t)
		} else {
			server.Stop(t)
		}
		result := wait()
		release()
		if result.Exit == 1 && !strings.Contains(result.Output(), password) {
			cutShort++
			span += span / 4 // later next time, until the commit is passed
		} else if result.Exit != 0 || day == 1 {
			t.Fatalf("day %d: exit %d, want 1 and no password\n%s", day, result.Exit, result.Output())
		} else {
			span /= 2
		}
		server.Start(t)
		s.runNights(day, day)
	}
	t.Logf("%d of %d runs were cut short", cutShort, w.Nights()-1)
	s.expectTruth()
	s.expectUndisturbed()
}
