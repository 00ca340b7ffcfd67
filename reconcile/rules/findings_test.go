package rules_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

// verdictOf gives a story's one reference, A, to the rules. Its steps leave the name out.
func verdictOf(t *testing.T, story string) (*script, string) {
	var steps []string
	for step := range strings.SplitSeq(story, ", ") {
		if verb, rest, _ := strings.Cut(step, " "); verb != "set" && verb != "day" && verb != "key" {
			step = verb + " A " + rest
		}
		steps = append(steps, step)
	}
	s := play(t, strings.Join(steps, ",")+",night")
	var told []string
	for _, m := range s.Mismatches {
		words := []string{string(m.Finding)}
		for _, a := range m.ActionsAmong(s.Actions) {
			words = append(words, fmt.Sprintf("%s:%d", a.Kind, a.Amount.Minor))
		}
		slices.Sort(words[1:])
		told = append(told, strings.Join(words, " "))
	}
	return s, strings.Join(told, "; ")
}

func TestFindingsAndProposals(t *testing.T) {
	for story, want := range map[string]string{
		"succeeded 500, pending 500 id=p2, debit 500":     "duplicate_reference",
		"failed 500, succeeded 500 id=p2, debit 500":      "",
		"succeeded 500, debit 500 id=1, debit 400 id=1":   "conflicting_line",
		"succeeded 500, debit 500 status=pending":         "still_pending",
		"set sources=bank+network, debit 500 source=bank": "sources_disagree",
		"pending 500 created=0":                           "before_start",
		"pending 500 hour=23":                             "",
		"succeeded 500, debit 500 currency=USD":           "currency_mismatch",
		"failed 500, debit 500 currency=USD":              "currency_mismatch reverse:500",
		"failed 500, debit 500, debit 7 currency=USD":     "currency_mismatch reverse:500; currency_mismatch reverse:7",
		"succeeded 500, debit 501":                        "amount_mismatch",
		"pending 500, debit 300, debit 100":               "amount_mismatch reverse:400",
		"pending 500, debit 500, refund 100":              "amount_mismatch reverse:400",
		"succeeded 500, debit 300, debit 200":             "",
		"failed 500, debit 500, reversal 500":             "",
		"failed 500, debit 500 status=declined":           "",
		"succeeded 500":                                   "missing_settlement",
		"set window=1, succeeded 500":                     "",
		"succeeded 500 refunded=100, debit 500":           "refund_not_settled",
		"refunded 500, debit 500, refund 500":             "",
		"succeeded 500, debit 500, debit 500, debit 500":  "duplicate_debit reverse:500 reverse:500",
		"succeeded 500, debit 500, debit 500, refund 100": "duplicate_debit reverse:400",
		"pending 500, debit 500":                          "uncertain_debited complete:500",
		"pending 500, debit 500, debit 500":               "duplicate_debit reverse:500; uncertain_debited complete:500",
		"pending 500":                                     "uncertain_not_debited fail:500",
		"set window=1, pending 500":                       "",
		"pending 500, debit 400, reversal 400":            "uncertain_not_debited fail:500",
		"failed 500, debit 300, debit 200":                "failed_but_debited reverse:200 reverse:300",
		"failed 500, debit 300, debit 200, reversal 200":  "failed_but_debited reverse:300",
		"key A in_progress, debit 500":                    "orphan_key_debited reverse:500",
		"key A in_progress":                               "stuck_key fail:0",
		"key A completed":                                 "",
		"failed 500, key kA in_progress":                  "stuck_key fail:500",
		"succeeded 500, key kA in_progress, debit 500":    "stuck_key complete:500",
		"debit 500":                       "unknown_debit reverse:500",
		"debit 500, debit 7 currency=USD": "unknown_debit reverse:500; unknown_debit reverse:7",
		"refund 500":                      "unexpected_return",
		"succeeded 500, debit 500, chargeback 500":               "unexpected_return",
		"succeeded 500, debit 500, reinstated 500":               "unexpected_return",
		"succeeded 90, debit 90, chargeback 90, reinstated 90":   "",
		"succeeded 500, debit 500 id=1, day 2, debit 500 id=1":   "",
		"failed 500, debit 500 id=- status=pending, debit 500":   "failed_but_debited reverse:500",
		"succeeded 9, debit 9 id=1 status=pending, debit 9 id=1": "",
	} {
		if _, got := verdictOf(t, story); got != want {
			t.Errorf("%s: got %q, want %q", story, got, want)
		}
	}
}

