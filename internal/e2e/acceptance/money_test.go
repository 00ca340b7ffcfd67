package acceptance

import (
	"strconv"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
)

// These checks hold the job's actions against plain sums of the days' rows.

type place struct{ rail, reference string }

func placeOf(action clitest.Row) place { return place{action["rail"], action["reference"]} }

// leftAfterReversals is each reference's net once every ready reversal is carried out.
func leftAfterReversals(ready clitest.Rows, days []chanceDay) map[place]int {
	net := map[place]int{}
	for _, day := range days {
		for _, l := range day.lines {
			if l.kind != "debit" {
				l.amount = -l.amount
			}
			net[place{l.rail, l.reference}] += l.amount
		}
	}
	for _, action := range ready.Where("kind", "reverse") {
		amount, _ := strconv.Atoi(strings.TrimSuffix(action["amount"], ".00")) // every amount here is whole
		net[placeOf(action)] -= amount
	}
	return net
}

// checkMoney looks at what the last day released with no person's say.
func checkMoney(s *story, days []chanceDay) {
	s.t.Helper()
	net, ledger := leftAfterReversals(s.Actions("--state", "ready"), days), map[string]payment{}
	for _, day := range days {
		for _, p := range day.payments {
			ledger[p.reference] = p
		}
	}
	listed := s.Report(len(days), "actions.csv")
	if len(listed) == 0 {
		s.t.Errorf("day %d released nothing to check", len(days))
	}
	for _, action := range listed {
		p, left := ledger[action["reference"]], net[placeOf(action)]
		keep := 0
		if action["expected_status"] == "succeeded" || action["expected_status"] == "pending" || p.status == "succeeded" && p.rail == action["rail"] {
			keep = p.amount - p.refunded
		}
		sound := map[string]bool{
			"reverse":  left >= keep,
			"complete": left >= p.amount && p.status != "failed",
			"fail":     left <= 0 && p.status != "succeeded",
		}
		if !sound[action["kind"]] {
			s.t.Errorf("day %d: %v leaves %d of %+v", len(days), action, left, p)
		}
	}
}

// approveEverything shows that a careless person cannot give back more than is held.
func approveEverything(t *testing.T, seed uint64) {
	s, days := newStory(t, clitest.SQLite, noBrake(twoRails(2))), chance(seed)
	for i, day := range days {
		day.export(s)
		s.Night(day.number)
		s.says(s.Run("actions", "approve", "--state", "held,scheduled", "--yes").Stdout, "Approved")
		ready := s.Actions("--state", "ready")
		left := leftAfterReversals(ready, days[:i+1])
		for _, action := range ready.Where("kind", "reverse") {
			if left[placeOf(action)] < 0 {
				t.Errorf("day %d: %v leaves %d", day.number, action, left[placeOf(action)])
			}
		}
	}
}
