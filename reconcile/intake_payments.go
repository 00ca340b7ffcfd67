package reconcile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"reconcile/internal/records"
)

// paymentSpill is what one rail keeps of the ledger's payment rows.
type paymentSpill struct {
	factSpill
	rail    *railRun
	fact    []byte
	watched sieve // of the rail's Watched

	links        *records.Spill // of every rail's payments
	earliestLink Instant
}

func newPaymentSpill(rail *railRun, dir string) *paymentSpill {
	if rail.Watched == nil {
		rail.Watched = map[uint64][]string{}
	}
	return &paymentSpill{factSpill: factSpill{Spill: records.NewSpill(dir)}, rail: rail,
		watched: sieveOf(rail.Watched), links: records.NewSpill(dir)}
}

func subjectOf(p *Payment) string {
	if p.Reference == "" {
		return barePayment + p.ID
	}
	return p.Reference
}

// RailOf returns the place of a payment's rail in the settings.
func (s *Settings) RailOf(p *Payment) (int, error) {
	if p.Rail == "" && len(s.Rails) == 1 {
		return 0, nil
	}
	for i, rail := range s.Rails {
		if rail.Name == p.Rail || strings.EqualFold(rail.Name, p.Rail) {
			return i, nil
		}
	}
	cause := fmt.Errorf("%s is not a rail in the config", Quote(p.Rail))
	if p.Rail == "" {
		cause = errors.New("with several rails, each payment must name its own")
	}
	return 0, &InputError{Row: p.Row, Column: "rail", Cause: cause}
}

// rowDater gives a ledger row the date on which its window opens: its file's,
// unless the row shows a better one.
type rowDater struct {
	rail       *railState
	date       Date
	start, end Instant
}

func newRowDater(rail *railState, date Date) rowDater {
	return rowDater{rail, date, rail.startOf(date), rail.startOf(date + 1)}
}

func (d *rowDater) dateOf(created, changed Instant) Date {
	switch {
	case created >= d.end:
		return d.rail.dateOf(created)
	case changed != 0 && max(created, changed) < d.start:
		return max(d.rail.dateOf(max(created, changed)), d.rail.book.Start)
	}
	return d.date
}

func (r *run) paymentTaker(reading *reading) func(*Payment) error {
	seeds := make([]uint64, len(r.Settings.Rails))
	for i, rail := range r.Settings.Rails {
		seeds[i] = xxh3.HashString(rail.Name)
	}
	dater := newRowDater(reading.targets[0].rail.railState, reading.Date)
	var total int64
	return func(p *Payment) error {
		at, err := r.Settings.RailOf(p)
		if err != nil {
			return err
		}
		if total += p.Amount.Minor + p.Refunded; total > maxFileTotal {
			return &InputError{Row: p.Row, Column: "amount", Cause: errFileTotal}
		}
		subject := subjectOf(p)
		hash, idHash := subjectHash(seeds[at], subject), xxh3.HashString(p.ID)
		date := dater.dateOf(p.CreatedAt, p.ChangedAt)
		link, linked := linkOf(p, idHash, hash, dater.start-Instant(dater.date-date)*secondsPerDay)
		for _, t := range reading.targets {
			s, origin := t.rail.payments, Origin{t.file.Version, date}
			t.rail.SawPayment, t.rail.SawKeyed = true, t.rail.SawKeyed || p.IdemKey != ""
			if linked {
				s.addLink(link, p.CreatedAt)
			}
			if t.rail.Rail != r.Settings.Rails[at] {
				s.follow(p, idHash, origin, "")
				t.file.Ignored++
				continue
			}
			s.follow(p, idHash, origin, subject)
			s.fact = appendPayment(s.fact[:0], p, origin, false)
			s.add(hash, subject, s.fact)
			t.file.Kept++
		}
		return nil
	}
}

// follow tells a watched payment's former subjects that it has left them, so
// that no stale row is left there to fail. subject is empty on another rail.
func (s *paymentSpill) follow(p *Payment, idHash uint64, origin Origin, subject string) {
	var subjects []string
	if s.watched.mayHave(idHash) {
		subjects = s.rail.Watched[idHash]
	}
	for _, former := range subjects {
		if former != subject {
			s.fact = appendPayment(s.fact[:0], p, origin, true)
			s.add(s.rail.hash(former), former, s.fact)
		}
	}
	if p.Status == Pending && subject != "" && !slices.Contains(subjects, subject) {
		s.rail.Watched[idHash] = append(subjects, strings.Clone(subject))
		s.watched.add(idHash)
	}
}
