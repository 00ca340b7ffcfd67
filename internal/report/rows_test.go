package report_test

import (
	"testing"

	"reconcile/internal/report"
	"reconcile/reconcile"
)

// rowsWithDeadline reports as of a date on a rail that allows five days for a
// refund, and then charges 100 rupees a day.
func rowsWithDeadline(t *testing.T, asOf string) (report.Rows, reconcile.Action) {
	t.Helper()
	inr, currencyErr := reconcile.ParseCurrency("INR")
	paid, paidErr := reconcile.ParseDate("2026-03-05")
	date, err := reconcile.ParseDate(asOf)
	if currencyErr != nil || paidErr != nil || err != nil {
		t.Fatal(currencyErr, paidErr, err)
	}
	rail := &reconcile.Rail{Name: "upi", Deadline: reconcile.Deadline{Days: 5, DailyPenalty: map[reconcile.Currency]int64{inr: 100_00}}}
	order := reconcile.Instruction{ID: ids[0], Kind: reconcile.Reverse, Rail: "upi", Amount: reconcile.Money{Minor: 400_00, Currency: inr}}
	return report.Rows{Settings: &reconcile.Settings{Rails: []*reconcile.Rail{rail}}, AsOf: date},
		reconcile.Action{Instruction: order, State: reconcile.Ready, PaidOn: paid}
}

func TestPenaltyRunsUntilTheReturnShows(t *testing.T) {
	for _, test := range []struct {
		asOf         string
		kind         reconcile.ActionKind
		state        reconcile.ActionState
		due, penalty string
	}{
		{"2026-03-10", reconcile.Reverse, reconcile.Scheduled, "2026-03-10", "0.00"},
		{"2026-03-11", reconcile.Reverse, reconcile.Held, "2026-03-10", "100.00"},
		{"2026-03-13", reconcile.Reverse, reconcile.Done, "2026-03-10", "300.00"},
		{"2026-03-13", reconcile.Reverse, reconcile.Settled, "", ""},
		{"2026-03-13", reconcile.Reverse, reconcile.Rejected, "", ""},
		{"2026-03-13", reconcile.Fail, reconcile.Ready, "", ""},
	} {
		rows, action := rowsWithDeadline(t, test.asOf)
		action.Kind, action.State = test.kind, test.state
		if row := rows.Action(&action); row.DueDate != test.due || row.Penalty != test.penalty {
			t.Errorf("%+v: got %q and %q", test, row.DueDate, row.Penalty)
		}
	}
}

func TestSeveralActionsShareARowAndOnePenalty(t *testing.T) {
	rows, first := rowsWithDeadline(t, "2026-03-12")
	second := first
	second.ID, second.State, second.Causes = ids[1], reconcile.Held, reconcile.CausesOf(reconcile.Cause{Code: reconcile.HoldAll})
	m := &reconcile.Mismatch{Finding: reconcile.DuplicateDebit, Rail: "upi", FirstSeen: first.PaidOn, Detail: "Debited three times."}
	row := rows.Mismatch(m, []*reconcile.Action{&first, &second})
	got := [...]string{row.ActionID, row.ActionState, row.AgeDays, row.Penalty, row.Detail}
	if want := [...]string{withIDs("<1> <2>"), "ready held", "7", "200.00", "Debited three times. Held: hold_all is set."}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
