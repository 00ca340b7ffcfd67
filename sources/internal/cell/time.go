package cell

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"reconcile/reconcile"
)

const hour, day = 3600, 24 * 3600

// Times reads one file's times. Neighbouring rows mostly share their date and
// zone, so it remembers how it read the last of each.
type Times struct {
	Format DateFormat
	Zone   *time.Location // of times that name none

	seenOrder DateFormat // proved by an earlier date

	dateText string // with the separator that follows it
	midnight int64

	zoneText   string
	zoneOffset int64

	// Zone keeps localOffset while its clocks show from localFrom to localUntil.
	localFrom, localUntil, localOffset int64
}

var errNotATime = errors.New("has a time of day that cannot be read")

// Parse reads a trimmed date, with or without a time of day and a zone.
func (t *Times) Parse(text string) (reconcile.Instant, error) {
	seconds, err := t.parse(text)
	if err != nil {
		return 0, fmt.Errorf("%s %w", reconcile.Quote(text), err)
	}
	return reconcile.Instant(seconds), nil
}

func (t *Times) parse(text string) (int64, error) {
	rest, sameDate := strings.CutPrefix(text, t.dateText)
	if !sameDate || t.dateText == "" || rest == "" || !isDigit(rest[0]) {
		if seconds, ok := t.unixTime(text); ok {
			return seconds, nil
		}
		midnight, afterDate, err := t.readDate(text)
		if err != nil {
			return 0, err
		}
		t.midnight, t.dateText = midnight, ""
		if rest = strings.TrimLeft(afterDate, "Tt, "); len(rest) < len(afterDate) && rest != "" {
			t.dateText = strings.Clone(text[:len(text)-len(rest)])
		}
	}
	clock, zone := readClock(rest)
	if clock < 0 {
		return 0, errNotATime
	}
	shown := t.midnight + int64(clock)
	switch zone {
	case "":
		return t.local(shown), nil
	case t.zoneText:
		return shown - t.zoneOffset, nil
	}
	name := strings.TrimSpace(zone)
	if offset, ok := readOffset(name); ok {
		t.zoneText, t.zoneOffset = strings.Clone(zone), offset
		return shown - offset, nil
	}
	// IST and CST each name several zones, so they count only as the zone's own name.
	seconds := t.local(shown)
	if own, _ := time.Unix(seconds, 0).In(t.Zone).Zone(); own != name {
		return 0, errors.New("ends in a zone that is unknown or ambiguous: set `timezone` to the one that it stands for")
	}
	return seconds, nil
}

// unixTime reads a count from 1970. Ten or thirteen digits can be nothing else.
func (t *Times) unixTime(text string) (seconds int64, ok bool) {
	whole, fraction, _ := strings.Cut(text, ".")
	format := t.Format
	switch {
	case leading(whole, isDigit) != whole || leading(fraction, isDigit) != fraction:
		return 0, false
	case format == 0 && len(whole) == 10 && whole[0] == '1':
		format = UnixSeconds
	case format == 0 && len(whole) == 13:
		format = UnixMilliseconds
	case format < UnixSeconds:
		return 0, false
	}
	seconds, err := strconv.ParseInt(whole, 10, 64)
	if format == UnixMilliseconds {
		seconds /= 1000
	}
	const year = 365.25 * day
	return seconds, err == nil && seconds >= (firstYear-1970)*year && seconds < (lastYear-1969)*year
}

// readClock returns the seconds from midnight that start text, or -1, and the rest.
func readClock(text string) (seconds int, rest string) {
	var h, m, s int
	if len(text) >= 8 && text[2] == ':' && text[5] == ':' {
		h, m, s, rest = twoDigits(text), twoDigits(text[3:]), twoDigits(text[6:]), text[8:]
	} else {
		h, m, s, rest = readShortClock(text)
	}
	if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',' || rest[0] == ':') && isDigit(rest[1]) {
		rest = rest[1+len(leading(rest[1:], isDigit)):]
	}
	if rest != "" && rest[0] != '+' {
		half := strings.TrimLeft(rest, " \u202f")
		if word := leading(half, isLetter); len(word) == 2 && word[1]|0x20 == 'm' && h >= 1 && h <= 12 {
			switch word[0] | 0x20 {
			case 'a':
				h, rest = h%12, half[2:]
			case 'p':
				h, rest = h%12+12, half[2:]
			}
		}
	}
	if uint(h) > 23 || uint(m) > 59 || uint(s) > 60 {
		return -1, ""
	}
	return h*hour + m*60 + s, rest
}

func twoDigits(text string) int {
	if !isDigit(text[0]) || !isDigit(text[1]) {
		return -1
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

// readShortClock reads 9:05, 9:05:30, 09.05.30, 090530 or no time at all.
func readShortClock(text string) (h, m, s int, rest string) {
	text = strings.TrimLeft(text, " ")
	run := leading(text, isDigit)
	switch len(run) {
	case 0:
		return 0, 0, 0, text
	case 6:
		return number(run[:2]), number(run[2:4]), number(run[4:]), text[6:]
	}
	h, m, rest = number(run), -1, text[len(run):]
	for _, part := range []*int{&m, &s} {
		if len(rest) >= 3 && (rest[0] == ':' || rest[0] == '.') {
			*part, rest = twoDigits(rest[1:]), rest[3:]
		}
	}
	return h, m, s, rest
}

// offsetHours holds the abbreviations that payment files use for one zone only.
var offsetHours = map[string]int64{
	"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
	"WAT": 1, "SAST": 2, "EAT": 3, "SGT": 8, "HKT": 8, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
	"BRT": -3, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}

// readOffset reads Z, CET, +05:30, -0800, +01 or GMT+0600, as seconds east.
func readOffset(text string) (seconds int64, ok bool) {
	if hours, ok := offsetHours[strings.ToUpper(text)]; ok {
		return hours * hour, true
	}
	text = strings.TrimPrefix(strings.TrimPrefix(text, "GMT"), "UTC")
	if text == "" || text[0] != '+' && text[0] != '-' {
		return 0, false
	}
	hours, minutes, parted := strings.Cut(text[1:], ":")
	if !parted {
		if minutes = "00"; len(hours) == 4 {
			hours, minutes = hours[:2], hours[2:]
		}
	}
	h, m := number(hours), number(minutes)
	if seconds = int64(h*hour + m*60); text[0] == '-' {
		seconds = -seconds
	}
	return seconds, uint(h) <= 14 && uint(m) <= 59 && len(minutes) == 2
}

// local returns the moment when the zone's clocks show a time, given as if in UTC.
func (t *Times) local(shown int64) int64 {
	if shown >= t.localFrom && shown < t.localUntil {
		return shown - t.localOffset
	}
	moment := time.Date(1970, time.January, 1+int(shown/day), 0, 0, int(shown%day), 0, t.Zone)
	if date := reconcile.Date(shown / day); reconcile.DateOf(moment) < date {
		return date.At(0, t.Zone).Unix() // clocks skipped midnight
	}
	_, offset := moment.Zone()
	from, until := moment.ZoneBounds()
	// Keep clear of a change of clocks, where a time is skipped or shown twice.
	const margin = 3 * hour
	t.localOffset = int64(offset)
	t.localFrom, t.localUntil = from.Unix()+t.localOffset+margin, until.Unix()+t.localOffset-margin
	if until.IsZero() {
		t.localUntil = math.MaxInt64
	}
	return moment.Unix()
}
