// Package deliver carries actions to whoever carries them out. It never repeats a
// request that may have been carried out, unless the receiver will know it again.
//
// Every request is on record in the store before it is made, and that record is
// also the sender's claim on the action. docs/delivery.md has the protocol.
package deliver

import (
	"context"
	"time"

	"reconcile/reconcile"
	"reconcile/store"
)

// Provider speaks to one kind of endpoint. Each call is one request, and may be
// made beside others.
type Provider interface {
	// Host is all of its address that is fit to show.
	Host() string
	Send(ctx context.Context, i *reconcile.Instruction) Answer
	// Ask finds out what became of a send that had no answer, if CanBeAsked.
	Ask(ctx context.Context, i *reconcile.Instruction) Answer
	CanBeAsked() bool
	CloseIdleConnections()
}

// Answer is what one request showed.
type Answer struct {
	Outcome    store.Outcome
	Detail     string // holds no secret and no card number
	RetryAfter time.Duration
	Working    bool // the endpoint is in order, whatever it says of this action
	TurnedAway bool // no request can succeed until the settings are fixed
	Pending    bool // the endpoint is still at work on it
	Forgotten  bool // the endpoint no longer knows
}

// MaxRetryAfter is the longest pause that an endpoint may ask for.
const MaxRetryAfter = 24 * time.Hour

// Limits bound the work for one endpoint. All but KeyLifetime are above zero.
type Limits struct {
	Timeout     time.Duration // for one request
	Concurrency int
	MaxAttempts int           // sends of one action, and questions in a row about it
	KeyLifetime time.Duration // how long the endpoint remembers an idempotency key
	Backoff     time.Duration // before the first retry
}

// Endpoint is a provider with its limits.
type Endpoint struct {
	Provider
	Limits
}
