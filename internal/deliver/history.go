package deliver

import (
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"reconcile/store"
)

// history is what an action's attempts add up to, since a person last approved it.
type history struct {
	last   store.Attempt // the zero value if there is none
	nextAt time.Time
	detail string // of the last answer

	sends int
	asks  int // since the last send

	inDoubt bool          // some send may have been carried out
	doubt   store.Attempt // the first such send
	// wasInDoubt is set when a person has approved an unconfirmed action, until
	// the endpoint has been asked once more.
	wasInDoubt bool
}

func historyOf(attempts []*store.Attempt) (h history) {
	for _, attempt := range attempts {
		h.add(attempt)
	}
	return h
}

func (h *history) add(attempt *store.Attempt) {
	h.last = *attempt
	if attempt.Step == store.StepHandOver {
		*h = history{last: *attempt, wasInDoubt: attempt.Outcome == store.OutcomeUnknown}
		return
	}
	if attempt.Outcome == store.OutcomeWithdrawn {
		return
	}
	h.nextAt, h.detail = attempt.NextAt, attempt.Detail
	h.wasInDoubt = h.wasInDoubt && attempt.Step == store.StepAsk && attempt.Outcome == store.OutcomeOpen
	unknown := attempt.Outcome == store.OutcomeOpen || attempt.Outcome == store.OutcomeUnknown
	if attempt.Step == store.StepAsk {
		h.asks++
		h.inDoubt = h.inDoubt && unknown
		return
	}
	// What a later send shows says nothing of an earlier one, unless it is done.
	h.sends, h.asks = h.sends+1, 0
	if unknown && !h.inDoubt {
		h.inDoubt, h.doubt = true, *attempt
	}
}

// move is the next thing to do about an action. Without a step it waits until
// the history's nextAt or, if that has passed, is withheld.
type move struct {
	step store.Step
	why  string // of a hand-over
}

// next is the whole policy. stands says whether the action may be carried out now.
func (e *Endpoint) next(h *history, stands bool, now time.Time) move {
	handOver := func(format string, args ...any) move {
		why := fmt.Sprintf(format, args...)
		if h.detail != "" {
			why += " (" + h.detail + ")"
		}
		return move{store.StepHandOver, why}
	}
	switch {
	case h.last.Outcome == store.OutcomeOpen && now.Before(h.nextAt): // another sender has it
		return move{}
	case h.inDoubt && h.doubt.Host != e.Host(): // this one would not know the key
		return handOver("it was sent to %s, which is no longer the endpoint", h.doubt.Host)
	case h.inDoubt && e.CanBeAsked():
		if h.asks >= e.MaxAttempts {
			return handOver("%d questions brought no answer", h.asks)
		}
	case h.inDoubt && now.Add(e.claimLength()).Sub(h.doubt.StartedAt) >= e.KeyLifetime:
		return handOver("the endpoint cannot be asked, and may have forgotten its key")
	case h.sends >= e.MaxAttempts:
		return handOver("it has had all of its %d attempts", h.sends)
	}
	switch {
	case now.Before(h.nextAt):
		return move{}
	case e.CanBeAsked() && (h.inDoubt || h.wasInDoubt):
		return move{step: store.StepAsk}
	case stands:
		return move{step: store.StepSend}
	}
	return move{}
}

// claimLength is how long an open attempt keeps other senders off its action.
func (e *Endpoint) claimLength() time.Duration { return 2*claimMargin + e.Timeout }

// delay is the wait after so many failures: four times as long each time, give or take a quarter.
func (e *Endpoint) delay(failures int) (delay time.Duration) {
	waits := backoff.ExponentialBackOff{InitialInterval: e.Backoff, Multiplier: 4, RandomizationFactor: 0.25, MaxInterval: time.Hour}
	for range failures {
		delay = waits.NextBackOff()
	}
	return delay
}
