package idempotency

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"reconcile/reconcile"
)

// The headers of a request and of a replayed response.
const (
	KeyHeader      = "Idempotency-Key"
	ReplayedHeader = "Idempotent-Replayed"
)

const retryAfterSeconds = "5"

type claimKey struct{}

// Middleware guards a handler that ends by calling [Service.Pay]. It answers
// retries itself, so the handler sees only requests whose key is free. The
// client function says whose request it is; an error from it gives 401. GET,
// HEAD and OPTIONS requests pass straight through.
//
// The fingerprint covers the method, path, query and body, byte for byte.
func (s *Service) Middleware(client func(*http.Request) (int64, error)) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions {
				next.ServeHTTP(w, r)
				return
			}
			clientID, err := client(r)
			if err != nil {
				writeProblem(w, http.StatusUnauthorized, "the client is not known")
				return
			}
			s.guard(w, r, clientID, next)
		})
	}
}

func (s *Service) guard(w http.ResponseWriter, r *http.Request, clientID int64, next http.Handler) {
	key, err := keyOf(r.Header)
	if err != nil {
		s.respond(w, r, Result{}, err)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, s.config.MaxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		writeProblem(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is past the limit of %d bytes", s.config.MaxBodyBytes))
		return
	}
	if err != nil {
		writeProblem(w, http.StatusBadRequest, "the body did not arrive whole")
		return
	}
	c := claim{clientID, key, s.fingerprint([]byte(r.Method), []byte(r.URL.RequestURI()), body)}
	// This look only spares the handler, which might now refuse a paid order.
	// What stops a second charge is the constraint, in Pay.
	if result, err := s.recall(r.Context(), c); !errors.Is(err, errKeyIsFree) {
		s.respond(w, r, result, err)
		return
	}
	r = r.WithContext(context.WithValue(r.Context(), claimKey{}, c))
	r.Body = io.NopCloser(bytes.NewReader(body))
	next.ServeHTTP(w, r)
}

func keyOf(header http.Header) (string, error) {
	values := header.Values(KeyHeader)
	if len(values) != 1 {
		return "", fmt.Errorf("%w: send one %s header", ErrInvalid, KeyHeader)
	}
	key := values[0]
	if len(key) >= 2 && strings.HasPrefix(key, `"`) && strings.HasSuffix(key, `"`) { // a structured-field string
		key = key[1 : len(key)-1]
	}
	return key, checkKey(key)
}

// Pay charges for a request that came through [Service.Middleware], and writes
// the response. Until it is called nothing is recorded, so a handler that
// refuses a request leaves its key free. It returns the response's result,
// which has no Status if the request was refused.
func (s *Service) Pay(w http.ResponseWriter, r *http.Request, purchase Purchase, bank Bank) Result {
	c, guarded := r.Context().Value(claimKey{}).(claim)
	if !guarded {
		s.config.Logger.ErrorContext(r.Context(), "idempotency: Pay needs a request that Middleware has guarded", "method", r.Method)
		writeProblem(w, http.StatusInternalServerError, "nothing was charged")
		return Result{}
	}
	result, err := s.charge(r.Context(), c, purchase, bank)
	s.respond(w, r, result, err)
	return result
}

func (s *Service) respond(w http.ResponseWriter, r *http.Request, result Result, err error) {
	if errors.Is(err, ErrBeingConfirmed) || errors.Is(err, ErrNotSent) {
		s.config.Logger.WarnContext(r.Context(), "idempotency: no outcome", "error", reconcile.MaskCards(err.Error()))
	}
	if result.Replayed {
		w.Header().Set(ReplayedHeader, "true")
	}
	switch {
	case result.Status == Succeeded:
		write(w, http.StatusCreated, "application/json", result.JSON())
	case result.Status == Failed:
		write(w, http.StatusPaymentRequired, "application/json", result.JSON())
	case result.Status == Pending:
		w.Header().Set("Retry-After", retryAfterSeconds)
		write(w, http.StatusAccepted, "application/json", result.JSON())
	case errors.Is(err, ErrNotSent):
		w.Header().Set("Retry-After", retryAfterSeconds)
		writeProblem(w, http.StatusServiceUnavailable, "this request was not carried out; try again with the same idempotency key")
	case errors.Is(err, ErrInProgress):
		w.Header().Set("Retry-After", retryAfterSeconds)
		writeProblem(w, http.StatusConflict, err.Error())
	case errors.Is(err, ErrKeyReused):
		writeProblem(w, http.StatusUnprocessableEntity, err.Error())
	default:
		writeProblem(w, http.StatusBadRequest, err.Error())
	}
}

// writeProblem answers in the form of RFC 9457.
func writeProblem(w http.ResponseWriter, code int, detail string) {
	body, _ := json.Marshal(struct { // strings and integers always encode
		Title  string `json:"title"`
		Status int    `json:"status"`
		Detail string `json:"detail"`
	}{http.StatusText(code), code, detail})
	write(w, code, "application/problem+json", string(body))
}

func write(w http.ResponseWriter, code int, contentType, body string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(code)
	_, _ = io.WriteString(w, body+"\n") // a shopper who has gone will retry
}
