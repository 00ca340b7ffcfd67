package engine

import (
	"cmp"
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// The decide step judges the exceptions of every rail that is up to date, whichever
// job matched it. It only works out verdicts from stored facts, so with rails run as
// separate jobs, the last to finish leaves just what a single run would have.

type decider struct {
	*caseLoader
	run          *run
	touched      map[reconcile.Place]bool
	surroundings *rules.Surroundings
	// undecided are the outcomes with an action that the surroundings may yet hold.
	undecided []*outcome
	unsaved   unsaved
}

func (r *run) decide() (*reconcile.Summary, error) {
	loader, err := r.openCaseLoader(convert(r.rails, func(rail *railRun) *railState { return rail.railState }))
	if err != nil {
		return nil, err
	}
	touched, err := r.tx.Touched()
	if err != nil {
		return nil, err
	}
	d := &decider{caseLoader: loader, run: r, touched: map[reconcile.Place]bool{}}
	for _, place := range touched {
		d.touched[place] = true
		d.touched[reconcile.Place{Rail: reconcile.NoRail, MatchKey: place.MatchKey}] = true
	}
	for _, step := range []func() error{
		func() error { return d.relate(touched) },
		d.decideRails,
		d.keepRelativesTogether,
		d.keepGaps,
		func() error { return d.saveRails(touched) },
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return d.summarise()
}

func (d *decider) relate(touched []reconcile.Place) error {
	relating := d.newRelating(d.reopen)
	for _, rail := range d.run.rails {
		err := d.dropIndexes(rail.railState, func(x *index) bool { return d.run.isPastKeeping(&x.segment) || x.otherRails && d.allRailsIn })
		if err == nil && !d.allRailsIn {
			err = d.writeIndex(rail.railState, rail.otherRailsLinks)
		}
		if err = cmp.Or(err, relating.addNewLinks(rail.railState, rail.newLinks)); err != nil {
			return err
		}
		relating.probeLost(rail.railState, rail.lostLinks)
	}
	return relating.relateAll(touched)
}

// reopen makes an exception of a record. On another job's rail that lasts only for
// this run, so the job is told to do the same.
func (d *decider) reopen(rail *railState, record fetched) error {
	rail.reopened = append(rail.reopened, record.Record)
	if !d.run.owns(rail.Name) {
		return d.touch(rail, record.Key)
	}
	return rail.countReopened(record)
}

func (d *decider) touch(rail *railState, key string) error {
	place := reconcile.Place{Rail: rail.Name, MatchKey: reconcile.MatchKey(key)}
	if d.touched[place] {
		return nil
	}
	d.touched[place] = true
	return d.tx.Touch(place)
}

func (d *decider) isUpToDate(rail *railState) bool {
	return !d.behind[rail.Name] && !rail.status.Stopped
}

func (d *decider) decideRails() error {
	d.surroundings = rules.NewSurroundings(d.ruleRails(), d.keys)
	everyRail := d.allRailsIn
	for _, rail := range d.rails {
		everyRail = everyRail && d.isUpToDate(rail)
		if err := d.decideRail(rail); err != nil {
			return err
		}
	}
	d.keysAlone.status.Date, d.keysAlone.status.Stopped = d.asOf, !everyRail
	if everyRail {
		if err := d.decideKeysAlone(); err != nil {
			return err
		}
	}
	if err := d.release(func(string) bool { return true }); err != nil {
		return err
	}
	for _, rail := range d.rails {
		if !d.isUpToDate(rail) {
			continue
		}
		rail.day.Brake = d.surroundings.BrakeTripped(rail.Name)
		if err := cmp.Or(d.matchPayouts(rail), d.stakeOnce(rail), d.suggestPartners(rail)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decider) decideRail(rail *railState) error {
	if d.isUpToDate(rail) {
		pass := d.newPass(rail)
		if err := d.eachException(rail, pass.visit); err != nil {
			return err
		}
		return pass.finish()
	}
	if len(d.rails) == 1 {
		return nil
	}
	var c loadedCase
	return d.eachException(rail, func(record records.Record) error {
		err := d.load(&c, rail, record)
		if err == nil {
			d.surroundings.Observe(&c.Case, false)
		}
		return err
	})
}

// release finishes and saves the undecided outcomes of some rails.
func (d *decider) release(ofRail func(name string) bool) error {
	d.undecided = slices.DeleteFunc(d.undecided, func(o *outcome) bool {
		if !ofRail(o.rail) {
			return false
		}
		o.Release(d.surroundings)
		d.unsaved.add(o)
		return true
	})
	return cmp.Or(d.ctx.Err(), d.unsaved.save(d.tx))
}

// keepRelativesTogether lets a related record go to the archive only when its whole group can.
func (d *decider) keepRelativesTogether() error {
	isOpen := func(n node) bool {
		entry := n.rail.due.find(n.hash)
		return entry == nil || !entry.is(finished) || !d.isUpToDate(n.rail)
	}
	added := map[*railState]dueIndex{}
	for _, group := range d.groups {
		if !slices.ContainsFunc(group, isOpen) {
			continue
		}
		for _, n := range group {
			entry := n.rail.due.find(n.hash)
			if !d.run.owns(n.rail.Name) && (entry == nil || !entry.is(relativeOpen)) {
				// Its own job may be under way, with the state as it was.
				if err := d.touch(n.rail, d.related[n].Key); err != nil {
					return err
				}
			}
			if entry != nil {
				entry.flags |= related | relativeOpen
			} else {
				added[n.rail] = append(added[n.rail], dueEntry{hash: n.hash, flags: related | relativeOpen})
			}
		}
	}
	for rail, entries := range added {
		rail.due = append(rail.due, entries...)
		rail.due.sort()
	}
	return nil
}

func (d *decider) saveRails(touched []reconcile.Place) error {
	for _, rail := range d.railsAndKeysAlone() {
		owned := d.run.owns(rail.Name)
		if owned {
			if err := cmp.Or(d.takeUpTouched(rail, touched), d.writeReopened(rail), rail.checkTotals()); err != nil {
				return err
			}
		}
		if owned || rail.status.Date == d.asOf {
			if err := rail.save(d.tx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *decider) writeReopened(rail *railState) error {
	for part := range records.Parts {
		var data []byte
		for _, record := range recordsInPart(rail.reopened, part) {
			data = records.Append(data, record.Key, record.Value)
		}
		if err := d.segments.Put(rail.latest(), reopenedKind, part, data); err != nil {
			return err
		}
	}
	rail.reopened = nil
	return d.segments.Flush()
}

// takeUpTouched clears the list of what was changed outside a rail's runs. If the
// rail could not be decided, people's approvals still go in this date's report, and
// the references are decided once it goes on.
func (d *decider) takeUpTouched(rail *railState, touched []reconcile.Place) error {
	var keys []reconcile.MatchKey
	var added dueIndex
	for _, place := range touched {
		if place.Rail != rail.Name || d.isUpToDate(rail) {
			continue
		}
		keys = append(keys, place.MatchKey)
		hash := rail.hash(string(place.MatchKey))
		if rail.due.reopen(hash); rail.due.find(hash) == nil {
			added = append(added, dueEntry{hash: hash, flags: relativesGone})
		}
	}
	rail.due = append(rail.due, added...)
	rail.due.sort()
	actions, err := d.tx.ActionsOn(keys)
	if err != nil {
		return err
	}
	var changes []Change[reconcile.Action]
	for _, old := range actions {
		a := *old
		if rules.DateRelease(&a, d.asOf); a.Rail == rail.Name && a != *old {
			changes = append(changes, Change[reconcile.Action]{old, &a})
		}
	}
	return cmp.Or(d.tx.SaveActions(changes), d.tx.ClearTouched(rail.Name))
}
