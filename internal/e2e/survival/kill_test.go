package survival

import (
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/world"
)

var (
	// week is a history with every kind of fault, on two rails.
	week = world.World{Seed: 1, PerDay: 1500, Days: 4, Lag: 1, Faults: 0.03, Rails: 2}
	// spilling is a day too large to be held in memory.
	spilling = world.World{Seed: 1, PerDay: 100_000, Days: 1, Faults: 0.005}
)

func TestKilledRuns(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) { killRuns(t, kind, week, 15) })
}

func TestKilledRunsThatSpill(t *testing.T) { killRuns(t, clitest.SQLite, spilling, 2) }

// killRuns plays histories until so many runs have died of SIGKILL.
func killRuns(t *testing.T, kind clitest.Store, w world.World, kills int) {
	timed := newSite(t, kind, w)
	started := time.Now()
	timed.runNights(0, 0)
	k := &killer{random: seeded(w.Seed), span: time.Since(started)}
	for ; k.kills < kills; w.Seed++ {
		if !t.Run("history", func(t *testing.T) { k.play(newSite(t, kind, w)) }) {
			return
		}
	}
	t.Logf("%d runs were killed, and after %d of them the next date was run in place of a rerun", k.kills, k.movedOn)
}

type killer struct {
	random         *rand.Rand
	span           time.Duration // about as long as a run takes
	kills, movedOn int
}

func (k *killer) play(s *site) {
	for day := range s.Nights() {
		killed := k.strike(s, day)
		for tries := k.random.IntN(4); killed && tries > 0; tries-- {
			killed = k.strike(s, day)
		}
		if killed && day < s.Nights()-1 && k.random.IntN(3) == 0 {
			k.movedOn++
			continue
		}
		s.runNights(day, day)
	}
	s.expectTruth()
	s.expectUndisturbed()
}

// strike starts a night and kills it at a random moment, unless it ends first.
func (k *killer) strike(s *site, day int) (killed bool) {
	cmd := s.Command(s.night(day)...)
	wait := s.Start(cmd)
	// Late moments are favoured: the commit and the reports are there.
	moment := time.Duration(max(k.random.Float64(), k.random.Float64()) * float64(k.span))
	timer := time.AfterFunc(moment, func() { _ = cmd.Process.Kill() })
	defer timer.Stop()
	switch result := wait(); result.Exit {
	case -1:
		k.kills++
		k.span += k.span / 20
		return true
	case 0:
		k.span -= k.span / 10
	default:
		s.t.Fatalf("day %d, after a kill: exit %d\n%s", day, result.Exit, result.Output())
	}
	return false
}

// race starts a night twice while decisions are held, and demands that one is
// turned away. It returns the other, which by then has the rails.
func (s *site) race(day int) (winner *exec.Cmd, wait func() clitest.Result) {
	s.t.Helper()
	var commands [2]*exec.Cmd
	var results [2]clitest.Result
	ended := make(chan int, len(commands))
	for i := range commands {
		commands[i] = s.Command(s.night(day)...)
		wait := s.Start(commands[i])
		go func() {
			defer func() { ended <- i }()
			results[i] = wait()
		}()
	}
	loser := <-ended
	if results[loser].Exit != 4 {
		s.t.Fatalf("of two runs at once, one ended with %d, want 4\n%s", results[loser].Exit, results[loser].Output())
	}
	return commands[1-loser], func() clitest.Result { return results[<-ended] }
}

func TestOfTwoRunsAtOnceOneIsTurnedAway(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		s := newSite(t, kind, week)
		s.runNights(0, 0)
		release := s.holdDecisions()
		_, wait := s.race(1)
		release()
		if result := wait(); result.Exit != 0 {
			t.Fatalf("the other run: exit %d\n%s", result.Exit, result.Output())
		}
		s.expectUndisturbed()
	})
}

// The run dies while it waits for the store, which may not notice by itself.
func TestAKilledRunLeavesNoLock(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		s := newSite(t, kind, week)
		s.runNights(0, 0)
		release := s.holdDecisions()
		winner, wait := s.race(1)
		must(t, winner.Process.Kill())
		wait()
		_, wait = s.race(1)
		release()
		if result := wait(); result.Exit != 0 {
			t.Fatalf("neither run after the kill got the rails: exit %d\n%s", result.Exit, result.Output())
		}
		s.expectUndisturbed()
	})
}
