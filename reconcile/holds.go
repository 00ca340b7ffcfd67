package reconcile

import (
	"cmp"
	"slices"

	"reconcile/internal/records"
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
	name    string
	finding Finding
	date    Date
}

// maxUnsettledStrays is far past where the brake trips.
const maxUnsettledStrays = 100_000

// noteUnsettledStray keeps a debit that will be an unknown_debit once the
// slowest witness has shown it, which is too late to hold a fail.
func (p *railPass) noteUnsettledStray(c *subjectCase) {
	if len(c.Payments) > 0 || p.brake.trips() || len(c.orphanKeys()) > 0 || c.agreed() && c.PendingLine == nil {
		return
	}
	for _, l := range c.lines {
		if l.Type == Debit && l.Status != LineDeclined && len(p.unsettledStrays) < maxUnsettledStrays && len(p.unsettledStrays[l.Amount]) < maxSuggestionEquals {
			debit := stray{"the unknown debit in " + c.rail.files.locate(l.Origin, l.Row), UnknownDebit, l.First}
			p.unsettledStrays[l.Amount] = append(p.unsettledStrays[l.Amount], debit)
		}
	}
}

// mayFail reports whether a fail may be in order, unless another rail has the debit.
func (c *subjectCase) mayFail() bool {
	return c.WindowClosed && !c.anyLine((*LineFact).isDebit) &&
		slices.ContainsFunc(c.Payments, func(p StandingPayment) bool { return p.Status == Pending })
}

// debitedElsewhere gives, for each undecided subject that another rail shows
// debited with no payment, that rail.
func (p *railPass) debitedElsewhere() (map[string]string, error) {
	rails := map[string]string{}
	for _, o := range p.undecided {
		rails[o.releasable[0].Subject] = ""
	}
	var c subjectCase
	for _, rail := range p.rails {
		if rail == p.rail || p.rail == p.keyless || len(rails) == 0 || p.brake.trips() {
			continue
		}
		err := p.each(rail, asideKind, func(record records.Record) error {
			if _, undecided := rails[record.Key]; !undecided {
				return nil
			}
			err := p.gather(&c, rail, record)
			if err == nil && len(c.evidence.Payments) == 0 && c.evidence.anyLine(func(l *LineFact) bool { return l.Type == Debit && l.Status != LineDeclined }) {
				rails[record.Key] = rail.Name
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return rails, nil
}

// releaseOrHold gives each undecided action its state, and saves all outcomes.
func (p *railPass) releaseOrHold() error {
	strays, err := p.strays()
	if err != nil {
		return err
	}
	elsewhere, err := p.debitedElsewhere()
	if err != nil {
		return err
	}
	for _, o := range p.undecided {
		for _, a := range o.releasable {
			switch why := p.heldBecause(a, o, strays[a.Amount], elsewhere[a.Subject]); {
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
	strays, since := map[Money][]stray{}, never
	for _, o := range p.undecided {
		since = min(since, o.paidOn)
		for _, a := range o.releasable {
			strays[a.Amount] = slices.Clip(p.unsettledStrays[a.Amount])
		}
	}
	if len(strays) == 0 || p.brake.trips() {
		return nil, nil
	}
	return strays, p.tx.EachUnmended(p.rail.Name, []Finding{UnreferencedLine, UnknownDebit}, since, func(m *Mismatch) error {
		if list, wanted := strays[m.AtStake]; wanted && m.Unsettled() {
			strays[m.AtStake] = append(list, stray{string(m.Finding) + " " + m.ID, m.Finding, m.Dated})
		}
		return nil
	})
}

func (p *railPass) heldBecause(a *Action, o *outcome, strays []stray, debitedOn string) string {
	if p.brake.trips() {
		return BrakeNote
	}
	if a.PaymentID == "" && a.IdemKey != "" && p.keyRail.SawPayment && !p.keyRail.SawKeyed {
		return "no payment in the ledger names its key, so any of them may have this one"
	}
	if a.Kind == Fail && debitedOn != "" {
		return "the rail " + debitedOn + " shows a debit with this reference"
	}
	for _, s := range strays {
		inWindow := s.date >= o.paidOn && p.rail.calendar.closedThrough(s.date-1, p.rail.SettlesWithinDays) < o.opened
		if inWindow && (s.finding == UnreferencedLine || a.Kind == Fail) {
			return s.name + " has the same amount, and may belong to this payment"
		}
	}
	return ""
}
