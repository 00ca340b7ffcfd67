package store

import (
	"time"

	"reconcile/reconcile"
)

var manualMatches = newTable("line_links", func(c *columns, l *reconcile.ManualMatch) {
	text(c, "rail", &l.Rail)
	text(c, "from_subject", &l.From)
	text(c, "to_subject", &l.To)
	word(c, "through", &l.Through)
})

var touched = newTable("touched", func(c *columns, p *reconcile.Place) {
	text(c, "rail", &p.Rail)
	text(c, "subject", &p.MatchKey)
})

// ManualMatches implements [engine.Tx].
func (tx *Tx) ManualMatches() ([]reconcile.ManualMatch, error) {
	return values(manualMatches.all(tx, "ORDER BY rail, from_subject"))
}

// AddManualMatch records that the lines under one match key belong to another.
func (tx *Tx) AddManualMatch(match reconcile.ManualMatch) error {
	return manualMatches.insert(tx, &match)
}

// Touch implements [engine.Tx].
func (tx *Tx) Touch(places ...reconcile.Place) error {
	rows := make([]*reconcile.Place, len(places))
	for i := range places {
		rows[i] = &places[i]
	}
	return touched.insert(tx, rows...)
}

// Touched implements [engine.Tx].
func (tx *Tx) Touched() ([]reconcile.Place, error) { return values(touched.all(tx, "")) }

// ClearTouched implements [engine.Tx].
func (tx *Tx) ClearTouched(rail string) error {
	return tx.exec("DELETE FROM touched WHERE rail = $1", rail)
}

// AuditEntry is one decision of one person.
type AuditEntry struct {
	Seq     int64 // from 1, with no gaps
	At      time.Time
	Person  string // as given with --by
	OSUser  string
	Verb    string
	Target  string // an action, a mismatch or a source
	Subject reconcile.MatchKey
	What    string // what was decided, in words
	Note    string
	Hash    string // of this entry and the hash before it
}

var audit = newTable("audit", func(c *columns, e *AuditEntry) {
	number(c, "seq", &e.Seq)
	moment(c, "at", &e.At)
	text(c, "person", &e.Person)
	text(c, "os_user", &e.OSUser)
	text(c, "verb", &e.Verb)
	text(c, "target", &e.Target)
	text(c, "subject", &e.Subject)
	text(c, "what", &e.What)
	text(c, "note", &e.Note)
	text(c, "hash", &e.Hash)
})

// AppendAudit adds to the audit trail.
func (tx *Tx) AppendAudit(entries []*AuditEntry) error { return audit.insert(tx, entries...) }

// LastAudit returns the newest entry, or the zero entry if there is none.
func (tx *Tx) LastAudit() (AuditEntry, error) {
	last, err := audit.all(tx, "ORDER BY seq DESC LIMIT 1")
	if len(last) == 0 {
		return AuditEntry{}, err
	}
	return *last[0], err
}

// EachAudit visits the whole trail, oldest first.
func (tx *Tx) EachAudit(each func(*AuditEntry) error) error {
	return audit.each(tx, "ORDER BY seq", nil, each)
}

// AuditOn returns the entries on a match key, oldest first.
func (tx *Tx) AuditOn(key reconcile.MatchKey) ([]*AuditEntry, error) {
	return audit.all(tx, "WHERE subject = $1 ORDER BY seq", string(key))
}
