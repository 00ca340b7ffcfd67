package monitor

import (
	"errors"
	"slices"
	"strings"
	"time"

	"reconcile/internal/app"
)

// gapsLogged keeps a long outage from flooding the log at every retry.
const gapsLogged = 20

func (m *Monitor) logOutcome(o Outcome, took time.Duration) {
	if o.Night != nil {
		m.logNight(o, took)
	}
	switch date := o.Date.String(); {
	case o.busy():
		m.log.Info("another run is at work", "date", date)
	case errors.Is(o.Err, ErrInterrupted):
		m.log.Warn("run interrupted", "date", date)
	case o.Err != nil:
		m.log.Error("run failed", "date", date, "error", o.cause())
	}
}

func (m *Monitor) logNight(o Outcome, took time.Duration) {
	s := m.own(o.Night)
	log := m.log.With("date", s.Date.String())
	for _, gap := range o.Gaps[:min(len(o.Gaps), gapsLogged)] {
		log.Warn("gap", "finding", string(gap.Finding), "source", gap.Source, "file_date", gap.Date.String(), "detail", gap.Detail)
	}
	for _, rail := range s.Braked() {
		log.Warn("brake tripped", "rail", rail)
	}
	var matched, released int64
	for _, rail := range s.Rails {
		for _, c := range rail.Currencies {
			matched += c.Matched.Count
		}
	}
	for _, total := range s.Actions {
		released += total.Released.Count
	}
	held, open := s.ForPerson()
	log.Info("run finished", "gaps", len(o.Gaps), "nothing_new", o.Night.NothingNew, "dry_run", o.Night.DryRun,
		"matched", matched, "released_actions", released, "held_actions", held, "open_mismatches", open,
		"afterwards", afterwards(o.Night), "reports", o.Night.Reports, "seconds", took.Round(time.Millisecond).Seconds())
}

func afterwards(night *app.Night) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(night.Afterwards), func(line string) bool { return line == "" }), "; ")
}
