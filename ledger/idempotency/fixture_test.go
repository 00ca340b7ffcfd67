package idempotency_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"reconcile/internal/testkit/pgtest"
	"reconcile/ledger"
	"reconcile/ledger/idempotency"
	"reconcile/reconcile"
)

func TestMain(m *testing.M) { pgtest.MainWithExamples(m) }

const (
	card = "4111111111111111"
	cart = `{"amount":1250,"order":"o-1","card":"` + card + `"}`
)

var euro, _ = reconcile.ParseCurrency("EUR")

// step is how the bank takes one call.
type step func(context.Context, idempotency.Payment) (idempotency.Answer, error)

func says(verdict idempotency.Verdict) step {
	return func(context.Context, idempotency.Payment) (idempotency.Answer, error) {
		return idempotency.Answer{Verdict: verdict}, nil
	}
}

func fails(err error) step {
	return func(context.Context, idempotency.Payment) (idempotency.Answer, error) {
		return idempotency.Answer{}, fmt.Errorf("card %s: %w", card, err)
	}
}

func hangs(ctx context.Context, _ idempotency.Payment) (idempotency.Answer, error) {
	<-ctx.Done()
	return idempotency.Answer{}, ctx.Err()
}

// scriptedBank follows its steps, repeating the last, and notes the calls.
type scriptedBank struct {
	mutex      sync.Mutex
	steps      []step
	calls      []string
	references map[string]bool
}

func (b *scriptedBank) script(steps ...step) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.steps, b.calls, b.references = steps, nil, map[string]bool{}
}

func (b *scriptedBank) next(call string, p idempotency.Payment) step {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.calls, b.references[p.Reference] = append(b.calls, call), true
	return b.steps[min(len(b.calls), len(b.steps))-1]
}

func (b *scriptedBank) Charge(ctx context.Context, p idempotency.Payment) (idempotency.Answer, error) {
	return b.next("charge", p)(ctx, p)
}

func (b *scriptedBank) Ask(ctx context.Context, p idempotency.Payment) (idempotency.Answer, error) {
	return b.next("ask", p)(ctx, p)
}

// shop is a checkout on loopback HTTP, with its ledger and its bank.
type shop struct {
	t       testing.TB
	url     string
	service *idempotency.Service
	server  *httptest.Server
	bank    scriptedBank
	log     bytes.Buffer
}

func newShop(t testing.TB, databaseURL string, config idempotency.Config) *shop {
	s := &shop{t: t, url: databaseURL}
	s.bank.script(says(idempotency.Approved))
	check(t, ledger.CreateSchema(t.Context(), databaseURL))
	pool, err := pgxpool.New(context.Background(), databaseURL)
	check(t, err)
	t.Cleanup(pool.Close)
	config.Secret, config.Backoff = []byte("a secret of sixteen bytes"), time.Millisecond
	config.Logger = slog.New(slog.NewTextHandler(&s.log, nil))
	s.service, err = idempotency.New(pool, config)
	check(t, err)

	guard := s.service.Middleware(func(r *http.Request) (int64, error) { return strconv.ParseInt(r.Header.Get("Client"), 10, 64) })
	s.server = httptest.NewServer(guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Amount int64
			Order  string
		}
		if json.NewDecoder(r.Body).Decode(&body) != nil {
			http.Error(w, "no cart", http.StatusTeapot)
			return
		}
		s.service.Pay(w, r, idempotency.Purchase{Amount: reconcile.Money{Minor: body.Amount, Currency: euro}, OrderID: body.Order}, &s.bank)
	})))
	s.server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 100
	t.Cleanup(s.server.Close)
	return s
}

type reply struct {
	code   int // zero if the connection broke
	header http.Header
	body   string
}

func (s *shop) send(ctx context.Context, method, client, body string, keys ...string) reply {
	request, _ := http.NewRequestWithContext(ctx, method, s.server.URL, strings.NewReader(body))
	request.Header.Set("Client", client)
	request.Header[idempotency.KeyHeader] = keys
	response, err := s.server.Client().Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(content)}
}

func (s *shop) pay(key string) reply { return s.send(s.t.Context(), http.MethodPost, "7", cart, key) }

func (s *shop) expect(got reply, code int, part string) reply {
	s.t.Helper()
	if got.code != code || !strings.Contains(got.body, part) {
		s.t.Errorf("got %d %s, want %d with %q", got.code, got.body, code, part)
	}
	return got
}

func (s *shop) expectCalls(want string) {
	s.t.Helper()
	s.bank.mutex.Lock()
	defer s.bank.mutex.Unlock()
	if got := strings.Join(s.bank.calls, " "); got != want || len(s.bank.references) > 1 {
		s.t.Errorf("the bank got %q with references %v, want %q with one", got, s.bank.references, want)
	}
}

// expectLedger takes a line of payment status and key status for each payment or key.
func (s *shop) expectLedger(lines ...string) {
	s.t.Helper()
	pgtest.Expect(s.t, s.url, `SELECT p.status, k.status FROM payments p
		FULL JOIN idempotency_keys k USING (client_id, idem_key) ORDER BY 1`, lines...)
}

// mend does what the nightly job would to the one pending payment.
func (s *shop) mend(kind reconcile.ActionKind) {
	db, err := ledger.Open(s.t.Context(), s.url, ledger.Settings{Mend: ledger.MendSettings{Enabled: true}}, time.UTC)
	check(s.t, err)
	defer db.Close()
	var found reconcile.Payment
	_, err = db.Changes(s.t.Context(), "", time.Now(), time.Now(), func(p *reconcile.Payment) error {
		found = *p
		return nil
	}, func(*reconcile.Key) error { return nil })
	check(s.t, err)
	check(s.t, db.Mend(s.t.Context(), &reconcile.Action{Instruction: reconcile.Instruction{
		Kind: kind, PaymentID: found.ID, Reference: found.Reference, Amount: found.Amount, ExpectedStatus: "pending", Ends: true,
	}}, func(reconcile.LedgerRows) error { return nil }))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
