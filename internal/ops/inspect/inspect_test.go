package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"reconcile/internal/report/listing"
	"reconcile/reconcile"
)

func euros(minor int64) reconcile.Money {
	currency, _ := reconcile.ParseCurrency("EUR")
	return reconcile.Money{Minor: minor, Currency: currency}
}

// reading returns a reader of count rows, which repeat those given.
func reading[Row any](count int, proof reconcile.Proof, end error, rows ...Row) reconcile.Reader[Row] {
	return func(_ reconcile.Input, emit func(*Row) error) (reconcile.Proof, error) {
		for i := range count {
			if err := emit(&rows[i%len(rows)]); err != nil {
				return proof, &reconcile.InputError{Cause: err}
			}
		}
		return proof, end
	}
}

var (
	debit  = reconcile.Line{Row: 2, ID: "n1", Reference: "A-1", Type: reconcile.Debit, Amount: euros(1250), OccurredAt: 1772409600}
	refund = reconcile.Line{Row: 3, Reference: "=1+1\x1b", Type: reconcile.Refund, Direction: reconcile.Out, Amount: euros(5), Fee: -1}
)

func shown(t *testing.T, style listing.Style, read reconcile.Reader[reconcile.Line]) (string, error) {
	t.Helper()
	var out strings.Builder
	err := View{Out: &out, Style: style, First: 1, Zone: time.UTC}.Lines(t.Context(), read, reconcile.Input{})
	return out.String(), err
}

func TestTable(t *testing.T) {
	proof := reconcile.Proof{Checks: []string{"closing balance of 1 statement"},
		Statements: []reconcile.Statement{{Account: "DE\x1b02", ID: "2026-03-02", Opening: euros(0), Closing: euros(2495)}}}
	got, err := shown(t, listing.Table, reading(3, proof, nil, debit, refund))
	want := `ROW  LINE_ID  REFERENCE  TYPE   STATUS   DIRECTION  AMOUNT  CURRENCY  OCCURRED_AT
2    n1       A-1        debit  settled  in         12.50   EUR       2026-03-02T00:00:00Z
... and 2 more; --csv or --json prints them all

Totals of 3 lines
CURRENCY  TYPE    STATUS   DIRECTION  COUNT  AMOUNT
EUR       debit   settled  in         2      25.00
EUR       refund  settled  out        1      0.05

Proof
holds: closing balance of 1 statement
account DE 02, statement 2026-03-02: opens at 0.00 EUR, closes at 24.95 EUR
`
	if got != want || err != nil {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestCSVAndJSONAreSafeAndWhole(t *testing.T) {
	failed := &reconcile.InputError{Cause: &reconcile.TotalsError{}}
	read := reading(2, reconcile.Proof{}, failed, debit, refund)
	got, err := shown(t, listing.CSV, read)
	if !errors.Is(err, failed) || strings.Count(got, "\n") != 3 || !strings.HasSuffix(got, "\n3,,'=1+1 ,refund,settled,out,0.05,EUR,-0.01,,,,,,\n") {
		t.Errorf("got %v and %q", err, got)
	}
	got, _ = shown(t, listing.JSON, read)
	var rows []lineRow
	if err := json.Unmarshal([]byte(got), &rows); err != nil || len(rows) != 2 || rows[1].Reference != "=1+1 " {
		t.Errorf("got %v and %q", err, got)
	}
}

func TestOnlyAFileReadToItsEndHasTotals(t *testing.T) {
	got, _ := shown(t, listing.Table, reading(1, reconcile.Proof{}, &reconcile.TotalsError{}, debit))
	if !strings.Contains(got, "Totals of 1 line\n") || !strings.Contains(got, "FAILS") {
		t.Errorf("with totals that do not hold:\n%s", got)
	}
	got, _ = shown(t, listing.Table, reading(1, reconcile.Proof{}, io.ErrUnexpectedEOF, debit))
	if !strings.Contains(got, "A-1") || strings.Contains(got, "Totals") {
		t.Errorf("cut off:\n%s", got)
	}
}

func TestTotalsDoNotOverflow(t *testing.T) {
	largest := debit
	largest.Amount.Minor = reconcile.MaxMinor
	if got, _ := shown(t, listing.Table, reading(10_000, reconcile.Proof{}, nil, largest)); !strings.Contains(got, " 99999999999999900.00\n") {
		t.Error(got)
	}
}

func TestTheFileIsNotBlamedForOtherFailures(t *testing.T) {
	read := reading(100_000, reconcile.Proof{}, nil, debit)
	reader, closed := io.Pipe()
	_ = reader.Close()
	err := View{Out: closed, Style: listing.CSV, Zone: time.UTC}.Lines(t.Context(), read, reconcile.Input{})
	if _, ok := errors.AsType[OutputError](err); !ok {
		t.Errorf("with closed output: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err = View{Out: io.Discard, Zone: time.UTC}.Lines(ctx, read, reconcile.Input{})
	if _, blamed := errors.AsType[*reconcile.InputError](err); blamed || !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: %v", err)
	}
}

func BenchmarkCSV(b *testing.B) {
	read := reading(b.N, reconcile.Proof{}, nil, debit, refund)
	if err := (View{Out: io.Discard, Style: listing.CSV, Zone: time.UTC}).Lines(b.Context(), read, reconcile.Input{}); err != nil {
		b.Fatal(err)
	}
}
