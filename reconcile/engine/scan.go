package engine

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/arrival"
	"reconcile/reconcile/rules"
)

// reading is a file to read once, for every rail that has not taken it in.
type reading struct {
	reconcile.Match
	size    int64
	targets []*target
}

// target is a rail's share in a reading.
type target struct {
	rail     *railRun
	file     *reconcile.File
	replaces *reconcile.File
}

// scanner finds what is new: missed nights, late files and changed files.
type scanner struct {
	*session
	matches  map[*reconcile.Feed][]reconcile.Match
	sums     map[string]string
	readings map[*reconcile.Feed][]*reading
}

// scan lists the files to read, and reports whether anything at all has
// changed since the last run.
func (r *run) scan() (readings map[*reconcile.Feed][]*reading, anythingNew bool, err error) {
	touched, touchedErr := r.tx.Touched()
	matches, err := r.tx.ManualMatches()
	if err = cmp.Or(touchedErr, err); err != nil {
		return nil, false, err
	}
	s := &scanner{&r.session, map[*reconcile.Feed][]reconcile.Match{}, map[string]string{}, map[*reconcile.Feed][]*reading{}}
	anythingNew = r.Settings.Ledger.Live != nil || slices.ContainsFunc(touched, func(p reconcile.Place) bool { return r.owns(p.Rail) })
	for _, rail := range r.rails {
		rail.matches = slices.DeleteFunc(slices.Clone(matches), func(m reconcile.ManualMatch) bool { return m.Rail != rail.Name })
		for _, feed := range rail.Feeds() {
			if err := s.look(rail, feed); err != nil {
				return nil, false, err
			}
		}
		anythingNew = anythingNew || len(s.readings) > 0 || rail.status.Date != r.asOf ||
			rail.fingerprint != r.fingerprint || !slices.Equal(rail.gaps, rail.Gaps())
	}
	return s.readings, anythingNew, nil
}

func (s *scanner) look(rail *railRun, feed rules.Feed) error {
	if _, found := s.matches[feed.Feed]; !found {
		matches, err := feed.Files.Find(s.settings.Dir, filepath.Glob)
		if err != nil {
			return err
		}
		slices.SortStableFunc(matches, func(a, b reconcile.Match) int { return cmp.Compare(a.Date, b.Date) })
		s.matches[feed.Feed] = matches
	}
	taken, refusedOn := map[string]*reconcile.File{}, map[string]reconcile.Date{}
	for _, file := range rail.files.Taken(feed.Source) {
		taken[file.Path] = file
	}
	for _, file := range rail.files.InState(feed.Source, reconcile.FileRefused) {
		refusedOn[file.Path] = file.Date
		delete(rail.files, file.Version) // it is tried again if it is still there
	}
	readLater := false
	for _, match := range s.matches[feed.Feed] {
		old := taken[match.Path]
		if old != nil {
			match.Date = old.Date
		}
		match.Date = cmp.Or(match.Date, refusedOn[match.Path], s.asOf)
		tooOld := match.Date < feed.Since || old != nil && int(s.asOf-old.TakenOn) > s.settings.KeepDays
		if tooOld || match.Date > s.asOf || feed.Until != 0 && match.Date > feed.Until {
			continue
		}
		stamp, size, _ := arrival.Stamp(reconcile.Resolve(s.settings.Dir, match.Path)) // reading reports a failure
		if old != nil && !readLater && s.unchanged(old, stamp) {
			continue
		}
		if old != nil && !feed.Files.Dated() && old.Date < s.asOf && old.Stamp != reconcile.RereadStamp {
			// Were it a new day's file under an old name, replacing would erase real debits.
			file := rail.newFile(feed.Source, reconcile.Match{Path: match.Path, Date: cmp.Or(refusedOn[match.Path], s.asOf)})
			file.Problem = fmt.Sprintf("%s has changed since it was taken in on %s. If it corrects that file, run "+
				"`reconcile files reread --source %s --date %s`; a new file needs a new name", match.Path, old.Date, feed.Source, old.Date)
			continue
		}
		// Completed keys are remembered only if they were seen in progress, so
		// what follows a late keys export must be read again.
		readLater = feed.Source == reconcile.KeysSource
		s.add(feed.Feed, match, size, &target{rail, rail.newFile(feed.Source, match), old})
	}
	return s.ctx.Err()
}

// unchanged compares the stamp, and the content only if that differs.
func (s *scanner) unchanged(old *reconcile.File, stamp string) bool {
	if old.Stamp == reconcile.RereadStamp || old.Stamp == stamp {
		return old.Stamp == stamp
	}
	if _, known := s.sums[old.Path]; !known {
		if file, err := arrival.Open(s.ctx, reconcile.Resolve(s.settings.Dir, old.Path), new(atomic.Int64)); err == nil {
			_, s.sums[old.Path], _ = file.Finish()
		}
	}
	if s.sums[old.Path] != old.SHA256 {
		return false
	}
	old.Stamp = stamp
	return true
}

func (s *scanner) add(feed *reconcile.Feed, match reconcile.Match, size int64, t *target) {
	readings := s.readings[feed]
	at, found := slices.BinarySearchFunc(readings, match, func(r *reading, m reconcile.Match) int {
		return cmp.Or(cmp.Compare(r.Date, m.Date), cmp.Compare(r.Path, m.Path))
	})
	if !found {
		readings = slices.Insert(readings, at, &reading{Match: match, size: size})
	}
	readings[at].targets = append(readings[at].targets, t)
	s.readings[feed] = readings
}
