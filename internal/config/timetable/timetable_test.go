package timetable

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"
)

func parse(t rapid.TB, expression, zoneName string) Timetable {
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
		table := parse(t,
			rapid.SampledFrom([]string{"* * * * *", "30 2 * * *", "@daily", "0 6,18 * * 1-5", "15 3 31 * *", "0 0 29 2 *", "*/7 * 1 1 *"}).Draw(t, "cron"),
			rapid.SampledFrom([]string{"UTC", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"}).Draw(t, "zone"))
		now := time.Unix(rapid.Int64Range(1.7e9, 3e9).Draw(t, "now"), 0)
		last, next := table.Last(now), table.Next(now)
		if reading := table.reading(now); last.reading.After(reading) || !next.reading.After(reading) || !table.spec.Next(last.reading).Equal(next.reading) {
			t.Fatalf("at %s the last tick is %s and the next %s", reading, last, next)
		}
	})
}
