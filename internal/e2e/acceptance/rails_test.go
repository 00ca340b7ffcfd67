package acceptance

import (
	"testing"

	"reconcile/internal/testkit/clitest"
)

func TestRails(t *testing.T) { play(t, clitest.SQLite, rails) }

const onCard = "rail=card"

// twoRails has upi, which settles at once, and card.
func twoRails(cardDays int) string {
	return within(0) + clitest.Rail("card", window(cardDays), "acquirer")
}

var rails = []scenario{
	{"a gap stops only its own rail, and keys that have none", twoRails(0), func(s *story) {
		paid(s.Day(1).Pay("C", "pending", "70", onCard).Key("K", "in_progress"), "U", "failed")
		s.withhold("card/acquirer", 1)
		s.gapNight(1, "missing_file", "failed_but_debited U", "reverse ready U 500")
		s.replace("card/acquirer", 1).Line("card", "1", "K", "debit", "80")
		s.night(2, "uncertain_not_debited C", "orphan_key_debited K", "reverse ready U 500", "fail ready C 70", "reverse ready K 80")
		s.same("rails", s.Actions().Brief("reference rail"), "U upi", "C card", "K card")
	}},
	{"a gap in the ledger stops all", twoRails(0), func(s *story) {
		paid(s.Day(1).Pay("C", "pending", "70", onCard), "U", "failed")
		s.withhold(clitest.Keys, 1)
		s.gapNight(1, "missing_file")
	}},
	{"a payment must name its rail", twoRails(0), func(s *story) {
		s.Day(1).Pay("A", "pending", "70", "rail=")
		s.gapNight(1, "unreadable_file")
	}},
	{"a key with no payment waits for the slowest rail", twoRails(3), func(s *story) {
		s.Day(1).Key("K", "in_progress")
		s.night(3)
		s.night(4, "stuck_key K", "fail ready K")
	}},
	{"each rail has its own references", twoRails(0), func(s *story) {
		paid(s.Day(1).Pay("A", "failed", "70", onCard, newPayment, newKey).Line("card", "d1", "A", "debit", "70"), "A", "succeeded")
		s.night(1, "failed_but_debited A", "reverse ready A 70")
	}},
	{"a payment whose debit shows on another rail is not failed unseen", twoRails(0), func(s *story) {
		s.Day(1).Pay("A", "pending", "500").Line("card", "d1", "A", "debit", "500")
		s.night(1, "uncertain_not_debited A", "unknown_debit A", "fail held A 500", "reverse held A 500")
	}},
	{"a shopper pays again by card", twoRails(2), func(s *story) {
		paid(s.Day(1), "U", "succeeded", order)
		s.night(1)
		s.Day(2).Pay("C", "pending", "500", order, onCard).Line("card", "d1", "C", "debit", "500")
		s.night(2, "duplicate_payment C", "reverse held C 500")
	}},
	{"a repeat of a payment on a stopped rail is not completed", twoRails(0), func(s *story) {
		paid(s.Day(1).Pay("C", "succeeded", "500", order, onCard, at(1, morning)), "U", "pending", order)
		s.withhold("card/acquirer", 1)
		s.gapNight(1, "missing_file", "uncertain_debited U", "complete held U 500")
		s.replace("card/acquirer", 1).Line("card", "d1", "C", "debit", "500")
		s.night(1, "duplicate_payment U", "complete cancelled U 500", "reverse held U 500")
	}},
	{"a payment moves to another rail", twoRails(1), func(s *story) {
		s.Day(1).Pay("A", "pending", "500", onCard).Pay("B", "succeeded", "500", onCard)
		s.night(1)
		paid(s.Day(2), "A", "succeeded", created(1))
		paid(s.Day(2), "B", "succeeded", created(1))
		s.night(2)
		s.night(4)
	}},
	{"a key's second try is on another rail", twoRails(1), func(s *story) {
		s.Day(1).Key("K", "in_progress").Pay("U", "failed", "500", "idem_key=K").Pay("C", "pending", "500", "idem_key=K", onCard)
		s.night(1)
		s.Day(2).Line("card", "d1", "C", "debit", "500")
		s.night(2, "uncertain_debited C", "complete ready C 500")
	}},
	{"one rail's brake leaves the other alone", twoRails(0), func(s *story) {
		s.Day(1).Each("G", 10, unsettled).Pay("U", "pending", "70").Pay("C", "pending", "70", onCard)
		s.runTwice(1, 0)
		s.same("actions", s.Actions().Brief("reference state"), "U held", "C ready")
	}},
	{"a rail whose job has not run keeps back only what depends on it", twoRails(0), func(s *story) {
		s.night(1)
		paid(s.Day(2).Key("K", "in_progress").Pay("C", "succeeded", "500", order, onCard, at(2, morning)), "U", "pending", order)
		paid(s.Day(2).Line("card", "d1", "C", "debit", "500"), "F", "failed")
		s.Night(2, "--rail", "upi")
		s.same("released", s.Actions("--state", "ready").Brief("kind reference"), "reverse F")
		s.night(3, "duplicate_payment U", "stuck_key K", "reverse ready F 500", "reverse held U 500", "fail ready K")
	}},
	{"a rail's job is not failed by another rail's gap", twoRails(0), func(s *story) {
		s.withhold("card/acquirer", 1)
		s.deliver(1)
		s.Expect(3, "--date", date(1), "--rail", "card")
		s.Night(1, "--rail", "upi")
	}},
	{"a rail that is added starts on its own date", within(0), func(s *story) {
		s.night(1)
		s.Configure(twoRails(0))
		s.Day(2).Pay("old", "pending", "70", onCard, created(1)).Pay("new", "pending", "80", onCard)
		s.night(2, "before_start old", "uncertain_not_debited new", "fail ready new 80")
	}},
	{"a payment that moves rail and leaves its debit behind is not failed unseen", twoRails(0), func(s *story) {
		s.Day(1).Pay("A", "pending", "500", onCard).Line("card", "d1", "A", "debit", "500")
		s.runTwice(1, 0)
		s.Day(3).Pay("A", "pending", "500", created(1))
		s.runTwice(3, 0)
		s.toCarryOut()
	}},
}
