package ledger_test

import (
	"errors"
	"testing"
	"time"

	"reconcile/internal/testkit/pgtest"
	"reconcile/ledger"
	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

func order(kind reconcile.ActionKind, id, expected string) reconcile.Instruction {
	inr, _ := reconcile.ParseCurrency("INR")
	return reconcile.Instruction{
		ID: "a" + id, Kind: kind, Reference: "R" + id, PaymentID: id, ClientID: "7", IdemKey: "k" + id,
		Amount: reconcile.Money{Minor: 1250, Currency: inr}, ExpectedStatus: expected, Ends: true,
	}
}

func keyOrder(kind reconcile.ActionKind) reconcile.Instruction {
	return reconcile.Instruction{
		ID: "a1", Kind: kind, Reference: "k1", ClientID: "7", IdemKey: "k1", ExpectedStatus: reconcile.KeyInProgress, Ends: true,
	}
}

// mend prechecks as the job does, for an action that was last reviewed against just what it expects.
func mend(t testing.TB, db *ledger.Database, i reconcile.Instruction) error {
	a := &reconcile.Action{Instruction: i, MatchKey: reconcile.MatchKey(i.Reference), State: reconcile.Ready}
	a.Rail = "upi"
	if i.PaymentID == "" {
		a.Reviewed.KeyCreatedAt = reconcile.InstantOf(at(10, 1))
	} else {
		a.Reviewed.Amount, a.Reviewed.Status = i.Amount, reconcile.Failed
		for status := reconcile.Succeeded; status <= reconcile.Pending; status++ {
			if status.String() == i.ExpectedStatus {
				a.Reviewed.Status = status
			}
		}
	}
	settings := &reconcile.Settings{Zone: time.UTC, Rails: []*reconcile.Rail{{Name: a.Rail}}}
	return db.Mend(t.Context(), a, func(rows reconcile.LedgerRows) error {
		return rules.Precheck(rules.Check{Settings: settings, Action: a, Ledger: &rows})
	})
}

func changed(o reconcile.Instruction, change func(*reconcile.Instruction)) reconcile.Instruction {
	change(&o)
	return o
}

func TestMend(t *testing.T) {
	const complete, fail, reverse = reconcile.Complete, reconcile.Fail, reconcile.Reverse
	succeeded, failed := []string{"1 succeeded", "k1 completed succeeded"}, []string{"1 failed", "k1 completed failed"}
	cases := []struct {
		name         string
		payment, key string
		order        reconcile.Instruction
		want         []string // nil if nothing changes
		conflict     bool
	}{
		{"complete", "pending", "in_progress", order(complete, "1", "pending"), succeeded, false},
		{"fail", "pending", "in_progress", order(fail, "1", "pending"), failed, false},
		{"reversal that ends", "pending", "in_progress", order(reverse, "1", "pending"), failed, false},
		{
			"reversal of a duplicate", "pending", "in_progress",
			changed(order(reverse, "1", "pending"), func(o *reconcile.Instruction) { o.Ends = false }), nil, false,
		},
		{"no key", "pending", "", order(complete, "1", "pending"), []string{"1 succeeded"}, false},
		{"stuck key, succeeded", "succeeded", "in_progress", order(complete, "1", "succeeded"), succeeded, false},
		{"stuck key, failed", "failed", "in_progress", order(fail, "1", reconcile.KeyInProgress), failed, false},
		{"key alone", "", "in_progress", keyOrder(fail), failed[1:], false},
		{"orphan debit", "", "in_progress", keyOrder(reverse), failed[1:], false},
		{"unknown debit", "", "", reconcile.Instruction{Kind: reverse, Reference: "R1", Ends: true}, nil, false},
		{"service got there first", "succeeded", "completed", order(complete, "1", "pending"), nil, false},
		{"succeeded meanwhile", "succeeded", "completed", order(fail, "1", "pending"), nil, true},
		{"failed meanwhile", "failed", "in_progress", order(complete, "1", "pending"), nil, true},
		{"payment gone", "", "in_progress", order(fail, "1", "pending"), nil, true},
		{"payment appeared", "pending", "in_progress", keyOrder(fail), nil, true},
		{"key gone", "", "", keyOrder(fail), nil, true},
		{
			"other amount", "pending", "in_progress",
			changed(order(complete, "1", "pending"), func(o *reconcile.Instruction) { o.Amount.Minor++ }), nil, true,
		},
		{
			"other reference", "pending", "in_progress",
			changed(order(fail, "1", "pending"), func(o *reconcile.Instruction) { o.Reference = "old" }), nil, true,
		},
	}
	for l, empty := range map[*layout]string{
		&standard: "DELETE FROM payments; DELETE FROM idempotency_keys",
		&shop:     `DELETE FROM shop."Charge"; DELETE FROM shop.request`,
	} {
		f := newFixture(t, *l, pgtest.URL(t))
		for _, c := range cases {
			t.Run(l.name+"/"+c.name, func(t *testing.T) {
				f.t = t
				f.exec(empty)
				if c.payment != "" {
					f.exec(f.addPayment, "1", c.payment, at(10, 1))
				}
				if c.key != "" {
					f.exec(f.addKey, "k1", c.key, at(10, 1))
				}
				want := c.want
				if want == nil {
					want = []string{pgtest.Rows(t, f.url, f.state)}
				}
				for range 2 { // again, as after a crash before the store heard of it
					if err := mend(t, f.db, c.order); errors.Is(err, ledger.ErrConflict) != c.conflict || err != nil && !c.conflict {
						t.Errorf("got %v, want conflict: %v", err, c.conflict)
					}
				}
				f.expectState(want...)
			})
		}
	}
}

func inDoubt(f *fixture) {
	f.exec(f.addPayment, "1", "pending", at(10, 1))
	f.exec(f.addKey, "k1", "in_progress", at(10, 1))
}

func expectConflict(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ledger.ErrConflict) {
		t.Errorf("got %v, want a conflict", err)
	}
}

