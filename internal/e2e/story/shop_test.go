package story

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"reconcile/ledger/idempotency"
	"reconcile/reconcile"
)

// order is one shopper's wish to buy one thing.
type order struct {
	number int
	random *rand.Rand
	rail   string
	minor  int64

	keys       int   // how many the shopper has used
	unanswered []int // the keys that have had no final answer
	toldPaid   bool

	accounts []*account // the bank's; under its mutex
}

const (
	clients        = 50
	shoppersAtOnce = 8
	maxKeys        = 3
)

func (s *story) order(id string) *order {
	number, _ := strconv.Atoi(id)
	return s.orders[number]
}

// shop is the service that shoppers pay, behind the idempotency middleware.
type shop struct {
	*story
	server *httptest.Server
}

type basket struct {
	Order string
	Rail  string
	Minor int64
}

func openShop(s *story) *shop {
	service, err := idempotency.New(s.pool, idempotency.Config{Secret: []byte(secret), Tries: 2, Backoff: time.Microsecond,
		Now: s.now, Logger: slog.New(slog.DiscardHandler)})
	s.must(err)
	rupee, err := reconcile.ParseCurrency("INR")
	s.must(err)
	guard := service.Middleware(func(r *http.Request) (int64, error) { return strconv.ParseInt(r.Header.Get("Client"), 10, 64) })
	server := httptest.NewServer(guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var b basket
		if err := json.NewDecoder(r.Body).Decode(&b); err != nil {
			s.t.Error(err)
		}
		service.Pay(w, r, idempotency.Purchase{Amount: reconcile.Money{Minor: b.Minor, Currency: rupee}, OrderID: b.Order, Rail: b.Rail}, s.bank)
	})))
	s.t.Cleanup(server.Close)
	server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 2 * shoppersAtOnce
	return &shop{s, server}
}

// trade brings new shoppers, and brings back those who are still waiting for an answer.
func (s *shop) trade(newOrders int) {
	for range newOrders {
		o := &order{number: len(s.orders), random: s.random(len(s.orders), 0)}
		o.rail, o.minor = []string{"upi", "upi", "card"}[o.random.IntN(3)], 100+o.random.Int64N(500_000)
		s.orders = append(s.orders, o)
	}
	var shoppers errgroup.Group
	shoppers.SetLimit(shoppersAtOnce)
	for _, o := range s.orders {
		if o.keys == 0 || len(o.unanswered) > 0 {
			shoppers.Go(func() error { s.visit(o); return nil })
		}
	}
	s.must(shoppers.Wait())
}

func (s *shop) visit(o *order) {
	firstVisit, earlier := o.keys == 0, o.unanswered
	o.unanswered = nil
	for _, key := range earlier {
		s.try(o, key)
	}
	for !o.toldPaid && o.keys < maxKeys {
		switch waiting := len(o.unanswered) > 0; {
		case o.keys == 0:
		case waiting && !firstVisit || o.random.IntN(2) == 0: // waits, or goes elsewhere
			return
		case waiting:
			s.saw("a shopper in doubt pays again")
		}
		o.keys++
		s.try(o, o.keys)
	}
}

// try sends a key's request, twice at once if the shopper double-clicks, and again after a 503.
func (s *shop) try(o *order, key int) {
	var secondClick chan int
	if o.random.IntN(100) == 0 {
		s.saw("a double click")
		secondClick = make(chan int, 1)
		go func() { secondClick <- s.post(o, key) }()
	}
	code := s.post(o, key)
	if secondClick != nil {
		<-secondClick
		code = s.post(o, key)
	}
	for code == http.StatusServiceUnavailable && !s.t.Failed() && s.t.Context().Err() == nil {
		code = s.post(o, key)
	}
	switch code {
	case http.StatusCreated:
		o.toldPaid = true
	case http.StatusPaymentRequired:
	case 0, http.StatusAccepted, http.StatusConflict:
		o.unanswered = append(o.unanswered, key)
	default:
		s.t.Errorf("order %d got status %d", o.number, code)
	}
}

// post returns the status, or zero if the connection broke.
func (s *shop) post(o *order, key int) int {
	body := fmt.Sprintf(`{"Order":"%d","Rail":%q,"Minor":%d}`, o.number, o.rail, o.minor)
	request, _ := http.NewRequest(http.MethodPost, s.server.URL, strings.NewReader(body)) // the URL is sound
	request.Header.Set("Client", strconv.Itoa(o.number%clients))
	request.Header.Set(idempotency.KeyHeader, fmt.Sprintf("key-%d-%d", o.number, key))
	response, err := s.server.Client().Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
	return response.StatusCode
}
