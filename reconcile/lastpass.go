package reconcile

import (
	"cmp"
	"context"
	"slices"

	"reconcile/internal/records"
)

// The last pass decides what the sweeps set aside, on every rail that is up to
// date, whichever job swept it. It only recomputes verdicts from stored facts,
// so with rails run as separate jobs, the last to finish leaves just what a
// single run would have.

const casesInBatch = 500

type lastPass struct {
	*Job
	*casebook
	ctx     context.Context
	touched map[Place]bool
	// claims says, for each reference that is also a key with no payment, what
	// the rails' lines mean for that key.
	claims map[string]keyClaim
}

type keyClaim struct {
	opened  Date
	debited bool
}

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

func (r *run) decide() (*Summary, error) {
	var opened []*railState
	for _, rail := range r.rails {
		opened = append(opened, rail.railState)
	}
	book, err := openCasebook(r.tx, r.shelf, r.Settings, opened, r.inFlightFrom)
	if err != nil {
		return nil, err
	}
	touched, err := r.tx.Touched()
	if err != nil {
		return nil, err
	}
	p := &lastPass{Job: r.Job, casebook: book, ctx: r.ctx, touched: map[Place]bool{}, claims: map[string]keyClaim{}}
	for _, place := range touched {
		p.touched[place] = true
		p.touched[Place{noRail, place.Subject}] = true
	}
	if err := p.decideRails(); err != nil {
		return nil, err
	}
	if err := p.trackGaps(); err != nil {
		return nil, err
	}
	for _, rail := range book.everyBook() {
		if r.owns(rail.Name) {
			if err := p.takeUpTouched(rail, touched); err != nil {
				return nil, err
			}
		}
		if r.owns(rail.Name) || rail.book.Date == p.asOf {
			if err := rail.save(r.tx); err != nil {
				return nil, err
			}
		}
	}
	return p.summarise()
}

// takeUpTouched clears the list of what people changed on a rail. If the rail
// is stopped, their approvals still go in this date's report, and the subjects
// are decided once it goes on.
func (p *lastPass) takeUpTouched(rail *railState, touched []Place) error {
	var subjects []string
	for _, place := range touched {
		if place.Rail == rail.Name && rail.book.Stopped {
			subjects = append(subjects, place.Subject)
			rail.agenda.reopen(rail.hash(place.Subject))
		}
	}
	actions, err := p.tx.ActionsOn(subjects)
	if err != nil {
		return err
	}
	var changes []Change[Action]
	for _, old := range actions {
		if a := *old; a.Rail == rail.Name && a.dateRelease(p.asOf) {
			changes = append(changes, Change[Action]{old, &a})
		}
	}
	return cmp.Or(p.tx.SaveActions(changes), p.tx.ClearTouched(rail.Name))
}

func (p *lastPass) decideRails() error {
	everyRail, braked := p.whole, false
	var passes []*railPass
	for _, rail := range p.rails {
		if rail.book.Date != p.asOf || rail.book.Stopped {
			everyRail = false
			continue
		}
		pass := p.newRailPass(rail, rail.paymentsForBrake(p.asOf))
		if err := p.each(rail, asideKind, pass.visit); err != nil {
			return err
		}
		if err := cmp.Or(pass.finish(), p.provePayouts(rail), p.suggestPartners(rail)); err != nil {
			return err
		}
		passes, braked = append(passes, pass), braked || rail.Day.Brake
	}
	for _, pass := range passes {
		pass.keepTwinsTogether()
	}
	p.keyless.book.Date, p.keyless.book.Stopped = p.asOf, !everyRail
	if !everyRail {
		return nil
	}
	return p.decideKeysAlone(braked)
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

// decideKeysAlone decides the keys that have no payment, and so no rail.
func (p *lastPass) decideKeysAlone(braked bool) error {
	payments := 0
	for _, rail := range p.rails {
		payments += rail.paymentsForBrake(p.asOf)
	}
	pass := p.newRailPass(p.keyless, payments)
	pass.brake.tripped = braked
	var subjects []records.Record
	for text, keys := range p.keyRail.keys.byText {
		if slices.ContainsFunc(keys, func(key *trackedKey) bool { return key.Doubted || key.inProgress() && p.ownerOf(key).Status == 0 }) {
			subjects = append(subjects, records.Record{Hash: p.keyless.hash(text), Key: text})
		}
	}
	// A key can also vanish, with the export that showed it.
	for _, text := range p.keyless.DoubtedKeys {
		if p.keyRail.keys.withText(text) == nil {
			subjects = append(subjects, records.Record{Hash: p.keyless.hash(text), Key: text})
		}
	}
	slices.SortFunc(subjects, compareRecords)
	for _, subject := range subjects {
		if err := pass.visit(subject); err != nil {
			return err
		}
	}
	if err := pass.finish(); err != nil {
		return err
	}
	p.keyless.DoubtedKeys = nil
	for _, subject := range subjects {
		entry, _ := p.keyless.agenda.find(subject.Hash)
		if !entry.Finished {
			p.keyless.DoubtedKeys = append(p.keyless.DoubtedKeys, subject.Key)
		}
		for _, rail := range p.rails {
			for _, key := range rail.keys.withText(subject.Key) {
				key.Doubted = !entry.Finished
			}
		}
	}
	return nil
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

// weighKeyClaim passes on what the rails show under the text of a key with no
// payment. Such a key is failed only if none of them shows money.
func (p *railPass) weighKeyClaim(c *subjectCase) {
	orphans := c.orphanKeys()
	if len(orphans) == 0 {
		return
	}
	claim := p.claims[c.Subject]
	if p.rail != p.keyless {
		holdsMoney := slices.ContainsFunc(c.clearest().Sums, func(s Sum) bool { return s.Debited > s.Returned })
		p.claims[c.Subject] = keyClaim{max(claim.opened, c.Opened), claim.debited || holdsMoney || !c.agreed() || c.PendingLine != nil}
		return
	}
	for _, rail := range p.rails {
		// A rail that read the ledger before the key appeared may yet have its payment.
		claim.debited = claim.debited || rail.book.Start <= c.First && rail.keys.find(orphans[0]) == nil
	}
	c.Opened = max(c.Opened, claim.opened)
	if c.WindowClosed = !claim.debited && c.Opened <= p.ends[p.keyless].closedThrough; c.WindowClosed {
		c.stamp++
	}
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

// trackGaps keeps a mismatch for each gap. The ledger's belong to no rail.
func (p *lastPass) trackGaps() error {
	byRail := map[string][]Mismatch{}
	for _, gap := range p.gaps() {
		rail := gap.rail()
		subject := fileGap + gap.Source + " " + gap.Path
		if gap.Source != DatabaseSource {
			subject += " " + gap.Date.String()
		}
		byRail[rail] = append(byRail[rail], Mismatch{Finding: gap.Finding, Subject: subject, Dated: gap.Date, Detail: gap.Detail})
	}
	for _, rail := range p.everyBook() {
		if err := p.trackStandalone(rail.Name, []Finding{MissingFile, UnreadableFile}, byRail[rail.Name]); err != nil {
			return err
		}
	}
	return nil
}

func (b *casebook) gaps() []Gap {
	gaps, seen := []Gap{}, map[Gap]bool{}
	for _, rail := range b.rails {
		for _, gap := range rail.Gaps {
			if !seen[gap] {
				gaps, seen[gap] = append(gaps, gap), true
			}
		}
	}
	return gaps
}
