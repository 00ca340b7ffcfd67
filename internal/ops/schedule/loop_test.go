package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"reconcile/internal/config/timetable"
	"reconcile/reconcile"
)

// play runs a loop on a simulated clock, and lists when it attempted which date.
func play(t *testing.T, cron, zoneName, from, to string, finished func(attempt int) bool) (attempts []string) {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	table, err := timetable.Parse(cron, zone)
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		at := func(text string) time.Time {
			moment, err := time.ParseInLocation("2006-01-02 15:04", text, zone)
			if err != nil {
				t.Fatal(err)
			}
			return moment
		}
		time.Sleep(time.Until(at(from)))
		ctx, cancel := context.WithDeadline(t.Context(), at(to))
		defer cancel()
		Loop{table, 4 * time.Hour, slog.New(slog.DiscardHandler), func(_ context.Context, due reconcile.Date) bool {
			attempts = append(attempts, fmt.Sprint(time.Now().In(zone).Format("02 15:04"), " for ", due.String()[8:]))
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
		if got := play(t, c.cron, c.zone, c.from, c.to, func(int) bool { return true }); !slices.Equal(got, c.want) {
			t.Errorf("%s in %s: got %q, want %q", c.cron, c.zone, got, c.want)
		}
	}
}

func TestRetriesKeepTheirDatePastMidnightAndEndWhenItIsWhole(t *testing.T) {
	got := play(t, "0 6 * * *", "Asia/Kolkata", "2027-01-10 19:00", "2027-01-12 05:00", func(attempt int) bool { return attempt == 5 })
	if want := []string{"10 19:00 for 09", "10 23:00 for 09", "11 03:00 for 09", "11 06:00 for 10", "11 10:00 for 10"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATickThatPassesDuringARunIsNotLost(t *testing.T) {
	got := play(t, "0 6 * * *", "UTC", "2027-01-10 05:30", "2027-01-10 12:00", func(int) bool {
		time.Sleep(time.Hour)
		return true
	})
	if want := []string{"10 05:30 for 08", "10 06:30 for 09"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
