package monitor

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"reconcile/internal/app"
	"reconcile/internal/report/figures"
	"reconcile/reconcile"
)

// gapsTold keeps a week of missing files from burying the rest.
const gapsTold = 5

// notice is a message, and the matters that it is about.
type notice struct {
	lines   []string
	matters []matter
}

// notify posts the whole state of the night, if any matter in it is news or
// trouble that was told of has passed.
func (m *Monitor) notify(ctx context.Context, o Outcome) error {
	if m.app.Monitoring.Webhook == "" {
		return nil
	}
	date, n := o.Date, &notice{}
	if o.Err != nil {
		n.addFailure(o)
	}
	if o.Night != nil {
		date = o.Night.Summary.Date
		n.addGaps(o.Gaps)
		n.addDecisions(m.own(o.Night))
	}
	m.told.load()
	recovered := o.Finished() && o.Night != nil && m.told.hasTrouble()
	if !recovered && m.told.hasAll(date, n.matters) {
		return nil
	}
	lines := append([]string{m.headline(date, o, recovered)}, n.lines...)
	if o.Night != nil && o.Night.Reports != "" {
		lines = append(lines, "Reports: "+o.Night.Reports)
	}
	if err := Post(ctx, m.app.Monitoring.Webhook, lines...); err != nil {
		return err
	}
	m.log.Info("notice sent", "date", date.String())
	if err := m.told.record(date, n.matters, recovered); err != nil {
		return fmt.Errorf("the notice was sent, but may be sent again: %w", err)
	}
	return nil
}

func (m *Monitor) headline(date reconcile.Date, o Outcome, recovered bool) string {
	job := strings.TrimSpace("reconcile " + strings.Join(m.rails, ", "))
	switch {
	case o.Err != nil:
		return fmt.Sprintf("%s: the run for %s FAILED.", job, date)
	case len(o.Gaps) > 0:
		return fmt.Sprintf("%s: %s is NOT whole. A rail with a gap decides nothing.", job, date)
	case recovered:
		return fmt.Sprintf("%s: %s is now reconciled.", job, date)
	}
	return fmt.Sprintf("%s: %s is reconciled, and needs a person.", job, date)
}

// numbers in an error, such as ports and temporary names, differ from try to try.
var numbers = regexp.MustCompile(`(0x[0-9a-f]+|\d+)`)

func (n *notice) addFailure(o Outcome) {
	n.lines = append(n.lines, o.cause())
	n.matters = append(n.matters, matter{trouble, numbers.ReplaceAllString(o.cause(), "")})
}

func (n *notice) addGaps(gaps []reconcile.Gap) {
	for i, gap := range gaps {
		n.matters = append(n.matters, matter{trouble, fmt.Sprintln(gap.Finding, gap.Source, gap.Date, gap.Path)})
		if i < gapsTold {
			n.lines = append(n.lines, "Gap in "+gap.Source+": "+gap.Detail)
		}
	}
	if more := len(gaps) - gapsTold; more > 0 {
		n.lines = append(n.lines, fmt.Sprintf("And %d more: reconcile files list", more))
	}
}

// addDecisions names matters without their counts, which fall as people work through them.
func (n *notice) addDecisions(s *reconcile.Summary) {
	for _, rail := range s.Braked() {
		n.lines = append(n.lines, "The brake tripped on "+rail+", so its new actions are held. Look for a wrong file or mapping before approving any.")
		n.matters = append(n.matters, matter{work, "brake " + rail})
	}
	open, held := figures.Groups[reconcile.Finding]{}, figures.Groups[reconcile.ActionKind]{}
	for _, t := range s.Mismatches {
		if t.Status == reconcile.Open && !t.Finding.IsGap() {
			open.Of(t.Finding).Add(t.Figure, t.Currency)
			n.matters = append(n.matters, matter{work, fmt.Sprintln("open", t.Rail, t.Finding)})
			if t.New > 0 {
				n.matters = append(n.matters, matter{work, fmt.Sprintln("new", t.Rail, t.Finding)})
			}
		}
	}
	for _, t := range s.Actions {
		if t.State == reconcile.Held {
			held.Of(t.Kind).Add(t.Figure, t.Currency)
			n.matters = append(n.matters, matter{work, fmt.Sprintln("held", t.Rail, t.Kind)})
		}
	}
	if len(open) > 0 {
		n.lines = append(n.lines, "Open mismatches: "+open.String())
	}
	if len(held) > 0 {
		n.lines = append(n.lines, "Held for approval: "+held.String())
	}
}

// own leaves out of the night's summary the rails that other jobs tell of.
// Keys that have no rail are every job's.
func (m *Monitor) own(night *app.Night) *reconcile.Summary {
	others := func(rail string) bool { return len(m.rails) > 0 && rail != "" && !slices.Contains(m.rails, rail) }
	s := *night.Summary
	s.Rails = slices.DeleteFunc(slices.Clone(s.Rails), func(r reconcile.RailSummary) bool { return others(r.Name) })
	s.Mismatches = slices.DeleteFunc(slices.Clone(s.Mismatches), func(t reconcile.MismatchTotal) bool { return others(t.Rail) })
	s.Actions = slices.DeleteFunc(slices.Clone(s.Actions), func(t reconcile.ActionTotal) bool { return others(t.Rail) })
	return &s
}
