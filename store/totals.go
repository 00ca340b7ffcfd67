package store

import "reconcile/reconcile"

// Both queries are answered from an index alone.
const (
	mismatchTotalsSQL = `SELECT status, rail, finding, at_stake_currency, count(*), CAST(sum(at_stake_minor) AS bigint),
			count(CASE WHEN first_seen = $1 THEN 1 END), min(first_seen)
		FROM mismatches WHERE ` + isNotClosed + `
		GROUP BY status, rail, finding, at_stake_currency ORDER BY status, rail, finding, at_stake_currency`
	actionTotalsSQL = `SELECT state, rail, kind, amount_currency, count(*), CAST(sum(amount_minor) AS bigint),
			count(CASE WHEN released_on = $1 THEN 1 END), CAST(sum(CASE WHEN released_on = $1 THEN amount_minor ELSE 0 END) AS bigint)
		FROM actions WHERE ` + isUnderWay + `
		GROUP BY state, confirmed, rail, kind, amount_currency ORDER BY state, confirmed, rail, kind, amount_currency`
)

func figure(c *columns, currency reconcile.Currency) reconcile.Figure {
	count, minor := c.row.int(c.next()), c.row.int(c.next())
	return reconcile.Figure{Count: count, Amount: reconcile.Money{Minor: minor, Currency: currency}.Decimal()}
}

// Totals implements [engine.Tx].
func (tx *Tx) Totals(date reconcile.Date) ([]reconcile.MismatchTotal, []reconcile.ActionTotal, error) {
	mismatchTotals, actionTotals := []reconcile.MismatchTotal{}, []reconcile.ActionTotal{}
	err := tx.query(mismatchTotalsSQL, []any{date.String()}, func(r row) error {
		var t reconcile.MismatchTotal
		c := &columns{row: r}
		text(c, "status", &t.Status)
		text(c, "rail", &t.Rail)
		text(c, "finding", &t.Finding)
		word(c, "currency", &t.Currency)
		t.Figure = figure(c, t.Currency)
		number(c, "new", &t.New)
		word(c, "oldest", &t.Oldest)
		mismatchTotals = append(mismatchTotals, t)
		return c.err
	})
	if err != nil {
		return nil, nil, err
	}
	err = tx.query(actionTotalsSQL, []any{date.String()}, func(r row) error {
		var t reconcile.ActionTotal
		c := &columns{row: r}
		text(c, "state", &t.State)
		text(c, "rail", &t.Rail)
		text(c, "kind", &t.Kind)
		word(c, "currency", &t.Currency)
		t.Figure = figure(c, t.Currency)
		t.Released = figure(c, t.Currency)
		actionTotals = append(actionTotals, t)
		return c.err
	})
	return mismatchTotals, actionTotals, err
}
