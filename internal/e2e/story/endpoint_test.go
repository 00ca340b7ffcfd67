package story

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"reconcile/internal/deliver/webhook"
	"reconcile/reconcile"
)

// keyLifetime is how long the endpoint knows a repeat when it sees one.
const keyLifetime = 24 * time.Hour

// endpoint refunds whatever it is told to, and checks nothing against the books.
// The bank's mutex guards it.
type endpoint struct {
	*story
	url     string
	webhook *standardwebhooks.Webhook

	accountOf map[string]*account  // by action
	paidAt    map[string]time.Time // by action
	// killSender, if set, is called once a refund is paid on a rail where no sender has died yet.
	killSender func()
}

func openEndpoint(s *story) *endpoint {
	webhook, err := standardwebhooks.NewWebhook(secret)
	s.must(err)
	e := &endpoint{story: s, webhook: webhook, accountOf: map[string]*account{}, paidAt: map[string]time.Time{}}
	server := httptest.NewServer(e)
	s.t.Cleanup(server.Close)
	e.url = server.URL
	return e
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil { // the sender died
		return
	}
	if err := e.webhook.Verify(body, r.Header); err != nil {
		e.t.Errorf("%s %s: %v", r.Method, r.URL, err)
	}
	e.bank.mutex.Lock()
	defer e.bank.mutex.Unlock()
	if r.Method == http.MethodGet {
		e.tellStatus(w, r.URL.Query().Get("id"))
		return
	}
	var m webhook.Message
	if err := json.Unmarshal(body, &m); err != nil || m.Kind != reconcile.Reverse || e.bank.accounts[m.Reference] == nil {
		e.t.Errorf("the endpoint got %s", body)
		return
	}
	e.reverse(w, r.Header.Get("Idempotency-Key"), &m)
}

func (e *endpoint) tellStatus(w http.ResponseWriter, id string) {
	if a := e.accountOf[id]; a != nil && a.random.IntN(2) == 0 {
		e.saw("a question fails")
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	status := webhook.Status{ActionID: id, Status: "not_done"}
	if !e.paidAt[id].IsZero() {
		status.Status = "done"
	}
	_ = json.NewEncoder(w).Encode(status) // a sender that has gone will ask again
}

func (e *endpoint) reverse(w http.ResponseWriter, key string, m *webhook.Message) {
	a := e.bank.accounts[m.Reference]
	e.accountOf[key] = a
	fault := a.random.IntN(10)
	switch fault {
	case 0:
		e.saw("an action is lost")
		panic(http.ErrAbortHandler)
	case 1:
		e.saw("an action is told to wait")
		w.WriteHeader(http.StatusTooManyRequests)
		return
	case 2:
		e.saw("an action is refused")
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	if paidAt, paid := e.paidAt[key]; !paid || e.now().Sub(paidAt) >= keyLifetime {
		if paid {
			e.t.Errorf("%s was paid twice, on %s and on %s", key, paidAt, e.now())
		}
		e.paidAt[key] = e.now()
		e.refund(a, m)
	}
	if death := "the sender dies on " + a.Rail; e.killSender != nil && e.count(death) == 0 {
		e.saw(death)
		e.killSender()
		e.killSender = nil
	}
	switch fault {
	case 3, 4:
		e.saw("the reply to an action is lost")
		panic(http.ErrAbortHandler)
	case 5:
		w.WriteHeader(http.StatusInternalServerError)
	}
}

func (e *endpoint) refund(a *account, m *webhook.Message) {
	if m.AmountMinor != a.Amount.Minor || m.Amount != a.Amount.Number() || m.Rail != a.Rail {
		e.t.Errorf("%+v is no refund of %+v", m, a.Payment)
	}
	a.refunds++
	// Not in the next night's file, which would settle the action before the sender had to decide.
	e.bank.post(a, "refund", reconcile.Date(1+a.random.IntN(settlesWithinDays)))
	if a.net() == 0 && m.ExpectedStatus == "succeeded" { // the shop's own books show that this payment went back whole
		if _, err := e.pool.Exec(e.t.Context(), `UPDATE payments SET refunded_minor = amount_minor WHERE payment_id = $1`, m.PaymentID); err != nil {
			e.t.Error(err)
		}
	}
}

// hasPaid is what the provider tells a reviewer who rings up.
func (e *endpoint) hasPaid(id string) bool {
	e.bank.mutex.Lock()
	defer e.bank.mutex.Unlock()
	return !e.paidAt[id].IsZero()
}

// setKiller reports whether the one before was used.
func (e *endpoint) setKiller(kill func()) (killed bool) {
	e.bank.mutex.Lock()
	defer e.bank.mutex.Unlock()
	killed, e.killSender = e.killSender == nil, kill
	return killed
}
