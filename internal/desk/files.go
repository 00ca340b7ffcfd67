package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

// Waive records that a source had nothing to deliver on a date.
func (d *Desk) Waive(ctx context.Context, person Person, waiver reconcile.Waiver) error {
	return d.sit(ctx, person, func(s *sitting) error { return s.waive(waiver) })
}

func (s *sitting) waive(waiver reconcile.Waiver) error {
	if waiver.Date >= reconcile.DateOf(s.now.In(s.settings.Zone)) {
		return fmt.Errorf("%s is not over; a day that is known to have no file belongs under `holidays` in the config", waiver.Date)
	}
	waivers, err := s.tx.Waivers()
	if err != nil || slices.Contains(waivers, waiver) {
		return err
	}
	if err := s.checkOwed(waiver); err != nil {
		return err
	}
	s.record("waive", waiver.Source, "", "nothing to deliver on "+waiver.Date.String())
	return s.tx.Waive(waiver)
}

// checkOwed refuses a waiver that can only be a slip, since none can be taken back.
func (s *sitting) checkOwed(waiver reconcile.Waiver) error {
	rails, railsErr := s.tx.Rails()
	files, filesErr := s.tx.AllFiles()
	summary, err := s.tx.LastSummary()
	switch err = cmp.Or(railsErr, filesErr, err); {
	case err != nil || summary == nil:
		return err
	case slices.ContainsFunc(summary.Gaps, func(g reconcile.Gap) bool { return g.Source == waiver.Source && g.Date == waiver.Date }):
	case !slices.ContainsFunc(rails, func(b *engine.RailStatus) bool { return b.Start <= waiver.Date }):
		return fmt.Errorf("%s is before the first reconciled date, so no file is expected", waiver.Date)
	case slices.ContainsFunc(files, func(f *reconcile.File) bool { return f.Source == waiver.Source && f.Date == waiver.Date }):
		return fmt.Errorf("%s has delivered for %s, and there is no gap to waive", waiver.Source, waiver.Date)
	}
	return nil
}

// Reread has the next run read a source's files again, from one date through
// another. It returns those that are no longer there, and stay as they were.
func (d *Desk) Reread(ctx context.Context, person Person, source string, from, through reconcile.Date) (gone []string, err error) {
	err = d.sit(ctx, person, func(s *sitting) error {
		gone, err = s.reread(source, from, through)
		return err
	})
	return gone, err
}

func (s *sitting) reread(source string, from, through reconcile.Date) (gone []string, err error) {
	files, err := s.tx.AllFiles()
	if err != nil {
		return nil, err
	}
	var changes []engine.Change[reconcile.File]
	paths := map[string]bool{}
	for _, old := range files {
		if old.Source != source || old.State == reconcile.FileReplaced || old.Date < from || old.Date > through {
			continue
		}
		if _, err := os.Stat(reconcile.Resolve(s.settings.Dir, old.Path)); err != nil {
			gone = append(gone, old.Path)
			continue
		}
		file := *old
		file.Stamp = reconcile.RereadStamp
		changes, paths[file.Path] = append(changes, engine.Change[reconcile.File]{Old: old, New: &file}), true
	}
	if len(changes) == 0 {
		return gone, errors.New("no such file has been taken in and is still there")
	}
	s.record("reread", source, "", fmt.Sprintf("%d files, from %s through %s", len(paths), changes[0].Old.Date, changes[len(changes)-1].Old.Date))
	return slices.Compact(gone), s.tx.SaveFiles(changes)
}
