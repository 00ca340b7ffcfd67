package rules_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"reconcile/internal/testkit/naive"
	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

// These tests need no store and no file. Each is a script, whose steps are lines or
// are separated by commas. Amounts are in minor units, and - stands for none.
//
//	set window=2 sources=bank+network      settings, before all else
//	day 3                                  the steps that follow are of that day; the first is day 1
//	failed A 500 order=o1                  a payment's row, by its status
//	debit A 500 source=bank                a line, by its type
//	key K in_progress                      a key's row
//	missing upi/bank, clear upi/bank       the day's file does not come; it comes, with none of its rows so far
//	approve A, reject A, done A            a person decides the reference's actions
//	= reverse held A 500 chargeback; ...   run the night, and want these actions and open mismatches

const dayZero reconcile.Date = 20_002 // a Sunday

// script is the state of one script.
type script struct {
	*naive.Engine
	t       *testing.T
	day     reconcile.Date
	ran     reconcile.Date
	files   map[reconcile.Waiver]*naive.File
	missing map[reconcile.Waiver]bool
	created map[string]reconcile.Date // by payment or key
	rows    int
}

type options map[string]string

func (o options) number(name string, otherwise int) int {
	if n, err := strconv.Atoi(o[name]); err == nil {
		return n
	}
	return otherwise
}

func (o options) text(name, otherwise string) string { return orNone(cmp.Or(o[name], otherwise)) }

func (o options) money(minor string) reconcile.Money {
	currency, _ := reconcile.ParseCurrency(o.text("currency", "INR"))
	n, _ := strconv.ParseInt(minor, 10, 64)
	return reconcile.Money{Minor: n, Currency: currency}
}

func orNone(text string) string { return strings.TrimPrefix(text, "-") }

func playAll(t *testing.T, scripts map[string]string) {
	t.Helper()
	for name, text := range scripts {
		t.Run(name, func(t *testing.T) {
			if !strings.Contains(text, "=") {
				t.Fatal("the script wants nothing")
			}
			play(t, text)
		})
	}
}

func play(t *testing.T, text string) *script {
	s := &script{t: t, day: dayZero + 1, files: map[reconcile.Waiver]*naive.File{}, missing: map[reconcile.Waiver]bool{},
		created: map[string]reconcile.Date{}}
	s.set(options{})
	return s.play(text)
}

func (s *script) play(text string) *script {
	s.t.Helper()
	for step := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == ',' }) {
		if want, isCheck := strings.CutPrefix(strings.TrimSpace(step), "="); isCheck {
			s.night()
			s.expect(want)
			continue
		}
		words, o := []string{}, options{}
		for word := range strings.FieldsSeq(step) {
			if name, value, isOption := strings.Cut(word, "="); isOption {
				o[name] = value
			} else {
				words = append(words, word)
			}
		}
		if len(words) > 0 {
			s.step(words, o)
		}
	}
	return s
}

var (
	statuses  = []string{"", "succeeded", "failed", "pending", "refunded"}
	lineTypes = []string{"", "debit", "refund", "reversal", "chargeback", "reinstated", "fee", "payout", "other"}
)

func (s *script) step(words []string, o options) {
	switch verb := words[0]; {
	case verb == "set":
		s.set(o)
	case verb == "day":
		n, _ := strconv.Atoi(words[1])
		s.day = dayZero + reconcile.Date(n)
	case verb == "night":
		s.night()
	case verb == "key":
		s.addKey(words[1], words[2], o)
	case verb == "missing" || verb == "clear":
		name := reconcile.Waiver{Source: words[1], Date: s.day}
		s.missing[name] = verb == "missing"
		delete(s.files, name)
	case verb == "waive":
		s.Waivers = append(s.Waivers, reconcile.Waiver{Source: words[1], Date: s.day})
	case verb == "approve" || verb == "reject" || verb == "done":
		s.decide(verb, words[1], o)
	case slices.Contains(statuses, verb):
		repeat(words[1], o, func(reference string) { s.addPayment(verb, reference, words[2], o) })
	case slices.Contains(lineTypes, verb):
		repeat(words[1], o, func(reference string) { s.addLine(verb, reference, words[2], o) })
	default:
		s.t.Fatalf("no such step: %q", words)
	}
}

// repeat numbers the references if the step has times=N.
func repeat(reference string, o options, add func(reference string)) {
	if o["times"] == "" {
		add(orNone(reference))
	}
	for i := range o.number("times", 0) {
		add(fmt.Sprint(reference, i+1))
	}
}

