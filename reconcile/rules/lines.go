package rules

import (
	"cmp"
	"fmt"
	"slices"

	"reconcile/reconcile"
)

// CountedLine is a line, counted once however many files repeat it.
type CountedLine struct {
	*reconcile.LineRow
	First   reconcile.Date
	Changed reconcile.Date // zero for a line that was only ever declined
	Last    reconcile.Date
}

// CountLines turns the sightings under one match key into lines, and reorders them.
func CountLines(sightings []reconcile.LineRow, files reconcile.Files) []CountedLine {
	var e Evidence
	e.countLines(sightings, files)
	return e.Lines
}

// compareNames orders lines so that sightings of one line are neighbours. A
// line with no id is named by its content.
func compareNames(a, b *reconcile.LineRow) int {
	if a.Source != b.Source {
		return cmp.Compare(a.Source, b.Source)
	}
	if a.ID != "" || b.ID != "" {
		return cmp.Compare(a.ID, b.ID)
	}
	return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Amount.Currency, b.Amount.Currency),
		cmp.Compare(a.Amount.Minor, b.Amount.Minor), cmp.Compare(a.Status, b.Status), cmp.Compare(a.OccurredAt, b.OccurredAt))
}

func sameMovement(a, b *reconcile.LineRow) bool { return a.Type == b.Type && a.Amount == b.Amount }

func (e *Evidence) countLines(sightings []reconcile.LineRow, files reconcile.Files) {
	for i := 1; i < len(sightings); i++ {
		if compareNames(&sightings[i-1], &sightings[i]) >= 0 { // most records need no sorting
			slices.SortFunc(sightings, func(a, b reconcile.LineRow) int {
				return cmp.Or(compareNames(&a, &b), files.Compare(a.File, b.File), cmp.Compare(a.Row, b.Row))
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
			namelessPending = namelessPending || sightings[0].Status == reconcile.LinePending
		}
		sightings = sightings[count:]
	}
	if namelessPending {
		e.supersedeNameless()
	}
}

func counted(l *reconcile.LineRow) CountedLine {
	if l.Status == reconcile.LineDeclined {
		return CountedLine{l, l.Date, 0, l.Date}
	}
	return CountedLine{l, l.Date, l.Date, l.Date}
}

// countNamed counts the sightings of one id as one line. A settled or declined
// sighting supersedes a pending one; any other change is a conflict.
func (e *Evidence) countNamed(sightings []reconcile.LineRow) {
	line := counted(&sightings[0])
	var conflict *reconcile.LineRow
	for i := 1; i < len(sightings); i++ {
		switch next := &sightings[i]; {
		case line.Status == reconcile.LinePending && next.Status != reconcile.LinePending:
			line.LineRow, line.Changed, conflict = next, next.Date, nil
		case line.Status != reconcile.LinePending && next.Status == reconcile.LinePending:
		case next.Status != line.Status || !sameMovement(next, line.LineRow):
			conflict = next
		case next.PayoutID != "" && next.PayoutID != line.PayoutID: // put in a batch since
			line.LineRow = next
		}
		line.Last = sightings[i].Date
	}
	if conflict != nil {
		e.Conflict = [2]*reconcile.LineRow{line.LineRow, conflict}
	} else if len(sightings) > 1 {
		e.doubtBookings(sightings)
	}
	e.Lines = append(e.Lines, line)
}

// doubtBookings makes a conflict of an id that the bank gives as two bookings.
// A statement lists all of a day's bookings, so it outranks the advices.
func (e *Evidence) doubtBookings(sightings []reconcile.LineRow) {
	var first, other *reconcile.LineRow
	for i := range sightings {
		switch next := &sightings[i]; {
		case next.Booking == 0:
		case first == nil || next.Booking.Final() && !first.Booking.Final():
			first, other = next, nil
		case next.Booking.Final() == first.Booking.Final() && next.Booking != first.Booking:
			other = next
		}
	}
	if other != nil {
		e.Conflict = [2]*reconcile.LineRow{first, other}
	}
}

// countNameless counts equal rows: separate lines within a file, repeats across files.
func (e *Evidence) countNameless(sightings []reconcile.LineRow) {
	lines, inFile := 0, 0
	for i := range sightings {
		if i > 0 && sightings[i].File != sightings[i-1].File {
			inFile = 0
		}
		if inFile++; inFile > lines {
			lines, e.Lines = inFile, append(e.Lines, counted(&sightings[i]))
		} else if sightings[i].Status == reconcile.LineSettled {
			e.droppedRepeat = true
		}
	}
}

// supersedeNameless drops each pending line that has no id once a settled or
// declined line for the same movement has come. However often it was repeated
// meanwhile, a pending line with no id is taken to be one line.
func (e *Evidence) supersedeNameless() {
	type movement struct {
		source uint8
		kind   reconcile.LineType
		amount reconcile.Money
	}
	ended := map[movement]reconcile.Date{}
	for _, l := range e.Lines {
		if m := (movement{l.Source, l.Type, l.Amount}); l.Status != reconcile.LinePending {
			ended[m] = max(ended[m], l.Last)
		}
	}
	e.Lines = slices.DeleteFunc(e.Lines, func(l CountedLine) bool {
		return l.ID == "" && l.Status == reconcile.LinePending && ended[movement{l.Source, l.Type, l.Amount}] >= l.First
	})
}

// nameOf says which line is meant, however the files that show it were split or repeated.
func (r *Rail) nameOf(l CountedLine) string {
	source := r.Name + "/" + r.History.Sources[l.Source].Name
	if l.ID == "" {
		return fmt.Sprintf("a line of %s on %s", source, l.First)
	}
	return fmt.Sprintf("line %s of %s on %s", l.ID, source, l.First)
}
