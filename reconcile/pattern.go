package reconcile

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// FilePattern is a glob in which {date}, or a spelling such as {date:DDMMYY},
// stands for the file's business date.
type FilePattern struct {
	text   string
	glob   string
	dates  *regexp.Regexp // captures each date; nil when there is none
	layout string         // of the dates, joined by spaces
}

var (
	datePlaceholder = regexp.MustCompile(`\{date(?::([^}]*))?\}`)
	globToken       = regexp.MustCompile(`\[\^?\]?[^\]]*\]|\\.|(?s:.)`)
	toLayout        = strings.NewReplacer("YYYY", "2006", "YY", "06", "MM", "01", "DD", "02")
	digit           = regexp.MustCompile(`\d`)
)

func layoutOf(placeholder string) string {
	if spelling := datePlaceholder.FindStringSubmatch(placeholder)[1]; spelling != "" {
		return toLayout.Replace(spelling)
	}
	return time.DateOnly
}

// ParseFilePattern checks a pattern.
func ParseFilePattern(text string) (FilePattern, error) {
	if text == "" {
		return FilePattern{}, errors.New("a file pattern is required")
	}
	p := FilePattern{text: filepath.Clean(text)}
	placeholders := datePlaceholder.FindAllString(p.text, -1)
	var expression string
	for i, literal := range datePlaceholder.Split(p.text, -1) {
		if strings.ContainsAny(literal, "{}") {
			return p, fmt.Errorf("%q: the only placeholder is {date}, or a spelling such as {date:YYYYMMDD}", text)
		}
		p.glob += literal
		expression += globToken.ReplaceAllStringFunc(literal, globTokenAsRegexp)
		if i < len(placeholders) {
			layout := layoutOf(placeholders[i])
			p.glob += digit.ReplaceAllString(layout, "[0-9]")
			expression += "(" + digit.ReplaceAllString(regexp.QuoteMeta(layout), `\d`) + ")"
			p.layout += layout + " "
		}
	}
	if _, err := filepath.Match(p.glob, ""); err != nil {
		return p, fmt.Errorf("%q: %w", text, err)
	}
	if len(placeholders) == 0 {
		return p, nil
	}
	var err error
	if p.dates, err = regexp.Compile("^" + expression + "$"); err != nil {
		return p, fmt.Errorf("%q: %w", text, err)
	}
	sample := time.Date(2031, time.November, 23, 0, 0, 0, 0, time.UTC)
	if back, err := time.Parse(p.layout, sample.Format(p.layout)); err != nil || !back.Equal(sample) {
		return p, fmt.Errorf("%q: the date needs a year (YYYY or YY), a month (MM) and a day (DD)", text)
	}
	return p, nil
}

func globTokenAsRegexp(token string) string {
	switch {
	case token == "*":
		return "[^/]*?"
	case token == "?":
		return "[^/]"
	case token[0] == '[':
		return token
	}
	return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
}

func (p FilePattern) String() string { return p.text }

// Dated reports whether a file's name gives its date.
func (p FilePattern) Dated() bool { return p.dates != nil }

// For returns the pattern of one date's files.
func (p FilePattern) For(date Date) string {
	return datePlaceholder.ReplaceAllStringFunc(p.text, func(placeholder string) string {
		return date.At(0, time.UTC).Format(layoutOf(placeholder))
	})
}

// Match is a file that fits a pattern.
type Match struct {
	Path string // as the pattern spells it
	Date Date   // zero if the pattern has none
}

var globSpecials = regexp.MustCompile(`[*?[\\]`)

// Find returns the files that fit, in order of path, of those that glob lists.
// A relative pattern starts at dir.
func (p FilePattern) Find(dir string, glob func(pattern string) ([]string, error)) ([]Match, error) {
	paths, err := glob(Resolve(globSpecials.ReplaceAllString(dir, `\$0`), p.glob))
	if err != nil {
		return nil, err
	}
	var matches []Match
	for _, path := range paths {
		if !filepath.IsAbs(p.glob) {
			if path, err = p.spelled(dir, path); err != nil {
				return nil, err
			}
		}
		if name := filepath.Base(path); strings.HasPrefix(name, "~$") || name[0] == '.' && filepath.Base(p.glob)[0] != '.' {
			continue // a spreadsheet's lock file, or a transfer's temporary file
		}
		if date, ok := p.dateOf(path); ok {
			matches = append(matches, Match{path, date})
		}
	}
	return matches, nil
}

// spelled makes path relative to dir, climbing as far as the pattern does.
func (p FilePattern) spelled(dir, path string) (string, error) {
	climb := ""
	for strings.HasPrefix(p.glob, climb+"../") {
		climb += "../"
	}
	below, err := filepath.Rel(filepath.Join(dir, climb), path)
	return climb + below, err
}

func (p FilePattern) dateOf(path string) (Date, bool) {
	if p.dates == nil {
		return 0, true
	}
	found := p.dates.FindStringSubmatch(path)
	if found == nil {
		return 0, false
	}
	t, err := time.Parse(p.layout, strings.Join(found[1:], " ")+" ")
	return DateOf(t), err == nil
}

// Resolve joins path to dir unless it is absolute.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
