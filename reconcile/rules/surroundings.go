package rules

import (
	"cmp"
	"slices"

	"reconcile/reconcile"
)

// Surroundings gathers, in one run, what the references say of each other.
type Surroundings struct {
	keys   *Keys
	rails  []*Rail
	brakes map[string]*brakeCount
	// unmatched has the lines that no payment claims, by rail and amount.
	unmatched map[railAmount][]unmatchedLine
	// unmatchedOn has, for a reference that is debited with no payment, the rails that show it.
	unmatchedOn map[reconcile.MatchKey][]string
}

type railAmount struct {
	rail   string
	amount reconcile.Money
}

type unmatchedLine struct {
	date         reconcile.Date
	unreferenced bool
	name         string
}

// NewSurroundings starts a run over the rails.
func NewSurroundings(rails []*Rail, keys *Keys) *Surroundings {
	s := &Surroundings{keys: keys, rails: rails, brakes: map[string]*brakeCount{reconcile.NoRail: {}},
		unmatched: map[railAmount][]unmatchedLine{}, unmatchedOn: map[reconcile.MatchKey][]string{}}
	for _, rail := range rails {
		s.brakes[rail.Name] = &brakeCount{payments: rail.paymentsForBrake()}
		s.brakes[reconcile.NoRail].payments += s.brakes[rail.Name].payments
	}
	return s
}

// Observe sees each case of a rail that is not clean, whether or not it is decided
// in this run. It is open unless a person or the facts have dealt with it.
func (s *Surroundings) Observe(c *Case, open bool) {
	if c.Rail.Name == reconcile.NoRail {
		return
	}
	if len(c.Payments) > 0 { // the lines are theirs
		return
	}
	s.keys.noteRail(c)
	shown := func(l *reconcile.LineRow) bool { return l.Status != reconcile.LineDeclined && l.Amount.Minor > 0 }
	debited := func(l *reconcile.LineRow) bool { return shown(l) && l.Type == reconcile.Debit }
	if len(s.rails) > 1 && c.anyLine(debited) && c.mayLeaveUsMoney() {
		s.unmatchedOn[c.MatchKey] = append(s.unmatchedOn[c.MatchKey], c.Rail.Name)
	}
	if !open || len(c.orphanKeys()) > 0 || s.BrakeTripped(c.Rail.Name) {
		return
	}
	unreferenced := c.MatchKey.IsUnreferencedLine()
	for _, l := range c.Lines {
		if debited(l.LineRow) || unreferenced && shown(l.LineRow) {
			name := c.Rail.nameOf(l)
			s.addUnmatched(railAmount{c.Rail.Name, l.Amount}, unmatchedLine{l.First, unreferenced, name})
		}
	}
}

// addUnmatched keeps one line of each date and sort, which is enough to hold an action.
func (s *Surroundings) addUnmatched(of railAmount, line unmatchedLine) {
	lines := s.unmatched[of]
	at := slices.IndexFunc(lines, func(l unmatchedLine) bool { return l.date == line.date && l.unreferenced == line.unreferenced })
	if at < 0 {
		s.unmatched[of] = append(lines, line)
	} else {
		lines[at].name = min(lines[at].name, line.name)
	}
}

// unmatchedLineOfItsAmount looks in the action's window. A line with no reference could be
// any payment's debit or return. A debit with an unknown one speaks only against a fail.
func (s *Surroundings) unmatchedLineOfItsAmount(o *Outcome, a *reconcile.Action) (name string, found bool) {
	for _, line := range s.unmatched[railAmount{a.Rail, a.Amount}] {
		inWindow := line.date >= o.paidOn && o.rail.wasOpenOn(o.opened, line.date)
		if inWindow && (line.unreferenced || a.Kind == reconcile.Fail) {
			name = min(cmp.Or(name, line.name), line.name)
		}
	}
	return name, name != ""
}

func (s *Surroundings) debitOnAnotherRail(_ *Outcome, a *reconcile.Action) (rail string, found bool) {
	others := slices.DeleteFunc(slices.Clone(s.unmatchedOn[a.MatchKey]), func(rail string) bool { return rail == a.Rail })
	if len(others) == 0 || a.Rail == reconcile.NoRail {
		return "", false
	}
	return slices.Min(others), true
}

func (s *Surroundings) keysNotNamed(o *Outcome, a *reconcile.Action) (string, bool) {
	return "", a.IsForKeyAlone() && s.keys.paymentsNameNoKeys(o.paidOn)
}

func (*Surroundings) orderPaidByAnother(o *Outcome, _ *reconcile.Action) (paymentID string, found bool) {
	return o.paidBy, o.paidBy != ""
}

// brakeDays is how far back the brake looks for the busiest day.
const brakeDays = 30

// brakeCount is a rail's payments, and its new mismatches.
type brakeCount struct{ payments, mismatches, missing int }

func (n *brakeCount) trips(b reconcile.Brake) bool {
	return n.mismatches > b.Mismatches && n.mismatches*100 > n.payments*b.Percent ||
		n.missing >= b.Missing && n.missing*100 > n.payments*b.MissingPercent
}

// paymentsForBrake is the payments taken in under the date or on the busiest
// recent day, whichever is more.
func (r *Rail) paymentsForBrake() int {
	var takenIn, busiest int64
	byDate := map[reconcile.Date]int64{}
	for _, file := range r.History.Files {
		if file.State != reconcile.FileTaken || file.Source != reconcile.PaymentsSource && file.Source != reconcile.DatabaseSource {
			continue
		}
		if file.TakenOn == r.AsOf {
			takenIn += file.Kept
		}
		byDate[file.Date] += file.Kept
		if r.AsOf-file.Date < brakeDays {
			busiest = max(busiest, byDate[file.Date])
		}
	}
	return int(max(takenIn, busiest))
}

// Count adds an outcome's new mismatches to its rail's brake.
func (s *Surroundings) Count(o *Outcome) {
	count := s.brakes[o.rail.Name]
	for _, m := range o.Mismatches {
		isNew := m.FirstSeen == o.rail.AsOf && m.Status != reconcile.Fixed
		if !isNew || m.Finding == reconcile.ActionOverdue || m.Finding == reconcile.BeforeStart {
			continue
		}
		count.mismatches++
		if m.Finding == reconcile.MissingSettlement {
			count.missing++
		}
	}
}

// BrakeTripped reports whether a rail has so many new mismatches that a file or a
// mapping is likelier to be wrong. Keys with no payment heed every rail's brake.
func (s *Surroundings) BrakeTripped(name string) bool {
	return slices.ContainsFunc(s.rails, func(rail *Rail) bool {
		if name == reconcile.NoRail {
			return s.brakes[rail.Name].trips(rail.Brake) || s.brakes[name].trips(rail.Brake)
		}
		return name == rail.Name && s.brakes[name].trips(rail.Brake)
	})
}
