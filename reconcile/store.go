package reconcile

import (
	"context"
	"errors"
	"time"

	"reconcile/internal/records"
)

// ErrBusy means that another run is at work on one of the rails.
var ErrBusy = errors.New("another run is at work")

// Store is what runs remember.
type Store interface {
	// BeginRun starts a run's one transaction and locks its rails, or returns
	// ErrBusy. The locks go with the transaction, or with the process.
	BeginRun(ctx context.Context, rails []string) (Tx, error)
}

// Change is a row to write. Old is nil when the row is new.
type Change[Row any] struct{ Old, New *Row }

// Tx is a transaction on the store. It is not safe for concurrent use.
type Tx interface {
	records.Table

	// LockDecisions waits until nobody else may change mismatches or actions.
	LockDecisions() error

	Books() ([]*Book, error)
	SaveBook(book *Book) error // and deletes the rail's memory, to be added anew
	AddMemory(rail string, piece int, data []byte) error
	Memory(rail string, piece int) ([]byte, error) // nil if there is none
	Files(rail string) ([]*File, error)
	SaveFiles(files []Change[File]) error // New is nil to delete
	Waivers() ([]Waiver, error)
	LineLinks() ([]LineLink, error)

	// Touched lists the subjects whose mismatches or actions were changed
	// outside a run, until ClearTouched.
	Touched() ([]Place, error)
	ClearTouched(rail string) error

	// ActionsOn and MismatchesOn return all that any rail has on the subjects.
	ActionsOn(subjects []string) ([]*Action, error)
	MismatchesOn(subjects []string) ([]*Mismatch, error)
	// EachUnmended visits a rail's mismatches of some findings that still hold,
	// and were first seen on or after a date.
	EachUnmended(rail string, findings []Finding, since Date, each func(*Mismatch) error) error
	SaveActions(changes []Change[Action]) error
	SaveMismatches(changes []Change[Mismatch]) error

	// Totals sums up the unsettled mismatches, and the actions whose effect has
	// yet to show.
	Totals(date Date) (mismatches []MismatchTotal, actions []ActionTotal, err error)

	// NextRunID returns a number that no other run has, even one at work now.
	NextRunID() (int64, error)
	SaveRun(rails []string, summary *Summary, started, finished time.Time) error
	// LastSummary is nil before the first run.
	LastSummary() (*Summary, error)

	Commit() error
	Rollback() // does nothing after Commit
}

// Place is a subject on a rail.
type Place struct{ Rail, Subject string }

// Waiver is a person's word that a source had nothing to deliver on a date.
type Waiver struct {
	Source string // RAIL/NAME
	Date   Date
}

// LineLink is a person's word that the lines of one subject belong to another.
type LineLink struct {
	Rail, From, To string
	Through        Date // the person saw the lines up to this date; later ones stay where they are
}
