package idempotency_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"reconcile/internal/testkit/pgtest"
	"reconcile/ledger/idempotency"
	"reconcile/reconcile"
)

var (
	approves, declines = says(idempotency.Approved), says(idempotency.Declined)
	unseen, undecided  = says(idempotency.Unseen), says(idempotency.Undecided)
	lost, down         = fails(io.ErrUnexpectedEOF), fails(idempotency.ErrNotSent)
	rejects            = fails(idempotency.ErrRejected)
)

func TestOutcomes(t *testing.T) {
	const paid, declined, inDoubt, freed = "succeeded completed", "failed completed", "pending in_progress", "failed -"
	s := newShop(t, pgtest.URL(t), idempotency.Config{BankTimeout: 20 * time.Millisecond})
	for _, c := range []struct {
		name   string
		steps  []step
		calls  string
		ledger string
	}{
		{"approved", []step{approves}, "charge", paid},
		{"declined", []step{declines}, "charge", declined},
		{"down for a moment", []step{down, down, approves}, "charge charge charge", paid},
		{"down for good", []step{down}, "charge charge charge charge", freed},
		{"rejected", []step{rejects}, "charge", freed},
		{"reply lost", []step{lost, approves}, "charge ask", paid},
		{"decline lost", []step{lost, declines}, "charge ask", declined},
		{"request lost", []step{lost, unseen, approves}, "charge ask charge", paid},
		{"slow to decide", []step{undecided, undecided, approves}, "charge ask ask", paid},
		{"timeout", []step{hangs}, "charge ask ask ask", inDoubt},
		{"down when asked", []step{lost, down}, "charge ask ask ask", inDoubt},
		{"cannot be asked", []step{lost, rejects}, "charge ask", inDoubt},
		{"the first try may yet land", []step{lost, unseen, rejects}, "charge ask charge", inDoubt},
		{"asked again before each resend", []step{lost, unseen, down, approves}, "charge ask charge ask", paid},
	} {
		t.Run(c.name, func(t *testing.T) {
			s.t = t
			pgtest.Exec(t, s.url, "DELETE FROM payments; DELETE FROM idempotency_keys")
			s.bank.script(c.steps...)
			first := s.pay("k")
			s.expectCalls(c.calls)
			s.expectLedger(c.ledger)

			s.bank.script(approves)
			retry := s.pay("k")
			switch c.ledger {
			case freed:
				s.expect(first, http.StatusServiceUnavailable, "try again")
				s.expect(retry, http.StatusCreated, "succeeded")
				s.expectLedger(freed, paid)
				return
			case inDoubt:
				s.expect(first, http.StatusAccepted, "being confirmed")
				if s.expect(retry, http.StatusConflict, "in progress").header.Get("Retry-After") == "" {
					t.Error("no Retry-After")
				}
			default:
				code := map[string]int{paid: http.StatusCreated, declined: http.StatusPaymentRequired}[c.ledger]
				s.expect(first, code, `"amount":"12.50","currency":"EUR"`)
				s.expect(retry, code, first.body)
				if first.header.Get(idempotency.ReplayedHeader) != "" || retry.header.Get(idempotency.ReplayedHeader) != "true" {
					t.Errorf("replay is marked wrongly: %v, then %v", first.header, retry.header)
				}
			}
			s.expectCalls("")
		})
	}
}

func TestHundredCopiesChargeOnce(t *testing.T) {
	for name, route := range map[string]func(*testing.T, string) string{
		"direct": func(_ *testing.T, direct string) string { return direct },
		"PgBouncer": func(t *testing.T, direct string) string {
			return pgtest.PgBouncer(t, direct) + "&default_query_exec_mode=exec"
		},
		"serializable": func(t *testing.T, direct string) string {
			address, err := url.Parse(direct)
			check(t, err)
			pgtest.Exec(t, direct, "ALTER DATABASE "+address.Path[1:]+" SET default_transaction_isolation = serializable")
			return direct
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, route(t, pgtest.URL(t)), idempotency.Config{})
			replies, othersAnswered := make(chan reply), make(chan struct{})
			s.bank.script(func(ctx context.Context, p idempotency.Payment) (idempotency.Answer, error) {
				select {
				case <-othersAnswered:
				case <-ctx.Done():
				}
				return approves(ctx, p)
			})
			for range 100 {
				go func() { replies <- s.pay("k") }()
			}
			for range 99 {
				s.expect(<-replies, http.StatusConflict, "in progress")
			}
			close(othersAnswered)
			s.expect(<-replies, http.StatusCreated, "succeeded")
			s.expectCalls("charge")
			s.expectLedger("succeeded completed")
		})
	}
}

