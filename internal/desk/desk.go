// Package desk carries out people's decisions, and keeps the audit trail of them.
package desk

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"reconcile/internal/report/listing"
	"reconcile/reconcile"
	"reconcile/store"
)

// maxNote bounds a note, and a name.
const maxNote = 2000

// Person is who decides, and why.
type Person struct {
	Name   string // as they give it
	OSUser string
	Note   string
}

// Desk is one person's work inside one [store.Store.Change].
type Desk struct {
	tx       *store.Tx
	settings *reconcile.Settings
	person   Person
	now      time.Time
	inquiry  *reconcile.Inquiry
	entries  []*store.AuditEntry
}

// Work lets a person make decisions, and adds them to the audit trail.
func Work(tx *store.Tx, settings *reconcile.Settings, person Person, now time.Time, decide func(*Desk) error) error {
	if len(person.Name) > maxNote || len(person.Note) > maxNote {
		return fmt.Errorf("--by and --note may each have at most %d bytes", maxNote)
	}
	person.Name, person.Note = tidy(person.Name), tidy(person.Note)
	if person.Name == "" {
		return errors.New("say who is deciding with --by")
	}
	d := &Desk{tx: tx, settings: settings, person: person, now: now}
	if err := decide(d); err != nil {
		return err
	}
	return appendToTrail(tx, d.entries)
}

func tidy(text string) string {
	return reconcile.MaskCards(strings.Join(strings.Fields(listing.Printable(strings.ToValidUTF8(text, "?"))), " "))
}

func (d *Desk) record(verb, target, subject, what string) {
	d.entries = append(d.entries, &store.AuditEntry{At: d.now, Person: d.person.Name, OSUser: d.person.OSUser,
		Verb: verb, Target: target, Subject: subject, What: what, Note: d.person.Note})
}

func (d *Desk) inquire() (inquiry *reconcile.Inquiry, err error) {
	if d.inquiry == nil {
		d.inquiry, err = reconcile.NewInquiry(d.tx, d.settings, d.now)
	}
	return d.inquiry, err
}
