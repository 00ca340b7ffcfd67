package inspect

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"

	"reconcile/internal/report/listing"
	"reconcile/reconcile"
)

// group is what rows that are added up have in common, beside their currency.
type group struct{ kind, status, direction string }

type totalKey struct {
	group
	currency reconcile.Currency
}

type total struct {
	count   int
	minor   int64
	carried decimal.Decimal // major units that minor had no more room for
}

type totals map[totalKey]*total

func (t totals) add(g group, amount reconcile.Money) {
	key := totalKey{g, amount.Currency}
	sum := t[key]
	if sum == nil {
		sum = &total{}
		t[key] = sum
	}
	sum.count++
	if sum.minor += amount.Minor; sum.minor > math.MaxInt64/2 {
		sum.carried, sum.minor = sum.major(amount.Currency), 0
	}
}

func (t *total) major(currency reconcile.Currency) decimal.Decimal {
	return t.carried.Add(reconcile.Money{Minor: t.minor, Currency: currency}.Decimal())
}

type totalRow struct {
	Currency  string `csv:"currency"`
	Type      string `csv:"type"`
	Status    string `csv:"status"`
	Direction string `csv:"direction"`
	Count     string `csv:"count"`
	Amount    string `csv:"amount"`
}

func (t totals) write(out io.Writer, columns []string) error {
	if len(t) == 0 {
		return nil
	}
	table := listing.New[totalRow](out, listing.Table, columns...)
	for _, key := range slices.SortedFunc(maps.Keys(t), func(a, b totalKey) int {
		return cmp.Or(cmp.Compare(a.currency, b.currency), cmp.Compare(a.kind, b.kind),
			cmp.Compare(a.status, b.status), cmp.Compare(a.direction, b.direction))
	}) {
		amount := t[key].major(key.currency).StringFixed(int32(key.currency.Decimals()))
		if err := table.Add(totalRow{key.currency.String(), key.kind, key.status, key.direction, strconv.Itoa(t[key].count), amount}); err != nil {
			return err
		}
	}
	return table.Close()
}
