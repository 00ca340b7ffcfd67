package acceptance

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/shopspring/decimal"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/pgtest"
)

func TestCommand(t *testing.T) { play(t, clitest.SQLite, command) }

// eachOutput visits the store and the reports, folders included.
func (s *story) eachOutput(visit func(name string, info fs.FileInfo)) {
	s.t.Helper()
	err := filepath.Walk(s.Dir, func(path string, info fs.FileInfo, err error) error {
		if name := strings.TrimPrefix(path, s.Dir+"/"); strings.HasPrefix(name, "reports") || strings.HasPrefix(name, "reconcile.db") {
			visit(name, info)
		}
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *story) hides(secret, where, text string) {
	s.t.Helper()
	if strings.Contains(text, secret) {
		s.t.Errorf("%s shows %s", where, secret)
	}
}

var command = []scenario{
	{"wrong usage is exit 2, and stores nothing", within(0), func(s *story) {
		s.Day(1)
		for _, line := range []string{
			"rnu", date(1), "--data " + date(1), "--date 01/09/2025", "--date 2025-02-30", "--date=", "--date " + date(1) + " --from " + date(2),
			"--date " + date(1) + " --rail wire", "--config absent.yaml", "actions", "actions lst", "actions list extra", "actions list --state open",
			"actions list --csv --json", "actions approve", "actions approve --file absent.csv", "explain", "explain A B", "mismatches resolve",
			"mismatches list --finding odd", "files waive --source upi/bank", "files waive --source upi/nobody --date " + date(1), "keys purge", "inspect",
		} {
			if result := s.Run(strings.Fields(line)...); result.Exit != 2 || result.Stderr == "" {
				s.t.Errorf("reconcile %s: exit %d\n%s", line, result.Exit, result.Output())
			}
		}
		s.same("runs", s.List("runs").Brief("date"))
	}},
	{"a wrong config is exit 2, and names the setting", within(0), func(s *story) {
		for setting, config := range map[string]string{
			"timezone":            strings.Replace(within(0), "timezone: Asia/Kolkata", "", 1),
			"settles_within_days": clitest.Config("hold_all: true"),
			"hold_al":             within(0, "hold_al: true"),
			"holiday":             witnessed(0, "bank, holiday: []"),
			"approve_above":       within(0, "approve_above: {INR: 1.005}"),
			"UNSET_FOLDER":        "reports: ${UNSET_FOLDER}\n" + within(0),
		} {
			s.Configure(config)
			s.says(s.Expect(2, "--date", date(1)).Stderr, setting)
		}
	}},
	{"a date that is not over is only for a dry run", strings.Replace(within(0), "Asia/Kolkata", "UTC", 1), func(s *story) {
		tomorrow := time.Now().UTC().AddDate(0, 0, 1).Format(time.DateOnly)
		s.says(s.Expect(2, "--date", tomorrow).Stderr, "not over")
		s.says(s.Expect(3, "--date", tomorrow, "--dry-run").Output(), tomorrow)
		s.same("runs", s.List("runs").Brief("date"))
	}},
	{"paths are relative to the config", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		cmd := s.Command("--config", s.Path("reconcile.yaml"), "--date", date(1))
		cmd.Dir = s.t.TempDir()
		s.says(s.Start(cmd)().Stdout, s.Path("reports"))
		s.night(1, "failed_but_debited A", "reverse ready A 500")
	}},
	{"exit 5 is for what needs a person, and a gap comes first", within(2), func(s *story) {
		paid(s.Day(1), "scheduled", "failed")
		paid(s.Day(1), "ready", "pending")
		s.Night(1, "--fail-on-review")
		debit(s.Day(2), "unknown", "d1")
		s.Expect(5, "--date", date(2), "--fail-on-review")
		s.Expect(5, "--date", date(2), "--fail-on-review")
		s.resolve(0, s.mismatch("unknown"))
		s.Night(2, "--fail-on-review")
		s.Expect(3, "--date", date(3), "--fail-on-review")
	}},
	{"exit 4 while another run has the store", within(0), func(s *story) {
		s.night(1)
		lock := flock.New(s.Path("reconcile.db.lock"))
		if err := lock.Lock(); err != nil {
			s.t.Fatal(err)
		}
		s.Day(2)
		s.says(s.Expect(4, "--date", date(2)).Stderr, "another run")
		s.same("the last run", s.List("runs", "--limit", "1").Brief("date"), date(1))
		if err := lock.Close(); err != nil {
			s.t.Fatal(err)
		}
		s.night(2)
	}},
	{"reports that could not be written come with the next run", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.Write("reports", "in the way")
		s.Expect(1, "--date", date(1))
		s.Remove("reports")
		s.night(2, "reverse ready A 500")
		s.same("the first day", s.Report(1, "actions.csv").Brief("kind reference"), "reverse A")
	}},
	{"the store and reports are not for everyone", within(0), func(s *story) {
		s.night(1)
		seen := 0
		s.eachOutput(func(name string, info fs.FileInfo) {
			if seen++; info.Mode().Perm()&0o007 != 0 {
				s.t.Errorf("%s has mode %v", name, info.Mode())
			}
		})
		if seen < 6 {
			s.t.Errorf("saw only %d files and folders", seen)
		}
	}},
	{"no cell runs as a formula", within(0), func(s *story) {
		references := []string{"=1+1", "+1+1", "-1+1", "@SUM(A1)", `a,"b"`}
		for _, reference := range references {
			paid(s.Day(1), reference, "failed", "payment_id="+reference, "idem_key="+reference, "client_id="+reference)
		}
		s.runTwice(1, 0)
		s.OK("actions", "done", "--file", clitest.ReportFile(1, "actions.csv"), "--by", "=me", "--note", "=A1")
		for i, rows := range []clitest.Rows{s.Report(1, "actions.csv"), s.Report(1, "mismatches.csv"), s.Actions(), s.List("waiting"), s.List("audit", "list")} {
			if len(rows) != len(references) {
				s.t.Errorf("listing %d has %d rows", i, len(rows))
			}
			for _, row := range rows {
				for column, cell := range row {
					if strings.IndexAny(cell, "=+-@") == 0 {
						s.t.Errorf("%s is %q", column, cell)
					}
				}
			}
		}
		var plain clitest.Rows
		s.decode(s.OK("actions", "list", "--json"), &plain)
		s.same("as JSON", plain.Brief("reference"), references...)
	}},
	{"a card number reaches no output", within(0), func(s *story) {
		const card = "4242424242424242"
		s.Day(1).Key("K", "in_progress", "response=card "+card).Line("upi", "1", "paid by card "+card, "debit", "500")
		output := s.runTwice(1, 0)
		s.OK("mismatches", "resolve", s.only(s.Mismatches())["mismatch_id"], "--note", "the card is "+card)
		s.Day(2).Line("upi", "2", "A", card, "1")
		output += s.runTwice(2, 3) + s.OK("audit", "list") + s.OK("files", "list") + s.Expect(3, "inspect", file(bank, 2)).Output() + s.OK("inspect", file(bank, 1))
		s.hides(card, "the output", output)
		s.eachOutput(func(name string, info fs.FileInfo) {
			if !info.IsDir() {
				s.hides(card, name, s.Read(name))
			}
		})
	}},
	{"the summary accounts for every row and every amount", within(1), func(s *story) {
		paid(s.Day(1).Pay("slow", "succeeded", "70.25").Pay("slower", "succeeded", "5"), "good", "succeeded")
		s.runTwice(1, 0)
		s.Day(2).Line("upi", "1", "slow", "debit", "70.25").Line("upi", "2", "", "fee", "1").Pay("new", "succeeded", "9")
		s.runTwice(2, 0)
		type figure struct{ Amount decimal.Decimal }
		var summary struct {
			Rails []struct {
				Files []struct {
					Path, SHA256        string
					Rows, Kept, Ignored int
				}
				Currencies []struct{ Opening, New, Cleared, Closing figure }
			}
		}
		s.decode(s.Read(clitest.ReportFile(2, "summary.json")), &summary)
		var files []string
		for _, f := range summary.Rails[0].Files {
			files = append(files, fmt.Sprint(f.Path, " ", f.Rows, "=", f.Kept, "+", f.Ignored))
			s.same("hash", []string{f.SHA256}, fmt.Sprintf("%x", sha256.Sum256([]byte(s.Read(f.Path)))))
		}
		s.same("files", files, file(bank, 2)+" 2=1+1", file(clitest.Payments, 2)+" 1=1+0", file(clitest.Keys, 2)+" 0=0+0")
		c := summary.Rails[0].Currencies[0]
		s.same("what waits", []string{fmt.Sprint(c.Opening.Amount, c.New.Amount, c.Cleared.Amount, c.Closing.Amount)}, "75.25 9 70.25 14")
	}},
}

func TestAPasswordReachesNoOutput(t *testing.T) {
	t.Parallel()
	const password = "correct-horse"
	s := newStory(t, clitest.SQLite, liveConfig(""))
	address, err := url.Parse(pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	address.User, address.Path = url.UserPassword("nobody_at_all", password), "/no_such_database"
	s.Day(1)
	for _, broken := range []string{address.String(), address.String() + "&sslmode=%zz"} {
		s.Env = []string{"LEDGER_URL=" + broken}
		for _, s.Store = range []string{broken, "reconcile.db"} {
			for _, args := range [][]string{{"--date", date(1)}, {"keys", "purge"}, {"ledger", "schema"}} {
				result := s.Run(args...)
				if result.Exit == 0 {
					t.Errorf("%v worked with no database", args)
				}
				s.hides(password, "the output", result.Output())
			}
		}
	}
	s.eachOutput(func(name string, _ fs.FileInfo) {
		content, _ := os.ReadFile(s.Path(name)) // a folder has none
		s.hides(password, name, string(content))
	})
}
