// Package pgtest gives tests real PostgreSQL databases, servers and poolers.
//
// Databases are made on the server that TEST_DATABASE_URL names, or else on a
// throwaway one started from the installed binaries. With neither, the test is
// skipped, or fails if TEST_NO_SKIPS is set.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// The environment variables that this package reads.
const (
	URLVariable     = "TEST_DATABASE_URL" // a postgres:// URL whose role may create databases and roles
	NoSkipsVariable = "TEST_NO_SKIPS"
)

// MissingError says that a program which tests need is not installed.
type MissingError struct {
	Program string
	Remedy  string
}

func (e *MissingError) Error() string { return e.Program + " is not installed: " + e.Remedy }

// sharedURL starts at most one server for the process. Its scratch folder
// stops it when the process ends.
var sharedURL = sync.OnceValues(func() (string, error) {
	if given := os.Getenv(URLVariable); given != "" {
		return given, nil
	}
	server, err := Launch()
	if err != nil {
		return "", err
	}
	return server.URL(), nil
})

// URL returns a fresh, empty database that is dropped when the test ends.
func URL(t testing.TB) string {
	t.Helper()
	admin, err := sharedURL()
	must(t, err)
	address := parse(t, admin)
	name := "test_" + strings.ToLower(rand.Text())
	Exec(t, admin, "CREATE DATABASE "+name+" TEMPLATE template0")
	t.Cleanup(func() { Exec(t, admin, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

// Exec runs SQL on a connection of its own. Without arguments it may be
// several statements.
func Exec(t testing.TB, databaseURL, sql string, arguments ...any) {
	t.Helper()
	// Not the test's context, which has ended by the time of its cleanups.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, databaseURL)
	must(t, err)
	_, err = conn.Exec(ctx, sql, append([]any{pgx.QueryExecModeSimpleProtocol}, arguments...)...)
	must(t, errors.Join(err, conn.Close(ctx)))
}

func parse(t testing.TB, databaseURL string) *url.URL {
	t.Helper()
	address, err := url.Parse(databaseURL)
	if err != nil || !strings.HasPrefix(address.Scheme, "postgres") {
		t.Fatalf("%s must have the form postgres://user:password@host:port/database", URLVariable)
	}
	return address
}

// must ends the test on an error, with a skip if a program is missing.
func must(t testing.TB, err error) {
	t.Helper()
	if _, missing := errors.AsType[*MissingError](err); missing && os.Getenv(NoSkipsVariable) == "" {
		t.Skipf("skipped because %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
