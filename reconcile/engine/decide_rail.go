package engine

import (
	"cmp"
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

const casesInBatch = 500

// pass decides the exceptions of one rail.
type pass struct {
	*decider
	rail   *railState
	cases  [casesInBatch]loadedCase
	queued []*loadedCase
	due    dueIndex
}

func (d *decider) newPass(rail *railState) *pass {
	if rail.dueFingerprint != d.run.fingerprint {
		for i := range rail.due {
			rail.due[i].due = 0
		}
	}
	for i := range rail.day.Currencies {
		rail.day.Currencies[i].ExceptionsWaiting = codec.Count{}
	}
	return &pass{decider: d, rail: rail, due: make(dueIndex, 0, len(rail.due))}
}

// visit queues a record for deciding, unless nothing could have changed.
func (p *pass) visit(record records.Record) error {
	c := &p.cases[len(p.queued)]
	if err := p.load(c, p.rail, record); err != nil {
		return err
	}
	entry := p.rail.due.find(c.hash)
	if entry != nil && entry.stamp == c.stamp && entry.due > p.asOf && !p.touched[c.Place()] {
		p.note(c, dueEntry{stamp: c.stamp, due: entry.due, flags: entry.flags & finished})
		return nil
	}
	if p.queued = append(p.queued, c); len(p.queued) == casesInBatch {
		return p.decideBatch()
	}
	return nil
}

// note enters a case in the due index, and shows it to the surroundings.
func (p *pass) note(c *loadedCase, entry dueEntry) {
	entry.hash = c.hash
	if c.Ties.Related {
		entry.flags |= related
	}
	p.due = append(p.due, entry)
	p.surroundings.Observe(&c.Case, !entry.is(finished))
}

func (p *pass) decideBatch() error {
	mismatches, err := p.tx.MismatchesOn(convert(p.queued, func(c *loadedCase) reconcile.MatchKey { return c.MatchKey }))
	if err = cmp.Or(err, p.setActions(p.queued)); err != nil {
		return err
	}
	byPlace := map[reconcile.Place][]*reconcile.Mismatch{}
	for _, m := range mismatches {
		byPlace[m.Place()] = append(byPlace[m.Place()], m)
	}
	for _, c := range p.queued {
		if !p.allRailsIn && c.DependsOnOtherRails() {
			p.postpone(c)
		} else {
			p.decideCase(c, byPlace[c.Place()])
		}
	}
	p.queued = p.queued[:0]
	if p.surroundings.BrakeTripped(p.rail.Name) { // it stays tripped, so nothing need wait to hear
		return p.release(func(name string) bool { return name == p.rail.Name })
	}
	return cmp.Or(p.ctx.Err(), p.unsaved.save(p.tx))
}

// postpone leaves a case to the last rail's job. If its facts have changed, what
// was released on the old ones must wait too.
func (p *pass) postpone(c *loadedCase) {
	var entry dueEntry
	if old := p.rail.due.find(c.hash); old != nil {
		entry.stamp = old.stamp
	}
	if entry.stamp != c.stamp {
		o := beforeDeciding(c, nil)
		rules.Pause(o.Actions)
		p.unsaved.add(o)
	}
	p.note(c, entry)
}

func (p *pass) decideCase(c *loadedCase, stored []*reconcile.Mismatch) {
	o := beforeDeciding(c, stored)
	verdict := rules.Decide(&c.Case)
	o.Outcome = rules.Apply(&c.Case, &verdict, stored, func(found *rules.Found) string { return describe(&c.Case, &verdict, found) })
	p.surroundings.Count(o.Outcome)

	entry := dueEntry{stamp: c.stamp}
	var done bool
	if entry.due, done = o.NextDue(&c.Case, &verdict); done {
		entry.flags = finished
	}
	p.note(c, entry)

	isOpen := func(m *reconcile.Mismatch) bool { return !m.Closed() }
	if amount := c.Facts.Amount(); verdict.Waiting != "" && amount.Currency != 0 && !slices.ContainsFunc(o.Mismatches, isOpen) {
		count(&p.rail.day.of(amount.Currency).ExceptionsWaiting, +1, amount.Minor)
	}
	if o.HasCandidates() {
		p.undecided = append(p.undecided, o)
	} else {
		p.unsaved.add(o)
	}
}

func (p *pass) finish() error {
	if err := p.decideBatch(); err != nil {
		return err
	}
	p.due.sort()
	p.rail.due, p.rail.dueFingerprint = p.due, p.run.fingerprint
	return nil
}

// decideKeysAlone decides the keys that have no payment, and so no rail.
func (d *decider) decideKeysAlone() error {
	rail := d.keysAlone
	// A key that is in doubt may have ended, or vanished with the export that showed it.
	texts := append(convert(d.keys.WithoutPayment(), func(key reconcile.MatchKey) string { return string(key) }), rail.doubtedKeys...)
	for place := range d.touched {
		if place.Rail == reconcile.NoRail && rail.due.find(rail.hash(string(place.MatchKey))) != nil {
			texts = append(texts, string(place.MatchKey))
		}
	}
	list := convert(texts, func(text string) records.Record { return records.Record{Hash: rail.hash(text), Key: text} })
	slices.SortFunc(list, compareRecords)
	list = slices.Compact(list)

	pass := d.newPass(rail)
	for _, record := range list {
		if err := pass.visit(record); err != nil {
			return err
		}
	}
	if err := pass.finish(); err != nil {
		return err
	}
	rail.doubtedKeys = nil
	for _, record := range list {
		doubted := !rail.due.find(record.Hash).is(finished)
		if doubted {
			rail.doubtedKeys = append(rail.doubtedKeys, record.Key)
		}
		for _, other := range d.rails {
			for _, key := range other.keys.withText(record.Key) {
				key.doubted = doubted
			}
		}
	}
	return nil
}