// The shop's own SQL compares no status at all.
func TestMendLosesARaceWithTheService(t *testing.T) {
	onEachLayout(t, func(t *testing.T, f *fixture) {
		inDoubt(f)
		service := f.elsewhere()
		service.exec(f.setStatus, "1", "succeeded", at(12, 1))
		outcome := make(chan error, 1)
		go func() { outcome <- mend(t, f.db, order(reconcile.Fail, "1", "pending")) }()
		await(t, f.url, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'", "1")
		service.exec("COMMIT")
		expectConflict(t, <-outcome)
		f.expectState("1 succeeded", "k1 in_progress")
	})
}

func TestMendLeavesAKeyThatIsAnotherRequests(t *testing.T) {
	t.Run("a second payment stands on it", func(t *testing.T) {
		f := newFixture(t, standard, pgtest.URL(t))
		inDoubt(f)
		f.exec(f.addPayment, "2", "pending", at(10, 2))
		f.exec("UPDATE payments SET idem_key = 'k1'")
		for range 2 {
			check(t, mend(t, f.db, order(reconcile.Fail, "1", "pending")))
		}
		expectConflict(t, mend(t, f.db, order(reconcile.Fail, "1", "failed")))
		f.expectState("1 failed", "2 pending", "k1 in_progress")
		check(t, mend(t, f.db, order(reconcile.Complete, "2", "pending")))
		f.expectState("1 failed", "2 succeeded", "k1 completed succeeded")
	})
	t.Run("purged and used again", func(t *testing.T) {
		f := newFixture(t, standard, pgtest.URL(t))
		f.exec(f.addPayment, "1", "succeeded", at(1, 1))
		f.exec(f.addKey, "k1", "in_progress", at(10, 1))
		expectConflict(t, mend(t, f.db, order(reconcile.Complete, "1", "succeeded")))
		check(t, mend(t, f.db, keyOrder(reconcile.Fail)))
		f.expectState("1 succeeded", "k1 completed failed")
	})
	t.Run("freed and taken again", func(t *testing.T) {
		f := newFixture(t, shop, pgtest.URL(t))
		f.exec(f.addKey, "k1", "in_progress", time.Now())
		expectConflict(t, mend(t, f.db, keyOrder(reconcile.Fail)))
		f.expectState("k1 in_progress")
	})
}

func TestFaultyMendChangesNothing(t *testing.T) {
	f := newFixture(t, shop, pgtest.URL(t))
	inDoubt(f)
	f.exec(f.addPayment, "2", "pending", at(10, 1))
	for _, c := range []struct{ old, replacement, want string }{
		{"enabled: true", "enabled: false", "mending is off"},
		{"WHERE id = @payment_id", "", "ledger.mend.payment_sql would change 2 rows"},
		{"WHERE id = @payment_id", "WHERE id = 2", "did not give the row its new status"},
		{"reply = @outcome", "answer = @outcome", "ledger.mend.key_sql"},
		{"token = @idem_key", "token = @payment_id", "ledger.mend.key_sql matched no row"},
		{`FROM shop."Charge"`, `FROM shop."Charge", generate_series(1, 2)`, "returns 2 rows"},
	} {
		db := open(t, f.url, shop.with(c.old, c.replacement).settings)
		expectError(t, mend(t, db, order(reconcile.Complete, "1", "pending")), c.want)
	}
	expectError(t, mend(t, f.db, keyOrder(reconcile.Complete)), "no payment to complete")
	f.expectState("1 pending", "2 pending", "k1 in_progress")
}

func TestMendedPaymentIsReadTheNextNight(t *testing.T) {
	f := newFixture(t, standard, pgtest.URL(t))
	inDoubt(f)
	f.expectNight(10, "1 pending", "k1")
	check(t, mend(t, f.db, order(reconcile.Complete, "1", "pending")))
	f.expectNight(11, "1 succeeded")
}
