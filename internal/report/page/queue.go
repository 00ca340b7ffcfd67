package page

import (
	"cmp"
	"maps"
	"slices"

	"reconcile/reconcile"
	"reconcile/store"
)

const (
	queuesShown  = 6
	largestShown = 5
	oldestShown  = 3
	actionsShown = 3
)

// queue is what needs a person in one currency. Amounts are only ever ranked within one.
type queue struct {
	Currency        reconcile.Currency
	Total           total
	Largest, Oldest []item // none is in both
	kinds           []reconcile.MismatchTotal
}

// More counts the mismatches that are not shown.
func (q *queue) More() int64 { return max(q.Total.Count-int64(len(q.Largest)+len(q.Oldest)), 0) }

type item struct {
	*reconcile.Mismatch
	AgeDays int64
	Actions some[*reconcile.Action]
	Due     reconcile.Date // of the refund, if the rail has a deadline
	Late    bool
	Penalty reconcile.Money
}

// queuesOf returns the longest queues first.
func queuesOf(tx *store.Tx, settings *reconcile.Settings, s *reconcile.Summary) (some[*queue], error) {
	byCurrency := map[reconcile.Currency]*queue{}
	for _, kind := range forPerson(s) {
		q := cmp.Or(byCurrency[kind.Currency], &queue{Currency: kind.Currency})
		q.Total.addMismatches(kind, kind.Figure)
		q.kinds, byCurrency[kind.Currency] = append(q.kinds, kind), q
	}
	queues := first(queuesShown, slices.SortedFunc(maps.Values(byCurrency), func(a, b *queue) int {
		return cmp.Or(cmp.Compare(b.Total.Count, a.Total.Count), cmp.Compare(a.Currency, b.Currency))
	}))
	for _, q := range queues.Shown {
		if err := q.fill(tx, settings, s.Date); err != nil {
			return queues, err
		}
	}
	return queues, nil
}

func (q *queue) fill(tx *store.Tx, settings *reconcile.Settings, asOf reconcile.Date) error {
	var heads []head
	for _, kind := range q.kinds {
		if err := tx.EachCohort(kind, func(c store.Cohort, largest int64) { heads = append(heads, head{c, largest}) }); err != nil {
			return err
		}
	}
	picked, err := pick(tx, heads, largestFirst, largestShown, nil)
	if err != nil {
		return err
	}
	largest := len(picked)
	if picked, err = pick(tx, heads, oldestFirst, largest+oldestShown, picked); err != nil {
		return err
	}
	items, err := itemsOf(tx, settings, asOf, picked)
	if err == nil {
		q.Largest, q.Oldest = items[:largest], items[largest:]
	}
	return err
}

// head is the largest amount of a cohort that has yet to be looked at.
type head struct {
	store.Cohort
	minor int64
}

func largestFirst(a, b head) int { return cmp.Or(cmp.Compare(b.minor, a.minor), oldestFirst(a, b)) }

func oldestFirst(a, b head) int {
	return cmp.Or(cmp.Compare(a.FirstSeen, b.FirstSeen), cmp.Compare(b.minor, a.minor), cmp.Compare(a.Rail, b.Rail), cmp.Compare(a.Finding, b.Finding))
}

// pick merges the cohorts in order, adding what picked lacks until it has the limit.
func pick(tx *store.Tx, heads []head, order func(a, b head) int, limit int, picked []*reconcile.Mismatch) ([]*reconcile.Mismatch, error) {
	for heads = slices.Clone(heads); len(heads) > 0 && len(picked) < limit; {
		best := slices.MinFunc(heads, order)
		equals, err := tx.OpenAt(best.Cohort, best.minor, limit)
		if err != nil {
			return nil, err
		}
		for _, m := range equals {
			if len(picked) < limit && !slices.ContainsFunc(picked, func(p *reconcile.Mismatch) bool { return p.ID == m.ID }) {
				picked = append(picked, m)
			}
		}
		next, found, err := tx.LargestBelow(best.Cohort, best.minor)
		if err != nil {
			return nil, err
		}
		if heads = slices.DeleteFunc(heads, func(h head) bool { return h == best }); found {
			heads = append(heads, head{best.Cohort, next})
		}
	}
	return picked, nil
}

func itemsOf(tx *store.Tx, settings *reconcile.Settings, asOf reconcile.Date, mismatches []*reconcile.Mismatch) ([]item, error) {
	var subjects []string
	for _, m := range mismatches {
		subjects = append(subjects, m.Subject)
	}
	actions, err := tx.ActionsOn(subjects)
	slices.SortFunc(actions, func(a, b *reconcile.Action) int { return cmp.Compare(a.ID, b.ID) })
	items := make([]item, len(mismatches))
	for i, m := range mismatches {
		its := slices.DeleteFunc(slices.Clone(actions), func(a *reconcile.Action) bool { return !m.Concerns(a) })
		items[i] = item{Mismatch: m, AgeDays: int64(asOf - m.FirstSeen), Actions: first(actionsShown, its)}
		if rail := settings.Rail(m.Rail); rail != nil {
			for _, a := range its {
				if due, penalty := rail.Deadline.Exposure(a, asOf); due != 0 {
					items[i].Due, items[i].Late, items[i].Penalty = due, due < asOf, penalty
				}
			}
		}
	}
	return items, err
}
