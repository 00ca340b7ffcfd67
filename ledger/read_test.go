package ledger_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"reconcile/internal/testkit/pgtest"
	"reconcile/reconcile"
)

func TestDatesAreReadOneByOne(t *testing.T) {
	onEachLayout(t, func(t *testing.T, f *fixture) {
		f.exec(f.addPayment, "1", "succeeded", at(2, 12))
		f.exec(f.addPayment, "2", "pending", at(2, 12))
		f.exec(f.addPayment, "3", "succeeded", at(3, 12))
		f.exec(f.addKey, "k3", "in_progress", at(3, 12))
		f.exec(f.addPayment, "4", "failed", at(10, 0))
		f.exec(f.addKey, "k4", "completed", at(10, 0))
		f.exec(f.addPayment, "5", "succeeded", at(11, 0).Add(-time.Microsecond))
		f.exec(f.addPayment, "6", "succeeded", at(11, 0))
		f.exec(f.addPayment, "7", "succeeded", at(13, 5))

		f.expectNight(10, "2 pending", "3 succeeded", "4 failed", "5 succeeded", "k3")
		f.exec(f.setStatus, "2", "failed", at(11, 9))
		f.expectNight(11, "2 failed", "3 succeeded", "6 succeeded", "k3")
		f.exec(f.setStatus, "1", "failed", at(12, 9))
		f.expectNight(14, "1 failed", "3 succeeded", "7 succeeded", "k3")
		f.expectNight(14, "3 succeeded", "k3")
	})
}

func TestPlaceholdersAndTypedCardsAreNoReference(t *testing.T) {
	f := newFixture(t, standard, pgtest.URL(t))
	for reference, want := range map[string]string{"N/A": "", "card 4111 1111 1111 1111": "", "Order 4111111111111111": "Order 4111111111111111"} {
		f.exec(f.addPayment, reference, "pending", at(2, 12))
		f.exec("UPDATE payments SET reference = $1, order_id = '-' WHERE payment_id = $1", reference)
		if found, err := f.lookUp(reference); err != nil || len(found) != 1 || found[0].Reference != want || found[0].OrderID != "" {
			t.Errorf("%q is read as %+v, %v", reference, found, err)
		}
	}
}

func TestRowCommittedLateIsNotMissed(t *testing.T) {
	onEachLayout(t, func(t *testing.T, f *fixture) {
		stamped := at(10, 20)
		if f.exact {
			stamped = at(1, 0) // far outside any overlap
		}
		slow := f.elsewhere()
		slow.exec("SAVEPOINT inner_work")
		slow.exec(f.addPayment, "1", "succeeded", stamped)
		f.exec(f.addPayment, "2", "succeeded", at(10, 21))
		f.expectNight(10, "2 succeeded")
		slow.exec("COMMIT")
		f.expectNight(11, "1 succeeded")
	})
}

func TestCursorFromAnotherServerStillFindsChanges(t *testing.T) {
	onEachLayout(t, func(t *testing.T, f *fixture) {
		f.exec(f.addPayment, "1", "succeeded", at(10, 1))
		f.cursor = `{"until":"2026-03-11T00:00:00Z","at":"2026-03-11T02:00:00Z",
			"oldest":9000000000,"next":9000000000,"snapshot":"9000000000:9000000000:"}`
		f.exec(f.setStatus, "1", "failed", at(11, 20))
		f.expectNight(11, "1 failed")
	})
}

// Whatever the order of writes, commits and reads, the reads add up to the table.
func TestReadsAddUpToTheLedger(t *testing.T) {
	for _, l := range []layout{standard, shopByXmin()} {
		f := newFixture(t, l, pgtest.URL(t))
		random := rand.New(rand.NewPCG(1, 4))
		writers := []*fixture{f.elsewhere(), f.elsewhere(), f.elsewhere()}
		owned := make([][]string, len(writers)) // so that no writer waits for another
		known := map[string]string{}
		read := func(day int) {
			seen, err := f.night(day)
			check(t, err)
			for _, line := range seen {
				known[strings.Fields(line)[0]] = line
			}
		}
		for step := range 600 {
			w := random.IntN(len(writers))
			status := []string{"succeeded", "failed", "pending"}[random.IntN(3)]
			stamp := at(10+random.IntN(15), random.IntN(24))
			switch roll := random.IntN(20); {
			case roll < 9 || len(owned[w]) == 0:
				owned[w] = append(owned[w], strconv.Itoa(step))
				writers[w].exec(f.addPayment, strconv.Itoa(step), status, stamp)
			case roll < 14:
				writers[w].exec(f.setStatus, owned[w][random.IntN(len(owned[w]))], status, stamp)
			case roll < 17:
				writers[w].exec("COMMIT; BEGIN")
			case roll < 18:
				writers[w].exec("ROLLBACK; BEGIN")
			default:
				read(10 + step/40)
			}
		}
		for _, writer := range writers {
			writer.exec("COMMIT")
		}
		read(25)
		table := strings.Split(pgtest.Rows(t, f.url, f.state), "\n")
		if got := slices.Sorted(maps.Values(known)); !slices.Equal(got, slices.Sorted(slices.Values(table))) {
			t.Errorf("%s: reads add up to %q, but the table holds %q", l.name, got, table)
		}
	}
}

