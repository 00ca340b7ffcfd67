package reconcile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Rail is one way that money moves, with the sources that report on it.
type Rail struct {
	Name string
	// SettlesWithinDays is how many delivery days a movement may take to show.
	SettlesWithinDays int
	// ReverseAfterDays is how many delivery days a reversal waits for the bank
	// to return the money on its own.
	ReverseAfterDays int
	Sources          []*Source

	HoldAll      bool               // every action waits for a person
	ApproveAbove map[Currency]int64 // in minor units; larger actions need two people
	Brake        Brake
	Deadline     Deadline
	// SendsReversals is set if we deliver them ourselves, and so know which were never sent.
	SendsReversals bool
}

// NoRail stands in for the rail of a key that has no payment, and of the ledger.
const NoRail = ""

// MaxRails is how many rails a config may have.
const MaxRails = 64

// HasPayouts reports whether a source of the rail lists payouts.
func (r *Rail) HasPayouts() bool {
	return slices.ContainsFunc(r.Sources, func(s *Source) bool { return s.ListsPayouts })
}

// Brake tells a wrong file or mapping from a bad day.
type Brake struct {
	Mismatches     int // new mismatches must pass this count,
	Percent        int // and this share of the payments;
	Missing        int // or at least this many be missing_settlement,
	MissingPercent int // and more than this share of the payments
}

// DefaultBrake suits a rail where well under 5% of payments go wrong.
var DefaultBrake = Brake{Mismatches: 100, Percent: 5, Missing: 10, MissingPercent: 50}

// Deadline is a regulator's limit on how long a shopper waits for a refund.
type Deadline struct {
	Days         int                // calendar days after the payment; zero for no deadline
	DailyPenalty map[Currency]int64 // minor units, for each day past it
}

// Exposure returns when a reversal is due, and the penalty it has run up. Both
// are zero for an action that owes the shopper nothing.
func (d Deadline) Exposure(a *Action, asOf Date) (due Date, penalty Money) {
	if d.Days == 0 || a.Kind != Reverse || !a.Live() || a.State == Settled {
		return 0, Money{}
	}
	due = a.PaidOn + Date(d.Days)
	if daily, set := d.DailyPenalty[a.Amount.Currency]; set {
		penalty = Money{daily * int64(max(asOf-due, 0)), a.Amount.Currency}
	}
	return due, penalty
}

// Source is a bank, network or provider whose files report on a rail.
type Source struct {
	Feed
	// ListsPayouts marks a statement of whole batches: it says nothing of single payments.
	ListsPayouts bool
	Read         Reader[Line]
}

// Feed is a series of files, and when each is expected.
type Feed struct {
	Name         string
	Files        FilePattern
	Off          [7]bool // by weekday: no file is expected
	Holidays     []Date
	LateByDays   int  // the file for a date is expected this many days later
	AnyDay       bool // files come when they come
	MaxQuietDays int  // with AnyDay, how long no file is no gap
	Until        Date // the last date of a source that has been retired
}

// WorksOn reports whether a date is neither a day off nor a holiday.
func (f *Feed) WorksOn(date Date) bool {
	return !f.Off[date.Weekday()] && !slices.Contains(f.Holidays, date)
}

// LedgerName is the rail part of the ledger's sources, as in ledger/payments.
const LedgerName = "ledger"

// Ledger is where our own payments and keys come from: exports, or Live.
type Ledger struct {
	Payments, Keys *Feed // Keys may be nil
	ReadPayments   Reader[Payment]
	ReadKeys       Reader[Key]
	Live           LiveLedger
}

// Settings is all that a run is told.
type Settings struct {
	Zone     *time.Location
	Dir      string // file patterns are relative to it
	TempDir  string // for the spill; empty for the system's
	KeepDays int
	Ledger   Ledger
	Rails    []*Rail
	// ConfigHash is the SHA-256 of the config file.
	ConfigHash string
}

// Rail returns the rail with a name, or nil.
func (s *Settings) Rail(name string) *Rail {
	for _, rail := range s.Rails {
		if rail.Name == name {
			return rail
		}
	}
	return nil
}

// RailOf returns the place of a payment's rail in the settings.
func (s *Settings) RailOf(p *Payment) (int, error) {
	if p.Rail == "" && len(s.Rails) == 1 {
		return 0, nil
	}
	for i, rail := range s.Rails {
		if rail.Name == p.Rail || strings.EqualFold(rail.Name, p.Rail) {
			return i, nil
		}
	}
	cause := fmt.Errorf("%s is not a rail in the config", Quote(p.Rail))
	if p.Rail == "" {
		cause = errors.New("with several rails, each payment must name its own")
	}
	return 0, &InputError{Row: p.Row, Column: "rail", Cause: cause}
}