// Receivers keep action ids as idempotency keys, so a change here would pay refunds twice.
func TestActionIDsNeverChange(t *testing.T) {
	s, _ := verdictOf(t, "failed 500 id=p0, debit 500")
	if got, want := s.Actions[0].ID, "act_d0d496e0915c4f235548b402"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAReversalNamesADebitThatHasNotGoneBack(t *testing.T) {
	for parent, want := range map[string]string{"ch1": "2 ch2", "ch2": "1 ch1"} {
		s := play(t, "failed A 500, debit A 500 id=1 provider=ch1, debit A 500 id=2 provider=ch2, refund - 500 parent="+parent+", night")
		if a := s.actions("A"); len(a) != 1 || a[0].LineID+" "+a[0].ProviderID != want {
			t.Errorf("with %s refunded: got %+v, want %s", parent, a, want)
		}
	}
}

func TestMoneyIsAtStakeOnce(t *testing.T) {
	s := play(t, "set sources=bank+network, debit - 500, debit - 500 source=bank, night")
	var atStake int64
	for _, m := range s.Mismatches {
		atStake += m.AtStake.Minor
	}
	if len(s.Mismatches) != 3 || atStake != 1000 {
		t.Errorf("%d mismatches have %d at stake", len(s.Mismatches), atStake)
	}
}

func randomStory(random *rand.Rand) string {
	amount := func() int { return []int{500, 500, 500, 300, 200, 120}[random.IntN(6)] }
	var steps []string
	if status := random.IntN(5); status > 0 {
		steps = append(steps, fmt.Sprintf("%s A 500 order=o refunded=%d", statuses[status], amount()*(random.IntN(4)/3)))
	}
	if random.IntN(6) == 0 {
		steps = append(steps, "succeeded B 500 order=o hour=11, debit B 500")
	}
	for range 1 + random.IntN(5) {
		kind := lineTypes[max(random.IntN(7)-1, 1)]
		steps = append(steps, fmt.Sprint(kind, " A ", amount(), map[int]string{0: " currency=USD"}[random.IntN(7)]))
	}
	if random.IntN(3) == 0 {
		steps = append(steps, "key A in_progress, key kA in_progress")
	}
	return strings.Join(steps, ",")
}

// Approving whatever is proposed comes to rest, raises no conflict, and never
// returns more than is held.
func TestApprovingEverythingNeverOverpays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		story := randomStory(random)
		s := play(t, story)
		for round := 0; s.approveAll(); round++ {
			if round == 3 {
				t.Fatalf("%s: it goes on proposing", story)
			}
		}
		for _, m := range s.Mismatches {
			if m.Finding == reconcile.ActionConflict {
				t.Fatalf("%s: the same facts contradict their own actions", story)
			}
		}
		for _, currency := range []string{"INR", "USD"} {
			if reversed, held := s.reversedAndHeld(currency); reversed > max(held, 0) {
				t.Fatalf("%s: reversed %d %s of %d", story, reversed, currency, held)
			}
		}
	}
}

func (s *script) approveAll() (approved bool) {
	s.night()
	for _, a := range s.Actions {
		approved = a.State.Proposed() && rules.Approve(s.check(a), s.by("first")) == nil || approved
	}
	return approved
}

func (s *script) reversedAndHeld(currency string) (reversed, held int64) {
	var returned, recorded int64
	for _, a := range s.ActionsOn("A") {
		if a.Kind == reconcile.Reverse && a.State.Released() && a.Amount.Currency.String() == currency {
			reversed += a.Amount.Minor
		}
	}
	for _, l := range s.file("upi/bank", s.Start).Lines {
		if l.Reference == "A" && l.Amount.Currency.String() == currency {
			held += map[reconcile.LineType]int64{reconcile.Debit: l.Amount.Minor}[l.Type]
			returned += l.Amount.Minor * []int64{0, 0, 1, 1, 1, -1}[l.Type]
		}
	}
	for _, p := range s.file(reconcile.PaymentsSource, s.Start).Payments {
		if p.Reference == "A" && currency == "INR" {
			recorded += p.Refunded
		}
	}
	return reversed, held - max(returned, recorded)
}
