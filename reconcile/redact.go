package reconcile

import (
	"regexp"
	"strconv"
	"strings"
)

// digitRun is a stretch of digits, possibly grouped by single spaces or dashes.
var digitRun = regexp.MustCompile(`\d(?:[ -]?\d){12,}`)

// MaskCards hides all but the last four digits of whatever in free text could
// be a card number: 13 to 19 digits that pass the Luhn check.
func MaskCards(text string) string {
	return digitRun.ReplaceAllStringFunc(text, func(run string) string {
		masked := []byte(run)
		isDigit := func(i int) bool { return i >= 0 && i < len(run) && run[i] >= '0' && run[i] <= '9' }
		// A card may stand beside other numbers, so try every span of whole groups.
		for start := range len(run) {
			if !isDigit(start) || isDigit(start-1) {
				continue
			}
			var places []int
			for i := start; i < len(run) && len(places) < 19; i++ {
				if !isDigit(i) {
					continue
				}
				places = append(places, i)
				if len(places) >= 13 && !isDigit(i+1) && passesLuhn(run, places) {
					for _, place := range places[:len(places)-4] {
						masked[place] = '*'
					}
				}
			}
		}
		return string(masked)
	})
}

// cardShape is a number as the card schemes issue it, and as people write it.
var cardShape = regexp.MustCompile(`(?:^|\D)((?:[456]\d{3}|2[2-7]\d\d|35\d\d)(?:[ -]?\d{4}){3}|3[47]\d\d[ -]?\d{6}[ -]?\d{5}|[46]\d{18})\b`)

// labelledNumber is a reference such as "Order 4000123412341234".
var labelledNumber = regexp.MustCompile(`^\S+ +\S*\d{15}\S*$`)

var cardWord = regexp.MustCompile(`(?i)card|kart|carte|tarjeta|visa|master|amex|\b(cc|pan)\b`)

// HoldsCard reports whether a reference is text in which someone has typed a
// card number. Such a reference counts as none, wherever it is read: masking it
// would make different references equal. A number that stands alone, or after
// one word that does not speak of cards, is an id.
func HoldsCard(reference string) bool {
	if len(reference) < 16 || !strings.Contains(reference, " ") {
		return false
	}
	for _, match := range cardShape.FindAllStringSubmatch(reference, -1) {
		if MaskCards(match[1]) != match[1] {
			return !labelledNumber.MatchString(reference) || cardWord.MatchString(reference)
		}
	}
	return false
}

func passesLuhn(text string, places []int) bool {
	sum := 0
	for i, place := range places {
		digit := int(text[place] - '0')
		if (len(places)-i)%2 == 0 {
			digit = digit*2%10 + digit/5
		}
		sum += digit
	}
	return sum%10 == 0
}

// Quote makes a piece of input fit for an error message: card numbers masked,
// cut short, and quoted so that control characters show as escapes.
func Quote(text string) string {
	const shown, examined = 60, 200
	text = MaskCards(text[:min(len(text), examined)])
	if len(text) > shown {
		text = strings.ToValidUTF8(text[:shown], "") + "…"
	}
	return strconv.Quote(text)
}

// ShellWord quotes text for a command that someone may paste.
func ShellWord(text string) string {
	if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789-_./:") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
