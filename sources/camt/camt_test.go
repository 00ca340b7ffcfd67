package camt

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"reconcile/sources/internal/statement"
	"reconcile/sources/internal/statement/statementtest"
)

var format = statementtest.Format{Read: Read, Fixture: "day.camt053.xml", Write: func(out io.Writer, d statementtest.Day) {
	fmt.Fprintf(out, `<?xml version="1.0" encoding="UTF-8"?><Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt>`+
		`<GrpHdr><MsgId>%s</MsgId></GrpHdr><Stmt><Id>%[1]s</Id><Acct><Id><Othr><Id>%s</Id></Othr></Id></Acct>%s%s`,
		d.Serial, d.Account, bal("OPBD", d.Opening, d.Day), bal("CLBD", d.Closing(), d.Day))
	for i := range d.Count {
		reference, minor := d.Entry(i)
		amount, indicator := statementtest.Signed(minor, ".", "CRDT", "DBIT")
		fmt.Fprintf(out, `<Ntry><Amt Ccy="EUR">%s</Amt><CdtDbtInd>%s</CdtDbtInd><Sts>BOOK</Sts><BookgDt><Dt>2026-03-%02d</Dt></BookgDt>`+
			`<AcctSvcrRef>%s</AcctSvcrRef>%s<NtryDtls>%s</NtryDtls></Ntry>`+"\n", amount, indicator, d.Day, d.Serial, coded("ESCT"),
			tx(cmp.Or(reference, "NOTPROVIDED"), "<RltdPties><Dbtr><Nm>Shopper</Nm></Dbtr></RltdPties><RmtInf><Ustrd>An order</Ustrd></RmtInf>"))
	}
	fmt.Fprint(out, "</Stmt></BkToCstmrStmt></Document>\n")
}}

var plain statement.Options

func TestConformance(t *testing.T) { format.Conform(t) }
func BenchmarkRead(b *testing.B)   { format.Benchmark(b) }
func FuzzRead(f *testing.F) {
	format.Fuzz(f, notice(ntry("CRDT", details(tx("A-1", amt("4")), tx("A-2", amt("6")+"<RtrInf><Rsn><Cd>MD06</Cd></Rsn></RtrInf>")))),
		page(2, false, bal("ITBD", 0, 2)+bal("ITBD", 1000, 2)+ntry("CRDT", "")))
}

const account = "<Acct><Id><IBAN>DE02</IBAN></Id></Acct>"

func amt(number string) string { return `<Amt Ccy="EUR">` + number + "</Amt>" }

func bal(code string, minor int64, day int) string {
	amount, indicator := statementtest.Signed(minor, ".", "CRDT", "DBIT")
	return fmt.Sprintf("<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp>%s<CdtDbtInd>%s</CdtDbtInd><Dt><Dt>2026-03-%02d</Dt></Dt></Bal>", code, amt(amount), indicator, day)
}

func coded(subFamily string) string {
	return "<BkTxCd><Domn><Cd>PMNT</Cd><Fmly><Cd>RCDT</Cd><SubFmlyCd>" + subFamily + "</SubFmlyCd></Fmly></Domn></BkTxCd>"
}

func tx(reference, rest string) string {
	return "<TxDtls><Refs><EndToEndId>" + reference + "</EndToEndId></Refs>" + rest + "</TxDtls>"
}

func details(parts ...string) string { return "<NtryDtls>" + strings.Join(parts, "") + "</NtryDtls>" }

// ntry is an entry of 10 euros.
func ntry(indicator, rest string) string {
	return "<Ntry>" + amt("10") + "<CdtDbtInd>" + indicator + "</CdtDbtInd><Sts>BOOK</Sts><BookgDt><Dt>2026-03-02</Dt></BookgDt>" + rest + "</Ntry>"
}

func notice(bodies ...string) string {
	text := "<Document><BkToCstmrDbtCdtNtfctn>"
	for i, body := range bodies {
		text += fmt.Sprintf("<Ntfctn><Id>N%d</Id>%s%s</Ntfctn>", i, account, body)
	}
	return text + "</BkToCstmrDbtCdtNtfctn></Document>"
}

func page(number int, last bool, body string) string {
	return fmt.Sprintf("<Document><BkToCstmrStmt><GrpHdr><MsgPgntn><PgNb>%d</PgNb><LastPgInd>%t</LastPgInd></MsgPgntn></GrpHdr>"+
		"<Stmt><Id>S</Id>%s%s</Stmt></BkToCstmrStmt></Document>", number, last, account, body)
}

