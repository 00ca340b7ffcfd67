// Package bai2 reads BAI2 cash management balance reports.
package bai2

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"reconcile/reconcile"
	"reconcile/sources/internal/statement"
)

// Read emits the transaction details of every account in the file, and proves
// each account, group and file against its trailer.
func Read(parts statement.Parts, opts statement.Options, emit func(*reconcile.Line) error) (reconcile.Proof, error) {
	r := reader{file: statement.NewFile(opts, emit)}
	if err := r.file.Read(parts, r.text); err != nil {
		return reconcile.Proof{}, err
	}
	return r.file.Finish()
}

func (r *reader) text(text io.Reader) error {
	r.record.row = 0
	if err := statement.EachLine(text, startsRecord, r.line); err != nil {
		return err
	}
	if r.record.row == 0 {
		return statement.Errorf(0, "", "the file is empty")
	}
	if err := r.use(&r.record); err != nil || r.depth == outside {
		return err
	}
	return statement.Errorf(r.record.row, "", "the file is cut off: it ends before its trailer (99)")
}

// A file holds groups, and a group holds accounts.
const (
	outside = iota
	inFile
	inGroup
	inAccount
)

// section is what a trailer will be held against.
type section struct{ total, parts, records int64 }

type reader struct {
	file     *statement.File
	record   record // waits for its continuations
	depth    int
	sections [inAccount + 1]section

	group    group
	currency reconcile.Currency // the account's
	booking  reconcile.Booking  // of all its lines, if it has final balances
	wanted   bool
}

type group struct {
	day      reconcile.Date
	currency string
	status   reconcile.LineStatus
	sameDay  bool
}

func (r *reader) line(line string, row int) error {
	code, body := splitCode(line)
	switch {
	case r.record.row == 0 && code != "01":
		return statement.Errorf(row, "", "this is not a BAI2 file: it starts with %s, not with a file header (01)", reconcile.Quote(line))
	case code == "" || code == "88":
		return r.record.extend(code, body, len(line))
	case r.record.row != 0:
		if err := r.use(&r.record); err != nil {
			return err
		}
	}
	r.record.start(code, body, len(line), row)
	return nil
}

var depthOf = map[string]int{"01": outside, "02": inFile, "03": inGroup, "16": inAccount, "49": inAccount, "98": inGroup, "99": inFile}

func (r *reader) use(rec *record) error {
	if depthOf[rec.code] != r.depth {
		expected := [...]string{"a file header (01)", "a group header (02) or the file trailer (99)",
			"an account (03) or the group trailer (98)", "a detail (16) or the account trailer (49)"}
		return rec.errorf("it stands where %s belongs", expected[r.depth])
	}
	if rec.code[0] == '0' {
		r.sections[r.depth].parts++
		r.depth++
		r.sections[r.depth] = section{}
	}
	r.sections[r.depth].records += rec.count
	switch rec.code {
	case "01":
		r.file.MayRepeat()
		return nil
	case "02":
		return r.openGroup(rec)
	case "03":
		return r.openAccount(rec)
	case "16":
		return r.detail(rec)
	}
	return r.trailer(rec)
}

func (r *reader) openGroup(rec *record) error {
	rec.skip(2) // receiver and originator
	status, date := rec.field(), rec.field()
	rec.skip(1) // time of day
	currency, modifier := rec.field(), rec.field()

	g := group{currency: cmp.Or(currency, "USD"), sameDay: modifier == "4"}
	var ok bool
	if g.day, ok = statement.ShortDate(date); !ok {
		return rec.errorf("the as-of date %s is not YYMMDD", reconcile.Quote(date))
	}
	switch modifier {
	case "", "2", "4":
	case "1", "3": // interim data, which the final report repeats or drops
		g.status = reconcile.LinePending
	default:
		return rec.errorf("the as-of-date modifier %s is not 1, 2, 3 or 4", reconcile.Quote(modifier))
	}
	switch status {
	case "", "1":
	case "2":
		return rec.errorf("the group deletes data that the bank sent before (status 2): take out the file that it withdraws, and this one")
	case "3": // a correction: whatever the booked lines lack must wait for a person
		g.status = reconcile.LinePending
	case "4": // test data
		g.status = reconcile.LineDeclined
	default:
		return rec.errorf("the group status %s is not 1, 2, 3 or 4", reconcile.Quote(status))
	}
	if g.sameDay != r.group.sameDay {
		r.file.MayRepeat()
	}
	r.group = g
	return nil
}

