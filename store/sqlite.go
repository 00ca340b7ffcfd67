package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reconcile/reconcile/engine"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"
)

// sqliteFile is the path of an embedded store.
type sqliteFile string

const (
	// Large pages and a rollback journal write bulk three times as fast as WAL.
	// EXTRA also syncs the folder, without which a commit may not outlive a power cut.
	sqlitePragmas = `PRAGMA page_size = 16384; PRAGMA synchronous = EXTRA; PRAGMA cache_size = -32768;`
	// sqlitePatience lets a person's command wait for a long run.
	sqlitePatience = 30 * time.Minute
	applicationID  = 0x7265636f // "reco", in the file's header
)

var sqliteDialect = dialect{"sqlite", strings.NewReplacer(
	"{{serial}}", "INTEGER PRIMARY KEY", "{{key}}", "INTEGER PRIMARY KEY",
	"{{text}}", "TEXT NOT NULL", "{{int}}", "INTEGER NOT NULL", "{{bytes}}", "BLOB NOT NULL")}

type sqliteSession struct {
	path       string
	conn       *sqlite3.Conn
	runLock    *flock.Flock
	statements map[string]*sqlite3.Stmt
	earlySync  *os.File
	temporary  bool
}

func (sqliteFile) close() {}

func (f sqliteFile) begin(ctx context.Context, why purpose, rails []string) (session, error) {
	s := &sqliteSession{path: string(f), statements: map[string]*sqlite3.Stmt{}}
	if err := s.open(ctx, string(f), why, len(rails) > 0); err != nil {
		s.rollback()
		return nil, s.named(err)
	}
	return s, nil
}

func (s *sqliteSession) open(ctx context.Context, path string, why purpose, forRun bool) error {
	_, err := os.Stat(path)
	name := "" // SQLite's name for a temporary database
	if s.temporary = errors.Is(err, fs.ErrNotExist) && why != toWrite; !s.temporary {
		if name, err = s.claim(path, err != nil, forRun); err != nil {
			return err
		}
	}
	if s.conn, err = sqlite3.OpenFlags(name, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE|sqlite3.OPEN_URI); err != nil {
		return err
	}
	s.conn.SetInterrupt(ctx)
	if err := s.conn.BusyTimeout(sqlitePatience); err != nil {
		return err
	}
	if why == toRead {
		return s.conn.Exec(sqlitePragmas + "BEGIN")
	}
	return s.conn.Exec(sqlitePragmas + "BEGIN IMMEDIATE")
}

// claim creates the file if need be, takes a run's lock, and returns the file's URI.
func (s *sqliteSession) claim(path string, create, forRun bool) (string, error) {
	if create {
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return "", err
		}
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return "", err
		}
		if err := file.Close(); err != nil {
			return "", err
		}
	}
	path, err := filepath.EvalSymlinks(path) // one store, one lock
	if err != nil {
		return "", err
	}
	if forRun { // the system drops this lock when the process ends
		s.runLock = flock.New(path+".lock", flock.SetPermissions(0o640))
		if locked, err := s.runLock.TryLock(); err != nil {
			return "", err
		} else if !locked {
			return "", engine.ErrBusy
		}
	}
	// modeof gives the journal the store's own permissions.
	escaped := strings.ReplaceAll(url.QueryEscape(path), "+", "%20")
	return "file:" + escaped + "?modeof=" + escaped, nil
}

// prepare reuses statements, unless one is still being stepped through.
func (s *sqliteSession) prepare(sql string) (*sqlite3.Stmt, error) {
	if statement, found := s.statements[sql]; found {
		delete(s.statements, sql)
		return statement, nil
	}
	statement, _, err := s.conn.Prepare(strings.ReplaceAll(sql, "$", "?"))
	return statement, err
}

func (s *sqliteSession) query(sql string, args []any, each func(row) error) error {
	return s.with(sql, func(statement *sqlite3.Stmt) error { return step(statement, args, nil, each) })
}

