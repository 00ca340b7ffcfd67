package config_test

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"reconcile/internal/app"
	"reconcile/internal/config"
	"reconcile/reconcile"
)

// edit replaces the first old in the least config that loads. Its comments
// mark where a setting may be added.
type edit struct{ old, new string }

const least = `timezone: Asia/Kolkata
#top
ledger:
  payments: exports/payments-{date}.csv
  #ledger
rails:
  upi:
    settles_within_days: 2
    #rail
    sources:
      bank:
        format: csv
        files: inbox/bank-{date}.csv
        #source
`

const paymentsExport = "payments: exports/payments-{date}.csv"

func load(t *testing.T, edits ...edit) (*config.Config, error) {
	t.Helper()
	text := least
	for _, e := range edits {
		if !strings.Contains(text, e.old) {
			t.Fatalf("the config has no %q to replace", e.old)
		}
		text = strings.Replace(text, e.old, e.new, 1)
	}
	// Errors start with the path, in which the test's name could pass for a setting's.
	t.Chdir(t.TempDir())
	if err := os.WriteFile("reconcile.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	a, err := app.Open(t.Context(), "reconcile.yaml", "") // which checks the store and the endpoints, and connects to nothing
	if err != nil {
		return nil, err
	}
	t.Cleanup(a.Close)
	return a.Config, nil
}

func mustLoad(t *testing.T, edits ...edit) *config.Config {
	t.Helper()
	c, err := load(t, edits...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func expect[Value any](t *testing.T, name string, got, want Value) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

func written(amounts map[reconcile.Currency]int64) (texts []string) {
	for _, currency := range slices.Sorted(maps.Keys(amounts)) {
		texts = append(texts, reconcile.Money{Minor: amounts[currency], Currency: currency}.String())
	}
	return texts
}

func TestDefaults(t *testing.T) {
	c := mustLoad(t)
	rail := c.Settings.Rail("upi")
	source := rail.Sources[0]
	expect(t, "store", c.Store, filepath.Join(c.Settings.Dir, "reconcile.db"))
	expect(t, "reports", c.Reports, filepath.Join(c.Settings.Dir, "reports"))
	expect(t, "temp_dir", c.Settings.TempDir, "")
	expect(t, "keep_days", c.Settings.KeepDays, 400)
	expect(t, "ledger.keys", c.Settings.Ledger.Keys, nil)
	expect(t, "ledger.mend.enabled", c.Ledger.Mend.Enabled, false)
	expect(t, "send", c.SendFor("upi"), nil)
	expect(t, "schedule.retry_every", c.RetryEvery.String(), "15m0s")
	expect(t, "monitoring", c.Monitoring, config.Monitoring{Listen: "127.0.0.1:9747"})
	expect(t, "reverse_after_days", rail.ReverseAfterDays, 2)
	expect(t, "hold_all", rail.HoldAll, false)
	expect(t, "approve_above", written(rail.ApproveAbove), nil)
	expect(t, "brake", rail.Brake, reconcile.Brake{Mismatches: 100, Percent: 5, Missing: 10, MissingPercent: 50})
	expect(t, "refund_deadline_days", rail.Deadline.Days, 0)
	expect(t, "lists payouts", source.ListsPayouts, false)
	expect(t, "days off", source.Off, [7]bool{})
	expect(t, "late_by_days", source.LateByDays, 0)
	expect(t, "max_quiet_days", source.MaxQuietDays, 7)
	expect(t, "until", source.Until, 0)
}

func TestSettingsReachTheRun(t *testing.T) {
	c := mustLoad(t,
		edit{"#top", "keep_days: 35"},
		edit{"#rail", `reverse_after_days: 0
    hold_all: true
    approve_above: {INR: 9999999999999.99, JPY: 500, KWD: "0.001"}
    brake: {mismatches: 7, missing_percent: 80}
    refund_deadline_days: 5
    daily_penalty: {INR: 100}`},
		edit{"#source", `days: Any
        holidays: [2026-03-09]
        late_by_days: 90
        max_quiet_days: 010
        until: 2026-04-01`})
	rail := c.Settings.Rail("upi")
	source := rail.Sources[0]
	expect(t, "timezone", c.Settings.Zone.String(), "Asia/Kolkata")
	expect(t, "keep_days", c.Settings.KeepDays, 35)
	expect(t, "settles_within_days", rail.SettlesWithinDays, 2)
	expect(t, "reverse_after_days", rail.ReverseAfterDays, 0)
	expect(t, "hold_all", rail.HoldAll, true)
	expect(t, "approve_above", written(rail.ApproveAbove), []string{"9999999999999.99 INR", "500 JPY", "0.001 KWD"})
	expect(t, "brake", rail.Brake, reconcile.Brake{Mismatches: 7, Percent: 5, Missing: 10, MissingPercent: 80})
	expect(t, "refund_deadline_days", rail.Deadline.Days, 5)
	expect(t, "daily_penalty", written(rail.Deadline.DailyPenalty), []string{"100.00 INR"})
	expect(t, "any day", source.AnyDay, true)
	expect(t, "holidays", source.Holidays[0].String(), "2026-03-09")
	expect(t, "late_by_days", source.LateByDays, 90)
	expect(t, "max_quiet_days, which is not octal", source.MaxQuietDays, 10)
	expect(t, "until", source.Until.String(), "2026-04-01")
}

func TestPathsStartAtTheConfig(t *testing.T) {
	dir := mustLoad(t, edit{"#top", "store: data/r.db\nreports: /srv/reports\ntemp_dir: ../spill"}).Settings.Dir
	t.Chdir(t.TempDir())
	a, err := app.Open(t.Context(), filepath.Join(dir, "reconcile.yaml"), "")
	if err != nil {
		t.Fatal(err)
	}
	c := a.Config
	expect(t, "store", c.Store, filepath.Join(dir, "data", "r.db"))
	expect(t, "reports", c.Reports, "/srv/reports")
	expect(t, "temp_dir", c.Settings.TempDir, filepath.Join(filepath.Dir(dir), "spill"))
}

func TestDays(t *testing.T) {
	for days, want := range map[string]string{ // from Sunday
		"mon-fri":             "-xxxxx-",
		"Sun-Thu":             "xxxxx--",
		"fri-mon":             "xx---xx",
		"wed":                 "---x---",
		"mon, thu":            "-x--x--",
		"[mon, wed, fri-sat]": "-x-x-xx",
	} {
		got := ""
		for _, off := range mustLoad(t, edit{"#source", "days: " + days}).Settings.Rails[0].Sources[0].Off {
			got += map[bool]string{false: "x", true: "-"}[off]
		}
		expect(t, days, got, want)
	}
}

func TestVariables(t *testing.T) {
	const path = "/srv/a #b${NOT_AGAIN}\nkeep_days: 35"
	for name, value := range map[string]string{"REPORTS": path, "ZONE": "Africa/Nairobi", "IN": "sftp", "LIMIT": "12.50", "DAY": "2026-03-09"} {
		t.Setenv(name, value)
	}
	c := mustLoad(t,
		edit{"Asia/Kolkata", "${ZONE} # ${IN_A_COMMENT}"},
		edit{"#top", "reports: ${REPORTS}"},
		edit{"exports/", "${IN}/"},
		edit{"inbox/", "${IN}/${IN}-"},
		edit{"#rail", `approve_above: {KES: "${LIMIT}"}`},
		edit{"#source", `holidays: ["${DAY}"]`})
	rail := c.Settings.Rails[0]
	day := rail.Sources[0].Holidays[0]
	expect(t, "a value, taken as it is", c.Reports, path)
	expect(t, "keep_days, which no value can set", c.Settings.KeepDays, 400)
	expect(t, "timezone", c.Settings.Zone.String(), "Africa/Nairobi")
	expect(t, "ledger.payments", c.Settings.Ledger.Payments.Files.For(day), "sftp/payments-2026-03-09.csv")
	expect(t, "files", rail.Sources[0].Files.For(day), "sftp/sftp-bank-2026-03-09.csv")
	expect(t, "approve_above", written(rail.ApproveAbove), []string{"12.50 KES"})
}

func TestHashFollowsTheFile(t *testing.T) {
	first := mustLoad(t).Settings.ConfigHash
	expect(t, "the hash in another folder", mustLoad(t).Settings.ConfigHash, first)
	if mustLoad(t, edit{"#rail", "hold_all: true"}).Settings.ConfigHash == first {
		t.Error("a new setting left the hash as it was")
	}
}

func TestSourcesByName(t *testing.T) {
	c := mustLoad(t, edit{"#ledger", `keys: {files: "keys-{date}.csv", encoding: cp850}`}, edit{"#source", "encoding: windows-1252"})
	expect(t, "the names", c.SourceNames(), []string{"ledger/payments", "ledger/keys", "upi/bank"})
	for name, encoding := range map[string]string{"ledger/payments": "", "ledger/keys": "cp850", "upi/bank": "windows-1252"} {
		settings, err := c.SourceSettings(name)
		expect(t, "the error for "+name, err, nil)
		expect(t, "the encoding of "+name, settings.Encoding, encoding)
	}
	_, err := c.SourceSettings("bank")
	expectError(t, err, "upi/bank")
}
