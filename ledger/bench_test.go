package ledger_test

import (
	"flag"
	"io"
	"testing"

	"reconcile/internal/pgtest"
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

func readDay(f *fixture, cursor string, want int) {
	count := 0
	_, err := f.db.Changes(f.t.Context(), cursor, at(10, 0), at(11, 0), func(*reconcile.Payment) error {
		count++
		return nil
	}, func(*reconcile.Key) error { return nil })
	if err != nil || count != want {
		f.t.Fatalf("read %d of %d payments: %v", count, want, err)
	}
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
}
