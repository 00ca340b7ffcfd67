package survival

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
)

func TestMessyHistories(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) { playMess(t, kind, uint64(len(kind))) })
}

// In this seed a record comes back from the archive with a settled reversal.
func TestAMessThatRecallsAReversal(t *testing.T) { playMess(t, clitest.Postgres, 804) }

// playMess checks two properties. No reversal exceeds its reference's net; and
// the order of rows, their split over files, and repeats change no action.
func playMess(t *testing.T, kind clitest.Store, seed uint64) {
	t.Logf("seed %d", seed)
	plain, jumbled := newMess(seed), newMess(seed)
	want := newTeam(t, kind, plain).play(asTheyCome)
	expectSame(t, newTeam(t, kind, jumbled).play(jumbled.jumbled(seeded(seed))), want)
}

// team approves everything, carries out every reversal, and keeps its own count of the money.
type team struct {
	*mess
	*clitest.Project
	t          *testing.T
	carriedOut map[string]bool // by action
	onItsWay   map[string]int  // by reference: reversed, with no return shown since
}

func newTeam(t *testing.T, kind clitest.Store, m *mess) *team {
	return &team{m, clitest.New(t, kind, messConfig()), t, map[string]bool{}, map[string]int{}}
}

// play returns the actions as each night left them.
func (team *team) play(arrange layout) outcome {
	nights, delivered := outcome{}, map[string]string{}
	for night := 1; night <= messDays; night++ {
		team.deliver(team.Project, night, arrange, delivered)
		for _, l := range team.lines {
			if l.isReturn() && l.from == night { // nobody can tell whose return it is
				team.onItsWay[l.reference] = max(team.onItsWay[l.reference]-l.rupees, 0)
			}
		}
		if night > 1 && night < messDays && team.oneIn(10) {
			continue // a missed night
		}
		team.Night(night)
		nights[fmt.Sprintf("the actions of night %02d", night)] = team.OK("actions", "list", "--csv")
		team.carryOut(night, team.Report(night, "actions.csv"))
		if team.oneIn(2) {
			team.decideAll("done", "ready")
		}
		team.decideAll("approve", "held,scheduled")
		if team.oneIn(2) { // without waiting for the next report
			team.carryOut(night, team.Actions("--state", "ready"))
		}
	}
	if len(team.carriedOut) < messReferences/4 {
		team.t.Errorf("only %d reversals were carried out, so this shows little", len(team.carriedOut))
	}
	return nights
}

func (team *team) decideAll(verb, states string) {
	result := team.Run("actions", verb, "--state", states, "--yes", "--by", "ops", "--note", "all of them")
	if result.Exit != 0 && !strings.Contains(result.Stderr, "could not be decided") {
		team.t.Fatalf("actions %s: exit %d\n%s", verb, result.Exit, result.Output())
	}
}

func (team *team) carryOut(night int, actions clitest.Rows) {
	for _, action := range actions.Where("kind", "reverse") {
		id, reference := action["action_id"], action["reference"]
		if team.carriedOut[id] || strings.Contains(action["note"], "paused") {
			continue
		}
		rupees, err := strconv.Atoi(strings.TrimSuffix(action["amount"], ".00"))
		must(team.t, err)
		team.carriedOut[id] = true
		team.onItsWay[reference] += rupees
		if net := team.net(reference, night); team.onItsWay[reference] > net {
			team.t.Fatalf("night %d: %s brings the reversals under way on %s to %d, but its net is %d\n%s",
				night, id, reference, team.onItsWay[reference], net, team.OK("explain", reference))
		}
		if day := night + 1 + team.random.IntN(4); !team.oneIn(6) {
			team.lines = append(team.lines, line{id: "for-" + id, reference: reference, kind: "reversal", rupees: rupees, day: day, from: day, until: forever})
		}
	}
}

func (m *mess) net(reference string, night int) (rupees int) {
	for _, l := range m.lines {
		switch {
		case l.reference != reference || !l.shownOn(night):
		case l.isReturn():
			rupees -= l.rupees
		default:
			rupees += l.rupees
		}
	}
	return rupees
}
