// Package store keeps what runs remember, on embedded SQLite or on PostgreSQL.
// One body of SQL serves both: only DDL, locking and bulk insert differ.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

// Store is a handle on a store. It is safe for concurrent use.
type Store struct {
	backend backend
	// trial is set for a dry run, which must not even create or upgrade the store.
	trial bool
}

// purpose is why a transaction is begun.
type purpose int

const (
	toRead purpose = iota
	toWrite
	toTry // like toWrite, but it will be rolled back
)

// backend is what differs between the databases.
type backend interface {
	// begin returns engine.ErrBusy if a run has one of the rails.
	begin(ctx context.Context, why purpose, rails []string) (session, error)
	close()
}

// session is one transaction. Parameters are written $1, $2 and so on, and are
// strings, int64s or byte slices.
type session interface {
	query(sql string, args []any, each func(row) error) error
	script(sql string) error
	insert(table string, columns []string, rows [][]any) error
	lockDecisions() error

	dialect() dialect
	// version returns the store's format, or zero for a store with no tables.
	version() (int, error)
	setVersion(version int) error
	// lockSchema waits for any other upgrade, and prepares for one.
	lockSchema() error
	// fleeting reports whether the store goes when the session does.
	fleeting() bool

	commit() error
	rollback()
}

// row is one result row. Bytes are valid only until the next.
type row interface {
	text(column int) string
	int(column int) int64
	bytes(column int) []byte
}

// IsPostgres reports whether a location is a PostgreSQL URL rather than a file.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Locate checks the setting `store`, and makes a file's path absolute.
func Locate(dir, setting string) (string, error) {
	if IsPostgres(setting) {
		return setting, nil
	}
	if strings.ContainsAny(setting, ":=$") || strings.HasPrefix(setting, "~") { // a slip must not become a new, empty store
		return "", errors.New("store: give a file's path with no ~, a URL that starts with postgres://, or ${VARIABLE}")
	}
	return reconcile.Resolve(dir, setting), nil
}

// Open returns the store at a PostgreSQL URL or in a SQLite file. Nothing is
// connected to or created until a transaction begins.
func Open(location string) (*Store, error) {
	if !IsPostgres(location) {
		return &Store{backend: sqliteFile(location)}, nil
	}
	pool, err := openPostgres(location)
	return &Store{backend: pool}, err
}

// ForDryRun returns a view of the store whose runs leave no trace, even of a new store.
func (s *Store) ForDryRun() *Store { return &Store{backend: s.backend, trial: true} }

// Close releases the store's connections.
func (s *Store) Close() { s.backend.close() }

// Tx is a transaction. It is not safe for concurrent use.
type Tx struct{ session }

// BeginRun implements [engine.Store].
func (s *Store) BeginRun(ctx context.Context, rails []string) (engine.Tx, error) {
	why := toWrite
	if s.trial {
		why = toTry
	}
	tx, err := s.begin(ctx, why, rails)
	if err != nil {
		return nil, err
	}
	return tx, nil
}

// Read calls use with one snapshot of the store. A store that does not exist reads as empty.
func (s *Store) Read(ctx context.Context, use func(*Tx) error) error {
	tx, err := s.begin(ctx, toRead, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	return use(tx)
}

// Change calls use while nobody else may change mismatches or actions, and
// commits if it returns nil.
func (s *Store) Change(ctx context.Context, use func(*Tx) error) error {
	tx, err := s.begin(ctx, toWrite, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := tx.LockDecisions(); err != nil {
		return err
	}
	if err := use(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (s *Store) begin(ctx context.Context, why purpose, rails []string) (*Tx, error) {
	session, err := s.backend.begin(ctx, why, rails)
	if errors.Is(err, engine.ErrBusy) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	current, err := isCurrent(session)
	switch {
	case err == nil && current:
		return &Tx{session}, nil
	case err == nil && (why == toTry || session.fleeting()):
		if err = migrate(ctx, session); err == nil {
			return &Tx{session}, nil
		}
	case err == nil: // upgrade in a short transaction of its own, and start again
		session.rollback()
		if err = s.upgrade(ctx, rails); err == nil {
			return s.begin(ctx, why, rails)
		}
	}
	session.rollback()
	return nil, fmt.Errorf("opening the store: %w", err)
}

func (s *Store) upgrade(ctx context.Context, rails []string) error {
	session, err := s.backend.begin(ctx, toWrite, rails)
	if err != nil {
		return err
	}
	defer session.rollback()
	if err := migrate(ctx, session); err != nil {
		return err
	}
	return session.commit()
}

// LockDecisions implements [engine.Tx].
func (tx *Tx) LockDecisions() error { return tx.lockDecisions() }

// Commit implements [engine.Tx].
func (tx *Tx) Commit() error {
	if err := tx.commit(); err != nil {
		return fmt.Errorf("committing to the store: %w", err)
	}
	return nil
}

// Rollback implements [engine.Tx].
func (tx *Tx) Rollback() { tx.rollback() }

func (tx *Tx) exec(sql string, args ...any) error { return tx.query(sql, args, nil) }
