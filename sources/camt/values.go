package camt

import (
	"strconv"
	"strings"
	"time"

	"reconcile/reconcile"
	"reconcile/sources/internal/statement"
)

// amount is an amount as written. It is parsed only if it comes to matter.
type amount struct {
	number, currency string
	row              int
}

func (d *document) amount(into *amount) error {
	into.currency, into.row = strings.TrimSpace(d.attr("Ccy")), d.row()
	return d.text(&into.number)
}

func (a amount) money() (money reconcile.Money, err error) {
	if money.Currency, err = reconcile.ParseCurrency(a.currency); err == nil {
		money.Minor, err = reconcile.ParseMinor(a.number, money.Currency.Decimals())
	}
	if err != nil {
		return money, statement.Errorf(a.row, "Amt", "%w", err)
	}
	return money, nil
}

// booking reads an amount with its CdtDbtInd, in an element that starts on row.
func booking(a amount, indicator string, row int) (reconcile.Money, reconcile.Direction, error) {
	if a.row == 0 {
		return reconcile.Money{}, 0, statement.Errorf(row, "Amt", "the amount is missing")
	}
	money, err := a.money()
	switch {
	case err != nil:
		return money, 0, err
	case indicator == "DBIT": // a minus sign as well is redundant, but no contradiction
		money.Minor = max(money.Minor, -money.Minor)
		return money, reconcile.Out, nil
	case indicator != "CRDT":
		return money, 0, statement.Errorf(row, "CdtDbtInd", "%s is neither CRDT nor DBIT", reconcile.Quote(indicator))
	case money.Minor < 0:
		return money, 0, statement.Errorf(a.row, "Amt", "%s is a credit with a minus sign", reconcile.Quote(a.number))
	}
	return money, reconcile.In, nil
}

// parseMoment reads a Dt or a DtTm. The day is the one written, which is the
// bank's, unless the time is in UTC: that is put in the source's zone.
func parseMoment(text string, zone *time.Location) (day reconcile.Date, at reconcile.Instant, ok bool) {
	const dateLength = len(time.DateOnly)
	day, err := reconcile.ParseDate(text[:min(dateLength, len(text))])
	if err != nil {
		return 0, 0, false
	}
	if len(text) == dateLength || strings.Contains("Z+-", text[dateLength:dateLength+1]) {
		return day, 0, true
	}
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		if moment, err = time.ParseInLocation("2006-01-02T15:04:05", text, zone); err != nil {
			return day, 0, text[dateLength] == 'T' || text[dateLength] == ' '
		}
	} else if _, offset := moment.Zone(); offset == 0 && moment.Unix()%(24*60*60) != 0 {
		day = reconcile.DateOf(moment.In(zone)) // midnight sharp is only a date in disguise
	}
	return day, reconcile.InstantOf(moment), true
}

func isTrue(text string) bool { return text == "1" || strings.EqualFold(text, "true") }

// code is a bank transaction code.
type code struct{ domain, family, subFamily, proprietary, issuer string }

func (d *document) code(into *code) error {
	return d.children(func(name string) error {
		switch name {
		case "Prtry":
			return d.children(func(name string) error {
				if name == "Cd" {
					return d.text(&into.proprietary)
				}
				return d.text(&into.issuer)
			})
		case "Domn":
			return d.children(func(name string) error {
				if name == "Cd" {
					return d.text(&into.domain)
				}
				return d.children(func(name string) error {
					if name == "Cd" {
						return d.text(&into.family)
					}
					return d.text(&into.subFamily)
				})
			})
		}
		return nil
	})
}

func (c code) kind() statement.Kind {
	switch c.subFamily {
	case "CHRG", "FEES", "COMM", "COMT":
		return statement.Charge
	case "INTR", "TAXE", "ZABA", "SWEP", "TOPG":
		return statement.Unrelated
	case "UPDD", "UPCQ", "UPCT":
		return statement.Dispute
	case "RRTN", "RPCR", "ARET", "AREV", "PRDD", "RCDD", "CQRV":
		return statement.Undoing
	}
	switch c.domain {
	case "CAMT", "LDAS", "SECU", "FORX", "DERV", "PMET", "CMDT":
		return statement.Unrelated
	}
	if c.issuer == "BAI" {
		code, _ := strconv.Atoi(c.proprietary) // what is no number is no known code
		return statement.BAIKind(code)
	}
	// German banks write the SWIFT type, then their own code: NTRF+166+9310.
	swift, rest, _ := strings.Cut(c.proprietary, "+")
	if len(swift) != 4 {
		return statement.Payment
	}
	german, _, _ := strings.Cut(rest, "+")
	if kind := statement.GermanKind(german); kind != statement.Payment {
		return kind
	}
	return statement.SwiftKind(swift)
}
