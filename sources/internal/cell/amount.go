// Package cell reads amounts and times in the many spellings that tables use.
// It refuses a spelling that could mean two things, and names the setting that
// settles it.
package cell

import (
	"fmt"
	"strings"
	"unicode"

	"reconcile/reconcile"
)

// Units is what an amount counts.
type Units uint8

// Hundredths are of the major unit, whatever the currency's own decimals.
const (
	Major Units = iota
	Minor
	Hundredths
)

// Amounts reads one file's amounts, which must all use one decimal mark.
type Amounts struct {
	Units Units
	// Mark is the decimal mark, '.' or ',', if a setting gives it.
	Mark byte
	// PointLikely says that 1.500 has a decimal point, as in comma-separated files.
	PointLikely bool

	seen byte // the mark of earlier amounts
}

var powersOfTen = [...]int64{1, 10, 100, 1000, 10000}

// Parse returns a trimmed amount in the currency's minor units.
func (a *Amounts) Parse(text string, currency reconcile.Currency) (int64, error) {
	if a.Units == Major {
		return a.parse(text, currency, currency.Decimals())
	}
	// Even 100.00 is refused: it is far likelier to be major units than minor.
	if cut := strings.LastIndexAny(text, ".,"); cut >= 0 && (len(text)-cut != len(",000") || text[cut] == a.Mark) {
		return 0, fmt.Errorf("%s has decimals, but `amount_units` calls for a whole number", reconcile.Quote(text))
	}
	count, err := a.parse(text, currency, 0)
	if err != nil || a.Units == Minor {
		return count, err
	}
	scaled := count * powersOfTen[currency.Decimals()]
	if limit := int64(reconcile.MaxMinor); max(count, -count) > limit/100 || scaled%100 != 0 {
		return 0, fmt.Errorf("%s hundredths is not an amount of %s", reconcile.Quote(text), currency)
	}
	return scaled / 100, nil
}

// parse reads the usual spelling itself: digits, and one or two more after the file's mark.
func (a *Amounts) parse(text string, currency reconcile.Currency, decimals int) (int64, error) {
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || len(digits) > 11 {
		return a.parseSpelledOut(text, currency, decimals)
	}
	var minor int64
	shown := 0
	for i := range len(digits) {
		if digit := digits[i] - '0'; digit <= 9 {
			minor = minor*10 + int64(digit)
			continue
		}
		after := len(digits) - i - 1
		if digits[i] != a.seen || a.seen == 0 || shown != 0 || after == 0 || after > min(decimals, 2) {
			return a.parseSpelledOut(text, currency, decimals)
		}
		shown = after
	}
	if len(digits) < len(text) {
		minor = -minor
	}
	return minor * powersOfTen[decimals-shown], nil
}

func (a *Amounts) parseSpelledOut(text string, currency reconcile.Currency, decimals int) (int64, error) {
	number, negative := bare(text, currency)
	if strings.ContainsFunc(number, func(r rune) bool { return (r < '0' || r > '9') && !isSeparator(r) }) ||
		!strings.ContainsAny(number, "0123456789") {
		return 0, fmt.Errorf("%s is not an amount of %s", reconcile.Quote(text), currency)
	}
	mark, sure := a.markOf(number, decimals)
	if !sure {
		return 0, fmt.Errorf("%s could have decimals or thousands: set `decimal_mark` to \".\" or \",\"", reconcile.Quote(text))
	}
	whole, fraction := number, ""
	if mark != 0 {
		if a.seen != 0 && a.seen != mark {
			return 0, fmt.Errorf("%s does not use the `decimal_mark` %q of earlier amounts", reconcile.Quote(text), a.seen)
		}
		a.seen = mark
		if cut := strings.IndexByte(number, mark); cut >= 0 {
			whole, fraction = number[:cut], number[cut+1:]
		}
	}
	whole, grouped := ungroup(whole)
	if !grouped || strings.ContainsFunc(fraction, isSeparator) {
		return 0, fmt.Errorf("%s has its separators in the wrong places: check it, and `decimal_mark`", reconcile.Quote(text))
	}
	minor, err := reconcile.ParseMinor(whole+"."+fraction, decimals)
	if negative {
		minor = -minor
	}
	return minor, err
}

