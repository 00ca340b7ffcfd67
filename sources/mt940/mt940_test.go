package mt940

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"reconcile/sources/internal/statement"
	"reconcile/sources/internal/statement/statementtest"
)

var format = statementtest.Format{Read: Read, Fixture: "day.mt940", Write: func(out io.Writer, d statementtest.Day) {
	amount, mark := statementtest.Signed(d.Opening, ",", "C", "D")
	fmt.Fprintf(out, ":20:%s\n:25:%s\n:28C:%[1]s\n:60F:%[3]s2603%02dEUR%s\n", d.Serial, d.Account, mark, d.Day, amount)
	for i := range d.Count {
		reference, minor := d.Entry(i)
		amount, mark := statementtest.Signed(minor, ",", "C", "D")
		fmt.Fprintf(out, ":61:2603%02d%sR%sNTRFNONREF//%s\n:86:166?00GUTSCHRIFT?20EREF+%s?21SVWZ+An order\n?32Shopper\n",
			d.Day, mark, amount, d.Serial, cmp.Or(reference, "NOTPROVIDED"))
	}
	amount, mark = statementtest.Signed(d.Closing(), ",", "C", "D")
	fmt.Fprintf(out, ":62F:%s2603%02dEUR%s\n-\n", mark, d.Day, amount)
}}

var plain statement.Options

func TestConformance(t *testing.T) { format.Conform(t) }
func BenchmarkRead(b *testing.B)   { format.Benchmark(b) }
func FuzzRead(f *testing.F) {
	format.Fuzz(f, around("C10,", "2603020302C10,NTRFEREF\n:86:/EREF/A-1//ORDP/NAME/X/REMI/STRD/CUR/7/RTRN/MD06"))
}

const opening = ":20:S\n:25:111\n:28C:1\n:60F:C260301EUR0,\n"

// around puts an entry in a statement that closes at, say, "C10,".
func around(closing, entry string) string {
	return opening + ":61:" + entry + "\n:62F:" + closing[:1] + "260302EUR" + closing[1:] + "\n"
}

func TestMarksAndTypes(t *testing.T) {
	for entry, want := range map[string]string{
		"260302C10,NTRFA-1//B":                     "A-1 debit settled in",
		"260302CR000000010,00S103A-1":              "A-1 debit settled in",
		"260302    CD10.00NTRF":                    "debit settled in",
		"2603020302CR\n10,NTRFA-1":                 "A-1 debit settled in",
		"260302C10,00 NTRFA-1":                     "A-1 debit settled in",
		"260302RDR10,NTRFA-1":                      "A-1 reinstated settled in",
		"260302C10,NRTIA-1":                        "A-1 reinstated settled in",
		"260302C10,FINTNONREF":                     "other settled in",
		"260302RD10,NCHGNONREF":                    "fee settled in",
		"260302DD10,NTRFA-1":                       "A-1 refund settled out",
		"260302RC10,NTRFA-1":                       "A-1 reversal settled out",
		"260302D10,NRTI\n:86:109?20EREF+A-1":       "A-1 chargeback settled out",
		"260302D10,NTRF\n:86:/RTRN/AC04/EREF/A-1/": "A-1 reversal settled out",
	} {
		closing := "C10,"
		if strings.HasSuffix(want, "out") {
			closing = "D10,"
		}
		format.Text(around(closing, entry), plain).Want(t, want+" 10.00 EUR")
	}
}

func TestReferences(t *testing.T) {
	for rest, want := range map[string]string{
		"NONREF\n:86:166?20EREF+0123456789012345678901?2123456?22SVWZ+x":                "012345678901234567890123456",
		"NONREF\n:86:166?20EREF+A-\n1?2\n1MREF+M?22CRED+C":                              "A-1",
		"NONREF\n:86:166?29SVWZ+x ERE?30BANK?60F+A-1":                                   "A-1",
		"NONREF\n:86:166?20EREF+A-1?21Words that follow with no?22keyword of their own": "A-1",
		"NONREF\n:86:166?20SVWZ+Order EREF: A-1 IBAN: X":                                "A-1",
		"NONREF\n:86:020~20EREF+A-1~21SVWZ+Paid?":                                       "A-1",
		"NONREF\n:86:EREF+A-1 SVWZ+x":                                                   "A-1",
		"B-2\n:86:166?20EREF+NOTPROV\nIDED?21Order":                                     "",
		"B-2\n:86:191?20KREF+B-2":                                                       "",
		"EREF\n:86:/EREF/A/1/20\n26//CNTP/X/Y///REMI/USTD//z/":                          "A/1/2026",
		"EREF\n:86:/ORDP/EREF/A-1/NAME/X":                                               "A-1",
		"EREF\n:86:/NAME/X/ER\nEF/A 12\n:20:15/REMI/x":                                  "A 12:20:15",
		"EREF\n:86:/NAME/X/EREF/A\n-1":                                                  "A-1",
		"NONREF\n:86:/EREF/NOTPROVIDED//REMI/STRD/ISO/RF18000007/":                      "RF18000007",
		"PREF\n:86:/PREF/BATCH-1/":                                                      "",
		"NL02TEST0123456789\n:86:Order A-1":                                             "",
		"\n:86:/NAME/" + strings.Repeat("x", 51) + "/EREF/A \n1":                        "A 1",
		"0000000000":               "",
		"B\xfccher\n:86:M\xfcller": "",
	} {
		format.Text(around("C1,", "260302C1,NTRF"+rest), plain).Want(t, strings.TrimSpace(want+" debit settled in 1.00 EUR"))
	}
}

