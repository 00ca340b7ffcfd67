package sources_test

import (
	"errors"
	"strings"
	"testing"

	"reconcile/reconcile"
	"reconcile/sources"
)

const (
	cleanHeader = "line_id,reference,type,amount,currency,occurred_at\n"
	cleanRows   = "L1,007,debit,1234.50,INR,2026-03-13T10:00:00+05:30\nL2,B-2,refund,19.99,INR,2026-03-04T23:30:00+05:30\n"
	clean       = cleanHeader + cleanRows
	cleanLines  = "L1 007 debit in 1234.50 INR 03-13T04:30\nL2 B-2 refund out 19.99 INR 03-04T18:00"
)

func changed(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func TestOrdinaryVariationsReadAsTheCleanFile(t *testing.T) {
	for name, data := range map[string]string{
		"clean": clean, "byte-order mark": "\ufeff" + clean, "no last newline": strings.TrimSpace(clean),
		"CRLF": changed("\n", "\r\n"), "CR": changed("\n", "\r"), "tabs": changed(",", "\t"), "padding": changed(",", " , "),
		"semicolons":      "sep=;\n" + changed(",", ";", "1234.50", "1.234,50", ".", ","),
		"quoted":          `"` + strings.TrimSuffix(changed(",", `","`, "\n", "\"\n\""), `"`),
		"header spelling": changed("line_id", "Line ID", "type", "Type ", "occurred_at", "OccurredAt"),
		"titles":          "\"Daily report, 5\" disk\n,,,\n\n" + clean,
		"empty rows":      changed("\n", "\n\n,,,,,\n"), "spare delimiter": cleanHeader + strings.ReplaceAll(cleanRows, "\n", ",\n"),
		"total": clean + "Total,,,1254.49,,\n", "header again": changed("L2", cleanHeader+"L2"),
		"thousands": changed("1234.50", `"₹1,234.50"`, "19.99", "(19.99)"), "further zeros": changed("19.99", "19.990"),
		"local dates": changed("2026-03-13T10:00:00+05:30", "13/03/2026 10:00", "2026-03-04T23:30:00+05:30", "4/3/2026 11:30 PM"),
	} {
		t.Run(name, func(t *testing.T) { wantLines(t, "", data, cleanLines) })
	}
	wantLines(t, "", cleanHeader, "")
}

func TestRefusedFiles(t *testing.T) {
	const short = "reference,currency,amount\n"
	for want, data := range map[string]string{
		`day.csv, row 3, column amount: "19.9O" is not an amount`: changed("19.99", "19.9O"),
		"set `decimal_mark`":             changed("19.99", `"1,234"`),
		"set `date_format`":              changed("2026-03-13T10:00:00+05:30", "03/04/2026"),
		"damaged by a spreadsheet":       changed("007", "1.23457E+11"),
		"set `encoding`":                 changed("007", "M\xfcller"),
		"under `types`":                  changed("refund", "sale"),
		"this debit is money out":        changed("1234.50", "-1234.50"),
		"positive in some rows":          clean + "L3,C,refund,-1.00,INR,\n",
		"two columns have this name":     changed("occurred_at", "Amount"),
		"looks like type":                changed("type", "Transaction Type"),
		`no column "currency"`:           changed("currency", "ccy"),
		"has 7 cells, not 6":             changed("1234.50", "1,234.50"),
		"has 4 cells, not 6":             clean + "L3,C,debit,12",
		"a quote is never closed":        clean + "L3,\"C",
		"shorter than every cell above":  short + strings.Repeat("A,EUR,10.50\n", 9) + "B,EUR,1",
		"column amount: the cell is emp": short + "A,EUR,\n",
		"past the limit of 1 MiB":        clean + strings.Repeat("x", 3<<20),
		"an HTML page":                   "\n<!DOCTYPE html><html><body>502</body></html>",
		"the file is empty":              "\ufeff\r\n",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := readAll(t, sources.Lines, "", data)
			wantError(t, err, want)
			if input, ok := errors.AsType[*reconcile.InputError](err); !ok || input.File != "day.csv" {
				t.Errorf("%v does not name the file", err)
			}
		})
	}
}

