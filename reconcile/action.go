package reconcile

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

// ActionKind is what an action does.
type ActionKind string

// Only Reverse moves money; the others tell the ledger what became of a payment.
const (
	Reverse  ActionKind = "reverse"
	Complete ActionKind = "complete"
	Fail     ActionKind = "fail"
)

// KeyInProgress is the ExpectedStatus of an action on a key that has no payment.
const KeyInProgress = "in_progress"

// Order is what an action tells whoever carries it out.
type Order struct {
	ID        string // the idempotency key for carrying it out
	Kind      ActionKind
	Rail      string // empty for a key that has no payment and no debit
	Reference string
	PaymentID string // empty for a key alone, or an unknown debit
	ClientID  string
	IdemKey   string
	LineID    string // the debit to reverse, if it is a whole one with an id
	Amount    Money  // zero when failing a key alone
	// ExpectedStatus is what the ledger should say before the change: a payment's
	// status, KeyInProgress, or nothing when the ledger has no row.
	ExpectedStatus string
	// Ends is set on a reversal that leaves nothing to keep of a pending payment
	// or a key in progress: both end as failed. Complete and Fail always end them.
	Ends bool
}

// ActionState is how far an action has come.
type ActionState string

// An action starts as Scheduled, Held or Ready.
const (
	Scheduled   ActionState = "scheduled"   // waits for the bank to return the money on its own
	Held        ActionState = "held"        // waits for a person
	Ready       ActionState = "ready"       // to be carried out
	Sending     ActionState = "sending"     // an attempt is on record, and its outcome is not
	Unconfirmed ActionState = "unconfirmed" // it may have been carried out, and only a person can find out
	Refused     ActionState = "refused"     // the endpoint turned it down
	Done        ActionState = "done"        // delivered, ticked off, or shown by the ledger
	Settled     ActionState = "settled"     // the files show the reversal's return
	Cancelled   ActionState = "cancelled"   // the facts no longer call for it
	Rejected    ActionState = "rejected"    // by a person; never proposed again
)

// ActionStates lists every state.
var ActionStates = []ActionState{Scheduled, Held, Ready, Sending, Unconfirmed, Refused, Done, Settled, Cancelled, Rejected}

// Released reports whether the action has been carried out, or may be at any
// moment. Later decisions assume that it is.
func (s ActionState) Released() bool {
	return s == Ready || s == Sending || s == Unconfirmed || s == Done || s == Settled
}

// Proposed reports whether the action is still only a proposal.
func (s ActionState) Proposed() bool { return s == Scheduled || s == Held || s == Refused }

// Action is an order, and what has become of it.
type Action struct {
	Order
	Subject    string // the reference, or what stands in for it
	Debit      string // which of the reference's debits a reversal returns
	Finding    Finding
	MismatchID string

	State ActionState
	Note  string // why it is held, or what the endpoint answered

	PaidOn     Date // the date of the payment, from which a refund deadline counts
	ProposedOn Date
	// ReleasedOn is the date of the report that lists it as ready. After a
	// person's approval it is zero until the next run.
	ReleasedOn  Date
	WasReleased bool // it has been ready, so someone may have carried it out
	// Paused is set while the reference's evidence is unsettled. Nothing paused
	// is approved, sent or mended.
	Paused    bool
	Confirmed bool // the files and the ledger show all of its effect

	// What had been returned and recorded as refunded before a reversal was
	// released cannot be that reversal.
	ReturnedBefore, RecordedBefore int64

	NeedsTwo   bool   // ordered by hand, or above approve_above
	SignedBy   string // the first of the two people
	ByHand     bool   // ordered by a person, or released by one in spite of a conflict
	MoneyStamp string // the money that a person saw when ordering it
}

// Live reports whether anything is still expected of the action.
func (a *Action) Live() bool {
	return a.State.Proposed() || a.State.Released() && !a.Confirmed
}

// mayHaveMovedMoney reports whether a reversal was held again after its release.
// Only a person can say whether it was carried out in between.
func (a *Action) mayHaveMovedMoney() bool {
	return a.Kind == Reverse && a.State == Held && a.WasReleased
}

// Release makes the action ready.
func (a *Action) Release(on Date) {
	a.State, a.Note, a.ReleasedOn, a.WasReleased = Ready, "", on, true
}

// dateRelease puts an action that a person approved in a date's report. One
// that is paused leaves that report, so that a later one lists it.
func (a *Action) dateRelease(asOf Date) (changed bool) {
	was := a.ReleasedOn
	switch {
	case a.Paused && a.State == Ready && a.ReleasedOn == asOf:
		a.ReleasedOn = 0
	case !a.Paused && a.State.Released() && a.ReleasedOn == 0:
		a.ReleasedOn = asOf
	}
	return a.ReleasedOn != was
}

// target is the status that a complete or fail gives its payment.
func (k ActionKind) target() PaymentStatus {
	if k == Complete {
		return Succeeded
	}
	return Failed
}

// ends reports whether carrying out the order ends its payment and key.
func (o *Order) ends() bool { return o.Kind != Reverse || o.Ends }

func (o *Order) key() KeyID { return KeyID{o.ClientID, o.IdemKey} }

// actionID comes from what the action is and from nothing else, so that any
// rerun, on any store, gives the same one.
func actionID(o *Order, subject, debit string) string {
	owner := []string{o.PaymentID, "", ""}
	if o.PaymentID == "" {
		owner = []string{"", o.ClientID, o.IdemKey}
	}
	return stableID("act_", subject, append(owner, o.Rail, string(o.Kind), debit)...)
}

// stableID starts with the subject's key, which keeps the store's index in order.
func stableID(prefix, subject string, parts ...string) string {
	data := appendText(make([]byte, 0, 256), subject)
	for _, part := range parts {
		data = appendText(data, part)
	}
	sum := sha256.Sum256(data)
	binary.BigEndian.PutUint32(sum[:], SubjectKey(subject))
	return prefix + hex.EncodeToString(sum[:12])
}

// NewStatus is the status that the order gives its payment, or zero if it gives none.
func (o *Order) NewStatus() PaymentStatus {
	if !o.ends() {
		return 0
	}
	return o.Kind.target()
}
