package reconcile

// MaxIdentifier is the most bytes that a reference, id or key may have.
const MaxIdentifier = 255

// PaymentStatus is what our ledger says of a payment. Stores hold these numbers.
type PaymentStatus uint8

// A payment whose status is "refunded" is Succeeded, with FullyRefunded set.
const (
	Succeeded PaymentStatus = iota + 1
	Failed
	Pending // any uncertain state
)

func (s PaymentStatus) String() string { return [...]string{"", "succeeded", "failed", "pending"}[s] }

// Payment is one row of our ledger. The newest row of a client's ID stands.
type Payment struct {
	ID        string
	Reference string // what the bank was told; may be empty
	ClientID  string
	IdemKey   string
	OrderID   string
	Rail      string // may be empty when there is one rail
	Amount    Money  // not negative
	Refunded  int64  // minor units, not negative
	Captured  int64  // minor units, if HasCaptured: what is due where that differs from Amount
	CreatedAt Instant
	ChangedAt Instant // only a live ledger knows it
	Row       int     // the line of the file where the row starts, from 1

	Status PaymentStatus
	// FullyRefunded is the status "refunded". It says that nothing is due to us,
	// where an equal refunded amount may only be our reversal of a second debit.
	FullyRefunded bool
	HasCaptured   bool
}

// MarkRefunded gives the payment the status "refunded".
func (p *Payment) MarkRefunded() {
	p.Status, p.Refunded, p.FullyRefunded = Succeeded, p.Amount.Minor, true
}

// Is reports whether the payment is the one with an id. Each client may number
// its payments for itself, and a row need not name its client.
func (p *Payment) Is(clientID, id string) bool {
	return p.ID == id && (p.ClientID == clientID || p.ClientID == "" || clientID == "")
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

// Final reports whether the mark is a final statement's.
func (b Booking) Final() bool { return b&1 != 0 }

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

	// Converted is the gross amount in the account's currency, where the shopper paid in another.
	Converted Money

	// ProviderID is the provider's own name for the movement, and ParentID its name for
	// the debit that a return undoes. A return with no Reference finds one through its parent.
	ProviderID, ParentID string
	Reason               string // the bank's or provider's code for why money went back

	PayoutID        string // the batch in which the provider pays this line out
	PayoutReference string // how the bank will show that batch, if the file says
	// Net is what the line adds to its batch, signed, where the file states it.
	// With no currency, it is the signed Amount less the Fee.
	Net Money

	OccurredAt Instant
	Row        int // the line of the file where the movement starts, from 1
}

// DebitID is the provider's name for the debit that the line is, or belongs to.
func (l *Line) DebitID() string {
	if l.Type == Debit {
		return l.ProviderID
	}
	return l.ParentID
}

// Origin is where a fact was read.
type Origin struct {
	File FileVersion
	Date Date // the file's business date
}

// PaymentRow is a ledger row, as remembered.
type PaymentRow struct {
	Payment
	Origin
	Gone bool // the ledger was seen to have the payment under this reference no longer
}

// LineRow is one sighting of a settlement line, as remembered.
type LineRow struct {
	Line
	Origin
	Source uint8 // its place in the rail's list of sources
}

// Facts is all that is known under one match key on one rail.
type Facts struct {
	Payments []PaymentRow
	Lines    []LineRow
}

// Count is how many facts there are.
func (f *Facts) Count() int { return len(f.Payments) + len(f.Lines) }

// Amount stands for the facts in totals.
func (f *Facts) Amount() Money {
	if len(f.Payments) > 0 {
		return f.Payments[0].Amount
	}
	if len(f.Lines) > 0 {
		return f.Lines[0].Amount
	}
	return Money{}
}