func TestOneSnapshotServesKeysAndPayments(t *testing.T) {
	f := newFixture(t, standard, pgtest.URL(t))
	f.exec(f.addKey, "k1", "in_progress", at(10, 1))
	f.exec(f.addPayment, "1", "pending", at(10, 1))
	var statuses []reconcile.PaymentStatus
	_, err := f.db.Changes(t.Context(), "", at(10, 0), at(11, 0), func(p *reconcile.Payment) error {
		statuses = append(statuses, p.Status)
		return nil
	}, func(*reconcile.Key) error {
		f.exec(f.setStatus, "1", "succeeded", at(10, 2))
		return nil
	})
	check(t, err)
	if len(statuses) == 0 || slices.Contains(statuses, reconcile.Succeeded) {
		t.Errorf("read %v, want the payment as it was when the key was read", statuses)
	}
}

func TestValuesAreTheSameInEveryLayout(t *testing.T) {
	onEachLayout(t, func(t *testing.T, f *fixture) {
		created := at(8, 13) // half an hour after New York's clocks went forward
		f.exec(f.addPayment, "1", "refunded", created)
		f.exec(f.addKey, "k1", "in_progress", created)
		inr, _ := reconcile.ParseCurrency("INR")
		want := reconcile.Payment{
			ID: "1", Reference: "R1", ClientID: "7", IdemKey: "k1", Amount: reconcile.Money{Minor: 1250, Currency: inr},
			Refunded: 1250, FullyRefunded: true, Status: reconcile.Succeeded, CreatedAt: reconcile.InstantOf(created),
		}
		if f.name != shopByXmin().name {
			want.ChangedAt = want.CreatedAt
		}
		found, err := f.lookUp("R1", "R1", "", "r1")
		if err != nil || !slices.Equal(found, []reconcile.Payment{want}) {
			t.Errorf("got %+v, %v; want %+v", found, err, want)
		}
		var keys []reconcile.Key
		check(t, f.db.OpenKeys(t.Context(), func(k *reconcile.Key) error {
			keys = append(keys, *k)
			return nil
		}))
		wantKey := reconcile.Key{KeyID: reconcile.KeyID{ClientID: "7", IdemKey: "k1"}, InProgress: true, CreatedAt: want.CreatedAt}
		if !slices.Equal(keys, []reconcile.Key{wantKey}) {
			t.Errorf("got %+v, want %+v", keys, wantKey)
		}
	})
}

// oneRow is a ledger of one payment, with some of its columns replaced or added.
func oneRow(t *testing.T, url string, columns map[string]string, more string) *fixture {
	all := map[string]string{
		"payment_id": "'p'", "reference": "'R'", "amount": "12.50", "currency": "'EUR'", "status": "'succeeded'",
		"created_at": "'2026-03-10 12:00Z'::timestamptz", "changed_at": "now()",
	}
	maps.Copy(all, columns)
	var list []string
	for name, value := range all {
		if value != "" {
			list = append(list, value+" AS "+name)
		}
	}
	settings := fmt.Sprintf("no_keys: true\npayments_sql: %q\n%s", "SELECT "+strings.Join(list, ", "), more)
	return &fixture{t: t, db: open(t, url, settings)}
}

func TestLookUpTakesAnyTextAgainstAnyType(t *testing.T) {
	url := pgtest.URL(t)
	hostile := []string{`'; --`, `"}`, `\`, "NULL", "a\x00b", "\xff", "007", "99999999999999999999", "$1"}
	for sql, reference := range map[string]string{
		"7":          "7",
		"7::numeric": "7",
		"'0b0e7a52-6f0e-4c3e-9a53-0d1d1f6f8a11'::uuid": "0b0e7a52-6f0e-4c3e-9a53-0d1d1f6f8a11",
		`'é,"{\'::varchar`:                             `é,"{\`,
	} {
		f := oneRow(t, url, map[string]string{"reference": sql}, "")
		if found, err := f.lookUp(hostile...); err != nil || len(found) != 0 {
			t.Errorf("%s: other references found %v, %v", sql, found, err)
		}
		if found, err := f.lookUp(append(hostile, reference)...); err != nil || len(found) != 1 || found[0].Reference != reference {
			t.Errorf("%s: found %v, %v", sql, found, err)
		}
	}
}

