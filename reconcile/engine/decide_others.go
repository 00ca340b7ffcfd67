package engine

import (
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

// These mismatches are not those of one case.

// keepJustThese makes a rail's mismatches of some findings be just those in current.
func (d *decider) keepJustThese(rail string, findings []reconcile.Finding, current []reconcile.Mismatch) error {
	known, err := d.tx.MismatchesOn(convert(current, func(m reconcile.Mismatch) reconcile.MatchKey { return m.MatchKey }))
	if err != nil {
		return err
	}
	stored := map[string]reconcile.Mismatch{}
	for _, m := range known {
		stored[m.ID] = *m
	}
	var changes []Change[reconcile.Mismatch]
	holds := map[string]bool{}
	for _, now := range current {
		now.Rail = rail
		now.ID = reconcile.MismatchID(now.Place(), now.Finding, 0, 0)
		if m := stored[now.ID]; !holds[now.ID] {
			rules.Renew(&m, now, d.asOf)
			changes, holds[now.ID] = appendChange(changes, stored, m.ID, &m), true
		}
	}
	err = d.tx.EachStillTrue(rail, findings, 0, func(m *reconcile.Mismatch) error {
		if fixed := *m; !holds[m.ID] {
			fixed.Status = reconcile.Fixed
			changes = append(changes, Change[reconcile.Mismatch]{m, &fixed})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return d.tx.SaveMismatches(changes)
}

// keepGaps keeps a mismatch for each gap. The ledger's belong to no rail.
func (d *decider) keepGaps() error {
	byRail := map[string][]reconcile.Mismatch{}
	for _, gap := range d.gaps() {
		m := reconcile.Mismatch{Finding: gap.Finding, MatchKey: gap.MatchKey(), Dated: gap.Date, Detail: gap.Detail}
		byRail[gap.Rail()] = append(byRail[gap.Rail()], m)
	}
	for _, rail := range d.railsAndKeysAlone() {
		if err := d.keepJustThese(rail.Name, []reconcile.Finding{reconcile.MissingFile, reconcile.UnreadableFile}, byRail[rail.Name]); err != nil {
			return err
		}
	}
	return nil
}

func (l *caseLoader) gaps() []reconcile.Gap {
	gaps, seen := []reconcile.Gap{}, map[reconcile.Gap]bool{}
	for _, rail := range l.rails {
		for _, gap := range rail.gaps {
			if !seen[gap] {
				gaps, seen[gap] = append(gaps, gap), true
			}
		}
	}
	return gaps
}

// stakeOnce keeps a line with no reference from counting once for each source that shows it.
func (d *decider) stakeOnce(rail *railState) error {
	if len(rail.Sources) < 2 {
		return nil
	}
	var open []*reconcile.Mismatch
	stored := map[string]reconcile.Mismatch{}
	err := d.tx.EachStillTrue(rail.Name, []reconcile.Finding{reconcile.UnreferencedLine}, 0, func(m *reconcile.Mismatch) error {
		open, stored[m.ID] = append(open, m), *m
		return nil
	})
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, (*reconcile.Mismatch).Closed)
	rail.StakeOnce(open)
	var changes []Change[reconcile.Mismatch]
	for _, m := range open {
		changes = appendChange(changes, stored, m.ID, m)
	}
	return d.tx.SaveMismatches(changes)
}
