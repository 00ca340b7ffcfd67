// Package camt reads ISO 20022 bank statements (camt.053) and notifications
// (camt.054), of version .02 and later.
package camt

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"reconcile/reconcile"
	"reconcile/sources/internal/statement"
)

// Read emits the entries of every statement and notification in the file, and
// proves each against its balances and its summary.
func Read(parts statement.Parts, opts statement.Options, emit func(*reconcile.Line) error) (reconcile.Proof, error) {
	r := reader{file: statement.NewFile(opts, emit)}
	if err := r.file.Read(parts, r.part); err != nil {
		return reconcile.Proof{}, err
	}
	return r.file.Finish()
}

func (r *reader) part(text io.Reader) error {
	r.document, r.reports = newDocument(text), 0
	switch err := r.children(r.envelope); {
	case err != nil:
		return err
	case r.decoder.InputOffset() == 0:
		return statement.Errorf(0, "", "the file is empty")
	case r.reports == 0:
		return statement.Errorf(0, "", "this is not a camt.053 or camt.054 file: it has no statement (Stmt) or notification (Ntfctn)")
	}
	return nil
}

type reader struct {
	*document
	file     *statement.File
	lastKind string // Stmt or Ntfctn
	reports  int    // in this part
	// continued is the account of the last report, if its message has a further page.
	continued string
	entry     entry
}

// report is a statement or a notification, or one page of it.
type report struct {
	kind, id, account, currency string
	row                         int
	pagination                  pagination
	isCopy, opensMessage        bool
	balances                    []balance
	summary                     summary

	begun, wanted bool
	day           reconcile.Date   // of its closing balance
	tally         *statement.Tally // nil without an opening balance
}

type pagination struct {
	number, last string
	ofMessage    bool
}

func (p pagination) isLater() bool {
	number, _ := strconv.Atoi(p.number) // no number is the first page
	return number > 1
}

type balance struct {
	code, indicator, date string
	amount                amount
	row                   int
}

// baiClosing is the closing balance of American banks, which need not list every entry.
const baiClosing = "015"

// envelope looks for messages, however the bank has wrapped them.
func (r *reader) envelope(name string) error {
	switch name {
	case "BkToCstmrStmt", "BkToCstmrDbtCdtNtfctn":
		return r.message()
	case "BkToCstmrAcctRpt":
		return r.errorf("this is a camt.052 intraday report, which is not final: ask the bank for camt.053 or camt.054")
	case "BkToCstmrStmtV01", "BkToCstmrDbtCdtNtfctnV01":
		return r.errorf("camt version .01 cannot be read: ask the bank for .02 or later")
	case "html", "HTML":
		return r.errorf("this is a web page, not a camt file: the download may have failed")
	}
	return r.children(r.envelope)
}

func (r *reader) message() error {
	pages := pagination{ofMessage: true}
	first := true
	return r.children(func(name string) error {
		switch name {
		case "GrpHdr":
			return r.within(func() error { return r.pagination(&pages) }, "MsgPgntn")
		case "Stmt", "Ntfctn":
			rep := report{kind: name, row: r.row(), pagination: pages, opensMessage: first}
			first = false
			return r.report(&rep)
		}
		return nil
	})
}

func (r *reader) pagination(into *pagination) error {
	return r.children(func(name string) error {
		if name == "PgNb" {
			return r.text(&into.number)
		}
		return r.text(&into.last)
	})
}