func (r *reader) openAccount(rec *record) (err error) {
	header := r.group.day.String() + strings.Join(rec.pieces, ",")
	if r.wanted, err = r.file.Select(rec.field(), rec.row); err != nil {
		return err
	}
	if r.currency, err = reconcile.ParseCurrency(cmp.Or(rec.field(), r.group.currency)); err != nil && r.wanted {
		return rec.errorf("%w", err)
	}
	r.booking = 0
	page := statement.Page{Day: r.group.day, Row: rec.row}
	for rec.more() {
		code := rec.field()
		if code == "" {
			continue
		}
		if len(code) != 3 || statement.Digits(code) != 3 {
			return rec.errorf("%s is not a type code", reconcile.Quote(code))
		}
		minor, stated, err := r.amount(rec)
		if err != nil {
			return err
		}
		switch balance := (reconcile.Money{Minor: minor, Currency: r.currency}); {
		case stated && code == "010":
			page.Opening = balance
		case stated && code == "015":
			page.Closing = balance
		}
		rec.skip(1) // item count
		if err := rec.skipFunds(); err != nil {
			return err
		}
	}
	if !r.wanted || r.group.status != reconcile.LineSettled {
		return nil
	}
	if r.file.Seen(header) {
		r.file.MayRepeat()
	}
	if r.group.sameDay || page.Opening.Currency == 0 || page.Closing.Currency == 0 {
		return nil
	}
	r.booking = statement.ByBalance(page.Opening.Minor)
	return r.file.Balances(page)
}

// amount reads the next field, and counts it towards the account's trailer.
func (r *reader) amount(rec *record) (minor int64, stated bool, err error) {
	text := rec.field()
	if text == "" {
		return 0, false, nil
	}
	if strings.Contains(text, ".") {
		return 0, false, rec.errorf("the amount %s has a decimal point; BAI2 amounts are in minor units", reconcile.Quote(text))
	}
	if minor, err = reconcile.ParseMinor(text, 0); err != nil {
		return 0, false, rec.errorf("%w", err)
	}
	return minor, true, statement.Add(&r.sections[inAccount].total, minor, rec.row)
}

func (r *reader) trailer(rec *record) error {
	const accounts, records = "number of accounts", "number of records"
	unit := [...]string{inFile: "file", inGroup: "group", inAccount: "account"}[r.depth]
	counted := r.sections[r.depth]
	type control struct {
		name    string
		counted int64
	}
	controls := []control{{"control total", counted.total}}
	switch r.depth {
	case inGroup:
		controls = append(controls, control{accounts, counted.parts})
	case inFile:
		controls = append(controls, control{"number of groups", counted.parts})
	}
	for _, c := range append(controls, control{records, counted.records}) {
		if !rec.more() && !rec.closed {
			return rec.errorf("the trailer is cut off before its %s", c.name)
		}
		text := rec.field()
		if text == "" {
			continue
		}
		switch stated, err := strconv.ParseInt(text, 10, 64); {
		case err != nil:
			return rec.errorf("the %s %s is not a whole number", c.name, reconcile.Quote(text))
		case c.name == accounts && stated == counted.records: // some banks have no field for it
			r.file.Held(records, unit)
		case stated != c.counted:
			r.file.Failed(rec.row, c.name+" of the "+unit, strconv.FormatInt(stated, 10), strconv.FormatInt(c.counted, 10))
		default:
			r.file.Held(c.name, unit)
		}
	}
	if r.depth--; r.depth == outside {
		return nil
	}
	r.sections[r.depth].records += counted.records
	return statement.Add(&r.sections[r.depth].total, counted.total, rec.row)
}