func TestRefusedRequestsRecordNothing(t *testing.T) {
	s := newShop(t, pgtest.URL(t), idempotency.Config{})
	for _, c := range []struct {
		client, body string
		keys         []string
		code         int
		part         string
	}{
		{"7", cart, nil, http.StatusBadRequest, "Idempotency-Key"},
		{"7", cart, []string{"a", "b"}, http.StatusBadRequest, "send one"},
		{"7", cart, []string{`""`}, http.StatusBadRequest, "1 to 64"},
		{"7", cart, []string{strings.Repeat("k", 65)}, http.StatusBadRequest, "1 to 64"},
		{"7", cart, []string{"clé"}, http.StatusBadRequest, "ASCII"},
		{"", cart, []string{"k"}, http.StatusUnauthorized, "client"},
		{"7", cart + strings.Repeat(" ", 1<<20), []string{"k"}, http.StatusRequestEntityTooLarge, "1048576 bytes"},
		{"7", "not JSON", []string{"k"}, http.StatusTeapot, "no cart"},
		{"7", `{"amount":-5}`, []string{"k"}, http.StatusBadRequest, "above zero"},
		{"7", `{"amount":5,"order":"a\u0000"}`, []string{"k"}, http.StatusBadRequest, "order id"},
	} {
		s.expect(s.send(t.Context(), http.MethodPost, c.client, c.body, c.keys...), c.code, c.part)
	}
	s.expect(s.send(t.Context(), http.MethodGet, "7", cart, "k"), http.StatusInternalServerError, "nothing was charged")
	s.expectCalls("")
	s.expectLedger()
}

func TestKeyBelongsToOneClientAndOneRequest(t *testing.T) {
	s := newShop(t, pgtest.URL(t), idempotency.Config{})
	const key = `k';--`
	first := s.expect(s.pay(key), http.StatusCreated, "")
	s.expect(s.pay(`"`+key+`"`), http.StatusCreated, first.body)
	s.expect(s.send(t.Context(), http.MethodPost, "7", `{"amount":1}`, key), http.StatusUnprocessableEntity, "different request")
	s.expect(s.send(t.Context(), http.MethodPut, "7", cart, key), http.StatusUnprocessableEntity, "different request")
	s.expect(s.send(t.Context(), http.MethodPost, "8", cart, key), http.StatusCreated, "")
	pgtest.Expect(t, s.url, "SELECT count(*), count(DISTINCT reference) FROM payments", "2 2")
}

func TestCardNumbersAreKeptNowhere(t *testing.T) {
	s := newShop(t, pgtest.URL(t), idempotency.Config{})
	s.bank.script(func(context.Context, idempotency.Payment) (idempotency.Answer, error) {
		return idempotency.Answer{Verdict: idempotency.Declined, Reason: "card " + card + " has expired\x00\xff"}, nil
	}, lost)
	kept := s.expect(s.pay("a"), http.StatusPaymentRequired, "1111 has expired").body + s.pay("b").body
	s.server.Close() // so the log is whole
	kept += s.log.String() + pgtest.Rows(t, s.url, "SELECT * FROM payments JOIN idempotency_keys USING (idem_key)")
	if strings.Contains(kept, card) || !strings.Contains(s.log.String(), "unexpected EOF") {
		t.Errorf("the card number was kept, or the fault was not logged:\n%s", kept)
	}
}

func TestAfterACrashTheJobGivesTheAnswer(t *testing.T) {
	for kind, want := range map[reconcile.ActionKind]reply{
		reconcile.Complete: {code: http.StatusCreated, body: `"status":"succeeded"`},
		reconcile.Fail:     {code: http.StatusPaymentRequired, body: "did not go through"},
		reconcile.Reverse:  {code: http.StatusPaymentRequired, body: "being returned"},
	} {
		s := newShop(t, pgtest.URL(t), idempotency.Config{})
		var reference atomic.Value
		s.bank.script(func(_ context.Context, p idempotency.Payment) (idempotency.Answer, error) {
			reference.Store(p.Reference)
			panic(http.ErrAbortHandler)
		})
		s.expect(s.pay("k"), 0, "EOF")
		s.expect(s.pay("k"), http.StatusConflict, "")
		s.mend(kind)
		s.expect(s.expect(s.pay("k"), want.code, want.body), want.code, reference.Load().(string))
		s.expectCalls("charge")
	}
}

func TestSlowRequestNeverOverwritesTheJob(t *testing.T) {
	for name, late := range map[string]step{"approved": approves, "not sent": rejects} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, pgtest.URL(t), idempotency.Config{})
			s.bank.script(func(ctx context.Context, p idempotency.Payment) (idempotency.Answer, error) {
				s.mend(reconcile.Fail)
				return late(ctx, p)
			})
			if slow := s.pay("k"); name == "approved" {
				s.expect(slow, http.StatusPaymentRequired, "did not go through")
			}
			s.expect(s.pay("k"), http.StatusPaymentRequired, "did not go through")
			s.expectLedger("failed completed")
		})
	}
}

var request = idempotency.Request{
	ClientID: 7, Key: "k", Purchase: idempotency.Purchase{Amount: reconcile.Money{Minor: 1250, Currency: euro}},
}

