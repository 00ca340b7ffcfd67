package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/pgtest"
)

// decided is what a day came to: every action, and the two reports' rows.
func (s *story) decided(day int, withDetail bool) []string {
	s.t.Helper()
	mismatchColumns := "reference rail finding mismatch_id status payment_id our_status at_stake first_seen action_id action_state"
	if withDetail {
		mismatchColumns += " detail"
	}
	return slices.Concat(s.Actions().Brief("reference rail kind state amount action_id expected_status finding proposed_on released_on note"),
		s.Report(day, "actions.csv").Brief("reference action_id"), s.Report(day, "mismatches.csv").Brief(mismatchColumns))
}

func without(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(l string) bool { return slices.Contains(others, l) }), "\n")
}

// way is a way to run a day.
type way struct {
	name string
	run  func(chanceDay)
	*story
	sameFiles bool // so that details, which cite them, must be the same too
}

func exported(t *testing.T, name string, store clitest.Store, run func(s *story, day int)) way {
	s := newStory(t, store, noBrake(twoRails(2)))
	return way{name, func(c chanceDay) { c.export(s); run(s, c.number) }, s, true}
}

func once(s *story, day int) { s.Night(day) }

func inTurn(rails ...string) func(*story, int) {
	return func(s *story, day int) {
		for _, rail := range rails {
			s.Night(day, "--rail", rail)
		}
	}
}

func together(s *story, day int) {
	upi, card := s.Start(s.Command("--date", date(day), "--rail", "upi")), s.Start(s.Command("--date", date(day), "--rail", "card"))
	for _, result := range []clitest.Result{upi(), card()} {
		if result.Exit != 0 {
			s.t.Fatalf("day %d: exit %d\n%s", day, result.Exit, result.Output())
		}
	}
}

func rerunWays(t *testing.T) []way {
	return []way{exported(t, "twice", clitest.SQLite, func(s *story, day int) { s.runTwice(day, 0) })}
}

func railWays(t *testing.T) []way {
	return []way{exported(t, "upi first", clitest.SQLite, inTurn("upi", "card")), exported(t, "card first", clitest.SQLite, inTurn("card", "upi"))}
}

func postgresWays(t *testing.T) []way {
	return []way{exported(t, "rails at the same time", clitest.Postgres, together)}
}

func pooledWays(t *testing.T) []way {
	pooled := exported(t, "behind PgBouncer", clitest.Postgres, once)
	pooled.Store = pgtest.PgBouncer(t, pooled.Store)
	return []way{pooled}
}

func liveWays(t *testing.T) (ways []way) {
	for _, tables := range []schema{standardSchema, otherSchema} {
		s := newLiveStory(t, tables, "")
		s.Configure(noBrake(liveConfig(tables.settings)))
		ways = append(ways, way{tables.name + " tables", func(c chanceDay) { c.insert(s); s.Night(c.number) }, s.story, false})
	}
	return ways
}

func compareWays(t *testing.T, seed uint64) {
	days, single := chance(seed), exported(t, "a single run", clitest.SQLite, once)
	var want []map[bool][]string
	for i, day := range days {
		single.run(day)
		checkMoney(single.story, days[:i+1])
		want = append(want, map[bool][]string{true: single.decided(day.number, true), false: single.decided(day.number, false)})
	}
	for name, ways := range map[string]func(*testing.T) []way{
		"rerun": rerunWays, "rails": railWays, "postgres": postgresWays, "pooled": pooledWays, "live": liveWays,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, w := range ways(t) {
				for i, day := range days {
					w.run(day)
					if got, want := w.decided(day.number, w.sameFiles), want[i][w.sameFiles]; !slices.Equal(got, want) {
						t.Errorf("day %d, %s:\n%s\nwhere a single run has:\n%s", day.number, w.name, without(got, want), without(want, got))
						break
					}
				}
			}
		})
	}
}

// withoutHistory leaves out what depends on the nights that came before.
func (s *story) withoutHistory() []string {
	s.t.Helper()
	return slices.Concat(s.Actions("--state", "held,scheduled,ready").Brief("reference rail kind state amount action_id line_id"),
		s.Mismatches().Brief("reference rail finding at_stake"), s.List("waiting").Brief("reference rail amount why"))
}

// compareRecoveries shows that nights on missing or wrong files leave nothing
// behind once the right ones are there.
func compareRecoveries(t *testing.T, seed uint64) {
	days := chance(seed)
	catchUp := func(s *story) []string {
		for _, day := range days {
			for _, source := range s.Sources() {
				s.replace(source, day.number)
			}
			day.export(s)
		}
		s.Night(chanceDays, "--from", date(1))
		return s.withoutHistory()
	}
	// Nothing is released, since that could rightly not be taken back.
	config := strings.ReplaceAll(noBrake(twoRails(2)), "brake:", "hold_all: true, brake:")
	want := catchUp(newStory(t, clitest.SQLite, config))
	for name, stopped := range map[string]bool{"a gap": true, "wrong files": false} {
		s, before, exit := newStory(t, clitest.SQLite, config), chance(seed+1000), 0
		if stopped {
			s.withhold(clitest.Keys, 1)
			before, exit = days, 3
		}
		for _, day := range before {
			day.export(s)
			s.deliver(day.number)
			s.Expect(exit, "--date", date(day.number))
		}
		if got := catchUp(s); !slices.Equal(got, want) {
			t.Errorf("after %s:\n%s\nwhere a fresh start has:\n%s", name, without(got, want), without(want, got))
		}
	}
}

func tryChance(t *testing.T, seed uint64) {
	t.Parallel()
	for name, try := range map[string]func(*testing.T, uint64){"ways": compareWays, "recoveries": compareRecoveries, "approvals": approveEverything} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			try(t, seed)
		})
	}
}

func TestChance(t *testing.T) { tryChance(t, 2) }

// In this seed a payment is first seen with a refund, and has a duplicate.
func TestChanceRecoveries(t *testing.T) {
	t.Parallel()
	compareRecoveries(t, 19)
}

func TestSoakChance(t *testing.T) {
	needSoak(t)
	for seed := uint64(3); seed <= 20; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { tryChance(t, seed) })
	}
}
