package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reconcile/reconcile"
)

// tally is what some rows come to, in each way that a person might add them up.
type tally struct{ written, in, out int64 }

// tallies is one currency's rows: all of them, and those that are settled.
type tallies [2]tally

// totals holds a table against its Total rows.
type totals struct {
	currencies []currencyTotals
	heading    []string // a Total row above all the rows
	headingRow int
	seen       bool // a Total row has come since the last row of data
	held       int
	fault      error
}

type currencyTotals struct {
	currency    reconcile.Currency
	sum, before tallies // before: at the last Total row, since the next may be a subtotal
}

// count adds a row, whose amount is signed as the file writes it.
func (t *totals) count(written reconcile.Money, direction reconcile.Direction, settled bool) {
	at := 0
	for at < len(t.currencies) && t.currencies[at].currency != written.Currency {
		at++
	}
	if at == len(t.currencies) {
		t.currencies = append(t.currencies, currencyTotals{currency: written.Currency})
	}
	t.seen = false
	sum := &t.currencies[at].sum
	if sum[0].add(written.Minor, direction); settled {
		sum[1].add(written.Minor, direction)
	}
}

func (t *tally) add(written int64, direction reconcile.Direction) {
	if t.written += written; direction == reconcile.In {
		t.in += max(written, -written)
	} else {
		t.out += max(written, -written)
	}
}

// meanings lists what the total of a field's column may be, the plainest first.
func (c *currencyTotals) meanings(field string) (sums []int64) {
	for _, before := range []tallies{{}, c.before} {
		for i, sum := range c.sum {
			switch in, out := sum.in-before[i].in, sum.out-before[i].out; field {
			case "money_in":
				sums = append(sums, in)
			case "money_out":
				sums = append(sums, out)
			default:
				sums = append(sums, sum.written-before[i].written, in-out, in+out, in)
			}
		}
	}
	return sums
}

// isTotal recognises the sum that people put under a table: a label and numbers alone.
func (r *row) isTotal(first string) bool {
	if len(first) < len("sum") || len(first) > len("grand total:") || first[0]|0x20 != 't' && first[0]|0x20 != 'g' && first[0]|0x20 != 's' {
		return false
	}
	label := strings.TrimSuffix(first, ":")
	if !slices.ContainsFunc([]string{"total", "totals", "grand total", "sum"}, func(word string) bool { return strings.EqualFold(word, label) }) {
		return false
	}
	for _, name := range []string{"line_id", "reference", "type", "status", "occurred_at", "created_at"} {
		if f := r.fields[name]; f != nil {
			for _, at := range f.columns {
				if at < len(r.cells) && trim(r.cells[at]) != "" && trim(r.cells[at]) != first {
					return false
				}
			}
		}
	}
	return true
}

func (r *row) takeTotal() {
	r.totals.seen = true
	if len(r.totals.currencies) == 0 {
		r.totals.heading, r.totals.headingRow = make([]string, len(r.cells)), r.number
		for i, cell := range r.cells {
			r.totals.heading[i] = strings.Clone(cell)
		}
		return
	}
	r.checkTotal(r.cells, r.number)
}

// checkTotal compares a Total row with the rows read, if it is clear of which currency it is.
func (r *row) checkTotal(cells []string, number int) {
	cellOf := func(name string) string {
		if f := r.fields[name]; f != nil && len(f.columns) == 1 && f.columns[0] < len(cells) {
			return trim(cells[f.columns[0]])
		}
		return ""
	}
	t := &r.totals
	named, _ := reconcile.ParseCurrency(cellOf("currency")) // zero if it names none
	if len(t.currencies) == 0 {                             // the rows are all gone, or there were none
		if stated := cellOf("amount") + cellOf("money_in") + cellOf("money_out"); strings.ContainsAny(stated, "123456789") {
			t.fail(number, "Total row", reconcile.Quote(stated), "nothing")
		}
		t.held++
		return
	}
	at := slices.IndexFunc(t.currencies, func(c currencyTotals) bool { return c.currency == named || named == 0 && len(t.currencies) == 1 })
	if at < 0 {
		return
	}
	c := &t.currencies[at]
	for _, name := range []string{"amount", "money_in", "money_out"} {
		amounts := r.amounts // a copy, so that a label teaches it nothing
		stated, err := amounts.Parse(cellOf(name), c.currency)
		if err != nil {
			continue
		}
		sums := c.meanings(name)
		if slices.Contains(sums, stated) || slices.Contains(sums, -stated) {
			t.held++
		} else {
			t.fail(number, "Total row (name it in `skip_rows` if it is no sum of the rows)",
				reconcile.Money{Minor: stated, Currency: c.currency}.String(), reconcile.Money{Minor: sums[0], Currency: c.currency}.String())
		}
	}
	c.before = c.sum
}

func (t *totals) fail(row int, control, stated, counted string) {
	t.fault = cmp.Or[error](t.fault, &reconcile.InputError{Row: row, Cause: &reconcile.TotalsError{Control: control, Stated: stated, Counted: counted}})
}

// finishTotals returns the first Total row that did not hold.
func (r *row) finishTotals() error {
	t := &r.totals
	if t.heading != nil {
		r.checkTotal(t.heading, t.headingRow)
	}
	if r.RequireTotal && (t.held == 0 || !t.seen && t.heading == nil) {
		t.fail(0, "Total row that `require_total` calls for", "none that can be checked", "an end without it, so it may be cut off")
	}
	return t.fault
}

func (t *totals) checks() []string {
	if t.held == 0 {
		return nil
	}
	return []string{fmt.Sprintf("every sum in a Total row (%d)", t.held)}
}
