package reconcile

import (
	"fmt"
	"strings"

	"github.com/shopspring/decimal"
)

// MaxMinor is the largest amount accepted, in minor units. It leaves room to
// add amounts without overflow.
const MaxMinor = 1e15 - 1

// Money is an exact amount, in its currency's minor units. The zero Money
// means "no amount".
type Money struct {
	Minor    int64    `json:"minor"`
	Currency Currency `json:"currency"`
}

// ParseMinor reads a plain amount, such as -12.50, as a count of units that
// have the given number of decimals. Further decimals must be zeros: nothing
// is ever rounded.
func ParseMinor(text string, decimals int) (int64, error) {
	digits := text
	if digits != "" && (digits[0] == '-' || digits[0] == '+') {
		digits = digits[1:]
	}
	var minor int64
	missing, afterPoint := decimals, false
	for i := range len(digits) {
		switch digit := digits[i] - '0'; {
		case digits[i] == '.' && !afterPoint && len(digits) > 1:
			afterPoint = true
		case digit > 9:
			return 0, fmt.Errorf("%s is not an amount", Quote(text))
		case afterPoint && missing == 0:
			if digit != 0 {
				return 0, fmt.Errorf("%s has more than the %d decimals allowed", Quote(text), decimals)
			}
		default:
			minor = min(minor*10+int64(digit), MaxMinor+1)
			if afterPoint {
				missing--
			}
		}
	}
	for ; missing > 0; missing-- {
		minor = min(minor*10, MaxMinor+1)
	}
	switch {
	case digits == "":
		return 0, fmt.Errorf("%s is not an amount", Quote(text))
	case minor > MaxMinor:
		return 0, fmt.Errorf("%s is past the limit of 15 digits", Quote(text))
	case text[0] == '-':
		return -minor, nil
	}
	return minor, nil
}

// ParseAmount reads an amount that a person typed: digits, and perhaps a point.
func ParseAmount(text string) (decimal.Decimal, error) {
	const longest = 30
	amount, err := decimal.NewFromString(text[:min(len(text), longest)])
	if err != nil || len(text) > longest || strings.Trim(text, "0123456789.") != "" {
		return amount, fmt.Errorf("%s is not an amount such as 2500.00", Quote(text))
	}
	return amount, nil
}

// MoneyOf converts an amount in major units, refusing what would need rounding.
func MoneyOf(amount decimal.Decimal, currency Currency) (Money, error) {
	minor, err := ParseMinor(amount.String(), currency.Decimals())
	return Money{minor, currency}, err
}

// Decimal returns the amount in major units.
func (m Money) Decimal() decimal.Decimal {
	return decimal.New(m.Minor, -int32(m.Currency.Decimals()))
}

// Number returns the amount with all its decimals, or nothing for no amount.
func (m Money) Number() string {
	if m.Currency == 0 {
		return ""
	}
	return m.Decimal().StringFixed(int32(m.Currency.Decimals()))
}

// String returns the amount and its currency, as in "12.50 EUR".
func (m Money) String() string { return strings.TrimSpace(m.Number() + " " + m.Currency.String()) }