func TestEntries(t *testing.T) {
	const returned, debit = "<RtrInf><Rsn><Cd>AC04</Cd></Rsn></RtrInf>", "<CdtDbtInd>DBIT</CdtDbtInd>"
	const invoice = "<RmtInf><Strd><CdtrRefInf><Ref>RF18</Ref></CdtrRefInf></Strd></RmtInf>"
	for name, c := range map[string][2]string{
		"refund":            {ntry("DBIT", details(tx("A", ""))), "A refund settled out 10.00"},
		"returned refund":   {ntry("CRDT", details(tx("A", returned))), "A reinstated settled in 10.00"},
		"reversed refund":   {ntry("CRDT", "<RvslInd>1</RvslInd>"), "reinstated settled in 10.00"},
		"empty return":      {ntry("CRDT", details(tx("A", "<RtrInf><Rsn/></RtrInf>"))), "A debit settled in 10.00"},
		"unpaid debit":      {ntry("DBIT", coded("UPDD")+details(tx("A", returned))), "A chargeback settled out 10.00"},
		"German code":       {ntry("DBIT", "<BkTxCd><Prtry><Cd>NRTI+109+9</Cd></Prtry></BkTxCd>"), "chargeback settled out 10.00"},
		"BAI code":          {ntry("DBIT", "<BkTxCd><Prtry><Cd>555</Cd><Issr>BAI</Issr></Prtry></BkTxCd>"), "chargeback settled out 10.00"},
		"interest":          {ntry("CRDT", coded("INTR")), "other settled in 10.00"},
		"pending":           {strings.Replace(ntry("CRDT", ""), "BOOK", "<Cd>PDNG</Cd>", 1), "debit pending in 10.00"},
		"invoice reference": {ntry("CRDT", details(tx("NOTPROVIDED", invoice))), "RF18 debit settled in 10.00"},
		"both references":   {ntry("CRDT", details(tx("\n  A&amp;<![CDATA[<1>]]> ", invoice))), "A&<1> debit settled in 10.00"},
		"free text":         {ntry("CRDT", details(tx("", "<RmtInf><Ustrd>A-1</Ustrd></RmtInf>"))), "debit settled in 10.00"},
		"lone detail":       {ntry("CRDT", details(tx("A", amt("12")))), "A debit settled in 10.00"},
		"part of a batch":   {ntry("CRDT", details("<Btch><NbOfTxs>2</NbOfTxs></Btch>", tx("A", amt("4")))), "debit settled in 10.00|A debit pending in 4.00"},
		"batch falls short": {ntry("CRDT", details(tx("A", amt("4")), tx("", amt("5")))), "debit settled in 10.00|A debit pending in 4.00"},
		"foreign batch":     {ntry("CRDT", details(tx("", amt("4")), tx("B", `<Amt Ccy="USD">6</Amt>`))), "debit settled in 10.00|B debit pending in 0.00"},
		"batch told apart":  {ntry("CRDT", "<AddtlInfInd><MsgNmId>camt.054.001.08</MsgNmId></AddtlInfInd>"), "other settled in 10.00"},
		"version 2 batch": {ntry("CRDT", details(tx("A", `<AmtDtls><InstdAmt><Amt Ccy="USD">5</Amt></InstdAmt><TxAmt>`+amt("4.000")+"</TxAmt></AmtDtls>"))+details(tx("B", amt("6")))),
			"A debit settled in 4.00|B debit settled in 6.00"},
		"netted batch": {ntry("CRDT", details(tx("A", amt("13")), tx("B", amt("3")+debit))), "A debit settled in 13.00|B refund settled out 3.00"},
		"reversed batch": {ntry("CRDT", "<RvslInd>true</RvslInd>"+details(tx("A", amt("4")+debit), tx("B", amt("6")+debit))),
			"A reinstated settled in 4.00|B reinstated settled in 6.00"},
	} {
		t.Run(name, func(t *testing.T) {
			format.Text(notice(c[0]), plain).Want(t, strings.Split(strings.ReplaceAll(c[1], "|", " EUR|")+" EUR", "|")...)
		})
	}
}

func TestPatternSearchesFreeText(t *testing.T) {
	said := func(texts ...string) string {
		return ntry("CRDT", details(tx("THEIRS", "<RmtInf><Ustrd>"+strings.Join(texts, "</Ustrd><Ustrd>")+"</Ustrd></RmtInf>")))
	}
	const note = "<AddtlNtryInf>for ORD-9</AddtlNtryInf>"
	format.Text(notice(said("ORD-1", "2 High Street")+said(strings.Repeat("x", 135)+"ORD-1", "2")+said("Rent")+ntry("CRDT", note)+
		ntry("CRDT", details(tx("x ORD-3", amt("4")), tx("B", amt("6")))+note)), statementtest.Pattern(`ORD-\d+`)).
		Want(t, "ORD-1 debit settled in 10.00 EUR", "ORD-12 debit settled in 10.00 EUR", "other settled in 10.00 EUR",
			"ORD-9 debit settled in 10.00 EUR", "ORD-3 debit settled in 4.00 EUR", "other settled in 6.00 EUR")
}

