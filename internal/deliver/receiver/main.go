// Command receiver is the smallest endpoint that keeps the delivery protocol. It
// prints each action instead of carrying it out.
//
//	SEND_SECRET=$(openssl rand -base64 32) go run ./internal/deliver/receiver
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

type action struct {
	ID        string `json:"action_id"`
	Kind      string `json:"kind"`
	Reference string `json:"reference"`
	Amount    string `json:"amount"`
	Currency  string `json:"currency"`
}

type receiver struct {
	webhook *standardwebhooks.Webhook
	out     io.Writer

	// A real receiver keeps the ids in its database, under a unique constraint,
	// and writes each in the transaction that carries its action out.
	mutex sync.Mutex
	done  map[string]bool
}

func newHandler(secret string, out io.Writer) (http.Handler, error) {
	webhook, err := standardwebhooks.NewWebhook(secret)
	r, mux := &receiver{webhook: webhook, out: out, done: map[string]bool{}}, http.NewServeMux()
	mux.Handle("POST /actions", r.verified(r.carryOut))
	mux.Handle("GET /actions/{id}", r.verified(r.tellStatus))
	return mux, err
}

func (r *receiver) verified(next func(http.ResponseWriter, *http.Request, []byte)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, 1<<20))
		if err != nil || r.webhook.Verify(body, request.Header) != nil {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		next(w, request, body)
	}
}

func (r *receiver) carryOut(w http.ResponseWriter, _ *http.Request, body []byte) {
	var a action
	if err := json.Unmarshal(body, &a); err != nil || a.ID == "" {
		answer(w, http.StatusUnprocessableEntity, map[string]string{"reason": "this is not an action"})
		return
	}
	if !r.done[a.ID] { // the body is signed; the Idempotency-Key header, which says the same, is not
		fmt.Fprintf(r.out, "%s %s %s of %q\n", a.Kind, a.Amount, a.Currency, a.Reference)
		r.done[a.ID] = true
	}
	w.WriteHeader(http.StatusNoContent)
}

func (r *receiver) tellStatus(w http.ResponseWriter, request *http.Request, _ []byte) {
	id, status := request.PathValue("id"), "not_done"
	if r.done[id] {
		status = "done"
	}
	answer(w, http.StatusOK, map[string]string{"action_id": id, "status": status})
}

func answer(w http.ResponseWriter, code int, body map[string]string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // a sender that has gone will ask
}

func main() {
	address := flag.String("listen", "127.0.0.1:8099", "the `address` to listen on")
	flag.Parse()
	handler, err := newHandler(os.Getenv("SEND_SECRET"), os.Stdout)
	if err != nil {
		log.Fatal("SEND_SECRET: ", err)
	}
	log.Print("listening on http://", *address, "/actions")
	log.Fatal((&http.Server{Addr: *address, Handler: handler, ReadTimeout: 10 * time.Second}).ListenAndServe())
}
