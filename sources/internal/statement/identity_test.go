package statement

import (
	"math/rand/v2"
	"slices"
	"testing"

	"reconcile/reconcile"
)

func TestCounterCountsAsAMapDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var counts counter
	want := map[uint64]int{}
	for range 100_000 {
		hash := random.Uint64N(40_000) * 0x9e3779b97f4a7c15
		want[hash]++
		if got := counts.add(hash); got != want[hash] {
			t.Fatalf("hash %x counted %d times, want %d", hash, got, want[hash])
		}
	}
}

// A stored line that got another id when its file came again would be refunded.
func TestIDsNeverChange(t *testing.T) {
	var ids []string
	file := NewFile(Options{}, func(line *reconcile.Line) error {
		ids = append(ids, line.ID)
		return nil
	})
	if _, err := file.Select("de02 1234", 1); err != nil {
		t.Fatal(err)
	}
	euro, _ := reconcile.ParseCurrency("EUR")
	booked := Entry{Reference: "A-1", Amount: reconcile.Money{Minor: 1250, Currency: euro}, Day: 20514}
	pending, undated := booked, booked
	pending.Status, undated.Day = reconcile.LinePending, 0
	for _, entry := range []Entry{booked, pending, undated, booked} {
		if err := file.Emit(&entry, 0); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"2l6ssjugcgjxa", "", "", "2l6ssjugcgjxa-2"}; !slices.Equal(ids, want) {
		t.Errorf("got %q, want %q", ids, want)
	}
}

func TestIsAccount(t *testing.T) {
	for _, c := range []struct {
		stated, wanted string
		same           bool
	}{
		{"NL02TEST0123456789EUR", "NL02TEST0123456789", true},
		{"12345678/0001234567", "1234567", true},
		{"12345678/1234567", "12345678/1234567", true},
		{"TESTHUHB/77700/HUF", "77700", true},
		{"12345678/1234567", "234567", false},
		{"87654321/1234567", "12345678/1234567", false},
		{"NL02TEST0123456789USD", "NL02TEST0123456789EUR", false},
	} {
		if got := isAccount(c.stated, c.wanted); got != c.same {
			t.Errorf("isAccount(%q, %q) = %v", c.stated, c.wanted, got)
		}
	}
}

func TestTotalsCannotOverflow(t *testing.T) {
	var total int64
	for range 10_000 {
		if Add(&total, reconcile.MaxMinor, 1) != nil {
			return
		}
	}
	t.Errorf("the total ran on to %d", total)
}
