package reconcile

import (
	"fmt"
	"slices"
)

// ActionState is how far an action has come.
type ActionState string

// The states of an action.
const (
	Unborn      ActionState = ""            // before its first event
	Scheduled   ActionState = "scheduled"   // waits for the bank to return the money on its own
	Held        ActionState = "held"        // waits for a person
	Ready       ActionState = "ready"       // to be carried out
	Sending     ActionState = "sending"     // an attempt is on record, and its outcome is not
	Unconfirmed ActionState = "unconfirmed" // it may have been carried out, and only a person can find out
	Refused     ActionState = "refused"     // the endpoint turned it down
	Done        ActionState = "done"        // delivered, marked done, or shown by the ledger
	Settled     ActionState = "settled"     // the files show the reversal's return
	Cancelled   ActionState = "cancelled"   // the facts no longer call for it
	Rejected    ActionState = "rejected"    // by a person; never proposed again
)

// ActionStates lists every state that a stored action can be in.
var ActionStates = []ActionState{Scheduled, Held, Ready, Sending, Unconfirmed, Refused, Done, Settled, Cancelled, Rejected}

// Released reports whether the action has been carried out, or may be at any
// moment. Later decisions assume that it is.
func (s ActionState) Released() bool {
	return s == Ready || s == Sending || s == Unconfirmed || s == Done || s == Settled
}

// Proposed reports whether the action is still only a proposal.
func (s ActionState) Proposed() bool { return s == Scheduled || s == Held || s == Refused }

// EventKind is something that can happen to an action.
type EventKind string

// What a run does.
const (
	Schedule EventKind = "schedule"
	Hold     EventKind = "hold"
	Release  EventKind = "release"
	Recall   EventKind = "recall"
	Cancel   EventKind = "cancel"
	Confirm  EventKind = "confirm"
	Settle   EventKind = "settle"
)

// What a person does.
const (
	Order    EventKind = "order"
	Approve  EventKind = "approve"
	Reject   EventKind = "reject"
	MarkDone EventKind = "mark_done"
	Replace  EventKind = "replace"
)

// What sending does.
const (
	Claim     EventKind = "claim"
	PutBack   EventKind = "put_back"
	Deliver   EventKind = "deliver"
	Refuse    EventKind = "refuse"
	LoseTrack EventKind = "lose_track"
)

// Transition is the states from which an event moves an action, and where to.
type Transition struct {
	Event EventKind
	From  []ActionState
	To    ActionState
}

// Transitions is every move that an action can make.
var Transitions = []Transition{
	{Schedule, []ActionState{Unborn, Cancelled}, Scheduled},
	{Hold, []ActionState{Unborn, Cancelled, Scheduled}, Held},
	{Release, []ActionState{Unborn, Cancelled, Scheduled}, Ready},
	{Recall, []ActionState{Ready}, Held},
	{Cancel, []ActionState{Scheduled, Held, Ready, Refused}, Cancelled},
	{Confirm, []ActionState{Held, Ready, Sending, Unconfirmed}, Done},
	{Settle, []ActionState{Held, Ready, Sending, Unconfirmed, Done}, Settled},

	{Order, []ActionState{Unborn}, Held},
	{Approve, []ActionState{Held, Scheduled, Refused, Unconfirmed}, Ready},
	{Reject, []ActionState{Held, Scheduled, Ready, Refused, Unconfirmed}, Rejected},
	{MarkDone, []ActionState{Ready, Sending, Refused, Unconfirmed, Held}, Done},
	{Replace, []ActionState{Settled}, Rejected},

	{Claim, []ActionState{Ready}, Sending},
	{PutBack, []ActionState{Sending}, Ready},
	// An endpoint's "done" is true however late it comes.
	{Deliver, []ActionState{Held, Ready, Sending, Unconfirmed, Refused, Cancelled, Rejected}, Done},
	{Refuse, []ActionState{Ready, Sending}, Refused},
	{LoseTrack, []ActionState{Ready, Sending}, Unconfirmed},
}

// Transition returns the event's row of [Transitions].
func (k EventKind) Transition() Transition {
	for _, t := range Transitions {
		if t.Event == k {
			return t
		}
	}
	return Transition{Event: k}
}

// The actors that are not people.
const (
	ByRun     = "run"
	BySender  = "sender"
	ByMending = "mending"
)

// Event is something that happened to an action.
type Event struct {
	Kind   EventKind
	Actor  string // a person's name, ByRun, BySender or ByMending
	Run    Date   // the date of the run, or of the last one before
	Causes Causes // of a hold, a recall or a conflict
}

// Move is an event that an action has been through.
type Move struct {
	Event
	From, To ActionState
	before   *Move
}

// Apply moves the action, or returns an error if its state does not allow the event.
func (a *Action) Apply(e Event) error {
	t := e.Kind.Transition()
	if !slices.Contains(t.From, a.State) {
		return fmt.Errorf("it is %s", a.State)
	}
	a.lastMove = &Move{e, a.State, t.To, a.lastMove}
	a.DoneAfterRejection = a.DoneAfterRejection || a.State == Rejected
	a.State, a.Causes = t.To, e.Causes
	switch e.Kind {
	case Release:
		a.WasReleased, a.ReleasedOn = true, e.Run
	case Approve: // if it is ever held again, it needs both people again
		a.WasReleased, a.ReleasedOn, a.SignedBy, a.Answer = true, 0, "", ""
	case LoseTrack:
		a.WasInDoubt = true
	case Cancel, Reject, Replace:
		a.Paused, a.Answer = false, ""
	case Confirm, Settle, MarkDone, Deliver, Recall:
		a.Answer = ""
	}
	return nil
}

// MoveSince returns the last move that the action has made since it was as old
// is, or nil if it is still in that state. old is nil for a new action. It is an
// error if the state was changed in any other way than by [Action.Apply].
func (a *Action) MoveSince(old *Action) (*Move, error) {
	if old == nil {
		old = &Action{}
	}
	state := a.State
	for move := a.lastMove; move != nil && move != old.lastMove && move.To == state; move = move.before {
		state = move.From
	}
	if state != old.State {
		return nil, fmt.Errorf("no event takes action %s from %q to %q", a.ID, old.State, a.State)
	}
	if a.State == old.State {
		return nil, nil
	}
	return a.lastMove, nil
}
