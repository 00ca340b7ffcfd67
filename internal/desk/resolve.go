package desk

import (
	"errors"
	"fmt"

	"reconcile/reconcile"
)

// Resolution is how a person closes a mismatch: with the note alone, by linking
// its lines to a payment's reference, or by ordering an action.
type Resolution struct {
	LinkTo string
	Order  *reconcile.HandOrder
}

// Resolve closes a mismatch, and rejects its actions that are still only
// proposed. It returns the action that was ordered, if any.
func (d *Desk) Resolve(id string, how Resolution) (*reconcile.Action, error) {
	old, err := d.resolvable(id)
	if err != nil {
		return nil, err
	}
	onSubject, err := d.tx.ActionsOn([]string{old.Subject})
	if err != nil {
		return nil, err
	}
	var changes []reconcile.Change[reconcile.Action]
	for _, a := range onSubject {
		if was := *a; old.Concerns(a) && a.State.Proposed() || how.Order != nil && isUndone(old, a) {
			a.State, a.Note, a.Paused = reconcile.Rejected, "", false
			changes = append(changes, reconcile.Change[reconcile.Action]{Old: &was, New: a})
			d.record(string(Reject), a.ID, a.Subject, describe(a, was.State))
		}
	}
	m, what := *old, "closed "+string(old.Finding)
	m.Status = reconcile.Resolved
	var ordered *reconcile.Action
	switch {
	case how.LinkTo != "":
		err, what = d.link(&m, how.LinkTo, onSubject), what+", linking its lines to "+how.LinkTo
	case how.Order != nil:
		if ordered, err = d.order(&m, *how.Order, onSubject); err == nil {
			changes = append(changes, reconcile.Change[reconcile.Action]{New: ordered})
			what += fmt.Sprintf(", ordering %s %s as %s", ordered.Kind, ordered.Amount, ordered.ID)
		}
	}
	if err != nil {
		return nil, err
	}
	d.record("resolve", m.ID, m.Subject, what)
	if err := d.tx.SaveMismatches([]reconcile.Change[reconcile.Mismatch]{{Old: old, New: &m}}); err != nil {
		return nil, err
	}
	if err := d.tx.UpdateActions(changes); err != nil {
		return nil, err
	}
	return ordered, d.tx.Touch(&reconcile.Place{Rail: m.Rail, Subject: m.Subject})
}

// ErrNoMismatch means that no mismatch has an id.
var ErrNoMismatch = errors.New("there is no mismatch with this id")

func (d *Desk) resolvable(id string) (*reconcile.Mismatch, error) {
	switch found, err := d.tx.Mismatches([]string{id}); {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, ErrNoMismatch
	case found[0].Finding.IsGap():
		return nil, errors.New("a gap closes only when its file is there or is waived; see `reconcile files waive`")
	case found[0].Status == reconcile.Mended:
		return nil, errors.New("the facts have already mended it")
	case found[0].Status == reconcile.Acting:
		return nil, errors.New("its action has been released; reject that, or wait for its effect")
	default:
		return found[0], nil
	}
}

// isUndone reports whether a is a reversal whose return came back to us. An
// order takes its place, so that the next return is matched to that.
func isUndone(m *reconcile.Mismatch, a *reconcile.Action) bool {
	return m.Finding == reconcile.ActionConflict && m.Concerns(a) && a.State == reconcile.Settled && a.Note == reconcile.UndoneNote
}

func (d *Desk) order(m *reconcile.Mismatch, order reconcile.HandOrder, onSubject []*reconcile.Action) (*reconcile.Action, error) {
	inquiry, err := d.inquire()
	if err != nil {
		return nil, err
	}
	a, err := inquiry.Order(m, order, onSubject)
	if err != nil {
		return nil, err
	}
	a.SignedBy, m.ActionIDs = d.person.Name, a.ID
	return a, nil
}

func (d *Desk) link(m *reconcile.Mismatch, reference string, onSubject []*reconcile.Action) error {
	inquiry, err := d.inquire()
	if err != nil {
		return err
	}
	link, err := inquiry.Link(m, reference, onSubject)
	if err != nil {
		return err
	}
	links, err := d.tx.LineLinks()
	if err != nil {
		return err
	}
	for _, other := range links {
		if other.Rail == link.Rail && other.From == link.From {
			return fmt.Errorf("its lines are already linked to %s", other.To)
		}
	}
	d.record("link", m.ID, reference, fmt.Sprintf("gave it the lines of %s (%s)", m.ID, m.AtStake))
	return d.tx.Link(link)
}
