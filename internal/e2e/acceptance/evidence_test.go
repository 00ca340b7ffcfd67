package acceptance

import (
	"os"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
)

func TestEvidence(t *testing.T) { play(t, clitest.SQLite, evidence) }

const bank = "upi/bank"

var evidence = []scenario{
	{"missed nights are decided once, on all of their files", within(0), func(s *story) {
		s.night(1)
		paid(s.Day(2).Pay("slow", "pending", "500"), "returned", "failed")
		debit(s.Day(3), "slow", "d1")
		refund(s.Day(4), "returned", "r1")
		refund(s.Day(5), "slow", "after the date")
		s.night(4, "uncertain_debited slow", "complete ready slow 500")
		s.same("age", s.Report(4, "mismatches.csv").Brief("first_seen age_days"), date(4)+" 0")
	}},
	{"the first run starts at its date", within(0), func(s *story) {
		paid(s.Day(1), "before", "failed")
		paid(s.Day(2), "A", "failed")
		s.Night(2)
		s.same("actions", s.Actions().Brief("reference"), "A")
		s.says(s.Expect(2, "--date", date(2), "--from", date(1)).Stderr, "--from")
	}},
	{"an earlier date runs as of the latest, and leaves its own reports alone", within(0), func(s *story) {
		s.Day(1).Pay("A", "succeeded", "500")
		s.night(1, "missing_settlement A")
		before, id := s.reports(1), s.mismatch("A")
		s.night(3, "missing_settlement A")
		s.same("the mismatch", s.Report(3, "mismatches.csv").Brief("mismatch_id first_seen age_days"), id+" "+date(1)+" 2")
		debit(s.Day(1), "A", "d1")
		s.says(s.runTwice(1, 0), date(3))
		s.expect()
		s.same("the first day's reports", []string{s.reports(1)}, strings.ReplaceAll(before, ".00", ""))
		s.same("the version before", s.Report(3, "mismatches.1.csv").Brief("mismatch_id"), id)
	}},
	{"a dry run leaves no trace", within(0), func(s *story) {
		paid(s.Day(1), "first", "failed")
		s.says(s.Night(1, "--dry-run"), "first", "reverse")
		if s.Exists("reports") || s.Exists("reconcile.db") {
			s.t.Error("a dry run left files")
		}
		s.night(1, "failed_but_debited first", "reverse ready first 500")
		refund(s.Day(2).Pay("second", "pending", "70"), "first", "r1")
		before := s.OK("runs") + s.OK("files", "list") + s.OK("actions", "list", "--after", "0")
		s.says(s.Night(2, "--dry-run"), "second")
		if after := s.OK("runs") + s.OK("files", "list") + s.OK("actions", "list", "--after", "0"); after != before || s.Exists("reports/"+date(2)) {
			s.t.Errorf("a dry run changed\n%s\nto\n%s", before, after)
		}
		s.night(2, "uncertain_not_debited second", "reverse settled first 500", "fail ready second 70")
	}},
	{"one bad row refuses the whole file", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		whole := s.Read(file(bank, 1))
		for column, row := range map[string]string{
			"amount": "2,B,debit,1.005,INR,settled,,,", "type": "2,B,sale?,1,INR,settled,,,",
			"currency": "2,B,debit,1,RUPEES,settled,,,", "status": "2,B,debit,1,INR,maybe,,,",
		} {
			s.Write(file(bank, 1), whole+row+"\n")
			s.gapNight(1, "unreadable_file")
			s.says(s.only(s.Report(1, "mismatches.csv"))["detail"], file(bank, 1), "row 3", column)
		}
		s.Write(file(bank, 1), whole)
		s.night(1, "failed_but_debited A", "reverse ready A 500")
	}},
	{"an unknown word in the ledger stops everything", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.Day(1).Pay("B", "authorised", "1")
		s.gapNight(1, "unreadable_file")
		s.replace(clitest.Payments, 1).Pay("A", "failed", "500").Pay("B", "failed", "1", "rail=wire")
		s.gapNight(1, "unreadable_file")
		s.replace(clitest.Payments, 1).Pay("A", "failed", "500").Key("K", "busy")
		s.gapNight(1, "unreadable_file")
	}},
	{"a file of no bytes is not a quiet day", within(0), func(s *story) {
		s.Day(1).Pay("A", "pending", "500")
		s.Write(file(bank, 1), "")
		s.gapNight(1, "unreadable_file")
	}},
	{"a corrected file takes back what the first one said", within(0), func(s *story) {
		paid(s.Day(1), "good", "succeeded")
		paid(s.Day(1), "failed", "failed")
		paid(s.Day(1), "pending", "pending")
		s.runTwice(1, 0)
		s.runTwice(3, 0)
		s.replace(bank, 1)
		s.night(4, "missing_settlement good", "action_conflict failed", "action_conflict pending", "uncertain_not_debited pending",
			"reverse held failed 500", "complete held pending 500", "fail held pending 500")
	}},
	{"a file sent again with new line ids orders nothing twice", within(0), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		debit(s.replace(bank, 1), "A", "renumbered")
		s.night(2, "reverse ready A 500")
	}},
	{"a corrected export drops a payment and a key", within(1), func(s *story) {
		paid(s.Day(1).Key("K", "in_progress").Pay("lost", "pending", "70"), "A", "succeeded")
		s.night(1)
		s.replace(clitest.Payments, 1)
		s.replace(clitest.Keys, 1)
		s.night(2, "unknown_debit A", "reverse held A 500")
	}},
	{"a file that goes bad stops the rail until it is whole again", within(1), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		whole := s.Read(file(bank, 1))
		s.Write(file(bank, 1), whole+"torn")
		s.gapNight(2, "unreadable_file", "failed_but_debited A", "reverse scheduled A 500")
		s.Write(file(bank, 1), whole)
		s.night(2, "reverse ready A 500")
	}},
	{"archived files stay in", within(1), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.runTwice(1, 0)
		for _, source := range s.Sources() {
			s.withhold(source, 1)
		}
		s.night(2, "reverse ready A 500")
	}},
	{"a second file for a date adds to the first", within(0), func(s *story) {
		paid(s.Day(1), "A", "succeeded")
		s.night(2)
		s.Write("inbox/upi-bank-"+date(1)+"-evening.csv", "reference,amount,currency,line_id\nA,500,INR,d1\nA,500,INR,d2\n")
		s.night(2, "duplicate_debit A", "reverse ready A 500")
	}},
	{"a renamed file is no second debit", within(0), func(s *story) {
		debit(s.Day(1).Pay("A", "succeeded", "500"), "A", "")
		s.night(1)
		if err := os.Rename(s.Path(file(bank, 1)), s.Path("inbox/upi-bank-"+date(1)+" (1).csv")); err != nil {
			s.t.Fatal(err)
		}
		s.night(2)
	}},
	{"with no type the sign decides", within(0), func(s *story) {
		s.Day(1).Pay("A", "failed", "500").Pay("B", "failed", "500")
		s.Write(file(bank, 1), "currency,amount,reference\nINR,500,A\nINR,-500,A\nINR,500,B\n")
		s.night(1, "failed_but_debited B", "reverse ready B 500")
	}},
	{"an old gap stops the rail, and what is open stays listed", within(0), func(s *story) {
		s.Day(1).Pay("open", "succeeded", "70")
		s.night(1, "missing_settlement open")
		s.Day(2).Pay("A", "pending", "500")
		paid(s.Day(3), "B", "failed")
		s.withhold(bank, 2)
		s.gapNight(3, "missing_file", "missing_settlement open")
		s.gapNight(9, "missing_file", "missing_settlement open")
		s.same("files", s.List("files", "list").Where("state", "missing").Brief("source date"), bank+" "+date(2))
		debit(s.replace(bank, 2), "A", "d1")
		s.night(9, "missing_settlement open", "uncertain_debited A", "failed_but_debited B", "complete ready A 500", "reverse ready B 500")
	}},
	{"a late export does not overrule a newer one", within(0), func(s *story) {
		s.night(1)
		s.withhold(clitest.Payments, 2)
		s.withhold(clitest.Keys, 2)
		paid(s.Day(3).Key("key-A", "completed", created(2)), "A", "succeeded", created(2))
		s.gapNight(3, "missing_file", "missing_file")
		s.replace(clitest.Payments, 2).Pay("A", "failed", "500")
		s.replace(clitest.Keys, 2).Key("key-A", "in_progress")
		s.night(3)
	}},
	{"the last row of an export stands", within(0), func(s *story) {
		paid(s.Day(1).Pay("A", "pending", "500").Key("key-A", "in_progress").Key("key-A", "completed"), "A", "succeeded")
		s.night(1)
	}},
	{"a line is named by its source, reference and id", within(0), func(s *story) {
		for _, reference := range []string{"repeated", "amount", "type", "declined"} {
			paid(s.Day(1), reference, "succeeded")
		}
		debit(s.Day(1), "repeated", "d1")
		s.night(1)
		debit(s.Day(9), "repeated", "d1")
		s.Day(9).Line("upi", "d1", "amount", "debit", "501").Line("upi", "d1", "type", "refund", "500").
			Line("upi", "d1", "declined", "debit", "500", "status=declined")
		s.night(9, "conflicting_line amount", "conflicting_line type", "conflicting_line declined")
	}},
	{"a pending line makes the reference wait", within(1), func(s *story) {
		for _, reference := range []string{"settles", "declines", "lingers"} {
			s.Day(1).Pay(reference, "pending", "500").Line("upi", "1", reference, "debit", "500", "status=pending")
		}
		s.night(1)
		s.Day(2).Line("upi", "1", "settles", "debit", "500").Line("upi", "1", "declines", "debit", "500", "status=declined").
			Line("upi", "1", "lingers", "debit", "500", "status=pending")
		s.night(2, "still_pending lingers", "uncertain_debited settles", "complete ready settles 500")
		s.Day(3).Line("upi", "1", "settles", "debit", "500", "status=pending")
		s.night(3, "still_pending lingers", "uncertain_not_debited declines", "complete ready settles 500", "fail ready declines 500")
	}},
	{"a pending return keeps a reversal back", within(1), func(s *story) {
		paid(s.Day(1), "A", "failed")
		s.Day(1).Line("upi", "r1", "A", "reversal", "500", "status=pending")
		s.night(2, "still_pending A")
		s.Day(3).Line("upi", "r1", "A", "reversal", "500", "status=declined")
		s.night(4, "failed_but_debited A", "reverse ready A 500")
	}},
	{"sources must agree on debits and on returns", witnessed(1, "bank", "network"), func(s *story) {
		d := s.Day(1)
		paid(d, "agreed", "failed")
		d.Pay("netted", "failed", "500").Line("upi/network", "1", "netted", "debit", "500").Line("upi/network", "2", "netted", "reversal", "500")
		d.Pay("lumped", "succeeded", "500").Line("upi/network", "1", "lumped", "debit", "500").Line("upi/network", "2", "lumped", "debit", "500").
			Line(bank, "1", "lumped", "debit", "1000")
		d.Pay("onesided", "pending", "500").Line(bank, "1", "onesided", "debit", "500")
		s.night(1, "failed_but_debited agreed", "duplicate_debit lumped", "reverse scheduled agreed 500", "reverse scheduled lumped 500")
		s.night(2, "sources_disagree netted", "sources_disagree onesided", "reverse ready agreed 500", "reverse ready lumped 500")
		s.Day(3).Line("upi/network", "1", "onesided", "debit", "500")
		s.night(3, "sources_disagree netted", "uncertain_debited onesided", "complete ready onesided 500", "reverse ready agreed 500", "reverse ready lumped 500")
	}},
}
