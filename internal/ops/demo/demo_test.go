package demo

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reconcile/internal/testkit/clitest"
	"reconcile/reconcile"
)

// outcomes says what became of each fault, and fails if anything else was found.
func outcomes(t *testing.T, week *Week) (lines []string) {
	t.Helper()
	for _, fault := range week.Faults.All {
		line := fault.Story + ":"
		for _, m := range week.Mismatches[fault.Reference] {
			line += fmt.Sprintf(" %s %s", m.Finding, m.Status)
		}
		for _, a := range week.Actions[fault.Reference] {
			line += fmt.Sprintf(", %s %s %s", a.Kind, a.Amount, a.State)
		}
		lines = append(lines, line)
		delete(week.Mismatches, fault.Reference)
		delete(week.Actions, fault.Reference)
	}
	if len(week.Mismatches)+len(week.Actions) > 0 {
		t.Errorf("found where nothing was planted: %v %v", week.Mismatches, week.Actions)
	}
	return lines
}

func TestPlantedFaultsGiveExactlyTheRightActionsOnAnyDay(t *testing.T) {
	want := []string{
		"timed out, but the shopper paid: uncertain_debited acting, complete 1499.00 INR ready",
		"timed out, and no debit ever came: uncertain_not_debited acting, fail 349.00 INR ready",
		"a retry charged the card twice: duplicate_debit acting, reverse 89.90 EUR ready",
		"debited, then our server crashed: orphan_key_debited acting, reverse 2400.00 KES ready",
		"failed, yet debited; may come back: failed_but_debited scheduled, reverse 799.00 INR scheduled",
		"failed, yet debited; needs 2 people: failed_but_debited open, reverse 64999.00 INR held",
		"the payer mistyped the account: unknown_debit open, reverse 3150.00 KES held",
		"looks unpaid, but may be the above: uncertain_not_debited open, fail 3150.00 KES held",
		"failed, yet debited; our refund shows: failed_but_debited mended, reverse 42.50 EUR settled",
		"failed, yet debited; came back itself: failed_but_debited mended, reverse 1200.00 KES cancelled",
		"succeeded, but the money never came: missing_settlement open",
		"a chargeback that the ledger lacks: unexpected_return open",
	}
	// Every weekday, either side of midnight in the shop's zone, over a leap day and a new year.
	for _, day := range []struct{ now, yesterday string }{
		{"2028-02-28T18:29:59Z", "2028-02-27"}, {"2028-02-28T18:30:00Z", "2028-02-28"}, {"2028-03-01T09:00:00Z", "2028-02-29"},
		{"2028-03-02T00:00:00Z", "2028-03-01"}, {"2028-03-03T09:00:00Z", "2028-03-02"}, {"2027-01-02T09:00:00Z", "2027-01-01"},
		{"2027-01-03T09:00:00Z", "2027-01-02"},
	} {
		now, _ := time.Parse(time.RFC3339, day.now)
		week, err := Play(t.Context(), t.TempDir(), "test", now)
		if err != nil {
			t.Fatal(err)
		}
		if s := week.Last.Summary; !s.Whole || s.Braked() != nil || s.Date.String() != day.yesterday {
			t.Errorf("at %s: reconciled %s, with gaps %v and the brake on %v", day.now, s.Date, s.Gaps, s.Braked())
		}
		if got := outcomes(t, week); !slices.Equal(got, want) {
			t.Errorf("at %s:\n%s", day.now, strings.Join(got, "\n"))
		}
	}
}

func TestNobodysFilesAreOverwritten(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"reconcile-demo/reconcile.yaml", "reconcile-demo-2", "hidden/.env"} {
		if err := writeNew(path, []byte("mine")); err != nil {
			t.Fatal(err)
		}
	}
	for _, named := range []string{"reconcile-demo", "reconcile-demo-2", "hidden", "."} {
		if _, err := Play(t.Context(), named, "test", time.Now()); !errors.Is(err, ErrFolder) {
			t.Errorf("%s: got %v", named, err)
		}
	}
	if week, err := Play(t.Context(), "", "test", time.Now()); err != nil || week.Folder != "reconcile-demo-3" {
		t.Fatalf("got %+v, %v", week, err)
	}
	if text, _ := os.ReadFile("reconcile-demo/reconcile.yaml"); string(text) != "mine" {
		t.Errorf("the config became %q", text)
	}
}

func TestTheNextCommandsWorkWhenPasted(t *testing.T) {
	dir := t.TempDir()
	run := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s %q: %v\n%s", program, args, err, out)
		}
		return string(out)
	}
	const folder = "the shop's $HOME [1]"
	_, steps, _ := strings.Cut(run(clitest.Binary(t), "demo", folder), "Then try:")
	var last string
	for line := range strings.Lines(steps) {
		if strings.HasPrefix(line, "    ") {
			last = run("sh", "-c", line)
		}
	}
	date, _, _ := strings.Cut(last, " ")
	if _, err := reconcile.ParseDate(date); err != nil {
		t.Fatalf("the last command did not run a night: %s", last)
	}
	actions, _ := os.ReadFile(filepath.Join(dir, folder, "reports", date, "actions.csv"))
	if !strings.Contains(string(actions), "complete,ready,mpesa,INV") {
		t.Errorf("linking did not complete the mistyped payment:\n%s", actions)
	}
}

func TestTheProgramIsNamedAsItCanBeStartedAgain(t *testing.T) {
	cached := "/cache/3f/" + strings.Repeat("3f", 32) + "-d/reconcile"
	if got := programCommand(cached); got != "go run reconcile/cmd/reconcile" {
		t.Errorf("inside the checkout: got %s", got)
	}
	t.Chdir("../../..")
	for args0, want := range map[string]string{
		"reconcile":                            "reconcile",
		"./bin/reconcile":                      "./bin/reconcile",
		"/opt/my tools/reconcile":              "'/opt/my tools/reconcile'",
		cached:                                 "go run ./cmd/reconcile",
		"/tmp/go-build1234/b001/exe/reconcile": "go run ./cmd/reconcile",
	} {
		if got := programCommand(args0); got != want {
			t.Errorf("%s: got %s, want %s", args0, got, want)
		}
	}
}
