package desk

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"reconcile/reconcile"
)

// Waive records that a source had nothing to deliver on a date.
func (d *Desk) Waive(waiver reconcile.Waiver) error {
	if waiver.Date >= reconcile.DateOf(d.now.In(d.settings.Zone)) {
		return fmt.Errorf("%s is not over; a day that is known to have no file belongs under `holidays` in the config", waiver.Date)
	}
	waivers, err := d.tx.Waivers()
	if err != nil || slices.Contains(waivers, waiver) {
		return err
	}
	if err := d.checkOwed(waiver); err != nil {
		return err
	}
	d.record("waive", waiver.Source, "", "nothing to deliver on "+waiver.Date.String())
	return d.tx.Waive(waiver)
}

// checkOwed refuses a waiver that can only be a slip, since none can be taken back.
func (d *Desk) checkOwed(waiver reconcile.Waiver) error {
	books, booksErr := d.tx.Books()
	files, filesErr := d.tx.AllFiles()
	summary, err := d.tx.LastSummary()
	switch err = cmp.Or(booksErr, filesErr, err); {
	case err != nil || summary == nil:
		return err
	case slices.ContainsFunc(summary.Gaps, func(g reconcile.Gap) bool { return g.Source == waiver.Source && g.Date == waiver.Date }):
	case !slices.ContainsFunc(books, func(b *reconcile.Book) bool { return b.Start <= waiver.Date }):
		return fmt.Errorf("%s is before the first reconciled date, so no file is expected", waiver.Date)
	case slices.ContainsFunc(files, func(f *reconcile.File) bool { return f.Source == waiver.Source && f.Date == waiver.Date }):
		return fmt.Errorf("%s has delivered for %s, and there is no gap to waive", waiver.Source, waiver.Date)
	}
	return nil
}

// Reread has the next run read a source's files again, from one date through
// another. It returns how many, and those that are no longer there and stay as they were.
func (d *Desk) Reread(source string, from, through reconcile.Date) (marked int, gone []string, err error) {
	files, err := d.tx.AllFiles()
	if err != nil {
		return 0, nil, err
	}
	var changes []reconcile.Change[reconcile.File]
	paths := map[string]bool{}
	for _, old := range files {
		if old.Source != source || old.State == reconcile.FileReplaced || old.Date < from || old.Date > through {
			continue
		}
		if _, err := os.Stat(reconcile.Resolve(d.settings.Dir, old.Path)); err != nil {
			gone = append(gone, old.Path)
			continue
		}
		file := *old
		file.Stamp = reconcile.RereadStamp
		changes, paths[file.Path] = append(changes, reconcile.Change[reconcile.File]{Old: old, New: &file}), true
	}
	if len(changes) == 0 {
		return 0, gone, errors.New("no such file has been taken in and is still there")
	}
	d.record("reread", source, "", fmt.Sprintf("%d files, from %s through %s", len(paths), changes[0].Old.Date, changes[len(changes)-1].Old.Date))
	return len(paths), slices.Compact(gone), d.tx.SaveFiles(changes)
}
