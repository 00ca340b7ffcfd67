// Package statement holds what the readers of bank statements share: turning
// entries into lines, naming them, and proving a file against its balances.
package statement

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"reconcile/reconcile"
)

// Options are a source's settings that bear on a bank statement.
type Options struct {
	// Account, if set, leaves out other accounts, and refuses a file without it.
	Account string
	// Zone places dates, and times that have no offset. Nil means UTC.
	Zone *time.Location
	// Reference, if set, finds the reference in an entry's references or free
	// text. An entry in which it finds none is not a shopper's.
	Reference func(text string) (ref string, ok bool)
}

// Parts calls read with each text of a file: the file itself, or an archive's
// members under their names. They are read as if joined end to end, but each
// must be whole.
type Parts func(read func(name string, text io.Reader) error) error

// Whole returns the parts of a file that is one text.
func Whole(text io.Reader) Parts {
	return func(read func(string, io.Reader) error) error { return read("", text) }
}

// Read hands each of the parts to a format's reader.
func (f *File) Read(parts Parts, read func(text io.Reader) error) error {
	return parts(func(name string, text io.Reader) error {
		f.part = name
		return read(text)
	})
}

// File gathers what a reader finds in one file, and hands on its lines.
type File struct {
	opts Options
	emit func(*reconcile.Line) error
	line reconcile.Line
	part string // the name of the text being read

	account string   // whose entries are being read
	found   bool     // whether Options.Account was seen
	others  []string // a few of the accounts that were left out

	alike    counter // lines that nothing but their order tells apart
	headers  counter // statements that the file has begun
	lastDay  reconcile.Date
	dayStart reconcile.Instant

	page       page
	accounts   map[accountKey]standing
	recorded   accountKey // of the last page, if it had balances
	statements []reconcile.Statement
	checks     []check
	failure    error // the first control that did not hold
}

type check struct {
	control, unit string
	count         int
}

// NewFile starts a file whose lines go to emit.
func NewFile(opts Options, emit func(*reconcile.Line) error) *File {
	if opts.Zone == nil {
		opts.Zone = time.UTC
	}
	opts.Account = plainAccount(opts.Account)
	return &File{opts: opts, emit: emit, accounts: map[accountKey]standing{}}
}

// Zone returns where the source's dates begin and end.
func (f *File) Zone() *time.Location { return f.opts.Zone }

// WantsText reports whether free text is of use, so a reader can skip it.
func (f *File) WantsText() bool { return f.opts.Reference != nil }

// Select names the account that the next entries belong to, and reports
// whether the source wants them.
func (f *File) Select(account string, row int) (wanted bool, err error) {
	const listed = 5
	f.account = plainAccount(account)
	switch {
	case len(f.account) > reconcile.MaxIdentifier:
		return false, Errorf(row, "", "account %s is past the limit of %d bytes", reconcile.Quote(account), reconcile.MaxIdentifier)
	case f.opts.Account == "":
		return true, nil
	case f.account == "":
		return false, Errorf(row, "", "the statement names no account, so it cannot be held against `account`")
	case isAccount(f.account, f.opts.Account):
		f.found = true
		return true, nil
	}
	if len(f.others) < listed {
		if shown := reconcile.Quote(f.account); !slices.Contains(f.others, shown) {
			f.others = append(f.others, shown)
		}
	}
	return false, nil
}

func plainAccount(account string) string {
	return strings.ToUpper(strings.Join(strings.Fields(account), ""))
}

// isAccount allows for the bank code and the currency that banks write around
// an account number, and for leading zeros.
func isAccount(stated, wanted string) bool {
	if stated == wanted {
		return true
	}
	for part := range strings.SplitSeq(stated, "/") {
		if part == wanted {
			return true
		}
		if number := len(part) - 3; number > 0 {
			if _, err := reconcile.ParseCurrency(part[number:]); err == nil {
				part = part[:number]
			}
		}
		if strings.TrimLeft(part, "0") == strings.TrimLeft(wanted, "0") {
			return true
		}
	}
	return false
}

// Held notes that a control held for one more unit, such as a statement.
func (f *File) Held(control, unit string) {
	for i := range f.checks {
		if c := &f.checks[i]; c.control == control && c.unit == unit {
			c.count++
			return
		}
	}
	f.checks = append(f.checks, check{control, unit, 1})
}

// Failed notes a control that does not hold. Reading goes on, so that every
// line can still be shown; [File.Finish] returns the first failure.
func (f *File) Failed(row int, control, stated, counted string) {
	if f.failure == nil {
		f.failure = &reconcile.InputError{File: f.part, Row: row, Cause: &reconcile.TotalsError{Control: control, Stated: stated, Counted: counted}}
	}
}

// Finish returns the proof of a file that was read to its end.
func (f *File) Finish() (reconcile.Proof, error) {
	if f.opts.Account != "" && !f.found {
		cause := "the file has nothing on account " + reconcile.Quote(f.opts.Account)
		if len(f.others) > 0 {
			cause += "; it has " + strings.Join(f.others, ", ")
		}
		return reconcile.Proof{}, &reconcile.InputError{Cause: errors.New(cause)}
	}
	proof := reconcile.Proof{Statements: f.statements}
	for _, c := range f.checks {
		sentence := fmt.Sprintf("%s of %d %s", c.control, c.count, c.unit)
		if c.count > 1 {
			sentence += "s"
		}
		proof.Checks = append(proof.Checks, sentence)
	}
	return proof, f.failure
}

// Errorf returns an error about a field that starts on a row.
func Errorf(row int, field, format string, args ...any) error {
	return &reconcile.InputError{Row: row, Column: field, Cause: fmt.Errorf(format, args...)}
}
