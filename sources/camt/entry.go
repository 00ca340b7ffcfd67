package camt

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"reconcile/reconcile"
	"reconcile/sources/internal/statement"
)

// maxBatch is the most transactions in one entry. They are held in memory
// until it is known whether they add up.
const maxBatch = 1_000_000

// entry is an Ntry: one booking, which may be a batch of transactions.
type entry struct {
	amount                      amount
	indicator, reversal, status string
	booked, valued              string
	code                        code
	text                        string
	number                      string // the bank's own
	detailsIn                   string // the kind of message that lists the batch
	batchSize                   int    // as stated
	parts                       []part
	transaction                 transaction // the last one read
}

// transaction is a TxDtls.
type transaction struct {
	references      []string // the end-to-end id first
	message, text   string
	numbers         string    // the banks' own
	amounts         [4]amount // in the order in which they are trusted
	indicator       string
	code            code
	returned        bool
	reasonForReturn string
}

// part is what must be kept of a transaction until its entry ends.
type part struct {
	reference string
	minor     int64 // negative if it has no amount in the entry's currency
	row       int32
	booking   reconcile.Booking // by its own numbers, if it has any
	kind      statement.Kind
	opposed   bool // its direction is not the entry's
}

func (r *reader) readEntry(rep *report) error {
	e, row := &r.entry, r.row()
	*e = entry{parts: e.parts[:0], transaction: transaction{references: e.transaction.references[:0]}}
	err := r.children(func(name string) error {
		switch name {
		case "Amt":
			return r.amount(&e.amount)
		case "CdtDbtInd":
			return r.text(&e.indicator)
		case "RvslInd":
			return r.text(&e.reversal)
		case "Sts":
			return r.text(&e.status)
		case "BookgDt":
			return r.text(&e.booked)
		case "ValDt":
			return r.text(&e.valued)
		case "AcctSvcrRef":
			return r.text(&e.number)
		case "BkTxCd":
			return r.code(&e.code)
		case "AddtlInfInd":
			return r.textAt(&e.detailsIn, "MsgNmId")
		case "AddtlNtryInf":
			return r.text(&e.text)
		case "NtryDtls":
			return r.children(r.entryDetail)
		}
		return nil
	})
	if err != nil {
		return err
	}
	e.amount.currency = cmp.Or(e.amount.currency, rep.currency)
	whole, err := r.wholeEntry(row)
	if err != nil {
		return err
	}
	if whole.Status == reconcile.LineSettled {
		whole.Day = cmp.Or(whole.Day, rep.day)
		whole.Booking = rep.booking(&whole, e)
		if err := r.file.Book(&whole); err != nil {
			return err
		}
	}
	if err := rep.summary.count(&whole, max(e.batchSize, len(e.parts), 1)); err != nil {
		return err
	}
	return r.emit(whole)
}

// booking marks an entry by the statement's balance or, in a notification, by
// the bank's numbers. With neither, each report is taken to tell of other bookings.
func (rep *report) booking(whole *statement.Entry, e *entry) reconcile.Booking {
	if rep.tally != nil || rep.isCopy {
		for i := range e.parts {
			e.parts[i].booking = 0
		}
	}
	switch {
	case rep.tally != nil:
		return statement.ByBalance(rep.tally.Add(whole))
	case rep.isCopy:
		return 0
	case len(e.parts) == 1 && e.parts[0].booking != 0:
		return e.parts[0].booking
	}
	return statement.ByNumbers(cmp.Or(e.number, rep.id) + " " + e.booked)
}

func (r *reader) wholeEntry(row int) (whole statement.Entry, err error) {
	e := &r.entry
	whole = statement.Entry{Row: row, Kind: e.code.kind()}
	if whole.Amount, whole.Direction, err = booking(e.amount, e.indicator, row); err != nil {
		return whole, err
	}
	if isTrue(e.reversal) { // a label: the direction is already the reversal's own
		whole.Kind = cmp.Or(whole.Kind, statement.Undoing)
	}
	switch e.status {
	case "BOOK":
	case "PDNG", "INFO", "FUTR":
		whole.Status = reconcile.LinePending
	default:
		return whole, statement.Errorf(row, "Sts", "%s is not BOOK, PDNG, INFO or FUTR", reconcile.Quote(e.status))
	}
	if date := cmp.Or(e.booked, e.valued); date != "" {
		var ok bool
		if whole.Day, whole.At, ok = parseMoment(date, r.file.Zone()); !ok {
			return whole, statement.Errorf(row, "BookgDt", "%s is not a date", reconcile.Quote(date))
		}
	}
	return whole, nil
}

// emit hands on a batch's transactions if they add up, and else the entry whole.
func (r *reader) emit(whole statement.Entry) error {
	e := &r.entry
	net, gross := e.sums()
	addsUp := net == whole.Amount.Minor || gross == whole.Amount.Minor
	switch {
	case len(e.parts) > 1 && addsUp:
		// A reversed batch may list its transactions with their first direction.
		return r.emitParts(whole, e.parts, net == whole.Amount.Minor)
	case len(e.parts) == 1 && (e.batchSize <= 1 || addsUp):
		whole.Kind, whole.Reference = kindOf(e.parts[0].kind, whole.Kind), e.parts[0].reference
		e.parts = e.parts[:0]
		fallthrough
	case len(e.parts) == 0 && e.batchSize <= 1:
		whole.Reference = cmp.Or(whole.Reference, r.file.Reference(nil, e.text))
	}
	if whole.Reference == "" && strings.Contains(strings.ToLower(e.detailsIn), "camt.054") {
		whole.Kind = statement.Unrelated // the notification brings this money, payment by payment
		return r.file.Emit(&whole, 0)
	}
	if err := r.file.Emit(&whole, 0); err != nil {
		return err
	}
	// What is left did not add up, so it is no money. But the bank has named these
	// payments, and silence would have them failed: as pending lines they wait.
	whole.Status = reconcile.LinePending
	return r.emitParts(whole, slices.DeleteFunc(e.parts, func(p part) bool { return p.reference == "" }), true)
}

