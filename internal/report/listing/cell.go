package listing

import (
	"strings"
	"unicode"
)

// Cell keeps a spreadsheet from running text as a formula, by putting an
// apostrophe before it. A plain negative number stays a number.
func Cell(text string) string {
	if text == "" || text[0] >= '0' && text[0] != '=' && text[0] != '@' {
		return text
	}
	start := strings.TrimLeft(text, " ")
	if start == "" || !strings.ContainsRune("=+-@\t\r\n", rune(start[0])) {
		return text
	}
	if text[0] == '-' && len(text) > 1 && strings.Trim(text[1:], "0123456789.") == "" {
		return text
	}
	return "'" + text
}

// Printable replaces control characters, which could drive a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
