package idempotency

import (
	"encoding/json"
	"errors"
)

// Status is what has become of a payment.
type Status string

// Succeeded and Failed are final.
const (
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Pending   Status = "pending"
)

// The reasons that this package and the nightly job give. A decline has the bank's.
const (
	ReasonBeingConfirmed = "being confirmed"
	ReasonDeclined       = "declined"
	ReasonNotCharged     = "the payment did not go through"
	ReasonReversed       = "the payment did not go through, and any debit is being returned"
)

// Result is the answer to a request. As JSON it is both the response body and
// what is stored against the key.
type Result struct {
	Status    Status `json:"status"`
	PaymentID string `json:"payment_id,omitempty"`
	Reference string `json:"reference,omitempty"`
	Amount    string `json:"amount,omitempty"` // in major units, such as "12.50"
	Currency  string `json:"currency,omitempty"`
	Reason    string `json:"reason,omitempty"`
	Replayed  bool   `json:"-"` // it comes from the key, not from this request's own charge
}

// JSON returns the result as it is stored.
func (r Result) JSON() string {
	encoded, _ := json.Marshal(r) // strings always encode
	return string(encoded)
}

// Why a request has no final result. Each error of [Service.Charge] is one of
// these, or wraps [ErrNotSent].
var (
	// ErrInvalid is for a request with no usable key, amount or order id.
	ErrInvalid = errors.New("invalid request")
	// ErrInProgress is for a retry that came before the first request had an outcome.
	ErrInProgress = errors.New("a request with this idempotency key is in progress")
	// ErrKeyReused is for a key that was first used for another request.
	ErrKeyReused = errors.New("this idempotency key was used for a different request")
	// ErrBeingConfirmed comes with a [Pending] result: the shopper may have been
	// debited. The key stays in progress until reconciliation ends it.
	ErrBeingConfirmed = errors.New("the payment is being confirmed")
)
