package ledger_test

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/jackc/pgx/v5"
	"go.yaml.in/yaml/v3"

	"reconcile/internal/testkit/pgtest"
	"reconcile/ledger"
	"reconcile/reconcile"
)

var kolkata, _ = time.LoadLocation("Asia/Kolkata")

// at is an hour of a day in March 2026, in the business zone.
func at(day, hour int) time.Time { return time.Date(2026, time.March, day, hour, 0, 0, 0, kolkata) }

// layout is one way of keeping a ledger. Its SQL takes our words and times, so
// one test serves all layouts.
type layout struct {
	name     string
	exact    bool // it finds changes by transaction id
	create   string
	settings string

	addPayment, setStatus, addKey string
	state                         string // "id status" of payments, then "key status response"
}

var standard = layout{
	name: "standard", exact: true, settings: "mend: {enabled: true}",
	addPayment: `INSERT INTO payments (payment_id, reference, client_id, idem_key, amount_minor, currency, status, created_at)
		VALUES ($1, 'R' || $1, 7, 'k' || $1, 1250, 'INR', $2, $3)`,
	setStatus: `UPDATE payments SET status = $2, changed_at = $3 WHERE payment_id = $1`,
	addKey:    `INSERT INTO idempotency_keys VALUES (7, $1, 'hash', $2, NULL, $3::timestamptz AT TIME ZONE 'UTC')`,
	state: `SELECT payment_id || ' ' || status FROM payments UNION ALL
		SELECT concat_ws(' ', idem_key, status, response::json->>'status') FROM idempotency_keys ORDER BY 1`,
}

const shopSettings = `
payments_sql: |
  SELECT id AS payment_id, rrn AS reference, tenant AS client_id, token AS idem_key, paise AS amount,
         'inr' AS currency, state AS status, made AS created_at, touched AS changed_at
  FROM shop."Charge" -- all of them
keys_sql: SELECT tenant AS client_id, token AS idem_key, phase AS status, made AS created_at FROM shop.request;
payment_statuses: {succeeded: [CAPTURED], failed: [DECLINED], pending: [SENT, TIMEOUT], refunded: [RETURNED]}
key_statuses: {in_progress: [BUSY], completed: [DONE]}
amount_units: minor
timezone: America/New_York
purge_sql: DELETE FROM shop.request r USING expired e WHERE r.tenant = e.client_id AND r.token = e.idem_key
mend:
  enabled: true
  payment_sql: UPDATE shop."Charge" SET state = @status WHERE id = @payment_id
  key_sql: UPDATE shop.request SET phase = @status, reply = @outcome WHERE tenant = @client_id AND token = @idem_key
`

// shop has other names and words, an enum, padding, and times in another zone.
var shop = layout{
	name: "own tables", settings: shopSettings,
	create: `CREATE SCHEMA shop;
		CREATE TYPE shop.state AS ENUM ('CAPTURED', 'DECLINED', 'SENT', 'TIMEOUT', 'RETURNED', 'ODD');
		CREATE TABLE shop."Charge" (id int PRIMARY KEY, rrn char(20), tenant smallint, token varchar(40),
			paise int, state shop.state, made timestamp, touched timestamp);
		CREATE TABLE shop.request (tenant int, token char(40), phase char(8), reply text, made timestamp, PRIMARY KEY (tenant, token));
		CREATE TABLE shop.word AS VALUES ('succeeded', 'CAPTURED'), ('failed', 'DECLINED'), ('pending', 'TIMEOUT'),
			('refunded', 'RETURNED'), ('in_progress', 'BUSY'), ('completed', 'DONE');
		CREATE FUNCTION theirs(text) RETURNS text LANGUAGE sql AS 'SELECT column2 FROM shop.word WHERE column1 = $1';
		CREATE FUNCTION ours(text) RETURNS text LANGUAGE sql AS 'SELECT column1 FROM shop.word WHERE column2 = $1';
		CREATE FUNCTION wall(timestamptz) RETURNS timestamp LANGUAGE sql AS 'SELECT $1 AT TIME ZONE ''America/New_York'''`,
	addPayment: `INSERT INTO shop."Charge" VALUES ($1, 'R' || $1, 7, 'k' || $1, 1250, theirs($2)::shop.state, wall($3), wall($3))`,
	setStatus:  `UPDATE shop."Charge" SET state = theirs($2)::shop.state, touched = wall($3) WHERE id = $1`,
	addKey:     `INSERT INTO shop.request VALUES (7, $1, theirs($2), NULL, wall($3))`,
	state: `SELECT id || ' ' || ours(state::text) FROM shop."Charge" UNION ALL
		SELECT concat_ws(' ', token::text, ours(phase), reply) FROM shop.request ORDER BY 1`,
}

