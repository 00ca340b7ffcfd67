package reconcile

import (
	"cmp"
	"slices"

	"reconcile/internal/records"
)

const casesInBatch = 500

// railPass is the last pass over one rail.
type railPass struct {
	*lastPass
	rail   *railState
	batch  [casesInBatch]subjectCase
	queued int
	agenda agenda
	brake  brakeGauge
	// undecided are the outcomes with an action to release, unless the brake or a
	// stray line holds it. That is known only at the end.
	undecided []*outcome
	// unsettledStrays are debits with no payment that not every witness shows.
	unsettledStrays map[Money][]stray
	unsaved         unsaved
}

func (p *lastPass) newRailPass(rail *railState, payments int) *railPass {
	if rail.AgendaSettings != p.Settings.Hash {
		for i := range rail.agenda {
			rail.agenda[i].Wake = 0
		}
	}
	rail.Day.Aside = sweepTally{}
	return &railPass{lastPass: p, rail: rail, unsettledStrays: map[Money][]stray{},
		agenda: make(agenda, 0, len(rail.agenda)), brake: brakeGauge{Brake: rail.Brake, payments: payments}}
}

// visit queues a subject for deciding, unless nothing could have changed.
func (p *railPass) visit(record records.Record) error {
	c := &p.batch[p.queued]
	if err := p.build(c, p.rail, record); err != nil {
		return err
	}
	p.weighKeyClaim(c)
	p.noteUnsettledStray(c)
	entry, decided := p.rail.agenda.find(c.hash)
	switch {
	case !p.whole && (c.spansRails || c.mayFail()):
		p.agenda = append(p.agenda, agendaEntry{Hash: c.hash})
	case decided && entry.Stamp == c.stamp && entry.Wake > p.asOf && !p.touched[Place{p.rail.Name, c.Subject}]:
		p.agenda = append(p.agenda, entry)
	default:
		if p.queued++; p.queued == casesInBatch {
			return p.decideBatch()
		}
	}
	return nil
}

func (p *railPass) decideBatch() error {
	subjects := make([]string, p.queued)
	for i := range subjects {
		subjects[i] = p.batch[i].Subject
	}
	actions, err := p.tx.ActionsOn(subjects)
	if err != nil {
		return err
	}
	mismatches, err := p.tx.MismatchesOn(subjects)
	if err != nil {
		return err
	}
	actionsOn, mismatchesOn := map[string][]*Action{}, map[string][]*Mismatch{}
	for _, a := range actions {
		actionsOn[a.Subject] = append(actionsOn[a.Subject], a)
	}
	for _, m := range mismatches {
		if m.Rail == p.rail.Name {
			mismatchesOn[m.Subject] = append(mismatchesOn[m.Subject], m)
		}
	}
	for i, subject := range subjects {
		p.attachActions(&p.batch[i], actionsOn[subject])
		p.decideCase(&p.batch[i], mismatchesOn[subject])
	}
	p.queued = 0
	if p.brake.trips() { // it stays tripped, so nothing need wait to hear
		return p.releaseOrHold()
	}
	return cmp.Or(p.ctx.Err(), p.unsaved.save(p.tx))
}

func (p *railPass) decideCase(c *subjectCase, stored []*Mismatch) {
	verdict := Decide(&c.Case)
	o := track(&c.Case, &verdict, stored, narrator{c.rail, p.keyRail, &c.Case})
	o.reversalsDue = c.Opened <= p.ends[c.rail].reversalsThrough
	p.brake.count(o.mismatches, p.asOf)
	if stake := c.facts.stake(); verdict.Waiting != "" && stake.Currency != 0 && !slices.ContainsFunc(o.mismatches, (*Mismatch).Unsettled) {
		p.rail.Day.Aside.of(stake.Currency).Waiting.add(stake.Minor)
	}
	entry := o.plan(&c.Case, &verdict, o.reversalsDue)
	entry.Hash, entry.Stamp = c.hash, c.stamp
	p.agenda = append(p.agenda, entry)
	if len(o.releasable) == 0 {
		p.unsaved.add(o)
	} else {
		p.undecided = append(p.undecided, o)
	}
}

func (p *railPass) finish() error {
	if err := p.decideBatch(); err != nil {
		return err
	}
	if err := p.releaseOrHold(); err != nil {
		return err
	}
	slices.SortFunc(p.agenda, func(a, b agendaEntry) int { return cmp.Compare(a.Hash, b.Hash) })
	p.rail.agenda, p.rail.AgendaSettings, p.rail.Day.Brake = p.agenda, p.Settings.Hash, p.brake.trips()
	for _, entry := range p.agenda {
		if twins := p.twins[entry.Hash]; twins != nil && !entry.Finished {
			twins.group.unfinished = true
		}
	}
	return nil
}

// keepTwinsTogether lets a paired subject go only when its whole group can.
func (p *railPass) keepTwinsTogether() {
	undecided := func(m *orderPayment) bool { return m.rail.book.Stopped || m.rail.book.Date != p.asOf }
	for _, entry := range p.rail.agenda {
		if !entry.Finished || !p.rail.Paired[entry.Hash] {
			continue
		}
		if twins := p.twins[entry.Hash]; twins == nil || !twins.group.unfinished && !slices.ContainsFunc(twins.group.members, undecided) {
			delete(p.rail.Paired, entry.Hash)
		}
	}
}
