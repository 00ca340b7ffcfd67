package mt940

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"reconcile/reconcile"
	"reconcile/sources/internal/statement"
)

// parseBalance reads a mark, a date, a currency and an amount: C260302EUR12,50.
// A few banks state the currency on the opening balance alone.
func parseBalance(value string, currency reconcile.Currency) (balance reconcile.Money, day reconcile.Date, err error) {
	text := strings.Join(strings.Fields(value), "")
	if len(text) < 8 || text[0] != 'C' && text[0] != 'D' || statement.Digits(text[1:7]) != 6 {
		return balance, 0, fmt.Errorf("%s is not a balance, such as C260302EUR12,50", reconcile.Quote(value))
	}
	day, _ = statement.ShortDate(text[1:7]) // an account's first balance is dated 000000
	amount := text[7:]
	if currency == 0 || statement.Digits(amount) == 0 {
		code := amount[:min(3, len(amount))]
		if currency, err = reconcile.ParseCurrency(code); err != nil {
			return balance, 0, err
		}
		amount = amount[len(code):]
	}
	balance, rest, err := cutAmount(amount, currency)
	if err == nil && rest != "" && rest[0] != '-' { // the message's end may share the line
		err = fmt.Errorf("%s is not an amount", reconcile.Quote(amount))
	}
	if text[0] == 'D' {
		balance.Minor = -balance.Minor
	}
	return balance, day, err
}

// cutAmount reads the unsigned amount that text starts with.
func cutAmount(text string, currency reconcile.Currency) (amount reconcile.Money, rest string, err error) {
	end := 0
	for end < len(text) && (text[end]-'0' <= 9 || text[end] == ',' || text[end] == '.') {
		end++
	}
	if end == 0 {
		return amount, "", fmt.Errorf("%s does not start with an amount", reconcile.Quote(text))
	}
	minor, err := reconcile.ParseMinor(strings.Replace(text[:end], ",", ".", 1), currency.Decimals())
	return reconcile.Money{Minor: minor, Currency: currency}, text[end:], err
}

// parse reads the first line of a :61: field: value date, booking date, mark,
// funds letter, amount, type, customer reference and bank reference.
func (e *entry) parse(currency reconcile.Currency) (err error) {
	const longestBeforeAmount = len("YYMMDDMMDDRDR")
	value := e.head
	if len(value) <= longestBeforeAmount && !strings.Contains(value, ",") && len(e.extra) > 0 {
		value += e.extra[0] // some banks break the line before the amount
	}
	dates := value[:statement.Digits(value)]
	var ok bool
	if e.Day, ok = bookingDay(dates); !ok {
		return fmt.Errorf("%s does not start with a date as YYMMDD, or YYMMDD and MMDD", reconcile.Quote(value))
	}

	rest, reversed := strings.CutPrefix(strings.TrimLeft(value[len(dates):], " "), "R")
	if rest == "" || rest[0] != 'C' && rest[0] != 'D' {
		return fmt.Errorf("%s has no mark C, D, RC or RD after its date", reconcile.Quote(value))
	}
	// A reversal's mark names the booking that it undoes.
	if (rest[0] == 'D') != reversed {
		e.Direction = reconcile.Out
	}
	if rest = rest[1:]; rest != "" && rest[0] >= 'A' && rest[0] <= 'Z' {
		rest = rest[1:] // the currency's third letter
	}
	if e.Amount, rest, err = cutAmount(strings.TrimLeft(rest, " "), currency); err != nil {
		return err
	}

	rest = strings.TrimLeft(rest, " ") // some banks pad the amount
	code := rest[:min(4, len(rest))]
	e.Kind = statement.SwiftKind(code)
	if reversed {
		e.Kind = cmp.Or(e.Kind, statement.Undoing)
	}
	customer, _, _ := strings.Cut(rest[len(code):], "//")
	e.customer = strings.TrimSpace(customer)
	return nil
}

// bookingDay reads the value date and, if there is one, the booking date. That
// has no year, and lies in the one that puts it nearest the value date.
func bookingDay(dates string) (reconcile.Date, bool) {
	valueDay, ok := statement.ShortDate(dates[:min(6, len(dates))])
	switch {
	case !ok:
		return 0, false
	case len(dates) == 6 || dates[6:] == "0000" || dates[6:] == dates[2:6]:
		return valueDay, true
	case len(dates) == 12:
		return statement.ShortDate(dates[6:])
	case len(dates) != 10:
		return 0, false
	}
	const halfYear = 183
	year := valueDay.At(0, time.UTC).Year()
	day, ok := statement.DayOfYear(year, dates[6:])
	switch {
	case day-valueDay > halfYear:
		return statement.DayOfYear(year-1, dates[6:])
	case valueDay-day > halfYear:
		return statement.DayOfYear(year+1, dates[6:])
	}
	return day, ok
}
