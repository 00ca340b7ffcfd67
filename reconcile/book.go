package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"reconcile/internal/records"
)

// Book is one rail's place in the store. Rails share nothing but mismatches
// and actions, so that they can run as separate jobs.
type Book struct {
	Rail    string
	Start   Date // the first reconciled date
	Date    Date // the latest
	Stopped bool // by a gap: nothing is decided, sent or mended
}

// The streams of a segment. Stores hold these numbers. The archives come last
// so that their many small blocks are appended to the table, never inserted.
const (
	asideKind   records.Kind = iota // records that need the last pass
	carriedKind                     // records that only wait for their lines
	linksKind                       // order links, to find repeated payments
	aliasIndexKind
	historyIndexKind
	aliasPagesKind
	historyPagesKind
)

var (
	history = records.Archive{Index: historyIndexKind, Pages: historyPagesKind}
	aliases = records.Archive{Index: aliasIndexKind, Pages: aliasPagesKind}
)

// railState is a rail with all that the store knows of it.
type railState struct {
	*Rail
	book *Book
	memory
	agenda    agenda
	zone      *time.Location
	keepDays  int
	seed      uint64
	files     fileIndex
	witnesses []witnessSource
	calendar  calendar
	waived    map[string]map[Date]bool // by RAIL/NAME
	keys      *keyIndex
}

type witnessSource struct {
	name         string
	number       uint8
	since, until Date
}

func openRail(tx Tx, settings *Settings, rail *Rail, book *Book, waivers []Waiver) (*railState, error) {
	r := &railState{Rail: rail, book: book, zone: settings.Zone, keepDays: settings.KeepDays, seed: xxh3.HashString(rail.Name),
		files: fileIndex{}, waived: map[string]map[Date]bool{}}
	if err := r.load(tx); err != nil {
		return nil, fmt.Errorf("rail %s: %w", rail.Name, err)
	}
	files, err := tx.Files(rail.Name)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		r.files[file.Version], r.LastVersion = file, max(r.LastVersion, file.Version)
	}
	for _, w := range waivers {
		if r.waived[w.Source] == nil {
			r.waived[w.Source] = map[Date]bool{}
		}
		r.waived[w.Source][w.Date] = true
	}
	r.keys = indexKeys(r.Keys)
	if err := r.enrolSources(); err != nil {
		return nil, err
	}
	r.calendar = r.calendarOf(false)
	return r, nil
}

// enrolSources numbers new sources, which are expected from the next date on.
func (r *railState) enrolSources() error {
	const maxSources = 127 // a number is one byte in a record
	for _, known := range r.memory.Sources {
		configured := slices.ContainsFunc(r.Rail.Sources, func(s *Source) bool { return s.Name == known.Name })
		if !configured && len(r.files.taken(r.Name+"/"+known.Name)) > 0 {
			return UsageError{fmt.Errorf("the store has lines of %s/%s, which is not in the config: "+
				"put it back, with `until: DATE` if it has stopped", r.Name, known.Name)}
		}
	}
	for _, source := range r.Rail.Sources {
		if r.numberOf(source) < 0 {
			r.memory.Sources = append(r.memory.Sources, knownSource{source.Name, max(r.book.Start, r.book.Date+1)})
		}
		number := r.numberOf(source)
		if number > maxSources {
			return UsageError{fmt.Errorf("rail %s is past the limit of %d sources", r.Name, maxSources)}
		}
		if source.ListsPayouts {
			continue
		}
		witness := witnessSource{source.Name, uint8(number), r.memory.Sources[number].Since, source.Until}
		if witness.since == r.book.Start {
			witness.since = 0
		}
		r.witnesses = append(r.witnesses, witness)
	}
	slices.SortFunc(r.witnesses, func(a, b witnessSource) int { return cmp.Compare(a.name, b.name) })
	return nil
}

// startEarlier moves the first date back, which is sound only while no file has been taken in.
func (r *railState) startEarlier(start Date) error {
	for _, file := range r.files {
		if file.State != FileRefused {
			return UsageError{fmt.Errorf("rail %s starts on %s, and --from cannot move that back; "+
				"to start over, move the store and the reports away", r.Name, r.book.Start)}
		}
	}
	r.book.Start, r.KeysSince, r.SettingsHash = start, start, ""
	for i := range r.memory.Sources {
		r.memory.Sources[i].Since = start
	}
	return nil
}

func (r *railState) numberOf(source *Source) int {
	return slices.IndexFunc(r.memory.Sources, func(known knownSource) bool { return known.Name == source.Name })
}

// calendarOf returns the deliveries of the witnesses, or of the payout statements.
func (r *railState) calendarOf(payouts bool) (c calendar) {
	for _, source := range r.Rail.Sources {
		if name := r.Name + "/" + source.Name; source.ListsPayouts == payouts {
			d := deliveries{feed: &source.Feed, waived: r.waived[name]}
			for _, file := range r.files.taken(name) {
				d.delivered = append(d.delivered, file.Date)
			}
			c = append(c, d)
		}
	}
	return c
}

// hash places a subject.
func (r *railState) hash(subject string) uint64 { return subjectHash(r.seed, subject) }

// subjectHash differs from rail to rail in its lower half only.
func subjectHash(railSeed uint64, subject string) uint64 {
	return xxh3.HashString(subject) ^ railSeed>>32
}

// SubjectKey is a short hash of a subject, the same on every rail. A run decides
// subjects in this order, so an index on it is only ever appended to.
func SubjectKey(subject string) uint32 { return uint32(subjectHash(0, subject) >> 32) }

func (r *railState) dateOf(i Instant) Date { return DateOf(i.In(r.zone)) }

func (r *railState) startOf(d Date) Instant { return InstantOf(d.At(0, r.zone)) }

// latest returns the segment that holds what is carried.
func (r *railState) latest() *records.Segment {
	if len(r.Segments) == 0 {
		return &records.Segment{}
	}
	return &r.Segments[len(r.Segments)-1].Segment
}

// segmentsSince returns the segments written for a date or later, oldest first.
func (r *railState) segmentsSince(date Date) (segments []*records.Segment) {
	for _, s := range r.Segments {
		if s.Date >= date {
			segments = append(segments, &s.Segment)
		}
	}
	return segments
}

// blankCase has all that the rail's cases share as of a date.
func (r *railState) blankCase(asOf Date, inFlightFrom Instant) Case {
	return Case{Rail: r.Rail, AsOf: asOf, Start: r.book.Start, StartsAt: r.startOf(r.book.Start), KeepDays: r.keepDays, InFlightFrom: inFlightFrom}
}

// UsageError is a fault in the flags or the config, not in the run.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }
