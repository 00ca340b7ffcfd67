package preset

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"reconcile/reconcile"
	"reconcile/sources/internal/cell"
)

// paypalFooters passes the SB rows, and proves them against the footers of
// their section (SF) and of the report (RF).
type paypalFooters struct {
	section, report grossTotals
	sectionRows     int
	proved          map[reconcile.Currency]bool // since the currency's last line
	footers         int
	fault           error // the first control that failed
}

// grossTotals holds each currency's credits and debits, by direction.
type grossTotals map[reconcile.Currency][2]int64

func (p *paypalFooters) Row(cells []string) (bool, error) {
	switch kind := strings.TrimSpace(cells[0]); kind {
	case "SB":
		return true, nil
	case "SH":
		p.section, p.sectionRows = nil, 0
	case "SF":
		return false, p.checkFooter("section footer", cells, p.section)
	case "RF":
		return false, p.checkFooter("report footer", cells, p.report)
	case "SC":
		if stated := strings.TrimSpace(append(cells, "")[1]); stated != strconv.Itoa(p.sectionRows) {
			p.fail("section's row count", reconcile.Quote(stated), strconv.Itoa(p.sectionRows))
		}
	case "RH", "FH", "RC", "FF":
	default: // a CH row gets here too, and passes only if it repeats the first
		return false, fmt.Errorf("%s is not a row of a settlement report, or changes its columns", reconcile.Quote(kind))
	}
	return false, nil
}

func (p *paypalFooters) Line(line *reconcile.Line) {
	if p.report == nil {
		p.report, p.proved = grossTotals{}, map[reconcile.Currency]bool{}
	}
	if p.section == nil {
		p.section = grossTotals{}
	}
	for _, totals := range []grossTotals{p.section, p.report} {
		sums := totals[line.Amount.Currency]
		sums[line.Direction] += line.Amount.Minor
		totals[line.Amount.Currency] = sums
	}
	p.sectionRows++
	p.proved[line.Amount.Currency] = false
}

// checkFooter compares a row of currency, gross credits and gross debits.
func (p *paypalFooters) checkFooter(name string, cells []string, totals grossTotals) error {
	if len(cells) < 4 {
		return fmt.Errorf("the %s is cut off", name)
	}
	currency, err := reconcile.ParseCurrency(strings.TrimSpace(cells[1]))
	if err != nil {
		return err
	}
	amounts := cell.Amounts{Units: cell.Hundredths}
	for direction, what := range []string{reconcile.In: "credits", reconcile.Out: "debits"} {
		stated, err := amounts.Parse(strings.TrimSpace(cells[2+direction]), currency)
		if err != nil {
			return err
		}
		if counted := totals[currency][direction]; stated != counted {
			p.fail("gross "+what+" in the "+name,
				reconcile.Money{Minor: stated, Currency: currency}.String(), reconcile.Money{Minor: counted, Currency: currency}.String())
		}
	}
	if p.footers++; p.proved != nil {
		p.proved[currency] = true
	}
	return nil
}

func (p *paypalFooters) fail(control, stated, counted string) {
	if p.fault == nil {
		p.fault = &reconcile.TotalsError{Control: control, Stated: stated, Counted: counted}
	}
}

func (p *paypalFooters) Finish() ([]string, error) {
	for _, currency := range slices.Sorted(maps.Keys(p.proved)) {
		if !p.proved[currency] && p.fault == nil {
			return nil, cutOff(currency.String() + " SF or RF")
		}
	}
	if p.footers == 0 {
		return nil, cutOff("SF or RF")
	}
	if p.fault != nil {
		return nil, p.fault
	}
	return []string{fmt.Sprintf("gross credits and debits of every footer (%d)", p.footers)}, nil
}
