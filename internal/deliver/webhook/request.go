package webhook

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

	"reconcile/internal/deliver"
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

func messageOf(i *reconcile.Instruction) Message {
	return Message{ActionID: i.ID, Kind: i.Kind, Rail: i.Rail, Reference: i.Reference, PaymentID: i.PaymentID,
		ClientID: i.ClientID, IdemKey: i.IdemKey, LineID: i.LineID,
		Amount: i.Amount.Number(), AmountMinor: i.Amount.Minor, Currency: i.Amount.Currency.String(),
		ExpectedStatus: i.ExpectedStatus, NewStatus: i.NewStatus().String()}
}

// Status is the body of an answer to a question. Of a refusal's, only Reason is read.
type Status struct {
	ActionID string `json:"action_id"`
	Status   string `json:"status"` // done, not_done, refused, pending or forgotten
	Reason   string `json:"reason,omitempty"`
}

const maxBodyBytes = 64 << 10

// reply is a response, read.
type reply struct {
	code int
	Status
	deliver.Answer // all but the outcome
}

// Send implements [deliver.Provider].
func (w *Webhook) Send(ctx context.Context, i *reconcile.Instruction) deliver.Answer {
	body, _ := json.Marshal(messageOf(i)) // strings and integers always encode
	r, connected := w.call(ctx, http.MethodPost, w.url, i.ID, body)
	switch notYet := []int{http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests}; {
	case r.code/100 == 2:
		r.Outcome, r.Working = store.OutcomeDone, true
	case !connected || slices.Contains(notYet, r.code) || r.TurnedAway && r.code/100 == 4:
		r.Outcome = store.OutcomeNotDone
	case r.code/100 == 4 && r.code != http.StatusConflict: // 409: an earlier try is still at work
		// Any other 4xx is also what a wrong URL gives.
		r.Outcome, r.Working = store.OutcomeRefused, r.code == http.StatusUnprocessableEntity
	default:
		r.Outcome = store.OutcomeUnknown
	}
	return r.Answer
}

// Ask believes only an answer that names the action. A bare 404 is also what a
// wrong URL gives, and sending again on its word could pay twice.
func (w *Webhook) Ask(ctx context.Context, i *reconcile.Instruction) deliver.Answer {
	id := i.ID
	r, _ := w.call(ctx, http.MethodGet, strings.ReplaceAll(w.statusURL, idPlaceholder, url.PathEscape(id)), id, nil)
	r.Outcome = store.OutcomeUnknown
	if r.code != http.StatusOK {
		r.Detail = "asked for its status: " + r.Detail
		return r.Answer
	}
	word := r.Status.Status
	if r.ActionID != id || !slices.Contains([]string{"done", "not_done", "refused", "pending", "forgotten"}, word) {
		r.Detail = "asked for its status: the answer lacks its action_id or a known status"
		return r.Answer
	}
	r.Detail, r.Working = "its status is "+word+w.because(r.Reason), true
	if r.Pending, r.Forgotten = word == "pending", word == "forgotten"; !r.Pending && !r.Forgotten {
		r.Outcome = store.Outcome(word)
	}
	return r.Answer
}

// call makes one signed request. Without a connection, no byte of it has left.
func (w *Webhook) call(ctx context.Context, method, address, id string, body []byte) (r reply, connected bool) {
	var gotConnection atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { gotConnection.Store(true) }})
	request, err := w.newRequest(ctx, method, address, id, body)
	if err != nil {
		r.Detail, r.TurnedAway = "the request could not be formed", true
		return r, false
	}
	response, err := w.client.Do(request)
	if err != nil {
		connected = gotConnection.Load()
		r.Detail = describeFailure(ctx, err, connected)
		return r, connected
	}
	defer response.Body.Close()
	// The status line decides, so a body that is cut short or is not JSON only says nothing.
	if text, err := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes)); err != nil || json.Unmarshal(text, &r.Status) != nil {
		r.Status = Status{}
	}
	r.code, r.RetryAfter = response.StatusCode, retryAfter(response.Header.Get("Retry-After"))
	r.Detail = strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.code, http.StatusText(r.code))) + w.because(r.Reason)
	switch r.code {
	case http.StatusUnauthorized, http.StatusMethodNotAllowed, http.StatusProxyAuthRequired:
		r.TurnedAway = true
	default:
		if r.TurnedAway = r.code/100 == 3; r.TurnedAway {
			r.Detail += ", and redirects are not followed"
		}
	}
	return r, true
}

func (w *Webhook) newRequest(ctx context.Context, method, address, id string, body []byte) (*http.Request, error) {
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
	signature, err := w.signer.Sign(id, now, body)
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
func (w *Webhook) because(reason string) string {
	const shortestSecret = 4 // hiding anything shorter would only garble the words
	if reason == "" {
		return ""
	}
	for _, secret := range w.secrets {
		if len(secret) >= shortestSecret {
			reason = strings.ReplaceAll(reason, secret, "***")
		}
	}
	return ", " + reconcile.Quote(reason)
}

// retryAfter reads seconds or a date, and gives zero for anything else.
func retryAfter(header string) time.Duration {
	if when, err := http.ParseTime(header); err == nil {
		return min(max(time.Until(when), 0), deliver.MaxRetryAfter)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // zero if it is no number, the largest if it is too large
	return min(time.Duration(seconds)*time.Second, deliver.MaxRetryAfter)
}
