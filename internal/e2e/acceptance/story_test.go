package acceptance

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
)

// scenario is a story and the config that it starts with.
type scenario struct {
	name, config string
	tell         func(*story)
}

func play(t *testing.T, store clitest.Store, scenarios []scenario) {
	t.Parallel()
	for _, sc := range scenarios {
		t.Run(sc.name, func(t *testing.T) {
			t.Parallel()
			s := newStory(t, store, sc.config)
			s.Env = []string{"GOMAXPROCS=1"} // scenarios are tiny, and run side by side
			sc.tell(s)
		})
	}
}

func needSoak(t *testing.T) {
	t.Helper()
	if os.Getenv("SOAK") == "" {
		t.Skip("set SOAK=1")
	}
}

func TestSoakEveryScenarioOnPostgres(t *testing.T) {
	needSoak(t)
	play(t, clitest.Postgres, slices.Concat(decisions, holds, states, repeats, evidence, windows, history, lateFacts, rails, desk))
}

// within is a config with one rail, upi, whose one source is bank.
func within(days int, settings ...string) string {
	return clitest.Config(append(settings, window(days))...)
}

// witnessed is a config whose one rail, upi, has the sources given.
func witnessed(days int, sources ...string) string {
	return clitest.Exports + "rails:\n" + clitest.Rail("upi", window(days), sources...)
}

func window(days int) string { return "settles_within_days: " + strconv.Itoa(days) }

var (
	created = clitest.Created
	date    = clitest.Date
	file    = clitest.File
)

// story is a project whose sources deliver an empty file on any day that it passes over.
type story struct {
	*clitest.Project
	t *testing.T
	// latest is the last day run, and absent the files that have not come.
	latest int
	absent map[string]bool
}

func newStory(t *testing.T, store clitest.Store, config string) *story {
	t.Helper()
	return &story{Project: clitest.New(t, store, config), t: t, absent: map[string]bool{}}
}

func (s *story) withhold(source string, days ...int) {
	for _, day := range days {
		s.absent[file(source, day)] = true
	}
}

// replace empties a file, or lets it come at last, for rows to be added to it.
func (s *story) replace(source string, day int) clitest.Day {
	delete(s.absent, file(source, day))
	s.Write(file(source, day), clitest.Header(source))
	return s.Day(day)
}

func (s *story) deliver(day int) {
	s.Days(s.latest+1, day)
	for name := range s.absent {
		if s.Exists(name) {
			s.Remove(name)
		}
	}
}

// night runs a day twice. It wants every action in the store, as "kind state
// reference amount", and every row of mismatches.csv, as "finding reference".
func (s *story) night(day int, want ...string) {
	s.t.Helper()
	s.runTwice(day, 0)
	s.expect(want...)
}

// gapNight is a night on which a file is missing or refused.
func (s *story) gapNight(day int, want ...string) {
	s.t.Helper()
	s.runTwice(day, 3)
	s.expect(want...)
}

// runTwice returns what the first run printed.
func (s *story) runTwice(day, exit int) string {
	s.t.Helper()
	s.deliver(day)
	args := []string{"--date", date(day)}
	if s.latest == 0 {
		args = append(args, "--from", date(1))
	}
	s.latest = max(s.latest, day)
	output := s.Expect(exit, args...).Output()
	first := s.reports(s.latest)
	// A changed config has every open reference decided again, where a plain rerun would stop early.
	s.Write("reconcile.yaml", s.Read("reconcile.yaml")+"#\n")
	s.Expect(exit, args...)
	if second := s.reports(s.latest); second != first {
		before, after := strings.Split(first, "\n"), strings.Split(second, "\n")
		s.t.Errorf("running day %d again changed its reports from\n%s\nto\n%s", day, without(before, after), without(after, before))
	}
	return output
}

func (s *story) reports(day int) string {
	s.t.Helper()
	return s.Read(clitest.ReportFile(day, "actions.csv")) + s.Read(clitest.ReportFile(day, "mismatches.csv"))
}

func (s *story) expect(want ...string) {
	s.t.Helper()
	got := append(s.Actions().Brief("kind state reference amount"), s.Report(s.latest, "mismatches.csv").Brief("finding reference")...)
	s.same("after day "+strconv.Itoa(s.latest), got, want...)
}

// toCarryOut wants the rows of the latest actions.csv, as "kind reference amount".
func (s *story) toCarryOut(want ...string) {
	s.t.Helper()
	s.same("actions.csv", s.Report(s.latest, "actions.csv").Brief("kind reference amount"), want...)
}

// same compares lines in any order. Whole amounts are written without ".00".
func (s *story) same(what string, got []string, want ...string) {
	s.t.Helper()
	for i := range got {
		got[i] = strings.ReplaceAll(got[i], ".00", "")
	}
	if got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		s.t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func (s *story) says(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func (s *story) only(rows clitest.Rows) clitest.Row {
	s.t.Helper()
	if len(rows) != 1 {
		s.t.Fatalf("want one row, got %v", rows)
	}
	return rows[0]
}

// action returns the id of a reference's one action in a state.
func (s *story) action(reference, state string) string {
	s.t.Helper()
	return s.only(s.Actions("--state", state).Where("reference", reference))["action_id"]
}

// mismatch returns the id of a reference's one open mismatch.
func (s *story) mismatch(reference string) string {
	s.t.Helper()
	return s.only(s.Mismatches().Where("reference", reference))["mismatch_id"]
}

// decide has the first operator approve, reject or tick off an action.
func (s *story) decide(verb, reference, state string) {
	s.t.Helper()
	s.OK("actions", verb, s.action(reference, state), "--by", "first", "--note", "checked")
}

func (s *story) waive(source string, day int) {
	s.t.Helper()
	s.OK("files", "waive", "--source", source, "--date", date(day), "--by", "first", "--note", "nothing to deliver")
}

// paid adds a payment of 500 with its debit.
func paid(d clitest.Day, reference, status string, cells ...string) {
	debit(d.Pay(reference, status, "500", cells...), reference, "d1")
}

func debit(d clitest.Day, reference, id string) { d.Line("upi", id, reference, "debit", "500") }

func refund(d clitest.Day, reference, id string) { d.Line("upi", id, reference, "refund", "500") }
