package monitor_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"reconcile/internal/app"
	"reconcile/internal/ops/monitor"
	"reconcile/internal/testkit/clitest"
)

const secret = "T0/B0/hush-hush"

// chat is a webhook that keeps what it accepts.
type chat struct {
	t      *testing.T
	url    string
	server *httptest.Server

	mutex    sync.Mutex
	refusals []int // the statuses of its next answers
	texts    []string
}

func newChat(t *testing.T) *chat {
	c := &chat{t: t}
	c.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		var message struct{ Text string }
		if len(c.refusals) > 0 {
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "no such hook as "+r.URL.Path, c.refusals[0])
			c.refusals = c.refusals[1:]
		} else if err := json.NewDecoder(r.Body).Decode(&message); err != nil || r.URL.Path != "/"+secret {
			t.Errorf("a request for %s: %v", r.URL, err)
		} else {
			c.texts = append(c.texts, message.Text)
		}
	}))
	t.Cleanup(c.server.Close)
	c.url = c.server.URL + "/" + secret
	return c
}

func (c *chat) refuse(statuses ...int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.refusals = statuses
}

// expect takes the one notice since the last call, which has the parts; or, given none, expects silence.
func (c *chat) expect(parts ...string) string {
	c.t.Helper()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	texts := c.texts
	if c.texts = nil; len(texts) != min(len(parts), 1) {
		c.t.Fatalf("wanted a notice with %q, and got %q", parts, texts)
	}
	text := strings.Join(texts, "")
	expectParts(c.t, text, parts...)
	return text
}

func expectParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (c *chat) project(store clitest.Store, config string) *clitest.Project {
	return clitest.New(c.t, store, config+"monitoring: {textfile: metrics.prom, webhook: '"+c.url+"'}\n")
}

var oneRail = clitest.Config("settles_within_days: 0")

func TestEachMatterIsToldOnceAndMetricsFollowTheStore(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, store clitest.Store) {
		c := newChat(t)
		p := c.project(store, oneRail)
		p.Day(1).Pay("A", "succeeded", "10.00").Line("upi", "L1", "A", "debit", "10.00")
		p.Night(1)
		c.expect()
		const throughDay1 = `reconcile_reconciled_through_timestamp_seconds{rail="upi"} 1.7567514e+09`
		expectParts(t, p.Read("metrics.prom"), throughDay1, `reconcile_matched_references{rail="upi"} 1`, "reconcile_store_readable 1")

		p.Day(2)
		p.Remove(clitest.File("upi/bank", 2))
		for _, parts := range [][]string{{clitest.Date(2) + " is NOT whole", "upi/bank: No file matches"}, nil} {
			p.Expect(3, "--date", clitest.Date(2))
			c.expect(parts...)
		}
		// Each try at an unreadable file is a run, and buries the last success deeper.
		p.Write(clitest.File("upi/bank", 2), "<html>")
		for try := range 9 {
			if p.Expect(3, "--date", clitest.Date(2)); try == 0 {
				c.expect("HTML page")
			}
		}
		c.expect()
		expectParts(t, p.Read("metrics.prom"), throughDay1, `reconcile_gaps{source="upi/bank"} 1`, `reconcile_gaps{source="ledger/keys"} 0`)

		p.Remove(clitest.File("upi/bank", 2))
		p.Day(2).Line("upi", "L2", "X", "debit", "0.10").Line("upi", "L3", "Y", "debit", "0.20")
		p.Night(2)
		c.expect("is now reconciled", "2 unknown_debit (0.30 INR)", "Held for approval: 2 reverse", p.Path("reports"))
		expectParts(t, p.Read("metrics.prom"), `reconcile_open_mismatches{finding="unknown_debit",rail="upi"} 2`,
			`reconcile_money_at_stake{currency="INR",rail="upi"} 0.3`+"\n", `reconcile_gaps{source="upi/bank"} 0`)

		p.OK("actions", "reject", p.Actions().Where("reference", "X")[0]["action_id"], "--note", "ours")
		p.Night(2)
		c.expect()
		p.Days(3, 5)
		p.Night(5)
		c.expect("needs a person", "1 unknown_debit (0.20 INR)")
		expectParts(t, p.Read("metrics.prom"), `reconcile_oldest_open_mismatch_age_days{rail="upi"} 3`)
	})
}

func TestAJobTellsOnlyOfItsOwnRails(t *testing.T) {
	c := newChat(t)
	p := c.project(clitest.SQLite, oneRail+clitest.Rail("card", "settles_within_days: 0", "bank"))
	p.Day(1).Each("R", 12, func(d clitest.Day, reference string) { d.Pay(reference, "succeeded", "1.00") })
	p.Night(1, "--rail", "upi")
	c.expect("reconcile upi:", "The brake tripped on upi", "12 missing_settlement")
	p.Night(1, "--rail", "card")
	c.expect()
	expectParts(t, p.Read("metrics.prom"), `reconcile_brake_tripped{rail="upi"} 1`, `reconcile_brake_tripped{rail="card"} 0`)
}