func (s *script) set(o options) {
	settings := &reconcile.Settings{Zone: time.UTC, KeepDays: 400, Ledger: reconcile.Ledger{Payments: &reconcile.Feed{}, Keys: &reconcile.Feed{}}}
	for name := range strings.SplitSeq(o.text("rails", "upi"), "+") {
		window := o.number("window", 0)
		rail := &reconcile.Rail{Name: name, SettlesWithinDays: window, ReverseAfterDays: o.number("reverse_after", window),
			HoldAll: o["hold_all"] != "", SendsReversals: o["sends"] != "", Brake: reconcile.DefaultBrake}
		if limit := o["approve_above"]; limit != "" {
			rail.ApproveAbove = map[reconcile.Currency]int64{o.money(limit).Currency: o.money(limit).Minor}
		}
		for name := range strings.SplitSeq(o.text("sources", "bank"), "+") {
			source := &reconcile.Source{Feed: reconcile.Feed{Name: name, LateByDays: o.number("late_by", 0)}, ListsPayouts: name == "payouts"}
			source.Off[time.Saturday], source.Off[time.Sunday] = o["weekdays"] == name, o["weekdays"] == name
			rail.Sources = append(rail.Sources, source)
		}
		settings.Rails = append(settings.Rails, rail)
	}
	s.Engine = &naive.Engine{Settings: settings, Start: dayZero + 1}
}

func (s *script) file(source string, date reconcile.Date) *naive.File {
	name := reconcile.Waiver{Source: source, Date: date}
	if s.files[name] == nil {
		s.files[name] = &naive.File{Source: source, Path: fmt.Sprint(source, "-", int(date-dayZero)), Date: date}
	}
	return s.files[name]
}

// createdAt is noon on the day of a payment's or key's first row, unless the step says otherwise.
func (s *script) createdAt(name string, o options) reconcile.Instant {
	s.created[name] = dayZero + reconcile.Date(o.number("created", int(cmp.Or(s.created[name], s.day)-dayZero)))
	return reconcile.InstantOf(s.created[name].At(o.number("hour", 12), time.UTC))
}

func (s *script) addPayment(status, reference, amount string, o options) {
	s.rows++
	p := reconcile.Payment{ID: o.text("id", "p"+reference), Reference: reference, ClientID: o.text("client", "1"), OrderID: o["order"],
		IdemKey: o.text("key", "k"+reference), Rail: o.text("rail", "upi"), Amount: o.money(amount), Refunded: int64(o.number("refunded", 0)),
		Status: reconcile.PaymentStatus(slices.Index(statuses, status)), Row: s.rows}
	p.CreatedAt = s.createdAt(p.ClientID+" "+p.ID, o)
	if status == "refunded" {
		p.MarkRefunded()
	}
	file := s.file(reconcile.PaymentsSource, s.day)
	file.Payments = append(file.Payments, p)
}

func (s *script) addKey(text, status string, o options) {
	file, id := s.file(reconcile.KeysSource, s.day), reconcile.KeyID{ClientID: o.text("client", "1"), IdemKey: text}
	file.Keys = append(file.Keys, reconcile.Key{KeyID: id, InProgress: status == reconcile.KeyInProgress, CreatedAt: s.createdAt(text, o)})
}

func (s *script) addLine(kind, reference, amount string, o options) {
	s.rows++
	l := reconcile.Line{ID: o.text("id", fmt.Sprint("l", s.rows)), Reference: reference, Type: reconcile.LineType(slices.Index(lineTypes, kind)),
		Status: reconcile.LineStatus(slices.Index([]string{"settled", "pending", "declined"}, o.text("status", "settled"))),
		Amount: o.money(amount), ProviderID: o["provider"], ParentID: o["parent"], PayoutID: o["batch"], Fee: int64(o.number("fee", 0)), Row: s.rows}
	if l.Type.IsReturn() || o["direction"] == "out" {
		l.Direction = reconcile.Out
	}
	rail := s.Settings.Rail(o.text("rail", "upi"))
	for _, source := range rail.Sources {
		if o["source"] == source.Name || o["source"] == "" && !source.ListsPayouts {
			file := s.file(rail.Name+"/"+source.Name, s.day)
			file.Lines = append(file.Lines, l)
		}
	}
}

