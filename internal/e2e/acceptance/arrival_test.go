package acceptance

import (
	"testing"

	"reconcile/internal/testkit/clitest"
)

// In these, a file that comes late or is corrected changes what an archived record means.
func TestLateFacts(t *testing.T) { play(t, clitest.SQLite, lateFacts) }

const withParents = "bank, columns: {provider_id: line_id, parent_id: payout_id}"

var lateFacts = []scenario{
	{"a refund finds a parent that comes later, and loses one that is taken back", witnessed(2, withParents), func(s *story) {
		s.Day(1).Pay("A", "failed", "500")
		s.Day(2).Line("upi", "r1", "", "refund", "500", "payout_id=ch1")
		s.night(2, "unreferenced_line")
		debit(s.Day(1), "A", "ch1")
		s.night(6)
		debit(s.replace("upi/bank", 1), "A", "ch2")
		s.night(7, "unreferenced_line", "failed_but_debited A", "reverse held A 500")
	}},
	{"a payment that moved comes back when the export is corrected", within(1), func(s *story) {
		s.Day(1).Pay("A", "pending", "500")
		s.night(1)
		paid(s.Day(2), "B", "succeeded", "payment_id=pay-A", created(1))
		s.night(2)
		s.night(9)
		s.replace(clitest.Payments, 2)
		s.night(10, "uncertain_not_debited A", "unknown_debit B", "fail held A 500", "reverse held B 500")
	}},
	{"a late export does not fail a payment that has succeeded since", within(1), func(s *story) {
		s.withhold(clitest.Payments, 1)
		paid(s.Day(2), "B", "succeeded", "payment_id=pay-A", created(1))
		s.gapNight(2, "missing_file")
		s.replace(clitest.Payments, 1).Pay("A", "pending", "500")
		s.night(9)
	}},
	{"a record from the archive has its actions reviewed", witnessed(1, "bank", "network"), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.night(2, "failed_but_debited A", "reverse ready A 500")
		refund(s.Day(3), "A", "r1")
		s.night(3, "reverse settled A 500")
		s.night(6, "reverse settled A 500")
		s.Day(7).Line("upi/network", "u1", "A", "reinstated", "500")
		s.night(7, "action_conflict A", "reverse settled A 500")
	}},
	{"a link pauses the payment's actions until a run has seen it", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.night(1, "failed_but_debited A", "reverse ready A 500")
		refund(s.Day(2), "RTN1", "r1")
		s.night(2, "unexpected_return RTN1", "reverse ready A 500")
		s.OK("mismatches", "resolve", s.mismatch("RTN1"), "--link", "A")
		s.same("actions", s.Actions().Brief("state paused"), "ready yes")
		s.night(2, "reverse settled A 500")
	}},
	{"a setting from the environment has open references decided again", within(5, `approve_above: {INR: "${LIMIT}"}`), func(s *story) {
		s.Env = append(s.Env, "LIMIT=900")
		paid(s.Day(1), "A", "failed")
		s.Night(1)
		s.Env = append(s.Env, "LIMIT=100")
		s.Night(1)
		s.same("actions", s.Actions().Brief("state"), "held")
	}},
}
