// Package naive is a second engine, for tests. It has the same rules as the real one,
// but holds all facts in memory and decides everything again on every night. It has no
// archive, no index and no list of what is due, so it shows what those must not change.
package naive

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

// File is the version of a file that counts.
type File struct {
	Source, Path  string
	Date, TakenOn reconcile.Date
	Proof         reconcile.Proof
	Payments      []reconcile.Payment
	Keys          []reconcile.Key
	Lines         []reconcile.Line
}

// Engine is all that runs and people have decided.
type Engine struct {
	Settings   *reconcile.Settings
	Start      reconcile.Date
	Actions    []*reconcile.Action
	Mismatches []*reconcile.Mismatch
	Matches    []reconcile.ManualMatch
	Waivers    []reconcile.Waiver

	// What the last night made of the files.
	Cases map[reconcile.Place]*rules.Case
	Gaps  []reconcile.Gap
}

// Night decides as of a date, from every file that has come.
func (e *Engine) Night(asOf reconcile.Date, files []*File) {
	now := (asOf + 1).At(6, e.Settings.Zone)
	var rails []*rail
	var ruleRails []*rules.Rail
	var keys []rules.RailKeys
	for _, settings := range e.Settings.Rails {
		r := e.gather(settings, files, asOf, now)
		rails, ruleRails, keys = append(rails, r), append(ruleRails, r.Rail), append(keys, rules.RailKeys{Rail: r.Rail, Keys: r.keys})
	}
	ledgerKeys := rules.NewKeys(keys)
	keysAlone := &rail{Rail: rules.KeysAlone(e.Settings, ruleRails, asOf, now), facts: map[reconcile.MatchKey]*reconcile.Facts{}}
	for _, text := range ledgerKeys.WithoutPayment() {
		keysAlone.under(text)
	}

	e.Cases, e.Gaps = map[reconcile.Place]*rules.Case{}, nil
	var cases []*rules.Case
	for _, r := range rails {
		cases = append(cases, e.casesOf(r, ledgerKeys)...)
	}
	rules.Relate(cases)

	surroundings := rules.NewSurroundings(ruleRails, ledgerKeys)
	var outcomes []*rules.Outcome
	for _, r := range rails {
		e.Gaps = append(e.Gaps, r.gaps...)
		for _, c := range cases {
			if c.Rail == r.Rail && len(r.gaps) > 0 {
				surroundings.Observe(c, false)
			} else if c.Rail == r.Rail {
				outcomes = append(outcomes, e.decide(c, surroundings))
			}
		}
	}
	if len(e.Gaps) == 0 {
		for _, c := range e.casesOf(keysAlone, ledgerKeys) {
			outcomes = append(outcomes, e.decide(c, surroundings))
		}
	}
	for _, o := range outcomes {
		o.Release(surroundings)
		e.Actions, e.Mismatches = appendNew(e.Actions, o.Actions), appendNew(e.Mismatches, o.Mismatches)
	}
	for _, r := range rails {
		if len(r.gaps) == 0 {
			e.matchPayouts(r)
			r.StakeOnce(slices.DeleteFunc(slices.Clone(e.Mismatches), func(m *reconcile.Mismatch) bool {
				return m.Rail != r.Name || m.Finding != reconcile.UnreferencedLine || m.Closed()
			}))
		}
	}
	for _, a := range e.Actions {
		rules.DateRelease(a, asOf)
	}
}

func appendNew[Row any](all, some []*Row) []*Row {
	for _, row := range some {
		if !slices.Contains(all, row) {
			all = append(all, row)
		}
	}
	return all
}

// ActionsOn returns the actions that any rail has on a match key.
func (e *Engine) ActionsOn(key reconcile.MatchKey) []*reconcile.Action {
	return slices.DeleteFunc(slices.Clone(e.Actions), func(a *reconcile.Action) bool { return a.MatchKey != key })
}

