package rules_test

import (
	"testing"

	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

// Each case releases an action on A, and then has the ledger say something else.
func TestPrecheckComparesTheLedger(t *testing.T) {
	const reversal, orphan = "failed A 500, debit A 500", "key A in_progress, debit A 500"
	const duplicate = "succeeded B 5 order=o hour=9, debit B 5, succeeded A 5 order=o, debit A 5, night, approve A"
	for _, c := range []struct{ before, now, refusal string }{
		{reversal, "failed A 500", ""},
		{reversal, "succeeded A 500", "is now succeeded"},
		{reversal, "failed A 400", "is now for 4.00 INR"},
		{reversal, "failed A 500 refunded=1", "has a new refund"},
		{reversal, "failed B 500 id=pA", "has another reference or rail"},
		{reversal, "failed A 500, pending A 500 id=p2", "another payment now has the reference"},
		{"pending A 500", "failed A 500", ""}, // which is the action's own effect
		{orphan, "key A in_progress", ""},
		{orphan, "succeeded B 500 key=A", "now has payment"},
		{orphan, "key A in_progress created=2", "in use by a new request"},
		{"failed A 5, key kA in_progress", "failed A 5, pending B 5 key=kA", "now has payment"},
		{duplicate, "succeeded B 5, succeeded A 5", ""},
		{duplicate, "refunded B 5, succeeded A 5", "which was to be kept"},
	} {
		s := play(t, c.before+", night, day 2, "+c.now)
		check := s.check(s.actions("A")[0])
		check.Ledger = &reconcile.LedgerRows{Payments: s.file(reconcile.PaymentsSource, s.day).Payments}
		for _, key := range s.file(reconcile.KeysSource, s.day).Keys {
			check.Ledger.Key = &key
		}
		t.Run(c.before+" then "+c.now, func(t *testing.T) { refuses(t, rules.Precheck(check), c.refusal) })
	}
}

func TestPrecheckStopsWhatIsNotFreeToGo(t *testing.T) {
	s := play(t, "failed A 500, debit A 500, debit B 7, night")
	ready, held := s.check(s.actions("A")[0]), s.check(s.actions("B")[0])
	refuses(t, rules.Precheck(ready), "")
	refuses(t, rules.Precheck(held), "it is held")
	ready.RailStopped = true
	refuses(t, rules.Precheck(ready), "a gap")
	rules.Pause(s.Actions)
	refuses(t, rules.Approve(held, s.by("first")), "not yet settled")
}

func TestApprovingInAGapLooksAtWhatHasBeenReadSince(t *testing.T) {
	for since, refusal := range map[string]string{"night": "", "refund A 5": "has changed", "succeeded A 5": "has changed"} {
		s := play(t, "set hold_all=yes, failed A 5, debit A 5, night, day 2, missing upi/bank, day 3, "+since+", night")
		check := s.check(s.Actions[0])
		check.RailStopped = true
		refuses(t, rules.Approve(check, s.by("first")), refusal)
	}
}