// night gives each source a file, if only an empty one, for every day so far.
func (s *script) night() {
	s.ran = max(s.ran, s.day)
	var files []*naive.File
	add := func(source string, feed *reconcile.Feed) {
		for date := s.Start; date <= s.ran; date++ {
			if name := (reconcile.Waiver{Source: source, Date: date}); !s.missing[name] && (feed.WorksOn(date) || s.files[name] != nil) {
				file := s.file(source, date)
				file.TakenOn = cmp.Or(file.TakenOn, s.ran)
				files = append(files, file)
			}
		}
	}
	add(reconcile.PaymentsSource, s.Settings.Ledger.Payments)
	add(reconcile.KeysSource, s.Settings.Ledger.Keys)
	for _, rail := range s.Settings.Rails {
		for _, source := range rail.Sources {
			add(rail.Name+"/"+source.Name, &source.Feed)
		}
	}
	s.Night(s.ran, files)
}

// expect leaves out the findings that have an action, whose line says enough, and what is cancelled.
func (s *script) expect(want string) {
	s.t.Helper()
	var got, wanted []string
	for _, a := range s.Actions {
		if a.State != reconcile.Cancelled {
			paused := map[bool]string{true: "paused"}[a.Paused]
			got = append(got, fmt.Sprint(a.Kind, " ", a.State, " ", a.Reference, " ", a.Amount.Minor, " ", a.Causes.Codes, " ", paused))
		}
	}
	for _, m := range s.Mismatches {
		if !m.Closed() && (m.ActionIDs == "" || m.Finding.AboutAction()) {
			got = append(got, fmt.Sprint(m.Finding, " ", m.Reference))
		}
	}
	for _, gap := range s.Gaps {
		got = append(got, fmt.Sprint(gap.Finding, " ", gap.Source, " ", int(gap.Date-dayZero)))
	}
	wanted = strings.FieldsFunc(strings.TrimSpace(want), func(r rune) bool { return r == ';' })
	if got, wanted = tidy(got), tidy(wanted); !slices.Equal(got, wanted) {
		s.t.Fatalf("day %d:\n got %s\nwant %s", s.ran-dayZero, strings.Join(got, "; "), strings.Join(wanted, "; "))
	}
}

// tidy sorts lines, and writes three or more that differ only in a reference's number as one, with *.
func tidy(lines []string) (tidied []string) {
	alike := map[string][]string{}
	for _, line := range lines {
		words := strings.Fields(line)
		line = strings.Join(words, " ")
		for i, word := range words {
			if stem := strings.TrimRight(word, "0123456789"); stem != word && stem != "" && stem == strings.ToUpper(stem) {
				words[i] = stem + "*"
			}
		}
		alike[strings.Join(words, " ")] = append(alike[strings.Join(words, " ")], line)
	}
	for pattern, lines := range alike {
		if len(lines) >= 3 && strings.Contains(pattern, "*") {
			lines = []string{pattern}
		}
		tidied = append(tidied, lines...)
	}
	slices.Sort(tidied)
	return tidied
}

func (s *script) by(name string) rules.Decider { return rules.Decider{Name: name, LastRun: s.ran} }

// actions returns a reference's actions that something is still expected of.
func (s *script) actions(reference string) []*reconcile.Action {
	return slices.DeleteFunc(s.ActionsOn(reconcile.MatchKey(reference)), func(a *reconcile.Action) bool { return !a.Live() })
}

func (s *script) check(a *reconcile.Action) rules.Check {
	return rules.Check{Settings: s.Settings, Action: a, OnMatchKey: s.ActionsOn(a.MatchKey), Case: s.Cases[a.Place()]}
}

func (s *script) decide(verb, reference string, o options) {
	by := s.by(o.text("by", "first"))
	for _, a := range s.actions(reference) {
		var err error
		switch verb {
		case "approve":
			err = rules.Approve(s.check(a), by)
		case "reject":
			err = rules.Reject(a, by)
		case "done":
			err = rules.MarkDone(a, by)
		}
		if err != nil {
			s.t.Fatalf("%s %s: %v", verb, reference, err)
		}
	}
}

func (s *script) mismatch(finding reconcile.Finding) *reconcile.Mismatch {
	at := slices.IndexFunc(s.Mismatches, func(m *reconcile.Mismatch) bool { return m.Finding == finding })
	if at < 0 {
		s.t.Fatalf("there is no %s", finding)
	}
	return s.Mismatches[at]
}

// refuses wants an error that says something, or none if that is empty.
func refuses(t *testing.T, err error, says string) {
	t.Helper()
	if (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want %q", err, says)
	}
}
