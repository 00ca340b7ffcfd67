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
	cohorts         []store.Cohort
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

// cohortsOf makes the page's one pass over the index of open mismatches.
func cohortsOf(tx *store.Tx, s *reconcile.Summary) (all []store.Cohort, err error) {
	for _, kind := range forPerson(s) {
		cohorts, err := tx.Cohorts(kind)
		if err != nil {
			return nil, err
		}
		all = append(all, cohorts...)
	}
	return all, nil
}

// queuesOf returns the longest queues first.
func queuesOf(tx *store.Tx, settings *reconcile.Settings, cohorts []store.Cohort, asOf reconcile.Date) (some[*queue], error) {
	byCurrency := map[reconcile.Currency]*queue{}
	for _, c := range cohorts {
		q := cmp.Or(byCurrency[c.Currency], &queue{Currency: c.Currency})
		q.Total.addMismatches(c.Finding, c.Figure, c.Currency)
		q.cohorts, byCurrency[c.Currency] = append(q.cohorts, c), q
	}
	queues := first(queuesShown, slices.SortedFunc(maps.Values(byCurrency), func(a, b *queue) int {
		return cmp.Or(cmp.Compare(b.Total.Count, a.Total.Count), cmp.Compare(a.Currency, b.Currency))
	}))
	for _, q := range queues.Shown {
		if err := q.fill(tx, settings, asOf); err != nil {
			return queues, err
		}
	}
	return queues, nil
}

func (q *queue) fill(tx *store.Tx, settings *reconcile.Settings, asOf reconcile.Date) error {
	p := picker{tx: tx, unread: q.cohorts}
	largest, err := p.take(largestShown, largestFirst)
	if err != nil {
		return err
	}
	oldest, err := p.take(oldestShown, oldestFirst)
	if err != nil {
		return err
	}
	items, err := itemsOf(tx, settings, asOf, append(largest, oldest...))
	q.Largest, q.Oldest = items[:len(largest)], items[len(largest):]
	return err
}

// rank is what mismatches are ordered by.
type rank struct {
	minor     int64
	firstSeen reconcile.Date
}

func largestFirst(a, b rank) int { return cmp.Or(cmp.Compare(b.minor, a.minor), oldestFirst(a, b)) }

func oldestFirst(a, b rank) int {
	return cmp.Or(cmp.Compare(a.firstSeen, b.firstSeen), cmp.Compare(b.minor, a.minor))
}

// picker reads a cohort only when it holds the next mismatch in order.
type picker struct {
	tx     *store.Tx
	unread []store.Cohort
	read   []*reconcile.Mismatch // and not yet taken
}

func (p *picker) take(count int, order func(a, b rank) int) (taken []*reconcile.Mismatch, err error) {
	best := func(c store.Cohort) rank { return rank{c.LargestMinor, c.FirstSeen} }
	of := func(m *reconcile.Mismatch) rank { return rank{m.AtStake.Minor, m.FirstSeen} }
	slices.SortFunc(p.unread, func(a, b store.Cohort) int {
		return cmp.Or(order(best(a), best(b)), cmp.Compare(a.Rail, b.Rail), cmp.Compare(a.Finding, b.Finding))
	})
	for len(taken) < count && len(p.unread)+len(p.read) > 0 {
		slices.SortFunc(p.read, func(a, b *reconcile.Mismatch) int { return cmp.Or(order(of(a), of(b)), cmp.Compare(a.ID, b.ID)) })
		if len(p.unread) == 0 || len(p.read) > 0 && order(of(p.read[0]), best(p.unread[0])) <= 0 {
			taken, p.read = append(taken, p.read[0]), p.read[1:]
			continue
		}
		largest, err := p.tx.Largest(p.unread[0], largestShown+oldestShown)
		if err != nil {
			return nil, err
		}
		p.read, p.unread = append(p.read, largest...), p.unread[1:]
	}
	return taken, nil
}

func itemsOf(tx *store.Tx, settings *reconcile.Settings, asOf reconcile.Date, mismatches []*reconcile.Mismatch) ([]item, error) {
	var keys []reconcile.MatchKey
	for _, m := range mismatches {
		keys = append(keys, m.MatchKey)
	}
	actions, err := tx.ActionsOn(keys)
	slices.SortFunc(actions, func(a, b *reconcile.Action) int { return cmp.Compare(a.ID, b.ID) })
	items := make([]item, len(mismatches))
	for i, m := range mismatches {
		its := m.ActionsAmong(actions)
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
