package store

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ncruces/go-sqlite3"
)

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// formatOf looks without upgrading.
func formatOf(t *testing.T, location string) int {
	t.Helper()
	session := got(open(t, location).backend.begin(t.Context(), toRead, nil)).must(t)
	defer session.rollback()
	return got(session.version()).must(t)
}

// asNextVersion calls use as a program would that knows one more format, whose
// migration is given by the endings of its files' names.
func asNextVersion(t *testing.T, scripts map[string]string, use func()) {
	t.Helper()
	next := fstest.MapFS{}
	for _, name := range got(fs.Glob(migrations, "migrations/*")).must(t) {
		next[name] = &fstest.MapFile{Data: got(fs.ReadFile(migrations, name)).must(t)}
	}
	for ending, sql := range scripts {
		next[fmt.Sprintf("migrations/%03d_next%s", latestVersion+1, ending)] = &fstest.MapFile{Data: []byte(sql)}
	}
	released, version := migrations, latestVersion
	defer func() { migrations, latestVersion = released, version }()
	migrations, latestVersion = next, version+1
	use()
}

var addReasons = map[string]string{
	".sql":          "ALTER TABLE waivers ADD COLUMN reason {{text}} DEFAULT 'none';",
	".sqlite.sql":   "UPDATE waivers SET reason = 'sqlite';",
	".postgres.sql": "UPDATE waivers SET reason = 'postgres';",
}

func TestAnUpgradeKeepsTheData(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		change(t, open(t, location), waive)
		asNextVersion(t, addReasons, func() {
			beginRun(t, open(t, location).ForDryRun(), "upi").Rollback()
			got(formatOf(t, location), nil).want(t, latestVersion-1)

			for range 2 { // the second finds nothing to do
				read(t, open(t, location), func(tx *Tx) {
					var rows []string
					err := tx.query("SELECT source, reason FROM waivers", nil, func(r row) error {
						rows = append(rows, r.text(0), r.text(1))
						return nil
					})
					got(rows, err).want(t, []string{someWaiver.Source, tx.dialect().name})
				})
			}
			got(formatOf(t, location), nil).want(t, latestVersion)
		})
	})
}

func TestAFailedUpgradeChangesNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		change(t, open(t, location), waive)
		asNextVersion(t, map[string]string{".sql": "DELETE FROM waivers; DROP TABLE absent;"}, func() {
			expectError(t, open(t, location).Change(t.Context(), waive), "upgrading to format")
		})
		expectWaivers(t, open(t, location), 1)
	})
}

func TestANewerFormatIsRefused(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		asNextVersion(t, addReasons, func() { change(t, open(t, location), waive) })
		s, nothing := open(t, location), func(*Tx) error { return nil }
		_, runErr := s.BeginRun(t.Context(), []string{"upi"})
		_, dryRunErr := s.ForDryRun().BeginRun(t.Context(), []string{"upi"})
		for _, err := range []error{runErr, dryRunErr, s.Read(t.Context(), nothing), s.Change(t.Context(), nothing)} {
			expectError(t, err, "newer reconcile")
		}
		got(formatOf(t, location), nil).want(t, latestVersion+1)
	})
}

func TestAnotherProgramsDatabaseIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shop.db")
	conn := got(sqlite3.Open(path)).must(t)
	must(t, errors.Join(conn.Exec("CREATE TABLE orders (id)"), conn.Close()))
	expectError(t, open(t, path).Change(t.Context(), waive), "another program")
}
