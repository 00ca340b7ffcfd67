package deliver_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"reconcile/internal/deliver"
	"reconcile/internal/deliver/webhook"
	"reconcile/internal/testkit/pgtest"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

const testSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

// rig is a store of ready reversals and an endpoint that a test scripts.
type rig struct {
	testing.TB
	store   *store.Store
	address webhook.Address
	limits  deliver.Limits
	ahead   time.Duration // of the system's clock

	mutex    sync.Mutex
	requests []string // as "POST act_1"
}

// script answers a request about an action. It may be called concurrently.
type script func(w http.ResponseWriter, r *http.Request, id string)

func sqliteAt(t testing.TB) string { return filepath.Join(t.TempDir(), "reconcile.db") }

func eachStore(t *testing.T, test func(t *testing.T, location string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, sqliteAt(t)) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, pgtest.URL(t)) })
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t testing.TB, location string, actions int, respond script) *rig {
	g := &rig{TB: t, limits: deliver.Limits{Timeout: 20 * time.Second, Concurrency: 8, MaxAttempts: 3, KeyLifetime: 24 * time.Hour, Backoff: time.Millisecond}}
	verifier, err := standardwebhooks.NewWebhook(testSecret)
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		id := r.Header.Get("Webhook-Id")
		if err := verifier.Verify(body, r.Header); err != nil || r.Method == http.MethodPost && r.Header.Get("Idempotency-Key") != id {
			t.Errorf("%s %s has the key %q, and its signature gives %v", r.Method, id, r.Header.Get("Idempotency-Key"), err)
		}
		g.mutex.Lock()
		g.requests = append(g.requests, r.Method+" "+id)
		g.mutex.Unlock()
		respond(w, r, id)
	}))
	t.Cleanup(server.Close)
	g.address = webhook.Address{URL: server.URL + "/actions", StatusURL: server.URL + "/actions/{action_id}", Secret: testSecret}
	g.store, err = store.Open(location)
	must(t, err)
	t.Cleanup(g.store.Close)

	rupee, err := reconcile.ParseCurrency("INR")
	must(t, err)
	changes := make([]engine.Change[reconcile.Action], actions)
	for i := range changes {
		reference := fmt.Sprintf("R%05d", i+1)
		changes[i].New = &reconcile.Action{MatchKey: reconcile.MatchKey(reference), Instruction: reconcile.Instruction{
			ID: fmt.Sprint("act_", i+1), Kind: reconcile.Reverse, Rail: "upi", Reference: reference, PaymentID: "pay-" + reference,
			Amount: reconcile.Money{Minor: 12550, Currency: rupee}, ExpectedStatus: "failed"}}
		must(t, changes[i].New.Apply(reconcile.Event{Kind: reconcile.Release}))
	}
	must(t, g.store.Change(t.Context(), func(tx *store.Tx) error { return tx.SaveActions(changes) }))
	return g
}

// inTurn gives each request the next answer. One that is not a status code is an
// action's status, or "cut" for a connection that breaks.
func inTurn(t testing.TB, answers string) script {
	var mutex sync.Mutex
	left := strings.Fields(answers)
	return func(w http.ResponseWriter, r *http.Request, id string) {
		mutex.Lock()
		defer mutex.Unlock()
		if len(left) == 0 {
			t.Errorf("%s %s is one request too many", r.Method, id)
			return
		}
		word, code := left[0], 0
		left = left[1:]
		if _, err := fmt.Sscan(word, &code); err == nil {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(code)
		} else if word == "cut" {
			panic(http.ErrAbortHandler)
		} else {
			tell(w, id, word)
		}
	}
}

func tell(w http.ResponseWriter, id, status string) {
	_ = json.NewEncoder(w).Encode(webhook.Status{ActionID: id, Status: status})
}

func accept(http.ResponseWriter, *http.Request, string) {}

func (g *rig) sender() *deliver.Sender {
	return &deliver.Sender{Store: g.store, Settings: &reconcile.Settings{}, Now: func() time.Time { return time.Now().Add(g.ahead) }}
}

func (g *rig) items() (items []deliver.Item) {
	provider, err := webhook.New(g.address, g.limits.Concurrency)
	must(g, err)
	to := &deliver.Endpoint{Provider: provider, Limits: g.limits}
	for _, a := range g.actions(reconcile.Ready, reconcile.Sending) {
		items = append(items, deliver.Item{Action: a, To: to})
	}
	return items
}

// send expects a result, and part of an error or none.
func (g *rig) send(result, problem string) {
	g.Helper()
	got, err := g.sender().Send(g.Context(), g.items())
	if got.String() != result || (err == nil) != (problem == "") || !strings.Contains(fmt.Sprint(err), problem) {
		g.Fatalf("sending gave %q and %v; want %q and %q", got, err, result, problem)
	}
}

func (g *rig) actions(states ...reconcile.ActionState) (actions []*reconcile.Action) {
	must(g, g.store.Read(context.Background(), func(tx *store.Tx) error {
		return tx.EachAction(store.ActionFilter{States: states}, func(a *reconcile.Action) error {
			actions = append(actions, a)
			return nil
		})
	}))
	return actions
}

// change does to an action what a run or a person might. Scripts may call it.
func (g *rig) change(id string, edit func(*reconcile.Action)) {
	err := g.store.Change(context.Background(), func(tx *store.Tx) error {
		found, err := tx.Actions([]string{id})
		if err != nil {
			return err
		}
		changed := *found[0]
		edit(&changed)
		return engine.UpdateActions(tx, []engine.Change[reconcile.Action]{{Old: found[0], New: &changed}})
	})
	if err != nil {
		g.Error(err)
	}
}

// move is an edit that makes an event happen.
func (g *rig) move(kind reconcile.EventKind) func(*reconcile.Action) {
	return func(a *reconcile.Action) {
		if err := a.Apply(reconcile.Event{Kind: kind}); err != nil {
			g.Errorf("%s: %v", kind, err)
		}
	}
}

func (g *rig) attempts(id string) (attempts []*store.Attempt) {
	err := g.store.Read(context.Background(), func(tx *store.Tx) (err error) {
		attempts, err = tx.Attempts([]string{id})
		return err
	})
	if err != nil {
		g.Error(err)
	}
	return attempts
}

func (g *rig) openMismatches() (open []*reconcile.Mismatch) {
	must(g, g.store.Read(g.Context(), func(tx *store.Tx) error {
		filter := store.MismatchFilter{Statuses: []reconcile.MismatchStatus{reconcile.Open}}
		return tx.EachMismatch(filter, func(m *reconcile.Mismatch, _ []*reconcile.Action) error {
			open = append(open, m)
			return nil
		})
	}))
	return open
}

// expect compares the methods of all requests so far, and the first action's state.
func (g *rig) expect(methods string, state reconcile.ActionState) {
	g.Helper()
	var got []string
	for _, request := range g.seen() {
		got = append(got, strings.Fields(request)[0])
	}
	if a := g.actions()[0]; strings.Join(got, " ") != methods || a.State != state {
		g.Fatalf("after %v it is %s (%s); want %s and %s", got, a.State, a.Note(), cmp.Or(methods, "no request"), state)
	}
}

func (g *rig) seen() []string {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.requests
}

// crash leaves the store as a sender does that dies after its claim.
func (g *rig) crash() {
	must(g, g.sender().ClaimOnly(g.Context(), g.items()))
}
