package model

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reconcile/internal/app"
	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/naive"
	"reconcile/internal/testkit/pgtest"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

// config has a rail with two sources, and one with a provider that pays out in batches.
// Each %s is the rail's further settings.
const config = `timezone: Asia/Kolkata
ledger: {payments: "payments-{date}*.csv", keys: "keys-{date}*.csv"}
rails:
  upi:
    settles_within_days: 2
    sources:
      bank: {format: csv, files: "bank-{date}*.csv"}
      network: {format: csv, files: "network-{date}*.csv"}
    %[1]s
  card:
    settles_within_days: 2
    sources:
      psp: {format: csv, files: "psp-{date}*.csv", columns: {provider_id: provider_id, parent_id: parent_id}}
      payouts: {format: csv, files: "payouts-{date}*.csv", lists: payouts}
    %[1]s
`

// site is a folder in which the real engine runs, in this process.
type site struct {
	t       *testing.T
	dir     string
	app     *app.App
	today   int
	takenOn map[string]reconcile.Date // by the name and content of a file
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dateOf(day int) reconcile.Date {
	date, _ := reconcile.ParseDate(clitest.Date(day)) // it is well formed
	return date
}

func newSite(t *testing.T, kind clitest.Store, settings ...string) *site {
	s := &site{t: t, dir: t.TempDir(), takenOn: map[string]reconcile.Date{}}
	text := fmt.Sprintf(config, strings.Join(settings, "\n    "))
	if kind == clitest.Postgres {
		text += "store: " + pgtest.URL(t) + "\n"
	}
	s.write("reconcile.yaml", text)
	var err error
	s.app, err = app.Open(t.Context(), filepath.Join(s.dir, "reconcile.yaml"), "test")
	must(t, err)
	t.Cleanup(s.app.Close)
	s.app.Now = func() time.Time { return dateOf(s.today+1).At(6, s.app.Settings.Zone) }
	return s
}

func (s *site) write(name, content string) {
	if old, err := os.ReadFile(filepath.Join(s.dir, name)); err != nil || string(old) != content {
		must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
	}
}

// run reconciles a day by one job, or by one for each of the rails in turn.
func (s *site) run(day int, rails ...string) {
	s.t.Helper()
	s.today = day
	requests := []engine.Request{{}}
	if len(rails) > 0 {
		requests = nil
	}
	for _, rail := range rails {
		requests = append(requests, engine.Request{Rails: []string{rail}})
	}
	for _, request := range requests {
		request.Date, request.From = dateOf(day), dateOf(1)
		_, err := s.app.Reconcile(s.t.Context(), request, nil)
		must(s.t, err)
	}
}

// decided copies all that the store has decided into a naive engine.
func (s *site) decided() *naive.Engine {
	e := &naive.Engine{Settings: s.app.Settings, Start: dateOf(1)}
	must(s.t, s.app.Store.Read(s.t.Context(), func(tx *store.Tx) (err error) {
		var ids []string
		must(s.t, tx.EachAction(store.ActionFilter{}, func(a *reconcile.Action) error {
			e.Actions = append(e.Actions, a)
			return nil
		}))
		must(s.t, tx.EachMismatch(store.MismatchFilter{}, func(m *reconcile.Mismatch, _ []*reconcile.Action) error {
			ids = append(ids, m.ID)
			return nil
		}))
		e.Mismatches, err = tx.Mismatches(ids)
		must(s.t, err)
		e.Waivers, err = tx.Waivers()
		must(s.t, err)
		e.Matches, err = tx.ManualMatches()
		return err
	}))
	return e
}

// files reads all that is in the folder, through a day.
func (s *site) files(day int) (files []*naive.File) {
	ledger := &s.app.Settings.Ledger
	each := func(source string, feed *reconcile.Feed, read func(*naive.File, reconcile.Input) (reconcile.Proof, error)) {
		matches, err := feed.Files.Find(s.dir, filepath.Glob)
		must(s.t, err)
		for _, match := range slices.DeleteFunc(matches, func(m reconcile.Match) bool { return m.Date > dateOf(day) }) {
			content, err := os.ReadFile(filepath.Join(s.dir, match.Path))
			must(s.t, err)
			version := match.Path + string(content)
			if s.takenOn[version] == 0 {
				s.takenOn[version] = dateOf(day)
			}
			file := &naive.File{Source: source, Path: match.Path, Date: match.Date, TakenOn: s.takenOn[version]}
			file.Proof, err = read(file, reconcile.Input{Name: match.Path, Stream: bytes.NewReader(content), Random: bytes.NewReader(content), Size: int64(len(content))})
			must(s.t, err)
			files = append(files, file)
		}
	}
	each(reconcile.PaymentsSource, ledger.Payments, func(f *naive.File, in reconcile.Input) (reconcile.Proof, error) {
		return ledger.ReadPayments(in, into(&f.Payments))
	})
	each(reconcile.KeysSource, ledger.Keys, func(f *naive.File, in reconcile.Input) (reconcile.Proof, error) {
		return ledger.ReadKeys(in, into(&f.Keys))
	})
	for _, rail := range s.app.Settings.Rails {
		for _, source := range rail.Sources {
			each(rail.Name+"/"+source.Name, &source.Feed, func(f *naive.File, in reconcile.Input) (reconcile.Proof, error) {
				return source.Read(in, into(&f.Lines))
			})
		}
	}
	return files
}

func into[Row any](rows *[]Row) func(*Row) error {
	return func(row *Row) error {
		*rows = append(*rows, *row)
		return nil
	}
}

// runBoth runs a day on both engines, from the same decisions, and wants them to agree in all.
func (s *site) runBoth(day int) *naive.Engine {
	s.t.Helper()
	want := s.decided()
	want.Night(dateOf(day), s.files(day))
	s.run(day)
	got := s.decided()
	same(s.t, fmt.Sprintf("night %d", day), "the real engine", everything(got), "the naive one", everything(want))
	return got
}

func everything(e *naive.Engine) (lines []string) {
	for _, a := range e.Actions {
		lines = append(lines, fmt.Sprintf("%q %+v %s %s %q proposed %s released %s paused %t confirmed %t before %d %d %+v", a.MatchKey,
			a.Instruction, a.Finding, a.State, a.Causes, a.ProposedOn, a.ReleasedOn, a.Paused, a.Confirmed, a.ReturnedBefore, a.RecordedBefore, a.Reviewed))
	}
	for _, m := range e.Mismatches {
		if !m.Finding.IsGap() {
			lines = append(lines, fmt.Sprintf("%q %s %s %s %s of %q ours %s theirs %s at stake %s seen %s found %s %s", m.MatchKey,
				m.Rail, m.ID, m.Finding, m.Status, m.PaymentID, m.Ours, m.Theirs, m.AtStake, m.FirstSeen, m.FoundOn, m.ActionIDs))
		}
	}
	return lines
}

func same(t *testing.T, when, firstName string, first []string, secondName string, second []string) {
	t.Helper()
	only := func(lines, others []string) string {
		lines = slices.DeleteFunc(slices.Sorted(slices.Values(lines)), func(l string) bool { return slices.Contains(others, l) })
		return strings.Join(lines[:min(len(lines), 6)], "\n")
	}
	if a, b := only(first, second), only(second, first); a != "" || b != "" {
		t.Fatalf("%s: only %s has\n%s\nand only %s has\n%s", when, firstName, a, secondName, b)
	}
}

// eachSeed tries a few seeds, or in a soak many.
func eachSeed(t *testing.T, quick []uint64, soak uint64, try func(*testing.T, uint64)) {
	t.Parallel()
	seeds := quick
	if strings.HasPrefix(t.Name(), "TestSoak") {
		if os.Getenv("SOAK") == "" {
			t.Skip("set SOAK=1")
		}
		for seed := range soak {
			seeds = append(seeds, 1000+seed)
		}
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			try(t, seed)
		})
	}
}
