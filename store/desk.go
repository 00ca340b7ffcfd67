package store

import (
	"time"

	"reconcile/reconcile"
)

var lineLinks = newTable("line_links", func(c *columns, l *reconcile.LineLink) {
	text(c, "rail", &l.Rail)
	text(c, "from_subject", &l.From)
	text(c, "to_subject", &l.To)
	word(c, "through", &l.Through)
})

var touched = newTable("touched", func(c *columns, p *reconcile.Place) {
	text(c, "rail", &p.Rail)
	text(c, "subject", &p.Subject)
})

// LineLinks implements [reconcile.Tx].
func (tx *Tx) LineLinks() ([]reconcile.LineLink, error) {
	return values(lineLinks.all(tx, "ORDER BY rail, from_subject"))
}

// Link records that one subject's lines belong to another.
func (tx *Tx) Link(link reconcile.LineLink) error { return lineLinks.insert(tx, &link) }

// Touch tells the next run to decide the subjects again.
func (tx *Tx) Touch(places ...*reconcile.Place) error { return touched.insert(tx, places...) }

// Touched implements [reconcile.Tx].
func (tx *Tx) Touched() ([]reconcile.Place, error) { return values(touched.all(tx, "")) }

// ClearTouched implements [reconcile.Tx].
func (tx *Tx) ClearTouched(rail string) error {
	return tx.exec("DELETE FROM touched WHERE rail = $1", rail)
}

// UpdateActions is how anything but a run changes actions: it saves them, brings
// their mismatches into step, and has the next run look at their subjects.
func (tx *Tx) UpdateActions(changes []reconcile.Change[reconcile.Action]) error {
	if err := tx.SaveActions(changes); err != nil {
		return err
	}
	var places []*reconcile.Place
	var subjects []string
	for _, change := range changes {
		a := change.New
		places = append(places, &reconcile.Place{Rail: a.Rail, Subject: a.Subject})
		// A step from one released state to another changes no mismatch's status.
		if change.Old == nil || !change.Old.State.Released() || !a.State.Released() || change.Old.State == reconcile.Unconfirmed {
			subjects = append(subjects, a.Subject)
		}
	}
	if err := tx.followActions(subjects); err != nil {
		return err
	}
	return tx.Touch(places...)
}

func (tx *Tx) followActions(subjects []string) error {
	all, err := tx.ActionsOn(subjects)
	if err != nil {
		return err
	}
	bySubject := map[string][]*reconcile.Action{}
	for _, a := range all {
		bySubject[a.Subject] = append(bySubject[a.Subject], a)
	}
	theirs, err := tx.MismatchesOn(subjects)
	if err != nil {
		return err
	}
	var changes []reconcile.Change[reconcile.Mismatch]
	for _, old := range theirs {
		if m := *old; m.Unsettled() {
			if m.Follow(bySubject[m.Subject]); m != *old {
				changes = append(changes, reconcile.Change[reconcile.Mismatch]{Old: old, New: &m})
			}
		}
	}
	return tx.SaveMismatches(changes)
}

// AuditEntry is one decision of one person.
type AuditEntry struct {
	Seq     int64 // from 1, with no gaps
	At      time.Time
	Person  string // as given with --by
	OSUser  string
	Verb    string
	Target  string // an action, a mismatch or a source
	Subject string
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

// AuditOn returns the entries on a subject, oldest first.
func (tx *Tx) AuditOn(subject string) ([]*AuditEntry, error) {
	return audit.all(tx, "WHERE subject = $1 ORDER BY seq", subject)
}