// markOf returns the decimal mark that a number implies, or zero if it implies none.
func (a *Amounts) markOf(number string, decimals int) (mark byte, sure bool) {
	last := strings.LastIndexAny(number, ".,")
	if a.Mark != 0 || last < 0 {
		return a.Mark, true
	}
	mark = number[last]
	switch {
	case strings.IndexByte(number, mark) < last: // only a thousands separator repeats
		return '.' + ',' - mark, true
	case len(number)-last != len(",000") || last == 0 || last > 3 || number[0] == '0':
		return mark, true
	case mark == ',':
		return mark, decimals == 3 && a.seen == mark
	}
	return mark, a.Units == Major && (a.PointLikely || a.seen == mark || decimals == 3)
}

// symbols lists the currencies that write each symbol.
var symbols = map[string]string{
	"€": "EUR", "£": "GBP EGP FKP GIP SHP", "¥": "JPY CNY CNH", "￥": "JPY CNY CNH", "₹": "INR", "৳": "BDT",
	"₦": "NGN", "₱": "PHP", "₩": "KRW", "R$": "BRL", "Rs": "INR LKR NPR PKR", "Rs.": "INR LKR NPR PKR",
	"Ksh": "KES", "KSh": "KES", "Tk": "BDT",
	"$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU BRL",
}

// bare strips an amount of its sign and of its own currency's code or symbol.
func bare(text string, currency reconcile.Currency) (number string, negative bool) {
	number = withoutUnit(text, currency)
	for _, sign := range [...]struct{ before, after string }{{"-", ""}, {"−", ""}, {"(", ")"}, {"", "-"}, {"+", ""}} {
		if rest, ok := strings.CutPrefix(number, sign.before); ok && strings.HasSuffix(rest, sign.after) {
			return withoutUnit(strings.TrimSuffix(rest, sign.after), currency), sign.before != "+"
		}
	}
	return number, false
}

func withoutUnit(text string, currency reconcile.Currency) string {
	isUnit := func(unit string) bool {
		unit = strings.TrimSpace(unit)
		return unit != "" && (strings.EqualFold(unit, currency.String()) || strings.Contains(symbols[unit], currency.String()))
	}
	const numeric = "0123456789-−+()"
	start := strings.IndexAny(text, numeric)
	if start > 0 && strings.ContainsAny(text[start-1:start], ".,") && !isUnit(text[:start]) {
		start-- // the decimal mark of $.50
	}
	if start > 0 && isUnit(text[:start]) {
		text = text[start:]
	} else if rest := strings.TrimRightFunc(text, func(r rune) bool { return !strings.ContainsRune(numeric, r) }); isUnit(text[len(rest):]) {
		text = rest
	}
	return strings.TrimSpace(text)
}

func isSeparator(r rune) bool {
	return r == '.' || r == ',' || r == '\'' || r == '’' || unicode.Is(unicode.Zs, r)
}

// ungroup removes thousands separators, which must make groups of three or,
// as in India, groups of two before a last one of three.
func ungroup(whole string) (digits string, ok bool) {
	cut := strings.IndexFunc(whole, isSeparator)
	if cut < 0 {
		return whole, true
	}
	groups := strings.Split(whole, string([]rune(whole[cut:])[0]))
	last, size := len(groups)-1, len(groups[1])
	for _, group := range groups[1:last] {
		if len(group) != size {
			return "", false
		}
	}
	digits = strings.Join(groups, "")
	return digits, cut > 0 && cut <= size && whole[0] != '0' && (size == 2 || size == 3) && len(groups[last]) == 3 &&
		!strings.ContainsFunc(digits, isSeparator)
}
