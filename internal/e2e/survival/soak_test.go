package survival

import (
	"fmt"
	"os"
	"testing"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/world"
)

func TestSoak(t *testing.T) {
	if os.Getenv("SOAK") == "" {
		t.Skip("it takes minutes: set SOAK=1")
	}
	onEachStore := func(name string, test func(*testing.T, clitest.Store)) {
		t.Run(name, func(t *testing.T) { clitest.EachStore(t, test) })
	}
	onEachStore("kills", func(t *testing.T, kind clitest.Store) {
		killRuns(t, kind, world.World{Seed: 100, PerDay: 3000, Days: 8, Lag: 2, Faults: 0.03, Rails: 2}, 200)
	})
	onEachStore("kills of large nights", func(t *testing.T, kind clitest.Store) {
		killRuns(t, kind, world.World{Seed: 200, PerDay: 300_000, Days: 3, Lag: 1, Faults: 0.005}, 10)
	})
	t.Run("restarts", func(t *testing.T) {
		restartDuringRuns(t, world.World{Seed: 300, PerDay: 20_000, Days: 30, Lag: 1, Faults: 0.02})
	})
	onEachStore("damage", func(t *testing.T, kind clitest.Store) { damageBlocks(t, kind, 400, 150) })
	onEachStore("messes", func(t *testing.T, kind clitest.Store) {
		for i := range 20 {
			seed := uint64(100*len(kind) + i)
			t.Run(fmt.Sprint(seed), func(t *testing.T) { playMess(t, kind, seed) })
		}
	})
}
