package reconcile

import (
	"cmp"
	"context"
)

// The last pass decides what the sweeps set aside, on every rail that is up to
// date, whichever job swept it. It only recomputes verdicts from stored facts,
// so with rails run as separate jobs, the last to finish leaves just what a
// single run would have.

type lastPass struct {
	*Job
	*casebook
	ctx     context.Context
	touched map[Place]bool
	// claims says, for each reference that is also a key with no payment, what
	// the rails' lines mean for that key.
	claims map[string]keyClaim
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
