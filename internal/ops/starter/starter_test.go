package starter_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reconcile/internal/config"
	"reconcile/internal/testkit/clitest"
)

func initialised(t *testing.T) *clitest.Project {
	p := clitest.New(t, clitest.SQLite, "")
	p.Remove("reconcile.yaml")
	p.OK("init", "--timezone", "Asia/Kolkata")
	return p
}

func TestTheStarterRunsAsItIsAndHoldsEveryAction(t *testing.T) {
	p := initialised(t)
	p.Expect(1, "check")
	p.Write("exports/payments-"+clitest.Date(1)+".csv", "payment_id,reference,amount,currency,status,created_at\np1,A,5.00,INR,pending,"+clitest.At(1, "12:00")+"\n")
	p.Write("inbox/bank-"+clitest.Date(1)+".csv", "reference,amount,currency\nA,5.00,INR\n")
	p.OK("check")
	p.Night(1)
	if got := p.Actions().Brief("kind state"); !slices.Equal(got, []string{"complete held"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheSettingsInItsCommentsAreReal(t *testing.T) {
	p := initialised(t)
	t.Setenv("SLACK_WEBHOOK_URL", "https://chat.invalid/hook")
	t.Setenv("LEDGER_URL", "postgres://ledger.invalid/payments")
	all := regexp.MustCompile(`(?m)^( *)# ( *[a-z_]+:)`).ReplaceAllString(p.Read("reconcile.yaml"), "$1$2")
	for _, without := range []string{"database", "payments|keys"} {
		p.Write("all.yaml", regexp.MustCompile(`(?m)^  (`+without+`):.*`).ReplaceAllString(all, ""))
		if loaded, err := config.Load(p.Path("all.yaml")); err != nil || loaded.Monitoring.Webhook == "" {
			t.Errorf("without %s: %v", without, err)
		}
	}
}

func TestInitNeverOverwrites(t *testing.T) {
	p := initialised(t)
	p.Write("reconcile.yaml", "mine")
	if err := os.Symlink("elsewhere.yaml", p.Path("link.yaml")); err != nil {
		t.Fatal(err)
	}
	p.Expect(2, "init")
	p.Expect(2, "init", "--config", "link.yaml")
	p.Expect(2, "init", "--config", "new.yaml", "--timezone", "IST")
	if p.Read("reconcile.yaml") != "mine" || p.Exists("elsewhere.yaml") || p.Exists("new.yaml") {
		t.Error("a file was written")
	}
}

func TestTheShellCompletesNamesFromTheConfig(t *testing.T) {
	p := initialised(t)
	for words, want := range map[string]string{
		"--rail": "main\n", "actions list --rail": "main\n", "files waive --source": "ledger/payments\nmain/bank\n", "schedule --log": "text\njson\n",
	} {
		if got := p.OK(append(strings.Fields("__complete "+words), "")...); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q", words, got)
		}
	}
	if script := p.OK("completion", "bash"); !strings.Contains(script, "__start_reconcile") {
		t.Errorf("got %s", script)
	}
}
