package reconcile

import (
	"slices"
	"strings"
)

// Code names a cause of holding an action, or a way in which the facts contradict
// one. Stores and scripts hold codes, so they never change. Their words may.
type Code string

// Why an action is held.
const (
	HoldUnknownDebit      Code = "unknown_debit"
	HoldDuplicatePayment  Code = "duplicate_payment"
	HoldWrongAmount       Code = "wrong_amount"
	HoldPartOfDebit       Code = "part_of_debit"
	HoldSeveralCurrencies Code = "several_currencies"
	HoldOrderPaid         Code = "order_paid"

	HoldRecordedRefund Code = "recorded_refund"
	HoldChargeback     Code = "chargeback"
	HoldEarlierReturn  Code = "earlier_return"

	HoldNoLineIDs     Code = "no_line_ids"
	HoldRepeatedRow   Code = "repeated_row"
	HoldEarlyDebit    Code = "early_debit"
	HoldEarlierLine   Code = "earlier_line"
	HoldUnmatchedLine Code = "unmatched_line"
	HoldOtherRail     Code = "other_rail"

	HoldNoReference     Code = "no_reference"
	HoldLinkedAway      Code = "linked_away"
	HoldSharedReference Code = "shared_reference"
	HoldSharedKey       Code = "shared_key"
	HoldKeysNotNamed    Code = "keys_not_named"

	HoldConflict        Code = "action_conflict"
	HoldEarlierReversal Code = "earlier_reversal"
	HoldRejectedBefore  Code = "rejected_before"
	HoldReleasedBefore  Code = "released_before"
	HoldUndoesComplete  Code = "undoes_complete"

	HoldBrake        Code = "brake"
	HoldApproveAbove Code = "approve_above"
	HoldAll          Code = "hold_all"
	HoldByHand       Code = "by_hand"
)

// How the facts contradict a released action.
const (
	ConflictOverpays      Code = "overpays"
	ConflictMoneyIsDue    Code = "money_is_due"
	ConflictReturnNotOurs Code = "return_not_ours"
	ConflictReturnUndone  Code = "return_undone"
	ConflictDebitGone     Code = "debit_gone"
	ConflictKeyHasPayment Code = "key_has_payment"
	ConflictPaymentMoved  Code = "payment_moved"
	ConflictLedgerStatus  Code = "ledger_status"
	ConflictAmountChanged Code = "amount_changed"
	ConflictWasRejected   Code = "done_after_rejection"
)

// words has a sentence for each code, in which {} stands for what the cause is about.
var words = map[Code]string{
	HoldUnknownDebit:      "the ledger knows nothing of this debit",
	HoldDuplicatePayment:  "it repeats another payment",
	HoldWrongAmount:       "the money is not what the payment asked for",
	HoldPartOfDebit:       "the reversal is not of whole debits",
	HoldSeveralCurrencies: "the reference has money in several currencies",
	HoldOrderPaid:         "the ledger says that payment {} has paid for the same order",

	HoldRecordedRefund: "the ledger records a refund",
	HoldChargeback:     "the reference has a chargeback",
	HoldEarlierReturn:  "a return may belong to an earlier payment with this reference",

	HoldNoLineIDs:     "lines with no ids may not be separate debits",
	HoldRepeatedRow:   "a line with no id was taken for a repeat",
	HoldEarlyDebit:    "a debit is dated before the payment was created",
	HoldEarlierLine:   "a line was taken for a repeat from an earlier payment with this reference",
	HoldUnmatchedLine: "{} has the same amount, and may belong to this payment",
	HoldOtherRail:     "the rail {} shows a debit with this reference",

	HoldNoReference:     "the payment has no reference, so no file could show it",
	HoldLinkedAway:      "a person linked lines with this reference to another payment",
	HoldSharedReference: "payments of different orders share the reference",
	HoldSharedKey:       "several clients have this key",
	HoldKeysNotNamed:    "no payment in the ledger names its key, so any of them may have this one",

	HoldConflict:        "the reference has an action_conflict",
	HoldEarlierReversal: "an earlier reversal may have been carried out",
	HoldRejectedBefore:  "a person rejected another reversal of this debit",
	HoldReleasedBefore:  "it was released once before",
	HoldUndoesComplete:  "it undoes an earlier complete",

	HoldBrake:        "the brake tripped: so many new mismatches point to a wrong file or mapping",
	HoldApproveAbove: "it is above approve_above",
	HoldAll:          "hold_all is set",
	HoldByHand:       "ordered by hand; a second person must approve it",

	ConflictOverpays:      "it returns more than is still held",
	ConflictMoneyIsDue:    "the ledger now says that we should keep this money",
	ConflictReturnNotOurs: "money has gone back that may not be this reversal, and the shopper is still owed",
	ConflictReturnUndone:  "its return has been undone",
	ConflictDebitGone:     "the debit has been returned, or is no longer shown",
	ConflictKeyHasPayment: "its key now has a payment that has not failed",
	ConflictPaymentMoved:  "the payment no longer has this reference",
	ConflictLedgerStatus:  "the ledger now says {}",
	ConflictAmountChanged: "the payment's amount has changed",
	ConflictWasRejected:   "the endpoint carried it out after a person had rejected it",
}

// Codes lists every code, in alphabetical order.
func Codes() (codes []Code) {
	for code := range words {
		codes = append(codes, code)
	}
	slices.Sort(codes)
	return codes
}

// Cause is a code and, for some codes, the line, rail or payment that it is about.
type Cause struct {
	Code  Code
	About string
}

func (c Cause) String() string { return strings.Replace(words[c.Code], "{}", c.About, 1) }

// Causes is a list with at most one cause of each code. It is two texts so that
// actions can be compared with ==, and so that SQL can search the codes.
type Causes struct {
	Codes  string // separated by spaces
	Abouts string // one for each code, separated by line feeds
}

// CausesOf lists causes in the order given.
func CausesOf(list ...Cause) (causes Causes) { return causes.With(list...) }

// Any reports whether there is a cause.
func (c Causes) Any() bool { return c.Codes != "" }

// List returns the causes.
func (c Causes) List() (list []Cause) {
	abouts := c.Abouts
	for code := range strings.FieldsSeq(c.Codes) {
		cause := Cause{Code: Code(code)}
		cause.About, abouts, _ = strings.Cut(abouts, "\n")
		list = append(list, cause)
	}
	return list
}

// Has reports whether a code is among the causes.
func (c Causes) Has(code Code) bool {
	return slices.Contains(strings.Fields(c.Codes), string(code))
}

// With adds each of the causes whose code is not yet there.
func (c Causes) With(more ...Cause) Causes {
	for _, cause := range more {
		if c.Has(cause.Code) {
			continue
		}
		if c.Any() {
			c.Codes, c.Abouts = c.Codes+" ", c.Abouts+"\n"
		}
		c.Codes += string(cause.Code)
		c.Abouts += strings.ReplaceAll(cause.About, "\n", " ")
	}
	return c
}

func (c Causes) String() string {
	var sentences []string
	for _, cause := range c.List() {
		sentences = append(sentences, cause.String())
	}
	return strings.Join(sentences, "; ")
}
