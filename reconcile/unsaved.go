package reconcile

// unsaved gathers changed rows, to write them in bulk.
type unsaved struct {
	mismatches []Change[Mismatch]
	actions    []Change[Action]
}

func (u *unsaved) add(o *outcome) {
	for _, m := range o.mismatches {
		u.mismatches = appendChange(u.mismatches, o.storedMismatches, m.ID, m)
	}
	for _, a := range o.actions {
		u.actions = appendChange(u.actions, o.storedActions, a.ID, a)
	}
}

func appendChange[Row comparable](changes []Change[Row], stored map[string]Row, id string, now *Row) []Change[Row] {
	switch old, found := stored[id]; {
	case !found:
		return append(changes, Change[Row]{New: now})
	case old != *now:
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
