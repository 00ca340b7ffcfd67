package acceptance

import (
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
)

func TestWindows(t *testing.T) { play(t, clitest.SQLite, windows) }

// failsOn shows that the lost payment A is failed on a day, and not the day before.
func (s *story) failsOn(day int) {
	s.t.Helper()
	s.night(day - 1)
	s.night(day, "uncertain_not_debited A", "fail ready A 500")
}

var windows = []scenario{
	{"a repeated row does not open the window again", within(2), func(s *story) {
		for day := 1; day <= 3; day++ {
			s.Day(day).Pay("A", "pending", "500", created(1)).Key("key-A", "in_progress", created(1))
		}
		s.failsOn(3)
	}},
	{"a change of status does", within(2), func(s *story) {
		s.Day(1).Pay("A", "failed", "500")
		s.night(1)
		s.Day(3).Pay("A", "pending", "500", created(1))
		s.failsOn(5)
	}},
	{"so does money, but not a fee or a declined line", within(2), func(s *story) {
		s.Day(1).Pay("A", "pending", "500")
		debit(s.Day(2), "A", "d1")
		refund(s.Day(2), "A", "r1")
		s.Day(3).Line("upi", "f", "A", "fee", "2").Line("upi", "x", "A", "debit", "500", "status=declined")
		s.failsOn(4)
	}},
	{"weekends and holidays are not delivery days", witnessed(2, "network", "bank, days: mon-fri, holidays: ["+date(8)+"]"), func(s *story) {
		s.withhold(bank, 6, 7, 8)
		s.Day(5).Pay("A", "pending", "500")
		s.failsOn(10)
	}},
	{"with no window, a weekend's payment still waits for a file", witnessed(0, "bank, days: mon-fri"), func(s *story) {
		s.withhold(bank, 6, 7)
		s.Day(6).Pay("A", "pending", "500")
		s.failsOn(8)
	}},
	{"a file on a day off is read", witnessed(1, "bank, days: mon-fri"), func(s *story) {
		paid(s.Day(6), "A", "pending")
		s.night(6, "uncertain_debited A", "complete ready A 500")
	}},
	{"a waived day is not a delivery day", within(1), func(s *story) {
		s.Day(1).Pay("A", "pending", "500")
		s.withhold(bank, 2)
		s.gapNight(2, "missing_file")
		s.waive(bank, 2)
		s.failsOn(3)
	}},
	{"a file that comes after its waiver counts", within(1), func(s *story) {
		s.Day(1).Pay("A", "pending", "500")
		s.withhold(bank, 2)
		s.waive(bank, 2)
		s.night(2)
		debit(s.replace(bank, 2), "A", "d1")
		s.night(3, "uncertain_debited A", "complete ready A 500")
	}},
	{"a source that is always late", witnessed(0, "network", "bank, late_by_days: 2"), func(s *story) {
		s.Day(1).Pay("A", "pending", "500").Pay("B", "pending", "70").Line("upi/network", "1", "B", "debit", "70")
		s.withhold(bank, 1, 2, 3)
		s.night(2)
		s.gapNight(3, "missing_file")
		s.replace(bank, 1).Line(bank, "1", "B", "debit", "70")
		s.night(3, "uncertain_not_debited A", "uncertain_debited B", "fail ready A 500", "complete ready B 70")
	}},
	{"a source that delivers on any day", witnessed(1, "bank, days: any, max_quiet_days: 3"), func(s *story) {
		s.Day(1).Pay("A", "pending", "500")
		s.withhold(bank, 2, 3, 4, 5)
		s.night(4)
		s.gapNight(5, "missing_file")
		s.night(6, "uncertain_not_debited A", "fail ready A 500")
	}},
	{"a file with no date belongs to the run that first saw it",
		strings.Replace(witnessed(1, "bank, days: any"), "upi-bank-{date}*", "payout-*", 1), func(s *story) {
			s.Day(1).Pay("A", "pending", "500").Pay("B", "succeeded", "70")
			s.Write("inbox/payout-1.csv", "reference,amount,currency\nB,70,INR\n")
			s.night(1)
			s.night(8)
			s.gapNight(9, "missing_file")
			s.Write("inbox/payout-2.csv", "reference,amount,currency\n")
			s.night(9, "uncertain_not_debited A", "fail ready A 500")
		}},
	{"what began in the last hour waits a night", within(0), func(s *story) {
		d := s.Day(1).Pay("before", "pending", "70", at(1, "22:59")).Pay("lost", "pending", "80", "created_at="+date(1)+"T17:30:00Z")
		paid(d, "debited", "pending", at(1, "23:00"))
		debit(d.Key("K", "in_progress", at(1, "23:59")), "K", "d1")
		d.Key("silent", "in_progress", at(1, "23:10"))
		s.night(1, "uncertain_not_debited before", "fail ready before 70")
		s.Day(2).Pay("debited", "succeeded", "500", at(1, "23:00")).Pay("K", "succeeded", "500", "idem_key=K", at(2, "00:00")).
			Key("K", "completed", at(1, "23:59"))
		s.night(2, "fail ready before 70", "uncertain_not_debited lost", "fail ready lost 80", "stuck_key silent", "fail ready silent")
	}},
	{"what is older than the first date", within(0), func(s *story) {
		d := s.Day(1).Pay("pending", "pending", "70", at(0, "23:59")).Pay("succeeded", "succeeded", "70", created(0)).
			Pay("failed", "failed", "70", created(0)).Key("K", "in_progress", created(-20)).Pay("midnight", "pending", "80", at(1, "00:00"))
		paid(d, "found", "pending", created(0))
		refund(d.Pay("refunded", "refunded", "500", created(-9)), "refunded", "r1")
		s.night(1, "before_start pending", "before_start K", "uncertain_debited found", "uncertain_not_debited midnight",
			"complete ready found 500", "fail ready midnight 80")
		s.Day(2).Pay("pending", "failed", "70", at(0, "23:59")).Key("K", "completed", created(-20))
		s.night(2, "complete ready found 500", "fail ready midnight 80")
	}},
	{"an older payment whose debit and return we saw is failed", within(0), func(s *story) {
		paid(s.Day(1), "A", "pending", created(0))
		refund(s.Day(1), "A", "r1")
		s.night(1, "uncertain_not_debited A", "fail ready A 500")
	}},
}
