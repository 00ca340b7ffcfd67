package store

import "reconcile/reconcile"

// Cohort is the open mismatches of one rail, finding and currency that were first seen on one date.
type Cohort struct {
	Rail      string
	Finding   reconcile.Finding
	Currency  reconcile.Currency
	FirstSeen reconcile.Date
	reconcile.Figure
	LargestMinor int64
}

const (
	ofOpenKind = `status = 'open' AND rail = $1 AND finding = $2 AND at_stake_currency = $3`
	ofCohort   = ofOpenKind + ` AND first_seen = $4`
)

// Cohorts splits a total of open mismatches by date, from the index alone.
func (tx *Tx) Cohorts(of reconcile.MismatchTotal) (list []Cohort, err error) {
	sql := `SELECT first_seen, count(*), CAST(sum(at_stake_minor) AS bigint), max(at_stake_minor)
		FROM mismatches WHERE ` + ofOpenKind + ` GROUP BY first_seen`
	err = tx.query(sql, []any{of.Rail, string(of.Finding), of.Currency.String()}, func(r row) error {
		c, cohort := &columns{row: r}, Cohort{Rail: of.Rail, Finding: of.Finding, Currency: of.Currency}
		word(c, "first_seen", &cohort.FirstSeen)
		cohort.Figure = figure(c, of.Currency)
		number(c, "largest", &cohort.LargestMinor)
		list = append(list, cohort)
		return c.err
	})
	return list, err
}

// Largest returns a cohort's largest mismatches, in no order. They are chosen
// in the index, and among equal amounts the same ones on any store.
func (tx *Tx) Largest(c Cohort, limit int) ([]*reconcile.Mismatch, error) {
	return mismatches.all(tx, "WHERE "+ofCohort+" AND subject_key IN (SELECT subject_key FROM mismatches WHERE "+ofCohort+
		" ORDER BY at_stake_minor DESC, subject_key LIMIT $5)", c.Rail, string(c.Finding), c.Currency.String(), c.FirstSeen.String(), int64(limit))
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
