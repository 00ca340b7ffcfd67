package acceptance

import (
	"testing"

	"reconcile/internal/testkit/clitest"
)

func TestActionStates(t *testing.T) { play(t, clitest.SQLite, states) }

// neverSends gives a rail an endpoint that no scenario calls.
const neverSends = `send: {url: "http://127.0.0.1:1/actions", secret: MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=}`

var states = []scenario{
	{"scheduled, ready, done, settled", within(2), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.night(2, "failed_but_debited A", "reverse scheduled A 500")
		s.toCarryOut()
		s.night(3, "reverse ready A 500")
		s.toCarryOut("reverse A 500")
		s.night(4, "reverse ready A 500")
		s.toCarryOut()
		s.decide("done", "A", "ready")
		s.night(5, "reverse done A 500")
		refund(s.Day(6), "A", "r1")
		s.night(6, "reverse settled A 500")
		s.night(20, "reverse settled A 500")
		s.same("the feed", s.Actions("--after", "0").Brief("seq state"), "1 scheduled", "2 ready", "3 done", "4 settled")
	}},
	{"reverse_after_days sets another wait", within(1, "reverse_after_days: 3"), func(s *story) {
		paid(s.Day(1).Pay("B", "pending", "70"), "A", "failed")
		s.night(3, "failed_but_debited A", "uncertain_not_debited B", "reverse scheduled A 500", "fail ready B 70")
		s.night(4, "reverse ready A 500", "fail ready B 70")
	}},
	{"cancelled when the facts no longer call for it, and back under the same id", within(2), func(s *story) {
		for _, reference := range []string{"returned", "succeeded", "refunded"} {
			paid(s.Day(1), reference, "failed")
		}
		s.runTwice(1, 0)
		id := s.action("returned", "scheduled")
		refund(s.Day(2).Pay("succeeded", "succeeded", "500", created(1)).Pay("refunded", "failed", "500", "refunded_amount=500", created(1)), "returned", "r1")
		s.night(2, "reverse cancelled returned 500", "reverse cancelled succeeded 500", "reverse cancelled refunded 500")
		refund(s.Day(3), "refunded", "r1")
		s.Day(9).Line("upi", "r2", "returned", "reinstated", "500")
		s.night(9, "failed_but_debited returned", "reverse scheduled returned 500", "reverse cancelled succeeded 500", "reverse cancelled refunded 500")
		s.same("id", []string{s.action("returned", "scheduled")}, id)
	}},
	{"a late payment row explains an unknown debit", within(0), func(s *story) {
		for _, reference := range []string{"good", "failed", "approved"} {
			debit(s.Day(1), reference, "d1")
		}
		s.runTwice(1, 0)
		s.decide("approve", "approved", "held")
		s.Day(2).Pay("good", "succeeded", "500", created(1)).Pay("failed", "failed", "500", created(1)).Pay("approved", "failed", "500", created(1))
		s.runTwice(2, 0)
		s.same("actions", s.Actions().Brief("state reference"), "cancelled good", "cancelled failed", "ready failed", "ready approved")
		s.toCarryOut("reverse failed 500", "reverse approved 500")
	}},
	{"an approval is listed once, by the next run", within(0), func(s *story) {
		debit(s.Day(1), "A", "d1")
		s.runTwice(1, 0)
		s.decide("approve", "A", "held")
		s.runTwice(2, 0)
		s.toCarryOut("reverse A 500")
		s.night(3, "reverse ready A 500")
		s.toCarryOut()
	}},
	{"an approval that the night's files overtake is never listed", within(0), func(s *story) {
		debit(s.Day(1), "returned", "d1")
		debit(s.Day(1), "ours", "d1")
		s.runTwice(1, 0)
		s.OK("actions", "approve", "--finding", "unknown_debit", "--yes")
		refund(s.Day(2).Pay("ours", "succeeded", "500", created(1)), "returned", "r1")
		s.night(2, "reverse settled returned 500", "reverse held ours 500", "action_conflict ours")
		s.toCarryOut()
	}},
	{"what is rejected is never proposed again", within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded")
		debit(s.Day(1), "A", "d2")
		s.runTwice(1, 0)
		s.decide("reject", "A", "ready")
		s.Day(2).Pay("A", "succeeded", "500", created(1))
		s.runTwice(2, 0)
		s.tally("rejected 1")
		debit(s.Day(30), "A", "d3")
		s.night(30, "duplicate_debit A", "reverse rejected A 500", "reverse ready A 500")
		s.same("the line", s.Actions("--state", "ready").Brief("line_id"), "d3")
	}},
	{"a rejected reversal does not come back under another owner", within(0), func(s *story) {
		debit(s.Day(1).Key("K", "in_progress"), "K", "d1")
		s.runTwice(1, 0)
		s.decide("reject", "K", "ready")
		s.Day(2).Pay("K", "failed", "500", "idem_key=K", created(1)).Key("K", "completed", created(1))
		s.runTwice(2, 0)
		s.toCarryOut()
	}},
	{"done once the ledger shows both payment and key", within(0), func(s *story) {
		paid(s.Day(1).Key("key-A", "in_progress").Key("K", "in_progress"), "A", "pending")
		s.runTwice(1, 0)
		s.Day(2).Pay("A", "succeeded", "500", created(1)).Key("K", "completed", created(1))
		s.night(2, "complete ready A 500", "fail done K")
		s.Day(3).Key("key-A", "completed", created(1))
		s.night(3, "complete done A 500", "fail done K")
	}},
	{"overdue counts from the release, and ends with the effect", within(1), func(s *story) {
		paid(s.Day(1), "A", "failed")
		paid(s.Day(2), "B", "pending")
		s.runTwice(2, 0)
		s.decide("done", "A", "ready")
		s.night(8, "reverse done A 500", "complete ready B 500")
		s.night(9, "reverse done A 500", "complete ready B 500", "action_overdue A", "action_overdue B")
		s.night(10, "reverse done A 500", "complete ready B 500", "action_overdue A", "action_overdue B")
		refund(s.Day(11).Pay("B", "succeeded", "500", created(2)), "A", "r1")
		s.night(11, "reverse settled A 500", "complete done B 500")
	}},
	{"the ledger contradicts released reversals", within(0), func(s *story) {
		references := []string{"ready", "done", "settled"}
		for _, reference := range references {
			paid(s.Day(1), reference, "failed")
		}
		s.runTwice(1, 0)
		s.decide("done", "done", "ready")
		refund(s.Day(2), "settled", "r1")
		s.runTwice(2, 0)
		for _, reference := range references {
			s.Day(3).Pay(reference, "succeeded", "500", created(1))
		}
		s.night(3, "reverse held ready 500", "reverse done done 500", "reverse settled settled 500",
			"action_conflict ready", "action_conflict done", "action_conflict settled")
	}},
	{"the ledger contradicts a complete and a fail", within(0), func(s *story) {
		paid(s.Day(1).Pay("B", "pending", "70"), "A", "pending")
		s.runTwice(1, 0)
		s.Day(2).Pay("A", "failed", "500", created(1)).Pay("B", "succeeded", "70", created(1))
		s.night(2, "action_conflict A", "action_conflict B", "failed_but_debited A", "missing_settlement B",
			"complete held A 500", "reverse held A 500", "fail held B 70")
	}},
	{"the bank returns the debit of a payment that we are about to complete", within(1), func(s *story) {
		paid(s.Day(1), "A", "pending")
		s.runTwice(1, 0)
		refund(s.Day(2), "A", "r1")
		s.night(2, "action_conflict A", "complete held A 500")
		s.night(3, "action_conflict A", "uncertain_not_debited A", "complete held A 500", "fail held A 500")
	}},
	{"a payment turns up for a key that we ended", within(0), func(s *story) {
		debit(s.Day(1).Key("debited", "in_progress").Key("silent", "in_progress"), "debited", "d1")
		s.runTwice(1, 0)
		s.Day(2).Pay("debited", "succeeded", "500", "idem_key=debited", created(1)).Key("debited", "completed", created(1))
		paid(s.Day(2).Key("silent", "completed", created(1)), "B", "succeeded", "idem_key=silent", created(1))
		s.night(2, "action_conflict debited", "action_conflict silent", "reverse held debited 500", "fail held silent")
	}},
	{"a return that is undone is not sent again unasked", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		refund(s.Day(2), "A", "r1")
		s.night(2, "reverse settled A 500")
		s.Day(20).Line("upi", "r2", "A", "reinstated", "500")
		s.night(20, "action_conflict A", "reverse settled A 500")
	}},
	{"part of the money goes back before our whole reversal", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		s.Day(2).Line("upi", "r1", "A", "refund", "200")
		s.night(2, "action_conflict A", "failed_but_debited A", "reverse held A 500", "reverse held A 300")
		s.Expect(1, "actions", "approve", s.only(s.Actions().Where("amount", "500.00"))["action_id"])
		s.Day(3).Line("upi", "r2", "A", "refund", "300")
		s.night(3, "reverse settled A 500", "reverse cancelled A 300")
	}},
	{"both we and the bank return it", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		refund(s.Day(2), "A", "r1")
		s.runTwice(2, 0)
		s.Day(9).Line("upi", "r2", "A", "chargeback", "500")
		s.night(9, "unexpected_return A", "reverse settled A 500")
	}},
	{"an order that is refunded after our reversal of its duplicate is in balance", within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded")
		debit(s.Day(1), "A", "d2")
		s.runTwice(1, 0)
		refund(s.Day(2), "A", "r1")
		s.night(2, "reverse settled A 500")
		refund(s.Day(9).Pay("A", "refunded", "500", created(1)), "A", "r2")
		s.night(9, "reverse settled A 500")
	}},
	{"a small refund beside our reversal of a duplicate", within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded")
		debit(s.Day(1), "A", "d2")
		s.runTwice(1, 0)
		s.Day(2).Pay("A", "succeeded", "500", "refunded_amount=100", created(1)).Line("upi", "r1", "A", "refund", "100")
		s.night(2, "reverse ready A 500")
		refund(s.Day(3), "A", "r2")
		s.night(3, "reverse settled A 500")
	}},
	{"our reversal is booked by marking the failed payment refunded", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		s.Day(2).Pay("A", "refunded", "500", created(1))
		s.night(2, "reverse done A 500")
		refund(s.Day(3), "A", "r1")
		s.night(3, "reverse settled A 500")
	}},
	{"a reversal waits while one source shows a return", witnessed(2, "bank", "network"), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		s.Day(3).Line("upi/network", "r1", "A", "reversal", "500")
		s.night(3, "failed_but_debited A", "reverse scheduled A 500")
		s.Expect(1, "actions", "approve", s.action("A", "scheduled"))
		s.Day(4).Line("upi/bank", "r1", "A", "reversal", "500")
		s.night(4, "reverse cancelled A 500")
	}},
	{"an approval during a gap is listed once", within(0), func(s *story) {
		debit(s.Day(1), "A", "d1")
		s.runTwice(1, 0)
		s.withhold(bank, 2)
		s.decide("approve", "A", "held")
		s.runTwice(2, 3)
		s.toCarryOut("reverse A 500")
		s.replace(bank, 2)
		s.runTwice(3, 0)
		s.toCarryOut()
	}},
	{"an approval is listed only once the sources agree again", witnessed(1, "bank", "network"), func(s *story) {
		debit(s.Day(1), "A", "d1")
		s.runTwice(1, 0)
		s.decide("approve", "A", "held")
		s.Day(2).Line("upi/network", "d2", "A", "debit", "500")
		s.runTwice(2, 0)
		s.toCarryOut()
		s.Day(3).Line(bank, "d2", "A", "debit", "500")
		s.night(3, "unknown_debit A", "reverse ready A 500", "reverse held A 500")
		s.toCarryOut("reverse A 500")
	}},
	{"a stuck key is completed once its duplicate is on the way back", within(0), func(s *story) {
		paid(s.Day(1).Key("key-A", "in_progress"), "A", "succeeded")
		debit(s.Day(1), "A", "d2")
		s.night(1, "duplicate_debit A", "reverse ready A 500")
		s.night(2, "stuck_key A", "reverse ready A 500", "complete ready A 500")
	}},
	{"the ledger says succeeded after our fail and our reversal", within(0), func(s *story) {
		s.Day(1).Pay("A", "pending", "500")
		s.runTwice(1, 0)
		debit(s.Day(2), "A", "d1")
		s.runTwice(2, 0)
		s.Day(3).Pay("A", "succeeded", "500", created(1))
		s.night(3, "action_conflict A", "fail held A 500", "reverse held A 500")
	}},
	{"the ledger fails a payment whose duplicate we returned", within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded")
		debit(s.Day(1), "A", "d2")
		s.runTwice(1, 0)
		refund(s.Day(2), "A", "r1")
		s.runTwice(2, 0)
		s.Day(9).Pay("A", "failed", "500", created(1))
		s.night(9, "failed_but_debited A", "reverse settled A 500", "reverse ready A 500")
		s.same("lines", s.Actions().Brief("state line_id"), "settled d2", "ready d1")
	}},
	{"the ledger books our reversal of a duplicate as a refund of the payment", within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded")
		debit(s.Day(1), "A", "d2")
		s.runTwice(1, 0)
		refund(s.Day(2).Pay("A", "succeeded", "500", "refunded_amount=500", created(1)), "A", "r1")
		s.night(2, "reverse settled A 500")
		s.night(3, "reverse settled A 500")
		s.Day(20).Pay("A", "succeeded", "500", "refunded_amount=500", created(1))
		s.night(20, "reverse settled A 500")
	}},
	{"the status refunded is not our reversal of a duplicate, so the shopper is still owed", within(0), func(s *story) {
		for _, reference := range []string{"unpaid", "paid"} {
			paid(s.Day(1), reference, "succeeded")
			debit(s.Day(1), reference, "d2")
			refund(s.Day(2).Pay(reference, "refunded", "500", created(1)), reference, "r1")
		}
		s.runTwice(1, 0)
		s.decide("done", "paid", "ready")
		s.night(2, "action_conflict unpaid", "duplicate_debit unpaid", "reverse held unpaid 500", "refund_not_settled paid", "reverse settled paid 500")
		s.decide("approve", "unpaid", "held")
		s.night(3, "refund_not_settled paid", "reverse ready unpaid 500", "reverse settled paid 500")
		refund(s.Day(4), "unpaid", "r2")
		refund(s.Day(4), "paid", "r2")
		s.night(4, "reverse settled unpaid 500", "reverse settled paid 500")
	}},
	{"a return does not settle a reversal that was never sent", within(0, neverSends), func(s *story) {
		paid(s.Day(1), "returned", "failed")
		paid(s.Day(1), "owed", "succeeded")
		debit(s.Day(1), "owed", "d2")
		s.runTwice(1, 0)
		refund(s.Day(2), "returned", "r1")
		refund(s.Day(2).Pay("owed", "succeeded", "500", "refunded_amount=500", created(1)), "owed", "r1")
		s.night(2, "reverse cancelled returned 500", "reverse held owed 500", "action_conflict owed", "duplicate_debit owed")
	}},
	{"a rejected reversal of one duplicate is not replaced by the other's", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		debit(s.Day(1), "A", "d2")
		s.runTwice(1, 0)
		s.OK("actions", "reject", s.only(s.Actions().Where("line_id", "d2"))["action_id"])
		refund(s.Day(2), "A", "r1")
		s.runTwice(2, 0)
		s.same("actions", s.Actions().Brief("state line_id"), "settled d1", "rejected d2")
	}},
}
