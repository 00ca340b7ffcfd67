package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// Query answers people's questions from what the last run left. It changes nothing.
type Query struct{ loader *caseLoader }

// NewQuery lasts as long as the transaction.
func NewQuery(ctx context.Context, tx Tx, settings *reconcile.Settings, now time.Time) (*Query, error) {
	s := newSession(ctx, tx, settings, now)
	loader, err := s.openCaseLoader(nil)
	return &Query{loader}, err
}

// Case returns all that is known at a place, with the actions that it is given.
func (q *Query) Case(place reconcile.Place, onMatchKey []*reconcile.Action) (*rules.Case, error) {
	l := q.loader
	rails := l.railsAndKeysAlone()
	at := slices.IndexFunc(rails, func(r *railState) bool { return r.Name == place.Rail })
	if at < 0 {
		return nil, fmt.Errorf("%s is not a rail in the config", reconcile.Quote(place.Rail))
	}
	defer l.closeSpills()
	record, err := l.record(rails[at], place.MatchKey)
	if err == nil && record.Value != "" && l.ties[node{rails[at], record.Hash}] == nil {
		relating := l.newRelating(func(*railState, fetched) error { return nil })
		err = relating.relateFrom(map[*railState][]uint64{rails[at]: {record.Hash}}, true)
	}
	if err != nil {
		return nil, err
	}
	var c loadedCase
	if err := l.load(&c, rails[at], record); err != nil {
		return nil, err
	}
	c.SetActions(onMatchKey)
	return &c.Case, nil
}

// Story is all that one rail knows of a match key.
type Story struct {
	Rail         string         `json:"rail"`
	Events       []Event        `json:"events"` // oldest first
	Opened       reconcile.Date `json:"window_opened"`
	WindowClosed bool           `json:"window_closed"`
	Waiting      rules.Wait     `json:"waiting"`
	Stopped      bool           `json:"stopped"` // by a gap
}

// Event is one fact, and where it was read.
type Event struct {
	Date   reconcile.Date `json:"date"`
	Source string         `json:"source"`
	What   string         `json:"what"`
	Where  string         `json:"where"`
}

// Stories returns a match key's story on each rail that has heard of it.
func (q *Query) Stories(key reconcile.MatchKey) (stories []Story, err error) {
	actions, err := q.loader.tx.ActionsOn([]reconcile.MatchKey{key})
	if err != nil {
		return nil, err
	}
	for _, rail := range q.loader.railsAndKeysAlone() {
		c, err := q.Case(reconcile.Place{Rail: rail.Name, MatchKey: key}, actions)
		if err != nil {
			return nil, err
		}
		if c.Facts.Count() > 0 || rail.Name == reconcile.NoRail && len(c.Keys) > 0 && len(stories) == 0 {
			stories = append(stories, Story{rail.Name, eventsOf(c), c.Opened, c.WindowClosed, rules.Decide(c).Waiting, rail.status.Stopped})
		}
	}
	return stories, nil
}

func eventsOf(c *rules.Case) (events []Event) {
	history := &c.Rail.History
	for _, p := range c.Facts.Payments {
		what := describePayment(&p) + ", created " + p.CreatedAt.In(c.Rail.Settings.Zone).Format(time.DateTime)
		for _, label := range [][2]string{{"client", p.ClientID}, {"order", p.OrderID}, {"key", p.IdemKey}} {
			if label[1] != "" {
				what += ", " + label[0] + " " + label[1]
			}
		}
		if p.Gone {
			what = "payment " + p.ID + " no longer has this reference"
		} else if c.Ties.HasMoved(&p.Payment) {
			what += " (not counted: it no longer has this reference)"
		}
		events = append(events, Event{p.Date, reconcile.LedgerName, what, history.Files.Locate(p.Origin, p.Row)})
	}
	for _, key := range c.Keys {
		what := "key " + key.IdemKey + " of client " + key.ClientID + " has ended"
		if key.InProgress {
			what = "key " + key.IdemKey + " of client " + key.ClientID + " is in progress"
		}
		events = append(events, Event{key.Date, reconcile.LedgerName, what, c.LedgerKeys.Rail.History.Files.Locate(key.Origin, key.Row)})
	}
	counted := map[*reconcile.LineRow]bool{}
	for _, l := range c.Lines {
		counted[l.LineRow] = true
	}
	for i := range c.Facts.Lines {
		l := &c.Facts.Lines[i]
		what := describeLine(l)
		if l.ID != "" {
			what += ", line " + l.ID
		}
		if !counted[l] {
			what += " (not counted: repeated, superseded or of an earlier payment)"
		}
		events = append(events, Event{l.Date, history.Sources[l.Source].Name, what, history.Files.Locate(l.Origin, l.Row)})
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Date, b.Date) })
	return events
}

// Outstanding is a reference whose money has not come to rest.
type Outstanding struct {
	Rail, Reference      string
	PaymentID, OurStatus string
	Amount               reconcile.Money
	Since                reconcile.Date
	Why                  string // a [rules.Wait], or the finding of a mismatch that is not closed
}

// EachOutstanding visits, in a fixed order, what waits and what is mismatched.
// open gives the findings of the mismatches that are not closed.
func (q *Query) EachOutstanding(open map[reconcile.Place]reconcile.Finding, each func(*Outstanding) error) error {
	l := q.loader
	defer l.closeSpills()
	touched, err := l.tx.Touched()
	if err != nil {
		return err
	}
	err = l.newRelating(func(rail *railState, record fetched) error {
		rail.reopened = append(rail.reopened, record.Record)
		return nil
	}).relateAll(touched)
	if err != nil {
		return err
	}
	var c loadedCase
	visit := func(rail *railState, record records.Record) error {
		if entry := rail.due.find(record.Hash); entry != nil && entry.is(finished) && !rail.status.Stopped {
			return nil
		}
		if err := l.load(&c, rail, record); err != nil {
			return err
		}
		why := string(open[c.Place()])
		if why == "" {
			why = whyOutstanding(&c.Case, rail.status.Stopped || !l.allRailsIn)
		}
		if why == "" {
			return nil
		}
		o := Outstanding{Rail: rail.Name, Reference: c.MatchKey.Reference(), Amount: c.Facts.Amount(), Since: min(c.First, l.asOf), Why: why}
		if p := c.Payer(nil); p != nil {
			o.PaymentID, o.OurStatus, o.Amount = p.ID, p.Status.String(), p.Amount
		}
		return each(&o)
	}
	for _, rail := range l.rails {
		if err := l.eachCarried(rail, func(record records.Record) error { return visit(rail, record) }); err != nil {
			return err
		}
	}
	for _, text := range l.keysAlone.doubtedKeys {
		if err := visit(l.keysAlone, records.Record{Hash: l.keysAlone.hash(text), Key: text}); err != nil {
			return err
		}
	}
	return nil
}

// whyOutstanding is for a case with no mismatch that is not closed.
func whyOutstanding(c *rules.Case, undecided bool) string {
	verdict := rules.Decide(c)
	if verdict.Waiting != "" || len(verdict.Found) == 0 {
		return string(verdict.Waiting)
	}
	if undecided {
		return "not yet decided"
	}
	if slices.ContainsFunc(c.Keys, func(key rules.CaseKey) bool { return key.InProgress }) {
		return "key still in progress"
	}
	return ""
}