func (l layout) with(old, replacement string) layout {
	l.settings = strings.Replace(l.settings, old, replacement, 1)
	return l
}

func shopByXmin() layout {
	l := shop.with("touched AS changed_at", "xmin AS changed_xid")
	l.name, l.exact = "own tables by xmin", true
	return l
}

func onEachLayout(t *testing.T, test func(*testing.T, *fixture)) {
	for _, l := range []layout{standard, shop, shopByXmin()} {
		t.Run(l.name, func(t *testing.T) { test(t, newFixture(t, l, pgtest.URL(t))) })
	}
}

type fixture struct {
	layout
	t      testing.TB
	url    string
	conn   *pgx.Conn
	db     *ledger.Database
	cursor string
}

func newFixture(t testing.TB, l layout, databaseURL string) *fixture {
	if l.create == "" {
		check(t, ledger.CreateSchema(t.Context(), databaseURL))
	} else {
		pgtest.Exec(t, databaseURL, l.create)
	}
	f := &fixture{layout: l, t: t, url: databaseURL, db: open(t, databaseURL, l.settings)}
	f.conn = f.connect()
	return f
}

func decode(t testing.TB, text string) (s ledger.Settings) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	check(t, decoder.Decode(&s))
	return s
}

func open(t testing.TB, databaseURL, settings string) *ledger.Database {
	t.Helper()
	db, err := ledger.Open(t.Context(), databaseURL, decode(t, settings), kolkata)
	check(t, err)
	t.Cleanup(db.Close)
	return db
}

func (f *fixture) connect() *pgx.Conn {
	config, err := pgx.ParseConfig(f.url)
	check(f.t, err)
	config.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	conn, err := pgx.ConnectConfig(f.t.Context(), config)
	check(f.t, err)
	f.t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return conn
}

func (f *fixture) exec(sql string, arguments ...any) {
	f.t.Helper()
	_, err := f.conn.Exec(f.t.Context(), sql, arguments...)
	check(f.t, err)
}

// elsewhere is the same ledger on a second connection, in an open transaction.
func (f *fixture) elsewhere() *fixture {
	other := *f
	other.conn = f.connect()
	other.exec("BEGIN")
	return &other
}

func (f *fixture) expectState(lines ...string) {
	f.t.Helper()
	pgtest.Expect(f.t, f.url, f.state, lines...)
}

// night reads the changes through the end of a day, with the first starting on
// the 10th, and returns "id status" for each payment and the keys, sorted.
func (f *fixture) night(day int) (seen []string, err error) {
	next, err := f.db.Changes(f.t.Context(), f.cursor, at(10, 0), at(day+1, 0), func(p *reconcile.Payment) error {
		seen = append(seen, p.ID+" "+p.Status.String())
		return nil
	}, func(k *reconcile.Key) error {
		seen = append(seen, k.IdemKey)
		return nil
	})
	if err == nil {
		f.cursor = next
	}
	slices.Sort(seen)
	return slices.Compact(seen), err
}

// expectNight allows more than is wanted where the contract does and the layout cannot help it.
func (f *fixture) expectNight(day int, want ...string) {
	f.t.Helper()
	first := f.cursor == ""
	got, err := f.night(day)
	check(f.t, err)
	if !first && f.name != standard.name {
		got = slices.DeleteFunc(got, func(seen string) bool { return !slices.Contains(want, seen) })
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("the night of the %dth read %q, want %q", day, got, want)
	}
}

func (f *fixture) lookUp(references ...string) (found []reconcile.Payment, err error) {
	err = f.db.Payments(f.t.Context(), references, func(p *reconcile.Payment) error {
		found = append(found, *p)
		return nil
	})
	return found, err
}

// readOnlyURL is for a new role that may only select from the standard tables.
func (f *fixture) readOnlyURL() string {
	role, password := "reader_"+strings.ToLower(rand.Text()), rand.Text()
	f.exec(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'; GRANT SELECT ON payments, idempotency_keys TO %[1]s", role, password))
	f.t.Cleanup(func() { pgtest.Exec(f.t, f.url, fmt.Sprintf("DROP OWNED BY %s; DROP ROLE %[1]s", role)) })
	address, err := url.Parse(f.url)
	check(f.t, err)
	address.User = url.UserPassword(role, password)
	return address.String()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}
