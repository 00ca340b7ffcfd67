// Package desk carries out people's decisions, and keeps the audit trail of them.
package desk

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"reconcile/internal/report/listing"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/reconcile/rules"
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

// Desk takes people's decisions. Each call is one transaction, with its entries in the audit trail.
type Desk struct {
	Store    *store.Store
	Settings *reconcile.Settings
	Now      func() time.Time
}

// NotFoundError means that a person named something that does not exist.
type NotFoundError struct{ error }

// sitting is one call's transaction.
type sitting struct {
	ctx      context.Context
	tx       *store.Tx
	settings *reconcile.Settings
	person   Person
	by       rules.Decider
	now      time.Time
	query    *engine.Query
	entries  []*store.AuditEntry
}

func (d *Desk) sit(ctx context.Context, person Person, decide func(*sitting) error) error {
	if len(person.Name) > maxNote || len(person.Note) > maxNote {
		return fmt.Errorf("--by and --note may each have at most %d bytes", maxNote)
	}
	person.Name, person.Note = tidy(person.Name), tidy(person.Note)
	if person.Name == "" {
		return errors.New("say who is deciding with --by")
	}
	return d.Store.Change(ctx, func(tx *store.Tx) error {
		lastRun, err := tx.LatestDate()
		if err != nil {
			return err
		}
		s := &sitting{ctx: ctx, tx: tx, settings: d.Settings, person: person, by: rules.Decider{Name: person.Name, LastRun: lastRun}, now: d.Now()}
		if err := decide(s); err != nil {
			return err
		}
		return appendToTrail(tx, s.entries)
	})
}

func tidy(text string) string {
	return reconcile.MaskCards(strings.Join(strings.Fields(listing.Printable(strings.ToValidUTF8(text, "?"))), " "))
}

func (s *sitting) record(verb, target string, key reconcile.MatchKey, what string) {
	s.entries = append(s.entries, &store.AuditEntry{At: s.now, Person: s.person.Name, OSUser: s.person.OSUser,
		Verb: verb, Target: target, Subject: key, What: what, Note: s.person.Note})
}

func (s *sitting) caseAt(place reconcile.Place, onMatchKey []*reconcile.Action) (*rules.Case, error) {
	if s.query == nil {
		query, err := engine.NewQuery(s.ctx, s.tx, s.settings, s.now)
		if err != nil {
			return nil, err
		}
		s.query = query
	}
	return s.query.Case(place, onMatchKey)
}
