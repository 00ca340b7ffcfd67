package survival

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/world"
	"reconcile/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// site is a project that holds all of a world's files.
type site struct {
	*clitest.Project
	world.World
	t *testing.T
}

// tempFolder takes the spill and every other temporary file.
const tempFolder = "temp"

func newSite(t *testing.T, kind clitest.Store, w world.World) *site {
	t.Helper()
	s := &site{clitest.New(t, kind, ""), w, t}
	must(t, w.Write(s.Dir))
	must(t, os.Mkdir(s.Path(tempFolder), 0o700))
	s.Configure(w.Config() + "temp_dir: " + tempFolder + "\n")
	s.Env = []string{"TMPDIR=" + s.Path(tempFolder)}
	return s
}

// night returns the arguments that reconcile a day, even if no earlier one was.
func (s *site) night(day int) []string { return []string{"--from", s.Date(0), "--date", s.Date(day)} }

func (s *site) runNights(first, last int) {
	s.t.Helper()
	for day := first; day <= last; day++ {
		s.OK(s.night(day)...)
	}
}

func (s *site) location() string {
	if store.IsPostgres(s.Store) {
		return s.Store
	}
	return s.Path(s.Store)
}

func (s *site) change(use func(*store.Tx) error) error {
	opened, err := store.Open(s.location())
	if err != nil {
		return err
	}
	defer opened.Close()
	return opened.Change(s.t.Context(), use)
}

// holdDecisions makes any run wait, with its rails locked, until release.
func (s *site) holdDecisions() (release func()) {
	s.t.Helper()
	opened, err := store.Open(s.location())
	must(s.t, err)
	tx, err := opened.BeginRun(s.t.Context(), nil)
	must(s.t, err)
	release = func() {
		tx.Rollback()
		opened.Close()
	}
	s.t.Cleanup(release)
	must(s.t, tx.LockDecisions())
	return release
}

// outcome is what a history leaves, by the name of a listing or a report.
type outcome map[string]string

// decisions is what the store says is to be done.
func (s *site) decisions() outcome {
	s.t.Helper()
	return outcome{
		"the actions":    s.OK("actions", "list", "--csv"),
		"the mismatches": s.OK("mismatches", "list", "--csv"),
	}
}

// outcome adds to the decisions what waits, the feed, and every file but the
// inputs and the store, so a stray temporary file shows as a difference.
func (s *site) outcome() outcome {
	s.t.Helper()
	o := s.decisions()
	o["what waits"] = s.OK("waiting", "--csv")
	feed := s.List("actions", "list", "--after", "0").Brief("action_id state")
	o["the feed"] = strings.Join(feed, "\n")
	ours := []string{"exports", "inbox", world.ConfigName, s.Store, s.Store + ".lock"}
	must(s.t, fs.WalkDir(os.DirFS(s.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !slices.Contains(ours, path) && !slices.Contains(ours, filepath.Dir(path)) {
			o[path] = "a file:\n" + s.Read(path)
		}
		return err
	}))
	return o
}

// undisturbed returns a site on which exactly the given days were run.
func undisturbed(t *testing.T, w world.World, days ...int) *site {
	t.Helper()
	s := newSite(t, clitest.SQLite, w)
	for _, day := range days {
		s.OK(s.night(day)...)
	}
	return s
}

// expectUndisturbed compares the site with a quiet history of the dates that it committed.
func (s *site) expectUndisturbed() {
	s.t.Helper()
	var days []int
	committed := s.List("runs", "--limit", "1000").Brief("date")
	for day := range s.Nights() {
		if slices.Contains(committed, s.Date(day)) {
			days = append(days, day)
		}
	}
	if len(days) != len(committed) {
		s.t.Errorf("a date was stored twice: %v", committed)
	}
	expectSame(s.t, s.outcome(), undisturbed(s.t, s.World, days...).outcome())
}

func (s *site) expectTruth() {
	s.t.Helper()
	must(s.t, s.CheckActions(strings.NewReader(s.OK("actions", "list", "--csv"))))
}

func expectSame(t *testing.T, got, want outcome) {
	t.Helper()
	names := maps.Clone(got)
	maps.Copy(names, want)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		ours, theirs := strings.Split(got[name]+"\n(end)", "\n"), strings.Split(want[name]+"\n(end)", "\n")
		for i := range min(len(ours), len(theirs)) {
			if ours[i] != theirs[i] {
				t.Fatalf("%s, line %d:\n got %s\nwant %s", name, i+1, ours[i], theirs[i])
			}
		}
	}
}
