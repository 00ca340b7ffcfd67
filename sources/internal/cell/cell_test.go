package cell

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"reconcile/reconcile"
)

func currencyOf(code string) reconcile.Currency {
	currency, _ := reconcile.ParseCurrency(code)
	return currency
}

func TestAmounts(t *testing.T) {
	for _, c := range []struct {
		amounts          Amounts
		code, text, want string // minor units, or part of the error
	}{
		{Amounts{}, "EUR", "1.234,5", "123450"}, {Amounts{}, "EUR", "1\u202f234,50 €", "123450"},
		{Amounts{}, "CHF", "CHF 1'234.50", "123450"}, {Amounts{}, "INR", "Rs. 1,23,456.00", "12345600"},
		{Amounts{}, "USD", "-$5", "-500"}, {Amounts{}, "USD", "($.50)", "-50"}, {Amounts{}, "EUR", "5,00-", "-500"},
		{Amounts{}, "JPY", "1,234,567", "1234567"}, {Amounts{}, "KWD", "1.234", "1234"},
		{Amounts{PointLikely: true}, "EUR", "1.500", "150"}, {Amounts{Mark: '.'}, "EUR", "1,234", "123400"},
		{Amounts{Units: Hundredths}, "KWD", "150", "1500"},
		{Amounts{}, "EUR", "1.500", "set `decimal_mark`"}, {Amounts{}, "KWD", "1,234", "set `decimal_mark`"},
		{Amounts{Mark: ','}, "EUR", "12.50", "wrong places"}, {Amounts{}, "EUR", "12 34", "wrong places"},
		{Amounts{seen: '.'}, "EUR", "12,50", "earlier amounts"}, {Amounts{}, "USD", "€5", "not an amount"},
		{Amounts{}, "EUR", "1E3", "not an amount"}, {Amounts{}, "EUR", "--5", "not an amount"},
		{Amounts{}, "EUR", "0.005", "decimals"}, {Amounts{}, "EUR", "99999999999999999999", "limit"},
		{Amounts{Units: Minor}, "EUR", "100.00", "whole number"}, {Amounts{Units: Hundredths}, "JPY", "150", "not an amount"},
		{Amounts{Units: Minor, Mark: '.'}, "KWD", "5.000", "whole number"},
	} {
		minor, err := c.amounts.Parse(c.text, currencyOf(c.code))
		_, notNumber := strconv.Atoi(c.want)
		if err == nil && strconv.FormatInt(minor, 10) != c.want || err != nil && (notNumber == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s %s: got %d, %v; want %s", c.text, c.code, minor, err, c.want)
		}
	}
}

// FuzzAmounts holds the quick reading to the full one.
func FuzzAmounts(f *testing.F) {
	f.Add("-12.5", true)
	f.Add("(1.234,50 €)", false)
	f.Fuzz(func(t *testing.T, text string, point bool) {
		quick := Amounts{seen: ','}
		if point {
			quick.seen = '.'
		}
		full := quick
		got, err := quick.Parse(text, currencyOf("EUR"))
		want, wantErr := full.parseSpelledOut(text, currencyOf("EUR"), 2)
		if got != want || (err == nil) != (wantErr == nil) {
			t.Errorf("%q: %d, %v; in full %d, %v", text, got, err, want, wantErr)
		}
	})
}

func TestTimesAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for layout, format := range map[string]DateFormat{
		time.RFC3339Nano: 0, time.DateTime: 0, time.RFC1123Z: 0, "02.01.2006 15:04:05": 0, "2-Jan-06 15:04": 0,
		"January 2, 2006 3:04:05 PM": 0, "20060102150405": 0, "2006-01-02 15:04:05.000 GMT-0700": 0,
		"1/2/06 3:04pm": MonthFirst, "02/01/2006 15:04:05": DayFirst, "010206 150405": MonthFirst,
	} {
		for _, name := range []string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata"} {
			zone, err := time.LoadLocation(name)
			if err != nil {
				t.Fatal(err)
			}
			times := Times{Format: format, Zone: zone}
			for moment := time.Unix(1767225600, 5e8).In(zone); moment.Year() < 2027; moment = moment.Add(time.Duration(random.Int64N(3 * int64(time.Hour)))) {
				text := moment.Format(layout)
				want, _ := time.ParseInLocation(layout, text, zone)
				if got, err := times.Parse(text); err != nil || int64(got) != want.Unix() {
					t.Fatalf("%s in %s: got %v, %v", text, name, got.In(zone), err)
				}
			}
		}
	}
}

func TestRefusedTimes(t *testing.T) {
	for _, text := range []string{
		"03/04/2026", "13/04/26", "2026-02-30", "2026-03-02 25:00", "2026-03-02T10", "2026-03-02 10:00 IST",
		"2026-03-02T10:00:00+05:3", "0001-01-01", "46083", "soon",
	} {
		if got, err := (&Times{Zone: time.UTC}).Parse(text); err == nil {
			t.Errorf("%s was read as %v", text, got.In(time.UTC))
		}
	}
}

// FuzzTimes requires that what is remembered of one time never changes the next.
func FuzzTimes(f *testing.F) {
	f.Add("2026-03-02T10:00:00+05:30", "2026-03-02T1:00 PM CET")
	f.Add("02.03.2026 10:00", "02.03.2026 100000")
	f.Fuzz(func(t *testing.T, first, second string) {
		used, fresh := Times{Format: DayFirst, Zone: time.UTC}, Times{Format: DayFirst, Zone: time.UTC}
		_, _ = used.Parse(first)
		got, err := used.Parse(second)
		if want, wantErr := fresh.Parse(second); got != want || (err == nil) != (wantErr == nil) {
			t.Errorf("%q after %q: %d, %v; alone %d, %v", second, first, got, err, want, wantErr)
		}
	})
}
