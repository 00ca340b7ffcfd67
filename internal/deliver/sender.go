package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"reconcile/internal/report/figures"
	"reconcile/reconcile"
	"reconcile/store"
)

// Sender delivers the actions of one store. Any number may work at once, in any
// number of processes.
type Sender struct {
	Store    *store.Store
	Settings *reconcile.Settings
	Now      func() time.Time
}

// Result sorts actions by what became of them.
type Result struct {
	Delivered   []*reconcile.Action
	Refused     []*reconcile.Action
	Unconfirmed []*reconcile.Action
	Waiting     []*reconcile.Action // for a later try
	Withheld    []*reconcile.Action // paused, on a stopped rail, or changed in the ledger
	Overtaken   []*reconcile.Action // by another sender, a run or a person
}

// Part is the actions of a result that fared alike.
type Part struct {
	Name    string
	Actions []*reconcile.Action
}

// Parts leaves out those that are empty.
func (r *Result) Parts() []Part {
	return slices.DeleteFunc([]Part{
		{"delivered", r.Delivered},
		{"refused", r.Refused},
		{"unconfirmed", r.Unconfirmed},
		{"waiting for a later try", r.Waiting},
		{"withheld until a run decides again", r.Withheld},
		{"dealt with elsewhere", r.Overtaken},
	}, func(part Part) bool { return len(part.Actions) == 0 })
}

// String gives the counts in a line, or nothing if there was nothing to send.
func (r *Result) String() string {
	var counts []string
	for _, part := range r.Parts() {
		counts = append(counts, figures.Count(int64(len(part.Actions)))+" "+part.Name)
	}
	return strings.Join(counts, "; ")
}

// Item is an action and where it goes.
type Item struct {
	*reconcile.Action
	To *Endpoint
}

// Send delivers the items, one endpoint after another. The error is nil only
// if none is left waiting for a later try.
func (s *Sender) Send(ctx context.Context, items []Item) (*Result, error) {
	var endpoints []*Endpoint
	byEndpoint := map[*Endpoint][]*reconcile.Action{}
	for _, p := range items {
		if byEndpoint[p.To] == nil {
			endpoints = append(endpoints, p.To)
		}
		byEndpoint[p.To] = append(byEndpoint[p.To], p.Action)
	}
	result := &Result{}
	var problems []error
	for _, e := range endpoints {
		if err := newWorker(s, e, byEndpoint[e], result).run(ctx); err != nil {
			problems = append(problems, fmt.Errorf("sending to %s: %w", e.Host(), err))
		}
	}
	return result, errors.Join(problems...)
}

// Plan is the first thing that [Sender.Send] would do with an action.
type Plan struct {
	*reconcile.Action
	Host string
	Step string // send, ask, hand_over, wait or withhold
}

// Plan changes nothing, and calls no endpoint.
func (s *Sender) Plan(ctx context.Context, items []Item) (plans []Plan, err error) {
	ids := make([]string, len(items))
	for i, p := range items {
		ids[i] = p.ID
	}
	err = s.Store.Read(ctx, func(tx *store.Tx) error {
		b, err := openBatch(tx, ids)
		if err != nil {
			return err
		}
		if err := cmp.Or(b.prepare(ctx, s.Settings, ids)); err != nil {
			return err
		}
		now := s.Now()
		for _, p := range items {
			if r := b.records[p.ID]; r != nil && r.awaitsDelivery() {
				h, idle := r.history(), "withhold"
				if now.Before(h.nextAt) {
					idle = "wait"
				}
				plans = append(plans, Plan{&r.Action, p.To.Host(), cmp.Or(string(p.To.next(&h, r.mayGo(), now).step), idle)})
			}
		}
		return nil
	})
	return plans, err
}
