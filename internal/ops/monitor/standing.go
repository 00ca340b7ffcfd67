package monitor

import (
	"context"
	"slices"
	"strings"
	"time"

	"reconcile/reconcile"
	"reconcile/store"
)

const (
	// storePatience is within Prometheus's default time limit for a scrape.
	storePatience = 8 * time.Second
	// mostRunsSearched is over a month of retries at the default interval.
	mostRunsSearched = 4096
)

// standing is what the store says now.
type standing struct {
	// summary is the last run's, with totals that follow what people have decided since.
	summary reconcile.Summary
	// successes has, for each rail, the last run that reconciled it with no gap.
	successes map[string]*store.Run
}

func (m *Monitor) readStanding(ctx context.Context) (*standing, error) {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	s := &standing{successes: map[string]*store.Run{}}
	return s, m.app.Store.Read(ctx, func(tx *store.Tx) error {
		last, err := tx.LastSummary()
		if last == nil || err != nil {
			return err
		}
		s.summary = *last
		if s.summary.Mismatches, s.summary.Actions, err = tx.Totals(last.Date); err != nil {
			return err
		}
		return s.findSuccesses(tx)
	})
}

// findSuccesses nearly always needs only the last few runs.
func (s *standing) findSuccesses(tx *store.Tx) error {
	for limit := 8; limit <= mostRunsSearched && len(s.successes) < len(s.summary.Rails); limit *= 8 {
		runs, err := tx.Runs(limit)
		for _, run := range runs {
			for _, rail := range run.Summary.Rails {
				ran := slices.Contains(strings.Fields(run.Rails), rail.Name)
				if ran && rail.State == reconcile.RailReconciled && s.successes[rail.Name] == nil {
					s.successes[rail.Name] = run
				}
			}
		}
		if len(runs) < limit {
			return err
		}
	}
	return nil
}
