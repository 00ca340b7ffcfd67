package formats

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gocarina/gocsv"

	"reconcile/internal/testkit/clitest"
)

const paymentsHeader = "payment_id,reference,amount,currency,status,created_at\n"

// job is a project with one rail, whose days are those of March 2026.
type job struct {
	*clitest.Project
	t    *testing.T
	last *int // the day last run
}

// newJob takes each source as its name, a colon and its settings.
func newJob(t *testing.T, days int, sources ...string) job {
	t.Helper()
	t.Parallel()
	config := fmt.Sprintf("timezone: Europe/Berlin\nledger: {payments: 'payments-{date}.csv'}\nrails:\n  shop:\n    settles_within_days: %d\n    sources:\n", days)
	for _, source := range sources {
		name, settings, _ := strings.Cut(source, ":")
		settings = fmt.Sprintf("files: %s-{date}*\n%s", name, strings.TrimSpace(settings))
		config += "      " + name + ":\n        " + strings.ReplaceAll(settings, "\n", "\n        ") + "\n"
	}
	return job{clitest.New(t, clitest.SQLite, config), t, new(int)}
}

func (j job) date(day int) string { return fmt.Sprintf("2026-03-%02d", day) }

// pay writes a day's export. A payment is "reference amount currency status".
func (j job) pay(day int, payments ...string) {
	j.t.Helper()
	text := paymentsHeader
	for _, payment := range payments {
		cells := strings.Fields(payment)
		text += fmt.Sprintf("pay-%s,%s,%sT09:00:00Z\n", cells[0], strings.Join(cells, ","), j.date(day))
	}
	j.Write("payments-"+j.date(day)+".csv", text)
}

// deliver writes a source's files for a day.
func (j job) deliver(source string, day int, files ...string) {
	j.t.Helper()
	for i, content := range files {
		j.Write(fmt.Sprintf("%s-%s.%d", source, j.date(day), i), content)
	}
}

// run runs a day, on which no payment was made unless pay has said so.
func (j job) run(day, exit int) clitest.Result {
	j.t.Helper()
	if !j.Exists("payments-" + j.date(day) + ".csv") {
		j.pay(day)
	}
	*j.last = day
	return j.Expect(exit, "--date", j.date(day))
}

func (j job) same(what string, got, want []string) {
	j.t.Helper()
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		j.t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

// wantActions takes each action as "kind state reference amount".
func (j job) wantActions(want ...string) {
	j.t.Helper()
	j.same("actions", j.Actions().Brief("kind state reference amount"), want)
}

// reported returns columns of the last run's mismatches.csv.
func (j job) reported(columns string) []string {
	j.t.Helper()
	records, err := gocsv.CSVToMaps(strings.NewReader(strings.TrimPrefix(j.Read("reports/"+j.date(*j.last)+"/mismatches.csv"), "\ufeff")))
	must(j.t, err)
	var rows clitest.Rows
	for _, record := range records {
		rows = append(rows, record)
	}
	return rows.Brief(columns)
}

// wantMismatches takes each reported mismatch as "finding reference".
func (j job) wantMismatches(want ...string) {
	j.t.Helper()
	j.same("mismatches", j.reported("finding reference"), want)
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "..", "testdata", name))
	must(t, err)
	return string(data)
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// credit is money in, in whole euros.
type credit struct {
	reference string
	euros     int
	number    string // the bank's own
}

func closing(opening int, credits []credit) int {
	for _, c := range credits {
		opening += c.euros
	}
	return opening
}

// statementWriter writes a statement of account 111 for a day of March.
type statementWriter func(day, opening int, credits ...credit) string

var bankFormats = map[string]statementWriter{"camt": camt053, "mt940": mt940, "bai2": bai2}

const camtAccount = "<Acct><Id><Othr><Id>111</Id></Othr></Id></Acct>"

func camtEntries(day int, credits []credit) (text string) {
	for _, c := range credits {
		text += fmt.Sprintf(`<Ntry><Amt Ccy="EUR">%d</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts>BOOK</Sts><BookgDt><Dt>2026-03-%02d</Dt></BookgDt>`+
			"<AcctSvcrRef>%s</AcctSvcrRef><NtryDtls><TxDtls><Refs><EndToEndId>%s</EndToEndId></Refs></TxDtls></NtryDtls></Ntry>\n",
			c.euros, day, c.number, c.reference)
	}
	return text
}

func camt053(day, opening int, credits ...credit) string {
	const balance = `<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">%d</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2026-03-%02d</Dt></Dt></Bal>`
	return "<Document><BkToCstmrStmt><Stmt><Id>S</Id>" + camtAccount + fmt.Sprintf(balance, "OPBD", opening, day) +
		fmt.Sprintf(balance, "CLBD", closing(opening, credits), day) + "\n" + camtEntries(day, credits) + "</Stmt></BkToCstmrStmt></Document>\n"
}

func camt054(day int, id string, credits ...credit) string {
	return "<Document><BkToCstmrDbtCdtNtfctn><Ntfctn><Id>" + id + "</Id>" + camtAccount + camtEntries(day, credits) + "</Ntfctn></BkToCstmrDbtCdtNtfctn></Document>\n"
}

func mt940(day, opening int, credits ...credit) string {
	text := fmt.Sprintf(":20:S\n:25:111\n:28C:1\n:60F:C2603%02dEUR%d,\n", day, opening)
	for _, c := range credits {
		text += fmt.Sprintf(":61:2603%02dC%d,NTRFNONREF//%s\n:86:/EREF/%s/\n", day, c.euros, c.number, c.reference)
	}
	return text + fmt.Sprintf(":62F:C2603%02dEUR%d,\n-\n", day, closing(opening, credits))
}

func bai2(day, opening int, credits ...credit) string {
	end := closing(opening, credits)
	text := fmt.Sprintf("01,BANK,SHOP,2603%02d,0600,1,,,2/\n02,SHOP,BANK,1,2603%02[1]d,2400,EUR,2/\n03,111,,010,%d,,,015,%d,,/\n", day, opening*100, end*100)
	for _, c := range credits {
		text += fmt.Sprintf("16,142,%d00,Z,%s,%s,/\n", c.euros, c.number, c.reference)
	}
	return text + fmt.Sprintf("49,%d,%d/\n98,%[1]d,1,%[3]d/\n99,%[1]d,1,%[4]d/\n", 200*end, len(credits)+2, len(credits)+4, len(credits)+6)
}
