package reconcile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	testStart Date = 20_000
	testToday      = testStart + 5
)

var inr, usd = packCode("INR"), packCode("USD")

// caseOf builds a case with one witness from words such as
// "pending 500; debit 500; refund 100 USD; key".
func caseOf(t *testing.T, story string) *Case {
	t.Helper()
	rail := &railState{Rail: &Rail{Name: "upi"}, book: &Book{Start: testStart}, zone: time.UTC, keepDays: 400,
		witnesses: []witnessSource{{name: "bank"}}}
	c, f := new(rail.blankCase(testToday, rail.startOf(testToday+1))), &facts{}
	c.Evidence, c.WindowClosed = &Evidence{}, true
	origin, created := Origin{1, testStart}, rail.startOf(testStart)
	for step := range strings.SplitSeq(story, ";") {
		words := append(strings.Fields(step), "", "")
		amount := Money{Currency: inr}
		amount.Minor, _ = strconv.ParseInt(words[1], 10, 64)
		if words[2] == "USD" {
			amount.Currency = usd
		}
		status := slices.Index([]string{"", "succeeded", "failed", "pending"}, words[0])
		kind := slices.Index([]string{"", "debit", "refund", "reversal", "chargeback", "reinstated"}, words[0])
		switch id := strconv.Itoa(f.count()); {
		case status > 0:
			f.payments = append(f.payments, PaymentFact{Payment: Payment{ID: "p" + id, Amount: amount, Status: PaymentStatus(status), CreatedAt: created}, Origin: origin})
		case kind > 0:
			f.lines = append(f.lines, LineFact{Line: Line{ID: "l" + id, Type: LineType(kind), Amount: amount}, Origin: origin})
		case words[0] == "recorded":
			f.payments[0].Refunded = amount.Minor
		case words[0] == "same-id":
			f.lines[len(f.lines)-1].ID = f.lines[0].ID
		case words[0] == "key":
			key := CaseKey{Key: Key{KeyID: KeyID{"1", "A"}, InProgress: true, CreatedAt: created}}
			if len(f.payments) > 0 {
				key.PaymentID = f.payments[0].ID
			}
			c.Keys = append(c.Keys, key)
		case words[0] == "no-rail":
			c.Rail = &Rail{Name: noRail}
		case words[0] == "repeats":
			c.RepeatOf = &Twin{}
		case words[0] == "window-open":
			c.WindowClosed = false
		default:
			t.Fatalf("no such step: %q", step)
		}
	}
	c.gather("A", f, rail, nil)
	return c
}

func told(v Verdict) string {
	var parts []string
	for _, found := range v.Found {
		part := string(found.Finding)
		for _, p := range found.Proposals {
			part += fmt.Sprintf(" %s:%d", p.Kind, p.Amount.Minor)
			if p.Hold != "" {
				part += ":held"
			}
		}
		parts = append(parts, part)
	}
	if v.Waiting != "" {
		parts = append(parts, "waits")
	}
	return strings.Join(parts, "; ")
}

func TestDecisionTable(t *testing.T) {
	for story, want := range map[string]string{
		"succeeded 500; pending 500; debit 500":        "duplicate_reference",
		"failed 500; succeeded 500; debit 500":         "",
		"succeeded 500; debit 500; debit 400; same-id": "conflicting_line",
		"succeeded 500; debit 500 USD":                 "currency_mismatch",
		"failed 500; debit 500 USD":                    "currency_mismatch reverse:500:held",
		"succeeded 500; debit 501":                     "amount_mismatch",
		"pending 500; debit 300; debit 100":            "amount_mismatch reverse:400:held",
		"succeeded 500; debit 500; repeats":            "duplicate_payment reverse:500:held",

		"succeeded 500; debit 300; debit 200":                  "",
		"failed 500; debit 500; reversal 500":                  "",
		"succeeded 500":                                        "missing_settlement",
		"succeeded 500; window-open":                           "waits",
		"succeeded 500; recorded 100; debit 500":               "refund_not_settled",
		"succeeded 500; debit 500; debit 500; debit 500":       "duplicate_debit reverse:500 reverse:500",
		"succeeded 500; debit 500; debit 500; refund 100":      "duplicate_debit reverse:400:held",
		"pending 500; debit 500":                               "uncertain_debited complete:500",
		"pending 500; debit 500; debit 500":                    "duplicate_debit reverse:500; uncertain_debited complete:500",
		"pending 500; debit 500; refund 100":                   "amount_mismatch reverse:400:held",
		"pending 500":                                          "uncertain_not_debited fail:500",
		"pending 500; window-open":                             "waits",
		"pending 500; debit 500; chargeback 500":               "uncertain_not_debited fail:500:held",
		"pending 500; debit 400; reversal 400":                 "uncertain_not_debited fail:500",
		"failed 500; debit 300; debit 200":                     "failed_but_debited reverse:200 reverse:300",
		"failed 500; debit 300; debit 200; reversal 200":       "failed_but_debited reverse:300",
		"key; debit 500":                                       "orphan_key_debited reverse:500",
		"key; no-rail":                                         "stuck_key fail:0",
		"failed 500; key":                                      "stuck_key fail:500",
		"succeeded 500; key; debit 500":                        "stuck_key complete:500",
		"debit 500":                                            "unknown_debit reverse:500:held",
		"refund 500":                                           "unexpected_return",
		"succeeded 500; debit 500; chargeback 500":             "unexpected_return",
		"succeeded 500; debit 500; reinstated 500":             "unexpected_return",
		"succeeded 90; debit 90; chargeback 90; reinstated 90": "",
	} {
		if got := told(Decide(caseOf(t, story))); got != want {
			t.Errorf("%s: got %q, want %q", story, got, want)
		}
	}
}

