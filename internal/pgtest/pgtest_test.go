package pgtest

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
)

func ask(t *testing.T, databaseURL, sql string) (answer string, err error) {
	conn, err := pgx.Connect(t.Context(), databaseURL)
	if err != nil {
		return "", err
	}
	err = conn.QueryRow(t.Context(), sql, pgx.QueryExecModeSimpleProtocol).Scan(&answer)
	return answer, errors.Join(err, conn.Close(t.Context()))
}

func expect(t *testing.T, databaseURL, sql, want string) {
	t.Helper()
	if got, err := ask(t, databaseURL, sql); got != want || err != nil {
		t.Errorf("%s: got %q, %v; want %q", sql, got, err, want)
	}
}

func TestDatabasesAreSeparateAndDropped(t *testing.T) {
	var gone string
	other := URL(t)
	t.Run("owner", func(t *testing.T) {
		gone = URL(t)
		Exec(t, gone, "CREATE TABLE notes AS SELECT 'kept' AS note")
		expect(t, PgBouncer(t, gone), "SELECT note FROM notes", "kept")
		expect(t, other, "SELECT (to_regclass('notes') IS NULL)::text", "true")
	})
	if _, err := ask(t, gone, "SELECT 'here'"); err == nil {
		t.Error("the database outlived its test")
	}
}

func TestPrivateServerCrashesRecoversAndReplicates(t *testing.T) {
	var folder string
	t.Run("owner", func(t *testing.T) {
		server := NewServer(t)
		folder = server.dir
		Exec(t, server.URL(), "CREATE TABLE notes AS SELECT $1::text AS note", "kept")
		server.Crash(t)
		if _, err := ask(t, server.URL(), "SELECT 'up'"); err == nil {
			t.Error("a crashed server answered")
		}
		server.Start(t)
		expect(t, server.Replica(t).URL(), "SELECT note || ' ' || pg_is_in_recovery() FROM notes", "kept true")
	})
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the server's folder is still there: %v", err)
	}
}
