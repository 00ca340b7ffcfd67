package bai2

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"reconcile/sources/internal/statement"
	"reconcile/sources/internal/statement/statementtest"
)

var format = statementtest.Format{Read: Read, Fixture: "day.bai2", Write: func(out io.Writer, d statementtest.Day) {
	fmt.Fprintf(out, "01,BANK,SHOP,260331,0600,%s,,,2/\n02,SHOP,BANK,1,2603%02d,,EUR,2/\n03,%s,,010,%d,,,015,%d,,/\n",
		d.Serial, d.Day, d.Account, d.Opening, d.Closing())
	total := d.Opening + d.Closing()
	for i := range d.Count {
		reference, minor := d.Entry(i)
		amount, code := statementtest.Signed(minor, "", "142", "451")
		fmt.Fprintf(out, "16,%s,%s,Z,%s,%s,An order/\n", code, amount, d.Serial, reference)
		total += max(minor, -minor)
	}
	fmt.Fprintf(out, "49,%d,%d/\n98,%[1]d,1,%[3]d/\n99,%[1]d,1,%[4]d/\n", total, d.Count+2, d.Count+4, d.Count+6)
}}

var plain statement.Options

func TestConformance(t *testing.T) { format.Conform(t) }
func BenchmarkRead(b *testing.B)   { format.Benchmark(b) }
func FuzzRead(f *testing.F) {
	format.Fuzz(f, strings.ReplaceAll(around("16,142,1,,,,OBI=A-1/\n88,x/"), "\n", " "))
}

const opening = "01,BANK,SHOP,260303,0600,1,,,2/\n02,SHOP,BANK,1,260302,,,2/\n03,111,/\n"

// around puts details in a file whose trailers state nothing.
func around(details string) string { return opening + details + "\n49,,/\n98,,,/\n99,,,/\n" }

func TestTypeCodes(t *testing.T) {
	for code, want := range map[string]string{
		"165": "debit settled in", "930": "debit settled in", "252": "reinstated settled in", "354": "other settled in",
		"495": "refund settled out", "970": "refund settled out", "557": "chargeback settled out", "661": "fee settled out",
	} {
		format.Text(around("16,"+code+",100,,,,/"), plain).Want(t, want+" 1.00 USD")
	}
	format.Text(around("16,890,,,,,Closed on Monday/\n16,721,100,,,,/"), plain).Want(t)
	format.Text(strings.Replace(around("16,142,100/"), "111,", "111,JPY", 1), plain).Want(t, "debit settled in 100 JPY")
}

func TestReferences(t *testing.T) {
	for rest, want := range map[string]string{
		",B,A/1/2026,text":                          "A/1/2026",
		"V,260302/\n88,1200,B,A-1/":                 "A-1",
		",B,000000,Wire\n88,TRID:T-9\n88,EREF: A-1": "A-1",
		",B,,OBI=A-1 BBI=NONE/":                     "A-1",
		",B,,OBI: for the goods/":                   "",
		",B,,PREREF:A-1/":                           "",
		",B,,EREF: \n88,NAME: X":                    "",
		",B,NONREF,Paid 12/16,50 and 3/88,7/":       "",
		",B,,Wrapped with\nno code EREF:A-1/":       "A-1",
	} {
		format.Text(around("16,142,100,"+rest), plain).Want(t, strings.TrimSpace(want+" debit settled in 1.00 USD"))
	}
	full := "16,142,100,,B,THEIRS," + strings.Repeat("x", 53) + " ORD-1"
	format.Text(around(full+"\n88,23/\n16,142,100,,B,,ORD-4/\n88,5 High Street/\n16,142,100,,B,THEIRS,Rent/"), statementtest.Pattern(`ORD-\d+`)).
		Want(t, "ORD-123 debit settled in 1.00 USD", "ORD-4 debit settled in 1.00 USD", "other settled in 1.00 USD")
}

func TestRecordsOnOneLine(t *testing.T) {
	day := statementtest.Day{Account: "111", Day: 2, Count: 5000, Entry: func(i int) (string, int64) { return fmt.Sprint("A-", i), 100 }}
	for _, text := range []string{format.File(day), strings.Replace(format.Sample(t), "transfer\n88,EREF: ORD-1002", "transfer/\n88,EREF: ORD-1002/", 1)} {
		for _, between := range []string{"", "   "} {
			format.Text(strings.ReplaceAll(text, "\n", between), plain).Want(t, format.Text(text, plain).Told()...)
		}
	}
}

func TestOnlyFinalDataIsSettled(t *testing.T) {
	text := format.Sample(t)
	final := format.Text(text, plain)
	as := func(status, modifier string) statementtest.Result {
		return format.Text(strings.Replace(text, "1,260302,2400,EUR,2/", status+",260302,2400,EUR,"+modifier+"/", 1), plain)
	}
	for _, c := range [][3]string{{"1", "1", "pending"}, {"1", "3", "pending"}, {"3", "2", "pending"}, {"4", "2", "declined"}} {
		r := as(c[0], c[1])
		r.Want(t, strings.Split(strings.ReplaceAll(strings.Join(final.Told(), "\n"), "settled", c[2]), "\n")...)
		if !slices.Equal(r.IDs(), []string{""}) || len(r.Proof.Statements) > 0 {
			t.Errorf("%v has the ids %q and the statements %v", c, r.IDs(), r.Proof.Statements)
		}
	}
	if sameDay := as("1", "4"); !slices.Equal(sameDay.IDs(), final.IDs()) {
		t.Errorf("final same-day data has the ids %q, not %q", sameDay.IDs(), final.IDs())
	}
	as("2", "2").WantRefusal(t, "deletes data")
	as("5", "2").WantRefusal(t, "group status")
	as("1", "5").WantRefusal(t, "modifier")
}

func TestTrailers(t *testing.T) {
	for _, c := range [][3]string{
		{"16,698,320", "16,698,321", "row 13: control total of the account: the file states 251320, but its rows come to 251321"},
		{"49,251320,11", "49,251320,12", "number of records of the account"},
		{"98,251320,1,", "98,251320,2,", "number of accounts of the group"},
		{"99,251320,1,", "99,251320,2,", "number of groups of the file"},
		{"99,251320", "99,1", "control total of the file"},
	} {
		format.Text(strings.Replace(format.Sample(t), c[0], c[1], 1), plain).WantTotalsError(t, 7, c[2])
	}
	if err := format.Text(strings.Replace(format.Sample(t), "98,251320,1,", "98,251320,", 1), plain).Err; err != nil {
		t.Errorf("a group trailer with no number of accounts: %v", err)
	}
}

func TestRefusals(t *testing.T) {
	for text, words := range map[string]string{
		around("16,142,1.00,,,,/"):     "row 4, column record 16: the amount \"1.00\" has a decimal point",
		around("16,142,1x,,,,/"):       "is not an amount",
		around("16,142,-100,,,,/"):     "minus sign",
		around("16,142,,,,,/"):         "needs an amount",
		around("16,14,100,,,,/"):       "not a type code",
		around("16,850,100,,,,/"):      "neither a credit nor a debit",
		around("16,142,100,B-1,,/"):    "funds type",
		around("03,222,/"):             "where a detail (16) or the account trailer (49) belongs",
		around("16,142,100/") + "junk": "which is no record",
		opening + "16,142,100/\n":      "cut off",
	} {
		format.Text(text, plain).WantRefusal(t, words)
	}
	format.WantQuickRefusal(t, opening, "x/", plain)
	format.WantQuickRefusal(t, opening, "88,\n", plain)
}
