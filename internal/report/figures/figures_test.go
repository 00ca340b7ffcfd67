package figures_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"reconcile/internal/report/figures"
	"reconcile/reconcile"
)

func currency(t *testing.T, code string) reconcile.Currency {
	t.Helper()
	c, err := reconcile.ParseCurrency(code)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAmountHasItsCurrencysDecimals(t *testing.T) {
	for _, test := range []struct{ amount, code, want string }{
		{"0", "INR", "0.00 INR"},
		{"999.5", "EUR", "999.50 EUR"},
		{"1000", "EUR", "1,000.00 EUR"},
		{"-0.05", "USD", "-0.05 USD"},
		{"-123456.78", "USD", "-123,456.78 USD"},
		{"1500000", "JPY", "1,500,000 JPY"},
		{"1234.567", "KWD", "1,234.567 KWD"},
		{"92233720368547758080.01", "INR", "92,233,720,368,547,758,080.01 INR"},
	} {
		if got := figures.Amount(decimal.RequireFromString(test.amount), currency(t, test.code)); got != test.want {
			t.Errorf("%s %s is written %q, want %q", test.amount, test.code, got, test.want)
		}
	}
}

func TestCountGroupsAnyNumberInThrees(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.Int64().Draw(t, "number")
		text := figures.Count(number)
		if strings.ReplaceAll(text, ",", "") != strconv.FormatInt(number, 10) {
			t.Fatalf("%q is not %d", text, number)
		}
		for i, group := range strings.Split(strings.TrimPrefix(text, "-"), ",") {
			if group == "" || len(group) > 3 || i > 0 && len(group) < 3 {
				t.Fatalf("%q has the group %q", text, group)
			}
		}
	})
}

func TestPlural(t *testing.T) {
	for count, want := range map[int64]string{0: "0 files", 1: "1 file", 2: "2 files", 1001: "1,001 files"} {
		if got := figures.Plural(count, "file", "files"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := (&figures.Total{Count: count}).OfPlural("file", "files"); got != want {
			t.Errorf("as a total, got %q, want %q", got, want)
		}
	}
}

func TestTotalKeepsCurrenciesApart(t *testing.T) {
	inr, eur := currency(t, "INR"), currency(t, "EUR")
	for _, test := range []struct {
		name  string
		money []reconcile.Money
		want  string
	}{
		{"nothing", nil, "0 held"},
		{"no amount", []reconcile.Money{{}}, "1 held"},
		{"exact cents", []reconcile.Money{{Minor: 10, Currency: eur}, {Minor: 20, Currency: eur}}, "2 held (0.30 EUR)"},
		{"in order of code", []reconcile.Money{{Minor: 150000, Currency: inr}, {}, {Minor: 1200, Currency: eur}}, "3 held (12.00 EUR, 1,500.00 INR)"},
	} {
		var total figures.Total
		for _, money := range test.money {
			total.AddMoney(money)
		}
		if got := total.Of("held"); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestTotalOutgrowsInt64(t *testing.T) {
	var total figures.Total
	largest := reconcile.Money{Minor: reconcile.MaxMinor, Currency: currency(t, "JPY")}
	for range 10_000 {
		total.AddMoney(largest)
	}
	if got, want := total.Money(), "9,999,999,999,999,990,000 JPY"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGroupsAreSortedAndLeaveOutTheEmpty(t *testing.T) {
	groups, inr := figures.Groups[reconcile.ActionKind]{}, currency(t, "INR")
	groups.Of(reconcile.Reverse).Add(reconcile.Figure{Count: 2, Amount: decimal.New(70, 0)}, inr)
	groups.Of(reconcile.Reverse).Add(reconcile.Figure{}, currency(t, "EUR"))
	groups.Of(reconcile.Complete).Add(reconcile.Figure{}, inr)
	groups.Of(reconcile.Fail).AddMoney(reconcile.Money{})
	if got, want := groups.String(), "1 fail, 2 reverse (70.00 INR)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAgeBandsAreWhatTheirNamesSay(t *testing.T) {
	for name, ages := range map[string][]int{
		"0-1 days": {-1, 0, 1}, "2-3 days": {2, 3}, "4-7 days": {4, 7}, "8-30 days": {8, 30}, "over 30 days": {31, 4000},
	} {
		for _, days := range ages {
			if got := figures.AgeBands[figures.AgeBand(days)].Name; got != name {
				t.Errorf("%d days is in %q, want %q", days, got, name)
			}
		}
	}
}
