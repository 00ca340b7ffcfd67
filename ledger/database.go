// Package ledger reads a company's payments and idempotency keys live from
// PostgreSQL, mends them when the job has found out what happened, and purges
// old keys. It works on the tables of [CreateSchema], which
// [reconcile/ledger/idempotency] writes, or on any others through [Settings].
package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"reconcile/reconcile"
)

// Database is a ledger on PostgreSQL 13 or later. It is safe for concurrent use.
type Database struct {
	settings       Settings
	reader, writer *pgxpool.Pool
	writerSetting  string
	paymentWords   vocabulary
	keyWords       vocabulary
	businessZone   *time.Location
	timestampsZone *time.Location // nil if not stated

	// padded is set once an identifier has been seen with white space that SQL
	// equality does not ignore. Look-ups then trim too, at the cost of an index.
	padded atomic.Bool
}

var _ reconcile.LiveLedger = (*Database)(nil)

// Open checks the settings and the URL. It connects only when first used.
// The zone is the one where business dates begin and end.
func Open(_ context.Context, url string, s Settings, zone *time.Location) (d *Database, err error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	d = &Database{settings: s, businessZone: zone, writerSetting: "ledger.database"}
	d.paymentWords, _ = s.paymentWords() // Validate has seen these errors
	d.keyWords, _ = s.keyWords()
	d.timestampsZone, _ = s.zone()
	if d.reader, err = newPool("ledger.database", url); err != nil {
		return nil, err
	}
	d.writer = d.reader
	if s.Mend.Database != "" {
		d.writerSetting = "ledger.mend.database"
		if d.writer, err = newPool(d.writerSetting, s.Mend.Database); err != nil {
			d.reader.Close()
			return nil, err
		}
	}
	return d, nil
}

// Close ends the connections.
func (d *Database) Close() {
	d.reader.Close()
	d.writer.Close()
}

func newPool(setting, url string) (*pgxpool.Pool, error) {
	// pgx's own error quotes the URL, and cannot always find the password in it.
	// An @ further on is the rest of a password, which a failure to connect would show.
	config, err := pgxpool.ParseConfig(url)
	if err != nil || url == "" || strings.Contains(config.ConnConfig.Host+config.ConnConfig.Database, "@") {
		return nil, fmt.Errorf("%s is not usable: write postgres://user:password@host:port/database, "+
			"percent-encode punctuation in the password, and check any options and the files they name", setting)
	}
	conn := config.ConnConfig
	conn.DefaultQueryExecMode = pgx.QueryExecModeExec // leaves nothing on a pooled backend
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, 15*time.Second)
	conn.RuntimeParams["client_encoding"] = "UTF8"
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "reconcile")
	return pgxpool.NewWithConfig(context.Background(), config)
}

// session is one transaction, with the shape of the ledger as it finds it.
type session struct {
	*Database
	tx       pgx.Tx
	payments *view
	keys     *view // nil if the ledger has none
}

// Compiling a query costs more than it saves on rows that are only passed on.
const (
	beginRead  = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off"
	beginWrite = "BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL jit = off; SET LOCAL lock_timeout = '30s'"
)

// read runs work in one read-only snapshot.
func (d *Database) read(ctx context.Context, work func(*session) error) error {
	return d.transact(ctx, d.reader, "ledger.database", beginRead, work)
}

// write runs work in one snapshot too, so PostgreSQL refuses to overwrite a row
// that changed after work read it, whatever the user's SQL compares. Then work
// starts again and sees the change.
func (d *Database) write(ctx context.Context, work func(*session) error) (err error) {
	for range 5 {
		err = d.transact(ctx, d.writer, d.writerSetting, beginWrite, work)
		if !slices.Contains([]string{serializationFailure, deadlockDetected}, sqlState(err)) {
			break
		}
	}
	return err
}

func (d *Database) transact(ctx context.Context, pool *pgxpool.Pool, setting, begin string, work func(*session) error) error {
	tx, err := pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: begin})
	if err != nil {
		return blame(setting, err)
	}
	defer tx.Rollback(ctx)
	s := &session{Database: d, tx: tx}
	if err := s.describe(ctx); err != nil {
		return err
	}
	if err := work(s); err != nil {
		return err
	}
	return blame(setting, tx.Commit(ctx))
}

// SQLSTATE codes.
const (
	invalidText          = "22P02"
	readOnlyTransaction  = "25006"
	serializationFailure = "40001"
	deadlockDetected     = "40P01"
	noPrivilege          = "42501"
	undefinedTable       = "42P01"
	undefinedColumn      = "42703"
)

func sqlState(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

var remedies = map[string]string{
	invalidText:         "check that each status word in the config is a value that its column can hold",
	readOnlyTransaction: "mending and purging need a primary and a role that may write, in ledger.mend.database",
	noPrivilege:         "grant it to the role in the URL",
	undefinedTable: "run `reconcile ledger schema` to create the standard tables, or describe yours " +
		"in ledger.payments_sql and ledger.keys_sql (or set ledger.no_keys)",
	undefinedColumn: "ledger.payments_sql and ledger.keys_sql say which columns your tables have",
}

// databaseError is the database's own error, put down to the setting behind it.
type databaseError struct {
	setting string
	cause   error
}

func blame(setting string, err error) error {
	if err == nil {
		return nil
	}
	return &databaseError{setting, err}
}

// Error masks card numbers, since PostgreSQL quotes values that it cannot convert.
func (e *databaseError) Error() string {
	message := e.setting + ": " + reconcile.MaskCards(e.cause.Error())
	if remedy, known := remedies[sqlState(e.cause)]; known {
		message += "; " + remedy
	}
	return message
}

func (e *databaseError) Unwrap() error { return e.cause }
