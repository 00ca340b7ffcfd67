package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reconcile/reconcile"
)

// vocabulary turns a table's words into values. A copy serves one file.
type vocabulary[V any] struct {
	setting  string
	hint     string
	exact    map[string]V
	patterns []meaning[V] // in order of precedence
	recent   []meaning[V] // as the file spells them, to spare the folding
}

type meaning[V any] struct {
	word  string
	value V
}

// newVocabulary knows our words, and theirs as a setting translates them.
func newVocabulary[V any](setting string, ours map[string]V, theirs map[string]string) (vocabulary[V], error) {
	v := vocabulary[V]{setting: setting, exact: map[string]V{}}
	var plain []string
	for _, word := range slices.Sorted(maps.Keys(ours)) {
		v.exact[foldWord(word)] = ours[word]
		if !strings.Contains(word, "/") {
			plain = append(plain, word)
		}
	}
	v.hint = strings.Join(plain, ", ")
	told := map[string]string{}
	for _, word := range slices.Sorted(maps.Keys(theirs)) {
		value, ok := ours[theirs[word]]
		if !ok {
			return v, fmt.Errorf("%s: %q, given for %q, is not one of our words: %s", setting, theirs[word], word, v.hint)
		}
		folded := foldWord(word)
		if earlier, ok := told[folded]; ok && earlier != theirs[word] {
			return v, fmt.Errorf("%s: %q is given two meanings", setting, word)
		}
		told[folded] = theirs[word]
		if strings.HasPrefix(word, "*") || strings.HasSuffix(word, "*") {
			v.patterns = append(v.patterns, meaning[V]{folded, value})
		} else {
			v.exact[folded] = value
		}
	}
	// The start of a cell is the provider's, whereas its end may be a payer's text.
	rank := func(m meaning[V]) int {
		if m.word[0] == '*' {
			return reconcile.MaxIdentifier - len(m.word)
		}
		return -len(m.word)
	}
	slices.SortStableFunc(v.patterns, func(a, b meaning[V]) int { return cmp.Compare(rank(a), rank(b)) })
	return v, nil
}

var wordJoiners = strings.NewReplacer("_", " ", "-", " ")

func foldWord(word string) string {
	if word == "-" {
		return word
	}
	return strings.Join(strings.Fields(strings.ToLower(wordJoiners.Replace(word))), " ")
}

func (v *vocabulary[V]) find(word string) (value V, ok bool) {
	for i := range v.recent {
		if v.recent[i].word == word {
			return v.recent[i].value, true
		}
	}
	folded := foldWord(word)
	if value, ok = v.exact[folded]; !ok {
		at := slices.IndexFunc(v.patterns, func(m meaning[V]) bool { return fits(folded, m.word) })
		if at < 0 {
			return value, false
		}
		value = v.patterns[at].value
	}
	if len(v.recent) < 16 {
		v.recent = append(v.recent, meaning[V]{strings.Clone(word), value})
	}
	return value, true
}

func fits(word, pattern string) bool {
	pattern, anyStart := strings.CutPrefix(pattern, "*")
	pattern, anyEnd := strings.CutSuffix(pattern, "*")
	switch {
	case anyStart && anyEnd:
		return strings.Contains(word, pattern)
	case anyStart:
		return strings.HasSuffix(word, pattern)
	}
	return strings.HasPrefix(word, pattern)
}

// read returns the meaning of a field's word in the current row.
func (v *vocabulary[V]) read(r *row, f *field) V {
	word := r.text(f)
	value, ok := v.find(word)
	if !ok {
		r.fail(f, fmt.Errorf("%s is not a known word: under `%s`, say which it means of %s", reconcile.Quote(word), v.setting, v.hint))
	}
	return value
}

// wordsOf names each value by its String method.
func wordsOf[V fmt.Stringer](values ...V) map[string]V {
	words := map[string]V{}
	for _, value := range values {
		words[value.String()] = value
	}
	return words
}
