package deliver

import (
	"cmp"
	"slices"
	"time"

	"reconcile/reconcile"
)

// group is what is left to deliver of one reference. Its actions go one at a
// time, since each expects the status that the one before leaves.
type group struct {
	actions []*reconcile.Action
	lookAt  time.Time // when the first is worth another look
}

func (g *group) action() *reconcile.Action { return g.actions[0] }

// turnOf puts a complete or fail first, and the reversal that ends a payment last.
func turnOf(a *reconcile.Action) int {
	switch {
	case a.Kind != reconcile.Reverse:
		return 0
	case !a.Ends:
		return 1
	}
	return 2
}

// queue holds the groups that have no request under way.
type queue struct {
	fresh []*group
	again []*group // by lookAt; they go first when due
}

// newQueue puts unknown outcomes first, so that they are asked about before anything new is sent.
func newQueue(actions []*reconcile.Action) *queue {
	q, byMatchKey := &queue{}, map[reconcile.MatchKey]*group{}
	slices.SortStableFunc(actions, func(a, b *reconcile.Action) int { return cmp.Compare(turnOf(a), turnOf(b)) })
	for _, a := range actions {
		if byMatchKey[a.MatchKey] == nil {
			byMatchKey[a.MatchKey] = &group{}
			if a.State == reconcile.Sending {
				q.again = append(q.again, byMatchKey[a.MatchKey])
			} else {
				q.fresh = append(q.fresh, byMatchKey[a.MatchKey])
			}
		}
		byMatchKey[a.MatchKey].actions = append(byMatchKey[a.MatchKey].actions, a)
	}
	return q
}

func (q *queue) put(g *group, lookAt time.Time) {
	g.lookAt = lookAt
	q.again = slices.Insert(q.again, q.dueBy(lookAt), g)
}

func (q *queue) dueBy(now time.Time) int {
	count, _ := slices.BinarySearchFunc(q.again, now, func(g *group, now time.Time) int { return cmp.Or(g.lookAt.Compare(now), -1) })
	return count
}

// take removes up to so many groups that are due.
func (q *queue) take(most int, now time.Time) []*group {
	again := min(most, q.dueBy(now))
	fresh := min(most-again, len(q.fresh))
	taken := slices.Concat(q.again[:again], q.fresh[:fresh])
	q.again, q.fresh = q.again[again:], q.fresh[fresh:]
	return taken
}

// nextAt is when a group is due, if there is one.
func (q *queue) nextAt() (at time.Time, found bool) {
	if len(q.fresh) > 0 || len(q.again) == 0 {
		return time.Time{}, len(q.fresh) > 0
	}
	return q.again[0].lookAt, true
}
