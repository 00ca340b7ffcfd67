package engine

import (
	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

// outcome is a case's mismatches and actions, beside what the store has of them.
type outcome struct {
	*rules.Outcome
	rail             string
	storedMismatches map[string]reconcile.Mismatch
	storedActions    map[string]reconcile.Action
}

// beforeDeciding returns an outcome in which nothing has changed yet.
func beforeDeciding(c *loadedCase, mismatches []*reconcile.Mismatch) *outcome {
	o := &outcome{Outcome: &rules.Outcome{Mismatches: mismatches}, rail: c.Rail.Name}
	for _, m := range mismatches {
		o.storedMismatches = with(o.storedMismatches, m.ID, *m)
	}
	for _, a := range c.Actions {
		if a.Rail == o.rail {
			o.Actions, o.storedActions = append(o.Actions, a), with(o.storedActions, a.ID, *a)
		}
	}
	return o
}

// with makes the map only when it is needed, which for a new mismatch it is not.
func with[Row any](rows map[string]Row, id string, row Row) map[string]Row {
	if rows == nil {
		rows = map[string]Row{}
	}
	rows[id] = row
	return rows
}

// unsaved gathers changed rows, to write them in bulk.
type unsaved struct {
	mismatches []Change[reconcile.Mismatch]
	actions    []Change[reconcile.Action]
}

func (u *unsaved) add(o *outcome) {
	for _, m := range o.Mismatches {
		u.mismatches = appendChange(u.mismatches, o.storedMismatches, m.ID, m)
	}
	for _, a := range o.Actions {
		u.actions = appendChange(u.actions, o.storedActions, a.ID, a)
	}
}

func appendChange[Row comparable](changes []Change[Row], stored map[string]Row, id string, now *Row) []Change[Row] {
	old, found := stored[id]
	if !found {
		return append(changes, Change[Row]{New: now})
	}
	if old != *now {
		return append(changes, Change[Row]{new(old), now})
	}
	return changes
}

func (u *unsaved) save(tx Tx) error {
	err := tx.SaveMismatches(u.mismatches)
	if err == nil {
		err = tx.SaveActions(u.actions)
	}
	*u = unsaved{}
	return err
}
