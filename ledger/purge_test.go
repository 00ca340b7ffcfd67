package ledger_test

import (
	"testing"
	"time"

	"reconcile/internal/testkit/pgtest"
	"reconcile/ledger"
	"reconcile/reconcile"
)

func (f *fixture) expectPurge(options ledger.PurgeOptions, want int64) {
	f.t.Helper()
	if got, err := f.db.Purge(f.t.Context(), options); got != want || err != nil {
		f.t.Errorf("purged %d, %v; want %d", got, err, want)
	}
}

func TestPurgeTakesOnlyExpiredCompletedKeys(t *testing.T) {
	onEachLayout(t, func(t *testing.T, f *fixture) {
		f.exec(f.addKey, "busy", "in_progress", at(1, 0))
		f.exec(f.addKey, "disputed", "completed", at(1, 0))
		f.exec(f.addKey, `e"x\pired`, "completed", at(10, 0).Add(-time.Second))
		f.exec(f.addKey, "young", "completed", at(10, 0))
		options := ledger.PurgeOptions{
			Now: at(11, 0), Keep: map[reconcile.KeyID]bool{{ClientID: "7", IdemKey: "disputed"}: true},
		}
		f.expectPurge(options, 0) // the default is 30 days

		options.Retention = 23 * time.Hour
		_, err := f.db.Purge(t.Context(), options)
		expectError(t, err, "at least 24 hours")

		options.Retention, options.DryRun = 24*time.Hour, true
		f.expectPurge(options, 1)
		options.DryRun = false
		f.expectPurge(options, 1)
		f.expectState("busy in_progress", "disputed completed", "young completed")
	})
}

func TestPurgeGoesInBatches(t *testing.T) {
	f := newFixture(t, standard, pgtest.URL(t))
	f.exec(`INSERT INTO idempotency_keys SELECT i % 11, 'k' || i, 'hash', CASE WHEN i % 1000 = 0 THEN 'in_progress' ELSE 'completed' END,
		NULL, '2020-01-01' FROM generate_series(1, 12000) i`)
	writer := f.db
	f.db = open(t, f.readOnlyURL(), "{}")
	f.expectPurge(ledger.PurgeOptions{DryRun: true}, 11988)
	f.db = writer
	f.expectPurge(ledger.PurgeOptions{}, 11988)
	pgtest.Expect(t, f.url, "SELECT status, count(*) FROM idempotency_keys GROUP BY 1", "in_progress 12")
}

func TestPurgeThatWouldTakeOtherKeysIsUndone(t *testing.T) {
	f := newFixture(t, shop.with(" AND r.token = e.idem_key", ""), pgtest.URL(t))
	f.exec(f.addKey, "busy", "in_progress", at(1, 0))
	f.exec(f.addKey, "old", "completed", at(1, 0))
	options := ledger.PurgeOptions{Now: at(100, 0)}
	_, err := f.db.Purge(t.Context(), options)
	expectError(t, err, "ledger.purge_sql", "2 rows for 1 expired keys")
	_, err = open(t, f.url, shop.with("purge_sql", "# purge_sql").settings).Purge(t.Context(), options)
	expectError(t, err, "ledger.purge_sql is needed")
	f.expectState("busy in_progress", "old completed")
}
