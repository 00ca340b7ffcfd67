package reconcile

import (
	"cmp"
	"fmt"
)

// The holds that need more than one case. The others are in proposals.go.

// brakeDays is how far back the brake looks for the busiest day.
const brakeDays = 30

// BrakeNote is the note of an action that the brake holds.
const BrakeNote = "the brake tripped: so many new mismatches point to a wrong file or mapping"

// brakeGauge counts a rail's new mismatches.
type brakeGauge struct {
	Brake
	payments, mismatches, missing int
	tripped                       bool
}

func (g *brakeGauge) count(mismatches []*Mismatch, asOf Date) {
	for _, m := range mismatches {
		if m.FirstSeen == asOf && m.Status != Mended && m.Finding != ActionOverdue && m.Finding != BeforeStart {
			if g.mismatches++; m.Finding == MissingSettlement {
				g.missing++
			}
		}
	}
}

func (g *brakeGauge) trips() bool {
	return g.tripped || g.Brake.trips(g.payments, g.mismatches, g.missing)
}

// paymentsForBrake is the payments taken in under a date or on the busiest
// recent day, whichever is more.
func (r *railState) paymentsForBrake(asOf Date) int {
	var takenIn, busiest int64
	byDate := map[Date]int64{}
	for _, file := range r.files {
		if file.State != FileTaken || file.Source != PaymentsSource && file.Source != DatabaseSource {
			continue
		}
		if file.TakenOn == asOf {
			takenIn += file.Kept
		}
		if byDate[file.Date] += file.Kept; asOf-file.Date < brakeDays {
			busiest = max(busiest, byDate[file.Date])
		}
	}
	return int(max(takenIn, busiest))
}

// stray is an open line that could belong to any payment of its amount.
type stray struct {
	mismatch string
	finding  Finding
	date     Date
}

// releaseOrHold gives each undecided action its state, and saves all outcomes.
func (p *railPass) releaseOrHold() error {
	strays, err := p.strays()
	if err != nil {
		return err
	}
	for _, o := range p.undecided {
		for _, a := range o.releasable {
			switch why := p.heldBecause(a, o, strays); {
			case why != "":
				a.State, a.Note = Held, why
			case a.Kind != Reverse || o.reversalsDue:
				a.Release(p.asOf)
			}
		}
		o.follow()
		p.unsaved.add(o)
	}
	p.undecided = nil
	return cmp.Or(p.ctx.Err(), p.unsaved.save(p.tx))
}

// strays returns the rail's open stray lines that have an undecided action's amount.
func (p *railPass) strays() (map[Money][]stray, error) {
	strays := map[Money][]stray{}
	for _, o := range p.undecided {
		for _, a := range o.releasable {
			strays[a.Amount] = nil
		}
	}
	if len(strays) == 0 || p.brake.trips() {
		return nil, nil
	}
	return strays, p.tx.EachUnmended(p.rail.Name, []Finding{UnreferencedLine, UnknownDebit}, func(m *Mismatch) error {
		if list, wanted := strays[m.AtStake]; wanted && m.Unsettled() {
			strays[m.AtStake] = append(list, stray{m.ID, m.Finding, m.Dated})
		}
		return nil
	})
}

func (p *railPass) heldBecause(a *Action, o *outcome, strays map[Money][]stray) string {
	if p.brake.trips() {
		return BrakeNote
	}
	if a.PaymentID == "" && a.IdemKey != "" && p.keyRail.SawPayment && !p.keyRail.SawKeyed {
		return "no payment in the ledger names its key, so any of them may have this one"
	}
	for _, s := range strays[a.Amount] {
		inWindow := s.date >= o.paidOn && p.rail.calendar.closedThrough(s.date-1, p.rail.SettlesWithinDays) < o.opened
		if inWindow && (s.finding == UnreferencedLine || a.Kind == Fail) {
			return fmt.Sprintf("%s %s has the same amount, and may belong to this payment", s.finding, s.mismatch)
		}
	}
	return ""
}
