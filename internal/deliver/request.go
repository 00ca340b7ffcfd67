package deliver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"reconcile/reconcile"
	"reconcile/store"
)

// Message is the body of a delivery. It is the same on every try, since
// receivers refuse a key that comes back with another body.
type Message struct {
	ActionID       string               `json:"action_id"`
	Kind           reconcile.ActionKind `json:"kind"`
	Rail           string               `json:"rail"`
	Reference      string               `json:"reference"`
	PaymentID      string               `json:"payment_id"`
	ClientID       string               `json:"client_id"`
	IdemKey        string               `json:"idem_key"`
	LineID         string               `json:"line_id"`
	Amount         string               `json:"amount"`
	AmountMinor    int64                `json:"amount_minor"`
	Currency       string               `json:"currency"`
	ExpectedStatus string               `json:"expected_status"`
	NewStatus      string               `json:"new_status"`
}

func messageOf(o *reconcile.Order) Message {
	return Message{ActionID: o.ID, Kind: o.Kind, Rail: o.Rail, Reference: o.Reference, PaymentID: o.PaymentID,
		ClientID: o.ClientID, IdemKey: o.IdemKey, LineID: o.LineID,
		Amount: o.Amount.Number(), AmountMinor: o.Amount.Minor, Currency: o.Amount.Currency.String(),
		ExpectedStatus: o.ExpectedStatus, NewStatus: o.NewStatus().String()}
}

// Status is the body of an answer to a question. Of a refusal's, only Reason is read.
type Status struct {
	ActionID string `json:"action_id"`
	Status   string `json:"status"` // done, not_done, refused, pending or forgotten
	Reason   string `json:"reason,omitempty"`
}

const (
	maxBodyBytes  = 64 << 10
	maxRetryAfter = 24 * time.Hour
)

// answer is what one request showed.
type answer struct {
	outcome    store.Outcome
	detail     string
	retryAfter time.Duration
	working    bool // the endpoint is in order, whatever it says of this action
	turnedAway bool // no request can succeed until the settings are mended
	pending    bool // the endpoint is still at work on it
	forgotten  bool // the endpoint no longer knows
}

// reply is a response, read.
type reply struct {
	code int
	Status
	answer // all but the outcome
}

func (e *Endpoint) send(ctx context.Context, order *reconcile.Order) answer {
	body, _ := json.Marshal(messageOf(order)) // strings and integers always encode
	r, connected := e.call(ctx, http.MethodPost, e.url, order.ID, body)
	switch notYet := []int{http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests}; {
	case r.code/100 == 2:
		r.outcome, r.working = store.OutcomeDone, true
	case !connected || slices.Contains(notYet, r.code) || r.turnedAway && r.code/100 == 4:
		r.outcome = store.OutcomeNotDone
	case r.code/100 == 4 && r.code != http.StatusConflict: // 409: an earlier try is still at work
		// Any other 4xx is also what a wrong URL gives.
		r.outcome, r.working = store.OutcomeRefused, r.code == http.StatusUnprocessableEntity
	default:
		r.outcome = store.OutcomeUnknown
	}
	return r.answer
}

// ask believes only an answer that names the action. A bare 404 is also what a
// wrong URL gives, and sending again on its word could pay twice.
func (e *Endpoint) ask(ctx context.Context, id string) answer {
	r, _ := e.call(ctx, http.MethodGet, strings.ReplaceAll(e.statusURL, idPlaceholder, url.PathEscape(id)), id, nil)
	r.outcome = store.OutcomeUnknown
	if r.code != http.StatusOK {
		r.detail = "asked for its status: " + r.detail
		return r.answer
	}
	word := r.Status.Status
	if r.ActionID != id || !slices.Contains([]string{"done", "not_done", "refused", "pending", "forgotten"}, word) {
		r.detail = "asked for its status: the answer lacks its action_id or a known status"
		return r.answer
	}
	r.detail, r.working = "its status is "+word+e.because(r.Reason), true
	if r.pending, r.forgotten = word == "pending", word == "forgotten"; !r.pending && !r.forgotten {
		r.outcome = store.Outcome(word)
	}
	return r.answer
}

// call makes one signed request. Without a connection, no byte of it has left.
func (e *Endpoint) call(ctx context.Context, method, address, id string, body []byte) (r reply, connected bool) {
	var gotConnection atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { gotConnection.Store(true) }})
	request, err := e.newRequest(ctx, method, address, id, body)
	if err != nil {
		r.detail, r.turnedAway = "the request could not be formed", true
		return r, false
	}
	response, err := e.client.Do(request)
	if err != nil {
		connected = gotConnection.Load()
		r.detail = describeFailure(ctx, err, connected)
		return r, connected
	}
	defer response.Body.Close()
	// The status line decides, so a body that is cut short or is not JSON only says nothing.
	if text, err := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes)); err != nil || json.Unmarshal(text, &r.Status) != nil {
		r.Status = Status{}
	}
	r.code, r.retryAfter = response.StatusCode, retryAfter(response.Header.Get("Retry-After"))
	r.detail = strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.code, http.StatusText(r.code))) + e.because(r.Reason)
	switch r.code {
	case http.StatusUnauthorized, http.StatusMethodNotAllowed, http.StatusProxyAuthRequired:
		r.turnedAway = true
	default:
		if r.turnedAway = r.code/100 == 3; r.turnedAway {
			r.detail += ", and redirects are not followed"
		}
	}
	return r, true
}

func (e *Endpoint) newRequest(ctx context.Context, method, address, id string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Idempotency-Key", id)
		// Given an Idempotency-Key and GetBody, net/http sends again by itself
		// when a connection breaks: off the record, and without asking first.
		request.GetBody = nil
	}
	now := time.Now()
	signature, err := e.signer.Sign(id, now, body)
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	request.Header.Set("User-Agent", "reconcile")
	return request, err
}

// describeFailure leaves out the URL, and anything that the other side sent.
func describeFailure(ctx context.Context, err error, connected bool) string {
	wrapper, wrapped := errors.AsType[*url.Error](err)
	switch {
	case !connected && wrapped:
		return "no connection: " + wrapper.Err.Error()
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "no answer in time"
	}
	return "the connection ended without an answer"
}

// because makes the endpoint's reason fit to keep.
func (e *Endpoint) because(reason string) string {
	const shortestSecret = 4 // hiding anything shorter would only garble the words
	if reason == "" {
		return ""
	}
	for _, secret := range e.secrets {
		if len(secret) >= shortestSecret {
			reason = strings.ReplaceAll(reason, secret, "***")
		}
	}
	return ", " + reconcile.Quote(reason)
}

// retryAfter reads seconds or a date, and gives zero for anything else.
func retryAfter(header string) time.Duration {
	if when, err := http.ParseTime(header); err == nil {
		return min(max(time.Until(when), 0), maxRetryAfter)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // zero if it is no number, the largest if it is too large
	return min(time.Duration(seconds)*time.Second, maxRetryAfter)
}
