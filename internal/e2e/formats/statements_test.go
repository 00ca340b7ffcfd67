package formats

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
	"testing"
)

func eachBank(t *testing.T, settings string, test func(job, statementWriter)) {
	t.Parallel()
	for format, write := range bankFormats {
		t.Run(format, func(t *testing.T) { test(newJob(t, 0, "bank: format: "+format+"\n"+settings), write) })
	}
}

func TestEachStatementLeadsToTheRightActions(t *testing.T) {
	for format, name := range map[string]string{"camt": "day.camt053.xml", "mt940": "day.mt940", "bai2": "day.bai2"} {
		t.Run(format, func(t *testing.T) {
			j := newJob(t, 0, "bank: format: "+format)
			j.Write("payments-2026-03-02.csv", fixture(t, "statements/payments.csv"))
			j.deliver("bank", 2, fixture(t, "statements/"+name))
			j.run(2, 0)
			j.wantActions("complete ready ORD-1002 40.00", "reverse ready ORD-1003 12.50", "fail ready ORD-1005 18.00")
		})
	}
}

func TestAStatementSentTwiceIsNoDoubleCharge(t *testing.T) {
	eachBank(t, "", func(j job, write statementWriter) {
		j.pay(2, "A 10 EUR succeeded", "B 20 EUR succeeded")
		renumbered := write(2, 100, credit{"B", 20, "N8"}, credit{"A", 10, "N9"})
		j.deliver("bank", 2, write(2, 100, credit{"A", 10, "N1"}, credit{"B", 20, "N2"}), renumbered)
		j.run(2, 0)
		j.deliver("bank", 3, write(3, 130), renumbered+"\n")
		j.run(3, 0)
		j.wantActions()
		j.wantMismatches()
	})
}

func TestAStatementThatDoesNotFollowIsAGap(t *testing.T) {
	eachBank(t, "", func(j job, write statementWriter) {
		j.deliver("bank", 2, write(2, 100))
		j.run(2, 0)
		j.pay(3, "A 10 EUR pending")
		j.deliver("bank", 3, write(3, 110))
		if output := j.run(3, 3).Output(); !strings.Contains(output, "opens at 110.00 EUR") {
			j.t.Errorf("the run says:\n%s", output)
		}
		j.wantActions()

		j.deliver("bank", 3, write(3, 110), write(3, 100, credit{"A", 10, "N1"}))
		j.run(3, 0)
		j.wantActions("complete ready A 10.00")
	})
}

func TestAMissingLastPageIsAGap(t *testing.T) {
	paged := func(number int, text string) string {
		return strings.Replace(text, "</Id>", fmt.Sprintf("</Id><StmtPgntn><PgNb>%d</PgNb><LastPgInd>%t</LastPgInd></StmtPgntn>", number, number == 2), 1)
	}
	message := func(text, final, interim string) string {
		return "{1:F01BANK}{4:\n" + strings.NewReplacer(final, interim, "\n-\n", "\n-}\n").Replace(text)
	}
	a, b := credit{"A", 10, "N1"}, credit{"B", 20, "N2"}
	for format, pages := range map[string][]string{
		"camt":  {paged(1, camt053(2, 0, a)), paged(2, camt053(2, 10, b))},
		"mt940": {message(mt940(2, 0, a), ":62F:", ":62M:"), message(mt940(2, 10, b), ":60F:", ":60M:")},
	} {
		t.Run(format, func(t *testing.T) {
			j := newJob(t, 0, "bank: format: "+format)
			j.pay(2, "A 10 EUR succeeded", "B 20 EUR pending")
			j.deliver("bank", 2, pages[0])
			j.run(2, 3)
			j.wantActions()
			j.deliver("bank", 2, pages...)
			j.run(2, 0)
			j.wantActions("complete ready B 20.00")
		})
	}
}

func TestAccountBindsASource(t *testing.T) {
	eachBank(t, "account: '111'", func(j job, write statementWriter) {
		ours, other := write(2, 0, credit{"A", 10, "N1"}), strings.Replace(write(2, 0, credit{"B", 20, "N2"}), "111", "222", 1)
		j.pay(2, "A 10 EUR pending")
		j.deliver("bank", 2, other)
		j.run(2, 3)
		j.wantActions()

		var packed strings.Builder
		archive := zip.NewWriter(&packed)
		for i, text := range []string{other, ours} {
			member, err := archive.Create(fmt.Sprint("account", i))
			must(j.t, err)
			_, err = io.WriteString(member, text)
			must(j.t, err)
		}
		must(j.t, archive.Close())
		j.deliver("bank", 2, packed.String())
		j.run(2, 0)
		j.wantActions("complete ready A 10.00")
		j.wantMismatches("uncertain_debited A")
	})
}

func TestEqualEntriesInSeparateFiles(t *testing.T) {
	first, second := credit{"A", 10, "N1"}, credit{"A", 10, "N2"}
	advices := []string{camt054(2, "M1", first), camt054(2, "M2", second)}
	const doubted, doubled = "conflicting_line A", "duplicate_debit A"
	for name, c := range map[string]struct {
		format string
		files  []string
		want   []string
	}{
		"an advice and its statement":   {"camt", []string{advices[0], camt053(2, 0, second)}, nil},
		"an advice sent again":          {"camt", []string{advices[0], camt054(2, "M2", first)}, nil},
		"two advices":                   {"camt", advices, []string{doubted}},
		"and a statement of both":       {"camt", append(advices[:2:2], camt053(2, 0, first, second)), []string{doubled}},
		"and a statement of one":        {"camt", append(advices[:2:2], camt053(2, 0, first)), nil},
		"two camt statements of a day":  {"camt", []string{camt053(2, 0, first), camt053(2, 10, first)}, []string{doubted}},
		"two BAI2 statements of a day":  {"bai2", []string{bai2(2, 0, first), bai2(2, 10, first)}, []string{doubted}},
		"two MT940 statements of a day": {"mt940", []string{mt940(2, 0, first), mt940(2, 10, first)}, []string{doubled}},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, 0, "bank: format: "+c.format)
			j.pay(2, "A 10 EUR succeeded")
			j.deliver("bank", 2, c.files...)
			j.run(2, 0)
			j.wantMismatches(c.want...)
			if reverses := len(j.Actions()) > 0; reverses != (len(c.want) > 0 && c.want[0] == doubled) {
				t.Errorf("the actions are %v", j.Actions())
			}
		})
	}
}
