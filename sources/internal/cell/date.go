package cell

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// DateFormat is what a file's dates leave unsaid. The zero value says nothing.
type DateFormat uint8

// The orders of day, month and year, and counts from 1970.
const (
	DayFirst DateFormat = iota + 1
	MonthFirst
	YearFirst
	UnixSeconds
	UnixMilliseconds
)

// ParseDateFormat reads the `date_format` setting, such as DD/MM/YYYY HH:mm.
// Only the order matters, since separators and clocks explain themselves.
func ParseDateFormat(text string) (DateFormat, error) {
	var order []rune
	for _, letter := range strings.ToUpper(text) {
		if strings.ContainsRune("DMY", letter) && !strings.ContainsRune(string(order), letter) {
			order = append(order, letter)
		}
	}
	format, ok := map[string]DateFormat{"DMY": DayFirst, "MDY": MonthFirst, "YMD": YearFirst}[string(order)]
	if !ok {
		format, ok = map[string]DateFormat{"": 0, "unix": UnixSeconds, "unix_ms": UnixMilliseconds}[text]
	}
	if !ok {
		return 0, fmt.Errorf("%q is not DD/MM/YYYY, MM/DD/YYYY, YYYY-MM-DD, unix or unix_ms", text)
	}
	return format, nil
}

var (
	errNotADate  = errors.New("is not a date, or does not fit `date_format`")
	errDateOrder = errors.New("could be read in more than one order: set `date_format`, such as DD/MM/YYYY or MM/DD/YYYY")
)

// The years that a date may have. A year outside them is a misreading.
const firstYear, lastYear = 1971, 2199

// readDate returns the date that starts text, as seconds from 1970, and the rest.
func (t *Times) readDate(text string) (midnight int64, rest string, err error) {
	parts, separator, rest := t.splitDate(text)
	order := t.Format
	named := monthNumber(parts[0]) + monthNumber(parts[1])
	switch {
	case parts[2] == "":
		return 0, "", errNotADate
	case len(parts[0]) == 4 && named == monthNumber(parts[1]):
		order = YearFirst
	case monthNumber(parts[0]) > 0:
		order = MonthFirst
	case named > 0 && order != YearFirst:
		order = DayFirst
	case order == 0:
		if order, err = t.impliedOrder(parts, separator); err != nil {
			return 0, "", err
		}
	}
	dayText, monthText, yearText := parts[0], parts[1], parts[2]
	switch order {
	case MonthFirst:
		dayText, monthText = monthText, dayText
	case YearFirst:
		dayText, yearText = yearText, dayText
	}
	day, month, year := number(dayText), max(number(monthText), monthNumber(monthText)), number(yearText)
	if len(yearText) == 2 && year >= 0 {
		year += 2000
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if year < firstYear || year > lastYear || date.Day() != day || int(date.Month()) != month {
		return 0, "", errNotADate
	}
	return date.Unix(), rest, nil
}

// impliedOrder settles the order of a numeric date that ends in its year, from
// the date itself or from an earlier one in the file.
func (t *Times) impliedOrder(parts [3]string, separator byte) (DateFormat, error) {
	first, second := number(parts[0]), number(parts[1])
	order := t.seenOrder
	switch {
	case separator == '.': // no country writes the month first with points
		return DayFirst, nil
	case len(parts[2]) != 4:
		return 0, errDateOrder
	case first == second:
		return DayFirst, nil
	case first > 12:
		order = DayFirst
	case second > 12:
		order = MonthFirst
	}
	if order == 0 || t.seenOrder != 0 && order != t.seenOrder {
		return 0, errDateOrder
	}
	t.seenOrder = order
	return order, nil
}

// splitDate cuts the three parts of a date from the start of text.
func (t *Times) splitDate(text string) (parts [3]string, separator byte, rest string) {
	switch run := leading(text, isDigit); {
	case len(run) == 6 || len(run) == 12:
		return [3]string{run[:2], run[2:4], run[4:6]}, 0, text[6:]
	case len(run) != 8 && len(run) != 14:
	case t.Format == DayFirst || t.Format == MonthFirst:
		return [3]string{run[:2], run[2:4], run[4:8]}, 0, text[8:]
	default:
		return [3]string{run[:4], run[4:6], run[6:8]}, 0, text[8:]
	}
	if word := leading(text, isLetter); len(word) >= 3 && monthNumber(word) == 0 { // a day of the week
		text = strings.TrimLeft(text[len(word):], ", ")
	}
	for i := range parts {
		if parts[i] = leading(text, isDigit); parts[i] == "" {
			parts[i] = leading(text, isLetter)
		}
		text = text[len(parts[i]):]
		if i < 2 && text != "" {
			separator, text = text[0], strings.TrimLeft(text, "-/., ")
		}
	}
	return parts, separator, text
}

// monthNumber returns the month of an English name or its start, or zero.
func monthNumber(word string) int {
	if len(word) < 3 || isDigit(word[0]) {
		return 0
	}
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return int(month)
		}
	}
	return 0
}

func isDigit(b byte) bool  { return b-'0' <= 9 }
func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }

func leading(text string, wanted func(byte) bool) string {
	i := 0
	for i < len(text) && wanted(text[i]) {
		i++
	}
	return text[:i]
}

// number returns the value of one to four digits, or -1.
func number(digits string) int {
	if digits == "" || len(digits) > 4 {
		return -1
	}
	value := 0
	for i := range len(digits) {
		if !isDigit(digits[i]) {
			return -1
		}
		value = value*10 + int(digits[i]-'0')
	}
	return value
}