func (s *sqliteSession) with(sql string, use func(*sqlite3.Stmt) error) error {
	statement, err := s.prepare(sql)
	if err != nil {
		return s.named(err)
	}
	err = use(statement)
	if s.statements[sql] != nil {
		return errors.Join(err, statement.Close())
	}
	s.statements[sql] = statement
	return s.named(err)
}

// named adds the store's path to SQLite's own errors, once.
func (s *sqliteSession) named(err error) error {
	if errors.As(err, new(sqlite3.ExtendedErrorCode)) && !strings.Contains(err.Error(), s.path) {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	return err
}

// step runs a statement. The values of its last run, if given, are still bound, and
// most of a row's are those of the row before.
func step(statement *sqlite3.Stmt, args, last []any, each func(row) error) (err error) {
	for i := 0; i < len(args) && err == nil; i++ {
		if _, isBlob := args[i].([]byte); !isBlob && last != nil && args[i] == last[i] {
			continue
		}
		switch value := args[i].(type) {
		case string:
			err = statement.BindText(i+1, value)
		case int64:
			err = statement.BindInt64(i+1, value)
		case []byte:
			err = statement.BindBlob(i+1, value)
		default:
			err = fmt.Errorf("cannot store a %T", value)
		}
	}
	for err == nil && statement.Step() {
		err = each(sqliteRow{statement})
	}
	if failed := statement.Reset(); err == nil {
		err = failed
	}
	return err
}

func (s *sqliteSession) insert(table string, columns []string, rows [][]any) error {
	sql := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table, strings.Join(columns, ", "), placeholders(0, len(columns)))
	return s.with(sql, func(statement *sqlite3.Stmt) error {
		var last []any
		for _, values := range rows {
			if err := step(statement, values, last, nil); err != nil {
				return err
			}
			last = values
		}
		return nil
	})
}

func (s *sqliteSession) version() (version int, err error) {
	err = s.query(`SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_user_version, pragma_application_id`, nil, func(r row) error {
		if version = int(r.int(0)); r.int(1) != applicationID && r.int(2) > 0 {
			return fmt.Errorf("%s is another program's database", s.path)
		}
		return nil
	})
	return version, err
}

func (s *sqliteSession) setVersion(version int) error {
	return s.script(fmt.Sprintf("PRAGMA user_version = %d; PRAGMA application_id = %d", version, applicationID))
}

// lockDecisions has nothing to lock, as a transaction that writes has the whole
// file. But a run's bulk is written by now, and can reach the disk while it decides.
func (s *sqliteSession) lockDecisions() error {
	if s.runLock == nil || s.earlySync != nil {
		return nil
	}
	file, err := os.Open(s.path)
	if s.earlySync = file; err == nil {
		go func() { _ = file.Sync() }() // the commit syncs again, and reports any failure
	}
	return err
}

func (s *sqliteSession) lockSchema() error { return nil }

func (s *sqliteSession) script(sql string) error { return s.named(s.conn.Exec(sql)) }
func (s *sqliteSession) dialect() dialect        { return sqliteDialect }
func (s *sqliteSession) fleeting() bool          { return s.temporary }

func (s *sqliteSession) commit() error {
	defer s.rollback()
	return s.script("COMMIT")
}

// rollback closes the connection, which undoes whatever was not committed. If
// that fails, the journal is left, and the next connection undoes it.
func (s *sqliteSession) rollback() {
	if s.conn != nil {
		s.conn.SetInterrupt(context.Background())
		for _, statement := range s.statements {
			_ = statement.Close()
		}
		_ = s.conn.Close()
	}
	if s.earlySync != nil { // only now, since closing any descriptor may drop the file's locks
		_ = s.earlySync.Close()
	}
	if s.runLock != nil {
		_ = s.runLock.Close()
	}
	s.conn, s.earlySync, s.runLock = nil, nil, nil
}

type sqliteRow struct{ statement *sqlite3.Stmt }

func (r sqliteRow) text(column int) string  { return r.statement.ColumnText(column) }
func (r sqliteRow) int(column int) int64    { return r.statement.ColumnInt64(column) }
func (r sqliteRow) bytes(column int) []byte { return r.statement.ColumnRawBlob(column) }
