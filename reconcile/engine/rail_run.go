package engine

import (
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// railRun is a rail that this run ingests and matches.
type railRun struct {
	*railState
	storedFiles map[reconcile.FileVersion]reconcile.File // as the store has them
	retired     map[reconcile.FileVersion]bool           // files whose facts must go
	segment     *segment                                 // what this run writes
	// How far back the archive may hold facts of a retired file, and the payment of a key that is new to us.
	retiredSince, newKeysSince reconcile.Date
	wanted                     []uint64 // hashes of records to recall even if nothing is new of them

	payments *factSpill
	lines    []*lineSpill
	returns  *factSpill // those that name only their parent
	// refiled has the returns that must leave a match key, since their parent has changed.
	refiled map[string][]lineName
	live    *liveFile

	newLinks        *indexWriter
	lostLinks       []link // of retired rows
	otherRailsLinks *newIndex
}

func newRailRun(state *railState) *railRun {
	r := &railRun{railState: state, storedFiles: map[reconcile.FileVersion]reconcile.File{}, retired: map[reconcile.FileVersion]bool{},
		retiredSince: rules.Never, newKeysSince: rules.Never}
	for version, file := range state.files {
		r.storedFiles[version] = *file
	}
	return r
}

// newFile starts a version of a file. It is refused until it has been read to its end.
func (r *railRun) newFile(source string, match reconcile.Match) *reconcile.File {
	r.lastVersion++
	file := &reconcile.File{Rail: r.Name, Version: r.lastVersion, Source: source, Path: match.Path, Date: match.Date,
		State: reconcile.FileRefused, TakenOn: r.AsOf}
	r.files[file.Version] = file
	return file
}

// accept takes in, or refuses, a file that has been read.
func (t *target) accept() {
	if t.file.Problem != "" {
		t.file.Rows, t.file.Kept, t.file.Ignored = 0, 0, 0
		t.file.Problem += ". Mend it, or its settings"
		t.rail.retired[t.file.Version] = true
		return
	}
	t.file.State = reconcile.FileTaken
	if old := t.replaces; old != nil {
		old.State, t.rail.retired[old.Version] = reconcile.FileReplaced, true
		if old.Source != reconcile.KeysSource {
			t.rail.retiredSince = min(t.rail.retiredSince, old.TakenOn)
		}
	}
}

// fileChanges returns how the files differ from those in the store.
func (r *railRun) fileChanges() (changes []Change[reconcile.File]) {
	for version := reconcile.FileVersion(1); version <= r.lastVersion; version++ {
		old, stored := r.storedFiles[version]
		switch file := r.files[version]; {
		case !stored && file != nil:
			changes = append(changes, Change[reconcile.File]{New: file})
		case stored && (file == nil || file.State != old.State || file.Stamp != old.Stamp):
			changes = append(changes, Change[reconcile.File]{&old, file})
		}
	}
	return changes
}

// factSpills returns the spills of tonight's facts.
func (r *railRun) factSpills() []*factSpill {
	spills := []*factSpill{r.payments, r.returns}
	for _, s := range r.lines {
		spills = append(spills, &s.factSpill)
	}
	return spills
}

// bringUpToDate merges what was read into the rail's records.
func (r *run) bringUpToDate(rail *railRun) error {
	if rail.live != nil {
		(&target{rail: rail, file: rail.live.File}).accept()
	}
	r.weigh(rail.railState)
	rail.gaps = rail.Gaps()
	rail.sortKeys()
	if err := r.findParents(rail); err != nil {
		return err
	}
	totals, err := r.match(rail)
	if err != nil {
		return err
	}
	for _, s := range rail.factSpills() {
		totals.Facts.Taken += s.facts
	}
	if rail.readLive() {
		if err := r.lookUpKeys(rail); err != nil {
			return err
		}
	}
	rail.day.follow(r.asOf, &totals)
	rail.fingerprint, rail.status.Date, rail.status.Stopped = r.fingerprint, r.asOf, len(rail.gaps) > 0
	return r.rotateSegments(rail)
}

// rotateSegments puts tonight's segment last, and drops what is past its time.
func (r *run) rotateSegments(rail *railRun) error {
	if err := r.segments.Flush(); err != nil {
		return err
	}
	for _, s := range rail.segments {
		drop := []records.Kind{exceptionsKind, pendingKind, reopenedKind}
		if r.isPastKeeping(s) {
			drop = append(drop, parents.Index, parents.Pages, archive.Index, archive.Pages)
		}
		if err := r.segments.Drop(&s.Segment, drop...); err != nil {
			return err
		}
	}
	rail.segments = slices.DeleteFunc(rail.segments, func(s *segment) bool { return s.IsEmpty() })
	rail.segments = append(rail.segments, rail.segment)
	return nil
}

func (r *run) isPastKeeping(s *segment) bool { return int(r.asOf-s.date) > r.Settings.KeepDays }
