package acceptance

import (
	"testing"

	"reconcile/internal/testkit/clitest"
)

func TestHistory(t *testing.T) { play(t, clitest.SQLite, history) }

const (
	newPayment = "payment_id=new"
	newKey     = "idem_key=new"
)

var history = []scenario{
	{"what comes months later finds its payment", within(0), func(s *story) {
		s.Day(1).Each("G", 4, good).Pay("F", "failed", "500")
		s.night(1)
		d := s.Day(100).Pay("G2", "refunded", "500", created(1)).Line("upi", "c1", "G3", "chargeback", "500").Pay("G4", "succeeded", "500", created(1))
		debit(d, "G1", "d2")
		refund(d, "G2", "r1")
		debit(d, "G4", "d2")
		debit(d, "F", "d1")
		s.night(100, "duplicate_debit G1", "unexpected_return G3", "duplicate_debit G4", "failed_but_debited F",
			"reverse ready G1 500", "reverse ready G4 500", "reverse ready F 500")
	}},
	{"keep_days drops what matched, and nothing that is open", "keep_days: 35\n" + within(0), func(s *story) {
		paid(s.Day(1).Pay("open", "succeeded", "70"), "matched", "succeeded")
		paid(s.Day(1), "owed", "failed")
		s.runTwice(1, 0)
		s.night(40, "missing_settlement open", "action_overdue owed", "reverse ready owed 500")
		d := s.Day(41).Line("upi", "1", "open", "debit", "70")
		debit(d, "matched", "d2")
		refund(d, "owed", "r1")
		s.night(41, "unknown_debit matched", "reverse held matched 500", "reverse settled owed 500")
	}},
	{"a row that comes again after keep_days is not unsettled or reversed", "keep_days: 35\n" + within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded")
		s.night(1)
		s.night(40)
		refund(s.Day(41).Pay("A", "refunded", "500", created(1)), "A", "r1")
		s.night(41)
	}},
	{"a reference that is used again starts afresh", within(1), func(s *story) {
		s.Day(1).Each("G", 4, good)
		s.night(1)
		d := s.Day(5).Pay("G1", "pending", "500", "payment_id=1", "idem_key=1")
		debit(d.Pay("G2", "succeeded", "500", "payment_id=2", "idem_key=2"), "G2", "d2")
		debit(d.Pay("G3", "failed", "500", "payment_id=3", "idem_key=3"), "G3", "d2")
		d.Pay("G4", "succeeded", "70", "payment_id=4", "idem_key=4").Line("upi", "d2", "G4", "debit", "70")
		s.night(6, "uncertain_not_debited G1", "failed_but_debited G3", "fail ready G1 500", "reverse ready G3 500")
		s.same("payments", s.Actions().Brief("payment_id line_id"), "1", "3 d2")
	}},
	{"a reference used again with the same line id, or with none", within(0), func(s *story) {
		debit(s.Day(1).Pay("nameless", "succeeded", "500"), "nameless", "")
		paid(s.Day(1), "named", "succeeded")
		s.night(1)
		debit(s.Day(5).Pay("nameless", "pending", "500", newPayment, newKey), "nameless", "")
		paid(s.Day(5), "named", "pending", "payment_id=newer", "idem_key=newer")
		s.runTwice(5, 0)
		s.same("fails released", s.Actions("--kind", "fail", "--state", "ready").Brief("reference"))
	}},
	{"but not within the old one's window", within(2), func(s *story) {
		paid(s.Day(1), "A", "succeeded")
		s.night(1)
		debit(s.Day(2).Pay("A", "succeeded", "500", newPayment, newKey), "A", "d2")
		s.night(2, "duplicate_reference A")
	}},
	{"a reference used again while our reversal is on its way", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		s.Day(4).Pay("A", "pending", "500", newPayment, newKey)
		s.night(4, "uncertain_not_debited A", "reverse ready A 500", "fail ready A 500")
	}},
	{"a reference used again after our complete", within(0), func(s *story) {
		paid(s.Day(1), "A", "pending")
		s.runTwice(1, 0)
		debit(s.Day(4).Pay("A", "succeeded", "500", newPayment, newKey), "A", "d2")
		s.night(4, "complete ready A 500")
	}},
	{"an old debit does not pay for a new payment", within(0), func(s *story) {
		debit(s.Day(1), "unknown", "d1")
		paid(s.Day(1), "rejected", "failed")
		s.runTwice(1, 0)
		s.decide("reject", "rejected", "ready")
		s.Day(20).Pay("unknown", "pending", "500").Pay("rejected", "pending", "500", newPayment, newKey)
		s.runTwice(20, 0)
		s.same("completes released", s.Actions("--kind", "complete", "--state", "ready").Brief("reference"))
	}},
	{"a payment whose reference changed leaves no row to fail", within(1), func(s *story) {
		s.Day(1).Pay("draft", "pending", "500", "payment_id=P", "idem_key=P").Pay("", "pending", "500", "payment_id=Q", "idem_key=Q").
			Pay("typo", "succeeded", "500", "payment_id=R", "idem_key=R").Pay("bare", "succeeded", "500", "payment_id=S", "idem_key=")
		s.night(1)
		paid(s.Day(2), "P", "succeeded", "payment_id=P", "idem_key=P", created(1))
		paid(s.Day(2), "Q", "succeeded", "payment_id=Q", "idem_key=Q", created(1))
		paid(s.Day(2), "R", "succeeded", "payment_id=R", "idem_key=R", created(1))
		paid(s.Day(2), "S", "succeeded", "payment_id=S", "idem_key=", created(1))
		s.night(2)
		s.night(5)
	}},
	{"a reference that changes after our fail", within(0), func(s *story) {
		s.Day(1).Pay("draft", "pending", "500", "payment_id=P")
		s.runTwice(1, 0)
		paid(s.Day(2), "final", "pending", "payment_id=P", "idem_key=key-draft", created(1))
		s.runTwice(2, 0)
		s.same("the fail", s.Actions("--kind", "fail").Brief("state"), "held")
	}},
	{"a failed payment succeeds under a new reference, on the old one's debit", within(2), func(s *story) {
		paid(s.Day(1), "draft", "failed", "payment_id=P")
		s.runTwice(1, 0)
		s.Day(2).Pay("final", "succeeded", "500", "payment_id=P", "idem_key=key-draft", created(1))
		s.runTwice(4, 0)
		s.toCarryOut()
	}},
	{"a key that is exported long after its payment", within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded")
		s.night(1)
		s.night(2)
		s.Day(9).Key("key-A", "in_progress", created(1))
		s.night(9, "stuck_key A", "complete ready A 500")
	}},
	{"a key that is taken again after we failed it", within(0), func(s *story) {
		s.Day(1).Key("K", "in_progress")
		s.runTwice(1, 0)
		s.Day(2).Key("K", "completed", created(1))
		s.night(2, "fail done K")
		paid(s.Day(20).Key("K", "completed"), "A", "succeeded", "idem_key=K")
		s.night(20, "fail done K")
	}},
	{"a source that is renamed loses none of its lines", within(2), func(s *story) {
		paid(s.Day(1), "A", "pending", at(1, "23:30"))
		s.night(1)
		s.Configure(witnessed(2, "statement"))
		s.deliver(4)
		s.Run("--date", date(4))
		s.same("fails released", s.Actions("--kind", "fail", "--state", "ready").Brief("reference"))
	}},
	{"a source that joins later is no witness of what came before", within(1), func(s *story) {
		paid(s.Day(1), "old", "failed")
		s.runTwice(1, 0)
		s.Configure(witnessed(1, "bank", "network"))
		s.Day(2).Pay("new", "pending", "500").Line(bank, "1", "new", "debit", "500")
		s.night(3, "sources_disagree new", "reverse ready old 500")
	}},
	{"a debit that only the source that joined later shows is not silence", within(1), func(s *story) {
		s.Day(1).Pay("A", "pending", "500")
		s.night(1)
		s.Configure(witnessed(1, "bank", "network"))
		s.Day(2).Line("upi/network", "1", "A", "debit", "500")
		s.runTwice(2, 0)
		s.toCarryOut()
	}},
	{"a return that only the source that joined later shows is not passed over", within(1), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		s.Configure(witnessed(1, "bank", "network"))
		s.Day(2).Line("upi/network", "1", "A", "reversal", "500")
		s.runTwice(3, 0)
		s.toCarryOut()
	}},
	{"a source that has stopped is still believed", witnessed(1, "bank, until: "+date(1), "network"), func(s *story) {
		s.Day(1).Pay("A", "failed", "500").Line(bank, "1", "A", "debit", "500").Line(bank, "2", "A", "reversal", "500")
		s.Day(2).Line("upi/network", "1", "A", "debit", "500")
		s.runTwice(3, 0)
		s.toCarryOut()
	}},
	{"a completed payment that the ledger has yet to show moves to another reference", within(0), func(s *story) {
		paid(s.Day(1), "draft", "pending", "payment_id=P")
		s.runTwice(1, 0)
		s.Day(2).Pay("final", "pending", "500", "payment_id=P", "idem_key=key-draft", created(1))
		s.runTwice(2, 0)
		s.toCarryOut()
	}},
	{"a failed payment from weeks ago succeeds under a new reference", within(0), func(s *story) {
		s.Day(1).Pay("draft", "failed", "500", "payment_id=P")
		s.night(1)
		s.Day(12).Pay("final", "succeeded", "500", "payment_id=P", "idem_key=key-draft", created(1))
		debit(s.Day(12), "draft", "d1")
		s.runTwice(12, 0)
		s.toCarryOut()
	}},
	{"a payment whose amount is corrected", within(1), func(s *story) {
		s.Day(1).Pay("A", "pending", "50").Line("upi", "1", "A", "debit", "500")
		s.night(1, "amount_mismatch A", "reverse held A 500")
		s.Day(2).Pay("A", "pending", "500", created(1))
		s.night(2, "uncertain_debited A", "reverse cancelled A 500", "complete ready A 500")
	}},
	{"an older key with a debit, whose payment is from before the start", within(0), func(s *story) {
		debit(s.Day(1).Key("K", "in_progress", created(0)), "K", "d1")
		s.night(1, "orphan_key_debited K", "reverse ready K 500")
	}},
	{"a reversal is ordered afresh when a reference is debited again", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		refund(s.Day(2), "A", "r1")
		s.runTwice(2, 0)
		debit(s.Day(6).Pay("A", "failed", "500", newPayment, newKey), "A", "d2")
		s.night(6, "failed_but_debited A", "reverse settled A 500", "reverse ready A 500")
		refund(s.Day(7), "A", "r2")
		s.night(7, "reverse settled A 500", "reverse settled A 500")
	}},
	{"the earlier payment of a reference is refunded during the later one", within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded")
		s.night(1)
		debit(s.Day(5).Pay("A", "succeeded", "500", newPayment, newKey), "A", "d2")
		s.night(5)
		refund(s.Day(8).Pay("A", "refunded", "500", created(1)), "A", "r1")
		s.night(8)
	}},
	{"a debit after keep_days for a payment that comes again", "keep_days: 35\n" + within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		refund(s.Day(2), "A", "r1")
		s.runTwice(3, 0)
		s.runTwice(4, 0)
		s.runTwice(45, 0)
		debit(s.Day(46).Pay("A", "failed", "500", created(1)), "A", "d2")
		s.runTwice(46, 0)
		if len(s.Report(46, "mismatches.csv")) == 0 {
			s.t.Error("the new debit is in no mismatch")
		}
	}},
}
