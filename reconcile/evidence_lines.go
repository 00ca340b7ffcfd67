package reconcile

import (
	"cmp"
	"slices"
)

// A line is counted once, however many files repeat it.

// compareNames orders lines so that sightings of one line are neighbours. A
// line with no id is named by its content.
func compareNames(a, b *LineFact) int {
	if a.Source != b.Source {
		return cmp.Compare(a.Source, b.Source)
	}
	if a.ID != "" || b.ID != "" {
		return cmp.Compare(a.ID, b.ID)
	}
	return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Amount.Currency, b.Amount.Currency),
		cmp.Compare(a.Amount.Minor, b.Amount.Minor), cmp.Compare(a.Status, b.Status), cmp.Compare(a.OccurredAt, b.OccurredAt))
}

func sameMovement(a, b *LineFact) bool { return a.Type == b.Type && a.Amount == b.Amount }

// countLines turns sightings into lines.
func (e *Evidence) countLines(sightings []LineFact) {
	for i := 1; i < len(sightings); i++ {
		if compareNames(&sightings[i-1], &sightings[i]) >= 0 { // most records need no sorting
			slices.SortFunc(sightings, func(a, b LineFact) int {
				return cmp.Or(compareNames(&a, &b), cmp.Compare(a.Date, b.Date), cmp.Compare(a.File, b.File), cmp.Compare(a.Row, b.Row))
			})
			break
		}
	}
	namelessPending := false
	for len(sightings) > 0 {
		count := 1
		for count < len(sightings) && compareNames(&sightings[0], &sightings[count]) == 0 {
			count++
		}
		if sightings[0].ID != "" {
			e.countNamed(sightings[:count])
		} else {
			e.countNameless(sightings[:count])
			namelessPending = namelessPending || sightings[0].Status == LinePending
		}
		sightings = sightings[count:]
	}
	if namelessPending {
		e.supersedeNameless()
	}
}

func counted(l *LineFact) CountedLine {
	if l.Status == LineDeclined {
		return CountedLine{l, l.Date, 0, l.Date}
	}
	return CountedLine{l, l.Date, l.Date, l.Date}
}

// countNamed counts the sightings of one id as one line. A settled or declined
// sighting supersedes a pending one; any other change is a conflict.
func (e *Evidence) countNamed(sightings []LineFact) {
	line := counted(&sightings[0])
	var conflict *LineFact
	for i := 1; i < len(sightings); i++ {
		switch next := &sightings[i]; {
		case line.Status == LinePending && next.Status != LinePending:
			line.LineFact, line.Changed, conflict = next, next.Date, nil
		case line.Status != LinePending && next.Status == LinePending:
		case next.Status != line.Status || !sameMovement(next, line.LineFact):
			conflict = next
		case next.PayoutID != "" && next.PayoutID != line.PayoutID: // put in a batch since
			line.LineFact = next
		}
		line.Last = sightings[i].Date
	}
	if conflict != nil {
		e.Conflict = [2]*LineFact{line.LineFact, conflict}
	} else if len(sightings) > 1 {
		e.doubtBookings(sightings)
	}
	e.lines = append(e.lines, line)
}

// doubtBookings makes a conflict of an id that the bank gives as two bookings.
// A statement lists all of a day's bookings, so it outranks the advices.
func (e *Evidence) doubtBookings(sightings []LineFact) {
	var first, other *LineFact
	for i := range sightings {
		switch next := &sightings[i]; {
		case next.Booking == 0:
		case first == nil || next.Booking.final() && !first.Booking.final():
			first, other = next, nil
		case next.Booking.final() == first.Booking.final() && next.Booking != first.Booking:
			other = next
		}
	}
	if other != nil {
		e.Conflict = [2]*LineFact{first, other}
	}
}

// countNameless counts equal rows: separate lines within a file, repeats across files.
func (e *Evidence) countNameless(sightings []LineFact) {
	lines, inFile := 0, 0
	for i := range sightings {
		if i > 0 && sightings[i].File != sightings[i-1].File {
			inFile = 0
		}
		if inFile++; inFile > lines {
			lines, e.lines = inFile, append(e.lines, counted(&sightings[i]))
		} else if sightings[i].Status == LineSettled {
			e.DroppedRepeat = true
		}
	}
}

// supersedeNameless drops each pending line that has no id once a settled or
// declined line for the same movement has come. However often it was repeated
// meanwhile, a pending line with no id is taken to be one line.
func (e *Evidence) supersedeNameless() {
	type movement struct {
		source uint8
		kind   LineType
		amount Money
	}
	ended := map[movement]Date{}
	for _, l := range e.lines {
		if m := (movement{l.Source, l.Type, l.Amount}); l.Status != LinePending {
			ended[m] = max(ended[m], l.Last)
		}
	}
	e.lines = slices.DeleteFunc(e.lines, func(l CountedLine) bool {
		return l.ID == "" && l.Status == LinePending && ended[movement{l.Source, l.Type, l.Amount}] >= l.First
	})
}