func (r *reader) report(rep *report) error {
	err := r.children(func(name string) error {
		switch name {
		case "Id":
			return r.text(&rep.id)
		case "StmtPgntn", "NtfctnPgntn":
			rep.pagination.ofMessage = false
			return r.pagination(&rep.pagination)
		case "CpyDplctInd":
			rep.isCopy = true
		case "Acct":
			return r.account(rep)
		case "Bal":
			return r.balance(rep)
		case "TxsSummry":
			return r.summary(&rep.summary)
		case "Ntry":
			if err := r.begin(rep); err != nil || !rep.wanted {
				return err
			}
			return r.readEntry(rep)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := r.begin(rep); err != nil || !rep.wanted {
		return err
	}
	page, err := rep.page(r.file)
	if err != nil {
		return err
	}
	if err := r.file.EndPage(page); err != nil {
		return err
	}
	if page.Unfinished && rep.pagination.ofMessage {
		r.continued = rep.account + " " + rep.currency
	}
	// On a page, a summary may be the page's or the whole statement's.
	return rep.summary.prove(r.file, page.Later || page.Unfinished)
}

func (r *reader) account(rep *report) error {
	return r.children(func(name string) error {
		switch name {
		case "Ccy":
			return r.text(&rep.currency)
		case "Id":
			return r.children(func(name string) error {
				if name == "IBAN" {
					return r.text(&rep.account)
				}
				return r.textAt(&rep.account, "Id")
			})
		}
		return nil
	})
}

func (r *reader) balance(rep *report) error {
	const maxBalances = 1000
	b := balance{row: r.row()}
	if len(rep.balances) == maxBalances {
		return r.errorf("the statement is past the limit of %d balances", maxBalances)
	}
	err := r.children(func(name string) error {
		switch name {
		case "Tp":
			return r.textAt(&b.code, "CdOrPrtry")
		case "Amt":
			return r.amount(&b.amount)
		case "CdtDbtInd":
			return r.text(&b.indicator)
		case "Dt":
			return r.text(&b.date)
		}
		return nil
	})
	switch b.code {
	case "OPBD", "PRCD", "CLBD", "ITBD", baiClosing:
		rep.balances = append(rep.balances, b)
	}
	return err
}

// begin is called once a report's header has been read. It decides whether the
// report's lines come on top of those before it, or may be the same ones again.
func (r *reader) begin(rep *report) (err error) {
	if rep.begun {
		return nil
	}
	lastKind := r.lastKind
	rep.begun, r.lastKind = true, rep.kind
	r.reports++
	// A message's pages may hold many statements, of which only the last can go on.
	if r.continued != "" && r.continued != rep.account+" "+rep.currency && (!rep.opensMessage || rep.pagination.isLater()) {
		r.file.Finished()
	}
	r.continued = ""
	if rep.wanted, err = r.file.Select(rep.account, rep.row); !rep.wanted {
		return err
	}
	page, err := rep.page(r.file)
	if err != nil {
		return err
	}
	name, follows := rep.id, page.Later || rep.kind == "Ntfctn" && !rep.opensMessage && !rep.isCopy
	if page.Opening.Currency != 0 {
		name, follows = fmt.Sprint(page.Opening, page.Closing, page.Day), r.file.Follows(page)
		rep.tally = &statement.Tally{Balance: page.Opening.Minor}
	}
	if closing := cmp.Or(rep.find("CLBD", nil), rep.find(baiClosing, nil)); closing != nil {
		rep.day, _, _ = parseMoment(closing.date, r.file.Zone())
	}
	if r.file.Seen(rep.kind+" "+rep.pagination.number+" "+name) || !follows || lastKind != rep.kind {
		r.file.MayRepeat()
	}
	return nil
}

// page picks the booked balances. Pages and intraday statements have interim
// ones (ITBD) in place of either.
func (rep *report) page(file *statement.File) (page statement.Page, err error) {
	page = statement.Page{Later: rep.pagination.isLater(), Unfinished: rep.pagination.last != "" && !isTrue(rep.pagination.last), Row: rep.row}

	opening, closing := cmp.Or(rep.find("OPBD", nil), rep.find("PRCD", nil)), rep.find("CLBD", nil)
	if interim := rep.find("ITBD", nil); opening == nil && (closing != nil && page.Later || closing == nil && rep.find("ITBD", interim) != nil) {
		opening = interim
	}
	if closing == nil {
		closing = rep.find("ITBD", opening)
	}
	if page.Opening, err = opening.money(); err != nil || closing == nil {
		return page, err
	}
	page.Day, _, _ = parseMoment(closing.date, file.Zone()) // it only names the statement
	page.Row = closing.row
	page.Closing, err = closing.money()
	return page, err
}

// find returns a balance other than except, in the account's currency if it can.
func (rep *report) find(code string, except *balance) (found *balance) {
	for i := range rep.balances {
		if b := &rep.balances[i]; b.code == code && b != except {
			if strings.EqualFold(b.amount.currency, rep.currency) {
				return b
			}
			found = cmp.Or(found, b)
		}
	}
	return found
}

func (b *balance) money() (reconcile.Money, error) {
	if b == nil {
		return reconcile.Money{}, nil
	}
	money, direction, err := booking(b.amount, b.indicator, b.row)
	if direction == reconcile.Out {
		money.Minor = -money.Minor
	}
	return money, err
}
