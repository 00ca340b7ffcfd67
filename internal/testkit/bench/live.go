package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"reconcile/internal/testkit/world"
	"reconcile/ledger"
)

// liveLedger reads the day from PostgreSQL, beside the least that reading it can cost.
func (b *bench) liveLedger() error {
	return b.inDatabase(func(db *database) error {
		return b.inSite(b.largeDay(), func(s *site) error {
			config := s.RailsConfig() + fmt.Sprintf("ledger: {database: %q}\n", db.url)
			exports := s.Files(s.folder, 0)
			if err := errors.Join(db.loadLedger(exports[0], exports[1]), os.WriteFile(s.path(world.ConfigName), []byte(config), 0o600)); err != nil {
				return err
			}
			copied, err := median(b.runs, db.copyLedger)
			if err != nil {
				return err
			}
			r, err := s.rightDay(b.runs)
			if err != nil {
				return err
			}
			b.printRow("A plain `COPY` of a live ledger's "+short(s.PerDay)+" payments", copied, "read and thrown away")
			b.printRow(dayOf(s.World)+", from that ledger", r, r.against(copied, "the `COPY`"))
			return s.rerun(0, "The same day again, with nothing new in the ledger")
		})
	})
}

func (d *database) loadLedger(paymentsPath, keysPath string) error {
	err := errors.Join(ledger.CreateSchema(d.ctx, d.url), d.exec(
		`CREATE TEMP TABLE exported_payments (payment_id text, client_id bigint, idem_key text, reference text, order_id text,
			rail text, amount numeric, refunded_amount numeric, currency text, status text, created_at timestamptz)`,
		`CREATE TEMP TABLE exported_keys (client_id bigint, idem_key text, request_hash text, status text, response text, created_at timestamptz)`))
	if err := errors.Join(err, d.copyIn("exported_payments", paymentsPath), d.copyIn("exported_keys", keysPath)); err != nil {
		return err
	}
	return d.exec(
		`INSERT INTO payments (payment_id, client_id, idem_key, reference, order_id, rail, amount_minor, refunded_minor, currency, status, created_at)
		SELECT payment_id, client_id, idem_key, reference, order_id, rail, amount * 100, refunded_amount * 100, currency, status, created_at
		FROM exported_payments`,
		`INSERT INTO idempotency_keys SELECT client_id, idem_key, request_hash, status, response, created_at AT TIME ZONE 'UTC' FROM exported_keys`,
		"DROP TABLE exported_payments, exported_keys", "VACUUM ANALYZE payments, idempotency_keys", "CHECKPOINT")
}

func (d *database) copyIn(table, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = d.PgConn().CopyFrom(d.ctx, file, "COPY "+table+" FROM STDIN (FORMAT csv, HEADER)")
	return err
}

// copyLedger fetches the rows that a run reads, in the server's quickest format.
func (d *database) copyLedger() (result, error) {
	started := time.Now()
	for _, rows := range []string{
		"SELECT payment_id, reference, client_id, idem_key, order_id, rail, amount_minor, refunded_minor, currency, status, created_at FROM payments",
		"SELECT client_id, idem_key, status, created_at FROM idempotency_keys WHERE status <> 'completed'",
	} {
		if _, err := d.PgConn().CopyTo(d.ctx, io.Discard, "COPY ("+rows+") TO STDOUT (FORMAT binary)"); err != nil {
			return result{}, err
		}
	}
	return result{wall: time.Since(started)}, nil
}
