package store

import (
	"cmp"
	"slices"
	"strings"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

// mismatchesInBrief is what a listing shows.
var mismatchesInBrief = newTable("mismatches", func(c *columns, m *reconcile.Mismatch) {
	text(c, "id", &m.ID)
	text(c, "finding", &m.Finding)
	text(c, "status", &m.Status)
	text(c, "rail", &m.Rail)
	text(c, "reference", &m.Reference)
	text(c, "payment_id", &m.PaymentID)
	text(c, "our_status", &m.OurStatus)
	money(c, "our_minor", "our_currency", &m.Ours)
	money(c, "their_minor", "their_currency", &m.Theirs)
	money(c, "at_stake_minor", "at_stake_currency", &m.AtStake)
	word(c, "first_seen", &m.FirstSeen)
	text(c, "action_ids", &m.ActionIDs)
	text(c, "detail", &m.Detail)
	text(c, "suggestion", &m.Suggestion)
})

var mismatches = newTable("mismatches", func(c *columns, m *reconcile.Mismatch) {
	mismatchesInBrief.visit(c, m)
	text(c, "subject", &m.MatchKey)
	text(c, "client_id", &m.ClientID)
	text(c, "idem_key", &m.IdemKey)
	word(c, "found_on", &m.FoundOn)
	word(c, "dated", &m.Dated)
	text(c, "money_stamp", &m.MoneyStamp)
	matchKeyHash(c, m.MatchKey)
})

// actionsInBrief is what a listing of mismatches needs of their actions.
var actionsInBrief = newTable("actions", func(c *columns, a *reconcile.Action) {
	text(c, "id", &a.ID)
	text(c, "kind", &a.Kind)
	text(c, "state", &a.State)
	money(c, "amount_minor", "amount_currency", &a.Amount)
	word(c, "paid_on", &a.PaidOn)
	causes(c, &a.Causes)
})

// isNotClosed picks the mismatches that are not closed.
const isNotClosed = `status IN ('open', 'scheduled', 'acting')`

var stillTrue = []reconcile.MismatchStatus{reconcile.Open, reconcile.MismatchScheduled, reconcile.Acting, reconcile.Dismissed, reconcile.Resolved}

// MismatchFilter picks mismatches. An empty field picks any.
type MismatchFilter struct {
	Rails    []string
	Findings []reconcile.Finding
	Statuses []reconcile.MismatchStatus
	SeenBy   reconcile.Date // first seen on or before
	FoundOn  reconcile.Date
}

func (f *MismatchFilter) conditions() *conditions {
	w := &conditions{}
	oneOf(w, "m.status", f.Statuses)
	oneOf(w, "m.rail", f.Rails)
	oneOf(w, "m.finding", f.Findings)
	if f.SeenBy != 0 {
		w.add("m.first_seen <= ?", f.SeenBy.String())
	}
	if f.FoundOn != 0 {
		w.add("m.found_on = ?", f.FoundOn.String())
	}
	return w
}

// EachMismatch visits mismatches by status, rail, finding, currency and
// age, which is the order of an index and so needs no sorting. Each comes with
// its actions. Only the fields that a listing shows are filled in.
// each must not use tx.
func (tx *Tx) EachMismatch(filter MismatchFilter, each func(*reconcile.Mismatch, []*reconcile.Action) error) error {
	w := filter.conditions()
	// A row for each action would repeat the list of them all, so those of several are read apart.
	sql := "SELECT " + mismatchesInBrief.list("m.") + ", " + actionsInBrief.list("a.") +
		" FROM mismatches m LEFT JOIN actions a ON m.action_ids <> '' AND a.id = m.action_ids " + w.where() +
		" ORDER BY m.status, m.rail, m.finding, m.at_stake_currency, m.first_seen, m.subject_key, m.at_stake_minor, m.found_on, m.id"
	several, err := tx.severalActions(filter.Statuses)
	if err != nil {
		return err
	}
	return tx.query(sql, w.args, func(r row) error {
		m, err := mismatchesInBrief.scan(r, 0)
		if err != nil {
			return err
		}
		its := several[m.ID]
		if len(r.bytes(len(mismatchesInBrief.columns))) > 0 {
			only, err := actionsInBrief.scan(r, len(mismatchesInBrief.columns))
			if err != nil {
				return err
			}
			its = []*reconcile.Action{only}
		}
		return each(m, its)
	})
}

// severalActions returns the actions of each mismatch that has more than one, in order.
func (tx *Tx) severalActions(statuses []reconcile.MismatchStatus) (map[string][]*reconcile.Action, error) {
	w := &conditions{}
	w.add("action_ids LIKE '% %'")
	oneOf(w, "status", statuses)
	var ids []string
	owners := map[string][]string{}
	err := tx.query("SELECT id, action_ids FROM mismatches "+w.where(), w.args, func(r row) error {
		mismatchID := r.text(0)
		for id := range strings.FieldsSeq(r.text(1)) {
			ids, owners[id] = append(ids, id), append(owners[id], mismatchID)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	found, err := among(tx, actionsInBrief, "id", ids)
	slices.SortFunc(found, func(a, b *reconcile.Action) int { return cmp.Compare(a.ID, b.ID) })
	several := map[string][]*reconcile.Action{}
	for _, a := range found {
		for _, mismatchID := range owners[a.ID] {
			several[mismatchID] = append(several[mismatchID], a)
		}
	}
	return several, err
}

// Mismatches returns those of the ids that exist.
func (tx *Tx) Mismatches(ids []string) ([]*reconcile.Mismatch, error) {
	return among(tx, mismatches, "id", ids)
}

// MismatchesOn implements [engine.Tx].
func (tx *Tx) MismatchesOn(keys []reconcile.MatchKey) ([]*reconcile.Mismatch, error) {
	return onMatchKeys(tx, mismatches, keys, func(m *reconcile.Mismatch) reconcile.MatchKey { return m.MatchKey })
}

// EachStillTrue implements [engine.Tx].
func (tx *Tx) EachStillTrue(rail string, findings []reconcile.Finding, since reconcile.Date, each func(*reconcile.Mismatch) error) error {
	w := (&MismatchFilter{Rails: []string{rail}, Findings: findings, Statuses: stillTrue}).conditions()
	w.add("m.first_seen >= ?", since.String())
	return mismatches.each(tx, "m "+w.where(), w.args, each)
}

// SaveMismatches implements [engine.Tx].
func (tx *Tx) SaveMismatches(changes []engine.Change[reconcile.Mismatch]) error {
	return mismatches.save(tx, changes, func(m *reconcile.Mismatch) string { return m.ID })
}

// OpenFindings gives one finding for each place that has a mismatch that is not closed.
func (tx *Tx) OpenFindings() (map[reconcile.Place]reconcile.Finding, error) {
	findings := map[reconcile.Place]reconcile.Finding{}
	return findings, tx.query("SELECT rail, subject, finding FROM mismatches WHERE "+isNotClosed, nil, func(r row) error {
		place, finding := reconcile.Place{Rail: r.text(0), MatchKey: reconcile.MatchKey(r.text(1))}, reconcile.Finding(r.text(2))
		if known := findings[place]; known == "" || slices.Index(reconcile.Findings, finding) < slices.Index(reconcile.Findings, known) {
			findings[place] = finding
		}
		return nil
	})
}

// KeysInDoubt returns the keys of mismatches that are not closed, and of actions under way.
func (tx *Tx) KeysInDoubt() (map[reconcile.KeyID]bool, error) {
	keys := map[reconcile.KeyID]bool{}
	sql := "SELECT client_id, idem_key FROM mismatches WHERE " + isNotClosed + " UNION SELECT client_id, idem_key FROM actions WHERE " + isUnderWay
	return keys, tx.query(sql, nil, func(r row) error {
		if key := (reconcile.KeyID{ClientID: r.text(0), IdemKey: r.text(1)}); key.IdemKey != "" {
			keys[key] = true
		}
		return nil
	})
}
