package engine

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// The streams of a segment. Stores hold these numbers. The archives come late
// so that their many small blocks are appended to the table, never inserted.
const (
	exceptionsKind records.Kind = iota // records that the decide step must see
	pendingKind                        // records that only wait for their lines
	linksKind                          // the one stream of an index
	parentIndexKind
	archiveIndexKind
	parentPagesKind
	archivePagesKind
	reopenedKind // records that the decide step made exceptions of
)

var (
	archive = records.Archive{Index: archiveIndexKind, Pages: archivePagesKind}
	parents = records.Archive{Index: parentIndexKind, Pages: parentPagesKind}
)

// segment is what one run wrote for one rail.
type segment struct {
	records.Segment
	date reconcile.Date
}

// railState is a rail with all that the store knows of it.
type railState struct {
	*rules.Rail // as of the session's date; see weigh
	status      *RailStatus
	seed        uint64
	files       reconcile.Files

	fingerprint string // of its last run
	sources     []rules.KnownSource
	keysSince   reconcile.Date
	lastVersion reconcile.FileVersion
	gaps        []reconcile.Gap
	liveSince   reconcile.Date // the first date read from a live ledger
	cursor      string         // how far that has been read

	segments []*segment // oldest first; the last holds the exceptions and what is pending
	indexes  []*index
	// reopened are exceptions that are in none of its streams yet, in hash order.
	reopened []records.Record

	keys        *keyIndex
	doubtedKeys []string // of the keys with no payment: those that are not finished
	matches     []reconcile.ManualMatch

	due            dueIndex
	dueFingerprint string
	payouts        payouts
	day            dayTotals
}

func newRailState(status *RailStatus) *railState {
	return &railState{status: status, seed: xxh3.HashString(status.Rail), files: reconcile.Files{}, keys: indexKeys(nil)}
}

func (s *session) openRail(settings *reconcile.Rail, status *RailStatus) (*railState, error) {
	r := newRailState(status)
	if err := r.load(s.tx); err != nil {
		return nil, fmt.Errorf("rail %s: %w", status.Rail, err)
	}
	if err := r.loadFiles(s.tx); err != nil {
		return nil, err
	}
	if err := r.enrolSources(settings, s.settings.Ledger.Keys != nil); err != nil {
		return nil, err
	}
	waivers, err := s.tx.Waivers()
	r.Rail = &rules.Rail{Rail: settings, History: rules.History{Waivers: waivers}}
	s.weigh(r)
	return r, err
}

func (r *railState) loadFiles(tx Tx) error {
	files, err := tx.Files(r.status.Rail)
	for _, file := range files {
		r.files[file.Version], r.lastVersion = file, max(r.lastVersion, file.Version)
	}
	return err
}

// weigh gives the rules the rail as it now is.
func (s *session) weigh(r *railState) {
	history := rules.History{Start: r.status.Start, Files: r.files, Waivers: r.History.Waivers, Sources: r.sources, KeysSince: r.keysSince}
	r.Rail = rules.NewRail(s.settings, r.Rail.Rail, history, s.asOf, s.now)
}

// enrolSources numbers new sources, which are expected from the next date on.
func (r *railState) enrolSources(rail *reconcile.Rail, hasKeys bool) error {
	const maxSources = 127 // a number is one byte in a record
	next := max(r.status.Start, r.status.Date+1)
	for _, known := range r.sources {
		configured := slices.ContainsFunc(rail.Sources, func(s *reconcile.Source) bool { return s.Name == known.Name })
		if !configured && len(r.files.Taken(rail.Name+"/"+known.Name)) > 0 {
			return UsageError{fmt.Errorf("the store has lines of %s/%s, which is not in the config: "+
				"put it back, with `until: DATE` if it has stopped", rail.Name, known.Name)}
		}
	}
	for _, source := range rail.Sources {
		if !slices.ContainsFunc(r.sources, func(known rules.KnownSource) bool { return known.Name == source.Name }) {
			r.sources = append(r.sources, rules.KnownSource{Name: source.Name, Since: next})
		}
	}
	if len(r.sources) > maxSources+1 {
		return UsageError{fmt.Errorf("rail %s is past the limit of %d sources", rail.Name, maxSources)}
	}
	if !hasKeys {
		r.keysSince = 0
	} else if r.keysSince == 0 {
		r.keysSince = next
	}
	return nil
}

// startEarlier moves the first date back, which is sound only while no file has been taken in.
func (s *session) startEarlier(r *railState, start reconcile.Date) error {
	for _, file := range r.files {
		if file.State != reconcile.FileRefused {
			return UsageError{fmt.Errorf("rail %s starts on %s, and --from cannot move that back; "+
				"to start over, move the store and the reports away", r.Name, r.status.Start)}
		}
	}
	r.status.Start, r.keysSince, r.fingerprint = start, start, ""
	for i := range r.sources {
		r.sources[i].Since = start
	}
	s.weigh(r)
	return nil
}

// hash places a record.
func (r *railState) hash(key string) uint64 { return hashOn(r.seed, key) }

// hashOn differs from rail to rail in its lower half only, so that every rail goes
// in the order of [reconcile.MatchKey.Hash].
func hashOn(railSeed uint64, key string) uint64 { return xxh3.HashString(key) ^ railSeed>>32 }

// latest returns the segment that holds the exceptions and what is pending.
func (r *railState) latest() *records.Segment {
	if len(r.segments) == 0 {
		return &records.Segment{}
	}
	return &r.segments[len(r.segments)-1].Segment
}

// segmentsSince returns the segments written for a date or later, oldest first.
func (r *railState) segmentsSince(date reconcile.Date) (segments []*records.Segment) {
	for _, s := range r.segments {
		if s.date >= date {
			segments = append(segments, &s.Segment)
		}
	}
	return segments
}
