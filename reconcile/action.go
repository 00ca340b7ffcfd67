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
