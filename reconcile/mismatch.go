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

// MismatchStatus says whose turn it is.
type MismatchStatus string

// Only Open and MismatchScheduled mismatches stay in the report after the day they were found.
const (
	Open              MismatchStatus = "open"      // needs a person: it has no action, or one that is held
	MismatchScheduled MismatchStatus = "scheduled" // its reversal will be released when it is due
	Acting            MismatchStatus = "acting"    // its actions are released, and their effect has yet to show
	Dismissed         MismatchStatus = "dismissed" // a person rejected its actions
	Resolved          MismatchStatus = "resolved"  // closed by a person, until its money changes
	Fixed             MismatchStatus = "mended"    // closed by the facts
)

// MismatchStatuses lists every status.
var MismatchStatuses = []MismatchStatus{Open, MismatchScheduled, Acting, Dismissed, Resolved, Fixed}

// Mismatch is a finding under one match key. It keeps its id from day to day.
type Mismatch struct {
	ID        string
	Finding   Finding
	Status    MismatchStatus
	Rail      string
	MatchKey  MatchKey
	Reference string

	PaymentID, ClientID, IdemKey string
	OurStatus                    string
	Ours, Theirs                 Money
	AtStake                      Money

	FirstSeen Date
	FoundOn   Date // when it last opened, or called for a new action
	Dated     Date // of its latest line or ledger change

	Detail     string // for people; nothing is decided by it
	Suggestion string // a likely partner; it never moves money
	ActionIDs  string // in order, separated by spaces
	MoneyStamp string // changes when its money does
}

// Place returns where the mismatch's facts are gathered.
func (m *Mismatch) Place() Place { return Place{m.Rail, m.MatchKey} }

// Closed reports whether a person or the facts have closed the mismatch.
func (m *Mismatch) Closed() bool {
	return m.Status == Dismissed || m.Status == Resolved || m.Status == Fixed
}

// ActionsAmong returns those of the actions that are the mismatch's.
func (m *Mismatch) ActionsAmong(actions []*Action) (its []*Action) {
	ids := strings.Fields(m.ActionIDs)
	for _, a := range actions {
		if _, found := slices.BinarySearch(ids, a.ID); found {
			its = append(its, a)
		}
	}
	return its
}

// SetActions says which actions are the mismatch's.
func (m *Mismatch) SetActions(ids []string) {
	m.ActionIDs = strings.Join(slices.Compact(slices.Sorted(slices.Values(ids))), " ")
}
