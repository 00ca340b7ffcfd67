package store

import (
	"errors"
	"path/filepath"
	"reflect"
	"testing"

	"reconcile/internal/testkit/pgtest"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

// eachStore runs a test on a store that does not exist yet, for each way of reaching one.
func eachStore(t *testing.T, test func(t *testing.T, location string)) {
	for name, locate := range map[string]func(*testing.T) string{
		"sqlite":    func(t *testing.T) string { return filepath.Join(t.TempDir(), "new folder", "store #1?.db") },
		"postgres":  func(t *testing.T) string { return pgtest.URL(t) },
		"pgbouncer": func(t *testing.T) string { return pgtest.PgBouncer(t, pgtest.URL(t)) },
	} {
		t.Run(name, func(t *testing.T) { test(t, locate(t)) })
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// result is what a call returned.
type result[Value any] struct {
	value Value
	err   error
}

func got[Value any](value Value, err error) result[Value] { return result[Value]{value, err} }

func (r result[Value]) must(t *testing.T) Value {
	t.Helper()
	must(t, r.err)
	return r.value
}

func (r result[Value]) want(t *testing.T, want Value) {
	t.Helper()
	if !reflect.DeepEqual(r.must(t), want) {
		t.Errorf("got %+v\nwant %+v", r.value, want)
	}
}

// open gives a handle with connections of its own, as another process has.
func open(t *testing.T, location string) *Store {
	t.Helper()
	s := got(Open(location)).must(t)
	t.Cleanup(s.Close)
	return s
}

func change(t *testing.T, s *Store, use func(*Tx) error) {
	t.Helper()
	must(t, s.Change(t.Context(), use))
}

func read(t *testing.T, s *Store, use func(*Tx)) {
	t.Helper()
	must(t, s.Read(t.Context(), func(tx *Tx) error {
		use(tx)
		return nil
	}))
}

func beginRun(t *testing.T, s *Store, rails ...string) *Tx {
	t.Helper()
	tx := got(s.BeginRun(t.Context(), rails)).must(t)
	t.Cleanup(tx.Rollback)
	return tx.(*Tx)
}

func added[Row any](rows ...*Row) (changes []engine.Change[Row]) {
	for _, row := range rows {
		changes = append(changes, engine.Change[Row]{New: row})
	}
	return changes
}

const someDate reconcile.Date = 20_000

var someWaiver = reconcile.Waiver{Source: "upi/bank", Date: someDate}

func waive(tx *Tx) error { return tx.Waive(someWaiver) }

func expectWaivers(t *testing.T, s *Store, count int) {
	t.Helper()
	read(t, s, func(tx *Tx) { got(len(got(tx.Waivers()).must(t)), nil).want(t, count) })
}
