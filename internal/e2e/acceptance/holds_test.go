package acceptance

import (
	"strconv"
	"testing"

	"reconcile/internal/testkit/clitest"
)

func TestHolds(t *testing.T) { play(t, clitest.SQLite, holds) }

func failedButDebited(d clitest.Day, reference string) { paid(d, reference, "failed") }
func good(d clitest.Day, reference string)             { paid(d, reference, "succeeded") }
func unsettled(d clitest.Day, reference string)        { d.Pay(reference, "succeeded", "500") }

// tally wants how many actions are in each state, as "held 3".
func (s *story) tally(want ...string) {
	s.t.Helper()
	counts := map[string]int{}
	for _, action := range s.Actions() {
		counts[action["state"]]++
	}
	var got []string
	for state, count := range counts {
		got = append(got, state+" "+strconv.Itoa(count))
	}
	s.same("actions by state", got, want...)
}

var holds = []scenario{
	{"a recorded refund, a chargeback or part of a debit", within(0), func(s *story) {
		d := s.Day(1)
		paid(d, "refund", "succeeded", "refunded_amount=100")
		debit(d, "refund", "d2")
		d.Line("upi", "r1", "refund", "refund", "100")
		paid(d, "chargeback", "failed")
		debit(d, "chargeback", "d2")
		d.Line("upi", "c1", "chargeback", "chargeback", "500")
		paid(d, "part", "failed")
		d.Line("upi", "r1", "part", "reversal", "125")
		s.night(1, "duplicate_debit refund", "failed_but_debited chargeback", "failed_but_debited part",
			"reverse held refund 500", "reverse held chargeback 500", "reverse held part 375")
		s.toCarryOut()
	}},
	{"a chargeback holds a reversal that was scheduled", within(2), func(s *story) {
		paid(s.Day(1), "A", "failed")
		debit(s.Day(1), "A", "d2")
		s.night(1, "failed_but_debited A", "reverse scheduled A 500", "reverse scheduled A 500")
		s.Day(2).Line("upi", "c1", "A", "chargeback", "500")
		s.night(5, "failed_but_debited A", "reverse held A 500", "reverse cancelled A 500")
	}},
	{"lines with no ids", within(0), func(s *story) {
		d := s.Day(1).Pay("twice", "succeeded", "500").Pay("once", "failed", "500").Pay("dropped", "failed", "500").Pay("good", "succeeded", "500")
		for _, reference := range []string{"twice", "twice", "once", "dropped", "good"} {
			debit(d, reference, "")
		}
		debit(s.Day(2), "dropped", "")
		debit(s.Day(2), "good", "")
		s.night(2, "duplicate_debit twice", "failed_but_debited once", "failed_but_debited dropped",
			"reverse held twice 500", "reverse ready once 500", "reverse held dropped 500")
	}},
	{"an unreferenced line holds actions of its amount and currency", within(0), func(s *story) {
		d := s.Day(1).Line("upi", "x", "", "debit", "500").Line("upi", "y", "", "debit", "70", "currency=USD")
		d.Pay("same", "pending", "500").Pay("other", "pending", "70")
		paid(d, "debited", "failed")
		s.night(1, "unreferenced_line", "unreferenced_line", "uncertain_not_debited same", "uncertain_not_debited other", "failed_but_debited debited",
			"fail held same 500", "fail ready other 70", "reverse held debited 500")
		s.Day(2).Pay("later", "pending", "500")
		s.runTwice(2, 0)
		s.toCarryOut("fail later 500")
	}},
	{"an unreferenced return may be the bank's own reversal", within(2), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.night(1, "failed_but_debited A", "reverse scheduled A 500")
		refund(s.Day(2), "", "x")
		s.night(2, "failed_but_debited A", "unreferenced_line", "reverse held A 500")
		s.night(3, "failed_but_debited A", "unreferenced_line", "reverse held A 500")
	}},
	{"an unknown debit holds a fail, and nothing else", within(1), func(s *story) {
		s.Day(1).Pay("lost", "pending", "500")
		paid(s.Day(1), "failed", "failed")
		debit(s.Day(2), "l0st", "d1")
		s.night(2, "uncertain_not_debited lost", "failed_but_debited failed", "unknown_debit l0st",
			"fail held lost 500", "reverse ready failed 500", "reverse held l0st 500")
	}},
	{"an unknown debit after the window holds nothing", within(1), func(s *story) {
		s.Day(1).Pay("lost", "pending", "500")
		debit(s.Day(3), "stranger", "d1")
		s.night(3, "uncertain_not_debited lost", "unknown_debit stranger", "fail ready lost 500", "reverse held stranger 500")
	}},
	{"an unknown debit that only one source shows yet holds a fail", witnessed(1, "bank", "network"), func(s *story) {
		s.Day(1).Pay("lost", "pending", "500")
		s.Day(2).Line("upi/network", "d1", "l0st", "debit", "500")
		s.runTwice(2, 0)
		s.toCarryOut()
	}},
	{"undoing our complete", within(0), func(s *story) {
		paid(s.Day(1), "A", "pending")
		s.night(1, "uncertain_debited A", "complete ready A 500")
		s.Day(2).Pay("A", "succeeded", "500", created(1))
		s.night(2, "complete done A 500")
		s.Day(9).Pay("A", "failed", "500", created(1))
		s.night(9, "failed_but_debited A", "complete done A 500", "reverse held A 500")
	}},
	{"above approve_above", within(0, "approve_above: {INR: 500}"), func(s *story) {
		d := s.Day(1).Pay("above", "failed", "500.01").Line("upi", "1", "above", "debit", "500.01").Pay("lost", "pending", "900").
			Pay("dollars", "failed", "900", "currency=USD").Line("upi", "1", "dollars", "debit", "900", "currency=USD")
		paid(d, "at", "failed")
		s.runTwice(1, 0)
		s.same("actions", s.Actions().Brief("state reference"), "held above", "held lost", "ready at", "ready dollars")
	}},
	{"a trial week holds everything, even once it is over", within(0, "hold_all: true"), func(s *story) {
		paid(s.Day(1).Pay("lost", "pending", "70").Key("K", "in_progress"), "A", "pending")
		paid(s.Day(1), "B", "failed")
		s.runTwice(1, 0)
		s.tally("held 4")
		s.Configure(within(0))
		paid(s.Day(2), "C", "failed")
		s.runTwice(2, 0)
		s.toCarryOut("reverse C 500")
	}},
	{"a hundred new mismatches do not trip the brake", within(0), func(s *story) {
		s.Day(1).Each("F", 100, failedButDebited)
		s.runTwice(1, 0)
		s.tally("ready 100")
		s.runTwice(2, 0)
		paid(s.Day(7).Pay("old", "pending", "1", created(0)), "A", "failed")
		s.runTwice(7, 0) // the hundred are overdue by now, which does not count
		s.tally("ready 101")
	}},
	{"one more does, and the run says so", within(0), func(s *story) {
		s.Day(1).Each("F", 101, failedButDebited)
		s.says(s.runTwice(1, 0), "Brake")
		s.tally("held 101")
		paid(s.Day(1), "late", "failed")
		s.says(s.Night(1), "Brake")
		s.tally("held 102")
		paid(s.Day(2), "next", "failed")
		s.runTwice(2, 0)
		s.tally("held 102", "ready 1")
	}},
	{"the brake measures against the busiest recent day", within(0, "brake: {mismatches: 2, percent: 10}"), func(s *story) {
		s.Day(1).Each("G", 40, good)
		s.night(1)
		s.Day(2).Each("F", 4, failedButDebited)
		s.runTwice(2, 0)
		s.tally("ready 4")
		s.Day(3).Each("H", 5, failedButDebited)
		s.runTwice(3, 0)
		s.tally("ready 4", "held 5")
		s.Day(32).Each("I", 3, failedButDebited)
		s.runTwice(32, 0)
		s.tally("ready 4", "held 8")
	}},
	{"an empty file trips the brake when the window closes, and the right one mends all", within(1), func(s *story) {
		s.Day(1).Each("G", 10, unsettled).Pay("A", "pending", "500")
		s.night(1)
		s.runTwice(2, 0)
		s.tally("held 1")
		debit(s.Day(1).Each("G", 10, func(d clitest.Day, reference string) { debit(d, reference, "d1") }), "A", "d1")
		s.night(2, "uncertain_debited A", "fail cancelled A 500", "complete ready A 500")
	}},
	{"nine missing settlements, or just half, do not", within(0), func(s *story) {
		s.Day(1).Each("G", 9, unsettled).Pay("A", "pending", "500")
		s.runTwice(1, 0)
		s.Day(2).Each("H", 10, unsettled).Each("I", 9, good).Pay("B", "pending", "500")
		s.runTwice(2, 0)
		s.tally("ready 2")
	}},
}
