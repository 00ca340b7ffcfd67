package engine

import (
	"cmp"
	"slices"
	"strings"

	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

// UpdateActions is how anything but a run changes actions. It saves them, brings their
// mismatches into step, and has the next run look at their references.
func UpdateActions(tx Tx, changes []Change[reconcile.Action]) error {
	if err := tx.SaveActions(changes); err != nil {
		return err
	}
	var places []reconcile.Place
	var keys []reconcile.MatchKey
	for _, change := range changes {
		places = append(places, change.New.Place())
		if bearsOnMismatches(change) {
			keys = append(keys, change.New.MatchKey)
		}
	}
	if err := followActions(tx, keys); err != nil {
		return err
	}
	for _, change := range changes {
		if err := showToPerson(tx, change); err != nil {
			return err
		}
	}
	return tx.Touch(places...)
}

// bearsOnMismatches is false for a step from one released state to another, which most are.
func bearsOnMismatches(change Change[reconcile.Action]) bool {
	old := change.Old
	return old == nil || old.State == reconcile.Unconfirmed || !old.State.Released() || !change.New.State.Released()
}

func followActions(tx Tx, keys []reconcile.MatchKey) error {
	actions, actionsErr := tx.ActionsOn(keys)
	mismatches, err := tx.MismatchesOn(keys)
	if err = cmp.Or(actionsErr, err); err != nil {
		return err
	}
	byKey := ByMatchKey(actions)
	var changes []Change[reconcile.Mismatch]
	for _, old := range mismatches {
		if old.Closed() {
			continue
		}
		m := *old
		if rules.FollowActions(&m, byKey[m.MatchKey]); m != *old {
			changes = append(changes, Change[reconcile.Mismatch]{old, &m})
		}
	}
	return tx.SaveMismatches(changes)
}

// ByMatchKey sorts actions by their match keys.
func ByMatchKey(actions []*reconcile.Action) map[reconcile.MatchKey][]*reconcile.Action {
	byKey := map[reconcile.MatchKey][]*reconcile.Action{}
	for _, a := range actions {
		byKey[a.MatchKey] = append(byKey[a.MatchKey], a)
	}
	return byKey
}

// showToPerson opens the mismatch of an action that sending has left to a person.
// A reference has one such mismatch of each finding, however many actions and however often.
func showToPerson(tx Tx, change Change[reconcile.Action]) error {
	a := change.New
	m, found := rules.MismatchAfterSending(a)
	if !found || change.Old == nil || change.Old.State == a.State {
		return nil
	}
	rails, railsErr := tx.Rails()
	stored, err := tx.MismatchesOn([]reconcile.MatchKey{a.MatchKey})
	if err = cmp.Or(railsErr, err); err != nil {
		return err
	}
	today := LatestDate(rails)
	m.FirstSeen, m.FoundOn, m.Dated = today, today, today
	m.Detail = describeAction(a, m.Finding, a.Note()) + " " + advice[m.Finding]
	opened := Change[reconcile.Mismatch]{New: &m}
	for _, old := range stored {
		if old.ID != m.ID {
			continue
		}
		if opened.Old = old; !old.Closed() {
			m.FirstSeen = old.FirstSeen
			m.SetActions(append(strings.Fields(old.ActionIDs), a.ID))
		}
	}
	if m.Finding == reconcile.ActionConflict {
		// The others were decided in the belief that it had not been carried out.
		if err := PauseAt(tx, a.Place()); err != nil {
			return err
		}
	}
	return tx.SaveMismatches([]Change[reconcile.Mismatch]{opened})
}

// PauseAt stops the actions at a place until a run has reviewed them.
func PauseAt(tx Tx, place reconcile.Place) error {
	actions, err := tx.ActionsOn([]reconcile.MatchKey{place.MatchKey})
	if err = cmp.Or(err, tx.Touch(place)); err != nil {
		return err
	}
	actions = slices.DeleteFunc(actions, func(a *reconcile.Action) bool { return a.Place() != place })
	changes := convert(actions, func(old *reconcile.Action) Change[reconcile.Action] { return Change[reconcile.Action]{old, new(*old)} })
	rules.Pause(convert(changes, func(change Change[reconcile.Action]) *reconcile.Action { return change.New }))
	return tx.SaveActions(changes)
}
