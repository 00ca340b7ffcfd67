package ledger_test

import (
	"flag"
	"fmt"
	"io"
	"strconv"
	"testing"

	"reconcile/internal/testkit/pgtest"
	"reconcile/ledger"
	"reconcile/reconcile"
)

var benchPayments = flag.Int("payments", 2_000_000, "payments in the benchmark's day")

// fill adds a day of succeeded payments, on the 10th.
func fill(f *fixture, count int) {
	f.exec(`INSERT INTO payments (payment_id, reference, client_id, idem_key, order_id, rail, amount_minor, currency, status, created_at)
		SELECT 'PAY' || lpad(i::text, 23, '0'), 'REF' || lpad(i::text, 23, '0'), i / 1000, md5(i::text)::uuid, 'order-' || i, 'upi',
			100 + i % 500000, 'INR', 'succeeded', $1::timestamptz + interval '1 day' * ((i - 1.0) / $2)
		FROM generate_series(1, $2::int) i`, at(10, 0), count)
	f.exec("VACUUM ANALYZE payments")
}

func readDay(f *fixture, cursor string, want int) (next string) {
	count := 0
	next, err := f.db.Changes(f.t.Context(), cursor, at(10, 0), at(11, 0), func(*reconcile.Payment) error {
		count++
		return nil
	}, func(*reconcile.Key) error { return nil })
	if err != nil || count != want {
		f.t.Fatalf("read %d of %d payments: %v", count, want, err)
	}
	return next
}

// BenchmarkLiveDay sets reading a day live beside plain COPY of the same rows.
func BenchmarkLiveDay(b *testing.B) {
	f := newFixture(b, standard, pgtest.URL(b))
	f.expectNight(9)
	fill(f, *benchPayments)
	b.Run("copy", func(b *testing.B) {
		for b.Loop() {
			_, err := f.conn.PgConn().CopyTo(b.Context(), io.Discard, `COPY (SELECT payment_id, reference, client_id, idem_key,
				order_id, rail, amount_minor, refunded_minor, currency, status, created_at, changed_at FROM payments) TO STDOUT CSV`)
			check(b, err)
		}
	})
	b.Run("live", func(b *testing.B) {
		b.ReportAllocs()
		f.t = b
		for b.Loop() {
			readDay(f, f.cursor, *benchPayments)
		}
	})
	b.Run("look up 10000", func(b *testing.B) {
		references := make([]string, min(10_000, *benchPayments))
		for i := range references {
			references[i] = fmt.Sprintf("REF%023d", 1+i*(*benchPayments/len(references)))
		}
		f.t = b
		for b.Loop() {
			if found, err := f.lookUp(references...); err != nil || len(found) != len(references) {
				b.Fatalf("found %d: %v", len(found), err)
			}
		}
	})
	// What a night costs should not grow with the history before it.
	b.Run("quiet night after", func(b *testing.B) {
		f.t = b
		cursor := readDay(f, f.cursor, *benchPayments)
		for b.Loop() {
			readDay(f, cursor, 0)
		}
	})
}

func BenchmarkPurge(b *testing.B) {
	const keys = 200_000
	f := newFixture(b, standard, pgtest.URL(b))
	for b.Loop() {
		b.StopTimer()
		f.exec(`TRUNCATE idempotency_keys; INSERT INTO idempotency_keys
			SELECT i % 1000, md5(i::text), '', 'completed', NULL, '2020-01-01' FROM generate_series(1, $1::int) i;
			ANALYZE idempotency_keys`, keys)
		b.StartTimer()
		f.expectPurge(ledger.PurgeOptions{}, keys)
	}
	b.ReportMetric(float64(b.N)*keys/b.Elapsed().Seconds(), "keys/s")
}

func BenchmarkMend(b *testing.B) {
	f := newFixture(b, standard, pgtest.URL(b))
	for i := 0; b.Loop(); i++ {
		b.StopTimer()
		id := strconv.Itoa(i)
		f.exec(f.addPayment, id, "pending", at(10, 1))
		f.exec(f.addKey, "k"+id, "in_progress", at(10, 1))
		b.StartTimer()
		check(b, mend(b, f.db, order(reconcile.Complete, id, "pending")))
	}
}
