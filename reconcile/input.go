package reconcile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// Input is one file, opened for reading.
type Input struct {
	Name   string      // for its extension and for messages
	Stream io.Reader   // its bytes from the start
	Random io.ReaderAt // the same bytes, for formats that must seek
	Size   int64
	// Borrows is the caller's word that emit clones each string that it keeps. The
	// reader may then use the memory behind a row's strings again.
	Borrows bool
}

// Reader reads a file of payments, keys or lines from top to bottom.
//
// It may hand emit the same pointer every time. Unless the input Borrows, the strings
// in a row stay valid, but they can pin a large buffer. An error
// from emit ends the read and is returned, wrapped or not. A Reader may be
// called for several files at once. If it returns an error the file does not
// count, whatever was emitted.
type Reader[Row any] func(in Input, emit func(*Row) error) (Proof, error)

// Proof is what a file says of its own completeness.
type Proof struct {
	// Checks describes each control that held, such as "closing balance of
	// statement 12". Many of a kind are summed up in one sentence.
	Checks []string `json:"checks,omitempty"`
	// Statements lists the file's runs of booked entries between two balances,
	// in file order; consecutive pages of one account count as one.
	Statements []Statement `json:"statements,omitempty"`
}

// Statement is an account's balances before and after a run of entries.
type Statement struct {
	Account string `json:"account"` // with any card number masked
	ID      string `json:"id"`      // the same when a statement is sent again
	Opening Money  `json:"opening"`
	Closing Money  `json:"closing"`
	// Unfinished is set when the last page says that another follows.
	Unfinished bool `json:"unfinished,omitempty"`
}

// InputError says where input is unreadable, and why.
type InputError struct {
	File   string
	Row    int    // from 1; zero if the fault is the whole file's
	Column string // the column, field or element; may be empty
	Cause  error  // shows input only through [Quote]
}

func (e *InputError) Error() string {
	var place []string
	if e.File != "" {
		place = append(place, e.File)
	}
	if e.Row > 0 {
		place = append(place, fmt.Sprintf("row %d", e.Row))
	}
	if e.Column != "" {
		place = append(place, "column "+e.Column)
	}
	if len(place) == 0 {
		return e.Cause.Error()
	}
	return strings.Join(place, ", ") + ": " + e.Cause.Error()
}

func (e *InputError) Unwrap() error { return e.Cause }

// ProblemOf words why the file at a path is refused, or nothing for no error.
func ProblemOf(path string, err error) string {
	if err == nil {
		return ""
	}
	if input, ok := errors.AsType[*InputError](err); ok {
		named := *input
		named.File = path
		return named.Error()
	}
	return fmt.Sprintf("%s: %v", path, err)
}

// TotalsError is the cause when every row was read and emitted, but the file's
// balances or trailers do not hold.
type TotalsError struct {
	Control string // which control failed
	Stated  string // what the file says
	Counted string // what its rows come to
}

func (e *TotalsError) Error() string {
	return fmt.Sprintf("%s: the file states %s, but its rows come to %s", e.Control, e.Stated, e.Counted)
}

// LiveLedger reads payments and keys from the database that holds them.
//
// A row that cannot be understood, or a replica that is behind, is an
// [*InputError]; the run reports any error of Changes as a gap. Emitted rows
// follow the rules of [Reader], and emit is never called twice at once.
type LiveLedger interface {
	// Changes emits, from one snapshot: every key in progress; then the payments
	// created before until that are new or changed since the cursor, and the
	// payments of those keys. It may emit more, or a payment twice. With no
	// cursor it starts at since, and adds all older payments that are pending.
	// It returns the cursor for the next call.
	Changes(ctx context.Context, cursor string, since, until time.Time,
		payment func(*Payment) error, key func(*Key) error) (next string, err error)
	// Payments emits every payment that now has one of the references.
	Payments(ctx context.Context, references []string, emit func(*Payment) error) error
	// OpenKeys emits every key that is now in progress.
	OpenKeys(ctx context.Context, emit func(*Key) error) error
	// Rows returns what the ledger now has for each of the actions, from one snapshot.
	Rows(ctx context.Context, actions []*Action) ([]LedgerRows, error)
}

// LedgerRows is what a live ledger has that bears on one action.
type LedgerRows struct {
	// Payments are those with the action's reference, payment id or key, and the
	// one that is kept in its place.
	Payments []Payment
	Key      *Key // nil if there is none
}
