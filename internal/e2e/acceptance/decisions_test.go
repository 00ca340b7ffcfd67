package acceptance

import (
	"testing"

	"reconcile/internal/testkit/clitest"
)

func TestDecisions(t *testing.T) { play(t, clitest.SQLite, decisions) }

var decisions = []scenario{
	{"money that is as it should be", within(0), func(s *story) {
		d := s.Day(1)
		paid(d, "whole", "succeeded")
		d.Pay("split", "succeeded", "500").Line("upi", "1", "split", "debit", "125.50").Line("upi", "2", "split", "debit", "374.50")
		d.Pay("declined", "failed", "500").Line("upi", "1", "declined", "debit", "500", "status=declined")
		paid(d, "returned", "failed")
		refund(d, "returned", "r1")
		paid(d, "refunded", "refunded")
		refund(d, "refunded", "r1")
		paid(d, "part", "succeeded", "refunded_amount=120")
		d.Line("upi", "r1", "part", "refund", "120")
		d.Line("upi", "1", "noise", "fee", "3").Line("upi", "2", "noise", "payout", "900").Line("upi", "3", "", "other", "7")
		d.Pay("free", "succeeded", "0")
		d.Pay("retried", "failed", "500", "payment_id=first try")
		paid(d, "retried", "succeeded")
		debit(d, "stranger", "d1")
		refund(d, "stranger", "r1")
		s.night(1)
	}},
	{"several standing payments outrank every other finding", within(0), func(s *story) {
		d := s.Day(1).Pay("A", "succeeded", "500").Pay("A", "pending", "70", "payment_id=other", "idem_key=other")
		d.Line("upi", "1", "A", "debit", "9", "currency=USD").Line("upi", "1", "A", "debit", "10")
		s.night(1, "duplicate_reference A")
	}},
	{"a duplicate reference is mended when one payment fails", within(0), func(s *story) {
		paid(s.Day(1).Pay("A", "pending", "500", "payment_id=other", "idem_key=other"), "A", "pending")
		s.night(1, "duplicate_reference A")
		s.Day(2).Pay("A", "failed", "500", "payment_id=other", "idem_key=other", created(1))
		s.night(2, "uncertain_debited A", "complete ready A 500")
	}},
	{"debits in another currency", within(0), func(s *story) {
		d := s.Day(1)
		for _, status := range []string{"succeeded", "pending", "failed"} {
			d.Pay(status, status, "500").Line("upi", "1", status, "debit", "6.25", "currency=USD")
		}
		s.night(1, "currency_mismatch succeeded", "currency_mismatch pending", "currency_mismatch failed",
			"reverse held pending 6.25", "reverse held failed 6.25")
		s.same("currencies", s.Actions().Brief("currency"), "USD", "USD")
	}},
	{"debits of another amount", within(0), func(s *story) {
		d := s.Day(1)
		d.Pay("over", "succeeded", "500").Line("upi", "1", "over", "debit", "500.01")
		d.Pay("double", "succeeded", "500").Line("upi", "1", "double", "debit", "1000")
		d.Pay("under", "pending", "500").Line("upi", "1", "under", "debit", "499.99")
		paid(d, "extra", "failed")
		d.Line("upi", "2", "extra", "debit", "20").Line("upi", "3", "extra", "refund", "5")
		s.night(1, "amount_mismatch over", "amount_mismatch double", "amount_mismatch under", "amount_mismatch extra",
			"reverse held under 499.99", "reverse held extra 515")
	}},
	{"a wrong debit that was partly returned completes nothing", within(0), func(s *story) {
		s.Day(1).Pay("A", "pending", "500").Line("upi", "1", "A", "debit", "600").Line("upi", "2", "A", "refund", "100")
		s.night(1, "amount_mismatch A", "reverse held A 500")
	}},
	{"the second half of a split debit comes a day later", within(1), func(s *story) {
		s.Day(1).Pay("A", "pending", "500").Line("upi", "1", "A", "debit", "300")
		s.night(1, "amount_mismatch A", "reverse held A 300")
		s.Day(2).Line("upi", "2", "A", "debit", "200")
		s.night(2, "uncertain_debited A", "reverse cancelled A 300", "complete ready A 500")
	}},
	{"what silence shows once the window has closed", within(1), func(s *story) {
		d := s.Day(1).Pay("unsettled", "succeeded", "500").Pay("lost", "pending", "500").Key("key-lost", "in_progress")
		paid(d, "refund", "succeeded", "refunded_amount=100")
		d.Key("alone", "in_progress").Pay("declined", "failed", "500").Key("key-declined", "in_progress")
		s.night(1)
		s.night(2, "missing_settlement unsettled", "refund_not_settled refund", "uncertain_not_debited lost", "stuck_key alone",
			"stuck_key declined", "fail ready lost 500", "fail ready alone", "fail ready declined 500")
		s.same("orders", s.Actions().Brief("reference payment_id client_id idem_key expected_status"),
			"lost pay-lost 1 key-lost pending", "alone 1 alone in_progress", "declined pay-declined 1 key-declined failed")
		debit(s.Day(3), "unsettled", "d1")
		s.Day(3).Line("upi", "r1", "refund", "refund", "100")
		s.night(3, "fail ready lost 500", "fail ready alone", "fail ready declined 500")
	}},
	{"a pending payment debited twice is completed at once, and the extra debit waits", within(2), func(s *story) {
		paid(s.Day(1), "A", "pending")
		debit(s.Day(1), "A", "d2")
		s.night(1, "uncertain_debited A", "duplicate_debit A", "complete ready A 500", "reverse scheduled A 500")
		s.toCarryOut("complete A 500")
		s.night(3, "complete ready A 500", "reverse ready A 500")
		s.toCarryOut("reverse A 500")
		s.same("the line", s.Actions("--kind", "reverse").Brief("line_id new_status"), "d2")
	}},
	{"a pending payment that was partly returned", within(0), func(s *story) {
		paid(s.Day(1), "A", "pending")
		s.Day(1).Line("upi", "r1", "A", "reversal", "200")
		s.night(1, "amount_mismatch A", "reverse held A 300")
	}},
	{"each debit of a failed payment is reversed, less those returned", within(0), func(s *story) {
		d := s.Day(1)
		for _, reference := range []string{"both", "one"} {
			paid(d, reference, "failed")
			debit(d, reference, "d2")
		}
		refund(d, "one", "r1")
		d.Pay("split", "failed", "500").Line("upi", "1", "split", "debit", "300").Line("upi", "2", "split", "debit", "200")
		s.night(1, "failed_but_debited both", "failed_but_debited one", "failed_but_debited split", "reverse ready both 500",
			"reverse ready both 500", "reverse ready one 500", "reverse ready split 300", "reverse ready split 200")
		refund(s.Day(2), "both", "r1")
		s.Day(2).Line("upi", "r1", "split", "refund", "200")
		s.night(2, "reverse settled both 500", "reverse ready both 500", "reverse ready one 500", "reverse ready split 300", "reverse settled split 200")
	}},
	{"a reversal ends a key, so no fail follows it", within(0), func(s *story) {
		d := s.Day(1).Key("orphan", "in_progress").Key("key-A", "in_progress")
		debit(d, "orphan", "d1")
		paid(d, "A", "failed")
		s.night(1, "orphan_key_debited orphan", "failed_but_debited A", "reverse ready orphan 500", "reverse ready A 500")
		s.night(2, "reverse ready orphan 500", "reverse ready A 500")
		refund(s.Day(3), "orphan", "r1")
		refund(s.Day(3), "A", "r1")
		s.night(4, "reverse settled orphan 500", "reverse settled A 500")
	}},
	{"a key whose debit the bank returned is failed", within(1), func(s *story) {
		debit(s.Day(1).Key("K", "in_progress"), "K", "d1")
		s.night(1, "orphan_key_debited K", "reverse scheduled K 500")
		refund(s.Day(2), "K", "r1")
		s.night(2, "reverse cancelled K 500")
		s.night(3, "reverse cancelled K 500", "stuck_key K", "fail ready K")
	}},
	{"a stuck key of a good payment is completed only on its money", within(1), func(s *story) {
		s.Day(1).Pay("A", "succeeded", "500").Key("key-A", "in_progress")
		s.night(1)
		s.night(2, "missing_settlement A")
		debit(s.Day(3), "A", "d1")
		s.night(3, "stuck_key A", "complete ready A 500")
		s.Day(4).Key("key-A", "completed", created(1))
		s.night(4, "complete done A 500")
	}},
	{"a key is not failed while a second try stands on it", within(0), func(s *story) {
		d := s.Day(1).Key("K", "in_progress").Pay("A", "failed", "500", "idem_key=K")
		paid(d, "B", "pending", "idem_key=K")
		s.night(1, "uncertain_debited B", "complete ready B 500")
	}},
	{"keys belong to their clients", within(0), func(s *story) {
		paid(s.Day(1).Key("key-A", "completed").Key("key-A", "in_progress", "client_id=2"), "A", "succeeded")
		s.night(1, "stuck_key key-A", "fail ready key-A")
		s.same("client", s.Actions().Brief("client_id"), "2")
	}},
	{"a debit that nothing explains", within(0), func(s *story) {
		d := s.Day(1).Key("ended", "completed")
		debit(d, "ended", "d1")
		debit(d, "a", "d1")
		d.Pay("A", "failed", "500")
		d.Pay("007", "failed", "500")
		debit(d, "7", "d1")
		s.night(1, "unknown_debit ended", "unknown_debit a", "unknown_debit 7", "reverse held ended 500", "reverse held a 500", "reverse held 7 500")
	}},
	{"returns that nobody asked for", within(0), func(s *story) {
		d := s.Day(1)
		paid(d, "disputed", "succeeded")
		d.Line("upi", "c1", "disputed", "chargeback", "500")
		paid(d, "twice", "failed")
		refund(d, "twice", "r1")
		refund(d, "twice", "r2")
		paid(d, "more", "succeeded", "refunded_amount=100")
		d.Line("upi", "r1", "more", "refund", "150")
		refund(d, "stranger", "r1")
		refund(d.Pay("pending", "pending", "500"), "pending", "r1")
		others := []string{"unexpected_return twice", "unexpected_return stranger", "unexpected_return pending", "fail ready pending 500"}
		s.night(1, append(others, "unexpected_return disputed", "unexpected_return more", "uncertain_not_debited pending")...)
		s.Day(2).Line("upi", "c2", "disputed", "reinstated", "500").Pay("more", "succeeded", "500", "refunded_amount=150", created(1))
		s.night(2, others...)
	}},
	{"a duplicate that the bank returned is no unexpected return", within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded")
		debit(s.Day(1), "A", "d2")
		refund(s.Day(1), "A", "r1")
		s.night(1)
	}},
	{"lines with no reference", within(0), func(s *story) {
		s.Day(1).Line("upi", "1", "", "debit", "40").Line("upi", "2", "", "refund", "41").Line("upi", "3", "", "fee", "1").
			Line("upi", "4", "", "debit", "42", "status=declined").Line("upi", "", "", "debit", "43").Line("upi", "", "", "debit", "43")
		s.Day(2).Line("upi", "1", "", "debit", "40")
		s.runTwice(2, 0)
		s.same("at stake", s.Mismatches().Brief("finding at_stake"), "unreferenced_line 40", "unreferenced_line 41", "unreferenced_line 43", "unreferenced_line 43")
	}},
	{"a debit after our fail is reversed, and is no conflict", within(0), func(s *story) {
		s.Day(1).Pay("A", "pending", "500").Key("K", "in_progress")
		s.night(1, "uncertain_not_debited A", "stuck_key K", "fail ready A 500", "fail ready K")
		debit(s.Day(2), "A", "d1")
		debit(s.Day(2), "K", "d1")
		s.night(2, "failed_but_debited A", "failed_but_debited K", "fail ready A 500", "fail ready K", "reverse ready A 500", "reverse ready K 500")
	}},
	{"a debit after our complete is a duplicate", within(0), func(s *story) {
		paid(s.Day(1), "A", "pending")
		s.night(1, "uncertain_debited A", "complete ready A 500")
		debit(s.Day(2), "A", "d2")
		s.night(2, "duplicate_debit A", "complete ready A 500", "reverse ready A 500")
		debit(s.Day(3), "A", "d3")
		refund(s.Day(3), "A", "r1")
		s.night(3, "duplicate_debit A", "complete ready A 500", "reverse settled A 500", "reverse ready A 500")
	}},
	{"amounts keep their currency's decimals", within(0), func(s *story) {
		s.Day(1).Pay("yen", "failed", "1200.00", "currency=JPY").Line("upi", "1", "yen", "debit", "1200", "currency=JPY").
			Pay("dinar", "pending", "1.235", "currency=KWD").Line("upi", "1", "dinar", "debit", "1.2350", "currency=KWD").
			Pay("large", "failed", "90071992547.93").Line("upi", "1", " large ", "debit", "90071992547.93")
		s.night(1, "failed_but_debited yen", "uncertain_debited dinar", "failed_but_debited large",
			"reverse ready yen 1200", "complete ready dinar 1.235", "reverse ready large 90071992547.93")
	}},
}
