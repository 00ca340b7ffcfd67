package story

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"reconcile/internal/app"
	"reconcile/internal/testkit/pgtest"
	"reconcile/ledger"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

func TestStory(t *testing.T) {
	s := play(t, plot{seed: 1, ordersADay: 500, mishapRate: 0.15})
	wanted := []string{"the bank reverses on its own", "a shopper in doubt pays again", "a double click",
		"an action is lost", "the reply to an action is lost", "an action is refused", "a question fails",
		"the sender dies on upi", "the sender dies on card",
		"reviewer: approve held", "reviewer: the first of two approvals", "reviewer: approve refused",
		"reviewer: approve unconfirmed", "reviewer: done unconfirmed", "reviewer: fail a payment that the bank took back"}
	for _, mishap := range mishaps {
		wanted = append(wanted, string(mishap))
	}
	for _, event := range wanted {
		if s.count(event) == 0 {
			t.Errorf("the story never came to this: %s", event)
		}
	}
}

// One seed can be played alone, as in -run Soak/seed=7$.
func TestStorySoak(t *testing.T) {
	if os.Getenv("SOAK") != "1" {
		t.Skip("a million payments; set SOAK=1")
	}
	const seeds, ordersADay = 40, 1_000_000 / 40 / tradingDays
	for seed := uint64(1); seed <= seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			// At the higher rate the brake trips, and the reviewers get everything.
			play(t, plot{seed: seed, ordersADay: ordersADay, mishapRate: []float64{0.01, 0.03, 0.05, 0.12}[seed%4], sqliteStore: seed%3 == 0})
		})
	}
}

const (
	secret      = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
	tradingDays = 5
	maxDays     = 45
)

type plot struct {
	seed        uint64
	ordersADay  int
	mishapRate  float64 // of charges
	sqliteStore bool    // the ledger is on PostgreSQL either way
}

type story struct {
	plot
	t    *testing.T
	dir  string
	url  string
	pool *pgxpool.Pool

	today reconcile.Date // changes only while no request is under way
	clock atomic.Int64

	orders   []*order
	bank     *bank
	endpoint *endpoint

	eventsMutex sync.Mutex
	events      map[string]int
}

func (s *story) now() time.Time { return time.Unix(s.clock.Load(), 0) }

func (s *story) setClock(date reconcile.Date, hour int) {
	s.bank.mutex.Lock()
	defer s.bank.mutex.Unlock()
	s.today = date
	s.clock.Store(date.At(hour, time.UTC).Unix())
}

func (s *story) random(order, stream int) *rand.Rand {
	return rand.New(rand.NewPCG(s.seed, uint64(order)<<8|uint64(stream)))
}

func (s *story) saw(event string) {
	s.eventsMutex.Lock()
	defer s.eventsMutex.Unlock()
	s.events[event]++
}

func (s *story) count(event string) int {
	s.eventsMutex.Lock()
	defer s.eventsMutex.Unlock()
	return s.events[event]
}

func (s *story) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%s: %v", s.today, err)
	}
}

// The card rail's endpoint cannot be asked, and its few attempts leave work for people.
const config = `timezone: UTC
store: %[1]q
ledger: {database: %[2]q, mend: {enabled: true}}
rails:
  upi:
    settles_within_days: %[3]d
    approve_above: {INR: 4500}
    sources:
      network: {format: csv, files: "network-{date}.csv"}
      bank: {format: csv, files: "bank-{date}.csv"}
    send: {url: "%[4]s", status_url: "%[4]s?id={action_id}", secret: %[5]q, after_run: true, max_attempts: 3}
  card:
    settles_within_days: %[3]d
    sources:
      acquirer: {format: csv, files: "acquirer-{date}.csv"}
    send: {url: "%[4]s", secret: %[5]q, after_run: true, max_attempts: 3}
`

func play(t *testing.T, p plot) *story {
	s := &story{plot: p, t: t, dir: t.TempDir(), url: pgtest.URL(t), events: map[string]int{}}
	s.must(ledger.CreateSchema(t.Context(), s.url))
	pool, err := pgxpool.New(t.Context(), s.url)
	s.must(err)
	t.Cleanup(pool.Close)
	s.pool, s.bank = pool, &bank{story: s, accounts: map[string]*account{}, files: map[file]*strings.Builder{}}
	s.endpoint = openEndpoint(s)
	shop, store := openShop(s), s.url
	if p.sqliteStore {
		store = "reconcile.db"
	}
	s.must(os.WriteFile(s.configPath(), fmt.Appendf(nil, config, store, s.url, settlesWithinDays, s.endpoint.url, secret), 0o600))

	first, err := reconcile.ParseDate("2025-03-03")
	s.must(err)
	luck := rand.New(rand.NewPCG(p.seed, 1<<63))
	// Senders die after the gaps, so that the next night comes before the files show what they paid.
	lateFilesDay, missedNight, firstKillNight := 1+luck.IntN(5), 1+luck.IntN(5), 6+luck.IntN(2)
	day := 0
	for settled := false; !settled && day < maxDays && !t.Failed(); day++ {
		date := first + reconcile.Date(day)
		s.setClock(date, 12)
		if day < tradingDays {
			shop.trade(p.ordersADay)
		} else {
			shop.trade(0)
		}
		if day != lateFilesDay {
			s.bank.writeFiles(date)
		}
		if day == lateFilesDay+1 {
			s.bank.writeFiles(date - 1)
		}
		if day != missedNight {
			s.setClock(date+1, 2)
			settled = s.night(day >= firstKillNight && !p.sqliteStore) && day > max(tradingDays, lateFilesDay)
		}
	}
	if t.Failed() { // a story cut short would only bury the cause under its loose ends
		t.FailNow()
	}
	shop.trade(0)
	s.judge()
	t.Logf("%d orders and %d payments in %d days; %d refunds", len(s.orders), len(s.bank.accounts), day, len(s.endpoint.paidAt))
	for _, event := range slices.Sorted(maps.Keys(s.events)) {
		t.Logf("%7d %s", s.events[event], event)
	}
	return s
}

func (s *story) configPath() string { return filepath.Join(s.dir, "reconcile.yaml") }

func (s *story) openApp() *app.App {
	a, err := app.Open(s.t.Context(), s.configPath(), "story")
	s.must(err)
	a.Now = s.now
	for rail := range sourcesOf {
		a.Endpoints[a.SendFor(rail)].Backoff = time.Millisecond
	}
	return a
}

// night runs the job, and then the reviewers come in. It reports whether all is settled.
func (s *story) night(mayKillSender bool) bool {
	job := s.openApp()
	defer job.Close()
	if mayKillSender { // with its connections gone it records nothing more, as if it had died
		s.endpoint.setKiller(job.Store.Close)
	}
	night, err := job.Reconcile(s.t.Context(), engine.Request{}, nil)
	if died := mayKillSender && s.endpoint.setKiller(nil); night == nil || !died {
		s.must(err)
	}

	s.setClock(s.today, 10)
	morning := s.openApp()
	defer morning.Close()
	s.review(morning)
	return !s.bank.hasMoreToSay() && len(s.unsettled(morning)) == 0
}
