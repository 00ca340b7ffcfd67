package page

import (
	"cmp"
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"reconcile/internal/report/figures"
	"reconcile/reconcile"
)

// total is a count with its money, a line for each currency.
type total struct{ figures.Total }

// Lines writes the amounts by currency.
func (t total) Lines() some[string] {
	var lines []string
	for _, currency := range slices.Sorted(maps.Keys(t.Amounts)) {
		lines = append(lines, figures.Amount(t.Amounts[currency], currency))
	}
	return first(amountsShown, lines)
}

// addMismatches counts them all, but like [reconcile.Summary.AtStake] takes no
// money from those whose money another mismatch has.
func (t *total) addMismatches(finding reconcile.Finding, figure reconcile.Figure, currency reconcile.Currency) {
	if only := (reconcile.Summary{Mismatches: []reconcile.MismatchTotal{{Finding: finding}}}); len(only.AtStake()) == 0 {
		currency = 0
	}
	t.Add(figure, currency)
}

type totals struct {
	Matched, Waiting, ForPerson total
	Ready                       int64
	ReadyByKind                 string
	ToReverse                   total // the other kinds move no money
}

func totalsOf(s *reconcile.Summary) (t totals) {
	for _, rail := range s.Rails {
		for _, c := range rail.Currencies {
			t.Matched.Add(c.Matched, c.Currency)
			t.Waiting.Add(c.Waiting, c.Currency)
		}
	}
	ready := figures.Groups[reconcile.ActionKind]{}
	for _, actions := range s.Actions {
		if actions.State != reconcile.Ready {
			continue
		}
		t.Ready += actions.Released.Count
		ready.Of(actions.Kind).Count += actions.Released.Count
		if actions.Kind == reconcile.Reverse {
			t.ToReverse.Add(actions.Released, actions.Currency)
		}
	}
	t.ReadyByKind = ready.String()
	for _, kind := range forPerson(s) {
		t.ForPerson.addMismatches(kind.Finding, kind.Figure, kind.Currency)
	}
	return t
}

// flow is where one rail's money in one currency went.
type flow struct {
	Rail  string
	State reconcile.RailProgress
	Brake bool
	reconcile.CurrencySummary
	InHand, Open reconcile.Figure // at stake: with an action under way, and left to a person
}

func flowsOf(s *reconcile.Summary) (flows []flow) {
	atStake := s.AtStake()
	for _, rail := range s.Rails {
		byCurrency := map[reconcile.Currency]*flow{}
		of := func(currency reconcile.Currency) *flow {
			if byCurrency[currency] == nil {
				byCurrency[currency] = &flow{Rail: rail.Name, State: rail.State, Brake: rail.Brake, CurrencySummary: reconcile.CurrencySummary{Currency: currency}}
			}
			return byCurrency[currency]
		}
		for _, c := range rail.Currencies {
			of(c.Currency).CurrencySummary = c
		}
		for _, kind := range atStake {
			if kind.Rail != rail.Name || kind.Currency == 0 {
				continue
			}
			sum := &of(kind.Currency).InHand
			if kind.Status == reconcile.Open {
				sum = &of(kind.Currency).Open
			}
			*sum = reconcile.Figure{Count: sum.Count + kind.Count, Amount: sum.Amount.Add(kind.Amount)}
		}
		if len(byCurrency) == 0 {
			of(0) // a rail with nothing to show still has its row
		}
		for _, currency := range slices.Sorted(maps.Keys(byCurrency)) {
			flows = append(flows, *byCurrency[currency])
		}
	}
	return flows
}

// part is a cell of a flow's row, and its slice of the row's bar.
type part struct {
	Class, Label string
	Currency     reconcile.Currency
	reconcile.Figure
	PerMille int64
}

// Parts shares out the flow's money. A net that is negative takes no room.
func (f flow) Parts() []part {
	parts := []part{{Class: "matched", Label: "Matched", Figure: f.Matched}, {Class: "waiting", Label: "Waiting", Figure: f.Waiting},
		{Class: "acting", Label: "Action under way", Figure: f.InHand}, {Class: "person", Label: "Needs a person", Figure: f.Open}}
	var whole decimal.Decimal
	for _, p := range parts {
		whole = whole.Add(decimal.Max(p.Amount, decimal.Zero))
	}
	for i := range parts {
		if parts[i].Currency = f.Currency; parts[i].Amount.IsPositive() {
			parts[i].PerMille = max(parts[i].Amount.Shift(3).DivRound(whole, 0).IntPart(), 1)
		}
	}
	return parts
}

// stage is the actions of one state and kind.
type stage struct {
	State reconcile.ActionState
	Kind  reconcile.ActionKind
	Total *total
}

func stagesOf(s *reconcile.Summary) (stages []stage) {
	for _, actions := range s.Actions {
		at := slices.IndexFunc(stages, func(st stage) bool { return st.State == actions.State && st.Kind == actions.Kind })
		if at < 0 {
			at, stages = len(stages), append(stages, stage{actions.State, actions.Kind, &total{}})
		}
		stages[at].Total.Add(actions.Figure, actions.Currency)
	}
	slices.SortFunc(stages, func(a, b stage) int {
		return cmp.Or(slices.Index(reconcile.ActionStates, a.State)-slices.Index(reconcile.ActionStates, b.State), cmp.Compare(a.Kind, b.Kind))
	})
	return stages
}

// source is what came in from one source under the date.
type source struct {
	Name        string
	Files, Rows int64
}

func sourcesOf(s *reconcile.Summary) []*source {
	byName, seen := map[string]*source{}, map[[2]string]bool{}
	for _, rail := range s.Rails {
		for _, file := range rail.Files {
			if name := [2]string{file.Source, file.Path}; !seen[name] { // every rail lists the ledger's files
				sum := cmp.Or(byName[file.Source], &source{Name: file.Source})
				sum.Files, sum.Rows = sum.Files+1, sum.Rows+file.Rows
				seen[name], byName[file.Source] = true, sum
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *source) int { return cmp.Compare(a.Name, b.Name) })
}
