package engine

import (
	"cmp"
	"fmt"
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/rules"
)

// dayTotals is the control totals of one date's runs, or of a share of one run.
// What is carried overnight must add up: Opening + New - Cleared = Closing.
type dayTotals codec.Day

func count(c *codec.Count, sign, minor int64) { c.Count, c.Minor = c.Count+sign, c.Minor+sign*minor }

func plus(a, b codec.Count) codec.Count {
	return codec.Count{Count: a.Count + b.Count, Minor: a.Minor + b.Minor}
}

func (t *dayTotals) of(currency reconcile.Currency) *codec.Totals {
	for i := range t.Currencies {
		if t.Currencies[i].Currency == uint16(currency) {
			return &t.Currencies[i]
		}
	}
	t.Currencies = append(t.Currencies, codec.Totals{Currency: uint16(currency)})
	return &t.Currencies[len(t.Currencies)-1]
}

// carry counts a record's amount as it came in and as it goes on. Either may be zero.
func (t *dayTotals) carry(before, after reconcile.Money) {
	if before != after && before.Currency != 0 {
		count(&t.of(before.Currency).Cleared, +1, before.Minor)
	}
	if before != after && after.Currency != 0 {
		count(&t.of(after.Currency).New, +1, after.Minor)
	}
	if after.Currency != 0 {
		count(&t.of(after.Currency).Closing, +1, after.Minor)
	}
}

// match counts a case that came out clean or, with a sign of -1, takes that back.
func (t *dayTotals) match(c *rules.Case, sign int64) {
	if len(c.Sources) > 0 {
		for _, sum := range c.Sources[0].Sums {
			count(&t.of(sum.Currency).Matched, sign, sum.Net().Minor)
		}
	}
}

// countReopened counts as an exception a record that matching had left elsewhere.
func (r *railState) countReopened(record fetched) error {
	c := rules.Case{Rail: r.Rail, MatchKey: reconcile.MatchKey(record.Key)}
	wasException, err := codec.Decode(&c.Facts, record.Value)
	if err != nil {
		return err
	}
	amount := c.Facts.Amount()
	if record.from == inPending {
		count(&r.day.of(amount.Currency).Waiting, -1, amount.Minor)
		return nil
	}
	r.day.Facts.Recalled += int64(c.Facts.Count())
	r.day.Facts.Closing += int64(c.Facts.Count())
	r.day.carry(reconcile.Money{}, amount)
	if record.from == inLatestArchive && !wasException { // this run took it for clean
		c.Assemble()
		r.day.match(&c, -1)
	}
	return nil
}

// add sums up the totals of different records.
func (t *dayTotals) add(other *dayTotals) {
	a, b := &t.Facts, other.Facts
	*a = codec.Facts{Opening: a.Opening + b.Opening, Taken: a.Taken + b.Taken, Recalled: a.Recalled + b.Recalled,
		Dropped: a.Dropped + b.Dropped, Archived: a.Archived + b.Archived, Closing: a.Closing + b.Closing}
	for _, b := range other.Currencies {
		a := t.of(reconcile.Currency(b.Currency))
		a.Matched, a.Waiting = plus(a.Matched, b.Matched), plus(a.Waiting, b.Waiting)
		a.New, a.Cleared, a.Closing = plus(a.New, b.New), plus(a.Cleared, b.Cleared), plus(a.Closing, b.Closing)
	}
}

// follow adds a run's matching to the day. The opening figures are those that the
// date before wrote down, so the check fails if anything carried has gone astray.
func (t *dayTotals) follow(date reconcile.Date, matched *dayTotals) {
	day := dayTotals{Date: date, Facts: t.Facts, Currencies: slices.Clone(t.Currencies)}
	if t.Date != date {
		day = dayTotals{Date: date, Facts: codec.Facts{Opening: t.Facts.Closing}}
		for _, c := range t.Currencies {
			if c.Closing.Count > 0 {
				day.of(reconcile.Currency(c.Currency)).Opening = c.Closing
			}
		}
	}
	day.Facts.Closing = 0
	for i := range day.Currencies {
		c := &day.Currencies[i]
		c.Closing, c.Waiting, c.ExceptionsWaiting = codec.Count{}, codec.Count{}, codec.Count{}
	}
	day.add(matched)
	*t = day
}

// checkTotals checks the day's figures, and that each file's rows are accounted for.
func (r *railState) checkTotals() error {
	fail := func(format string, args ...any) error {
		return fmt.Errorf("rail %s: the run's proof does not hold, so nothing was stored: %s", r.Name, fmt.Sprintf(format, args...))
	}
	for _, file := range r.files {
		if file.Rows != file.Kept+file.Ignored {
			return fail("%s has %d rows, but %d were kept and %d ignored", file.Path, file.Rows, file.Kept, file.Ignored)
		}
	}
	if f := r.day.Facts; f.Opening+f.Taken+f.Recalled-f.Dropped-f.Archived != f.Closing {
		return fail("facts %+v", f)
	}
	for _, c := range r.day.Currencies {
		if plus(c.Opening, c.New) != plus(c.Cleared, c.Closing) {
			return fail("carried %+v", c)
		}
	}
	return nil
}

func (t *dayTotals) summaries() []reconcile.CurrencySummary {
	summaries := convert(t.Currencies, func(c codec.Totals) reconcile.CurrencySummary {
		currency := reconcile.Currency(c.Currency)
		figure := func(c codec.Count) reconcile.Figure {
			return reconcile.Figure{Count: c.Count, Amount: reconcile.Money{Minor: c.Minor, Currency: currency}.Decimal()}
		}
		return reconcile.CurrencySummary{Currency: currency, Matched: figure(c.Matched), Waiting: figure(plus(c.Waiting, c.ExceptionsWaiting)),
			Opening: figure(c.Opening), New: figure(c.New), Cleared: figure(c.Cleared), Closing: figure(c.Closing)}
	})
	slices.SortFunc(summaries, func(a, b reconcile.CurrencySummary) int { return cmp.Compare(a.Currency, b.Currency) })
	return summaries
}
