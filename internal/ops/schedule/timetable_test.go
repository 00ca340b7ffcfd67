package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"reconcile/reconcile"
)

func timetable(t rapid.TB, expression, zoneName string) Timetable {
	t.Helper()
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	table, err := Parse(expression, zone)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestExpressionsThatWouldMisleadAreRefused(t *testing.T) {
	for expression, cause := range map[string]string{
		"CRON_TZ=UTC":                "leave out the zone",
		"TZ=Asia/Tokyo 0 6 * * *":    "leave out the zone",
		"0 6 30 2 *":                 "never comes",
		"0 6 * * 7":                  "Sunday is 0",
		"0 0 6 * * *":                "exactly 5 fields",
		"@every 1h":                  "does not say when",
		"@nightly":                   "unrecognized",
		"0 , * * *":                  "leaves a field empty",
		"0 6 * * * /usr/bin/program": "exactly 5 fields",
	} {
		if _, err := Parse(expression, time.UTC); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", expression, err, cause)
		}
	}
}

func TestNowLiesBetweenTwoNeighbouringTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := timetable(t,
			rapid.SampledFrom([]string{"* * * * *", "30 2 * * *", "@daily", "0 6,18 * * 1-5", "15 3 31 * *", "0 0 29 2 *", "*/7 * 1 1 *"}).Draw(t, "cron"),
			rapid.SampledFrom([]string{"UTC", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"}).Draw(t, "zone"))
		now := time.Unix(rapid.Int64Range(1.7e9, 3e9).Draw(t, "now"), 0)
		last, next := table.Last(now), table.Next(now)
		if reading := table.reading(now); last.reading.After(reading) || !next.reading.After(reading) || !table.spec.Next(last.reading).Equal(next.reading) {
			t.Fatalf("at %s the last tick is %s and the next %s", reading, last, next)
		}
	})
}

// play runs a loop on a simulated clock, and lists when it attempted which date.
func play(t *testing.T, table Timetable, from, to string, finished func(attempt int) bool) (attempts []string) {
	synctest.Test(t, func(t *testing.T) {
		at := func(text string) time.Time {
			moment, err := time.ParseInLocation("2006-01-02 15:04", text, table.zone)
			if err != nil {
				t.Fatal(err)
			}
			return moment
		}
		time.Sleep(time.Until(at(from)))
		ctx, cancel := context.WithDeadline(t.Context(), at(to))
		defer cancel()
		Loop{table, 4 * time.Hour, slog.New(slog.DiscardHandler), func(_ context.Context, due reconcile.Date) bool {
			attempts = append(attempts, fmt.Sprint(time.Now().In(table.zone).Format("02 15:04"), " for ", due.String()[8:]))
			return finished(len(attempts))
		}}.Run(ctx)
	})
	return attempts
}

func TestEachDateIsAttemptedOnceOverAChangeOfClocks(t *testing.T) {
	for _, c := range []struct {
		cron, zone, from, to string
		want                 []string
	}{
		{"30 2 * * *", "America/New_York", "2027-03-13 12:00", "2027-03-15 12:00", []string{"13 12:00 for 12", "14 03:00 for 13", "15 02:30 for 14"}},
		{"30 1 * * *", "America/New_York", "2027-11-06 12:00", "2027-11-08 12:00", []string{"06 12:00 for 05", "07 01:30 for 06", "08 01:30 for 07"}},
		{"0 2 * * *", "Europe/Berlin", "2027-10-30 12:00", "2027-11-01 12:00", []string{"30 12:00 for 29", "31 02:00 for 30", "01 02:00 for 31"}},
		{"@daily", "America/Santiago", "2027-09-04 12:00", "2027-09-06 12:00", []string{"04 12:00 for 03", "05 01:00 for 04", "06 00:00 for 05"}},
		{"0 6 * * 1-5", "Asia/Kolkata", "2027-01-01 03:00", "2027-01-04 12:00", []string{"01 03:00 for 30", "01 06:00 for 31", "04 06:00 for 03"}},
	} {
		if got := play(t, timetable(t, c.cron, c.zone), c.from, c.to, func(int) bool { return true }); !slices.Equal(got, c.want) {
			t.Errorf("%s in %s: got %q, want %q", c.cron, c.zone, got, c.want)
		}
	}
}

func TestRetriesKeepTheirDatePastMidnightAndEndWhenItIsWhole(t *testing.T) {
	got := play(t, timetable(t, "0 6 * * *", "Asia/Kolkata"), "2027-01-10 19:00", "2027-01-12 05:00", func(attempt int) bool { return attempt == 5 })
	if want := []string{"10 19:00 for 09", "10 23:00 for 09", "11 03:00 for 09", "11 06:00 for 10", "11 10:00 for 10"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATickThatPassesDuringARunIsNotLost(t *testing.T) {
	got := play(t, timetable(t, "0 6 * * *", "UTC"), "2027-01-10 05:30", "2027-01-10 12:00", func(int) bool {
		time.Sleep(time.Hour)
		return true
	})
	if want := []string{"10 05:30 for 08", "10 06:30 for 09"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyRailsWhoseFilesAreDueAreOwed(t *testing.T) {
	const yesterday = 100
	for name, c := range map[string]struct {
		due       reconcile.Date
		card, upi reconcile.Date // zero before a rail's first run
		want      string
	}{
		"a first start before the tick":     {99, 0, 0, ""},
		"a first start after it":            {100, 0, 0, "card upi"},
		"missed nights, before the tick":    {99, 95, 95, "card upi"},
		"a new rail, before the tick":       {99, 99, 0, "card"},
		"a new rail, after it":              {100, 99, 0, "card upi"},
		"another job has gone on to a date": {99, 100, 99, "card"},
	} {
		books := slices.DeleteFunc([]*reconcile.Book{{Rail: "card", Date: c.card}, {Rail: "upi", Date: c.upi}}, func(b *reconcile.Book) bool { return b.Date == 0 })
		if got := strings.Join(Owed([]string{"card", "upi"}, books, c.due, yesterday), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
