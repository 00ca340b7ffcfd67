package reconcile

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

// Instruction is what an action tells whoever carries it out.
type Instruction struct {
	ID         string // the idempotency key for carrying it out
	Kind       ActionKind
	Rail       string // NoRail for a key that has no payment and no debit
	Reference  string
	PaymentID  string // empty for a key alone, or an unknown debit
	ClientID   string
	IdemKey    string
	LineID     string // the debit to reverse, if it is a whole one with an id
	ProviderID string // the provider's name for that debit
	Amount     Money  // zero when failing a key alone
	// ExpectedStatus is what the ledger should say before the change: a payment's
	// status, KeyInProgress, or nothing when the ledger has no row.
	ExpectedStatus string
	// Ends is set on a reversal that leaves nothing to keep of a pending payment
	// or a key in progress: both end as failed. Complete and Fail always end them.
	Ends bool
}

// NewStatus is the status that the instruction gives its payment, or zero if it gives none.
func (i *Instruction) NewStatus() PaymentStatus {
	switch {
	case i.Kind == Complete:
		return Succeeded
	case i.Kind == Fail, i.Ends:
		return Failed
	}
	return 0
}

// Key names the instruction's idempotency key.
func (i *Instruction) Key() KeyID { return KeyID{i.ClientID, i.IdemKey} }

// IsFor reports whether the instruction is about a payment.
func (i *Instruction) IsFor(p *Payment) bool { return p.Is(i.ClientID, i.PaymentID) }

// IsForKeyAlone reports whether the instruction is about a key that had no payment.
func (i *Instruction) IsForKeyAlone() bool { return i.PaymentID == "" && i.IdemKey != "" }

// Action is an instruction, and what has become of it.
type Action struct {
	Instruction
	MatchKey   MatchKey
	Debit      string // which of the reference's debits a reversal returns
	Finding    Finding
	MismatchID string

	// State changes only through [Action.Apply].
	State ActionState
	// Causes say why it is held or, once it is released, how the facts contradict it.
	Causes Causes
	Answer string // the endpoint's last, while it is not done

	PaidOn     Date // the date of the payment, from which a refund deadline counts
	OpenedOn   Date // when its window opened
	ProposedOn Date
	// ReleasedOn is the date of the report that lists it as ready. After a
	// person's approval it is zero until the next run.
	ReleasedOn Date

	// What its earlier moves leave behind.
	WasReleased        bool // so someone may have carried it out
	WasInDoubt         bool // a send of it was never answered
	DoneAfterRejection bool

	// Paused is set while the reference's evidence is inconclusive. Nothing paused
	// is approved, sent or mended.
	Paused    bool
	Confirmed bool // the files and the ledger show all of its effect
	Reviewed  Reviewed

	// What had been returned and recorded as refunded before a reversal was
	// released cannot be that reversal.
	ReturnedBefore, RecordedBefore int64

	NeedsTwo   bool   // ordered by hand, or above approve_above
	SignedBy   string // the first of the two people
	ByHand     bool   // ordered by a person, or released by one in spite of a conflict
	MoneyStamp string // the money that a person saw when ordering it

	lastMove *Move
}

// Reviewed is the ledger as it stood when a run last looked at an action.
// Stores hold it as JSON.
type Reviewed struct {
	Status PaymentStatus `json:"status,omitzero"`
	Amount Money         `json:"amount,omitzero"`
	// Refunded is what the ledger recorded, less our reversals that were done.
	Refunded int64 `json:"refunded,omitzero"`
	// Others counts the reference's other payments that had not failed.
	Others int `json:"others,omitzero"`
	// Of a key that had no payment when the action was proposed.
	KeyCreatedAt  Instant `json:"key_created_at,omitzero"`
	KeyHasPayment bool    `json:"key_has_payment,omitzero"`
	// Kept is the payment in whose place a duplicate is given back.
	Kept         string `json:"kept,omitzero"`
	KeptRefunded int64  `json:"kept_refunded,omitzero"`
}

// RestsOnItsKey reports whether the action is right only while no payment stands on its key.
func (a *Action) RestsOnItsKey() bool {
	return a.IsForKeyAlone() || a.Finding == StuckKey && a.Kind == Fail && a.IdemKey != ""
}

// Place returns where the action's facts are gathered.
func (a *Action) Place() Place { return Place{a.Rail, a.MatchKey} }

// Live reports whether anything is still expected of the action.
func (a *Action) Live() bool {
	return a.State.Proposed() || a.State.Released() && !a.Confirmed
}

// MayHaveBeenPaid reports whether a reversal was held again after its release.
// Only a person can say whether it was carried out in between.
func (a *Action) MayHaveBeenPaid() bool {
	return a.Kind == Reverse && a.State == Held && a.WasReleased
}

// Note says in words why the action is held or in conflict, or what the endpoint answered.
func (a *Action) Note() string {
	if a.Causes.Any() {
		return a.Causes.String()
	}
	return a.Answer
}