func TestReferenceWithStraySpaceIsFoundAgain(t *testing.T) {
	url, columns := pgtest.URL(t), map[string]string{"reference": `E' R\n'`}
	tonight, tomorrow := oneRow(t, url, columns, ""), oneRow(t, url, columns, "")
	tonight.expectNight(10, "p succeeded")
	tomorrow.cursor = tonight.cursor
	tomorrow.expectNight(11)
	if found, err := tomorrow.lookUp("R"); err != nil || len(found) != 1 {
		t.Errorf("found %v, %v", found, err)
	}
}

func TestManyReferencesAndKeptStrings(t *testing.T) {
	const count = 45_000
	f := newFixture(t, standard, pgtest.URL(t))
	fill(f, count)
	references := make([]string, count)
	for i := range references {
		references[i] = fmt.Sprintf("REF%023d", i+1)
	}
	found, err := f.lookUp(references...)
	check(t, err)
	seen := map[string]bool{}
	for _, p := range found {
		seen[p.Reference] = p.ID[3:] == p.Reference[3:]
	}
	if len(found) != count || slices.ContainsFunc(references, func(r string) bool { return !seen[r] }) {
		t.Errorf("found %d of %d, or a string changed after it was emitted", len(found), count)
	}

	stop := errors.New("disk full")
	_, err = f.db.Changes(t.Context(), "", at(10, 0), at(11, 0), func(*reconcile.Payment) error { return stop }, nil)
	if !errors.Is(err, stop) {
		t.Errorf("got %v, want the error of emit", err)
	}
	if allocations := testing.AllocsPerRun(1, func() { readDay(f, "", count) }); allocations > count/20 {
		t.Errorf("%.0f allocations for %d rows", allocations, count)
	}
}

func TestAmountsInMajorUnits(t *testing.T) {
	url := pgtest.URL(t)
	for _, c := range []struct{ amount, currency, settings, want string }{
		{"12.5::numeric(18,4)", "'EUR'", "", "12.50 EUR"},
		{"1250 / 100.0", "'EUR'", "", "12.50 EUR"},
		{"1.005", "'KWD'::char(5)", "", "1.005 KWD"},
		{"1250", "'EUR'", "amount_units: major", "1250.00 EUR"},
		{"1250", "'JPY'", "amount_units: minor", "1250 JPY"},
	} {
		found, err := oneRow(t, url, map[string]string{"amount": c.amount, "currency": c.currency}, c.settings).lookUp("R")
		if err != nil || len(found) != 1 || found[0].Amount.String() != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.amount, found, err, c.want)
		}
	}
}

func TestUnreadableRowIsNamed(t *testing.T) {
	url := pgtest.URL(t)
	for _, c := range []struct{ column, sql, cause string }{
		{"amount", "12.505", "more than the 2 decimals"},
		{"amount", "-1.00", "negative"},
		{"amount", "'NaN'::numeric", "not an amount"},
		{"amount", "NULL::numeric", "NULL"},
		{"refunded_amount", "-1.00", "negative"},
		{"currency", "'EURO'", "ISO 4217"},
		{"status", "'settled'", "ledger.payment_statuses"},
		{"status", "'4111111111111111'", "************1111"},
		{"created_at", "NULL::timestamptz", "NULL"},
		{"created_at", "'-infinity'::timestamptz", "infinite"},
		{"reference", "repeat('x', 256)", "limit of 255"},
	} {
		_, err := oneRow(t, url, map[string]string{c.column: c.sql}, "").night(10)
		expectError(t, err, "ledger.payments_sql, column "+c.column, `payment "p"`, c.cause)
		if _, ok := errors.AsType[*reconcile.InputError](err); !ok {
			t.Errorf("%v is no InputError", err)
		}
	}
	f := newFixture(t, shop, url)
	f.exec(`INSERT INTO shop.request VALUES (7, 'k1', 'WAITING', NULL, now())`)
	_, err := f.night(10)
	expectError(t, err, `key "k1"`, `"WAITING"`, "ledger.key_statuses")
}

func TestReadOnlyRoleBehindPgBouncer(t *testing.T) {
	f := newFixture(t, standard, pgtest.URL(t))
	f.exec(f.addPayment, "1", "pending", at(10, 1))
	f.exec(f.addKey, "k1", "in_progress", at(10, 1))
	reader := pgtest.PgBouncer(t, f.readOnlyURL())
	for day := 10; day < 13; day++ { // each is a new client on a backend that others have used
		f.db = open(t, reader, "{}")
		check(t, f.db.Check(t.Context()))
		f.expectNight(day, "1 pending", "k1")
	}
	expectError(t, open(t, reader, standard.settings).Check(t.Context()), "permission denied", "grant it")

	f.db = open(t, reader, fmt.Sprintf("mend: {enabled: true, database: %q}", pgtest.PgBouncer(t, f.url)))
	check(t, f.db.Check(t.Context()))
	check(t, mend(t, f.db, order(reconcile.Complete, "1", "pending")))
	f.expectState("1 succeeded", "k1 completed succeeded")
}
