package idempotency

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Each step is one statement, hence one transaction, and none is open while the
// bank is called. The payment is locked before the key, as the job does it.
//
// Every row must be reached by its primary key. A join gets a table scan if it
// is planned while the tables are small, and "status =" invites the partial
// indexes, which look empty but hold an entry for each row since the last vacuum.
const (
	beginSQL = `WITH won AS (
			INSERT INTO idempotency_keys (client_id, idem_key, request_hash, status, created_at)
			VALUES ($1, $2, $3, 'in_progress', $4::text::timestamp)
			ON CONFLICT (client_id, idem_key) DO NOTHING RETURNING client_id, idem_key)
		INSERT INTO payments (payment_id, reference, client_id, idem_key, order_id, rail, amount_minor, currency, status, created_at)
		SELECT $5, $5, client_id, idem_key, nullif($6, ''), nullif($7, ''), $8, $9, 'pending', $10 FROM won`

	finishSQL = `WITH ended AS (
			UPDATE payments SET status = $5, changed_at = greatest($4, changed_at + interval '1 microsecond')
			WHERE payment_id = $3 AND status IS NOT DISTINCT FROM 'pending' RETURNING 1)
		UPDATE idempotency_keys SET status = 'completed', response = $6
		WHERE client_id = $1 AND idem_key = $2 AND status IS NOT DISTINCT FROM 'in_progress' AND EXISTS (SELECT FROM ended)`

	// The payment stays, since the job may have seen it, but lets go of the key.
	releaseSQL = `WITH ended AS (
			UPDATE payments SET status = 'failed', idem_key = NULL, changed_at = greatest($4, changed_at + interval '1 microsecond')
			WHERE payment_id = $3 AND client_id = $1 AND idem_key = $2 AND status IS NOT DISTINCT FROM 'pending' RETURNING 1)
		DELETE FROM idempotency_keys
		WHERE client_id = $1 AND idem_key = $2 AND status IS NOT DISTINCT FROM 'in_progress' AND EXISTS (SELECT FROM ended)`

	recallSQL = `SELECT coalesce(request_hash = $3, false), coalesce(status = 'completed', false), coalesce(response, '')
		FROM idempotency_keys WHERE client_id = $1 AND idem_key = $2`
)

const databaseTimeout = 10 * time.Second

var errKeyIsFree = errors.New("the key is not recorded")

// begin records the key and a pending payment, unless the key is taken. The
// unique constraint picks one winner among requests that arrive together.
func (s *Service) begin(ctx context.Context, c claim, p Payment) (won bool, err error) {
	now := s.config.Now()
	won, err = s.change(ctx, beginSQL, c.clientID, c.key, c.fingerprint, now.In(s.config.KeyZone).Format("2006-01-02 15:04:05.999999"),
		p.Reference, p.OrderID, p.Rail, p.Amount.Minor, p.Amount.Currency.String(), now)
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	const serializationFailure = "40001"
	switch {
	case refused && refusal.Code == serializationFailure: // how stricter isolation levels say that the key is taken
		return false, nil
	case err != nil && !refused: // it may have committed, with only the reply lost
		_, releaseErr := s.change(ctx, releaseSQL, c.clientID, c.key, p.Reference, now)
		return false, errors.Join(err, releaseErr)
	}
	return won, err
}

// finish records the outcome against payment and key. If the job has ended them
// meanwhile, its word stands and is returned.
func (s *Service) finish(ctx context.Context, c claim, result Result) (Result, error) {
	recorded, err := s.insist(ctx, finishSQL, c.clientID, c.key, result.PaymentID, s.config.Now(), string(result.Status), result.JSON())
	if err != nil || recorded {
		return result, err
	}
	stored, err := s.recall(ctx, c)
	if err == nil && stored.PaymentID != result.PaymentID {
		err = errors.New("the key now belongs to another payment")
	}
	return stored, err
}

// release frees the key of a payment that the bank never got.
func (s *Service) release(ctx context.Context, c claim, p Payment) error {
	_, err := s.insist(ctx, releaseSQL, c.clientID, c.key, p.Reference, s.config.Now())
	return err
}

// recall returns the result stored against the key.
func (s *Service) recall(ctx context.Context, c claim) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	var same, completed bool
	var response string
	err := s.pool.QueryRow(ctx, recallSQL, c.clientID, c.key, c.fingerprint).Scan(&same, &completed, &response)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return Result{}, errKeyIsFree
	case err != nil:
		return Result{}, notSent(fmt.Errorf("database: %w", err))
	case !same:
		return Result{}, ErrKeyReused
	case !completed:
		return Result{}, ErrInProgress
	}
	result := Result{Replayed: true}
	if json.Unmarshal([]byte(response), &result) != nil || result.Status != Succeeded && result.Status != Failed {
		return Result{}, notSent(errors.New("the key is completed, but its stored response is not a result"))
	}
	return result, nil
}

// insist retries a statement that is safe to repeat, to ride out a failover.
func (s *Service) insist(ctx context.Context, sql string, arguments ...any) (changed bool, err error) {
	return backoff.Retry(ctx, func() (bool, error) { return s.change(ctx, sql, arguments...) }, s.retries()...)
}

func (s *Service) change(ctx context.Context, sql string, arguments ...any) (changed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	tag, err := s.pool.Exec(ctx, sql, arguments...)
	if err != nil {
		return false, fmt.Errorf("database: %w", err)
	}
	return tag.RowsAffected() > 0, nil
}
