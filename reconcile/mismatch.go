package reconcile

import (
	"slices"
	"strings"
)

// Finding is a kind of mismatch.
type Finding string

// The findings, in the order of docs/decisions.md.
const (
	MissingFile    Finding = "missing_file"
	UnreadableFile Finding = "unreadable_file"

	StillPending    Finding = "still_pending"
	SourcesDisagree Finding = "sources_disagree"
	BeforeStart     Finding = "before_start"

	DuplicateReference Finding = "duplicate_reference"
	ConflictingLine    Finding = "conflicting_line"
	CurrencyMismatch   Finding = "currency_mismatch"
	AmountMismatch     Finding = "amount_mismatch"
	DuplicatePayment   Finding = "duplicate_payment"

	MissingSettlement   Finding = "missing_settlement"
	RefundNotSettled    Finding = "refund_not_settled"
	DuplicateDebit      Finding = "duplicate_debit"
	UncertainDebited    Finding = "uncertain_debited"
	UncertainNotDebited Finding = "uncertain_not_debited"
	FailedButDebited    Finding = "failed_but_debited"
	OrphanKeyDebited    Finding = "orphan_key_debited"
	StuckKey            Finding = "stuck_key"
	UnknownDebit        Finding = "unknown_debit"
	UnexpectedReturn    Finding = "unexpected_return"
	UnreferencedLine    Finding = "unreferenced_line"

	ActionOverdue     Finding = "action_overdue"
	ActionConflict    Finding = "action_conflict"
	ActionRefused     Finding = "action_refused"
	ActionUnconfirmed Finding = "action_unconfirmed"

	PayoutMissing  Finding = "payout_missing"
	PayoutMismatch Finding = "payout_mismatch"
	UnknownPayout  Finding = "unknown_payout"
)

// Findings lists every finding.
var Findings = []Finding{
	MissingFile, UnreadableFile, StillPending, SourcesDisagree, BeforeStart,
	DuplicateReference, ConflictingLine, CurrencyMismatch, AmountMismatch, DuplicatePayment,
	MissingSettlement, RefundNotSettled, DuplicateDebit, UncertainDebited, UncertainNotDebited,
	FailedButDebited, OrphanKeyDebited, StuckKey, UnknownDebit, UnexpectedReturn, UnreferencedLine,
	ActionOverdue, ActionConflict, ActionRefused, ActionUnconfirmed,
	PayoutMissing, PayoutMismatch, UnknownPayout,
}

// AboutAction reports whether the finding concerns an action rather than a payment.
func (f Finding) AboutAction() bool { return strings.HasPrefix(string(f), "action_") }

// IsGap reports whether the finding stops a rail.
func (f Finding) IsGap() bool { return f == MissingFile || f == UnreadableFile }

// restsOnSilence reports whether any line at all makes the finding untrue.
func (f Finding) restsOnSilence() bool {
	return f == MissingSettlement || f == UncertainNotDebited || f == BeforeStart
}

// isStray reports whether the finding is a line that may belong to another payment.
func (f Finding) isStray() bool { return f == UnknownDebit || f == UnreferencedLine }

// MismatchStatus says whose turn it is.
type MismatchStatus string

// Only Open and Due mismatches stay in the report after the day they were found.
const (
	Open      MismatchStatus = "open"      // needs a person: it has no action, or one that is held
	Due       MismatchStatus = "scheduled" // its reversal will be released when it is due
	Acting    MismatchStatus = "acting"    // its actions are released, and their effect has yet to show
	Dismissed MismatchStatus = "dismissed" // a person rejected its actions
	Resolved  MismatchStatus = "resolved"  // closed by a person, until its money changes
	Mended    MismatchStatus = "mended"    // closed by the facts
)

// MismatchStatuses lists every status.
var MismatchStatuses = []MismatchStatus{Open, Due, Acting, Dismissed, Resolved, Mended}

// Mismatch is a finding on one subject. It keeps its id from day to day.
type Mismatch struct {
	ID        string
	Finding   Finding
	Status    MismatchStatus
	Rail      string
	Subject   string
	Reference string

	PaymentID, ClientID, IdemKey string
	OurStatus                    string
	Ours, Theirs                 Money
	AtStake                      Money

	FirstSeen Date
	FoundOn   Date // when it last opened, or called for a new action
	Dated     Date // of its latest line or ledger change

	Detail     string
	Suggestion string // a likely partner; it never moves money
	ActionIDs  string // separated by spaces
	MoneyStamp string // changes when its money does
}

func mismatchID(rail, subject string, finding Finding, use Date) string {
	return stableID("mis_", subject, rail, string(finding), use.String())
}

// Concerns reports whether the action is one of the mismatch's.
func (m *Mismatch) Concerns(a *Action) bool { return strings.Contains(m.ActionIDs, a.ID) }

// Unsettled reports whether the mismatch is not closed.
func (m *Mismatch) Unsettled() bool { return m.Status == Open || m.Status == Due || m.Status == Acting }

// Follow sets the status of a mismatch that still holds from its subject's actions.
func (m *Mismatch) Follow(actions []*Action) {
	has := func(test func(*Action) bool) bool {
		return slices.ContainsFunc(actions, func(a *Action) bool { return m.Concerns(a) && test(a) })
	}
	switch {
	case has(m.Finding.stillTroubles):
		m.Status = Open
	case has(func(a *Action) bool { return a.State == Scheduled }):
		m.Status = Due
	case m.Finding.AboutAction():
		m.Status = Mended
	case has(func(a *Action) bool { return a.State.Released() && !a.Confirmed }):
		m.Status = Acting
	case has(func(a *Action) bool { return a.State == Rejected }):
		m.Status = Dismissed
	default:
		m.Status = Open
	}
}

// stillTroubles reports whether an action keeps a mismatch of this finding with a person.
func (f Finding) stillTroubles(a *Action) bool {
	switch f {
	case ActionOverdue:
		return a.State.Released()
	case ActionConflict:
		return a.State == Held || a.State.Released() && a.State != Ready
	case ActionUnconfirmed:
		return a.State == Unconfirmed
	default:
		return a.State == Held || a.State == Refused
	}
}
