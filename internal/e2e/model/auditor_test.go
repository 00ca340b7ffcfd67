package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"reconcile/internal/desk"
	"reconcile/internal/testkit/clitest"
	"reconcile/reconcile"
)

// The auditor carries out all that is released, and judges it by what the shop knows
// of each order. It shares no code with the rules.

func TestEveryOrderEndsRight(t *testing.T)     { eachSeed(t, []uint64{1, 2, 3}, 0, everyOrderEndsRight) }
func TestSoakEveryOrderEndsRight(t *testing.T) { eachSeed(t, nil, 150, everyOrderEndsRight) }

const (
	// filesAreFinal is the day by which every file has come, and has been corrected.
	filesAreFinal = shopDays + 7
	auditDays     = filesAreFinal + 9
)

type auditor struct {
	*site
	shop       *shop
	carriedOut map[string]bool
	// byThemselves counts the actions that nobody had to approve.
	byThemselves int
}

func everyOrderEndsRight(t *testing.T, seed uint64) {
	kind, r := clitest.SQLite, rand.New(rand.NewPCG(seed, 11))
	if seed%3 == 0 {
		kind = clitest.Postgres
	}
	a := &auditor{site: newSite(t, kind), shop: openShop(seed), carriedOut: map[string]bool{}}
	comesOn := map[fileName]int{}
	for day := 1; day <= auditDays; day++ {
		if day <= shopDays && oneIn(r, 3) {
			comesOn[fileName{pick(r, kinds...), day}] = day + 1 + r.IntN(3)
		}
		for earlier := 1; earlier <= day; earlier++ {
			for _, kind := range kinds {
				if name := (fileName{kind, earlier}); comesOn[name] <= day {
					a.write(name.String(), a.shop.days.text(name))
				}
			}
		}
		if day < filesAreFinal && oneIn(r, 8) { // a missed night
			continue
		}
		a.run(day, pick(r, nil, nil, []string{"upi", "card"}, []string{"card", "upi"})...)
		if day == filesAreFinal {
			a.byThemselves = len(a.carriedOut)
		}
		if day >= filesAreFinal {
			a.decide(desk.Approve, func(action *reconcile.Action) bool { return action.State == reconcile.Held })
		}
		a.carryOut(day)
	}
	a.closeTheBooks()
}

func (a *auditor) decide(verb desk.Verb, chosen func(*reconcile.Action) bool) (actions []*reconcile.Action) {
	actions = slices.DeleteFunc(a.decided().Actions, func(action *reconcile.Action) bool { return !chosen(action) })
	_, err := a.app.Desk().Decide(a.t.Context(), desk.Person{Name: "ops", Note: "all of them"}, verb, desk.Choice{Shown: actions})
	must(a.t, err)
	return actions
}

// carryOut does what is ready, which the next days' files then show.
func (a *auditor) carryOut(day int) {
	actions := a.decide(desk.MarkDone, func(action *reconcile.Action) bool { return action.State == reconcile.Ready && !action.Paused })
	for _, action := range actions {
		if !a.carriedOut[action.ID] {
			a.carriedOut[action.ID] = true
			if wrong := a.shop.carryOut(&action.Instruction, day+1); wrong != "" {
				a.t.Fatalf("night %d released the %s of %s, but %s", day, action.Kind, action.Reference, wrong)
			}
		}
	}
}

// carryOut returns what is wrong with an instruction, if anything is.
func (s *shop) carryOut(i *reconcile.Instruction, day int) (wrong string) {
	t := s.tries[i.Reference]
	if t == nil {
		return "the shop has no such reference"
	}
	o, rupees := t.of, int(i.Amount.Minor/100)
	if i.Kind == reconcile.Reverse {
		o.paidBack += rupees
		named := max(slices.IndexFunc(t.debits, func(l line) bool { return l.id == i.LineID }), 0)
		if len(t.debits) > 0 {
			s.giveBack(t, day+s.IntN(2), "refund", t.debits[named])
		}
	}
	if i.Kind == reconcile.Fail && len(t.debits) > 0 && t.status != "failed" {
		return "it was debited"
	}
	if status := i.NewStatus(); status != 0 && t.status == "pending" {
		t.status = status.String()
		s.save(t, day)
	} else if status != 0 {
		s.saveKey(t, day, false)
	}
	if o.held() < o.due() {
		return fmt.Sprintf("that leaves %d of the order's %d, where %d is due to us", o.held(), o.taken, o.due())
	}
	return ""
}

func (a *auditor) closeTheBooks() {
	for _, o := range a.shop.orders {
		if o.held() != o.due() {
			a.t.Errorf("order %s ends with %d held of %d taken, where %d is due to us", o.name, o.held(), o.taken, o.due())
		}
		if slices.ContainsFunc(o.tries, func(t *try) bool { return t.keyOpen }) {
			a.t.Errorf("order %s is still in doubt", o.name)
		}
	}
	for _, m := range a.decided().Mismatches {
		if !m.Closed() {
			a.t.Errorf("%s of %s is still %s: %s", m.Finding, m.Reference, m.Status, m.Detail)
		}
	}
	if a.byThemselves*2 < len(a.carriedOut) || a.byThemselves < shopDays {
		a.t.Errorf("of %d actions, only %d were released with no approval", len(a.carriedOut), a.byThemselves)
	}
}
