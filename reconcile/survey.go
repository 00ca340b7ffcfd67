package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"reconcile/internal/records"
	"reconcile/reconcile/engine/arrival"
)

// railRun is a rail that this run takes in and sweeps.
type railRun struct {
	*railState
	stored  map[FileVersion]File // the files as the store has them
	retired map[FileVersion]bool // files whose facts must go
	segment *records.Segment     // what this run writes
	// rescanSince is how far back history may hold facts of a retired file, or
	// the payment of a key that is new to us.
	rescanSince Date
	wanted      []uint64 // hashes of subjects to set aside even if nothing is new of them

	payments *paymentSpill
	lines    []*lineSpill
	resolved *records.Spill // lines that found their reference through an alias
	live     *liveFile
}

func newRailRun(state *railState) *railRun {
	r := &railRun{railState: state, stored: map[FileVersion]File{}, retired: map[FileVersion]bool{}, rescanSince: never}
	for version, file := range state.files {
		r.stored[version] = *file
	}
	return r
}

// reading is a file to read once, for every rail that has not taken it in.
type reading struct {
	Match
	size    int64
	targets []*target
}

// target is a rail's share in a reading.
type target struct {
	rail     *railRun
	file     *File
	replaces *File
}

// survey finds what is new: missed nights, late files and changed files.
type survey struct {
	ctx      context.Context
	settings *Settings
	asOf     Date
	matches  map[*Feed][]Match
	sums     map[string]string
	readings map[*Feed][]*reading
}

func (s *survey) look(rail *railRun, feed feedOf) error {
	if _, found := s.matches[feed.Feed]; !found {
		matches, err := feed.Files.Find(s.settings.Dir)
		if err != nil {
			return err
		}
		slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(a.Date, b.Date) })
		s.matches[feed.Feed] = matches
	}
	taken, refusedOn := map[string]*File{}, map[string]Date{}
	for _, file := range rail.files.taken(feed.source) {
		taken[file.Path] = file
	}
	for _, file := range rail.files.inState(feed.source, FileRefused) {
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
		tooOld := match.Date < feed.since || old != nil && int(s.asOf-old.TakenOn) > s.settings.KeepDays
		if tooOld || match.Date > s.asOf || feed.Until != 0 && match.Date > feed.Until {
			continue
		}
		stamp, size, _ := arrival.Stamp(Resolve(s.settings.Dir, match.Path)) // reading reports a failure
		if old != nil && !readLater && s.unchanged(old, stamp) {
			continue
		}
		if old != nil && !feed.Files.Dated() && old.Date < s.asOf && old.Stamp != RereadStamp {
			// Were it a new day's file under an old name, replacing would erase real debits.
			file := rail.newFile(feed.source, Match{match.Path, cmp.Or(refusedOn[match.Path], s.asOf)}, s.asOf)
			file.Problem = fmt.Sprintf("%s has changed since it was taken in on %s. If it corrects that file, run "+
				"`reconcile files reread --source %s --date %s`; a new file needs a new name", match.Path, old.Date, feed.source, old.Date)
			continue
		}
		// Completed keys are remembered only if they were seen in progress, so
		// what follows a late keys export must be read again.
		readLater = feed.source == KeysSource
		s.add(feed.Feed, match, size, &target{rail, rail.newFile(feed.source, match, s.asOf), old})
	}
	return s.ctx.Err()
}

// unchanged compares the stamp, and the content only if that differs.
func (s *survey) unchanged(old *File, stamp string) bool {
	if old.Stamp == RereadStamp || old.Stamp == stamp {
		return old.Stamp == stamp
	}
	if _, known := s.sums[old.Path]; !known {
		if file, err := arrival.Open(s.ctx, Resolve(s.settings.Dir, old.Path), new(atomic.Int64)); err == nil {
			_, s.sums[old.Path], _ = file.Finish()
		}
	}
	if s.sums[old.Path] != old.SHA256 {
		return false
	}
	old.Stamp = stamp
	return true
}

func (s *survey) add(feed *Feed, match Match, size int64, t *target) {
	readings := s.readings[feed]
	at, found := slices.BinarySearchFunc(readings, match, func(r *reading, m Match) int {
		return cmp.Or(cmp.Compare(r.Date, m.Date), cmp.Compare(r.Path, m.Path))
	})
	if !found {
		readings = slices.Insert(readings, at, &reading{Match: match, size: size})
	}
	readings[at].targets = append(readings[at].targets, t)
	s.readings[feed] = readings
}

// newFile starts a version of a file. It is refused until it has been read whole.
func (r *railRun) newFile(source string, match Match, asOf Date) *File {
	r.LastVersion++
	file := &File{Rail: r.Name, Version: r.LastVersion, Source: source, Path: match.Path, Date: match.Date,
		State: FileRefused, TakenOn: asOf}
	r.files[file.Version] = file
	return file
}

// settle takes in, or refuses, a file that has been read.
func (t *target) settle() {
	if t.file.Problem != "" {
		t.file.Rows, t.file.Kept, t.file.Ignored = 0, 0, 0
		t.file.Problem += ". Mend it, or its settings"
		t.rail.retired[t.file.Version] = true
		return
	}
	t.file.State = FileTaken
	if old := t.replaces; old != nil {
		old.State, t.rail.retired[old.Version] = FileReplaced, true
		if old.Source != KeysSource {
			t.rail.rescanSince = min(t.rail.rescanSince, old.TakenOn)
		}
	}
}

// fileChanges returns how the files differ from those in the store.
func (r *railRun) fileChanges() (changes []Change[File]) {
	for version := FileVersion(1); version <= r.LastVersion; version++ {
		old, stored := r.stored[version]
		switch file := r.files[version]; {
		case !stored && file != nil:
			changes = append(changes, Change[File]{New: file})
		case stored && (file == nil || file.State != old.State || file.Stamp != old.Stamp):
			changes = append(changes, Change[File]{&old, file})
		}
	}
	return changes
}