func TestShopperWhoHangsUpLeavesNoDoubt(t *testing.T) {
	s := newShop(t, pgtest.URL(t), idempotency.Config{})
	ctx, hangUp := context.WithCancel(t.Context())
	s.bank.script(func(ctx context.Context, _ idempotency.Payment) (idempotency.Answer, error) {
		hangUp()
		return idempotency.Answer{Verdict: idempotency.Approved}, ctx.Err()
	})
	_, err := s.service.Charge(ctx, request, &s.bank)
	check(t, err)
	s.expectLedger("succeeded completed")

	dearer := request
	dearer.Amount.Minor++
	if _, err := s.service.Charge(t.Context(), dearer, &s.bank); !errors.Is(err, idempotency.ErrKeyReused) {
		t.Errorf("got %v for another amount under the same key", err)
	}
}

func TestOutcomeAndKeyAreOneTransaction(t *testing.T) {
	s := newShop(t, pgtest.URL(t), idempotency.Config{})
	pgtest.Exec(t, s.url, "ALTER TABLE idempotency_keys ADD CHECK (response IS NULL)")
	s.expect(s.pay("k"), http.StatusAccepted, "being confirmed")
	s.expectLedger("pending in_progress")
}

func TestReferenceIsNeverUsedTwice(t *testing.T) {
	s := newShop(t, pgtest.URL(t), idempotency.Config{NewReference: func() string { return "SAME" }})
	s.expect(s.pay("a"), http.StatusCreated, "SAME")
	s.expect(s.pay("b"), http.StatusServiceUnavailable, "")
	s.expectCalls("charge")
	s.expectLedger("succeeded completed")
}

func TestDatabaseDiesAfterTheBankAnswers(t *testing.T) {
	server := pgtest.NewServer(t)
	s := newShop(t, server.URL(), idempotency.Config{})
	s.bank.script(func(ctx context.Context, p idempotency.Payment) (idempotency.Answer, error) {
		server.Crash(t)
		return approves(ctx, p)
	})
	s.expect(s.pay("k"), http.StatusAccepted, "being confirmed")
	s.expect(s.pay("other"), http.StatusServiceUnavailable, "try again")
	server.Start(t)
	s.expect(s.pay("k"), http.StatusConflict, "")
	s.expectLedger("pending in_progress")
	s.expectCalls("charge")
}

func TestNewNeedsASecret(t *testing.T) {
	if _, err := idempotency.New(nil, idempotency.Config{}); err == nil || !strings.Contains(err.Error(), "Config.Secret") {
		t.Errorf("got %v", err)
	}
}

// flakyBank loses requests and replies, and debits a reference as often as it is sent.
type flakyBank struct {
	random *rand.Rand
	debits map[string]int
}

func (b *flakyBank) Charge(ctx context.Context, p idempotency.Payment) (idempotency.Answer, error) {
	roll := b.random.IntN(8)
	if roll >= 5 {
		b.debits[p.Reference]++
	}
	return []step{down, down, rejects, lost, declines, lost, lost, approves}[roll](ctx, p)
}

func (b *flakyBank) Ask(ctx context.Context, p idempotency.Payment) (idempotency.Answer, error) {
	truth := unseen
	if b.debits[p.Reference] > 0 {
		truth = approves
	}
	return []step{down, lost, truth}[b.random.IntN(3)](ctx, p)
}

func TestRetriesAgainstAFlakyBankDebitAtMostOnce(t *testing.T) {
	s := newShop(t, pgtest.URL(t), idempotency.Config{})
	var shoppers sync.WaitGroup
	for seed := range uint64(300) {
		shoppers.Go(func() {
			bank, mine := &flakyBank{rand.New(rand.NewPCG(seed, 0)), map[string]int{}}, request
			mine.Key = strconv.FormatUint(seed, 10)
			for range 4 {
				result, err := s.service.Charge(t.Context(), mine, bank)
				debits := 0
				for _, count := range bank.debits {
					debits += count
				}
				toldUnpaid := result.Status == idempotency.Failed || errors.Is(err, idempotency.ErrNotSent)
				if debits > 1 || toldUnpaid && debits > 0 || result.Status == idempotency.Succeeded && debits == 0 {
					t.Errorf("seed %d: %d debits, and the shopper was told %+v, %v", seed, debits, result, err)
				}
			}
		})
	}
	shoppers.Wait()
	pgtest.Expect(t, s.url, `SELECT DISTINCT p.status, k.status FROM payments p
		FULL JOIN idempotency_keys k USING (client_id, idem_key) ORDER BY 1, 2`,
		"failed completed", "failed -", "pending in_progress", "succeeded completed")
}

// BenchmarkMiddleware charges over loopback HTTP, with a bank that answers at once.
func BenchmarkMiddleware(b *testing.B) {
	s := newShop(b, pgtest.URL(b), idempotency.Config{})
	var keys atomic.Int64
	b.SetParallelism(8)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			s.expect(s.pay(strconv.FormatInt(keys.Add(1), 10)), http.StatusCreated, "")
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "charges/s")
}
