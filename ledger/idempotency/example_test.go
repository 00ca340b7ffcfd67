package idempotency_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"reconcile/ledger"
	"reconcile/ledger/idempotency"
	"reconcile/reconcile"
)

// cardBank stands for a client of your bank or provider. One is made for each
// request, so the card passes through no other code.
type cardBank struct{ token string }

func (b cardBank) Charge(_ context.Context, p idempotency.Payment) (idempotency.Answer, error) {
	fmt.Println("the bank is asked for", p.Amount) // a real one sends p.Reference too
	if b.token == "expired" {
		return idempotency.Answer{Verdict: idempotency.Declined, Reason: "the card has expired"}, nil
	}
	return idempotency.Answer{Verdict: idempotency.Approved}, nil
}

func (cardBank) Ask(context.Context, idempotency.Payment) (idempotency.Answer, error) {
	return idempotency.Answer{}, fmt.Errorf("%w: it has no status call", idempotency.ErrRejected)
}

func startService(ctx context.Context) (service *idempotency.Service, stop func()) {
	url := os.Getenv("DATABASE_URL")
	if err := ledger.CreateSchema(ctx, url); err != nil {
		log.Fatal(err)
	}
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		log.Fatal(err)
	}
	secret := []byte(rand.Text()) // a real one is kept, and shared by all instances
	if service, err = idempotency.New(pool, idempotency.Config{Secret: secret}); err != nil {
		log.Fatal(err)
	}
	return service, pool.Close
}

func ExampleService_Charge() {
	ctx := context.Background()
	service, stop := startService(ctx)
	defer stop()

	rupee, _ := reconcile.ParseCurrency("INR")
	request := idempotency.Request{
		ClientID: 42, Key: "order-1001-try-1",
		Purchase: idempotency.Purchase{Amount: reconcile.Money{Minor: 49900, Currency: rupee}, OrderID: "1001"},
	}
	for range 2 {
		result, err := service.Charge(ctx, request, cardBank{"expired"})
		fmt.Println(result.Status, result.Reason, result.Replayed, err)
	}
	// Output:
	// the bank is asked for 499.00 INR
	// failed the card has expired false <nil>
	// failed the card has expired true <nil>
}

func ExampleService_Middleware() {
	service, stop := startService(context.Background())
	defer stop()

	dollar, _ := reconcile.ParseCurrency("USD")
	checkout := func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Order, Token string }
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			http.Error(w, "send JSON", http.StatusBadRequest) // the key stays free
			return
		}
		price := reconcile.Money{Minor: 1999, Currency: dollar}
		service.Pay(w, r, idempotency.Purchase{Amount: price, OrderID: body.Order}, cardBank{body.Token})
	}
	signedIn := func(*http.Request) (int64, error) { return 42, nil }
	handler := service.Middleware(signedIn)(http.HandlerFunc(checkout))

	for _, body := range []string{`{"order":"1002"}`, `{"order":"1002"}`, `{"order":"1003"}`} {
		r := httptest.NewRequest(http.MethodPost, "/checkout", strings.NewReader(body))
		r.Header.Set("Idempotency-Key", "9f1c2b7e")
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		fmt.Println(w.Code, "replayed:", w.Header().Get("Idempotent-Replayed") == "true")
	}
	// Output:
	// the bank is asked for 19.99 USD
	// 201 replayed: false
	// 201 replayed: true
	// 422 replayed: false
}