// release approves all that a verdict proposes, as a run and a careless person would.
func release(c *Case, v Verdict) (count int) {
	for _, found := range v.Found {
		for _, p := range found.Proposals {
			a := &Action{Order: p.Order, Debit: p.Debit, Finding: found.Finding, ProposedOn: testStart}
			a.ReturnedBefore, a.RecordedBefore = c.returnedSoFar(p.Amount.Currency)
			a.Release(testToday - 1)
			c.Actions, count = append(c.Actions, a), count+1
		}
	}
	return count
}

func randomStory(random *rand.Rand) string {
	amount := func() int { return []int{500, 500, 500, 300, 200, 120}[random.IntN(6)] }
	var steps []string
	if status := random.IntN(4); status > 0 {
		steps = append(steps, PaymentStatus(status).String()+" 500")
		if random.IntN(4) == 0 {
			steps = append(steps, fmt.Sprint("recorded ", amount()))
		}
		if random.IntN(6) == 0 {
			steps = append(steps, "repeats")
		}
	}
	for range 1 + random.IntN(5) {
		kind := []LineType{Debit, Debit, Debit, Refund, Reversal, Chargeback, Reinstated}[random.IntN(7)]
		steps = append(steps, fmt.Sprint(kind, " ", amount(), []string{"", "", "", "", "", "", " USD"}[random.IntN(7)]))
	}
	if random.IntN(3) == 0 {
		steps = append(steps, "key")
	}
	return strings.Join(steps, "; ")
}

// Releasing whatever is proposed comes to rest, raises no conflict, and never
// returns more than is held.
func TestDecidingAgainNeverOverpays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		story := randomStory(random)
		c := caseOf(t, story)
		for round := 0; release(c, Decide(c)) > 0; round++ {
			if round == 3 {
				t.Fatalf("%s: still proposing %s", story, told(Decide(c)))
			}
		}
		if got := told(Decide(c)); strings.Contains(got, string(ActionConflict)) {
			t.Fatalf("%s: the same facts contradict their own actions: %s", story, got)
		}
		reversed, ids := map[Currency]int64{}, map[string]bool{}
		for _, a := range c.Actions {
			if a.Kind == Reverse {
				reversed[a.Amount.Currency] += a.Amount.Minor
			}
			if ids[a.ID] {
				t.Fatalf("%s: %s was proposed twice", story, a.Kind)
			}
			ids[a.ID] = true
		}
		for currency, minor := range reversed {
			returned, recorded := c.returnedSoFar(currency)
			if held := c.Witnesses[0].sum(currency).Debited - max(returned, recorded); minor > held {
				t.Fatalf("%s: reversed %d %s of %d", story, minor, currency, held)
			}
		}
	}
}

// Receivers keep action ids as idempotency keys, so a change here would pay refunds twice.
func TestActionIDsNeverChange(t *testing.T) {
	got := Decide(caseOf(t, "failed 500; debit 500")).Found[0].Proposals[0].ID
	if want := "act_d0d496e0915c4f235548b402"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOfTwoReadyReversalsTheOneAlreadyReportedStands(t *testing.T) {
	for reported := range 2 {
		twice := caseOf(t, "failed 500; debit 500; debit 500")
		release(twice, Decide(twice))
		twice.Actions[1-reported].ReleasedOn = 0 // approved since the last report
		corrected := caseOf(t, "failed 500; debit 500")
		corrected.Actions = twice.Actions
		for _, review := range Decide(corrected).Reviews {
			if stands := review.State == Ready; stands != (review.Action == twice.Actions[reported]) {
				t.Errorf("the reversal released on %q is now %s", review.Action.ReleasedOn, review.State)
			}
		}
	}
}
