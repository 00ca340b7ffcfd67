package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"reconcile/internal/testkit/clitest"
)

const secret = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

func TestReceiverKeepsTheProtocol(t *testing.T) {
	printed, err := os.Create(t.TempDir() + "/printed")
	if err != nil {
		t.Fatal(err)
	}
	defer printed.Close()
	handler, err := newHandler(secret, printed)
	if err != nil {
		t.Fatal(err)
	}
	var replyLost atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if replyLost.CompareAndSwap(false, true) {
			handler.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()

	p := clitest.New(t, clitest.SQLite, clitest.Config("settles_within_days: 0",
		`send: {url: "`+server.URL+`/actions", status_url: "`+server.URL+`/actions/{action_id}", secret: "`+secret+`", after_run: true}`))
	p.Day(1).Pay("A", "failed", "500.00").Line("upi/bank", "L1", "A", "debit", "500.00")
	if out := p.Night(1); !strings.Contains(out, "1 delivered") {
		t.Errorf("the night printed\n%s", out)
	}
	if got, _ := os.ReadFile(printed.Name()); string(got) != "reverse 500.00 INR of \"A\"\n" {
		t.Errorf("the receiver printed %q", got)
	}

	unsigned := httptest.NewRecorder()
	handler.ServeHTTP(unsigned, httptest.NewRequest(http.MethodPost, "/actions", strings.NewReader(`{"action_id":"x"}`)))
	if unsigned.Code != http.StatusUnauthorized {
		t.Errorf("an unsigned action got %d", unsigned.Code)
	}
}
