package monitor

import (
	"context"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"reconcile/internal/report/figures"
	"reconcile/reconcile"
)

// gauges is one reading of every metric. Each is made afresh, so that no series
// outlives what it counted.
type gauges struct{ *prometheus.Registry }

func (g gauges) add(name, help string, labels ...string) *prometheus.GaugeVec {
	gauge := prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "reconcile", Name: name, Help: help}, labels)
	g.MustRegister(gauge)
	return gauge
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// gather falls back on what the store last showed, since a large run has a SQLite store to itself.
func (m *Monitor) gather(ctx context.Context) prometheus.Gatherer {
	fresh, err := m.readStanding(ctx)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if err == nil {
		m.standing = fresh
	}
	g := gauges{prometheus.NewRegistry()}
	g.add("build_info", "Always 1.", "version").WithLabelValues(m.app.Version).Set(1)
	g.add("store_readable", "1 if the store answered for this reading.").WithLabelValues().Set(oneIf(err == nil))
	g.add("last_attempt_failed", "1 if the last attempt ended in an error.").WithLabelValues().Set(oneIf(m.last.Err != nil))
	g.add("last_notice_failed", "1 if the last attempt's notice could not be sent or noted.").WithLabelValues().Set(oneIf(m.noticeFailed))
	if !m.lastAt.IsZero() {
		g.add("last_attempt_timestamp_seconds", "When the last attempt ended.").WithLabelValues().Set(float64(m.lastAt.Unix()))
	}
	if m.standing != nil {
		g.addRuns(m.standing, m.app.Settings)
		g.addRails(&m.standing.summary, m.app.SourceNames())
		g.addDecisions(&m.standing.summary, m.app.Settings)
	}
	return g
}

func (g gauges) addRuns(s *standing, settings *reconcile.Settings) {
	success := g.add("last_success_timestamp_seconds", "When a run last reconciled the rail with no gap; 0 for never.", "rail")
	through := g.add("reconciled_through_timestamp_seconds", "The end of the business date that it reconciled.", "rail")
	duration := g.add("last_success_duration_seconds", "How long it took.", "rail")
	for _, rail := range settings.Rails {
		success.WithLabelValues(rail.Name)
	}
	for rail, run := range s.successes {
		success.WithLabelValues(rail).Set(float64(run.FinishedAt.Unix()))
		through.WithLabelValues(rail).Set(float64((run.Date + 1).At(0, settings.Zone).Unix()))
		duration.WithLabelValues(rail).Set(run.FinishedAt.Sub(run.StartedAt).Seconds())
	}
}

func (g gauges) addRails(s *reconcile.Summary, sources []string) {
	gaps := g.add("gaps", "Files that are missing or unreadable.", "source")
	for _, source := range sources {
		gaps.WithLabelValues(source)
	}
	for _, gap := range s.Gaps {
		gaps.WithLabelValues(gap.Source).Inc()
	}
	brake := g.add("brake_tripped", "1 if the brake tripped on the latest date.", "rail")
	matched := g.add("matched_references", "References that came out clean on the latest date.", "rail")
	waiting := g.add("waiting_references", "References that wait for their lines, within their window.", "rail")
	for _, rail := range s.Rails {
		brake.WithLabelValues(rail.Name).Set(oneIf(rail.Brake))
		for _, c := range rail.Currencies {
			matched.WithLabelValues(rail.Name).Add(float64(c.Matched.Count))
			waiting.WithLabelValues(rail.Name).Add(float64(c.Waiting.Count))
		}
	}
}

func (g gauges) addDecisions(s *reconcile.Summary, settings *reconcile.Settings) {
	open := g.add("open_mismatches", "Mismatches that need a person.", "rail", "finding")
	oldest := g.add("oldest_open_mismatch_age_days", "The age of the oldest of them, on the latest date.", "rail")
	ages := map[string]reconcile.Date{}
	for _, rail := range settings.Rails {
		ages[rail.Name] = 0
	}
	for _, t := range s.Mismatches {
		if t.Status == reconcile.Open {
			open.WithLabelValues(t.Rail, string(t.Finding)).Add(float64(t.Count))
			ages[t.Rail] = max(ages[t.Rail], s.Date-t.Oldest)
		}
	}
	for rail, age := range ages {
		oldest.WithLabelValues(rail).Set(float64(age))
	}

	// Money is added up exactly, and becomes a float only because a sample must be one.
	byRail := figures.Groups[string]{}
	for _, t := range s.AtStake() {
		byRail.Of(t.Rail).Add(t.Figure, t.Currency)
	}
	atStake := g.add("money_at_stake", "Money in mismatches that are not closed, in major units.", "rail", "currency")
	for rail, total := range byRail {
		for currency, amount := range total.Amounts {
			atStake.WithLabelValues(rail, currency.String()).Set(amount.InexactFloat64())
		}
	}

	actions := g.add("actions", "Actions whose effect has yet to show.", "rail", "kind", "state")
	for _, t := range s.Actions {
		actions.WithLabelValues(t.Rail, string(t.Kind), string(t.State)).Add(float64(t.Count))
	}
}

func (m *Monitor) writeTextfile(ctx context.Context) error {
	if m.app.Monitoring.Textfile == "" {
		return nil
	}
	if err := prometheus.WriteToTextfile(m.app.Monitoring.Textfile, m.gather(ctx)); err != nil {
		return fmt.Errorf("monitoring.textfile: %w", err)
	}
	return nil
}
