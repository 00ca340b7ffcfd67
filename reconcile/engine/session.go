package engine

import (
	"context"
	"time"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/records"
)

// session is what a run and a query both work with.
type session struct {
	ctx      context.Context
	tx       Tx
	segments *records.SegmentStore
	settings *reconcile.Settings
	asOf     reconcile.Date
	now      time.Time
	spills   *[]*records.Spill
}

func newSession(ctx context.Context, tx Tx, settings *reconcile.Settings, now time.Time) session {
	return session{ctx: ctx, tx: tx, segments: records.NewSegmentStore(tx), settings: settings, now: now, spills: new([]*records.Spill)}
}

// newSpill returns temporary room that lasts until closeSpills.
func (s *session) newSpill() *records.Spill {
	spill := records.NewSpill(s.settings.TempDir)
	*s.spills = append(*s.spills, spill)
	return spill
}

func (s *session) closeSpills() {
	for _, spill := range *s.spills {
		spill.Close()
	}
	*s.spills = nil
}
