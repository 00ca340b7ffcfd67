package checkup_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/pgtest"
)

var oneRail = clitest.Config("settles_within_days: 0")

func expectMatch(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("nothing matches %s in:\n%s", pattern, text)
		}
	}
}

func paths(t *testing.T, p *clitest.Project) (all []string) {
	err := fs.WalkDir(os.DirFS(p.Dir), ".", func(path string, _ fs.DirEntry, err error) error {
		all = append(all, path)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestCheckCreatesNothingAndReadsTheLatestFiles(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, store clitest.Store) {
		p := clitest.New(t, store, oneRail)
		p.Day(1)
		p.Day(2).Pay("A", "succeeded", "1.00").Line("upi", "L1", "A", "debit", "1.00")
		p.Write("inbox/upi-bank-2999-01-01.csv", "half writ")
		before := paths(t, p)
		expectMatch(t, p.OK("check"), `ok +store .*no run yet`, `warn +upi/bank +1 row in `+clitest.File("upi/bank", 2)+`\n.*has yet to come`)
		if after := paths(t, p); !slices.Equal(before, after) {
			t.Errorf("the folder went from %q to %q", before, after)
		}
		if store == clitest.Postgres {
			pgtest.Expect(t, p.Store, "SELECT count(*) FROM pg_namespace WHERE nspname = 'reconcile'", "0")
		}

		p.Night(2)
		if err := os.RemoveAll(p.Path("inbox")); err != nil {
			t.Fatal(err)
		}
		expectMatch(t, p.OK("check"), `store .*last run for `+clitest.Date(2), `upi/bank .*moved away`)
		p.Configure(strings.Replace(oneRail, "upi:", "card:", 1))
		expectMatch(t, p.Expect(1, "check").Stdout, `FAIL +store .*rail upi.*\n.*Put the rail back`)
	})
}

func TestEveryFailureIsListedWithItsRemedy(t *testing.T) {
	p := clitest.New(t, clitest.SQLite, oneRail+clitest.Rail("card", "settles_within_days: 0", "bank")+
		"temp_dir: absent\nmonitoring: {textfile: absent/reconcile.prom}\n")
	p.Day(1).Pay("A", "succeeded", "1.00", "rail=cash").Line("upi", "L1", "A", "debit", "1,0x")
	p.Remove(clitest.File("card/bank", 1))
	p.Write("inbox/z-card-20250901.csv", "")
	p.Write("reports", "a file")
	p.Write("reconcile.db", strings.Repeat("not a database", 100))
	expectMatch(t, p.Expect(1, "check").Output(),
		`FAIL +store .*not a database\n.*Restore`,
		`FAIL +reports .*not a directory\n.*Make it a folder`,
		`FAIL +temp_dir .*no such file.*\n.*change temp_dir`,
		`FAIL +monitoring.textfile .*no such file`,
		`FAIL +ledger/payments .*row 2, column rail.*cash`,
		`FAIL +card/bank +no file matches.*\n.*z-card-20250901.csv`,
		`FAIL +upi/bank .*row 2, column amount.*\n.*reconcile inspect .* --source upi/bank`,
		`7 checks failed`)
}

func TestDatabasesAreTestedWithoutShowingTheirPasswords(t *testing.T) {
	p := clitest.New(t, clitest.Postgres, "timezone: UTC\nledger: {database: '${LEDGER}'}\nrails:\n"+clitest.Rail("upi", "settles_within_days: 0", "bank"))
	ledger := pgtest.URL(t)
	p.Env = []string{"LEDGER=" + ledger}
	p.Day(1)
	expectMatch(t, p.Expect(1, "check").Stdout, `FAIL +ledger/database .*reconcile ledger schema`)
	p.OK("ledger", "schema")
	expectMatch(t, p.OK("check"), `ok +ledger/database`)

	p.Night(1)
	pgtest.Exec(t, p.Store, `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = on', current_database()); END $$`)
	expectMatch(t, p.Expect(1, "check").Stdout, `FAIL +store .*read-only.*\n.*on a primary`)

	p.Store = regexp.MustCompile(`//[^@]*@`).ReplaceAllString(ledger, "//nobody:hush-hush@")
	p.Env = []string{"LEDGER=" + p.Store}
	output := p.Expect(1, "check").Output()
	if expectMatch(t, output, `FAIL +store .*nobody`, `FAIL +ledger/database .*nobody`); strings.Contains(output, "hush") {
		t.Errorf("the password is in:\n%s", output)
	}
}

func TestTheWebhookIsTriedOnlyWhenAsked(t *testing.T) {
	var posts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if posts.Add(1) > 1 {
			w.WriteHeader(http.StatusGone)
		}
	}))
	defer server.Close()
	p := clitest.New(t, clitest.SQLite, oneRail+"monitoring: {webhook: '"+server.URL+"'}\n")
	p.Day(1)
	p.OK("check")
	expectMatch(t, p.OK("check", "--notify"), `ok +monitoring.webhook`)
	expectMatch(t, p.Expect(1, "check", "--notify").Stdout, `FAIL +monitoring.webhook .*410`)
}

func TestWrongSettingsForUnattendedRunsAreNamed(t *testing.T) {
	p := clitest.New(t, clitest.SQLite, oneRail)
	for setting, want := range map[string]string{
		"schedule: 0 6 * * 7":                               "schedule.cron: .*Sunday is 0",
		"schedule: {cron: CRON_TZ=UTC}":                     "schedule.cron: leave out the zone",
		"schedule: {retry_every: 15}":                       "schedule.retry_every: .*such as 15m",
		"schedule: {at: noon}":                              "unknown setting at",
		"monitoring: {log: xml}":                            "monitoring.log: choose from text, json",
		"monitoring: {listen: 9747}":                        "monitoring.listen: .*127.0.0.1:9747",
		"monitoring: {textfile: metrics.txt}":               "monitoring.textfile: .*prom",
		"monitoring: {webhook: 'http://chat.invalid/hush'}": "monitoring.webhook: .*https",
		"monitoring: {webhook: 'https://%hush'}":            "monitoring.webhook: .*https",
	} {
		p.Configure(oneRail + setting + "\n")
		output := p.Expect(2, "check").Output()
		if expectMatch(t, output, want); strings.Contains(output, "hush") {
			t.Errorf("the URL is in: %s", output)
		}
	}
}
