package store

import (
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

var actions = newTable("actions", func(c *columns, a *reconcile.Action) {
	text(c, "id", &a.ID)
	text(c, "kind", &a.Kind)
	text(c, "state", &a.State)
	text(c, "rail", &a.Rail)
	text(c, "subject", &a.MatchKey)
	text(c, "reference", &a.Reference)
	text(c, "payment_id", &a.PaymentID)
	text(c, "client_id", &a.ClientID)
	text(c, "idem_key", &a.IdemKey)
	text(c, "line_id", &a.LineID)
	text(c, "provider_id", &a.ProviderID)
	money(c, "amount_minor", "amount_currency", &a.Amount)
	text(c, "expected_status", &a.ExpectedStatus)
	flag(c, "ends_payment", &a.Ends)
	text(c, "debit", &a.Debit)
	text(c, "finding", &a.Finding)
	text(c, "mismatch_id", &a.MismatchID)
	causes(c, &a.Causes)
	text(c, "answer", &a.Answer)
	word(c, "paid_on", &a.PaidOn)
	word(c, "opened_on", &a.OpenedOn)
	word(c, "proposed_on", &a.ProposedOn)
	word(c, "released_on", &a.ReleasedOn)
	flag(c, "was_released", &a.WasReleased)
	flag(c, "was_in_doubt", &a.WasInDoubt)
	flag(c, "done_after_rejection", &a.DoneAfterRejection)
	flag(c, "paused", &a.Paused)
	flag(c, "confirmed", &a.Confirmed)
	document(c, "reviewed", &a.Reviewed)
	number(c, "returned_before", &a.ReturnedBefore)
	number(c, "recorded_before", &a.RecordedBefore)
	flag(c, "needs_two", &a.NeedsTwo)
	text(c, "signed_by", &a.SignedBy)
	flag(c, "by_hand", &a.ByHand)
	text(c, "money_stamp", &a.MoneyStamp)
	matchKeyHash(c, a.MatchKey)
})

func causes(c *columns, field *reconcile.Causes) {
	text(c, "causes", &field.Codes)
	text(c, "causes_about", &field.Abouts)
}

// isUnderWay picks the actions whose effect has yet to show.
const isUnderWay = `state IN ('scheduled', 'held', 'ready', 'sending', 'unconfirmed', 'refused', 'done') AND confirmed = 0`

// ActionFilter picks actions. An empty field picks any.
type ActionFilter struct {
	Rails      []string
	Findings   []reconcile.Finding
	States     []reconcile.ActionState
	Kinds      []reconcile.ActionKind
	ProposedBy reconcile.Date // on or before
	ReleasedOn reconcile.Date
	// Unconfirmed leaves out those whose whole effect has shown.
	Unconfirmed bool
}

func (f *ActionFilter) conditions(stateColumn string) *conditions {
	w := &conditions{}
	oneOf(w, "rail", f.Rails)
	oneOf(w, "finding", f.Findings)
	oneOf(w, stateColumn, f.States)
	oneOf(w, "kind", f.Kinds)
	if f.ProposedBy != 0 {
		w.add("proposed_on <= ?", f.ProposedBy.String())
	}
	if f.ReleasedOn != 0 {
		w.add("released_on = ?", f.ReleasedOn.String())
	}
	if f.Unconfirmed {
		w.add("confirmed = 0")
	}
	return w
}

// EachAction visits actions by rail, reference and kind. each must not use tx.
func (tx *Tx) EachAction(filter ActionFilter, each func(*reconcile.Action) error) error {
	w := filter.conditions("state")
	return actions.each(tx, w.where()+" ORDER BY rail, reference, kind, id", w.args, each)
}

// Actions returns those of the ids that exist.
func (tx *Tx) Actions(ids []string) ([]*reconcile.Action, error) {
	return among(tx, actions, "id", ids)
}

// ActionsOn implements [engine.Tx].
func (tx *Tx) ActionsOn(keys []reconcile.MatchKey) ([]*reconcile.Action, error) {
	return onMatchKeys(tx, actions, keys, func(a *reconcile.Action) reconcile.MatchKey { return a.MatchKey })
}

// SaveActions implements [engine.Tx]. Each change of state joins the feed.
func (tx *Tx) SaveActions(changes []engine.Change[reconcile.Action]) error {
	var feed [][]any
	for _, change := range changes {
		move, err := change.New.MoveSince(change.Old)
		if err != nil {
			return err
		}
		if move != nil {
			feed = append(feed, []any{change.New.ID, string(move.To), string(move.Kind), move.Actor, move.Run.String(), move.Causes.Codes})
		}
	}
	err := actions.save(tx, changes, func(a *reconcile.Action) string { return a.ID })
	if err != nil || len(feed) == 0 {
		return err
	}
	return tx.insert("action_changes", []string{"action_id", "state", "event", "actor", "run", "causes"}, feed)
}

// StateChange is an entry in the feed.
type StateChange struct {
	Seq    int64
	State  reconcile.ActionState // that the action moved to
	Action *reconcile.Action     // as it is now
}

// EachChange visits the changes of state after a sequence number, in order.
// They are numbered under the lock on decisions, so none turns up late.
func (tx *Tx) EachChange(after int64, filter ActionFilter, each func(StateChange) error) error {
	w := filter.conditions("c.state")
	w.add("c.seq > ?", after)
	sql := "SELECT c.seq, c.state, " + actions.list("a.") + " FROM action_changes c JOIN actions a ON a.id = c.action_id " + w.where() + " ORDER BY c.seq"
	return tx.query(sql, w.args, func(r row) error {
		action, err := actions.scan(r, 2)
		if err != nil {
			return err
		}
		return each(StateChange{r.int(0), reconcile.ActionState(r.text(1)), action})
	})
}
