package ledger

import (
	"context"
	_ "embed"
)

//go:embed schema.sql
var schemaSQL string

// The SQL that stands where the settings give none.
const (
	standardPaymentsSQL = `SELECT payment_id, reference, client_id, idem_key, order_id, rail, amount_minor AS amount,
		refunded_minor AS refunded_amount, currency, status, created_at, changed_at, changed_xid FROM payments`
	standardKeysSQL = `SELECT client_id, idem_key, status, created_at FROM idempotency_keys`

	standardMendPaymentSQL = `UPDATE payments SET status = @status WHERE payment_id = @payment_id AND status = @old_status`
	standardMendKeySQL     = `UPDATE idempotency_keys SET status = @status, response = @response
		WHERE client_id = @client_id AND idem_key = @idem_key AND status = @old_status`

	standardPurgeSQL = `DELETE FROM idempotency_keys k USING expired e
		WHERE k.client_id = e.client_id AND k.idem_key = e.idem_key`
)

// CreateSchema creates the tables payments and idempotency_keys where they are
// absent. It changes no table that exists, and refuses to adopt someone else's
// table named payments.
func CreateSchema(ctx context.Context, url string) error {
	pool, err := newPool("ledger.database", url)
	if err != nil {
		return err
	}
	defer pool.Close()
	_, err = pool.Exec(ctx, schemaSQL)
	return blame("creating the ledger's schema", err)
}
