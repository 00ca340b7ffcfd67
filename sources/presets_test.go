package sources_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reconcile/reconcile"
	"reconcile/sources"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "testdata", "tables", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestPresets(t *testing.T) {
	for file, c := range map[string]struct{ settings, want string }{
		"stripe.csv": {"format: stripe\ncolumns: {reference: 'payment_metadata[order]'}", `
txn_a ORD-1 debit in 40.00 EUR fee=85 net=39.15 EUR of=pi_a payout=po_1 as=TR77 03-02T09:00
txn_b ORD-2 debit in 1000 JPY net=5.90 EUR of=pi_b payout=po_1 as=TR77 03-02T09:30
txn_c refund out 15.50 EUR net=-15.50 EUR of=pi_a payout=po_1 as=TR77 03-02T10:00
txn_d fee out 2.00 EUR net=-2.00 EUR payout=po_1 as=TR77 03-02T11:00`},
		"adyen.csv": {"format: adyen\naccount: Shop", `
Settled:P1:M1 ORD-1 debit in 40.00 EUR fee=30 net=39.70 EUR of=P1 payout=12 07-02T10:00
Settled:P2:M2 ORD-2 debit in 10.00 GBP net=11.50 EUR of=P2 payout=12 07-02T19:00
Refunded:P1:M3 ORD-1 refund out 15.50 EUR net=-15.50 EUR of=P1 payout=12 07-02T11:00
fee out 0.70 EUR net=-0.70 EUR payout=12 07-02T23:00
payout out 35.00 EUR net=-35.00 EUR payout=12 as=TX501XT 07-02T23:00`},
		"paypal.csv": {"format: paypal", `
A1 ORD-1 debit in 1000 JPY fee=76 of=A1 03-02T09:00
A2 refund out 200 JPY fee=-7 of=A1 03-02T10:00
A3 ORD-1 other in 4.80 USD of=A1 03-02T11:00
A4 BILL-9 other out 3.00 USD 03-02T12:00`},
		"razorpay.csv": {"format: razorpay", `
pay_a ORD-1 debit in 500.00 INR fee=1180 net=488.20 INR of=order_a payout=setl_1 as=UTR9 03-02T10:00
rfnd_a refund out 100.00 INR net=-100.00 INR of=order_a payout=setl_1 as=UTR9 03-02T11:00
adj_a other out 5.00 INR net=-5.00 INR payout=setl_1 as=UTR9 03-02T12:00`},
		"razorpay-api.csv": {"format: razorpay", `
pay_a ORD-1 debit in 500.00 INR fee=1180 net=488.20 INR of=pay_a payout=setl_1 as=UTR9 03-02T10:00
rfnd_a refund out 100.00 INR net=-100.00 INR of=pay_a payout=setl_1 as=UTR9 03-02T11:00`},
		"mpesa.csv": {"format: mpesa", `
RC3 reversal out 1500.00 KES of=RC1 03-02T12:00
RC2 RECHARGE debit in 80.00 KES declined of=RC2 03-02T11:00
RC1:fee ORD-1 fee out 8.25 KES 03-02T10:00
RC1 ORD-1 debit in 1500.00 KES of=RC1 03-02T10:00`},
		"npci-upi.csv": {"format: npci-upi", `
UPI1 606100000001 debit in 500.00 INR 03-02T10:00
UPI2 606100000002 debit in 120.50 INR pending 03-02T11:00
UPI3 606100000003 debit in 99.00 INR declined 03-02T12:00`},
		"bkash.csv": {fixture(t, "bkash.yaml"), `
BK1 ORD-1 debit in 125000.00 BDT fee=187500 03-02T10:00
BK2 ORD-1 refund out 500.00 BDT 03-02T11:00
BK3 ORD-2 debit in 75.00 BDT pending 03-02T12:00`},
	} {
		t.Run(file, func(t *testing.T) { wantLines(t, c.settings, fixture(t, file), c.want[1:]) })
	}
	wantLines(t, "format: npci-upi", "HT,1,2,3,4,5,6,7,8\nTX,,U1,6061,00,030226,153000,100,,x\nFT\n", "U1 6061 debit in 1.00 INR 03-02T10:00")
	wantLines(t, "format: npci-upi", "HT,ACQ,020326\nFT,0\n", "")
}

