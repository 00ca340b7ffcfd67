package deliver_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"reconcile/internal/deliver/webhook"
	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/pgtest"
	"reconcile/ledger"
)

const secret = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

// inbox is an endpoint that refuses the reference NO.
type inbox struct {
	url      string
	mutex    sync.Mutex
	messages []webhook.Message
}

func newInbox(t *testing.T) *inbox {
	in := &inbox{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var m webhook.Message
		if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
			t.Error(err)
		}
		in.mutex.Lock()
		defer in.mutex.Unlock()
		if in.messages = append(in.messages, m); m.Reference == "NO" {
			http.Error(w, `{"reason": "the account is closed"}`, http.StatusUnprocessableEntity)
		}
	}))
	t.Cleanup(server.Close)
	in.url = server.URL
	return in
}

func (in *inbox) setting(more string) string {
	return `send: {url: "` + in.url + `", secret: "` + secret + `"` + more + `}`
}

// expect compares, in any order, what has come since it was last called.
func (in *inbox) expect(t *testing.T, want ...string) {
	t.Helper()
	in.mutex.Lock()
	defer in.mutex.Unlock()
	var got []string
	for _, m := range in.messages {
		got = append(got, strings.Join(strings.Fields(string(m.Kind)+" "+m.Reference+" "+m.Amount+" "+m.ExpectedStatus+" "+m.NewStatus), " "))
	}
	if in.messages = nil; !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		t.Errorf("the endpoint got %q, want %q", got, want)
	}
}

func expectIn(t *testing.T, out string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(out, part) {
			t.Errorf("there is no %q in\n%s", part, out)
		}
	}
}

func failedButDebited(d clitest.Day, references ...string) clitest.Day {
	for _, reference := range references {
		d.Pay(reference, "failed", "500.00").Line("upi/bank", "L"+reference, reference, "debit", "500.00")
	}
	return d
}

func TestSendCommand(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, store clitest.Store) {
		in := newInbox(t)
		p := clitest.New(t, store, clitest.Config("settles_within_days: 0", in.setting("")))
		failedButDebited(p.Day(1), "A", "B", "NO").Pay("C", "pending", "20.00").Key("lone", "in_progress")
		p.Night(1)
		expectIn(t, p.OK("actions", "send", "--dry-run"), "Would send 5 actions", "1,500.00 INR")
		id := p.Actions().Where("reference", "A")[0]["action_id"]
		p.Expect(2, "actions", "send", id, "act_unknown")
		p.Expect(2, "actions", "send", id, "--kind", "fail")
		p.Expect(2, "actions", "send", "--file", "")
		p.Expect(2, "actions", "send", "--rail", "")
		in.expect(t)

		expectIn(t, p.OK("actions", "send", id), "Delivered: 1 action")
		expectIn(t, p.OK("actions", "send", id), "it is done", "Nothing to send.")
		in.expect(t, "reverse A 500.00 failed")
		p.OK("actions", "send", "--kind", "fail")
		in.expect(t, "fail C 20.00 pending failed", "fail lone in_progress failed")
		expectIn(t, p.OK("actions", "send", "--file", clitest.ReportFile(1, "actions.csv")), "Left alone: 3", "Refused: 1", "the account is closed")
		in.expect(t, "reverse B 500.00 failed", "reverse NO 500.00 failed")

		refusal := p.Mismatches("--finding", "action_refused")
		p.Day(2)
		p.Night(2)
		if later := p.Mismatches("--finding", "action_refused"); len(refusal) != 1 || len(later) != 1 || later[0]["mismatch_id"] != refusal[0]["mismatch_id"] {
			t.Fatalf("the refusal was %v, and after a run is %v", refusal, later)
		}
		expectIn(t, p.Expect(1, "actions", "send", refusal[0]["action_id"]).Stderr, "it is refused")
		expectIn(t, p.OK("actions", "send"), "Nothing to send.")
		p.OK("actions", "approve", refusal[0]["action_id"])
		p.OK("actions", "send")
		in.expect(t, "reverse NO 500.00 failed")
	})
}

func TestAKilledSenderIsFollowedByAQuestion(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, store clitest.Store) {
		var posts atomic.Int32
		paid := make(chan struct{}, 1)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				_ = json.NewEncoder(w).Encode(webhook.Status{ActionID: r.URL.Query().Get("id"), Status: "done"})
			} else if _, _ = io.Copy(io.Discard, r.Body); posts.Add(1) == 1 {
				paid <- struct{}{}
				<-r.Context().Done()
			}
		}))
		defer server.Close()
		send := (&inbox{url: server.URL}).setting(`, timeout_seconds: 2, status_url: "` + server.URL + `?id={action_id}"`)
		p := clitest.New(t, store, clitest.Config("settles_within_days: 0", send))
		failedButDebited(p.Day(1), "A")
		p.Night(1)

		sender := p.Command("actions", "send")
		wait := p.Start(sender)
		select {
		case <-paid:
			_ = sender.Process.Kill() // the state below shows whether that worked
		case <-time.After(time.Minute):
		}
		if result, actions := wait(), p.Actions(); actions[0]["state"] != "sending" {
			t.Fatalf("after the kill it is %v\n%s", actions[0], result.Output())
		}
		expectIn(t, p.OK("actions", "send"), "Delivered: 1 action")
		if posts.Load() != 1 {
			t.Errorf("it was sent %d times", posts.Load())
		}
	})
}

