package reconcile

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func manual(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../docs/decisions.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheManualHasJustTheseTransitions(t *testing.T) {
	_, table, _ := strings.Cut(manual(t), "| Event | By | From | To |\n|---|---|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	var got, want []string
	for row := range strings.SplitSeq(strings.ReplaceAll(table, "`", ""), "\n") {
		cells := regexp.MustCompile(` *\| *`).Split(row, -1)
		if len(cells) != 6 {
			t.Fatalf("%q is no row of the table", row)
		}
		got = append(got, fmt.Sprint(cells[1], " ", strings.Split(strings.Replace(cells[3], "new", "", 1), ", "), " ", cells[4]))
	}
	for _, transition := range Transitions {
		want = append(want, fmt.Sprint(transition.Event, " ", transition.From, " ", transition.To))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the manual has\n%s\nand the program\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestTheManualHasEveryCode(t *testing.T) {
	for _, code := range Codes() {
		if !strings.Contains(manual(t), "| `"+string(code)+"` |") {
			t.Errorf("%s is in no table", code)
		}
	}
}

func TestOnlyEventsMoveAnAction(t *testing.T) {
	stored := Action{State: Held}
	a := stored
	if err := a.Apply(Event{Kind: Claim}); err == nil || a != stored {
		t.Errorf("a held action was claimed: %+v", a)
	}
	for _, kind := range []EventKind{Approve, Claim} {
		if err := a.Apply(Event{Kind: kind, Actor: "ops"}); err != nil {
			t.Fatal(err)
		}
	}
	if move, err := a.MoveSince(&stored); err != nil || move.Kind != Claim || move.To != Sending || !a.WasReleased {
		t.Errorf("got %+v, %v", move, err)
	}
	a.State = Done
	if _, err := a.MoveSince(&stored); err == nil {
		t.Error("a state that was assigned passed for a move")
	}
}
