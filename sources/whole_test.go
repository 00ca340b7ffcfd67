package sources_test

import (
	"errors"
	"strings"
	"testing"

	"reconcile/reconcile"
	"reconcile/sources"
)

func TestTotalRows(t *testing.T) {
	const (
		header = "reference,type,status,amount,currency\n"
		rows   = "A,debit,,100.00,EUR\nA,refund,,30.00,EUR\nB,debit,declined,5.00,EUR\n"
		dollar = "C,debit,,7.00,USD\n"
		sides  = "columns: {money_in: In, money_out: Out}\nconstants: {currency: EUR}"
	)
	total := func(amount string) string { return "Total,,," + amount + "\n" }
	for name, c := range map[string]struct {
		settings, data string
		holds          bool
	}{
		"as written":         {"", header + rows + total("135.00,"), true},
		"net and settled":    {"", header + rows + total("70.00,EUR"), true},
		"a row is lost":      {"", header + rows + total("142.00,"), false},
		"all rows are lost":  {"", header + total("135.00,"), false},
		"an empty day":       {"require_total: true", header + total("0.00,"), true},
		"above the rows":     {"", header + total("135.00,") + rows, true},
		"above too few rows": {"", header + total("142.00,") + rows, false},
		"subtotals":          {"", header + rows + total("135.00,") + rows + total("135.00,") + total("270.00,"), true},
		"by currency":        {"", header + rows + dollar + total("135.00,EUR") + total("8.00,USD"), false},
		"of no one currency": {"", header + rows + dollar + total("1.00,"), true},
		"skipped":            {"skip_rows: ^Total", header + rows + total("1.00,"), true},
		"two columns":        {sides, "reference,In,Out\nA,5,\nB,,2\nTotal,5,2\n", true},
		"one of two is off":  {sides, "reference,In,Out\nA,5,\nB,,2\nTotal,5,3\n", false},
		"required":           {"require_total: true", header + rows + total("135.00,"), true},
		"required, cut off":  {"require_total: true", header + rows, false},
		"cut after subtotal": {"require_total: true", header + rows + total("135.00,") + rows, false},
	} {
		_, err := readAll(t, sources.Lines, c.settings, c.data)
		if _, failed := errors.AsType[*reconcile.TotalsError](err); failed == c.holds || c.holds && err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	_, err := readAll(t, sources.Payments, "", "payment_id,reference,amount,currency,status,created_at\np,A,5,EUR,failed,2026-03-02\nTotal,,9,,,\n")
	wantError(t, err, "states 9.00 EUR, but its rows come to 5.00 EUR")
}

// Whichever column comes last, a cut anywhere in the last row is refused, but
// the whole file needs no final line break.
func TestAFileCutInItsLastRow(t *testing.T) {
	names := []string{"line_id", "reference", "type", "status", "amount", "fee", "currency", "occurred_at", "payout_id"}
	cells := []string{"L0017", "ORD-1001", "debit", "settled", "1250.50", "12.25", "EUR", "2026-03-12T10:15:00Z", "po_12"}
	for range names {
		names, cells = append(names[1:], names[0]), append(cells[1:], cells[0])
		row := strings.Join(cells, ",")
		above := strings.Join(names, ",") + "\n" + strings.Repeat(row+"\n", 5)
		if lines, err := readAll(t, sources.Lines, "", above+row); err != nil || len(lines) != 6 {
			t.Errorf("ending in %s: %d lines, %v", names[len(names)-1], len(lines), err)
		}
		for size := 1; size < len(row); size++ {
			if _, err := readAll(t, sources.Lines, "", above+row[:size]); err == nil {
				t.Errorf("cut to %q, the row passes", row[:size])
			}
		}
	}
	for data, whole := range map[string]bool{
		"reference,currency,amount\nA,EUR,10.50\nB,EUR,12.5":                         false,
		"reference,currency,amount\nA,EUR,10.50\nB,EUR,12.5\n":                       true,
		"reference,currency,amount\nA,EUR,10.50\nB,EUR,7\nC,EUR,12.5":                true,
		"amount,currency,reference\n1,EUR,A-100\n1,EUR,A-99\n1,EUR,A-101\n1,EUR,A-1": true,
		"reference,amount,currency":                                                  true,
		"reference,amount,currency,ty":                                               false,
	} {
		if _, err := readAll(t, sources.Lines, "", data); (err == nil) != whole {
			t.Errorf("%q: %v", data, err)
		}
	}
}
