package table

import (
	"fmt"
	"slices"
	"strings"

	"reconcile/reconcile"
)

// ending catches a file that was cut inside its very last cell, as far as can be
// told: there is no line break, and the cell is less complete than all above it.
type ending struct {
	measure func(cell string) int // how complete a cell is; nil if the column is not read
	rows    int                   // how many rows make a pattern
	uniform bool                  // only cells that all measure the same make one
	costly  bool                  // a cell as long as the one above is not measured

	seen, least, most, lastLength int
}

// How many rows make a pattern. An empty cell is common, so it takes the most.
const few, several = 3, 5

func (b *binding) ending() ending {
	for _, name := range b.schema.fields() {
		if !slices.Contains(b.fields[name].columns, len(b.header)-1) {
			continue
		}
		switch name {
		case "amount", "money_in", "money_out":
			return ending{measure: decimals, rows: 1}
		case "refunded_amount", "fee", "net", "net_in", "net_out", "shopper_amount":
			return ending{measure: decimals, rows: few}
		case "occurred_at", "created_at", "time":
			return ending{measure: partsOfTime, rows: 1, costly: true}
		case "type", "status", "direction", "currency", "rail", "zone": // part of a word is an unknown word
			return ending{measure: func(cell string) int { return min(len(cell), 1) }}
		}
		return ending{measure: func(cell string) int { return len(cell) }, rows: few, uniform: true}
	}
	return ending{}
}

// decimals is 0 for no amount, 1 for a whole one, and more for each character from its mark on.
func decimals(cell string) int {
	for i := len(cell) - 1; i >= 0; i-- {
		if cell[i] == '.' || cell[i] == ',' {
			return 1 + len(cell) - i
		}
	}
	return min(len(cell), 1)
}

// partsOfTime counts a time's numbers and words, or the digits of a bare number.
func partsOfTime(cell string) (parts int) {
	if allDigits(cell) {
		return len(cell)
	}
	var last, kind byte
	for i := range len(cell) {
		switch last, kind = kind, 0; {
		case cell[i]-'0' <= 9:
			kind = '0'
		case cell[i]|0x20-'a' < 26:
			kind = 'a'
		}
		if kind != 0 && kind != last {
			parts++
		}
	}
	return parts
}

func (r *row) checkEnding() {
	e, last := &r.ending, r.cells[r.lastUsed]
	if e.seen++; e.costly && len(last) == e.lastLength && e.seen > 1 {
		return
	}
	size := e.measure(last)
	if e.seen == 1 {
		e.least, e.most = size, size
	}
	patterned := e.seen > e.rows && (!e.uniform || e.least == e.most)
	if size == 0 {
		patterned = e.seen > several
	}
	if size < e.least && patterned && r.rows.Unterminated() {
		r.failAt(r.lastUsed, fmt.Errorf("the file ends in %s, which is shorter than every cell above: "+
			"it may be cut off; if it is whole, end it with a line break", reconcile.Quote(last)))
	}
	e.least, e.most, e.lastLength = min(e.least, size), max(e.most, size), len(last)
}

// endsInPartOfAName reports whether the header's last cell is the start of a column that it lacks.
func (b *binding) endsInPartOfAName() bool {
	last := len(b.header) - 1
	return !b.used[last] && slices.ContainsFunc(b.schema.optional, func(name string) bool {
		return !b.fields[name].present() && strings.HasPrefix(fold(name), fold(b.header[last]))
	})
}
