package reconcile

import (
	"cmp"
	"fmt"
	"slices"
)

// count is a number of subjects and their money, in minor units.
type count struct{ Count, Minor int64 }

func (c *count) add(minor int64) { c.Count, c.Minor = c.Count+1, c.Minor+minor }

func (c count) plus(other count) count { return count{c.Count + other.Count, c.Minor + other.Minor} }

// FactProof accounts for every payment row and line that a rail keeps:
// Opening + Taken + Recalled - Dropped - Archived = Closing.
type FactProof struct {
	Opening  int64 `json:"opening"`  // carried in from the date before
	Taken    int64 `json:"taken"`    // from new files
	Recalled int64 `json:"recalled"` // from history
	Dropped  int64 `json:"dropped"`  // with a replaced or refused file, or as a live ledger's repeat
	Archived int64 `json:"archived"` // to history
	Closing  int64 `json:"closing"`  // carried on
}

// currencyTally is what a sweep did in one currency.
type currencyTally struct {
	Currency Currency
	Matched  count // subjects that came out clean, with their net debit
	Waiting  count // subjects that only wait for their lines

	// What is carried: Opening + New - Cleared = Closing.
	Opening, New, Cleared, Closing count
}

type sweepTally struct {
	Facts      FactProof
	Currencies []currencyTally
}

// dayTally is all the sweeps of one date.
type dayTally struct {
	Date  Date
	Brake bool
	Tally sweepTally
	// Aside counts, as Waiting, the subjects that the last pass found to be only waiting.
	Aside sweepTally
}

func (t *sweepTally) of(currency Currency) *currencyTally {
	for i := range t.Currencies {
		if t.Currencies[i].Currency == currency {
			return &t.Currencies[i]
		}
	}
	t.Currencies = append(t.Currencies, currencyTally{Currency: currency})
	return &t.Currencies[len(t.Currencies)-1]
}

// carry counts a subject's stake as it came in and as it goes on. Either may be zero.
func (t *sweepTally) carry(before, after Money) {
	if before != after && before.Currency != 0 {
		t.of(before.Currency).Cleared.add(before.Minor)
	}
	if before != after && after.Currency != 0 {
		t.of(after.Currency).New.add(after.Minor)
	}
	if after.Currency != 0 {
		t.of(after.Currency).Closing.add(after.Minor)
	}
}

func (t *sweepTally) match(e *Evidence) {
	if len(e.Witnesses) > 0 {
		for _, sum := range e.Witnesses[0].Sums {
			t.of(sum.Currency).Matched.add(sum.Debited - sum.Returned)
		}
	}
}

// add sums up two tallies of different subjects.
func (t *sweepTally) add(other *sweepTally) {
	a, b := &t.Facts, other.Facts
	*a = FactProof{a.Opening + b.Opening, a.Taken + b.Taken, a.Recalled + b.Recalled,
		a.Dropped + b.Dropped, a.Archived + b.Archived, a.Closing + b.Closing}
	for _, b := range other.Currencies {
		a := t.of(b.Currency)
		*a = currencyTally{a.Currency, a.Matched.plus(b.Matched), a.Waiting.plus(b.Waiting),
			a.Opening.plus(b.Opening), a.New.plus(b.New), a.Cleared.plus(b.Cleared), a.Closing.plus(b.Closing)}
	}
}

// follow adds a sweep to the day. The opening figures are those that the sweep
// before wrote down, so the proof fails if anything carried has gone astray.
func (d *dayTally) follow(date Date, swept *sweepTally) {
	day := sweepTally{Facts: d.Tally.Facts, Currencies: slices.Clone(d.Tally.Currencies)}
	if d.Date != date {
		day = sweepTally{Facts: FactProof{Opening: d.Tally.Facts.Closing}}
		for _, c := range d.Tally.Currencies {
			if c.Closing.Count > 0 {
				day.of(c.Currency).Opening = c.Closing
			}
		}
	}
	day.Facts.Closing = 0
	for i := range day.Currencies {
		day.Currencies[i].Closing, day.Currencies[i].Waiting = count{}, count{}
	}
	day.add(swept)
	slices.SortFunc(day.Currencies, func(a, b currencyTally) int { return cmp.Compare(a.Currency, b.Currency) })
	*d = dayTally{Date: date, Tally: day}
}

// prove checks the day's figures, and that each file's rows are accounted for.
func (r *railState) prove() error {
	fail := func(format string, args ...any) error {
		return fmt.Errorf("rail %s: the run's proof does not hold, so nothing was stored: %s", r.Name, fmt.Sprintf(format, args...))
	}
	for _, file := range r.files {
		if file.Rows != file.Kept+file.Ignored {
			return fail("%s has %d rows, but %d were kept and %d ignored", file.Path, file.Rows, file.Kept, file.Ignored)
		}
	}
	if f := r.Day.Tally.Facts; f.Opening+f.Taken+f.Recalled-f.Dropped-f.Archived != f.Closing {
		return fail("facts %+v", f)
	}
	for _, c := range r.Day.Tally.Currencies {
		if c.Opening.plus(c.New) != c.Cleared.plus(c.Closing) {
			return fail("carried %+v", c)
		}
	}
	return nil
}
