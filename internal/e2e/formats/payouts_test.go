package formats

import (
	"fmt"
	"strings"
	"testing"
)

// provider writes the report of one batch: a sale of 100 on reference R<batch>,
// less a fee of 3, a refund of 20 and a charge of 2. So 75 euros are paid out.
type provider struct {
	settings, header string
	rows             string // a format of the batch's number and the day
	payout           string // a format of the batch's number: how the bank shows it
}

var providers = map[string]provider{
	"csv": {"format: csv", "line_id,reference,type,amount,fee,currency,payout_id\n",
		"s%[1]d,R%[1]d,debit,100,3,EUR,B%[1]d\nr%[1]d,R%[1]d,refund,20,0,EUR,B%[1]d\nf%[1]d,,fee,2,0,EUR,B%[1]d\n%.0[2]s", "B%d"},
	"stripe": {stripe, "balance_transaction_id,currency,gross,fee,net,reporting_category,payment_intent_id,payment_metadata[order],automatic_payout_id,trace_id\n",
		"s%[1]d,eur,100,3,97,charge,pi%[1]d,R%[1]d,B%[1]d,TR%[1]d\nr%[1]d,eur,-20,0,-20,refund,pi%[1]d,,B%[1]d,TR%[1]d\nf%[1]d,eur,-2,0,-2,fee,,,B%[1]d,TR%[1]d\n%.0[2]s", "TR%d"},
	"adyen": {"format: adyen", "Psp Reference,Merchant Reference,Creation Date,Type,Modification Reference,Gross Currency,Gross Debit (GC),Gross Credit (GC)," +
		"Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),Batch Number\n",
		"P%[1]d,R%[1]d,%[2]s,Settled,M1,EUR,,100,EUR,,97,3,B%[1]d\nP%[1]d,R%[1]d,%[2]s,Refunded,M2,EUR,20,,EUR,20,,,B%[1]d\n" +
			",,%[2]s,Fee,Transaction Fees,,,,EUR,2,,,B%[1]d\n,,%[2]s,MerchantPayout,TX%[1]dXT batch %[1]d,,,,EUR,75,,,B%[1]d\n", "TX%dXT"},
}

// payoutJob has a window of one day, and starts on 1 March with nothing.
type payoutJob struct {
	job
	provider
	statement statementWriter
	balance   int
}

func (j *payoutJob) batch(number int) string {
	return fmt.Sprintf(j.rows, number, j.date(2)+" 12:00:00")
}
func (j *payoutJob) paid(number, euros int) credit {
	return credit{fmt.Sprintf(j.payout, number), euros, "N"}
}

// night delivers the provider's rows and the bank's credits, and runs the day.
func (j *payoutJob) night(day int, rows string, credits ...credit) {
	j.t.Helper()
	j.deliver("psp", day, j.header+rows)
	j.deliver("bank", day, j.statement(day, j.balance, credits...))
	j.balance = closing(j.balance, credits)
	j.run(day, 0)
}

func eachProvider(t *testing.T, test func(*payoutJob)) {
	t.Parallel()
	for name, bank := range map[string]string{"csv": "mt940", "stripe": "camt", "adyen": "mt940"} {
		t.Run(name, func(t *testing.T) {
			p := providers[name]
			j := &payoutJob{job: newJob(t, 1, "psp:"+p.settings, "bank: lists: payouts\nformat: "+bank), provider: p, statement: bankFormats[bank]}
			j.night(1, "")
			j.sold(2, 1)
			test(j)
		})
	}
}

// sold writes the ledger's side of some batches.
func (j *payoutJob) sold(day int, numbers ...int) {
	text := strings.Replace(paymentsHeader, "\n", ",refunded_amount\n", 1)
	for _, number := range numbers {
		text += fmt.Sprintf("p%d,R%[1]d,100,EUR,succeeded,%sT09:00:00Z,20\n", number, j.date(day))
	}
	j.Write("payments-"+j.date(day)+".csv", text)
}

func TestEqualPayoutsMatchByReference(t *testing.T) {
	eachProvider(t, func(j *payoutJob) {
		j.sold(2, 1, 2)
		j.night(2, j.batch(1)+j.batch(2))
		j.night(3, "", j.paid(1, 75), j.paid(2, 75))
		j.night(4, "")
		j.wantMismatches()
		j.wantActions()
	})
}