func TestNotificationsAndTheirStatementShareIDs(t *testing.T) {
	payment := ntry("CRDT", "<AcctSvcrRef>N-1</AcctSvcrRef>"+details(tx("A", "")))
	batch := strings.Replace(ntry("CRDT", "<AcctSvcrRef>S-7</AcctSvcrRef>"+details(tx("A", amt("10")), tx("A", amt("10")))), "10", "20", 1)
	notices := notice(payment, strings.Replace(payment, "<Dt>2026-03-02</Dt>", "<DtTm>2026-03-01T23:30:00Z</DtTm>", 1))
	final := page(1, true, bal("OPBD", 0, 1)+bal("CLBD", 2000, 2)+batch)
	opts := statement.Options{Zone: time.FixedZone("", 3600)}
	want := format.Text(final, opts).IDs()
	for _, text := range []string{notices, notices + final, final + notices, notices + notices} {
		if got := format.Text(text, opts); got.Err != nil || len(want) != 2 || !slices.Equal(got.IDs(), want) {
			t.Errorf("got %q, %v; want two ids, %q", got.IDs(), got.Err, want)
		}
	}
	if ids := format.Text(notice(payment, "<CpyDplctInd>DUPL</CpyDplctInd>"+payment), opts).IDs(); len(ids) != 1 {
		t.Errorf("a notification and its duplicate have the ids %q", ids)
	}
}

func TestStatementsThatShareAFile(t *testing.T) {
	in, out := ntry("CRDT", details(tx("A", ""))), ntry("DBIT", coded("ZABA"))
	statements := func(opening, closing int64, day int, entries string) string {
		return page(1, true, bal("OPBD", opening, 1)+bal("CLBD", closing, day)+entries)
	}
	if ids := format.Text(statements(0, 1000, 2, in)+statements(1000, 2000, 2, in), plain).IDs(); len(ids) != 2 {
		t.Errorf("two statements of one day have the ids %q", ids)
	}
	if ids := format.Text(statements(0, 0, 2, in+out)+statements(0, 0, 8, in+out), plain).IDs(); len(ids) != 2 {
		t.Errorf("a swept account's day, and then its week, have the ids %q", ids)
	}
}

func TestPages(t *testing.T) {
	entry := ntry("CRDT", details(tx("A", "")))
	for _, balances := range [][2]string{
		{bal("OPBD", 0, 1) + bal("CLBD", 1000, 2), bal("OPBD", 1000, 2) + bal("CLBD", 2000, 2)},
		{bal("PRCD", 0, 1) + bal("ITBD", 1000, 2), bal("ITBD", 1000, 2) + bal("CLBD", 2000, 2)},
		{bal("OPBD", 0, 1), bal("CLBD", 2000, 2)},
	} {
		first, second := page(1, false, balances[0]+entry), page(2, true, balances[1]+entry)
		r := format.Text(first+second, plain)
		if r.Err != nil || len(r.IDs()) != 2 || fmt.Sprint(r.Proof.Statements) != "[{DE02 2026-03-02 0.00 EUR 20.00 EUR false}]" {
			t.Errorf("in one file, the pages read %v", r)
		}
		if one, two := format.Text(first, plain), format.Text(second, plain); one.Proof.Statements[0].Closing != two.Proof.Statements[0].Opening ||
			!one.Proof.Statements[0].Unfinished || two.Proof.Statements[0].Unfinished {
			t.Errorf("apart, the pages read %v and %v", one, two)
		}
		format.Text(first+page(3, true, strings.NewReplacer("10.00", "30.00", "20.00", "40.00").Replace(balances[1])+entry), plain).
			WantTotalsError(t, 2, "balance")
	}
}

func TestOnlyTheLastStatementOfAMessagePageCanGoOn(t *testing.T) {
	body := bal("OPBD", 0, 1) + bal("CLBD", 0, 2)
	other := func(text string) string { return strings.Replace(text, "DE02", "DE03", 1) }
	two := page(1, false, body+"</Stmt><Stmt>"+other(account)+body)
	for text, want := range map[string][]bool{two: {false, true}, page(1, false, body) + other(page(2, true, body)): {false, false}} {
		var got []bool
		for _, s := range format.Text(text, plain).Proof.Statements {
			got = append(got, s.Unfinished)
		}
		if !slices.Equal(got, want) {
			t.Errorf("unfinished: %v, want %v", got, want)
		}
	}
}