// sums adds up the transactions, with and without regard to their direction.
// Both sums are -1 if one has no amount.
func (e *entry) sums() (net, gross int64) {
	for _, p := range e.parts {
		if p.minor < 0 || statement.Add(&gross, p.minor, 0) != nil {
			return -1, -1
		}
		if net += p.minor; p.opposed {
			net -= 2 * p.minor
		}
	}
	return net, gross
}

func (r *reader) emitParts(whole statement.Entry, parts []part, ownDirections bool) error {
	for _, p := range parts {
		line := whole
		line.Reference, line.Amount.Minor, line.Row, line.Kind = p.reference, max(p.minor, 0), int(p.row), kindOf(p.kind, whole.Kind)
		line.Booking = cmp.Or(p.booking, whole.Booking)
		if p.opposed && ownDirections {
			line.Direction = reconcile.In + reconcile.Out - whole.Direction
		}
		if err := r.file.Emit(&line, 0); err != nil {
			return err
		}
	}
	return nil
}

// kindOf prefers what a transaction says to what its entry says, unless that
// is only a vaguer word for a return.
func kindOf(transaction, entry statement.Kind) statement.Kind {
	if transaction == statement.Undoing && entry == statement.Dispute {
		return entry
	}
	return cmp.Or(transaction, entry)
}

func (r *reader) entryDetail(name string) error {
	e := &r.entry
	switch name {
	case "Btch":
		var stated string
		err := r.textAt(&stated, "NbOfTxs")
		size, _ := strconv.ParseUint(stated, 10, 31) // with no number, the details speak for themselves
		e.batchSize += int(size)
		return err
	case "TxDtls":
		if len(e.parts) == maxBatch {
			return r.errorf("the entry is past the limit of %d transactions", maxBatch)
		}
		t, row := &e.transaction, r.row()
		*t = transaction{references: append(t.references[:0], "")}
		if err := r.children(r.transactionField); err != nil {
			return err
		}
		p := part{row: int32(row), kind: t.kind(), minor: t.minorIn(e.amount.currency)}
		if t.numbers != "" {
			p.booking = statement.ByNumbers(e.number + " " + e.booked + t.numbers)
		}
		p.opposed = t.indicator != "" && t.indicator != e.indicator
		p.reference = strings.Clone(r.file.Reference(t.references, t.message, t.text))
		e.parts = append(e.parts, p)
	}
	return nil
}

func (r *reader) transactionField(name string) error {
	t := &r.entry.transaction
	switch name {
	case "Refs":
		return r.children(func(name string) (err error) {
			switch name {
			case "EndToEndId":
				return r.text(&t.references[0])
			case "AcctSvcrRef", "TxId", "UETR":
				var number string
				if err = r.text(&number); len(t.numbers) < statement.MaxField {
					t.numbers += " " + number
				}
			}
			return err
		})
	case "Amt":
		return r.amount(&t.amounts[0])
	case "AmtDtls":
		return r.children(func(name string) error {
			for i, known := range [...]string{"TxAmt", "CntrValAmt", "InstdAmt"} {
				if name == known {
					return r.within(func() error { return r.amount(&t.amounts[1+i]) }, "Amt")
				}
			}
			return nil
		})
	case "CdtDbtInd":
		return r.text(&t.indicator)
	case "BkTxCd":
		return r.code(&t.code)
	case "RmtInf":
		return r.children(r.remittance)
	case "RtrInf": // some banks send it empty on every transaction
		return r.children(func(name string) error {
			var text string
			err := r.text(&text)
			if t.returned = t.returned || text != ""; name == "Rsn" {
				t.reasonForReturn = text
			}
			return err
		})
	case "AddtlTxInf":
		return r.freeText(&t.text)
	}
	return nil
}

func (r *reader) remittance(name string) error {
	const kept = 8 // of the invoices that one transfer pays
	t := &r.entry.transaction
	if name == "Ustrd" {
		return r.freeText(&t.message)
	}
	return r.children(func(name string) error {
		switch {
		case name == "CdtrRefInf" && len(t.references) <= kept:
			t.references = append(t.references, "")
			return r.textAt(&t.references[len(t.references)-1], "Ref")
		case name == "AddtlRmtInf":
			return r.freeText(&t.text)
		}
		return nil
	})
}

// freeText adds an element's text to what came before. A full element was
// broken wherever it stood, perhaps inside a reference.
func (r *reader) freeText(into *string) error {
	const width = 140
	if !r.file.WantsText() {
		return nil
	}
	var text string
	if err := r.text(&text); err != nil {
		return err
	}
	if utf8.RuneCountInString(text) != width {
		text += " "
	}
	if *into += text; len(*into) > statement.MaxField {
		return r.errorf("%w", errTooLong)
	}
	return nil
}

func (t *transaction) kind() statement.Kind {
	switch kind := t.code.kind(); {
	case t.reasonForReturn == "MD01" || t.reasonForReturn == "MD06": // no mandate; the payer asked for it back
		return statement.Dispute
	case t.returned:
		return cmp.Or(kind, statement.Undoing)
	default:
		return kind
	}
}

// minorIn returns the transaction's amount in the currency, or -1.
func (t *transaction) minorIn(currency string) int64 {
	for _, a := range t.amounts {
		if a.row != 0 && strings.EqualFold(a.currency, currency) {
			if money, err := a.money(); err == nil {
				return max(money.Minor, -money.Minor)
			}
		}
	}
	return -1
}
