package engine

import (
	"context"
	"errors"
	"time"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/records"
)

// ErrBusy means that another run is at work on one of the rails.
var ErrBusy = errors.New("another run is at work")

// UsageError is a fault in the flags or the config, not in the run.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

// Store is what runs remember.
type Store interface {
	// BeginRun starts a run's one transaction and locks its rails, or returns
	// ErrBusy. The locks go with the transaction, or with the process.
	BeginRun(ctx context.Context, rails []string) (Tx, error)
}

// Block is one row of the store's bulk table.
type Block = records.Block

// Change is a row to write. Old is nil when the row is new.
type Change[Row any] struct{ Old, New *Row }

// RailStatus is how far one rail has come. Rails share nothing but mismatches
// and actions, so that they can run as separate jobs.
type RailStatus struct {
	Rail    string
	Start   reconcile.Date // the first reconciled date
	Date    reconcile.Date // the latest
	Stopped bool           // by a gap: nothing is decided, sent or mended
}

// Tx is a transaction on the store. It is not safe for concurrent use.
type Tx interface {
	records.Table

	// LockDecisions waits until nobody else may change mismatches or actions.
	LockDecisions() error

	Rails() ([]*RailStatus, error)
	SaveRail(status *RailStatus) error // and deletes the rail's state, to be added anew
	AddState(rail string, piece int, data []byte) error
	State(rail string, piece int) ([]byte, error) // nil if there is none
	Files(rail string) ([]*reconcile.File, error)
	SaveFiles(files []Change[reconcile.File]) error // New is nil to delete
	Waivers() ([]reconcile.Waiver, error)
	ManualMatches() ([]reconcile.ManualMatch, error)

	// Touch has the next run of each place's rail decide it again, wherever its record is.
	Touch(places ...reconcile.Place) error
	Touched() ([]reconcile.Place, error)
	ClearTouched(rail string) error

	// ActionsOn and MismatchesOn return all that any rail has on the match keys.
	ActionsOn(keys []reconcile.MatchKey) ([]*reconcile.Action, error)
	MismatchesOn(keys []reconcile.MatchKey) ([]*reconcile.Mismatch, error)
	// EachStillTrue visits a rail's mismatches of some findings that the facts have not
	// closed, and that were first seen on or after a date.
	EachStillTrue(rail string, findings []reconcile.Finding, since reconcile.Date, each func(*reconcile.Mismatch) error) error
	// SaveActions refuses a change of state that [reconcile.Action.Apply] did not make.
	SaveActions(changes []Change[reconcile.Action]) error
	SaveMismatches(changes []Change[reconcile.Mismatch]) error

	// Totals sums up the mismatches that are not closed, and the actions whose effect
	// has yet to show.
	Totals(date reconcile.Date) (mismatches []reconcile.MismatchTotal, actions []reconcile.ActionTotal, err error)

	// NextID returns a number that no other call gives, even in a run that is at work now.
	NextID() (int64, error)
	SaveRun(rails []string, summary *reconcile.Summary, started, finished time.Time) error
	// LastSummary is nil before the first run.
	LastSummary() (*reconcile.Summary, error)

	Commit() error
	Rollback() // does nothing after Commit
}

// LatestDate returns the latest date that any of the rails has reconciled.
func LatestDate(rails []*RailStatus) (latest reconcile.Date) {
	for _, status := range rails {
		latest = max(latest, status.Date)
	}
	return latest
}

// StatusOf returns a rail's status, or nil if it has never run.
func StatusOf(rails []*RailStatus, name string) *RailStatus {
	for _, status := range rails {
		if status.Rail == name {
			return status
		}
	}
	return nil
}
