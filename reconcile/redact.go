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
