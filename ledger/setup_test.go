package ledger_test

import (
	"net/url"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"reconcile/internal/testkit/pgtest"
	"reconcile/ledger"
)

func TestValidateNamesTheSetting(t *testing.T) {
	check(t, ledger.Settings{}.Validate())
	for settings, want := range map[string]string{
		"keys_sql: SELECT 1":                  "ledger.keys_sql describes your own tables",
		"amount_units: major":                 "ledger.amount_units",
		"key_retention_hours: 23":             "ledger.key_retention_hours",
		"key_retention_hours: 99999999999999": "ledger.key_retention_hours",
		"overlap_hours: -1":                   "ledger.overlap_hours",
		"timezone: India":                     "ledger.timezone",
		"timezone: Local":                     "ledger.timezone",
		"{no_keys: true, purge_sql: DELETE}":  "ledger.purge_sql contradicts",

		shop.with("succeeded:", "success:").settings:              "ledger.payment_statuses.success is unknown",
		shop.with("[DECLINED]", "[SENT]").settings:                `"SENT" under both failed and pending`,
		shop.with("[DONE]", "[]").settings:                        "ledger.key_statuses.completed needs",
		shop.with("  key_sql", "  # key_sql").settings:            "ledger.mend.key_sql is needed",
		shop.with("  payment_sql", "  # payment_sql").settings:    "ledger.mend.payment_sql is needed",
		shop.with("id = @payment_id", "id = @paymentid").settings: "ledger.mend.payment_sql has an unknown parameter",
	} {
		expectError(t, decode(t, settings).Validate(), want)
	}
}

func TestCheckSaysHowToMend(t *testing.T) {
	f := newFixture(t, shop, pgtest.URL(t))
	inDoubt(f)
	check(t, f.db.Check(t.Context()))
	expectError(t, open(t, f.url, "{}").Check(t.Context()), `"payments" does not exist`, "reconcile ledger schema")
	for _, c := range []struct{ old, replacement, want string }{
		{"rrn AS reference, ", "", "ledger.payments_sql returns no reference"},
		{"paise AS amount", "paise AS amount, 0 AS refund_amount", `returns "refund_amount", which is not one of`},
		{"paise AS amount", "paise AS amount, 0 AS amount", "returns amount twice"},
		{"paise AS amount", "paise::float8 AS amount", "amount is not an exact number"},
		{"paise AS amount", "paise::money AS amount", "amount is not an exact number"},
		{"amount_units: minor", "", "set ledger.amount_units"},
		{"timezone: America/New_York", "", "such as UTC or Asia/Kolkata"},
		{"made AS created_at, touched", "made::date AS created_at, touched", "created_at is not a timestamp"},
		{", touched AS changed_at", "", "xmin AS changed_xid"},
		{"touched AS changed_at", "id AS changed_xid", "must be the table's xmin"},
		{"token AS idem_key, paise", "paise", "must return idem_key"},
		{"rrn AS", "rnn AS", `ledger.payments_sql: ERROR: column "rnn" does not exist`},
		{"[SENT, TIMEOUT]", "[SENT, TIMEOUT, LOST]", "a value that its column can hold"},
		{"[SENT, TIMEOUT]", "[SENT]", `"TIMEOUT" is not a known status`},
		{"SET phase", "SET stage", "ledger.mend.key_sql"},
		{"e.idem_key", "e.token", "ledger.purge_sql"},
	} {
		expectError(t, open(t, f.url, shop.with(c.old, c.replacement).settings).Check(t.Context()), c.want)
	}
	f.expectState("1 pending", "k1 in_progress")
}

func TestLedgerWithOneClient(t *testing.T) {
	l := shop.with("tenant AS client_id, ", "").with("tenant AS client_id, ", "").
		with("tenant = @client_id AND ", "").with("r.tenant = e.client_id AND ", "")
	f := newFixture(t, l, pgtest.URL(t))
	inDoubt(f)
	f.expectNight(10, "1 pending", "k1")
	check(t, mend(t, f.db, order("fail", "1", "pending")))
	f.expectPurge(ledger.PurgeOptions{Now: at(100, 0)}, 1)
	f.expectState("1 failed")
}

func TestErrorsNeverShowThePassword(t *testing.T) {
	address, err := url.Parse(pgtest.URL(t))
	check(t, err)
	for _, databaseURL := range []string{
		"postgres://nobody:hunter2@" + address.Host + "/absent",
		"postgres://nobody:hunter2@" + address.Host + "/absent?sslmode=odd",
		"postgres://nobody:hunter2%zz@" + address.Host + "/absent",
		"postgres://" + address.Host + "/hunter2@rest/absent",
		"nobody:hunter2",
		"password='hunter2",
	} {
		db, err := ledger.Open(t.Context(), databaseURL, ledger.Settings{}, kolkata)
		if err == nil {
			err = db.Check(t.Context())
			db.Close()
		}
		if err == nil || !strings.Contains(err.Error(), "ledger.database") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", databaseURL, err)
		}
	}
}

func TestCreateSchema(t *testing.T) {
	const usersKeys = `CREATE TABLE idempotency_keys(client_id BIGINT, idem_key VARCHAR(64), request_hash CHAR(64),
		status VARCHAR(16), response TEXT NULL, created_at TIMESTAMP, PRIMARY KEY (client_id, idem_key));
		INSERT INTO idempotency_keys VALUES (1, 'kept', '', 'completed', NULL, now())`
	t.Run("many times at once, beside the user's keys", func(t *testing.T) {
		databaseURL := pgtest.URL(t)
		pgtest.Exec(t, databaseURL, usersKeys)
		var group errgroup.Group
		for range 4 {
			group.Go(func() error { return ledger.CreateSchema(t.Context(), databaseURL) })
		}
		check(t, group.Wait())
		check(t, open(t, databaseURL, standard.settings).Check(t.Context()))
		pgtest.Expect(t, databaseURL, "SELECT idem_key FROM idempotency_keys", "kept")
		pgtest.Expect(t, databaseURL, "SELECT count(*) FROM pg_indexes WHERE tablename = 'idempotency_keys'", "1")
	})
	t.Run("beside someone else's payments", func(t *testing.T) {
		databaseURL := pgtest.URL(t)
		pgtest.Exec(t, databaseURL, "CREATE TABLE payments (id int)")
		expectError(t, ledger.CreateSchema(t.Context(), databaseURL), "a different table named payments", "ledger.payments_sql")
		pgtest.Expect(t, databaseURL, "SELECT to_regclass('idempotency_keys')", "-")
	})
}
