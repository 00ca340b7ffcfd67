package page

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"reconcile/internal/report/figures"
	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/pgtest"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

const today reconcile.Date = 20_000

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// backlog is a store of made-up mismatches. Each unknown debit has a held reversal.
type backlog struct {
	*store.Store
	all     []*reconcile.Mismatch
	summary *reconcile.Summary
}

func newBacklog(t testing.TB, kind clitest.Store, random *rand.Rand, count, days, prices int) *backlog {
	location := filepath.Join(t.TempDir(), "reconcile.db")
	if kind == clitest.Postgres {
		location = pgtest.URL(t)
	}
	opened, err := store.Open(location)
	must(t, err)
	t.Cleanup(opened.Close)
	b := &backlog{Store: opened, summary: &reconcile.Summary{Date: today, Rails: []reconcile.RailSummary{{Name: "card"}, {Name: "upi"}}}}
	findings := []reconcile.Finding{reconcile.MissingSettlement, reconcile.AmountMismatch, reconcile.UnknownDebit, reconcile.UnexpectedReturn}
	var mismatches []engine.Change[reconcile.Mismatch]
	var actions []engine.Change[reconcile.Action]
	for i := range count {
		currency, _ := reconcile.ParseCurrency([]string{"INR", "JPY"}[random.IntN(2)])
		reference := fmt.Sprintf("%x", random.Uint64())
		m := &reconcile.Mismatch{ID: "mis_" + reference, Reference: reference, MatchKey: reconcile.MatchKey(reference), Status: reconcile.Open,
			Rail: b.summary.Rails[random.IntN(2)].Name, Finding: findings[random.IntN(len(findings))], Detail: fmt.Sprintf("%0200d", i),
			FirstSeen: today - reconcile.Date(days-1-i*days/count), AtStake: reconcile.Money{Minor: int64(random.IntN(prices)), Currency: currency}}
		if i%10 == 9 {
			m.Status = reconcile.Resolved
		} else if m.Finding == reconcile.UnknownDebit {
			m.ActionIDs = "act_" + reference
			a := &reconcile.Action{MatchKey: m.MatchKey, PaidOn: m.FirstSeen,
				Instruction: reconcile.Instruction{ID: m.ActionIDs, Kind: reconcile.Reverse, Rail: m.Rail, Amount: m.AtStake}}
			must(t, a.Apply(reconcile.Event{Kind: reconcile.Hold}))
			actions = append(actions, engine.Change[reconcile.Action]{New: a})
		}
		b.all, mismatches = append(b.all, m), append(mismatches, engine.Change[reconcile.Mismatch]{New: m})
	}
	must(t, b.Change(t.Context(), func(tx *store.Tx) (err error) {
		must(t, tx.SaveMismatches(mismatches))
		must(t, tx.SaveActions(actions))
		b.summary.Mismatches, b.summary.Actions, err = tx.Totals(today)
		for date := today - trendDays; date <= today; date++ {
			earlier := *b.summary
			earlier.Date = date
			must(t, tx.SaveRun(nil, &earlier, time.Now(), time.Now()))
		}
		return err
	}))
	return b
}

func (b *backlog) open(currency reconcile.Currency) []*reconcile.Mismatch {
	return slices.DeleteFunc(slices.Clone(b.all), func(m *reconcile.Mismatch) bool {
		return m.Status != reconcile.Open || currency != 0 && m.AtStake.Currency != currency
	})
}

func TestIndexLookUpsAgreeWithSortingEverything(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		for seed, size := range []struct{ count, days, prices int }{{3, 1, 9}, {14, 9, 3}, {400, 1, 1}, {400, 45, 2}, {400, 3, 1000}, {400, 60, 1000}} {
			b := newBacklog(t, kind, rand.New(rand.NewPCG(uint64(seed), 0)), size.count, size.days, size.prices)
			must(t, b.Read(t.Context(), func(tx *store.Tx) error {
				cohorts, err := cohortsOf(tx, b.summary)
				must(t, err)
				queues, err := queuesOf(tx, &reconcile.Settings{}, cohorts, today)
				must(t, err)
				var listed int64
				for _, q := range queues.Shown {
					checkQueue(t, q, b.open(q.Currency))
					listed += int64(len(q.Largest)+len(q.Oldest)) + q.More()
				}
				if want := len(b.open(0)); listed != int64(want) {
					t.Errorf("seed %d: the queues hold %d of %d", seed, listed, want)
				}
				checkAgeing(t, ageingOf(cohorts, today), b.open(0))
				return nil
			}))
		}
	})
}

func checkQueue(t *testing.T, q *queue, open []*reconcile.Mismatch) {
	t.Helper()
	slices.SortFunc(open, func(a, b *reconcile.Mismatch) int {
		return cmp.Or(cmp.Compare(b.AtStake.Minor, a.AtStake.Minor), cmp.Compare(a.FirstSeen, b.FirstSeen))
	})
	largest := first(largestShown, open).Shown
	rest := open[len(largest):]
	slices.SortStableFunc(rest, func(a, b *reconcile.Mismatch) int { return cmp.Compare(a.FirstSeen, b.FirstSeen) })
	shown := map[string]bool{}
	same := func(got item, want *reconcile.Mismatch) bool { // any of several equals will do, but each only once
		again := shown[got.ID]
		shown[got.ID] = true
		return !again && got.Status == reconcile.Open && got.AtStake == want.AtStake && got.FirstSeen == want.FirstSeen
	}
	if !slices.EqualFunc(q.Largest, largest, same) || !slices.EqualFunc(q.Oldest, first(oldestShown, rest).Shown, same) {
		t.Errorf("of %d in %s, the wrong ones are shown", len(open), q.Currency)
	}
}

func checkAgeing(t *testing.T, bars []bar, open []*reconcile.Mismatch) {
	t.Helper()
	want := make([]figures.Total, len(figures.AgeBands))
	for _, m := range open {
		want[figures.AgeBand(int(today-m.FirstSeen))].AddMoney(m.AtStake)
	}
	for i, b := range bars {
		if got, want := b.Total.Of(b.Name), want[i].Of(b.Name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// BenchmarkWrite has 150,000 open mismatches over 30 days.
func BenchmarkWrite(b *testing.B) {
	for _, kind := range []clitest.Store{clitest.SQLite, clitest.Postgres} {
		b.Run(string(kind), func(b *testing.B) {
			backlog := newBacklog(b, kind, rand.New(rand.NewPCG(1, 0)), 166_667, 30, 500_000)
			for _, deadlineDays := range []int{0, 5} {
				settings := &reconcile.Settings{Zone: time.UTC, Rails: []*reconcile.Rail{{Name: "upi", Deadline: reconcile.Deadline{Days: deadlineDays}}}}
				b.Run(fmt.Sprint("deadline=", deadlineDays), func(b *testing.B) {
					for b.Loop() {
						must(b, backlog.Read(b.Context(), func(tx *store.Tx) error { return Write(io.Discard, tx, settings, backlog.summary) }))
					}
				})
			}
		})
	}
}