func TestPatternSearchesFreeText(t *testing.T) {
	full := strings.Repeat("x", 59) + " ORD-1"
	for text, want := range map[string]string{
		"Paid ORD-12\n34 High Street":                    "ORD-12 debit",
		full + "\n234 thanks":                            "ORD-1234 debit",
		"166?20SVWZ+Paid for the ORD-12345?2167 thanks":  "ORD-1234567 debit",
		"166?20EREF+THEIRS?21SVWZ+ORD-12?2234 High Road": "ORD-12 debit",
		"166?20EREF+THEIRS?21SVWZ+Rent":                  "other",
	} {
		format.Text(around("C1,", "260302C1,NTRF\n:86:"+text), statementtest.Pattern(`ORD-\d+`)).Want(t, want+" settled in 1.00 EUR")
	}
}

func TestBookingDates(t *testing.T) {
	zone := time.FixedZone("", 5*3600)
	for dates, want := range map[string]string{
		"260302": "2026-03-02", "2601011231": "2025-12-31", "2512310102": "2026-01-02",
		"260230": "2026-02-28", "2402300301": "2024-03-01", "2603020000": "2026-03-02",
	} {
		r := format.Text(around("C1,", dates+"C1,NTRF"), statement.Options{Zone: zone})
		if r.Err != nil || r.Lines[0].OccurredAt.In(zone).Format(time.DateTime) != want+" 00:00:00" {
			t.Errorf("%s: got %v, want %s", dates, r, want)
		}
	}
}

func TestOneDayInSeveralFiles(t *testing.T) {
	day := statementtest.Day{Account: "111", Day: 2, Serial: "1", Count: 1, Entry: func(int) (string, int64) { return "A-1", 100 }}
	later := day
	later.Opening = day.Closing()
	morning, evening := format.Text(format.File(day), plain), format.Text(format.File(later), plain)
	if slices.Equal(morning.IDs(), evening.IDs()) {
		t.Error("a day's second statement repeats the first one's id")
	}
	twoDays := format.Text(around("C2,", "260301C1,NTRFB-2\n:61:260302C1,NTRFA-1"), plain)
	if !slices.Contains(twoDays.IDs(), evening.IDs()[0]) {
		t.Errorf("a longer export names the line %q, not %q", twoDays.IDs(), evening.IDs())
	}
}

func TestPages(t *testing.T) {
	text := format.Sample(t)
	shifted := strings.NewReplacer(":60M:C260302EUR1077", ":60M:C260302EUR1078", "1086,80", "1087,80").Replace(text)
	format.Text(shifted, plain).WantTotalsError(t, 7, "opening balance of the page")

	second := strings.LastIndex(text, ":20:")
	format.Text(text[:second], plain).WantTotalsError(t, 3, "more pages follow")
	message := func(page string) statementtest.Result {
		return format.Text("\x01{1:F01TESTDEFFAXXX0000000000}{2:O940TESTDEFFXXXXN}{4:"+strings.TrimSpace(page)+"}{5:}\x03\x1a", plain)
	}
	one, two := message(text[:second]), message(text[second:])
	if one.Err != nil || two.Err != nil || one.Proof.Statements[0].Closing != two.Proof.Statements[0].Opening {
		t.Errorf("as files of their own, the pages read %v and %v", one, two)
	}
}

func TestRefusals(t *testing.T) {
	format.Text(around("C11,", "260302C10,NTRF"), plain).
		WantTotalsError(t, 1, "row 6: closing balance: the file states 11.00 EUR, but its rows come to 10.00 EUR")
	for text, words := range map[string]string{
		around("C1,", "261302C1,NTRF"):                    `row 5, column :61:: "261302C1,NTRF" does not start with a date`,
		around("C1,", "260302X1,NTRF"):                    "has no mark",
		around("C1,", "260302C1,005NTRF"):                 "more than the 2 decimals",
		around("C1,", "260302C1.000,00NTRF"):              "is not an amount",
		around("C1,", "260302C-1,NTRF"):                   "does not start with an amount",
		around("C1,x", "260302C1,NTRF"):                   "is not an amount",
		opening + ":61:260302C1,NTRF\n" + opening:         "has no closing balance",
		around("C1,", "260302C1,NTRF") + ":20:S\n":        "cut off",
		":20:S\n:25:111\n:34F:EUR0,\n:61:260302C1,NTRF\n": "MT942",
		":25:111\n:60F:C260301XXY0,\n":                    "ISO 4217",
	} {
		format.Text(text, plain).WantRefusal(t, words)
	}
	format.WantQuickRefusal(t, opening, "x", plain)
	format.WantQuickRefusal(t, opening+":61:260302C1,NTRF\n", ":86:text\n", plain)
}