func TestMappings(t *testing.T) {
	for name, c := range map[string]struct{ settings, data, want string }{
		"sign and status": {"", "reference,amount,currency,status\nA,5,EUR,\nA,-2,EUR,Pending\n",
			"A debit in 5.00 EUR\nA refund out 2.00 EUR pending"},
		"two columns and a pattern": {
			"columns: {reference: Text, money_in: Haben, money_out: Soll}\nconstants: {currency: EUR}\ndecimal_mark: ','\nreference_pattern: 'Order (\\d+)'",
			"Text;Soll;Haben\nfor Order 12;;1.500\nOrder 13 back;2,50;0,00\nRent;900;\n",
			"12 debit in 1500.00 EUR\n13 refund out 2.50 EUR\nother out 900.00 EUR"},
		"positions and minor units": {"columns: {reference: 2, amount: 1, currency: 3}\nheader: false\namount_units: minor",
			"1050|A|JPY\n1050|B|KWD\n", "A debit in 1050 JPY\nB debit in 1.050 KWD"},
		"words by direction": {"types: {'card*': debit/refund}\namount_sign: inverted\nfee_sign: inverted",
			"reference,type,amount,fee,currency\nA,CARD 1,-5,-0.10,EUR\nA,Card 2,5,,EUR\n",
			"A debit in 5.00 EUR fee=10\nA refund out 5.00 EUR"},
		"a cell outranks a constant": {"constants: {currency: EUR}", "reference,amount,currency\nA,1,USD\nB,1,\n",
			"A debit in 1.00 USD\nB debit in 1.00 EUR"},
		"ignored column and footer": {"columns: {status: []}\nskip_rows: '^Printed'",
			"reference,amount,currency,state\nA,1,USD,Ohio\nPrinted today\n", "A debit in 1.00 USD"},
		"encoding and zone": {"encoding: windows-1252\ntimezone: America/New_York\ndate_format: MM/DD/YYYY",
			"reference,amount,currency,occurred_at\nM\xfcller,1,USD,07/04/2026 08:00\n", "Müller debit in 1.00 USD 07-04T12:00"},
		"UTF-16": {"", "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00", cleanLines},
	} {
		t.Run(name, func(t *testing.T) { wantLines(t, c.settings, c.data, c.want) })
	}
	_, err := readAll(t, sources.Lines, "columns: {fee: Charges}", clean)
	wantError(t, err, `no column "Charges"`)
	_, err = readAll(t, sources.Lines, "account: '42'", "account,reference,amount,currency\n42,A,1,EUR\n43,B,1,EUR\n")
	wantError(t, err, `row 3, column account: "43" is not this source's`)
}

func TestBadSettingsAreNamed(t *testing.T) {
	for settings, want := range map[string]string{
		"colums: {}": "colums", "columns: {our_ref: A}": "our_ref", "columns: {amount: {name: A}}": "a column is a name",
		"constants: {currency: EURO}": "constants: currency", "types: {Sale: sold}": "types", "format: cvs": "format",
		"decimal_mark: x": "decimal_mark", "date_format: '2006'": "date_format", "timezone: Mars": "timezone",
		"encoding: runes": "encoding", "reference_pattern: '('": "reference_pattern", "rails: {a: b}": "rails",
		"columns: {amount: 2}": "header", "{format: camt, decimal_mark: ','}": "decimal_mark",
	} {
		s, err := decodeSettings(settings)
		if err == nil {
			_, err = sources.Lines(s, india)
		}
		wantError(t, err, want)
	}
}

func TestEmitsErrorEndsTheRead(t *testing.T) {
	stop, calls := errors.New("stop"), 0
	_, err := readerOf(t, sources.Lines, "")(inputOf(clean), func(*reconcile.Line) error { calls++; return stop })
	if _, blamesFile := errors.AsType[*reconcile.InputError](err); !errors.Is(err, stop) || blamesFile || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestLedgerExports(t *testing.T) {
	const export = "payment_id,reference,order_id,rail,amount,Refunded Amount,currency,status,created_at\n" +
		"p1,,NULL,Visa,10,,EUR,refunded,2026-03-02 00:00:00+00\np2,R2,o2,upi,10,2.5,EUR,TIMEOUT,1772409600\n"
	payments, err := readAll(t, sources.Payments, "statuses: {timeout: pending}\nrails: {visa: card}", export)
	euro, _ := reconcile.ParseCurrency("EUR")
	ten := reconcile.Money{Minor: 1000, Currency: euro}
	if err != nil || len(payments) != 2 ||
		payments[0] != (reconcile.Payment{ID: "p1", Rail: "card", Amount: ten, Refunded: 1000, FullyRefunded: true, Status: reconcile.Succeeded, CreatedAt: 1772409600, Row: 2}) ||
		payments[1] != (reconcile.Payment{ID: "p2", Reference: "R2", OrderID: "o2", Rail: "upi", Amount: ten, Refunded: 250, Status: reconcile.Pending, CreatedAt: 1772409600, Row: 3}) {
		t.Errorf("got %+v, %v", payments, err)
	}
	for old, c := range map[string][2]string{"p1": {"", "column payment_id"}, "Refunded Amount": {"refund_amount", "looks like refunded_amount"}, "Visa,10": {"Visa,-10", "negative"}} {
		_, err = readAll(t, sources.Payments, "", strings.Replace(export, old, c[0], 1))
		wantError(t, err, c[1])
	}
	keys, err := readAll(t, sources.Keys, "", "client_id,idem_key,response,status,created_at\n7,k1,\"{\n\xff}\",In Progress,2026-03-02T00:00:00Z\n7,,,completed,2026-03-02\n")
	wantError(t, err, "row 4, column idem_key")
	if len(keys) != 1 || keys[0] != (reconcile.Key{KeyID: reconcile.KeyID{ClientID: "7", IdemKey: "k1"}, InProgress: true, CreatedAt: 1772409600, Row: 2}) {
		t.Errorf("got %+v", keys)
	}
}

func TestSuggestedMappingReadsTheFile(t *testing.T) {
	const data = "Statement\nDate;Merchant Ref;Paid In;Withdrawn;State;Balance\n13/03/2026;A;1.200,50;;OK;0\n"
	draft, ok := sources.Suggest(inputOf(data), sources.Settings{})
	if !ok {
		t.Fatal("no suggestion")
	}
	wantLines(t, strings.NewReplacer("CODE", "EUR", "WORD", "settled").Replace(draft), data, "A debit in 1200.50 EUR 03-12T18:30")
}
