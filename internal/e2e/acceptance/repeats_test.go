package acceptance

import (
	"testing"

	"reconcile/internal/testkit/clitest"
)

func TestRepeats(t *testing.T) { play(t, clitest.SQLite, repeats) }

const (
	order    = "order_id=basket"
	morning  = "09:00"
	sameName = "idem_key=shared"
)

func at(day int, clock string) string { return "created_at=" + clitest.At(day, clock) }

var repeats = []scenario{
	{"only the same client, order, amount and currency repeat", within(0), func(s *story) {
		d := s.Day(1)
		paid(d, "kept", "succeeded", order, at(1, morning))
		paid(d, "again", "succeeded", order)
		paid(d, "client", "succeeded", order, "client_id=2")
		paid(d, "order", "succeeded", "order_id=other", "idem_key=key-kept")
		d.Pay("amount", "succeeded", "70", order).Line("upi", "1", "amount", "debit", "70")
		d.Pay("currency", "succeeded", "500", order, "currency=USD").Line("upi", "1", "currency", "debit", "500", "currency=USD")
		paid(d, "key1", "succeeded", sameName, at(1, morning))
		paid(d, "key2", "succeeded", sameName)
		paid(d, "bare1", "succeeded", "idem_key=")
		paid(d, "bare2", "succeeded", "idem_key=")
		s.night(1, "duplicate_payment again", "duplicate_payment key2", "reverse held again 500", "reverse held key2 500")
	}},
	{"a repeat reaches one date past the window", within(1), func(s *story) {
		paid(s.Day(1), "A", "succeeded", order, at(1, "00:00"))
		paid(s.Day(1), "X", "succeeded", "order_id=monthly", at(1, "23:59"))
		s.night(1)
		s.night(2)
		paid(s.Day(3), "B", "succeeded", order, at(3, "23:59"))
		s.night(3, "duplicate_payment B", "reverse held B 500")
		paid(s.Day(4), "Y", "succeeded", "order_id=monthly", at(4, "00:00"))
		s.night(4, "duplicate_payment B", "reverse held B 500")
	}},
	{"which one is kept", within(0), func(s *story) {
		d := s.Day(1)
		paid(d, "early-pending", "pending", "order_id=1", at(1, morning))
		paid(d, "late-succeeded", "succeeded", "order_id=1")
		paid(d, "early-refunded", "refunded", "order_id=2", at(1, morning))
		refund(d, "early-refunded", "r1")
		paid(d, "bought-again", "succeeded", "order_id=2")
		d.Pay("early-lost", "pending", "500", "order_id=3", at(1, morning))
		paid(d, "late-debited", "pending", "order_id=3")
		paid(d, "failed", "failed", "order_id=4", at(1, morning))
		paid(d, "retry", "succeeded", "order_id=4")
		s.night(1, "duplicate_payment early-pending", "reverse held early-pending 500", "uncertain_not_debited early-lost", "fail ready early-lost 500",
			"uncertain_debited late-debited", "complete ready late-debited 500", "failed_but_debited failed", "reverse ready failed 500")
	}},
	{"the try that we completed stays the one kept", within(2), func(s *story) {
		paid(s.Day(1).Pay("first", "pending", "500", order, at(1, morning)), "second", "pending", order)
		s.night(1, "uncertain_debited second", "complete ready second 500")
		debit(s.Day(2), "first", "d1")
		s.night(2, "duplicate_payment first", "complete ready second 500", "reverse held first 500")
	}},
	{"the shopper keeps one payment when support refunds the other", within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded", order, at(1, morning))
		paid(s.Day(1), "B", "succeeded", order)
		paid(s.Day(1), "X", "succeeded", sameName, at(1, morning))
		paid(s.Day(1), "Y", "succeeded", sameName)
		s.runTwice(1, 0)
		s.decide("approve", "Y", "held")
		refund(s.Day(2).Pay("A", "refunded", "500", order, at(1, morning)), "A", "r1")
		refund(s.Day(2).Pay("X", "refunded", "500", sameName, at(1, morning)), "X", "r1")
		s.night(2, "reverse cancelled B 500", "reverse held Y 500", "action_conflict Y")
	}},
	{"a repeat that was returned stays a repeat", within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded", order, at(1, morning))
		paid(s.Day(1), "B", "succeeded", order)
		s.runTwice(1, 0)
		s.decide("approve", "B", "held")
		refund(s.Day(2), "B", "r1")
		s.night(2, "reverse settled B 500")
		s.night(3, "reverse settled B 500")
		debit(s.Day(50), "B", "d2")
		s.night(50, "duplicate_payment B", "reverse settled B 500", "reverse held B 500")
	}},
	{"a failed try that the ledger later calls succeeded", within(0), func(s *story) {
		s.Day(1).Pay("A", "failed", "500", order, at(1, morning))
		paid(s.Day(1), "B", "succeeded", order)
		s.night(1)
		s.night(2)
		paid(s.Day(12), "A", "succeeded", order, at(1, morning))
		s.night(12, "duplicate_payment B", "reverse held B 500")
	}},
	{"a repeat whose debit comes weeks late", within(0), func(s *story) {
		paid(s.Day(1).Pay("B", "succeeded", "500", order), "A", "succeeded", order, at(1, morning))
		s.night(1, "missing_settlement B")
		s.night(45, "missing_settlement B")
		debit(s.Day(50), "B", "d1")
		s.night(50, "duplicate_payment B", "reverse held B 500")
	}},
	{"a failed try that we reversed turns out to repeat another", within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded", order, at(1, morning))
		paid(s.Day(1), "B", "failed", order)
		s.night(1, "failed_but_debited B", "reverse ready B 500")
		s.Day(2).Pay("B", "succeeded", "500", order, created(1))
		s.runTwice(2, 0)
		s.same("reversals", s.Actions().Brief("kind reference amount"), "reverse B 500")
	}},
}
