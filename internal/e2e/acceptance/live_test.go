package acceptance

import (
	"cmp"
	"fmt"
	"testing"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/pgtest"
)

// liveConfig has the rails of twoRails(2), and a ledger at LEDGER_URL.
func liveConfig(settings string) string {
	return "timezone: Asia/Kolkata\nledger:\n  database: ${LEDGER_URL}\n" + settings + twoRails(2)[len(clitest.Exports):]
}

// schema is how a ledger's tables are made, described and written.
type schema struct {
	name, tables, settings string
	// The statements take what savePayment and saveKey give.
	payment, key string
	words        map[string]string
}

var standardSchema = schema{
	name: "standard",
	payment: `INSERT INTO payments (payment_id, reference, idem_key, order_id, rail, amount_minor, refunded_minor, status, created_at, changed_at, client_id, currency)
		VALUES ($1, $2, $3, nullif($4, ''), $5, $6, $7, $8, $9, $10, 1, 'INR')
		ON CONFLICT (payment_id) DO UPDATE SET reference = $2, rail = $5, refunded_minor = $7, status = $8, changed_at = $10`,
	key: `INSERT INTO idempotency_keys VALUES (1, $1, repeat('0', 64), $2, NULL, $3::timestamptz AT TIME ZONE 'UTC')
		ON CONFLICT (client_id, idem_key) DO UPDATE SET status = $2`,
}

var otherSchema = schema{
	name: "other",
	tables: `CREATE TABLE sales (sale varchar(40) PRIMARY KEY, utr char(30), attempt char(40), basket text, channel text,
			paise bigint, paise_back bigint, stage char(10), opened timestamp, edited timestamp);
		CREATE TABLE attempts (shop int, attempt char(40) PRIMARY KEY, stage text, opened timestamp)`,
	settings: `  payments_sql: |
    SELECT sale AS payment_id, utr AS reference, 1 AS client_id, attempt AS idem_key, basket AS order_id, channel AS rail, paise AS amount,
      paise_back AS refunded_amount, 'INR' AS currency, stage AS status, opened AS created_at, edited AS changed_at FROM sales
  keys_sql: SELECT shop AS client_id, attempt AS idem_key, stage AS status, opened AS created_at FROM attempts
  payment_statuses: {succeeded: [PAID], failed: [VOID], pending: [ASKED], refunded: [BACK]}
  key_statuses: {in_progress: [OPEN], completed: [SHUT]}
  amount_units: minor
  timezone: America/Chicago
`,
	payment: `INSERT INTO sales VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9::timestamptz AT TIME ZONE 'America/Chicago', $10::timestamptz AT TIME ZONE 'America/Chicago')
		ON CONFLICT (sale) DO UPDATE SET utr = $2, channel = $5, paise_back = $7, stage = $8, edited = excluded.edited`,
	key:   `INSERT INTO attempts VALUES (1, $1, $2, $3::timestamptz AT TIME ZONE 'America/Chicago') ON CONFLICT (attempt) DO UPDATE SET stage = $2`,
	words: map[string]string{"succeeded": "PAID", "failed": "VOID", "pending": "ASKED", "refunded": "BACK", "in_progress": "OPEN", "completed": "SHUT"},
}

// liveStory is a story whose ledger is a database.
type liveStory struct {
	*story
	schema schema
	url    string
}

func newLiveStory(t *testing.T, tables schema, settings string) liveStory {
	t.Helper()
	s := liveStory{newStory(t, clitest.SQLite, liveConfig(tables.settings+settings)), tables, pgtest.URL(t)}
	s.Env = []string{"LEDGER_URL=" + s.url}
	if tables.tables == "" {
		s.OK("ledger", "schema")
	} else {
		pgtest.Exec(t, s.url, tables.tables)
	}
	return s
}

// payment is a ledger row. Amounts are in whole rupees.
type payment struct {
	id, reference, key, order, rail, status string
	amount, refunded, day                   int
}

// sale is the row that [clitest.Day.Pay] would write for 500 rupees.
func sale(reference, status string, day int) payment {
	return payment{id: "pay-" + reference, reference: reference, key: "key-" + reference, rail: "upi", status: status, amount: 500, day: day}
}

func (t schema) word(status string) string { return cmp.Or(t.words[status], status) }

func (t schema) paymentValues(p payment, changedOn int) []any {
	return []any{p.id, p.reference, p.key, p.order, p.rail, p.amount * 100, p.refunded * 100, t.word(p.status),
		clitest.At(p.day, "12:00"), clitest.At(changedOn, "13:00")}
}

func (t schema) keyValues(key, status string, day int) []any {
	return []any{key, t.word(status), clitest.At(day, "12:00")}
}

// open adds a payment on day 1, with its key in progress.
func (s liveStory) open(reference, status string) {
	s.t.Helper()
	s.savePayment(sale(reference, status, 1), 1)
	s.saveKey("key-"+reference, "in_progress", 1)
}

func (s liveStory) savePayment(p payment, changedOn int) {
	s.t.Helper()
	pgtest.Exec(s.t, s.url, s.schema.payment, s.schema.paymentValues(p, changedOn)...)
}

func (s liveStory) saveKey(key, status string, day int) {
	s.t.Helper()
	pgtest.Exec(s.t, s.url, s.schema.key, s.schema.keyValues(key, status, day)...)
}

