package page

import (
	"cmp"
	"slices"

	"github.com/shopspring/decimal"

	"reconcile/internal/report/figures"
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

func ageingOf(cohorts []store.Cohort, asOf reconcile.Date) []bar {
	bars := make([]bar, len(figures.AgeBands))
	for i, band := range figures.AgeBands {
		bars[i].Name = band.Name
	}
	for _, c := range cohorts {
		bars[figures.AgeBand(int(asOf-c.FirstSeen))].Total.addMismatches(c.Finding, c.Figure, c.Currency)
	}
	return scaled(bars)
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
		Instruction: reconcile.Instruction{Kind: reconcile.Reverse, Amount: reconcile.Money{Currency: owed.Currency}}}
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
