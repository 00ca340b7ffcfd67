package page_test

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
)

func pageOf(p *clitest.Project, day int) string {
	return p.Read(clitest.ReportFile(day, "report.html"))
}

var markup = regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`)

// expect checks the words that a reader sees.
func expect(t *testing.T, page string, phrases ...string) {
	t.Helper()
	text := html.UnescapeString(strings.Join(strings.Fields(markup.ReplaceAllString(page, " ")), " "))
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("the page lacks %q:\n%s", phrase, text)
		}
	}
}

func paid(d clitest.Day, reference string) {
	d.Pay(reference, "succeeded", "125.50").Line("upi", "L"+reference, reference, "debit", "125.50")
}

func TestACleanDay(t *testing.T) {
	p := clitest.New(t, clitest.SQLite, clitest.Config("settles_within_days: 1", "refund_deadline_days: 5"))
	p.Day(1).Each("A", 30, paid).Pay("W", "succeeded", "9.00")
	p.Night(1)
	expect(t, pageOf(p, 1), "Monday 1 September Whole: no file is missing", "Matched 30 3,765.00 INR", "Waiting to settle 1 9.00 INR",
		"Needs a person Nothing.", "No shopper is waiting", "ledger/payments 1 31")
}

func TestAGapAndTheBrake(t *testing.T) {
	p := clitest.New(t, clitest.SQLite, clitest.Exports+"rails:\n"+
		clitest.Rail("upi", "settles_within_days: 0", "bank")+clitest.Rail("card", "settles_within_days: 2", "acquirer"))
	p.Day(1).Each("A", 30, paid)
	p.Night(1)
	p.Day(2).Each("B", 400, func(d clitest.Day, reference string) {
		d.Pay(reference, "succeeded", "100.00").Line("upi", "L"+reference, "wrong-"+reference, "debit", "100.00")
	})
	p.Remove(clitest.File("card/acquirer", 2))
	p.Expect(3, "--date", clitest.Date(2))
	page := pageOf(p, 2)
	expect(t, page, "Not whole", "A gap has stopped card", "without it: reconcile files waive --source card/acquirer --date "+clitest.Date(2), "The brake tripped on upi",
		"Needs a person 800 80,000.00 INR", "and 792 more in mismatches.csv", "Matched 0 peak 30", "hatched: not whole")
	if len(page) > 30_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestOnlyReversalsCountAsMoneyGoingBack(t *testing.T) {
	p := clitest.New(t, clitest.SQLite, clitest.Config("settles_within_days: 0"))
	p.Day(1).Pay("A", "failed", "40.00").Line("upi", "L1", "A", "debit", "40.00").Pay("B", "pending", "7.00").Line("upi", "L2", "B", "debit", "7.00")
	p.Night(1)
	expect(t, pageOf(p, 1), "To carry out 2 1 complete, 1 reverse 40.00 INR back Needs a person 0")
}

func TestAPenaltyIsForEachPaymentAndEachDayPastTheDeadline(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, store clitest.Store) {
		p := clitest.New(t, store, clitest.Config("settles_within_days: 0", "hold_all: true", "refund_deadline_days: 1", "daily_penalty: {INR: 100}"))
		failed := func(day int, reference string) clitest.Day {
			return p.Day(day).Pay(reference, "failed", "500.00").Line("upi", "L"+reference, reference, "debit", "500.00")
		}
		failed(1, "twice").Line("upi", "again", "twice", "debit", "500.00")
		failed(2, "late")
		failed(3, "due")
		failed(4, "fresh").Pay("no-refund", "pending", "7.00")
		for day := 1; day <= 4; day++ {
			p.Night(day)
		}
		expect(t, pageOf(p, 4), "2 payments are late 1,500.00 INR", "Penalty so far 300.00 INR", "One more day adds 300.00 INR",
			"2 in time, next due 4 Sep 1,000.00 INR", "was due on "+clitest.Date(2)+"; the penalty so far is 200.00 INR",
			"0-1 days 3 1,007.00 INR 2-3 days 2 1,500.00 INR 4-7 days 0")
	})
}

func TestUsersTextStaysTextAndNothingIsFetched(t *testing.T) {
	const reference = `"><script>alert(1)</script><img src=x>`
	p := clitest.New(t, clitest.SQLite, clitest.Config("settles_within_days: 0"))
	p.Day(1).Line("upi", "L1", reference, "debit", "5.00").Pay("A", "succeeded", "7.00", "payment_id="+reference)
	p.Night(1)
	page := pageOf(p, 1)
	expect(t, page, "unknown_debit upi "+reference, "Payment "+reference)
	if found := regexp.MustCompile(`<(script|img|link|iframe)|url\(|@import|https?:|ZgotmplZ`).FindString(page); found != "" {
		t.Errorf("the page has %s", found)
	}
}

func TestOnlyPlainCommandsAreOfferedForPasting(t *testing.T) {
	for reference, offered := range map[string]bool{"ORDER-1001": true, "ORDER-1001;id": false} {
		p := clitest.New(t, clitest.SQLite, clitest.Config("settles_within_days: 0"))
		p.Day(1).Pay(reference, "succeeded", "7.00").Line("upi", "`reconcile runs`", "0"+reference, "debit", "7.00")
		p.Night(1)
		page := pageOf(p, 1)
		expect(t, page, "--link")
		if strings.Contains(page, `class="command"`) != offered {
			t.Errorf("%s: offered is not %t", reference, offered)
		}
	}
}

func TestTheSameHistoryGivesTheSameBytesOnEitherStore(t *testing.T) {
	var pages []string
	for _, store := range []clitest.Store{clitest.SQLite, clitest.Postgres} {
		p := clitest.New(t, store, clitest.Config("settles_within_days: 0"))
		for day, prefix := range []string{"a", "B", "_"} {
			p.Day(day+1).Each(prefix, 12, func(d clitest.Day, reference string) {
				d.Line("upi", "L"+reference, reference, "debit", "5.00").Line("upi", "M"+reference, "é"+reference, "debit", "5.00").
					Line("upi", "N"+reference, "Z"+reference, "debit", "500", "currency=JPY")
			})
			p.Night(day + 1)
		}
		pages = append(pages, pageOf(p, 3))
		p.Remove(clitest.ReportFile(3, "report.html"))
		p.Night(3)
		pages = append(pages, pageOf(p, 3))
	}
	for i, page := range pages {
		if page != pages[0] {
			t.Errorf("page %d differs from the first", i)
		}
	}
}
