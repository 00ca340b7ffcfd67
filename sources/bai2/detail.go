package bai2

import (
	"strconv"
	"strings"

	"reconcile/reconcile"
	"reconcile/sources/internal/statement"
)

// detail reads a 16 record: type, amount, funds type, bank reference, customer
// reference and text.
func (r *reader) detail(rec *record) error {
	text := rec.field()
	code, err := strconv.Atoi(text)
	if err != nil || statement.Digits(text) != 3 || len(text) != 3 {
		return rec.errorf("%s is not a type code", reconcile.Quote(text))
	}
	minor, stated, err := r.amount(rec)
	if err != nil || !r.wanted {
		return err
	}
	entry := statement.Entry{
		Amount: reconcile.Money{Minor: minor, Currency: r.currency},
		Day:    r.group.day, Status: r.group.status, Kind: statement.BAIKind(code), Row: rec.row,
	}
	switch {
	case code >= 100 && code <= 399, code >= 920 && code <= 959:
		entry.Direction = reconcile.In
	case code >= 400 && code <= 699, code >= 960:
		entry.Direction = reconcile.Out
	case code >= 800 && code <= 899 && minor != 0 && code != 890:
		return rec.errorf("type code %d is neither a credit nor a debit", code)
	default: // balances, loans and messages move nothing on this account
		return nil
	}
	if !stated || minor < 0 {
		return rec.errorf("a detail needs an amount, and one with no minus sign: its type code gives the direction")
	}
	if err := rec.skipFunds(); err != nil {
		return err
	}
	if banksReference := rec.field(); r.booking != 0 {
		entry.Booking = r.booking
	} else {
		entry.Booking = statement.ByNumbers(banksReference)
	}
	customer := rec.field()
	if strings.Trim(customer, "0") == "" {
		customer = ""
	}
	text = rec.text()
	entry.Reference = r.file.Reference([]string{customer, labelled(text)}, strings.ReplaceAll(text, "\n", " "))
	return r.file.Emit(&entry, 0)
}

// labelled finds a reference that the bank has labelled in a detail's text.
func labelled(text string) string {
	for _, label := range [...]string{"EREF:", "EREF=", "TRID:", "OBI:", "OBI="} {
		before, value, found := strings.Cut(text, label)
		if !found || before != "" && before[len(before)-1]-'A' < 26 {
			continue
		}
		if end := strings.IndexAny(value, "\n,;"); end >= 0 {
			value = value[:end]
		}
		words := strings.Fields(value)
		for i, word := range words {
			if strings.ContainsAny(word, ":=") && i > 0 { // the next label
				words = words[:i]
				break
			}
		}
		// More words than one are the payer's message, not an id.
		if len(words) == 1 && !strings.HasSuffix(words[0], ":") {
			return words[0]
		}
	}
	return ""
}