// casesOf has a case for each match key that has facts, or ever had a mismatch.
func (e *Engine) casesOf(r *rail, keys *rules.Keys) (cases []*rules.Case) {
	for _, m := range e.Mismatches {
		if m.Rail == r.Name && !m.Finding.IsGap() && !slices.Contains(rules.PayoutFindings, m.Finding) {
			r.under(m.MatchKey)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(r.facts)) {
		c := &rules.Case{Rail: r.Rail, MatchKey: key, Facts: *r.facts[key], LedgerKeys: keys, LinkedAway: r.linkedAway[key]}
		c.Assemble()
		c.SetActions(e.ActionsOn(key))
		cases, e.Cases[c.Place()] = append(cases, c), c
	}
	return cases
}

func (e *Engine) decide(c *rules.Case, surroundings *rules.Surroundings) *rules.Outcome {
	stored := slices.DeleteFunc(slices.Clone(e.Mismatches), func(m *reconcile.Mismatch) bool { return m.Place() != c.Place() })
	verdict := rules.Decide(c)
	o := rules.Apply(c, &verdict, stored, func(*rules.Found) string { return "" })
	_, finished := o.NextDue(c, &verdict)
	surroundings.Count(o)
	surroundings.Observe(c, !finished)
	return o
}

func (e *Engine) matchPayouts(r *rail) {
	holds := map[*reconcile.Mismatch]bool{}
	for _, found := range r.MatchPayouts(r.batches(), r.credits) {
		found.Rail = r.Name
		found.ID = reconcile.MismatchID(found.Place(), found.Finding, 0, 0)
		at := slices.IndexFunc(e.Mismatches, func(m *reconcile.Mismatch) bool { return m.ID == found.ID })
		if at < 0 {
			at, e.Mismatches = len(e.Mismatches), append(e.Mismatches, &reconcile.Mismatch{})
		}
		rules.Renew(e.Mismatches[at], found.Mismatch, r.AsOf)
		holds[e.Mismatches[at]] = true
	}
	for _, m := range e.Mismatches {
		if m.Rail == r.Name && slices.Contains(rules.PayoutFindings, m.Finding) && !holds[m] {
			m.Status = reconcile.Fixed
		}
	}
}

// rail is all the facts of one rail.
type rail struct {
	*rules.Rail
	gaps       []reconcile.Gap
	facts      map[reconcile.MatchKey]*reconcile.Facts
	linkedAway map[reconcile.MatchKey]bool
	keys       []*rules.Key
	credits    []reconcile.LineRow
	references map[rules.BatchID]string
}

func (r *rail) under(key reconcile.MatchKey) *reconcile.Facts {
	r.facts[key] = cmp.Or(r.facts[key], &reconcile.Facts{})
	return r.facts[key]
}

func (e *Engine) gather(settings *reconcile.Rail, files []*File, asOf reconcile.Date, now time.Time) *rail {
	history := rules.History{Start: e.Start, Files: reconcile.Files{}, Waivers: e.Waivers, KeysSince: e.Start}
	for _, source := range settings.Sources {
		history.Sources = append(history.Sources, rules.KnownSource{Name: source.Name, Since: e.Start})
	}
	files = slices.SortedFunc(slices.Values(files), func(a, b *File) int { return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.Path, b.Path)) })
	for i, file := range files {
		version := reconcile.FileVersion(i + 1)
		history.Files[version] = &reconcile.File{Version: version, Source: file.Source, Path: file.Path, Date: file.Date,
			TakenOn: file.TakenOn, State: reconcile.FileTaken, Proof: file.Proof}
	}
	r := &rail{Rail: rules.NewRail(e.Settings, settings, history, asOf, now), facts: map[reconcile.MatchKey]*reconcile.Facts{},
		linkedAway: map[reconcile.MatchKey]bool{}, references: map[rules.BatchID]string{}}
	r.gaps = r.Gaps()
	r.gatherPayments(files)
	r.gatherKeys(files)
	for number, source := range settings.Sources {
		r.gatherLines(files, source, uint8(number))
	}
	for _, match := range e.Matches {
		if match.Rail == r.Name {
			matched, left := rules.SplitMatched(&match, r.under(match.From).Lines)
			r.under(match.From).Lines, r.linkedAway[match.From] = left, true
			r.under(match.To).Lines = append(r.under(match.To).Lines, matched...)
		}
	}
	return r
}
