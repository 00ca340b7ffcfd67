package acceptance

import (
	"encoding/json"
	"os/user"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
)

func TestDesk(t *testing.T) { play(t, clitest.SQLite, desk) }

// resolve has the first operator close a mismatch, and returns what was printed.
func (s *story) resolve(exit int, id string, flags ...string) string {
	s.t.Helper()
	return s.Expect(exit, append([]string{"mismatches", "resolve", id, "--by", "first", "--note", "looked into it"}, flags...)...).Output()
}

func (s *story) approveAs(exit int, person, id string) {
	s.t.Helper()
	s.Expect(exit, "actions", "approve", id, "--by", person)
}

func (s *story) decode(text string, into any) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		s.t.Fatalf("%v in\n%s", err, text)
	}
}

var desk = []scenario{
	{"explain tells the story, long after it ended", within(0), func(s *story) {
		paid(s.Day(1), "good", "succeeded")
		debit(s.Day(1), "A", "d1")
		s.runTwice(1, 0)
		id := s.action("A", "held")
		s.decide("approve", "A", "held")
		refund(s.Day(2), "A", "r1")
		s.runTwice(2, 0)
		s.runTwice(9, 0)
		operator, err := user.Current()
		if err != nil {
			s.t.Fatal(err)
		}
		s.says(s.OK("explain", "A"), file(bank, 1), "row 3", file(bank, 2), "unknown_debit", id, "settled", "first", operator.Username, "checked")
		s.says(s.OK("explain", id, "--json"), `"reference": "A"`)
		s.says(s.OK("explain", "good"), file(clitest.Payments, 1), "nothing to do")
		s.says(s.Expect(1, "explain", "Good").Stderr, "nothing is known")
	}},
	{"waiting, runs and filters", twoRails(3), func(s *story) {
		s.Day(1).Pay("slow", "succeeded", "70", onCard).Pay("old", "succeeded", "80").Key("K", "in_progress")
		s.runTwice(1, 0)
		paid(s.Day(3).Pay("lost", "pending", "90", onCard).Line("card", "1", "new", "debit", "5"), "good", "succeeded")
		s.runTwice(3, 0)
		s.same("waiting", s.List("waiting").Brief("rail reference amount age_days"), "card slow 70 2", "upi old 80 2", "card lost 90 0", "card new 5 0", "K 2")
		s.same("waiting on card", s.List("waiting", "--rail", "card", "--min-age", "2").Brief("reference"), "slow")
		s.says(s.OK("waiting"), "5 references", "245.00 INR")
		s.same("by rail", s.Mismatches("--rail", "card").Brief("reference"), "new")
		s.same("by finding", s.Mismatches("--finding", "missing_settlement").Brief("reference"), "old")
		s.same("by age", s.Mismatches("--min-age", "2").Brief("reference"), "old")
		s.same("too young", s.Actions("--min-age", "1").Brief("reference"))
		s.same("another rail", s.Actions("--rail", "upi").Brief("reference"))
		s.same("the last run", s.List("runs", "--limit", "1").Brief("date open_mismatches held_actions"), date(3)+" 2 1")
	}},
	{"the feed gives each change once", within(0), func(s *story) {
		debit(s.Day(1), "A", "d1")
		s.runTwice(1, 0)
		seen := s.only(s.Actions("--after", "0"))["seq"]
		s.same("nothing new", s.Actions("--after", seen).Brief("state"))
		s.decide("approve", "A", "held")
		refund(s.Day(2), "A", "r1")
		s.runTwice(2, 0)
		s.same("changes", s.Actions("--after", seen).Brief("state state_now"), "ready settled", "settled settled")
	}},
	{"bulk decisions show the count and total, and ask", within(0), func(s *story) {
		s.Day(1).Line("upi", "1", "A", "debit", "1200.50").Line("upi", "1", "B", "debit", "300").Pay("C", "pending", "9").Line("upi", "1", "C", "debit", "8")
		s.runTwice(1, 0)
		s.says(s.Expect(2, "actions", "approve", "--finding", "unknown_debit").Output(), "2 reverse", "1,500.50 INR")
		s.Expect(2, "actions", "approve", s.action("A", "held"), "act_000000000000000000000000")
		s.Expect(1, "actions", "done", s.action("A", "held"))
		s.tally("held 3")
		s.says(s.OK("actions", "approve", "--finding", "unknown_debit", "--yes"), "1,500.50 INR")
		s.OK("actions", "reject", "--rail", "upi", "--yes")
		s.tally("ready 2", "rejected 1")
		s.Expect(1, "actions", "approve", s.action("C", "rejected"))
	}},
	{"only the ids of an edited report are read", within(0), func(s *story) {
		for _, reference := range []string{"keep", "drop"} {
			debit(s.Day(1), reference, "d1")
		}
		paid(s.Day(1).Pay("none", "succeeded", "1"), "ready", "failed")
		s.runTwice(1, 0)
		var edited strings.Builder
		for line := range strings.Lines(s.Read(clitest.ReportFile(1, "mismatches.csv"))) {
			if !strings.Contains(line, ",drop,") {
				edited.WriteString(strings.NewReplacer("500.00", "9000.00", "\n", "\r\n").Replace(line))
			}
		}
		s.Write("reviewed.csv", edited.String())
		s.OK("actions", "approve", "--file", "reviewed.csv")
		s.OK("actions", "done", "--file", clitest.ReportFile(1, "actions.csv"))
		s.same("actions", s.Actions().Brief("reference state amount"), "keep ready 500", "drop held 500", "ready done 500")
	}},
	{"a closed mismatch reopens only when its money changes", within(0), func(s *story) {
		s.Day(1).Pay("A", "succeeded", "500").Line("upi", "1", "A", "debit", "490")
		s.runTwice(1, 0)
		id := s.mismatch("A")
		s.Expect(2, "mismatches", "resolve", id)
		s.resolve(0, id)
		s.night(2)
		s.Day(9).Pay("A", "succeeded", "500", created(1)).Line("upi", "1", "A", "debit", "490")
		s.night(9)
		s.Day(10).Line("upi", "2", "A", "debit", "490")
		s.night(10, "amount_mismatch A")
		s.same("id", []string{s.mismatch("A")}, id)
	}},
	{"closing a mismatch rejects its reversal", within(2), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		s.resolve(0, s.mismatch("A"))
		s.night(5, "reverse rejected A 500")
	}},
	{"a gap cannot be closed with a note", within(0), func(s *story) {
		s.withhold(bank, 1)
		s.runTwice(1, 3)
		s.says(s.resolve(1, s.mismatch("")), "waive")
	}},
	{"a garbled line is suggested, and moves nothing until it is linked", within(0), func(s *story) {
		debit(s.Day(1).Pay("ORDER-10452", "pending", "500"), "ORDER-1O452", "d1")
		s.night(1, "uncertain_not_debited ORDER-10452", "unknown_debit ORDER-1O452", "fail held ORDER-10452 500", "reverse held ORDER-1O452 500")
		s.says(s.only(s.Mismatches("--finding", "unknown_debit"))["detail"], "ORDER-10452")
		s.resolve(1, s.mismatch("ORDER-1O452"), "--link", "ORDER-0")
		s.resolve(0, s.mismatch("ORDER-1O452"), "--link", "ORDER-10452")
		others := []string{"fail cancelled ORDER-10452 500", "reverse rejected ORDER-1O452 500"}
		s.night(2, append(others, "uncertain_debited ORDER-10452", "complete ready ORDER-10452 500")...)
		s.Day(3).Pay("ORDER-10452", "succeeded", "500", created(1))
		s.night(3, append(others, "complete done ORDER-10452 500")...)
		s.night(20, append(others, "complete done ORDER-10452 500")...)
	}},
	{"a linked line that then comes with its reference is one debit", within(0), func(s *story) {
		debit(s.Day(1).Pay("A", "succeeded", "500"), "", "d1")
		s.runTwice(1, 0)
		s.resolve(0, s.mismatch(""), "--link", "A")
		s.night(2)
		debit(s.Day(3), "A", "d1")
		s.night(3)
	}},
	{"an order needs two people, and never returns more than is held", within(0), func(s *story) {
		s.Day(1).Pay("A", "succeeded", "500").Line("upi", "1", "A", "debit", "620")
		s.runTwice(1, 0)
		id := s.mismatch("A")
		for _, amount := range []string{"620.01", "0", "1.001"} {
			s.resolve(1, id, "--action", "reverse", "--amount", amount)
		}
		s.resolve(0, id, "--action", "reverse")
		s.night(2, "reverse held A 120")
		order := s.action("A", "held")
		s.approveAs(1, "first", order)
		s.approveAs(1, " FIRST ", order)
		s.approveAs(0, "second", order)
		s.resolve(1, id, "--action", "reverse", "--amount", "500.01")
		s.runTwice(3, 0)
		s.toCarryOut("reverse A 120")
		s.Day(4).Line("upi", "2", "A", "refund", "120")
		s.night(4, "reverse settled A 120")
	}},
	{"an order lapses when the money moves before it is approved", within(0), func(s *story) {
		s.Day(1).Pay("A", "succeeded", "500").Line("upi", "1", "A", "debit", "620")
		s.runTwice(1, 0)
		s.resolve(0, s.mismatch("A"), "--action", "reverse")
		s.Day(2).Line("upi", "2", "A", "reversal", "120")
		s.runTwice(2, 0)
		s.tally("cancelled 1")
	}},
	{"an order takes the least that any source shows", witnessed(0, "bank", "network"), func(s *story) {
		s.Day(1).Line(bank, "1", "A", "debit", "500").Line("upi/network", "1", "A", "debit", "300")
		s.night(1, "sources_disagree A")
		s.says(s.resolve(1, s.mismatch("A"), "--action", "reverse", "--amount", "301"), "300.00")
	}},
	{"two sources' sight of one unreferenced debit is not returned twice", witnessed(0, "bank", "network"), func(s *story) {
		debit(s.Day(1), "", "d1")
		s.runTwice(1, 0)
		for _, mismatch := range s.Mismatches() {
			s.Run("mismatches", "resolve", mismatch["mismatch_id"], "--note", "give it back", "--action", "reverse")
		}
		s.same("orders", s.Actions().Brief("amount"), "500")
	}},
	{"a person settles a duplicate reference", within(0), func(s *story) {
		paid(s.Day(1).Pay("A", "pending", "500", newPayment, newKey), "A", "pending")
		s.runTwice(1, 0)
		s.says(s.resolve(1, s.mismatch("A"), "--action", "fail"), "--payment")
		s.resolve(0, s.mismatch("A"), "--action", "fail", "--payment", "new")
		s.approveAs(0, "second", s.action("A", "held"))
		s.runTwice(2, 0)
		s.same("actions", s.Report(2, "actions.csv").Brief("kind payment_id"), "fail new", "complete pay-A")
	}},
	{"above approve_above two people approve", within(0, "approve_above: {INR: 100}"), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		id := s.action("A", "held")
		s.approveAs(0, "first", id)
		s.night(2, "failed_but_debited A", "reverse held A 500")
		s.approveAs(1, "first", id)
		s.Expect(1, "actions", "approve", "--rail", "upi", "--yes", "--by", "first")
		s.approveAs(0, "second", id)
		s.night(3, "reverse ready A 500")
		s.toCarryOut("reverse A 500")
	}},
	{"a person overrules a conflict, and it stays overruled", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		s.Day(2).Pay("A", "succeeded", "500", created(1))
		s.night(2, "action_conflict A", "reverse held A 500")
		s.decide("approve", "A", "held")
		s.night(3, "reverse ready A 500")
		s.toCarryOut("reverse A 500")
	}},
	{"deadlines count from the payment, and stop with the return", within(0, "refund_deadline_days: 5", "daily_penalty: {INR: 100}", "hold_all: true"), func(s *story) {
		s.Day(1).Pay("A", "failed", "500")
		debit(s.Day(3), "A", "d1")
		s.runTwice(6, 0)
		s.same("on the day", s.Report(6, "mismatches.csv").Brief("due_date penalty"), date(6)+" 0")
		s.decide("approve", "A", "held")
		s.runTwice(9, 0)
		s.same("three days late", s.Report(9, "actions.csv").Brief("due_date penalty"), date(6)+" 300")
		refund(s.Day(10), "A", "r1")
		s.runTwice(10, 0)
		s.same("returned", s.Actions().Brief("state penalty"), "settled")
	}},
	{"files are read again after their mapping is mended", within(0), func(s *story) {
		s.Day(1).Pay("A", "succeeded", "500")
		s.Write(file(bank, 1), "reference,rrn,amount,currency\nbatch-7,A,500,INR\n")
		s.night(1, "missing_settlement A", "unknown_debit batch-7", "reverse held batch-7 500")
		s.Configure(witnessed(0, "bank, columns: {reference: rrn, amount: amount, currency: currency}"))
		s.OK("files", "reread", "--source", bank, "--by", "first")
		s.expect("reverse cancelled batch-7 500")
		s.same("the trail", s.List("audit", "list").Brief("verb target by"), "reread upi/bank first")
	}},
	{"a link needs each source's line", witnessed(0, "bank", "network"), func(s *story) {
		debit(s.Day(1).Pay("A", "pending", "500"), "", "d1")
		s.runTwice(1, 0)
		lines := s.Mismatches("--finding", "unreferenced_line")
		s.resolve(0, lines[0]["mismatch_id"], "--link", "A")
		s.night(2, "unreferenced_line", "sources_disagree A", "fail cancelled A 500")
		s.resolve(0, lines[1]["mismatch_id"], "--link", "A")
		s.night(3, "uncertain_debited A", "fail cancelled A 500", "complete ready A 500")
	}},
	{"a linked line that is corrected in its file is one debit", within(0), func(s *story) {
		debit(s.Day(1).Pay("A", "succeeded", "500"), "4", "")
		s.runTwice(1, 0)
		s.resolve(0, s.mismatch("4"), "--link", "A")
		s.night(2, "reverse rejected 4 500")
		debit(s.replace(bank, 1), "A", "")
		s.night(3, "reverse rejected 4 500")
	}},
	{"a link does not take the debit of a later payment with the garbled reference", within(0), func(s *story) {
		debit(s.Day(1).Pay("1001", "succeeded", "500"), "1010", "d1")
		s.runTwice(1, 0)
		s.resolve(0, s.mismatch("1010"), "--link", "1001")
		s.night(2, "reverse rejected 1010 500")
		debit(s.Day(9).Pay("1010", "pending", "500"), "1010", "d2")
		s.runTwice(9, 0)
		s.same("released in error", s.Actions("--state", "ready", "--kind", "reverse,fail").Brief("kind reference"))
	}},
	{"an order and a later automatic reversal do not add up to more than is held", within(0), func(s *story) {
		paid(s.Day(1).Pay("A", "succeeded", "500", newPayment, newKey), "A", "succeeded")
		s.runTwice(1, 0)
		s.resolve(0, s.mismatch("A"), "--action", "reverse", "--payment", "new")
		order := s.action("A", "held")
		s.Day(2).Pay("A", "failed", "500", created(1)).Pay("A", "failed", "500", newPayment, newKey, created(1))
		s.runTwice(2, 0)
		s.Run("actions", "approve", order, "--by", "second")
		s.same("released", s.Actions("--state", "ready").Brief("amount"), "500")
	}},
}
