package acceptance

import (
	"os"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
)

// Receivers keep action ids as idempotency keys, so a change to any of these
// would pay refunds twice. The list may grow, but none of its lines may change.
func TestIDsNeverChange(t *testing.T) {
	t.Parallel()
	s := newStory(t, clitest.SQLite, clitest.Exports+"rails:\n"+clitest.Rail("upi", window(0), "bank", "payouts, lists: payouts"))
	line := func(day int, id, reference, kind, amount string, cells ...string) {
		s.Day(day).Line(bank, id, reference, kind, amount, cells...)
	}
	s.Day(1).Pay("failed", "failed", "500").Pay("twice", "succeeded", "501").Pay("paid", "pending", "502").Pay("lost", "pending", "503").
		Pay("part", "failed", "504").Pay("yen", "failed", "505", "currency=JPY").Pay("dinar", "failed", "5.06", "currency=KWD").
		Pay("", "pending", "507", "payment_id=bare").Pay("over", "succeeded", "508").Pay("reused", "succeeded", "509").
		Pay("kept", "succeeded", "510", order, at(1, morning)).Pay("again", "succeeded", "510", order).
		Key("orphan", "in_progress").Key("alone", "in_progress")
	for reference, amount := range map[string]string{"failed": "500", "twice": "501", "paid": "502", "part": "504", "over": "600",
		"reused": "509", "kept": "510", "again": "510", "orphan": "511", "stranger": "512"} {
		line(1, "d1", reference, "debit", amount)
	}
	line(1, "d2", "twice", "debit", "501")
	line(1, "r1", "part", "refund", "100")
	line(1, "d1", "yen", "debit", "505", "currency=JPY")
	line(1, "d1", "dinar", "debit", "5.06", "currency=KWD")
	line(1, "named", "", "debit", "513", "payout_id=unpaid")
	line(1, "", "", "debit", "514")
	line(1, "", "", "refund", "515", "occurred_at="+clitest.At(1, morning))
	s.Day(1).Line("upi/payouts", "c1", "nobody's", "debit", "516")
	s.runTwice(1, 0)
	s.resolve(0, s.mismatch("over"), "--action", "reverse")
	s.Day(9).Pay("reused", "failed", "509", newPayment, newKey)
	line(9, "d2", "reused", "debit", "509")
	s.runTwice(9, 0)
	s.withhold(bank, 10)
	s.runTwice(10, 3)

	ids := append(s.Actions().Brief("action_id kind reference amount currency"),
		s.Mismatches("--state", "open,scheduled,acting,resolved").Brief("mismatch_id finding reference")...)
	golden, err := os.ReadFile("ids.golden")
	if err != nil {
		t.Fatal(err)
	}
	if missing := without(strings.Split(strings.TrimSpace(string(golden)), "\n"), ids); missing != "" || len(golden) == 0 {
		t.Errorf("these ids are gone:\n%s\nof:\n%s", missing, strings.Join(ids, "\n"))
	}
}
