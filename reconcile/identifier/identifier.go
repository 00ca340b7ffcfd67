// Package identifier cleans the references, ids and keys that files and ledgers hold.
package identifier

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"reconcile/reconcile"
)

// damaged matches what a spreadsheet leaves of a long number, and its error
// values. A bare 1E11 is left alone, since it is also a hexadecimal id.
var damaged = regexp.MustCompile(`^(\d([.,]\d+[eE]\+?|[eE]\+)\d{1,3}|#(#{2,}|N/A|REF!|VALUE!|NAME\?|NUM!|DIV/0!))$`)

// Clean trims an identifier, and refuses one that could not be matched or
// stored faithfully. Leading zeros stay. Empty text is not an error.
func Clean(text string) (string, error) {
	if isOrdinary(text) {
		return text, nil
	}
	text = strings.TrimFunc(text, isPadding)
	// Exports write ="007" to keep a spreadsheet from dropping the zeros.
	if len(text) >= 3 && strings.HasPrefix(text, `="`) && strings.HasSuffix(text, `"`) {
		text = strings.TrimFunc(text[2:len(text)-1], isPadding)
	}
	switch {
	case text == "":
		return "", nil
	case len(text) > reconcile.MaxIdentifier:
		return "", fmt.Errorf("%s is past the limit of %d bytes", reconcile.Quote(text), reconcile.MaxIdentifier)
	case strings.ContainsRune(text, utf8.RuneError):
		return "", fmt.Errorf("%s is not valid text: set `encoding` to the file's, such as windows-1252", reconcile.Quote(text))
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", fmt.Errorf("%s holds a control character", reconcile.Quote(text))
	}
	if err := Damage(text); err != nil {
		return "", err
	}
	return text, nil
}

// Damage returns an error if trimmed text is what a spreadsheet left of an identifier.
func Damage(text string) error {
	if text == "" || !mayBeDamaged(text) || !damaged.MatchString(text) {
		return nil
	}
	return fmt.Errorf("%s was damaged by a spreadsheet: use the file as it was sent, or format the column as text", reconcile.Quote(text))
}

// Optional is [Clean] for an identifier that may be absent: a placeholder such
// as NOTPROVIDED or NULL is none, so that two of them never match.
func Optional(text string) (string, error) {
	text, err := Clean(text)
	if IsPlaceholder(text) {
		return "", nil
	}
	return text, err
}

// Reference is [Optional] for a payment's reference. It is never rewritten, so
// two never become equal; but one that holds a typed card number is none.
func Reference(text string) (string, error) {
	if isOrdinary(text) && !IsPlaceholder(text) {
		return text, nil
	}
	text, err := Optional(text)
	if reconcile.HoldsCard(text) {
		return "", nil
	}
	return text, err
}

// IsPlaceholder reports whether trimmed text is a way of writing that there is no identifier.
func IsPlaceholder(text string) bool {
	switch len(text) {
	case 1, 2:
		return text == "-" || text == `\N`
	case 3:
		return strings.EqualFold(text, "N/A")
	case 4:
		return text[0]|0x20 == 'n' && strings.EqualFold(text, "NULL")
	case 6:
		return strings.EqualFold(text, "NONREF")
	case 11, 12:
		return strings.EqualFold(text, "NOTPROVIDED") || strings.EqualFold(text, "NOT PROVIDED")
	}
	return false
}

func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

func mayBeDamaged(text string) bool {
	return text[0] == '#' || len(text) > 3 && (text[1] == '.' || text[1] == ',' || text[2] == '+')
}

// isOrdinary reports whether text is visible ASCII that needs no closer look.
// Nearly every identifier is, so it is tested eight bytes at a time.
func isOrdinary(text string) bool {
	if text == "" || len(text) > reconcile.MaxIdentifier || text[0] == '=' || mayBeDamaged(text) {
		return false
	}
	if len(text) < 8 {
		for i := range len(text) {
			if text[i] <= ' ' || text[i] > '~' {
				return false
			}
		}
		return true
	}
	found := invisible(text[len(text)-8:])
	for ; len(text) > 8; text = text[8:] {
		found |= invisible(text)
	}
	return found == 0
}

// invisible is zero if the first eight bytes are all from '!' to '~'.
func invisible(s string) uint64 {
	const ones = 0x0101010101010101
	_ = s[7]
	w := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
	return ((w - '!'*ones) | (w + ones)) & (0x80 * ones)
}
