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
	"flag"
	"fmt"
	"log"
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
	databaseURL, drop, err := newDatabase()
	must(t, err)
	t.Cleanup(func() { must(t, drop()) })
	return databaseURL
}

// MainWithExamples is a TestMain for a package whose examples, which cannot
// skip themselves, find an empty database at DATABASE_URL.
func MainWithExamples(m *testing.M) {
	databaseURL, drop, err := newDatabase()
	if maySkip(err) {
		fmt.Println("examples skipped because", err)
		databaseURL, drop, err = "", func() error { return nil }, flag.Set("test.skip", "^Example")
	}
	if err = errors.Join(err, os.Setenv("DATABASE_URL", databaseURL)); err == nil {
		m.Run()
		err = drop()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func newDatabase() (databaseURL string, drop func() error, err error) {
	admin, err := sharedURL()
	if err != nil {
		return "", nil, err
	}
	address, err := url.Parse(admin)
	if err != nil || !strings.HasPrefix(address.Scheme, "postgres") {
		return "", nil, fmt.Errorf("%s must have the form postgres://user:password@host:port/database", URLVariable)
	}
	name := "test_" + strings.ToLower(rand.Text())
	address.Path = "/" + name
	drop = func() error { return execute(admin, "DROP DATABASE "+name+" WITH (FORCE)") }
	return address.String(), drop, execute(admin, "CREATE DATABASE "+name+" TEMPLATE template0")
}

// Exec runs SQL on a connection of its own. It may be several statements.
func Exec(t testing.TB, databaseURL, sql string, arguments ...any) {
	t.Helper()
	must(t, execute(databaseURL, sql, arguments...))
}

func execute(databaseURL, sql string, arguments ...any) error {
	return withConnection(databaseURL, func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql, append([]any{pgx.QueryExecModeSimpleProtocol}, arguments...)...)
		return err
	})
}

// Rows returns what a query finds as text: a line for each row, with its values
// between spaces and NULL as a dash.
func Rows(t testing.TB, databaseURL, sql string) string {
	t.Helper()
	var lines []string
	must(t, withConnection(databaseURL, func(ctx context.Context, conn *pgx.Conn) error {
		result := conn.PgConn().ExecParams(ctx, sql, nil, nil, nil, nil).Read()
		for _, row := range result.Rows {
			values := make([]string, len(row))
			for i, value := range row {
				values[i] = string(value)
				if value == nil {
					values[i] = "-"
				}
			}
			lines = append(lines, strings.Join(values, " "))
		}
		return result.Err
	}))
	return strings.Join(lines, "\n")
}

// Expect fails the test unless [Rows] of the query are the lines given.
func Expect(t testing.TB, databaseURL, sql string, lines ...string) {
	t.Helper()
	if got, want := Rows(t, databaseURL, sql), strings.Join(lines, "\n"); got != want {
		t.Errorf("%s gives\n%s\nwant\n%s", sql, got, want)
	}
}

func withConnection(databaseURL string, use func(context.Context, *pgx.Conn) error) error {
	// Not the test's context, which has ended by the time of its cleanups.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	return errors.Join(use(ctx, conn), conn.Close(ctx))
}

func maySkip(err error) bool {
	_, missing := errors.AsType[*MissingError](err)
	return missing && os.Getenv(NoSkipsVariable) == ""
}

// must ends the test on an error, with a skip if a program is missing.
func must(t testing.TB, err error) {
	t.Helper()
	if maySkip(err) {
		t.Skipf("skipped because %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
