package reconcile

import (
	"cmp"
	"slices"
	"time"

	"reconcile/internal/records"
)

// Inquiry answers people's questions from what the last run left. It changes nothing.
type Inquiry struct{ book *casebook }

// NewInquiry opens the store's books. It lasts as long as the transaction.
func NewInquiry(tx Tx, settings *Settings, now time.Time) (*Inquiry, error) {
	book, err := openCasebook(tx, records.NewShelf(tx), settings, nil, 0)
	if err != nil {
		return nil, err
	}
	book.inFlightFrom = settings.inFlightFrom(book.asOf, now)
	return &Inquiry{book}, nil
}

// AsOf returns the latest reconciled date, or zero before the first run.
func (q *Inquiry) AsOf() Date { return q.book.asOf }

// Story is all that one rail knows of a subject.
type Story struct {
	Rail         string  `json:"rail"`
	Events       []Event `json:"events"` // oldest first
	Opened       Date    `json:"window_opened"`
	WindowClosed bool    `json:"window_closed"`
	Waiting      Wait    `json:"waiting"`
	Stopped      bool    `json:"stopped"` // by a gap
}

// Event is one fact, and where it was read.
type Event struct {
	Date   Date   `json:"date"`
	Source string `json:"source"`
	What   string `json:"what"`
	Where  string `json:"where"`
}

// Stories returns a subject's story on each rail that has heard of it.
func (q *Inquiry) Stories(subject string) (stories []Story, err error) {
	actions, err := q.book.tx.ActionsOn([]string{subject})
	if err != nil || q.book.keyRail == nil {
		return nil, err
	}
	for _, rail := range q.book.everyBook() {
		c, err := q.caseOf(rail, subject, actions)
		if err != nil {
			return nil, err
		}
		if c.facts.count() > 0 || rail == q.book.keyless && len(c.Keys) > 0 && len(stories) == 0 {
			stories = append(stories, Story{rail.Name, q.events(c), c.Opened, c.WindowClosed, Decide(&c.Case).Waiting, rail.book.Stopped})
		}
	}
	return stories, nil
}

func (q *Inquiry) caseOf(rail *railState, subject string, actions []*Action) (*subjectCase, error) {
	record, err := q.book.record(rail, subject)
	if err != nil {
		return nil, err
	}
	c := &subjectCase{}
	err = q.book.build(c, rail, record)
	if err == nil {
		q.book.attachActions(c, actions)
	}
	return c, err
}

func (q *Inquiry) events(c *subjectCase) (events []Event) {
	for _, p := range c.facts.payments {
		what := describePayment(&p) + ", created " + p.CreatedAt.In(c.rail.zone).Format(time.DateTime)
		for _, label := range [][2]string{{"client", p.ClientID}, {"order", p.OrderID}, {"key", p.IdemKey}} {
			if label[1] != "" {
				what += ", " + label[0] + " " + label[1]
			}
		}
		if p.Moved {
			what = "payment " + p.ID + " no longer has this reference"
		}
		events = append(events, Event{p.Date, LedgerName, what, c.rail.files.locate(p.Origin, p.Row)})
	}
	for _, key := range c.Keys {
		what := "key " + key.IdemKey + " of client " + key.ClientID + " has ended"
		if key.InProgress {
			what = "key " + key.IdemKey + " of client " + key.ClientID + " is in progress"
		}
		events = append(events, Event{key.Date, LedgerName, what, q.book.keyRail.files.locate(key.Origin, key.Row)})
	}
	counts := map[*LineFact]bool{}
	for _, l := range c.lines {
		counts[l.LineFact] = true
	}
	for i := range c.facts.lines {
		l := &c.facts.lines[i]
		what := describeLine(l)
		if l.ID != "" {
			what += ", line " + l.ID
		}
		if !counts[l] {
			what += " (not counted: repeated, superseded or of an earlier payment)"
		}
		events = append(events, Event{l.Date, c.rail.memory.Sources[l.Source].Name, what, c.rail.files.locate(l.Origin, l.Row)})
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Date, b.Date) })
	return events
}

// Unsettled is a subject whose money has not come to rest.
type Unsettled struct {
	Rail, Reference      string
	PaymentID, OurStatus string
	Amount               Money
	Since                Date
	Why                  string // a Wait, or the finding of a mismatch that is not closed
}

// EachUnsettled visits, in a fixed order, what waits and what is mismatched.
// unclosed gives the findings of the mismatches that are not closed.
func (q *Inquiry) EachUnsettled(unclosed map[Place]Finding, each func(*Unsettled) error) error {
	b := q.book
	var c subjectCase
	visit := func(rail *railState, record records.Record) error {
		if entry, _ := rail.agenda.find(record.Hash); entry.Finished && !rail.book.Stopped {
			return nil
		}
		if err := b.build(&c, rail, record); err != nil {
			return err
		}
		why := string(unclosed[Place{rail.Name, record.Key}])
		if why == "" {
			why = c.whyUnsettled(rail.book.Stopped || !b.whole)
		}
		if why == "" {
			return nil
		}
		u := Unsettled{Rail: rail.Name, Reference: referenceOf(record.Key), Amount: c.facts.stake(), Since: min(c.First, b.asOf), Why: why}
		var s standing
		if s.choosePayment(&c.Case, nil, 0); s.payment != nil {
			u.PaymentID, u.OurStatus, u.Amount = s.payment.ID, s.payment.Status.String(), s.payment.Amount
		}
		return each(&u)
	}
	for _, rail := range b.rails {
		for _, kind := range []records.Kind{asideKind, carriedKind} {
			if err := b.each(rail, kind, func(record records.Record) error { return visit(rail, record) }); err != nil {
				return err
			}
		}
	}
	for _, text := range b.keyless.DoubtedKeys {
		if err := visit(b.keyless, records.Record{Hash: b.keyless.hash(text), Key: text}); err != nil {
			return err
		}
	}
	return nil
}

// whyUnsettled is for a case with no mismatch that is not closed.
func (c *subjectCase) whyUnsettled(undecided bool) string {
	switch verdict := Decide(&c.Case); {
	case verdict.Waiting != "":
		return string(verdict.Waiting)
	case len(verdict.Found) == 0:
		return ""
	case undecided:
		return "not yet decided"
	case slices.ContainsFunc(c.Keys, func(key CaseKey) bool { return key.InProgress }):
		return "key still in progress"
	}
	return ""
}
