package idempotency

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Bank is a bank, network or provider. Its methods must not retry, and must
// return when the context ends. An error that wraps neither [ErrNotSent] nor
// [ErrRejected] means that the outcome is unknown.
type Bank interface {
	// Charge asks for the debit. It must pass the payment's reference on, and as
	// the idempotency key too where the bank takes one.
	Charge(ctx context.Context, payment Payment) (Answer, error)
	// Ask finds out what became of the payment's reference. A bank that cannot be
	// asked returns [ErrRejected].
	Ask(ctx context.Context, payment Payment) (Answer, error)
}

// Payment is a purchase with its one reference, which is the same on every try.
type Payment struct {
	Purchase
	Reference string
}

// Answer is what a bank says of a reference.
type Answer struct {
	Verdict Verdict
	Reason  string // why it was declined; the shopper sees it
}

// Verdict is the state of a reference at the bank.
type Verdict int

// The zero Verdict decides nothing.
const (
	Undecided Verdict = iota // the bank is still at work
	Approved
	Declined
	// Unseen is the bank's word, in answer to Ask, that it never got the charge.
	// It is the only answer after which the charge is sent again.
	Unseen
)

// Errors that a [Bank] wraps when it is certain that a call did nothing.
var (
	// ErrNotSent is for a passing fault, such as a refused connection or a rate
	// limit. From [Service.Charge] it means that this request debited nothing.
	ErrNotSent = errors.New("nothing was sent to the bank")
	// ErrRejected is for a fault that trying again cannot mend, such as bad credentials.
	ErrRejected = errors.New("the bank rejected the call")
)

var errUndecided = errors.New("the bank has not decided")

// conversation is all that is said to the bank about one payment.
type conversation struct {
	bank      Bank
	payment   Payment
	timeout   time.Duration
	mayBeSent bool // some try may have reached the bank, and may yet be carried out
}

// converse tries for a final answer. Without one, mayBeSent says whether the
// shopper may have been debited.
func (s *Service) converse(ctx context.Context, bank Bank, payment Payment) (answer Answer, mayBeSent bool, err error) {
	c := &conversation{bank: bank, payment: payment, timeout: s.config.BankTimeout}
	answer, err = backoff.Retry(ctx, func() (Answer, error) {
		answer, err := c.try(ctx)
		if errors.Is(err, ErrRejected) {
			return answer, backoff.Permanent(err)
		}
		return answer, err
	}, s.retries()...)
	return answer, c.mayBeSent, err
}

// retries wait about twice as long each time, give or take half.
func (s *Service) retries() []backoff.RetryOption {
	return []backoff.RetryOption{
		backoff.WithMaxTries(uint(s.config.Tries)),
		backoff.WithMaxElapsedTime(maxBankTimeout),
		backoff.WithBackOff(&backoff.ExponentialBackOff{
			InitialInterval: s.config.Backoff, Multiplier: 2, RandomizationFactor: 0.5, MaxInterval: 5 * time.Second,
		}),
	}
}

func (c *conversation) try(ctx context.Context) (Answer, error) {
	if c.mayBeSent {
		answer, err := c.call(ctx, c.bank.Ask)
		if answer.Verdict != Unseen {
			return answer, err
		}
	}
	answer, err := c.call(ctx, c.bank.Charge)
	if !errors.Is(err, ErrNotSent) && !errors.Is(err, ErrRejected) {
		c.mayBeSent = true
	}
	return answer, err
}

// call gives an error for any answer that is not final.
func (c *conversation) call(ctx context.Context, method func(context.Context, Payment) (Answer, error)) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	answer, err := method(ctx, c.payment)
	switch {
	case err != nil:
		return Answer{}, fmt.Errorf("bank: %w", err)
	case answer.Verdict != Approved && answer.Verdict != Declined:
		return answer, errUndecided
	}
	return answer, nil
}