func TestAfterRunSendsOnlyWhatIsConfigured(t *testing.T) {
	t.Parallel()
	in := newInbox(t)
	p := clitest.New(t, clitest.SQLite, clitest.Config("settles_within_days: 0"))
	failedButDebited(p.Day(1), "A").Pay("C", "pending", "20.00").Key("lone", "in_progress")
	p.Night(1)
	expectIn(t, p.Expect(2, "actions", "send").Stderr, "no rail has an endpoint")

	twoRails := func(more string) {
		p.Configure(clitest.Config("settles_within_days: 0", in.setting(more)) + clitest.Rail("card", "settles_within_days: 0", "acquirer"))
	}
	twoRails(", after_run: true, kinds: [reverse]")
	p.Day(1)
	p.Night(1, "--dry-run")
	p.Night(1, "--rail", "card")
	in.expect(t)
	expectIn(t, p.Night(1), "1 delivered")
	in.expect(t, "reverse A 500.00 failed")
	twoRails("")
	expectIn(t, p.OK("actions", "send"), "send.keys_alone")
	in.expect(t, "fail C 20.00 pending failed")
	twoRails(", keys_alone: true")
	p.OK("actions", "send")
	in.expect(t, "fail lone in_progress failed")
}

func TestALiveLedgerIsReadBeforeAReversal(t *testing.T) {
	t.Parallel()
	in, url := newInbox(t), pgtest.URL(t)
	if err := ledger.CreateSchema(t.Context(), url); err != nil {
		t.Fatal(err)
	}
	pgtest.Exec(t, url, `INSERT INTO payments (payment_id, reference, amount_minor, currency, status, created_at)
		SELECT r, r, 50000, 'INR', 'failed', $1 FROM unnest('{A,B,C}'::text[]) r`, clitest.At(1, "12:00"))
	config := clitest.Config("settles_within_days: 0", in.setting(""))
	p := clitest.New(t, clitest.SQLite, config)
	failedButDebited(p.Day(1), "A", "B", "C")
	p.Configure(strings.Replace(config, clitest.Exports, "timezone: Asia/Kolkata\nledger: {database: \""+url+"\"}\n", 1))
	p.Night(1)
	pgtest.Exec(t, url, `UPDATE payments SET status = 'succeeded' WHERE reference = 'A'; UPDATE payments SET refunded_minor = 100 WHERE reference = 'B'`)
	expectIn(t, p.OK("actions", "send"), "Withheld until a run decides again: 2 actions")
	in.expect(t, "reverse C 500.00 failed")
}

func TestALiveLedgerIsComparedWithWhatTheActionsOwnRunSaw(t *testing.T) {
	t.Parallel()
	in, url := newInbox(t), pgtest.URL(t)
	if err := ledger.CreateSchema(t.Context(), url); err != nil {
		t.Fatal(err)
	}
	const addPayment = `INSERT INTO payments (payment_id, reference, client_id, idem_key, rail, amount_minor, currency, status, created_at)
		SELECT r, r, 1, r, 'upi', 50000, 'INR', $2, $3 FROM unnest($1::text[]) r`
	noon := clitest.At(1, "12:00")
	pgtest.Exec(t, url, addPayment, []string{"A", "B"}, "failed", noon)
	pgtest.Exec(t, url, `INSERT INTO idempotency_keys VALUES (1, 'K', repeat('0', 64), 'in_progress', NULL, $1::timestamptz AT TIME ZONE 'UTC')`, noon)
	config := clitest.Config("settles_within_days: 0", in.setting("")) + clitest.Rail("card", "settles_within_days: 0", "acquirer")
	p := clitest.New(t, clitest.SQLite, config)
	failedButDebited(p.Day(1), "A", "B", "K")
	p.Configure(strings.Replace(config, clitest.Exports, "timezone: Asia/Kolkata\nledger: {database: \""+url+"\"}\n", 1))
	p.Night(1)
	pgtest.Exec(t, url, `UPDATE payments SET status = 'succeeded' WHERE reference = 'A'`)
	p.Night(1, "--rail", "card")
	pgtest.Exec(t, url, addPayment, []string{"K"}, "succeeded", noon)
	expectIn(t, p.OK("actions", "send"), "Withheld until a run decides again: 2 actions")
	in.expect(t, "reverse B 500.00 failed")
}

func TestBadSettingsAreNamedAndNotShown(t *testing.T) {
	t.Parallel()
	const good = `url: "https://example.test/", secret: "` + secret + `"`
	p := clitest.New(t, clitest.SQLite, clitest.Config("settles_within_days: 0"))
	for settings, want := range map[string]string{
		`url: "http://u:hunter22@example.test/", secret: "` + secret + `"`:  "send.url: plain HTTP",
		`url: "http://127.0.0.1.example.test/", secret: "` + secret + `"`:   "send.url: plain HTTP",
		`url: "https://u:hunter22@exa mple.test", secret: "` + secret + `"`: "send.url: give a URL",
		`url: "https://example.test/", secret: hunter22`:                    "send.secret",
		`url: "https://example.test/"`:                                      "send.secret",
		good + `, status_url: "http://example.test/{action_id}"`:            "send.status_url: plain HTTP",
		good + `, status_url: "https://example.test/hunter22"`:              "send.status_url: must have {action_id}",
		good + `, concurrency: 0`:                                           "send.concurrency",
		good + `, kinds: [refund]`:                                          "send.kinds",
		good + `, kinds: []`:                                                "send.kinds",
		good + `, retries: 3`:                                               "unknown setting retries",
	} {
		p.Configure(clitest.Config("settles_within_days: 0", "send: {"+settings+"}"))
		if out := p.Expect(2, "actions", "list").Output(); !strings.Contains(out, want) || strings.Contains(out, "hunter22") {
			t.Errorf("%s gives %s", settings, out)
		}
	}
	p.Configure(clitest.Config("settles_within_days: 0", `send: {url: "http://example.test/", allow_http: true, secret: "`+secret+`"}`))
	p.OK("actions", "list")
}
