package reconcile

// MaxIdentifier is the most bytes that a reference, id or key may have.
const MaxIdentifier = 255

// PaymentStatus is what our ledger says of a payment. Stores hold these numbers.
type PaymentStatus uint8

// A payment that is all refunded is Succeeded, with Refunded equal to its amount.
const (
	Succeeded PaymentStatus = iota + 1
	Failed
	Pending // any uncertain state
)

func (s PaymentStatus) String() string { return [...]string{"", "succeeded", "failed", "pending"}[s] }

// Payment is one row of our ledger. The newest row of an ID stands.
type Payment struct {
	ID        string
	Reference string // what the bank was told; may be empty
	ClientID  string
	IdemKey   string
	OrderID   string
	Rail      string // may be empty when there is one rail
	Amount    Money  // not negative
	Refunded  int64  // minor units, not negative
	Status    PaymentStatus
	CreatedAt Instant
	ChangedAt Instant // only a live ledger knows it
	Row       int     // the line of the file where the row starts, from 1
}

// KeyID names an idempotency key, which is unique only within its client.
type KeyID struct {
	ClientID string
	IdemKey  string
}

// Key is one row of the idempotency key table. Its response is never kept.
type Key struct {
	KeyID
	InProgress bool
	CreatedAt  Instant
	Row        int
}

// LineType is what a settlement line did. Stores hold these numbers.
type LineType uint8

// Refund, Reversal and Chargeback are returns: money going back to the shopper.
const (
	Debit LineType = iota + 1
	Refund
	Reversal
	Chargeback
	Reinstated // a return undone
	Fee
	Payout
	Other
)

func (t LineType) String() string {
	return [...]string{"", "debit", "refund", "reversal", "chargeback", "reinstated", "fee", "payout", "other"}[t]
}

// IsReturn reports whether the line gives money back to the shopper.
func (t LineType) IsReturn() bool { return t == Refund || t == Reversal || t == Chargeback }

// MovesShoppersMoney is false for fee, payout and other lines.
func (t LineType) MovesShoppersMoney() bool { return t <= Reinstated }

// LineStatus says whether a line's money has moved. Stores hold these numbers.
type LineStatus uint8

// Only a settled line counts as money.
const (
	LineSettled LineStatus = iota
	LinePending
	LineDeclined
)

func (s LineStatus) String() string { return [...]string{"settled", "pending", "declined"}[s] }

// Direction is which way money moved on the merchant's account.
type Direction uint8

// A shopper's debit is money in.
const (
	In Direction = iota
	Out
)

func (d Direction) String() string { return [...]string{"in", "out"}[d] }

// Booking is how a bank tells a line from others that are alike in all that its
// id is made of. Banks renumber, so it is never grounds for counting a line
// twice, only for asking a person. It is zero where there is no such mark.
type Booking uint32

// BookingOf makes a Booking of a hash. A final statement's outranks an advice's.
func BookingOf(hash uint64, final bool) Booking {
	booking := Booking(hash)&^1 | 2
	if final {
		booking |= 1
	}
	return booking
}

func (b Booking) final() bool { return b&1 != 0 }

// Line is one movement in a bank's, network's or provider's file.
type Line struct {
	// ID names the movement within its source and reference, however many files
	// repeat it. It is empty when the file gives no such name.
	ID        string
	Reference string // empty for none, and for placeholders such as NOTPROVIDED
	Type      LineType
	Status    LineStatus
	Direction Direction
	Booking   Booking
	Amount    Money // gross, not negative
	Fee       int64 // minor units of Amount's currency that the provider kept; negative if given back

	// ProviderID is the provider's own name for the payment: on a debit its own
	// id, on a return its parent's. A line with no Reference finds one through it.
	ProviderID string

	PayoutID        string // the batch in which the provider pays this line out
	PayoutReference string // how the bank will show that batch, if the file says
	// Net is what the line adds to its batch, signed, where the file states it.
	// With no currency, it is the signed Amount less the Fee.
	Net Money

	OccurredAt Instant
	Row        int // the line of the file where the movement starts, from 1
}