func TestAPayoutMatchesByItsAmountIfThatIsUnique(t *testing.T) {
	eachProvider(t, func(j *payoutJob) {
		j.night(2, j.batch(1))
		j.night(3, "", credit{"NOTPROVIDED", 75, "N"})
		j.night(4, "")
		j.wantMismatches()

		j.sold(7, 2, 3)
		j.night(5, "")
		j.night(6, "")
		j.night(7, j.batch(2)+j.batch(3))
		j.night(8, "", credit{"X", 75, "N"})
		j.night(9, "")
		j.wantMismatches("payout_missing B2", "payout_missing B3", "unknown_payout X")
	})
}

func TestAMissingPayoutIsReportedUntilItComes(t *testing.T) {
	eachProvider(t, func(j *payoutJob) {
		j.night(2, j.batch(1))
		j.wantMismatches()
		j.night(3, "")
		j.wantMismatches("payout_missing B1")
		j.night(4, "", j.paid(1, 75))
		j.wantMismatches()
	})
}

func TestAShortPayoutAndAnUnknownOne(t *testing.T) {
	eachProvider(t, func(j *payoutJob) {
		j.night(2, j.batch(1))
		j.night(3, "", j.paid(1, 70), credit{"X", 33, "N"})
		j.night(4, "")
		j.same("mismatches", j.reported("finding reference our_amount their_amount"), []string{"payout_mismatch B1 75.00 70.00", "unknown_payout X 33.00"})
		j.night(5, "", j.paid(1, 5))
		j.wantMismatches("unknown_payout X")
		j.wantActions()
	})
}

func TestOverlappingFilesCountABatchAndItsCreditOnce(t *testing.T) {
	eachProvider(t, func(j *payoutJob) {
		j.night(2, j.batch(1))
		j.sold(3, 2)
		j.night(3, j.batch(1)+j.batch(2), j.paid(1, 75))
		j.Write("bank-"+j.date(4)+".again", j.statement(3, 0, j.paid(1, 75))+"\n")
		j.night(4, j.batch(2), j.paid(2, 75))
		j.night(5, "")
		j.wantMismatches()
	})
}

func TestReplacedFilesMendAPayout(t *testing.T) {
	eachProvider(t, func(j *payoutJob) {
		wrong := strings.NewReplacer("fee,2,", "fee,9,", "-2,0,-2", "-9,0,-9", "EUR,2,", "EUR,9,", "EUR,75,", "EUR,68,")
		j.night(2, wrong.Replace(j.batch(1)))
		j.night(3, "", j.paid(1, 60))
		j.same("mismatches", j.reported("finding our_amount their_amount"), []string{"payout_mismatch 68.00 60.00"})
		j.deliver("psp", 2, j.header+j.batch(1)+"\n")
		j.run(3, 0)
		j.same("mismatches", j.reported("finding our_amount their_amount"), []string{"payout_mismatch 75.00 60.00"})
		j.deliver("bank", 3, j.statement(3, 0, j.paid(1, 75))+"\n")
		j.run(3, 0)
		j.wantMismatches()
	})
}

// With no line ids and no times, only the batch tells one charge from another.
func TestChargesWithNoIDsBelongToTheirBatch(t *testing.T) {
	p := provider{"format: csv", "reference,type,amount,fee,currency,payout_id\n",
		"R%[1]d,debit,100,3,EUR,B%[1]d\nR%[1]d,refund,20,0,EUR,B%[1]d\n,fee,2,0,EUR,B%[1]d\n%.0[2]s", "B%d"}
	j := &payoutJob{job: newJob(t, 1, "psp:"+p.settings, "bank: lists: payouts\nformat: camt"), provider: p, statement: camt053}
	j.sold(2, 1, 2)
	j.Write("psp-"+j.date(2)+".second", j.header+j.batch(2))
	j.night(2, j.batch(1), j.paid(1, 75), j.paid(2, 75))
	j.wantMismatches()
	j.night(3, j.batch(1))
	j.wantMismatches()
}
