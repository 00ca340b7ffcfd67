// Package mt940 reads SWIFT MT940 bank statements.
package mt940

import (
	"io"
	"strings"

	"reconcile/reconcile"
	"reconcile/sources/internal/statement"
)

// Read emits the entries of every statement in the file, and proves each page
// against its balances.
func Read(parts statement.Parts, opts statement.Options, emit func(*reconcile.Line) error) (reconcile.Proof, error) {
	r := reader{file: statement.NewFile(opts, emit)}
	if err := r.file.Read(parts, r.text); err != nil {
		return reconcile.Proof{}, err
	}
	// A lone, whole SWIFT message is a page that was delivered as a file of its own.
	if r.page.Unfinished && (r.pages > 1 || !r.enveloped) {
		r.file.Failed(r.page.Row, "last page of the statement", "that more pages follow (:62M:)", "an end there, so it is cut off")
	}
	return r.file.Finish()
}

type place uint8

const (
	between place = iota // before a statement, or after its closing balance
	inHeader
	inEntries
)

type reader struct {
	file      *statement.File
	place     place
	row       int
	pages     int
	enveloped bool // the last page ended in SWIFT's own trailer

	account string
	wanted  bool
	page    statement.Page
	tally   statement.Tally

	entry entry // waits for its text; its Row is zero if there is none
}

func (r *reader) line(line string, row int) error {
	r.row = row
	if r.place != inEntries {
		r.enveloped = r.enveloped || strings.HasPrefix(line, "-}")
		if strings.Contains(line, "{1:") {
			r.place = inHeader
		}
		if _, body, found := strings.Cut(line, "{4:"); found {
			line = body
		}
		line = strings.TrimSpace(line)
	}
	tag, value := splitTag(line)
	switch tag {
	case "60F", "60M", "60":
		return r.open(tag, value)
	case "61":
		return r.startEntry(value)
	case "62F", "62M", "62":
		return r.close(tag, value)
	}
	if r.place == inEntries {
		// Wrapped text can begin like any other tag: a time of day is enough.
		return r.entry.addText(tag, value, line)
	}
	switch tag {
	case "20":
		r.place, r.account = inHeader, ""
	case "25", "25P":
		r.place, r.account = inHeader, value
	}
	return nil
}

// splitTag splits ":61:text". The tag is empty if the line has none.
func splitTag(line string) (tag, value string) {
	if len(line) >= 4 && line[0] == ':' {
		if end := strings.IndexByte(line[1:min(len(line), 5)], ':'); end >= 2 {
			return line[1 : 1+end], line[2+end:]
		}
	}
	return "", line
}

func (r *reader) open(tag, value string) (err error) {
	if r.place == inEntries {
		return statement.Errorf(r.row, ":"+tag+":", "the statement before this one has no closing balance (:62F:)")
	}
	r.place, r.enveloped = inEntries, false
	r.page = statement.Page{Later: tag == "60M" || r.page.Unfinished && tag == "60"}
	if r.wanted, err = r.file.Select(r.account, r.row); !r.wanted {
		return err
	}
	if r.page.Opening, _, err = parseBalance(value, 0); err != nil {
		return statement.Errorf(r.row, ":"+tag+":", "%w", err)
	}
	if !r.page.Later || r.pages == 0 || r.tally.Balance != r.page.Opening.Minor {
		r.file.MayRepeat()
		r.tally = statement.Tally{Balance: r.page.Opening.Minor}
	}
	return nil
}

func (r *reader) startEntry(value string) error {
	if r.place != inEntries {
		return statement.Errorf(r.row, ":61:", "an entry with no opening balance (:60F:) before it; an MT942 intraday report cannot be read as a statement")
	}
	if err := r.endEntry(); err != nil || !r.wanted {
		return err
	}
	r.entry.head, r.entry.Row = strings.TrimSpace(value), r.row
	return nil
}

func (r *reader) endEntry() error {
	e := &r.entry
	if e.Row == 0 {
		return nil
	}
	defer e.reset()
	if err := e.parse(r.page.Opening.Currency); err != nil {
		return statement.Errorf(e.Row, ":61:", "%w", err)
	}
	e.interpret(r.file)
	if err := r.file.Book(&e.Entry); err != nil {
		return err
	}
	return r.file.Emit(&e.Entry, r.tally.Add(&e.Entry))
}

func (r *reader) close(tag, value string) (err error) {
	if r.place != inEntries {
		return statement.Errorf(r.row, ":"+tag+":", "a closing balance with no opening balance (:60F:) before it")
	}
	r.place, r.page.Row, r.page.Unfinished = between, r.row, tag == "62M"
	r.pages++
	if err := r.endEntry(); err != nil || !r.wanted {
		return err
	}
	if r.page.Closing, r.page.Day, err = parseBalance(value, r.page.Opening.Currency); err != nil {
		return statement.Errorf(r.row, ":"+tag+":", "%w", err)
	}
	return r.file.EndPage(r.page)
}

func (r *reader) text(text io.Reader) error {
	pagesBefore := r.pages
	r.row = 0
	switch err := statement.EachLine(text, nil, r.line); {
	case err != nil:
		return err
	case r.place != between:
		return statement.Errorf(r.row, "", "the file is cut off: its last statement has no closing balance (:62F:)")
	case r.row == 0:
		return statement.Errorf(0, "", "the file is empty")
	case r.pages == pagesBefore:
		return statement.Errorf(0, "", "this is not an MT940 statement: it has no opening balance (:60F:)")
	}
	return nil
}
