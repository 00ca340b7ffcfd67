package pgtest

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"testing"
)

func TestDatabasesAreSeparateAndDropped(t *testing.T) {
	var gone string
	other := URL(t)
	runtime.GC() // the shared server must outlive it
	t.Run("owner", func(t *testing.T) {
		gone = URL(t)
		Exec(t, gone, "CREATE TABLE notes AS SELECT 'kept' AS note")
		Expect(t, PgBouncer(t, gone), "SELECT note FROM notes", "kept")
		Expect(t, other, "SELECT (to_regclass('notes') IS NULL)::text", "true")
	})
	if err := execute(gone, "SELECT 1"); err == nil {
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
		if err := execute(server.URL(), "SELECT 1"); err == nil {
			t.Error("a crashed server answered")
		}
		server.Start(t)
		Expect(t, server.Replica(t).URL(), "SELECT note || ' ' || pg_is_in_recovery() FROM notes", "kept true")
	})
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the server's folder is still there: %v", err)
	}
}
