package statement

import (
	"cmp"
	"math"
	"strings"

	"reconcile/reconcile"
)

// MaxStatements is the most statements that a file may hold.
const MaxStatements = 100_000

type accountKey struct {
	account  string
	currency reconcile.Currency
}

// standing is where an account's last page left off.
type standing struct {
	closing    reconcile.Money
	day        reconcile.Date
	unfinished bool // more pages are to come
	statement  int  // its place in File.statements
}

// page is the booked entries since the last [File.EndPage].
type page struct {
	net      int64
	currency reconcile.Currency
	mixed    bool
}

// Page is what a statement, or one page of it, states about itself.
type Page struct {
	Opening, Closing reconcile.Money // zero where the page has none
	Day              reconcile.Date  // of the closing balance
	Later            bool            // it is not the statement's first page
	Unfinished       bool            // it is not the last
	Row              int             // of the closing balance
}

// Add adds an amount to a total. It refuses a total that could overflow.
func Add(total *int64, minor int64, row int) error {
	if *total += minor; max(*total, -*total) > math.MaxInt64/2 {
		return Errorf(row, "", "the amounts add up to more than can be counted")
	}
	return nil
}

// Book counts a booked entry towards the page's closing balance.
func (f *File) Book(e *Entry) error {
	f.page.currency = cmp.Or(f.page.currency, e.Amount.Currency)
	f.page.mixed = f.page.mixed || f.page.currency != e.Amount.Currency
	return Add(&f.page.net, e.Signed(), e.Row)
}

// Follows reports whether a page takes up where the file left the selected
// account, if it has had that account at all. Balances alone would not do: on
// an account that is swept to zero, a week's statement opens as each day's does.
func (f *File) Follows(p Page) bool {
	last, known := f.accounts[accountKey{f.account, p.Opening.Currency}]
	return !known || last.closing == p.Opening && (last.day == p.Day || p.Later && last.unfinished)
}

// EndPage proves the entries booked since the last page against this one's
// balances, and this page against the one before it.
func (f *File) EndPage(p Page) error {
	booked := f.page
	f.page, f.recorded = page{}, accountKey{}
	currency := cmp.Or(p.Opening.Currency, p.Closing.Currency, booked.currency)
	last := f.accounts[accountKey{f.account, currency}]
	continues := p.Later && last.unfinished
	switch {
	case continues && p.Opening.Currency == 0:
		p.Opening = last.closing
	case continues && p.Opening != last.closing:
		f.Failed(p.Row, "opening balance of the page, against the pages before it", p.Opening.String(), last.closing.String())
	case last.unfinished && !p.Later && p.Opening != last.closing:
		f.Failed(p.Row, "opening balance after a statement whose last page is missing", p.Opening.String(), last.closing.String())
	}

	counted := reconcile.Money{Minor: p.Opening.Minor + booked.net, Currency: currency}
	switch opens, closes := p.Opening.Currency != 0, p.Closing.Currency != 0; {
	case opens && closes && (booked.mixed || cmp.Or(booked.currency, currency) != currency):
		f.Failed(p.Row, "closing balance", p.Closing.String(), "amounts in another currency")
	case opens && closes && counted != p.Closing:
		f.Failed(p.Row, "closing balance", p.Closing.String(), counted.String())
	case opens && closes && p.Unfinished:
		f.Held("balance carried forward", "page")
	case opens && closes:
		f.Held("closing balance", "statement")
	// Where a page states one balance only, its entries give the other, and the
	// neighbouring page, in this file or another, proves it.
	case opens && p.Unfinished:
		p.Closing = counted
	case closes && p.Later:
		p.Opening = reconcile.Money{Minor: p.Closing.Minor - booked.net, Currency: currency}
	default:
		return nil
	}
	return f.record(p, continues)
}

// Balances records balances that the listed entries need not add up to.
func (f *File) Balances(p Page) error { return f.record(p, false) }

func (f *File) record(p Page, continues bool) error {
	key := accountKey{strings.Clone(f.account), p.Opening.Currency}
	place := f.accounts[key].statement
	if !continues {
		if place = len(f.statements); place == MaxStatements {
			return Errorf(p.Row, "", "the file is past the limit of %d statements", MaxStatements)
		}
		account := strings.ToValidUTF8(reconcile.MaskCards(key.account), "?")
		f.statements = append(f.statements, reconcile.Statement{Account: account, Opening: p.Opening})
	}
	// Only the date is sure to stay the same when a statement is sent again.
	f.statements[place].ID, f.statements[place].Closing = p.Day.String(), p.Closing
	f.statements[place].Unfinished = p.Unfinished
	f.accounts[key], f.recorded = standing{p.Closing, p.Day, p.Unfinished, place}, key
	return nil
}

// Finished says that the last page ended its statement after all.
func (f *File) Finished() {
	if last, known := f.accounts[f.recorded]; known {
		last.unfinished, f.statements[last.statement].Unfinished = false, false
		f.accounts[f.recorded] = last
	}
}
