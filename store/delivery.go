package store

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"reconcile/reconcile/engine"
)

// Step is what an attempt does.
type Step string

// The steps of a delivery.
const (
	StepSend Step = "send"
	StepAsk  Step = "ask"
	// StepHandOver leaves the action to a person. If they approve it, the count starts afresh.
	StepHandOver Step = "hand_over"
)

// Outcome is what an attempt showed of its action.
type Outcome string

// The outcomes of an attempt.
const (
	OutcomeOpen      Outcome = "open"      // under way, or its sender died
	OutcomeWithdrawn Outcome = "withdrawn" // the request was never made
	OutcomeDone      Outcome = "done"
	OutcomeRefused   Outcome = "refused"
	OutcomeNotDone   Outcome = "not_done" // for certain, and it may be sent again
	OutcomeUnknown   Outcome = "unknown"
)

// Attempt is one step in delivering an action.
type Attempt struct {
	ActionID  string    `json:"action_id"`
	Number    int64     `json:"number"` // from 1, for each action
	Step      Step      `json:"step"`
	Host      string    `json:"host"` // of the endpoint
	StartedAt time.Time `json:"started_at"`
	Outcome   Outcome   `json:"outcome"`
	Detail    string    `json:"detail"` // holds no secret and no card number
	// NextAt is when any sender may take the next step. While the attempt is
	// open, that is when its sender's claim ends.
	NextAt time.Time `json:"next_at"`
}

func (a *Attempt) id() string { return a.ActionID + "/" + strconv.FormatInt(a.Number, 10) }

var attempts = newTable("attempts", func(c *columns, a *Attempt) {
	id := a.id()
	text(c, "id", &id)
	text(c, "action_id", &a.ActionID)
	number(c, "number", &a.Number)
	text(c, "step", &a.Step)
	text(c, "host", &a.Host)
	moment(c, "started_at", &a.StartedAt)
	text(c, "outcome", &a.Outcome)
	text(c, "detail", &a.Detail)
	moment(c, "next_at", &a.NextAt)
})

// Attempts returns the attempts to deliver the actions, by action and oldest first.
func (tx *Tx) Attempts(actionIDs []string) ([]*Attempt, error) {
	found, err := among(tx, attempts, "action_id", actionIDs)
	slices.SortFunc(found, func(a, b *Attempt) int {
		return cmp.Or(cmp.Compare(a.ActionID, b.ActionID), cmp.Compare(a.Number, b.Number))
	})
	return found, err
}

// SaveAttempts adds attempts, or records their outcomes.
func (tx *Tx) SaveAttempts(changes []engine.Change[Attempt]) error {
	return attempts.save(tx, changes, (*Attempt).id)
}
