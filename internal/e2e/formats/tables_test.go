package formats

import (
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

const stripe = "format: stripe\ncolumns: {reference: 'payment_metadata[order]'}"

// workbook saves comma-separated text as a spreadsheet does, with numbers as numbers.
func workbook(t *testing.T, text string) string {
	t.Helper()
	file := excelize.NewFile()
	defer file.Close()
	for row, line := range strings.Split(text, "\n") {
		for column, cell := range strings.Split(line, ",") {
			name, err := excelize.CoordinatesToCellName(column+1, row+1)
			must(t, err, file.SetCellDefault("Sheet1", name, cell))
		}
	}
	data, err := file.WriteToBuffer()
	must(t, err)
	return data.String()
}

func TestEachTableLeadsToTheRightActions(t *testing.T) {
	table := func(name string) string { return fixture(t, "tables/"+name) }
	type story struct{ payments, actions, mismatches []string }
	plain := story{
		[]string{"ORD-1 19.99 EUR pending", "ORD-2 40 EUR failed", "ORD-3 12.50 EUR succeeded", "ORD-4 8 EUR pending"},
		[]string{"complete ready ORD-1 19.99", "reverse ready ORD-2 40.00", "reverse ready ORD-3 12.50", "fail ready ORD-4 8.00"},
		[]string{"uncertain_debited ORD-1", "failed_but_debited ORD-2", "duplicate_debit ORD-3", "uncertain_not_debited ORD-4"},
	}
	// What is left of a debit after a partial refund is no whole debit, so a person decides.
	razorpay := story{[]string{"ORD-1 500 INR failed"}, []string{"reverse held ORD-1 400.00"}, []string{"failed_but_debited ORD-1"}}
	for name, c := range map[string]struct {
		settings, file string
		story
	}{
		"csv":  {"format: csv", table("plain.csv"), plain},
		"xlsx": {"format: csv", workbook(t, table("plain.csv")), plain},
		"bkash": {"format: csv\n" + table("bkash.yaml"), table("bkash.csv"), story{
			[]string{"ORD-1 125000 BDT failed", "ORD-2 75 BDT pending"},
			[]string{"reverse held ORD-1 124500.00"}, []string{"failed_but_debited ORD-1", "still_pending ORD-2"}}},
		"stripe": {stripe, table("stripe.csv"), story{
			[]string{"ORD-1 40 EUR failed", "ORD-2 1000 JPY pending"},
			[]string{"reverse held ORD-1 24.50", "complete ready ORD-2 1000"}, []string{"failed_but_debited ORD-1", "uncertain_debited ORD-2"}}},
		"adyen": {"format: adyen\naccount: Shop", strings.NewReplacer("2026-07", "2026-03", "CEST", "CET", "PDT", "PST").Replace(table("adyen.csv")), story{
			[]string{"ORD-1 40 EUR succeeded", "ORD-2 10 GBP failed"},
			[]string{"reverse ready ORD-2 10.00"}, []string{"unexpected_return ORD-1", "failed_but_debited ORD-2"}}},
		"paypal": {"format: paypal", table("paypal.csv"), story{
			[]string{"ORD-1 1000 JPY failed", "BILL-9 3 USD pending"},
			[]string{"reverse held ORD-1 800", "fail ready BILL-9 3.00"}, []string{"failed_but_debited ORD-1", "uncertain_not_debited BILL-9"}}},
		"razorpay":     {"format: razorpay", table("razorpay.csv"), razorpay},
		"razorpay API": {"format: razorpay", table("razorpay-api.csv"), razorpay},
		"mpesa": {"format: mpesa", table("mpesa.csv"), story{
			[]string{"ORD-1 1500 KES failed", "RECHARGE 80 KES pending"},
			[]string{"fail ready RECHARGE 80.00"}, []string{"uncertain_not_debited RECHARGE"}}},
		"npci-upi": {"format: npci-upi", table("npci-upi.csv"), story{
			[]string{"606100000001 500 INR pending", "606100000002 120.50 INR pending", "606100000003 99 INR pending"},
			[]string{"complete ready 606100000001 500.00", "fail ready 606100000003 99.00"},
			[]string{"uncertain_debited 606100000001", "still_pending 606100000002", "uncertain_not_debited 606100000003"}}},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, 0, "psp:"+c.settings)
			j.pay(2, c.payments...)
			j.deliver("psp", 2, c.file)
			j.run(2, 0)
			j.wantActions(c.actions...)
			j.wantMismatches(c.mismatches...)
		})
	}
}

func TestARefundFindsItsPaymentByProviderIDDaysLater(t *testing.T) {
	for name, c := range map[string]struct{ settings, file, payment, sale, refund string }{
		"stripe":   {stripe, "stripe.csv", "ORD-1 40 EUR", "txn_a", "txn_c"},
		"razorpay": {"format: razorpay", "razorpay-api.csv", "ORD-1 500 INR", "pay_a", "rfnd_a"},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, 1, "psp:"+c.settings)
			header, rows, _ := strings.Cut(fixture(t, "tables/"+c.file), "\n")
			files := map[int]string{}
			for row := range strings.Lines(rows) {
				if strings.HasPrefix(row, c.sale) {
					files[2] = row
				} else if strings.HasPrefix(row, c.refund) {
					files[7] = row
				}
			}
			j.pay(2, c.payment+" succeeded")
			for day := 2; day <= 7; day++ {
				j.deliver("psp", day, header+"\n"+files[day])
				j.run(day, 0)
			}
			j.wantMismatches("unexpected_return ORD-1")
			j.wantActions()
		})
	}
}

func TestATableOfAnotherAccountStopsTheRail(t *testing.T) {
	j := newJob(t, 0, "psp: format: adyen\naccount: Outlet")
	j.pay(2, "ORD-9 5 EUR pending")
	j.deliver("psp", 2, fixture(t, "tables/adyen.csv"))
	j.run(2, 3)
	j.wantActions()
}

func TestReferencesWithNumbersLikeCardsStayApart(t *testing.T) {
	const first, second, card = "Order 4111111111111111", "Order 4111111111031111", "5555555555554444"
	j := newJob(t, 0, "psp: format: csv")
	j.Write("payments-2026-03-02.csv", paymentsHeader+"p1,"+first+",5,EUR,pending,2026-03-02 09:00\np2,"+second+",5,EUR,pending,2026-03-02 09:00\n")
	j.deliver("psp", 2, "line_id,reference,amount,currency\nL1,"+first+",5,EUR\nL2,my card is "+card+",7,EUR\n")
	output := j.run(2, 0).Output()
	j.wantMismatches("uncertain_debited "+first, "uncertain_not_debited "+second, "unreferenced_line")
	if strings.Contains(output+j.Read("reconcile.db")+j.Read("reports/2026-03-02/mismatches.csv"), card) {
		t.Error("the card number was kept")
	}
}
