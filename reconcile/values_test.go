package reconcile

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/shopspring/decimal"
)

func TestParseMinor(t *testing.T) {
	for text, want := range map[string]int64{"12": 1200, "12.5": 1250, "-0.01": -1, ".11": 11, "7.": 700, "1.2300": 123, "+3": 300} {
		if got, err := ParseMinor(text, 2); err != nil || got != want {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-", ".", "1.005", "1e3", "5OO", "1,000", "1.2.3", "10000000000000", "99999999999999999999999"} {
		if got, err := ParseMinor(text, 2); err == nil {
			t.Errorf("%q was read as %d", text, got)
		}
	}
}

func TestMoneyAgreesWithDecimal(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		want := Money{random.Int64N(2*MaxMinor)>>random.IntN(50) - 1000, packCode([]string{"JPY", "EUR", "KWD"}[random.IntN(3)])}
		want.Minor = min(want.Minor, MaxMinor)
		if got, err := MoneyOf(decimal.RequireFromString(want.Number()), want.Currency); err != nil || got != want {
			t.Fatalf("%s came back as %s, %v", want, got, err)
		}
	}
}

func TestMaskCards(t *testing.T) {
	for text, want := range map[string]string{
		"card 4111 1111 1111 1111 paid": "card **** **** **** 1111 paid",
		"12 4111111111111111 2027":      "12 ************1111 2027",
		"order 4111111111111112":        "order 4111111111111112",
	} {
		if got := MaskCards(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func date(t *testing.T, text string) Date {
	t.Helper()
	d, err := ParseDate(text)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestADateBeginsEvenWhenClocksSkipMidnight(t *testing.T) {
	zone, err := time.LoadLocation("America/Santiago")
	if err != nil {
		t.Fatal(err)
	}
	for d := date(t, "2026-01-01"); d < date(t, "2027-01-01"); d++ {
		if start := d.At(0, zone); DateOf(start) != d || DateOf(start.Add(-time.Second)) != d-1 {
			t.Errorf("%s begins at %s", d, start)
		}
	}
}

func TestFilePatterns(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "odd [name]")
	for _, name := range []string{"odd [name]/a-2026-03-02.csv", "odd [name]/a-2026-03-02-b.csv", "odd [name]/a-2026-13-02.csv",
		"odd [name]/.a-2026-03-02.csv", "in/20260302/RAW020326_1C.csv"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	day := date(t, "2026-03-02")
	for text, want := range map[string][]Match{
		"*a-{date}*.csv": {{"a-2026-03-02-b.csv", day}, {"a-2026-03-02.csv", day}},
		"../in/{date:YYYYMMDD}/RAW{date:DDMMYY}_?C.csv": {{"../in/20260302/RAW020326_1C.csv", day}},
		"*-b.csv": {{"a-2026-03-02-b.csv", 0}},
	} {
		pattern, err := ParseFilePattern(text)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := pattern.Find(dir, filepath.Glob); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "a-{day}.csv", "a-{date:MMDD}.csv", "a[.csv"} {
		if _, err := ParseFilePattern(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestShellWordQuotesAllButPlainText(t *testing.T) {
	for text, want := range map[string]string{"ORD-1/a.b": "ORD-1/a.b", "ORD-1;id": "'ORD-1;id'", "a b": "'a b'", "it's": `'it'\''s'`} {
		if got := ShellWord(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