func TestAStoreThatIsDownIsToldOnceEachTime(t *testing.T) {
	c := newChat(t)
	p := c.project(clitest.SQLite, oneRail)
	p.Day(1)
	p.Write("damaged.db", strings.Repeat("not a database", 100))
	for range 2 {
		p.Store = "damaged.db"
		for _, parts := range [][]string{{"FAILED", "opening the store"}, nil} {
			p.Expect(1, "--date", clitest.Date(1))
			c.expect(parts...)
		}
		expectParts(t, p.Read("metrics.prom"), "reconcile_store_readable 0", "reconcile_last_attempt_failed 1")
		p.Store = "reconcile.db"
		p.Night(1)
		c.expect("is now reconciled")
	}
}

func TestADryRunTellsNobodyAndWritesNothing(t *testing.T) {
	c := newChat(t)
	p := c.project(clitest.SQLite, oneRail)
	p.Expect(3, "--date", clitest.Date(1), "--dry-run")
	if c.expect(); p.Exists("metrics.prom") || p.Exists("reports") {
		t.Error("it left a file")
	}
}

func TestAFailedNoticeFailsNothingKeepsItsSecretAndIsSentLater(t *testing.T) {
	t.Parallel()
	c := newChat(t)
	p := clitest.New(t, clitest.SQLite, oneRail+"monitoring: {textfile: absent/metrics.prom, webhook: '"+c.url+"'}\n")
	p.Day(1).Line("upi", "L1", "X", "debit", "5.00")
	expectWarning := func(cause string, args ...string) {
		t.Helper()
		output := p.Expect(0, args...).Stderr
		if expectParts(t, output, cause, "monitoring.textfile"); strings.Contains(output, "hush") {
			t.Errorf("the URL is in: %s", output)
		}
	}
	c.refuse(http.StatusNotFound, http.StatusTemporaryRedirect)
	expectWarning("404", "--date", clitest.Date(1))
	expectWarning("307", "--date", clitest.Date(1), "--log", "json")
	c.expect()

	c.refuse(http.StatusServiceUnavailable)
	p.Night(1)
	c.expect("unknown_debit")

	c.server.Close()
	p.Day(2)
	expectWarning("connection refused", "--date", clitest.Date(2))
}

func TestUsersTextStaysText(t *testing.T) {
	c := newChat(t)
	err := monitor.Post(t.Context(), c.url, "<!channel> & @here [pay](https://example.com)\ncard 4111 1111 1111 1111", strings.Repeat("é", 5000))
	if err != nil {
		t.Fatal(err)
	}
	text := c.expect("&lt;!channel&gt; &amp;", "**** 1111", "é…")
	for _, live := range []string{"@here", "](", "://", "\ncard", "\ufffd"} {
		if strings.Contains(text, live) {
			t.Errorf("%q is in %q", live, text)
		}
	}
}

func TestAPanicIsAFailureToldOnceEvenWithNowhereToNoteIt(t *testing.T) {
	c := newChat(t)
	p := c.project(clitest.SQLite, oneRail)
	p.Write("reports", "a file in the folder's way")
	t.Setenv("RECONCILE_TEST_STORE", p.Store)
	a, err := app.Open(t.Context(), p.Path("reconcile.yaml"), "test")
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	var log bytes.Buffer
	m := monitor.New(a, nil, monitor.NewLog(&log, "text"))
	for _, parts := range [][]string{{"FAILED", "out of luck"}, nil} {
		outcome := m.Watch(t.Context(), 20000, func() (*app.Night, error) { panic("out of luck") })
		if err := m.Tell(t.Context(), outcome); outcome.Finished() || (err != nil) != (parts != nil) {
			t.Errorf("got %+v, and %v", outcome, err)
		}
		c.expect(parts...)
	}
	expectParts(t, log.String(), `level=ERROR msg="run failed"`, "may be sent again")
}

func TestALogIsWrittenOnlyWhenAskedForAndHoldsNothingElse(t *testing.T) {
	p := clitest.New(t, clitest.SQLite, oneRail)
	p.Day(1)
	if quiet := p.Expect(0, "--date", clitest.Date(1)); quiet.Stderr != "" {
		t.Errorf("got %s", quiet.Stderr)
	}
	p.Configure(oneRail + "monitoring: {log: json}\n")
	result := p.Expect(3, "--date", clitest.Date(2))
	for line := range strings.Lines(result.Stderr) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
	expectParts(t, result.Stderr, `"level":"WARN","msg":"gap"`, `"source":"upi/bank"`, `"msg":"run finished"`, `"gaps":3`)
	expectParts(t, result.Stdout, "is NOT whole")
	expectParts(t, p.Expect(2, "--rail", "cash", "--log", "text").Stderr, `msg="run failed"`, "not a rail")
}
