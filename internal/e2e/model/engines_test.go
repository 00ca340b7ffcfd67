package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"reconcile/internal/desk"
	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/naive"
	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

// noBrake lets actions through, though most orders here go wrong.
const noBrake = "brake: {mismatches: 9999, missing: 9999}"

func TestTheEnginesAgree(t *testing.T)     { eachSeed(t, []uint64{1, 2, 3}, 0, enginesAgree) }
func TestSoakTheEnginesAgree(t *testing.T) { eachSeed(t, nil, 200, enginesAgree) }

// enginesAgree releases actions, and has a person decide at random between the nights.
func enginesAgree(t *testing.T, seed uint64) {
	kind, r := clitest.SQLite, rand.New(rand.NewPCG(seed, 7))
	if seed%3 == 0 {
		kind = clitest.Postgres
	}
	s, files := newSite(t, kind, noBrake), arriveByChance(seed, chanceDaysOf(seed, 0))
	seen := map[reconcile.ActionState]bool{}
	for day := 1; day <= lastDay; day++ {
		files.deliver(s, day)
		if oneIn(r, 6) { // a missed night
			continue
		}
		decided := s.runBoth(day)
		for _, a := range decided.Actions {
			seen[a.State] = true
		}
		decideAtRandom(s, r, decided)
		if oneIn(r, 3) {
			s.runBoth(day)
		}
	}
	for _, state := range []reconcile.ActionState{reconcile.Held, reconcile.Ready, reconcile.Done, reconcile.Rejected} {
		if !seen[state] {
			t.Errorf("no action was ever %s, so this shows little", state)
		}
	}
}

// decideAtRandom lets the desk refuse whatever it must.
func decideAtRandom(s *site, r *rand.Rand, decided *naive.Engine) {
	at, ctx := s.app.Desk(), s.t.Context()
	person := desk.Person{Name: pick(r, "first", "second"), Note: "at random"}
	for _, verb := range []desk.Verb{desk.Approve, desk.Reject, desk.MarkDone} {
		var chosen []*reconcile.Action
		for _, a := range s.decided().Actions {
			if slices.Contains(verb.Applies(), a.State) && oneIn(r, 8) {
				chosen = append(chosen, a)
			}
		}
		_, err := at.Decide(ctx, person, verb, desk.Choice{Shown: chosen})
		must(s.t, err)
	}
	open := slices.DeleteFunc(decided.Mismatches, (*reconcile.Mismatch).Closed)
	slices.SortFunc(open, func(a, b *reconcile.Mismatch) int { return slices.Compare([]byte(a.ID), []byte(b.ID)) })
	for i := 0; i < 4 && len(open) > 0; i++ {
		m, how := pick(r, open...), desk.Resolution{}
		switch r.IntN(3) {
		case 0:
			how.Order = &rules.HandOrder{Kind: pick(r, reconcile.Reverse, reconcile.Fail, reconcile.Complete)}
		case 1:
			if m.Rail == "upi" { // the naive engine would move a linked line's batch
				how.LinkTo = pick(r, open...).Reference
			}
		}
		_, _ = at.Resolve(ctx, person, []string{m.ID}, how)
	}
}

func TestOrderOfArrivalChangesNothing(t *testing.T) {
	eachSeed(t, []uint64{1, 2}, 0, orderChangesNothing)
}
func TestSoakOrderOfArrivalChangesNothing(t *testing.T) {
	eachSeed(t, nil, 100, orderChangesNothing)
}

// orderChangesNothing holds every action, since a release could rightly not be taken back.
func orderChangesNothing(t *testing.T, seed uint64) {
	right := chanceDaysOf(seed, 0)
	holding := func() *site { return newSite(t, clitest.SQLite, noBrake, "hold_all: true") }

	catchUp := holding()
	for day := 1; day <= lastDay; day++ {
		catchUp.deliver(right, day)
	}
	want := proposals(catchUp.runBoth(lastDay))
	if len(want) < chanceOrders {
		t.Errorf("only %d proposals and mismatches, so this shows little", len(want))
	}

	nightly := holding()
	for day := 1; day <= lastDay; day++ {
		nightly.deliver(right, day)
		nightly.runBoth(day)
	}
	same(t, "at the end", "single nights", proposals(nightly.decided()), "a catch-up", want)

	for name, rails := range map[string][]string{"one run": nil, "a job for each rail": pick(rand.New(rand.NewPCG(seed, 3)), []string{"upi", "card"}, []string{"card", "upi"})} {
		s, files := holding(), arriveByChance(seed, right)
		for day := 1; day <= lastDay; day++ {
			files.deliver(s, day)
			if rails == nil {
				s.runBoth(day)
			} else {
				s.run(day, rails...)
			}
		}
		same(t, "at the end", name+" on late and corrected files", proposals(s.decided()), "a catch-up", want)
	}
}

// proposals leaves out what rightly depends on the nights before: dates of discovery,
// what was cancelled on the way, and holds that have outlasted their cause.
func proposals(e *naive.Engine) (lines []string) {
	for _, a := range e.Actions {
		if a.State != reconcile.Cancelled {
			lines = append(lines, fmt.Sprintf("%q %+v %s %s paid %s paused %t", a.MatchKey, a.Instruction, a.Finding, a.State, a.PaidOn, a.Paused))
		}
	}
	for _, m := range e.Mismatches {
		if m.Status != reconcile.Fixed {
			lines = append(lines, fmt.Sprintf("%q %s %s %s %s ours %s theirs %s at stake %s dated %s", m.MatchKey, m.Rail, m.ID, m.Finding, m.Status, m.Ours, m.Theirs, m.AtStake, m.Dated))
		}
	}
	return lines
}
