package world

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gocarina/gocsv"
)

// Verdict is what one reference calls for.
type Verdict struct {
	Reference string `csv:"reference"`
	Rail      string `csv:"-"` // empty for a key that no witness shows
	Finding   string `csv:"finding"`
	Kind      string `csv:"kind"`  // of its action, if it has one
	State     string `csv:"state"` // "ready" or "held", if it has an action
	Amount    string `csv:"amount"`
}

// Truth lists every reference that has a mismatch or an action as of
// [World.LastDate], if nobody has acted. It assumes that no file is Wrong and
// that the brake never trips: keep Faults under 0.05, or under 100 a night.
func (w World) Truth() (verdicts []Verdict) {
	rails := w.RailNames()
	for p := range w.created(0, w.Days-1) {
		if p.finding == "" || p.retried && !p.isRetry() {
			continue
		}
		v := Verdict{Reference: string(p.appendReference(nil)), Finding: p.finding, Kind: p.action}
		if len(p.moves) > 0 {
			p.paise = p.amountOf(p.moves[0])
		}
		if p.status != "" || len(p.moves) > 0 {
			v.Rail, v.Amount = rails[p.rail], string(appendAmount(nil, p.paise))
		}
		if p.held {
			v.State = "held"
		} else if p.action != "" {
			v.State = "ready"
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// CheckActions compares a listing of every action, as `actions list --csv`
// prints it, with [World.Truth]. Cancelled actions do not count.
func (w World) CheckActions(listing io.Reader) error {
	var listed []Verdict
	if err := gocsv.Unmarshal(listing, &listed); err != nil {
		return fmt.Errorf("reading the actions: %w", err)
	}
	surplus := map[Verdict]int{}
	for _, v := range listed {
		if v.State != "cancelled" {
			surplus[v]++
		}
	}
	for _, v := range w.Truth() {
		if v.Rail = ""; v.Kind != "" {
			surplus[v]--
		}
	}
	maps.DeleteFunc(surplus, func(_ Verdict, count int) bool { return count == 0 })
	if len(surplus) == 0 {
		return nil
	}
	var lines []string
	for v, count := range surplus {
		lines = append(lines, fmt.Sprintf("%s %+d: %s %s %s for %s", v.Reference, count, v.State, v.Kind, v.Amount, v.Finding))
	}
	slices.Sort(lines)
	const shown = 10
	return fmt.Errorf("%d actions differ from the truth (+ is surplus, - is lacking):\n%s", len(lines), strings.Join(lines[:min(shown, len(lines))], "\n"))
}
