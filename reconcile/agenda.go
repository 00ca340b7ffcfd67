package reconcile

import "sort"

// agenda says, for each subject that the last pass has decided, when it needs
// deciding again. Most open mismatches only grow older from night to night, and
// would otherwise make each night slower than the last. It is in hash order.
type agenda []agendaEntry

type agendaEntry struct {
	Hash  uint64
	Stamp uint64 // of all that the decision rested on, but time and people
	// Wake is the first date on which time alone could change the decision.
	Wake Date
	// Finished means that nothing is open or expected: it may go to history.
	Finished bool
}

func (a agenda) place(hash uint64) (at int, found bool) {
	at = sort.Search(len(a), func(i int) bool { return a[i].Hash >= hash }) // reads nothing that reopen writes
	return at, at < len(a) && a[at].Hash == hash
}

func (a agenda) find(hash uint64) (agendaEntry, bool) {
	if at, found := a.place(hash); found {
		return a[at], true
	}
	return agendaEntry{}, false
}

// reopen has a subject decided again, however long its rail is stopped first.
// Goroutines may reopen different subjects at once.
func (a agenda) reopen(hash uint64) {
	if at, found := a.place(hash); found {
		a[at].Finished, a[at].Wake = false, 0
	}
}

// plan returns a decided subject's entry, less its hash and stamp.
func (o *outcome) plan(c *Case, v *Verdict, reversalsDue bool) agendaEntry {
	entry := agendaEntry{Wake: never, Finished: v.Waiting == ""}
	if v.Waiting != "" || !c.WindowClosed || !reversalsDue {
		entry.Wake = 0
	}
	for _, key := range c.Keys {
		entry.Finished = entry.Finished && !key.InProgress
	}
	for _, m := range o.mismatches {
		entry.Finished = entry.Finished && !m.Unsettled()
		if m.FoundOn == c.AsOf { // the brake counts these on every run of the date
			entry.Wake = 0
		}
	}
	for _, a := range o.actions {
		entry.Finished = entry.Finished && !a.Live()
		switch {
		case a.State == Scheduled || a.ReleasedOn == c.AsOf:
			entry.Wake = 0
		case a.State.Released() && !a.Confirmed && c.overdueOn(a) > c.AsOf:
			entry.Wake = min(entry.Wake, c.overdueOn(a))
		}
	}
	return entry
}