func TestAnUndatedEntryBelongsToItsStatementsDay(t *testing.T) {
	undated := strings.Replace(ntry("CRDT", details(tx("A", ""))), "<BookgDt><Dt>2026-03-02</Dt></BookgDt>", "", 1)
	if ids := format.Text(page(1, true, bal("015", 0, 2)+undated)+page(1, true, bal("015", 0, 3)+undated), plain).IDs(); len(ids) != 2 || ids[0] == "" {
		t.Errorf("equal entries of two days have the ids %q", ids)
	}
}

func TestProof(t *testing.T) {
	for _, c := range [][3]string{
		{"1086.80", "1086.81", "closing balance: the file states 1086.81 EUR, but its rows come to 1086.80 EUR"},
		{`"EUR">3.20`, `"USD">3.20`, "another currency"},
		{"<NbOfNtries>2", "<NbOfNtries>3", "number of debits in the summary"},
		{"150.00", "151.00", "sum of credits in the summary"},
	} {
		format.Text(strings.Replace(format.Sample(t), c[0], c[1], 1), plain).WantTotalsError(t, 7, c[2])
	}
	pending := strings.Replace(ntry("CRDT", ""), "BOOK", "PDNG", 1)
	for _, count := range []string{"1", "2"} {
		summary := "<TxsSummry><TtlNtries><NbOfNtries>" + count + "</NbOfNtries></TtlNtries><TtlDbtNtries><Sum>-10</Sum></TtlDbtNtries></TxsSummry>"
		r := format.Text(page(1, true, bal("OPBD", 0, 1)+bal("CLAV", 7, 2)+bal("CLBD", -1000, 2)+summary+pending+ntry("DBIT", "")), plain)
		if want := []string{"closing balance of 1 statement", "summary of 1 statement"}; r.Err != nil || !slices.Equal(r.Proof.Checks, want) || r.Lines[0].ID != "" {
			t.Errorf("with a pending entry, the statement reads %v", r)
		}
	}
}

func TestWrappingsAndEncodings(t *testing.T) {
	text := notice(ntry("CRDT", details(tx("Bücher", ""))))
	for _, saved := range []string{
		"<Envelope><AppHdr><Id>1</Id></AppHdr><!-- sent -->" + text + "</Envelope>",
		regexp.MustCompile(`</?`).ReplaceAllString(text, "${0}ns2:"),
		`<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.Replace(text, "ü", "\xfc", 1),
		`<?xml version="1.0" encoding="UTF-16"?>` + text,
		strings.NewReplacer("ü", "&#252;", `"EUR"`, "'EUR' ").Replace(text),
	} {
		format.Text(saved, plain).Want(t, "Bücher debit settled in 10.00 EUR")
	}
}

func TestRefusals(t *testing.T) {
	text := notice("\n" + ntry("CRDT", details(tx("A", ""))))
	for _, c := range [][3]string{
		{"BOOK", "DONE", `row 2, column Sts: "DONE" is not BOOK`},
		{"CRDT", "C", "neither CRDT nor DBIT"},
		{">10<", ">10,00<", "is not an amount"},
		{">10<", ">10.005<", "more than the 2 decimals"},
		{">10<", ">-10<", "minus sign"},
		{amt("10"), "", "the amount is missing"},
		{"EUR", "EUX", "ISO 4217"},
		{"2026-03-02", "02.03.2026", "is not a date"},
		{"</Refs>", "</Ref>", "does not match"},
		{">A<", ">&secret;<", "not well formed"},
		{"</Document>", "", "cut off"},
		{"BkToCstmrDbtCdtNtfctn", "BkToCstmrAcctRpt", "camt.052"},
		{"BkToCstmrDbtCdtNtfctn", "CstmrCdtTrfInitn", "not a camt.053 or camt.054"},
	} {
		format.Text(strings.ReplaceAll(text, c[0], c[1]), plain).WantRefusal(t, c[2])
	}
	start, _, _ := strings.Cut(text, "A</EndToEndId>")
	for _, piece := range []string{"x", "<a>", "x<a/>"} {
		format.WantQuickRefusal(t, start, piece, plain)
	}
	format.WantQuickRefusal(t, "<Document", ` a="b"`, plain)
	format.WantQuickRefusal(t, start+"</EndToEndId></Refs><RmtInf>", "<Ustrd>An order</Ustrd>", statementtest.Pattern("A"))
}