func TestPresetFilesThatWereEdited(t *testing.T) {
	data := fixture(t, "adyen.csv")
	lines, err := readAll(t, sources.Lines, "format: adyen", strings.Replace(data, "Modification Reference", "Notes", 1))
	if err != nil || len(lines) != 5 || lines[2].ID != "" {
		t.Errorf("with part of the id gone: %v, %v", lines, err)
	}
	if lines, err = readAll(t, sources.Lines, "format: adyen", data+"Total,,,,,,,,15.5,50,,,,,,,,\n"); err != nil || len(lines) != 5 {
		t.Errorf("with a Total row: %v, %v", lines, err)
	}
}

func TestFailedTotalsComeAfterEveryLine(t *testing.T) {
	for _, c := range []struct {
		format, old, new string
		lines            int
	}{
		{"adyen", "EUR,35,", "EUR,36,", 5}, {"paypal", `"CR",480`, `"CR",481`, 4},
		{"paypal", `"SC",4`, `"SC",5`, 4}, {"npci-upi", "FT,3\n", "", 3},
	} {
		lines, err := readAll(t, sources.Lines, "format: "+c.format, strings.Replace(fixture(t, c.format+".csv"), c.old, c.new, 1))
		if _, ok := errors.AsType[*reconcile.TotalsError](err); !ok || len(lines) != c.lines {
			t.Errorf("%s with %q: %d lines, %v", c.format, c.new, len(lines), err)
		}
	}
}

func TestFileWithControlsCannotBeCutAmongItsLines(t *testing.T) {
	for format, last := range map[string]string{"adyen": ",,,,,,12\n", "paypal": `"SF","USD"`, "npci-upi": "FT"} {
		data := fixture(t, format+".csv")
		for size := range strings.LastIndex(data, last) {
			lines, err := readAll(t, sources.Lines, "format: "+format, data[:size])
			if err == nil && (format != "adyen" || len(lines) > 0) { // Adyen's header alone is an empty day
				t.Errorf("%s passed when cut to %q", format, data[:size])
			}
		}
	}
}

func TestStripeWithoutAReferenceIsReadButNotMatchable(t *testing.T) {
	lines, err := readAll(t, sources.Lines, "format: stripe", fixture(t, "stripe.csv"))
	if err != nil || len(lines) != 4 || lines[0].Reference != "" {
		t.Errorf("got %v, %v", lines, err)
	}
	wantError(t, sources.Settings{Format: "stripe"}.CheckMatchable(), "columns")
	if err := (sources.Settings{Format: "adyen"}).CheckMatchable(); err != nil {
		t.Error(err)
	}
}

func FuzzTables(f *testing.F) {
	formats := []string{"csv", "stripe", "adyen", "paypal", "razorpay", "mpesa", "npci-upi"}
	var readers []reconcile.Reader[reconcile.Line]
	for i, format := range formats {
		readers = append(readers, readerOf(f, sources.Lines, "format: "+format))
		if i > 0 {
			f.Add(uint8(i), fixture(f, format+".csv"))
		}
	}
	f.Add(uint8(0), clean)
	f.Fuzz(func(t *testing.T, format uint8, data string) {
		sources.Suggest(inputOf(data), sources.Settings{})
		_, err := readers[int(format)%len(readers)](inputOf(data), func(l *reconcile.Line) error {
			if l.Amount.Minor < 0 || l.Amount.Minor > reconcile.MaxMinor || l.Amount.Currency == 0 || l.Type == 0 ||
				l.Type.MovesShoppersMoney() && l.Type.IsReturn() != (l.Direction == reconcile.Out) ||
				max(len(l.ID), len(l.Reference)) > reconcile.MaxIdentifier {
				t.Errorf("emitted %+v", l)
			}
			return nil
		})
		if _, ok := errors.AsType[*reconcile.InputError](err); err != nil && !ok {
			t.Errorf("%v is no InputError", err)
		}
	})
}
