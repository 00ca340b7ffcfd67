package rules_test

import (
	"testing"

	"github.com/shopspring/decimal"

	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

func TestApprovals(t *testing.T) {
	playAll(t, map[string]string{
		"one person releases":  "debit A 500, night, approve A, = reverse ready A 500",
		"a rejection is final": "failed A 500, debit A 500, night, reject A, day 9, = reverse rejected A 500",
		"two sign above the limit": `set approve_above=100, failed A 500, debit A 500, night
			approve A, = reverse held A 500 approve_above
			approve A by=second, = reverse ready A 500`,
		"a person may overrule a conflict": `failed A 500, debit A 500, night
			day 2, succeeded A 500, night, approve A, day 3, = reverse ready A 500`,
	})
	s := play(t, "set approve_above=100, failed A 500, debit A 500, night, approve A")
	refuses(t, rules.Approve(s.check(s.Actions[0]), s.by("FIRST")), "two different people")
	refuses(t, rules.MarkDone(s.Actions[0], s.by("first")), "never been released")
}

func TestAReversalThatMayHaveBeenPaidComesFirst(t *testing.T) {
	s := play(t, "failed A 500, debit A 500, night, day 2, refund A 100, night")
	recalled, rest, conflict := s.Actions[0], s.Actions[1], s.mismatch(reconcile.ActionConflict)
	const says = "may have been carried out"
	refuses(t, rules.Approve(s.check(rest), s.by("first")), says)
	refuses(t, rules.Resolve(conflict, s.Actions, true, s.by("first")), says)
	_, err := rules.Order(s.Cases[conflict.Place()], conflict, rules.HandOrder{Kind: reconcile.Reverse}, s.by("first"))
	refuses(t, err, says)

	refuses(t, rules.Approve(s.check(recalled), s.by("first")), "more than the 4.00 INR that is still held")
	refuses(t, rules.Reject(recalled, s.by("first")), "")
	refuses(t, rules.Approve(s.check(rest), s.by("first")), "")
}

func TestOrdersByHand(t *testing.T) {
	const tooMuch = "succeeded A 500, debit A 600, night"
	reverse := func(amount string) rules.HandOrder {
		return rules.HandOrder{Kind: reconcile.Reverse, Amount: new(decimal.RequireFromString(amount))}
	}
	for _, c := range []struct {
		story   string
		order   rules.HandOrder
		minor   int64
		refusal string
	}{
		{tooMuch, rules.HandOrder{Kind: reconcile.Reverse}, 100, ""},
		{tooMuch, reverse("6"), 600, ""},
		{tooMuch, reverse("6.01"), 0, "more than the 6.00 INR"},
		{tooMuch, reverse("0"), 0, "above zero"},
		{tooMuch, rules.HandOrder{Kind: reconcile.Complete}, 0, "already says succeeded"},
		{"set sources=bank+network, debit A 5 source=bank, night", reverse("0.05"), 0, "nothing is still held"},
		{"pending A 5, pending A 5 id=p2, night", rules.HandOrder{Kind: reconcile.Fail}, 0, "name one with --payment"},
		{"pending A 5, pending A 7 id=p2, night", rules.HandOrder{Kind: reconcile.Fail, PaymentID: "p2"}, 7, ""},
	} {
		s := play(t, c.story)
		m := s.Mismatches[0]
		a, err := rules.Order(s.Cases[m.Place()], m, c.order, s.by("first"))
		if refuses(t, err, c.refusal); err == nil && (a.Amount.Minor != c.minor || a.State != reconcile.Held || !a.NeedsTwo) {
			t.Errorf("%s: got %+v", c.story, a)
		}
	}
}

func TestLinks(t *testing.T) {
	s := play(t, "pending A 500, debit X 500, night")
	place := func(key reconcile.MatchKey) *rules.Case { return s.Cases[reconcile.Place{Rail: "upi", MatchKey: key}] }
	_, err := rules.MatchByHand(place("A"), place("X"))
	refuses(t, err, "only lines that have no payment")
	match, err := rules.MatchByHand(place("X"), place("A"))
	refuses(t, err, "")
	s.Matches = append(s.Matches, match)
	s.play("= complete ready A 500, day 2, pending X 500, = complete ready A 500; fail held X 500 linked_away")
}

func TestARefundFollowsItsParentsLink(t *testing.T) {
	s := play(t, "set window=2, failed A 500, debit X 500 provider=ch1, night")
	s.Matches = append(s.Matches, reconcile.ManualMatch{Rail: "upi", From: "X", To: "A", Through: s.ran})
	s.play("day 2, refund - 500 parent=ch1, day 5, =")
}

func TestAnOrderByHandIsRecalledWhenItsGroundsGo(t *testing.T) {
	for _, c := range []struct{ before, after string }{
		{"succeeded A 500, debit A 550", "succeeded A 550, = reverse held A 50 amount_changed; action_conflict A"},
		{"succeeded B 5 order=o hour=9, debit B 5, succeeded A 5 order=o, debit A 5",
			"refunded B 5 order=o hour=9, refund B 5, = reverse rejected A 5; reverse held A 5 money_is_due; action_conflict A"},
	} {
		s := play(t, c.before+", night")
		m := s.Mismatches[0]
		refuses(t, rules.Resolve(m, s.Actions, true, s.by("first")), "")
		s.Cases[m.Place()].SetActions(s.Actions)
		a, err := rules.Order(s.Cases[m.Place()], m, rules.HandOrder{Kind: reconcile.Reverse}, s.by("first"))
		refuses(t, err, "")
		s.Actions = append(s.Actions, a)
		s.play("approve A by=second, night, day 2, " + c.after)
	}
}
