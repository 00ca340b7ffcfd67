package page

import (
	"cmp"
	"slices"

	"github.com/shopspring/decimal"

	"reconcile/internal/figures"
	"reconcile/reconcile"
	"reconcile/store"
)

// bar is a row of a bar chart. Its length is its count, which unlike money can
// be compared across currencies.
type bar struct {
	Name    string
	Total   total
	Percent int64
}

func scaled(bars []bar) []bar {
	var most int64
	for _, b := range bars {
		most = max(most, b.Total.Count)
	}
	for i := range bars {
		bars[i].Percent = percent(bars[i].Total.Count, most)
	}
	return bars
}

// percent rounds up, so that a little never looks like nothing.
func percent(part, whole int64) int64 {
	whole = max(whole, 1)
	return (part*100 + whole - 1) / whole
}

func findingsOf(s *reconcile.Summary) (bars []bar) {
	kinds := forPerson(s)
	for _, finding := range reconcile.Findings {
		b := bar{Name: string(finding)}
		for _, kind := range kinds {
			if kind.Finding == finding {
				b.Total.Add(kind.Figure, kind.Currency)
			}
		}
		if b.Total.Count > 0 {
			bars = append(bars, b)
		}
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.Total.Count, a.Total.Count) })
	return scaled(bars)
}

func ageingOf(tx *store.Tx, s *reconcile.Summary) ([]bar, error) {
	bars := make([]bar, len(figures.AgeBands))
	for i, band := range figures.AgeBands {
		bars[i].Name = band.Name
	}
	for _, kind := range forPerson(s) {
		// The band that is likely the fullest is not read: it is what the others leave of the total.
		fullest, rest := fullestBand(kind, s.Date), kind.Figure
		for band, from := figures.AgeBand(int(s.Date-kind.Oldest)), kind.Oldest; band >= 0; band-- {
			through := s.Date - reconcile.Date(figures.AgeBands[band].From)
			if band != fullest {
				sum, err := tx.OpenBetween(kind, from, through)
				if err != nil {
					return nil, err
				}
				bars[band].Total.addMismatches(kind, sum)
				rest = reconcile.Figure{Count: rest.Count - sum.Count, Amount: rest.Amount.Sub(sum.Amount)}
			}
			from = through + 1
		}
		if rest.Count > 0 {
			bars[fullest].Total.addMismatches(kind, rest)
		}
	}
	return scaled(bars), nil
}

// fullestBand guesses: the youngest after a flood of new mismatches, else the
// one that spans most of their dates. A wrong guess costs only time.
func fullestBand(kind reconcile.MismatchTotal, asOf reconcile.Date) int {
	if kind.New*2 > kind.Count {
		return 0
	}
	dates := make([]int, len(figures.AgeBands))
	for age := range int(asOf-kind.Oldest) + 1 {
		dates[figures.AgeBand(age)]++
	}
	return slices.Index(dates, slices.Max(dates))
}

// deadline is how a rail's reversals stand against its refund deadline.
type deadline struct {
	Rail            string
	Days            int64
	Late, InTime    total
	NextDue         reconcile.Date // the earliest of those in time
	Penalty, PerDay total          // run up so far, and what one more day adds
}

func deadlinesOf(tx *store.Tx, settings *reconcile.Settings, asOf reconcile.Date) (deadlines []*deadline, err error) {
	for _, rail := range settings.Rails {
		if rail.Deadline.Days == 0 {
			continue
		}
		list, err := tx.OwedOn(rail.Name)
		if err != nil {
			return nil, err
		}
		d := &deadline{Rail: rail.Name, Days: int64(rail.Deadline.Days)}
		for _, owed := range list {
			d.add(rail.Deadline, owed, asOf)
		}
		deadlines = append(deadlines, d)
	}
	return deadlines, nil
}

func (d *deadline) add(rule reconcile.Deadline, owed store.Owed, asOf reconcile.Date) {
	each := &reconcile.Action{State: reconcile.Held, PaidOn: owed.PaidOn,
		Order: reconcile.Order{Kind: reconcile.Reverse, Amount: reconcile.Money{Currency: owed.Currency}}}
	due, penalty := rule.Exposure(each, asOf)
	_, tomorrow := rule.Exposure(each, asOf+1)
	if due < asOf {
		d.Late.Add(owed.Figure, owed.Currency)
	} else {
		d.InTime.Add(owed.Figure, owed.Currency)
		d.NextDue = cmp.Or(d.NextDue, due)
	}
	addForEach := func(to *total, amount decimal.Decimal) {
		if amount.IsPositive() {
			to.Add(reconcile.Figure{Count: owed.Count, Amount: amount.Mul(decimal.NewFromInt(owed.Count))}, owed.Currency)
		}
	}
	addForEach(&d.Penalty, penalty.Decimal())
	addForEach(&d.PerDay, tomorrow.Decimal().Sub(penalty.Decimal()))
}
