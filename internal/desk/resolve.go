package desk

import (
	"cmp"
	"context"
	"fmt"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/reconcile/rules"
)

// Resolution is how a person closes a mismatch: with the note alone, by linking
// its lines to a payment's reference, or by ordering an action.
type Resolution struct {
	LinkTo string
	Order  *rules.HandOrder
}

// Resolve closes all of the mismatches or none. It returns the action that was ordered, if any.
func (d *Desk) Resolve(ctx context.Context, person Person, ids []string, how Resolution) (ordered *reconcile.Action, err error) {
	err = d.sit(ctx, person, func(s *sitting) error {
		for _, id := range ids {
			found, err := s.tx.Mismatches([]string{id})
			if err != nil {
				return err
			}
			if len(found) == 0 {
				return NotFoundError{fmt.Errorf("there is no mismatch %s", reconcile.Quote(id))}
			}
			if ordered, err = s.resolve(found[0], how); err != nil {
				return fmt.Errorf("nothing was changed: %s: %w", id, err)
			}
		}
		return nil
	})
	return ordered, err
}

func (s *sitting) resolve(stored *reconcile.Mismatch, how Resolution) (ordered *reconcile.Action, err error) {
	m := *stored
	actions, err := s.tx.ActionsOn([]reconcile.MatchKey{m.MatchKey})
	if err != nil {
		return nil, err
	}
	before := make([]reconcile.Action, len(actions))
	for i, a := range actions {
		before[i] = *a
	}
	if err := rules.Resolve(&m, actions, how.Order != nil, s.by); err != nil {
		return nil, err
	}
	var changes []engine.Change[reconcile.Action]
	for i, a := range actions {
		if a.State != before[i].State {
			changes = append(changes, engine.Change[reconcile.Action]{Old: &before[i], New: a})
			s.record(string(Reject), a.ID, a.MatchKey, describe(a, before[i].State))
		}
	}
	what := "closed " + string(m.Finding)
	if how.LinkTo != "" {
		if err := s.link(&m, reconcile.MatchKey(how.LinkTo), actions); err != nil {
			return nil, err
		}
		what += ", linking its lines to " + how.LinkTo
	} else if how.Order != nil {
		if ordered, err = s.order(&m, *how.Order, actions); err != nil {
			return nil, err
		}
		changes = append(changes, engine.Change[reconcile.Action]{New: ordered})
		what += fmt.Sprintf(", ordering %s %s as %s", ordered.Kind, ordered.Amount, ordered.ID)
	}
	s.record("resolve", m.ID, m.MatchKey, what)
	if err := s.tx.SaveMismatches([]engine.Change[reconcile.Mismatch]{{Old: stored, New: &m}}); err != nil {
		return nil, err
	}
	if err := engine.UpdateActions(s.tx, changes); err != nil {
		return nil, err
	}
	return ordered, s.tx.Touch(m.Place())
}

func (s *sitting) order(m *reconcile.Mismatch, order rules.HandOrder, onMatchKey []*reconcile.Action) (*reconcile.Action, error) {
	c, err := s.caseAt(m.Place(), onMatchKey)
	if err != nil {
		return nil, err
	}
	a, err := rules.Order(c, m, order, s.by)
	if err == nil && m.Finding == reconcile.UnreferencedLine {
		err = s.checkOtherSightings(m)
	}
	return a, err
}

func (s *sitting) checkOtherSightings(m *reconcile.Mismatch) error {
	var resolved []reconcile.MatchKey
	err := s.tx.EachStillTrue(m.Rail, []reconcile.Finding{reconcile.UnreferencedLine}, 0, func(other *reconcile.Mismatch) error {
		if other.Status == reconcile.Resolved && other.Theirs == m.Theirs {
			resolved = append(resolved, other.MatchKey)
		}
		return nil
	})
	actions, actionsErr := s.tx.ActionsOn(resolved)
	matches, matchesErr := s.tx.ManualMatches()
	return cmp.Or(err, actionsErr, matchesErr, rules.CheckOtherSightings(m.Place(), actions, matches))
}

func (s *sitting) link(m *reconcile.Mismatch, reference reconcile.MatchKey, onMatchKey []*reconcile.Action) error {
	from, fromErr := s.caseAt(m.Place(), onMatchKey)
	to, toErr := s.caseAt(reconcile.Place{Rail: m.Rail, MatchKey: reference}, nil)
	others, err := s.tx.ManualMatches()
	if err = cmp.Or(fromErr, toErr, err); err != nil {
		return err
	}
	match, err := rules.MatchByHand(from, to)
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.Rail == match.Rail && other.From == match.From {
			return fmt.Errorf("its lines are already linked to %s", other.To)
		}
	}
	s.record("link", m.ID, reference, fmt.Sprintf("gave it the lines of %s (%s)", m.ID, m.Theirs))
	return cmp.Or(s.tx.AddManualMatch(match), engine.PauseAt(s.tx, to.Place()))
}
