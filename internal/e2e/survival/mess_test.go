package survival

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"reconcile/internal/testkit/clitest"
)

// mess is a history of random events with no regard for sense: debits twice
// and in part, late refunds, chargebacks, changes of status, and files that
// are replaced with lines put in or taken out. Money is in whole rupees.
type mess struct {
	random  *rand.Rand
	lines   []line
	exports map[string]map[int][]string // rows by source and day
}

// Days count from 1.
const (
	messDays       = 12
	messReferences = 200
	forever        = 1000
)

var witnesses = []string{"upi/bank", "upi/network"}

func messConfig() string {
	return clitest.Exports + "rails:\n" + clitest.Rail("upi", "settles_within_days: 2", "bank", "network")
}

// line is in the files of a day, on the nights from one until before another.
type line struct {
	id, reference, kind string
	rupees              int
	day, from, until    int
	networkEarly        bool
}

func (l line) shownOn(night int) bool { return l.from <= night && night < l.until }

func (l line) isReturn() bool { return l.kind != "debit" && l.kind != "reinstated" }

func (l line) dayIn(source string) int {
	if l.networkEarly && source == "upi/network" {
		return l.day - 1
	}
	return l.day
}

func (l line) row() string {
	return fmt.Sprintf("%s,%s,%s,%d.00,INR,settled,,,", l.id, l.reference, l.kind, l.rupees)
}

func newMess(seed uint64) *mess {
	m := &mess{random: seeded(seed), exports: map[string]map[int][]string{clitest.Payments: {}, clitest.Keys: {}}}
	for i := range messReferences {
		m.addReference(i)
	}
	return m
}

func (m *mess) oneIn(n int) bool { return m.random.IntN(n) == 0 }

func (m *mess) oneOf(words ...string) string { return words[m.random.IntN(len(words))] }

func (m *mess) addReference(number int) {
	reference, order := fmt.Sprintf("R%03d", number), number
	if m.oneIn(8) {
		order-- // it may repeat the payment before
	}
	rupees, created := 100+2*order, 1+order%5
	status, refunded := m.oneOf("succeeded", "failed", "pending", ""), 0
	export := func(day int) {
		if status != "" {
			row := fmt.Sprintf("pay-%s,%[1]s,%d.00,INR,%s,%s,1,key-%[1]s,order-%[5]d,upi,%d.00", reference, rupees, status, clitest.At(created, "12:00"), order, refunded)
			m.exports[clitest.Payments][day] = append(m.exports[clitest.Payments][day], row)
		}
	}
	export(created)
	if status == "" && m.oneIn(2) {
		m.exports[clitest.Keys][created] = append(m.exports[clitest.Keys][created], "1,"+reference+",in_progress,"+clitest.At(created, "12:00")+",,")
	}
	if !m.oneIn(5) {
		m.addLine(reference, "debit", rupees, created+m.random.IntN(3))
	}
	for day := created + 1; day <= messDays; day++ {
		part := rupees / (1 + m.random.IntN(2))
		switch m.random.IntN(30) {
		case 0, 1:
			m.addLine(reference, "debit", rupees, day)
		case 2:
			m.addLine(reference, m.oneOf("debit", "reinstated"), part, day)
		case 3, 4:
			m.addLine(reference, m.oneOf("refund", "reversal", "chargeback"), part, day)
		case 5:
			if status == "succeeded" && refunded+part <= rupees {
				refunded += part
				export(day)
				m.addLine(reference, "refund", part, day+m.random.IntN(5))
			}
		case 6:
			if refunded == 0 {
				status = m.oneOf("succeeded", "failed")
				export(day)
			}
		}
	}
}

func (m *mess) addLine(reference, kind string, rupees, day int) {
	l := line{id: fmt.Sprintf("L%04d", len(m.lines)), reference: reference, kind: kind, rupees: rupees, day: day, from: day, until: forever}
	switch m.random.IntN(10) {
	case 0:
		l.from += 1 + m.random.IntN(4)
	case 1:
		l.until = day + 1 + m.random.IntN(4)
	case 2, 3:
		l.networkEarly = day > 1
	}
	m.lines = append(m.lines, l)
}

// rows returns a source's rows for a day, as they stand on a night.
func (m *mess) rows(source string, day, night int) (rows []string) {
	if exported, isExport := m.exports[source]; isExport {
		return exported[day]
	}
	for _, l := range m.lines {
		if ahead := l.day - l.dayIn(source); l.dayIn(source) == day && l.shownOn(night+ahead) {
			rows = append(rows, l.row())
		}
	}
	return rows
}

// layout puts one day's rows of a source into files, by what follows the date in their names.
type layout func(source string, day int, rows []string) map[string][]string

func asTheyCome(_ string, _ int, rows []string) map[string][]string {
	return map[string][]string{"": rows}
}

// jumbled shuffles every file. It also splits lines over three files, delivers
// one of those twice, and repeats lines of earlier days.
func (m *mess) jumbled(random *rand.Rand) layout {
	return func(source string, day int, rows []string) map[string][]string {
		shuffled := make([]string, len(rows))
		for i, place := range random.Perm(len(rows)) {
			shuffled[place] = rows[i]
		}
		if _, isExport := m.exports[source]; isExport {
			return asTheyCome(source, day, shuffled)
		}
		files := map[string][]string{"-a": nil, "-b": nil, "-c": nil, "-overlap": nil}
		for _, row := range shuffled {
			part := "-" + string(rune('a'+random.IntN(3)))
			files[part] = append(files[part], row)
		}
		files["-b-again"] = files["-b"]
		for _, l := range m.lines {
			if l.from < day && l.until == forever && random.IntN(4) == 0 {
				files["-overlap"] = append(files["-overlap"], l.row())
			}
		}
		return files
	}
}

// deliver writes the files that are new or changed on a night. delivered has what was written before.
func (m *mess) deliver(p *clitest.Project, night int, arrange layout, delivered map[string]string) {
	for _, source := range append([]string{clitest.Payments, clitest.Keys}, witnesses...) {
		for day := 1; day <= night; day++ {
			path, rows := clitest.File(source, day), m.rows(source, day, night)
			if content := "rows:" + strings.Join(rows, "\n"); delivered[path] != content {
				delivered[path] = content
				for suffix, rows := range arrange(source, day, rows) {
					p.Write(strings.TrimSuffix(path, ".csv")+suffix+".csv", clitest.Header(source)+strings.Join(append(rows[:len(rows):len(rows)], ""), "\n"))
				}
			}
		}
	}
}
