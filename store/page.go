package store

import "reconcile/reconcile"

// Cohort is the open mismatches of one rail, finding and currency that were
// first seen on one date. The index holds each cohort in order of amount, so
// its largest are found without reading the rest.
type Cohort struct {
	Rail      string
	Finding   reconcile.Finding
	Currency  reconcile.Currency
	FirstSeen reconcile.Date
}

const (
	ofOpenKind = `status = 'open' AND rail = $1 AND finding = $2 AND at_stake_currency = $3`
	ofCohort   = ofOpenKind + ` AND first_seen = $4`

	// cohortsSQL steps through the index from date to date. Neither database does
	// that for a GROUP BY, nor PostgreSQL for min and max until it has statistics.
	cohortsSQL = `WITH RECURSIVE dates (seen) AS (
			SELECT (SELECT first_seen FROM mismatches WHERE ` + ofOpenKind + ` ORDER BY first_seen LIMIT 1)
			UNION ALL
			SELECT (SELECT first_seen FROM mismatches WHERE ` + ofOpenKind + ` AND first_seen > seen ORDER BY first_seen LIMIT 1)
			FROM dates WHERE seen IS NOT NULL)
		SELECT seen, (SELECT at_stake_minor FROM mismatches WHERE ` + ofOpenKind + ` AND first_seen = seen ORDER BY at_stake_minor DESC LIMIT 1)
		FROM dates WHERE seen IS NOT NULL`
)

// EachCohort visits the cohorts of a total's rail, finding and currency, with
// the largest amount at stake in each. each must not use tx.
func (tx *Tx) EachCohort(of reconcile.MismatchTotal, each func(cohort Cohort, largestMinor int64)) error {
	return tx.query(cohortsSQL, []any{of.Rail, string(of.Finding), of.Currency.String()}, func(r row) error {
		c, cohort := &columns{row: r}, Cohort{Rail: of.Rail, Finding: of.Finding, Currency: of.Currency}
		word(c, "first_seen", &cohort.FirstSeen)
		each(cohort, r.int(c.next()))
		return c.err
	})
}

func (c Cohort) args(more ...any) []any {
	return append([]any{c.Rail, string(c.Finding), c.Currency.String(), c.FirstSeen.String()}, more...)
}

// OpenAt returns the first, by reference, of a cohort's mismatches that have an amount at stake.
func (tx *Tx) OpenAt(c Cohort, minor int64, limit int) ([]*reconcile.Mismatch, error) {
	return mismatches.all(tx, "WHERE "+ofCohort+" AND at_stake_minor = $5 ORDER BY reference, id LIMIT $6", c.args(minor, int64(limit))...)
}

// LargestBelow returns the next amount at stake in a cohort, if there is a smaller one.
func (tx *Tx) LargestBelow(c Cohort, minor int64) (next int64, found bool, err error) {
	sql := "SELECT at_stake_minor FROM mismatches WHERE " + ofCohort + " AND at_stake_minor < $5 ORDER BY at_stake_minor DESC LIMIT 1"
	err = tx.query(sql, c.args(minor), func(r row) error {
		next, found = r.int(0), true
		return nil
	})
	return next, found, err
}

// OpenBetween sums the open mismatches of a total's rail, finding and currency
// that were first seen from one date through another. It reads only the index.
func (tx *Tx) OpenBetween(of reconcile.MismatchTotal, from, through reconcile.Date) (sum reconcile.Figure, err error) {
	sql := "SELECT count(*), CAST(coalesce(sum(at_stake_minor), 0) AS bigint) FROM mismatches WHERE " + ofOpenKind + " AND first_seen BETWEEN $4 AND $5"
	err = tx.query(sql, []any{of.Rail, string(of.Finding), of.Currency.String(), from.String(), through.String()}, func(r row) error {
		sum = figure(&columns{row: r}, of.Currency)
		return nil
	})
	return sum, err
}

// Owed is the reversals under way for one date's payments in one currency.
type Owed struct {
	PaidOn   reconcile.Date
	Currency reconcile.Currency
	// Figure counts payments, since a penalty is for the payment and not for each of its debits.
	reconcile.Figure
}

// OwedOn returns what a rail has yet to be seen to return, oldest first.
func (tx *Tx) OwedOn(rail string) (list []Owed, err error) {
	sql := `SELECT paid_on, amount_currency, count(DISTINCT subject), CAST(sum(amount_minor) AS bigint)
		FROM actions WHERE ` + isUnderWay + ` AND rail = $1 AND kind = 'reverse'
		GROUP BY paid_on, amount_currency ORDER BY paid_on, amount_currency`
	err = tx.query(sql, []any{rail}, func(r row) error {
		var owed Owed
		c := &columns{row: r}
		word(c, "paid_on", &owed.PaidOn)
		word(c, "currency", &owed.Currency)
		owed.Figure = figure(c, owed.Currency)
		list = append(list, owed)
		return c.err
	})
	return list, err
}
