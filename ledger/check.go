package ledger

import (
	"context"
	"fmt"
	"time"

	"reconcile/reconcile"
)

// Check connects and tries every query on a few rows. Statements that write are
// planned, which tests their names and privileges, but not run.
func (d *Database) Check(ctx context.Context) error {
	if err := d.read(ctx, func(s *session) error { return s.checkReads(ctx) }); err != nil {
		return err
	}
	today := reconcile.DateOf(time.Now().In(d.businessZone))
	if err := d.awaitReplica(ctx, today.At(0, d.businessZone)); err != nil {
		return err
	}
	if !d.settings.Mend.Enabled && d.settings.PurgeSQL == "" {
		return nil
	}
	return d.write(ctx, func(s *session) error { return s.checkWrites(ctx) })
}

func (s *session) checkReads(ctx context.Context) error {
	const sample = " LIMIT 1000"
	now, err := s.position(ctx, time.Now())
	if err != nil {
		return err
	}
	accept := eachPayment(func(*reconcile.Payment) error { return nil })
	q := s.query(s.payments)
	if err := q.scan(ctx, q.unseen(now, now, now.Until)+" LIMIT 0", accept); err != nil {
		return err
	}
	if err := s.query(s.payments).scan(ctx, "true"+sample, accept); err != nil || s.keys == nil {
		return err
	}
	q = s.query(s.keys)
	var k reconcile.Key
	return q.scan(ctx, "true OR "+q.statusIs(completed)+sample, func(r *row) error { return r.key(&k) })
}

func (s *session) checkWrites(ctx context.Context) error {
	var readOnly bool
	if err := s.tx.QueryRow(ctx, "SELECT current_setting('transaction_read_only')::bool").Scan(&readOnly); err != nil {
		return blame(s.writerSetting, err)
	}
	if readOnly {
		return fmt.Errorf("%s is read-only: %s", s.writerSetting, remedies[readOnlyTransaction])
	}
	var statements []statement
	if s.settings.Mend.Enabled {
		statements = append(statements, s.paymentStatement())
		if s.keys != nil {
			statements = append(statements, s.keyStatement())
		}
	}
	for _, st := range statements {
		if _, err := s.tx.Exec(ctx, "EXPLAIN "+st.sql, nullArguments()); err != nil {
			return blame(st.setting, err)
		}
	}
	if s.settings.PurgeSQL == "" {
		return nil
	}
	q := s.query(s.keys)
	_, err := q.exec(ctx, "EXPLAIN "+q.withExpired(nil))
	return blame("ledger.purge_sql", err)
}
