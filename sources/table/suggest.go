package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"reconcile/reconcile"
	"reconcile/sources/internal/cell"
)

const sampledRows = 1000

// Suggest drafts a mapping for a settlement file, as YAML. Where the file does
// not say, it writes a value in capitals that must be replaced before it works.
func Suggest(rows Rows) (yaml string, ok bool) {
	header, columns := likeliestHeader(rows)
	if header == nil {
		return "", false
	}
	samples := sample(rows, columns)
	var draft strings.Builder
	draft.WriteString("columns:\n")
	var taken []int
	for _, name := range lineSchema.fields() {
		at, found := columns[name]
		switch {
		case found && (strings.Contains(header[at], "*") || !utf8.ValidString(header[at])):
			fmt.Fprintf(&draft, "  %s: %d\n", name, at+1)
		case found:
			fmt.Fprintf(&draft, "  %s: %q\n", name, header[at])
		case name == "reference" || name == "amount" && len(samples["money_in"])+len(samples["money_out"]) == 0:
			fmt.Fprintf(&draft, "  %s: COLUMN\n", name)
		}
		if found {
			taken = append(taken, at)
		}
	}
	for at, title := range header {
		if title != "" && !slices.Contains(taken, at) && at < 60 {
			fmt.Fprintf(&draft, "  # unused: %s\n", reconcile.Quote(title))
		}
	}
	if _, found := columns["currency"]; !found {
		draft.WriteString("constants: {currency: CODE} # such as EUR\n")
	}
	suggestWords(&draft, samples)
	suggestSpellings(&draft, samples)
	return draft.String(), true
}

// likeliestHeader reads up to the first row in which two columns resemble ours.
func likeliestHeader(rows Rows) (header []string, columns map[string]int) {
	for range maxTitleRows + 1 {
		var best byte
		for _, delimiter := range []byte(delimiters) {
			cells, err := rows.peek(delimiter)
			if err != nil {
				return nil, nil
			}
			if guessed := guessColumns(cells); len(guessed) > max(len(columns), 1) {
				best, columns = delimiter, guessed
			}
		}
		if best != 0 {
			cells, _ := rows.peek(best) // it has just been read without fault
			for _, title := range cells {
				header = append(header, reconcile.MaskCards(trim(title)))
			}
			rows.SkipLine()
			return header, columns
		}
		rows.SkipLine()
	}
	return nil, nil
}

func guessColumns(header []string) map[string]int {
	names := make([]string, len(header))
	for i, title := range header {
		title, _, _ = strings.Cut(title, "(")
		names[i] = fold(title)
	}
	columns := map[string]int{}
	for _, field := range slices.Concat(lineSchema.required, lineSchema.optional, []string{"money_in", "money_out"}) {
		if _, found := columns["amount"]; found && strings.HasPrefix(field, "money") {
			continue
		}
		for _, name := range strings.Fields(fold(field) + " " + otherNames[field]) {
			if at := slices.Index(names, name); at >= 0 {
				columns[field], names[at] = at, ""
				break
			}
		}
	}
	return columns
}

// sample returns the distinct values of each field in the first rows.
func sample(rows Rows, columns map[string]int) map[string][]string {
	samples := map[string][]string{}
	for range sampledRows {
		cells, err := rows.Next()
		if err != nil {
			break
		}
		for name, at := range columns {
			if at < len(cells) && trim(cells[at]) != "" && !slices.Contains(samples[name], trim(cells[at])) {
				samples[name] = append(samples[name], trim(cells[at]))
			}
		}
	}
	return samples
}

// suggestWords lists the words that we do not know. It never guesses at them.
func suggestWords(draft *strings.Builder, samples map[string][]string) {
	words, _ := newLineWords(&plan{}) // an empty mapping has no faults
	unknownWords(draft, &words.types, samples["type"])
	unknownWords(draft, &words.statuses, samples["status"])
	unknownWords(draft, &words.directions, samples["direction"])
}

func unknownWords[V any](draft *strings.Builder, known *vocabulary[V], words []string) {
	words = slices.DeleteFunc(words, func(word string) bool { _, ok := known.find(word); return ok })
	if len(words) > 0 {
		fmt.Fprintf(draft, "%s: # each one of %s\n", known.setting, known.hint)
	}
	for _, word := range words[:min(len(words), 20)] {
		fmt.Fprintf(draft, "  %s: WORD\n", reconcile.Quote(word))
	}
}

// suggestSpellings adds the settings that the sampled amounts and dates call for.
func suggestSpellings(draft *strings.Builder, samples map[string][]string) {
	for _, amount := range slices.Concat(samples["amount"], samples["money_in"], samples["money_out"]) {
		if at := strings.LastIndexAny(amount, ".,"); at >= 0 && len(amount)-at <= len(".00") {
			fmt.Fprintf(draft, "decimal_mark: %s\n", strconv.Quote(amount[at:at+1]))
			break
		}
	}
	dates := samples["occurred_at"]
	fit := func(format cell.DateFormat) bool {
		times := cell.Times{Format: format, Zone: time.UTC}
		return !slices.ContainsFunc(dates, func(date string) bool { _, err := times.Parse(date); return err != nil })
	}
	switch day, month := fit(cell.DayFirst), fit(cell.MonthFirst); {
	case day && !month:
		draft.WriteString("date_format: DD/MM/YYYY\n")
	case month && !day:
		draft.WriteString("date_format: MM/DD/YYYY\n")
	case day && !fit(0):
		draft.WriteString("date_format: ORDER # DD/MM/YYYY or MM/DD/YYYY\n")
	}
}