func (s liveStory) holds(sql string, lines ...string) {
	s.t.Helper()
	pgtest.Expect(s.t, s.url, sql, lines...)
}

const (
	mending       = "  mend: {enabled: true}\n"
	paymentsState = "SELECT reference, status FROM payments ORDER BY 1"
	keysState     = "SELECT idem_key, status FROM idempotency_keys ORDER BY 1"
)

func TestTheLedgerIsOnlyReadUnlessAsked(t *testing.T) {
	t.Parallel()
	s := newLiveStory(t, standardSchema, "")
	s.open("a", "pending")
	debit(s.Day(1), "a", "d1")
	s.night(1, "uncertain_debited a", "complete ready a 500")
	s.holds(paymentsState, "a pending")
	s.holds(keysState, "key-a in_progress")
}

func TestALedgerThatIsAheadOfTheDateIsBelieved(t *testing.T) {
	t.Parallel()
	for _, tables := range []schema{standardSchema, otherSchema} {
		s := newLiveStory(t, tables, "")
		s.savePayment(sale("mended", "failed", 1), 1)
		s.night(1)
		s.savePayment(sale("mended", "succeeded", 1), 9)
		s.savePayment(sale("ancient", "succeeded", -90), -90)
		s.savePayment(sale("future", "pending", 5), 5)
		s.saveKey("key-future", "in_progress", 5)
		debit(s.Day(2), "mended", "d1")
		debit(s.Day(2), "ancient", "d1")
		s.night(2)
	}
}

func TestALedgerThatCannotBeReadIsAGap(t *testing.T) {
	t.Parallel()
	s := newLiveStory(t, otherSchema, "")
	s.savePayment(sale("a", "succeeded", 1), 1)
	s.savePayment(sale("odd", "DISPUTED", 1), 1)
	debit(s.Day(1), "a", "d1")
	s.gapNight(1, "unreadable_file")
	s.savePayment(sale("odd", "failed", 1), 1)
	s.night(2)
}

func TestMendingEndsPaymentsAndKeys(t *testing.T) {
	t.Parallel()
	s := newLiveStory(t, standardSchema, mending)
	s.open("debited", "pending")
	s.open("lost", "pending")
	s.open("reversed", "failed")
	s.open("short", "pending")
	d := s.Day(1).Line("upi", "1", "short", "debit", "400")
	debit(d, "debited", "d1")
	debit(d, "reversed", "d1")
	s.Night(1, "--dry-run")
	s.holds("SELECT count(*) FROM idempotency_keys WHERE status = 'in_progress'", "4")
	for range 2 {
		s.Night(1)
		s.holds(paymentsState, "debited succeeded", "lost failed", "reversed failed", "short pending")
		s.holds(keysState, "key-debited completed", "key-lost completed", "key-reversed completed", "key-short in_progress")
		s.same("actions", s.Actions().Brief("kind state reference"), "complete done debited", "fail done lost", "reverse ready reversed", "reverse held short")
	}
	s.latest = 1
	s.decide("approve", "short", "held")
	s.night(2, "complete done debited 500", "fail done lost 500", "reverse ready reversed 500", "reverse ready short 400")
	s.toCarryOut("reverse short 400")
	s.holds("SELECT p.status, k.status FROM payments p JOIN idempotency_keys k USING (idem_key) WHERE reference = 'short'", "failed completed")
}

func TestMendingLeavesARowThatChangedMeanwhile(t *testing.T) {
	t.Parallel()
	// The job reads a copy, which has not yet heard that the payment succeeded.
	primary := newLiveStory(t, standardSchema, "")
	primary.open("a", "succeeded")
	s := newLiveStory(t, standardSchema, "")
	s.Configure(liveConfig(fmt.Sprintf("  mend: {enabled: true, database: %q}\n", primary.url)))
	s.open("a", "pending")
	s.Day(1)
	s.says(s.Night(1), "1 left alone")
	primary.holds(paymentsState, "a succeeded")
	primary.holds(keysState, "key-a in_progress")
	s.savePayment(sale("a", "succeeded", 1), 2)
	s.night(2, "action_conflict a", "missing_settlement a", "fail held a 500")
}

func TestPurgeKeepsKeysThatAreYoungOrInDoubt(t *testing.T) {
	t.Parallel()
	s := newLiveStory(t, standardSchema, "")
	for reference, day := range map[string]int{"good": 1, "unsettled": 1, "owed": 1, "unseen": 2} {
		s.savePayment(sale(reference, "succeeded", day), day)
		s.saveKey("key-"+reference, "completed", day)
	}
	s.saveKey("stuck", "in_progress", 1)
	debit(s.Day(1), "good", "d1")
	debit(s.Day(1), "owed", "d1")
	debit(s.Day(1), "owed", "d2")
	s.says(s.Expect(1, "keys", "purge").Stderr, "run reconcile first")
	s.Night(1)
	s.Expect(2, "keys", "purge", "--retention-hours", "23")
	s.says(s.OK("keys", "purge", "--dry-run"), "Would delete 1 ")
	s.holds("SELECT count(*) FROM idempotency_keys", "5")
	s.OK("keys", "purge")
	s.holds(keysState, "key-owed completed", "key-unseen completed", "key-unsettled completed", "stuck in_progress")
}
