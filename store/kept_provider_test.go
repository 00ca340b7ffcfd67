package store

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/pgtest"
)

// The provider's history has payouts, parent ids, a person's link, a duplicate,
// a payment that changed its reference, and attempts to send.
const providerConfig = clitest.Exports + `rails:
  upi:
    settles_within_days: 1
    send: {url: "${SEND_URL}", secret: MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=}
    sources:
      bank: {format: csv, files: "inbox/upi-bank-{date}*.csv", lists: payouts}
      psp: {format: csv, files: "inbox/upi-psp-{date}*.csv", columns: {provider_id: provider_id, parent_id: parent_id}}
`

func providerReport(p *clitest.Project, day int, rows ...string) {
	const header = "line_id,reference,type,amount,fee,currency,payout_id,provider_id,parent_id\n"
	p.Write(clitest.File("upi/psp", day), header+strings.Join(rows, "\n")+"\n")
}

func answering(t *testing.T, p *clitest.Project, status int) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
	t.Cleanup(server.Close)
	p.Env = []string{"SEND_URL=" + server.URL}
}

func writeProvider(t *testing.T, p *clitest.Project) {
	answering(t, p, http.StatusOK)
	p.Day(1).Pay("SOLD", "succeeded", "100.00").Pay("SENT", "failed", "200.00").Pay("REFUSED", "failed", "300.00").
		Pay("LINKED", "succeeded", "400.00").Pay("DRAFT", "pending", "500.00", "payment_id=moved").
		Pay("FIRST", "succeeded", "600.00", "order_id=basket").Pay("SECOND", "succeeded", "600.00", "order_id=basket")
	providerReport(p, 1, "t1,SOLD,debit,100.00,3.00,INR,po1,ch1,", "t2,SENT,debit,200.00,0,INR,po1,ch2,", "t3,REFUSED,debit,300.00,0,INR,po1,ch3,",
		"t4,GARBLED,debit,400.00,0,INR,po1,ch4,", "t6,FIRST,debit,600.00,0,INR,po1,ch6,", "t7,SECOND,debit,600.00,0,INR,po1,ch7,")
	p.Night(1)
	p.OK("mismatches", "resolve", p.Mismatches().Where("reference", "GARBLED")[0]["mismatch_id"], "--link", "LINKED", "--by", "ops")
	p.Day(2).Pay("FINAL", "succeeded", "500.00", "payment_id=moved", "idem_key=key-DRAFT", clitest.Created(1)).Line("upi/bank", "b1", "po1", "debit", "2197.00")
	providerReport(p, 2, "t5,FINAL,debit,500.00,0,INR,po2,ch5,")
	p.Night(2)
	p.OK("actions", "send", p.Actions().Where("reference", "SENT")[0]["action_id"])
	answering(t, p, http.StatusUnprocessableEntity)
	p.OK("actions", "send")
	p.Day(3)
	providerReport(p, 3)
	p.Night(3)
}

func carryOnProvider(t *testing.T, p *clitest.Project) {
	const brief = "reference kind state amount"
	answering(t, p, http.StatusOK)
	got(p.Actions().Brief(brief), nil).want(t, []string{
		"GARBLED reverse rejected 400.00", "REFUSED reverse refused 300.00", "SECOND reverse held 600.00", "SENT reverse done 200.00"})
	got(p.Actions().Where("reference", "SECOND").Brief("note"), nil).want(t, []string{"it repeats another payment"})
	if story := p.OK("explain", "REFUSED"); !strings.Contains(story, "HTTP 422") {
		t.Errorf("the attempt is not remembered:\n%s", story)
	}

	p.Day(4).Pay("SOLD", "refunded", "100.00", clitest.Created(1)).Line("upi/bank", "b2", "po2", "debit", "499.00")
	providerReport(p, 4, "t8,,refund,200.00,0,INR,,re1,ch2", "t9,,refund,100.00,0,INR,,re2,ch1")
	p.Night(4)
	p.Days(5, 6)
	providerReport(p, 5)
	providerReport(p, 6)
	p.Night(6)
	got(p.Actions().Brief(brief), nil).want(t, []string{
		"GARBLED reverse rejected 400.00", "REFUSED reverse refused 300.00", "SECOND reverse held 600.00", "SENT reverse settled 200.00"})
	got(p.Mismatches().Brief("reference finding at_stake"), nil).want(t, []string{
		"REFUSED action_refused 300.00", "REFUSED failed_but_debited 300.00", "SECOND duplicate_payment 600.00", "po2 payout_mismatch 1.00"})
	p.OK("audit", "verify")
}

// The live history has a place in a ledger database.
var liveConfig = "timezone: Asia/Kolkata\nledger: {database: \"${LEDGER_URL}\"}\nrails:\n" + clitest.Rail("upi", "settles_within_days: 1", "bank")

// liveLedger makes the same ledger for writing the store and for carrying on.
func liveLedger(t *testing.T, p *clitest.Project) (url string) {
	url = pgtest.URL(t)
	p.Env = []string{"LEDGER_URL=" + url}
	p.OK("ledger", "schema")
	pgtest.Exec(t, url, `INSERT INTO payments (payment_id, reference, client_id, idem_key, amount_minor, currency, status, created_at) VALUES
		('p1', 'SOLD', 1, 'k1', 10000, 'INR', 'succeeded', $1), ('p2', 'OWED', 1, 'k2', 20000, 'INR', 'failed', $1),
		('p3', 'LATE', 1, 'k3', 30000, 'INR', 'failed', $1)`, clitest.At(1, "12:00"))
	return url
}

func writeLive(t *testing.T, p *clitest.Project) {
	liveLedger(t, p)
	p.Day(1).Line("upi", "L1", "SOLD", "debit", "100.00").Line("upi", "L2", "OWED", "debit", "200.00").Line("upi", "L3", "LATE", "debit", "300.00")
	p.Night(1)
	p.Day(2)
	p.Night(2)
}

func carryOnLive(t *testing.T, p *clitest.Project) {
	pgtest.Exec(t, liveLedger(t, p), "UPDATE payments SET status = 'succeeded' WHERE payment_id = 'p3'")
	p.Day(3).Line("upi", "L4", "SOLD", "chargeback", "100.00")
	p.Night(3)
	got(p.Actions().Brief("reference kind state"), nil).want(t, []string{"LATE reverse held", "OWED reverse ready"})
	got(p.Mismatches().Brief("reference finding"), nil).want(t, []string{"LATE action_conflict", "SOLD unexpected_return"})
}
