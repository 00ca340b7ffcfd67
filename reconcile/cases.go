package reconcile

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"reconcile/internal/records"
)

// casebook builds cases from records, with what the other rails know.
type casebook struct {
	tx           Tx
	shelf        *records.Shelf
	asOf         Date
	inFlightFrom Instant

	rails   []*railState // every rail that has a book
	keyless *railState   // of keys with no payment
	keyRail *railState   // whose list of keys is the newest
	// whole is false while some rail has yet to take in the date's ledger.
	whole bool

	twins map[uint64]*twinship        // by subject hash
	links map[Place][]LineLink        // from or to each place
	ends  map[*railState]windowLimits // how far windows have closed
}

type windowLimits struct{ closedThrough, reversalsThrough Date }

// openCasebook takes the rails that are already open, and opens the others.
func openCasebook(tx Tx, shelf *records.Shelf, settings *Settings, opened []*railState, inFlightFrom Instant) (*casebook, error) {
	books, err := tx.Books()
	if err != nil {
		return nil, err
	}
	waivers, err := tx.Waivers()
	if err != nil {
		return nil, err
	}
	b := &casebook{tx: tx, shelf: shelf, inFlightFrom: inFlightFrom, whole: true,
		links: map[Place][]LineLink{}, ends: map[*railState]windowLimits{}}
	for _, rail := range settings.Rails {
		var state *railState
		if at := slices.IndexFunc(opened, func(r *railState) bool { return r.Rail == rail }); at >= 0 {
			state = opened[at]
		} else if book := bookOf(books, rail.Name); book == nil {
			if err := checkNoBook(tx, rail.Name); err != nil {
				return nil, err
			}
			b.whole = false
			continue
		} else if state, err = openRail(tx, settings, rail, book, waivers); err != nil {
			return nil, err
		}
		b.rails = append(b.rails, state)
		if b.keyRail == nil || state.book.Date > b.asOf || len(opened) > 0 && state == opened[0] && state.book.Date == b.asOf {
			b.keyRail, b.asOf = state, state.book.Date
		}
	}
	b.keyless, err = openRail(tx, settings, settings.everyRail(), cmp.Or(bookOf(books, noRail), &Book{}), nil)
	if err != nil {
		return nil, err
	}
	b.survey()
	return b, b.findTwins()
}

func (b *casebook) survey() {
	keyless := windowLimits{never, never}
	b.keyless.book.Start = 0
	for _, rail := range b.rails {
		b.whole = b.whole && rail.book.Date == b.asOf
		limits := windowLimits{rail.calendar.closedThrough(b.asOf, rail.SettlesWithinDays), rail.calendar.closedThrough(b.asOf, rail.ReverseAfterDays)}
		b.ends[rail] = limits
		if !rail.retiredBy(b.asOf) {
			keyless.closedThrough = min(keyless.closedThrough, limits.closedThrough)
		}
		if start := &b.keyless.book.Start; *start == 0 || rail.book.Start < *start {
			*start = rail.book.Start
		}
		for _, link := range rail.Links {
			for _, place := range []Place{{rail.Name, link.From}, {rail.Name, link.To}} {
				b.links[place] = append(b.links[place], link)
			}
		}
	}
	b.ends[b.keyless] = keyless
}

func (b *casebook) everyBook() []*railState { return append(slices.Clone(b.rails), b.keyless) }

// retiredBy reports whether all of the rail's sources had stopped before a date.
func (r *Rail) retiredBy(date Date) bool {
	return !slices.ContainsFunc(r.Sources, func(s *Source) bool { return s.Until == 0 || s.Until >= date })
}

// subjectCase is a case, and where it came from.
type subjectCase struct {
	Case
	rail     *railState
	hash     uint64
	stamp    uint64 // changes when anything in the case does, but its actions and the date
	facts    facts
	evidence Evidence
	// spansRails is set when another rail's payments could change the verdict.
	spansRails bool
	linkedAway bool
}

// gather decodes a record, with the lines that people have linked to it or away.
func (b *casebook) gather(c *subjectCase, rail *railState, record records.Record) error {
	c.facts.reset()
	c.rail, c.hash, c.stamp = rail, record.Hash, xxh3.HashString(record.Value)
	if err := c.facts.decode(record.Value); err != nil {
		return err
	}
	var linkedHere []LineFact
	c.linkedAway = false
	for _, link := range b.links[Place{rail.Name, record.Key}] {
		source, err := b.record(rail, link.From)
		var from facts
		if err = cmp.Or(err, from.decode(source.Value)); err != nil {
			return err
		}
		linked, left := link.split(from.lines)
		if c.stamp = xxh3.HashStringSeed(source.Value, c.stamp); link.From == record.Key {
			c.facts.lines, c.linkedAway = left, true
		} else {
			linkedHere = append(linkedHere, linked...)
		}
	}
	c.facts.lines = append(c.facts.lines, linkedHere...)
	if twins := b.twins[record.Hash]; twins != nil {
		for i := range c.facts.payments {
			p := &c.facts.payments[i]
			p.Moved = p.Moved || slices.Contains(twins.moved, p.ID)
		}
	}
	c.evidence.gather(record.Key, &c.facts, rail, nil)
	return nil
}

// split parts the lines that a link covers, with their later repeats, from the rest.
func (link *LineLink) split(lines []LineFact) (linked, left []LineFact) {
	for _, l := range lines {
		seen := func(first LineFact) bool { return first.Date <= link.Through && compareNames(&first, &l) == 0 }
		if l.Date <= link.Through || l.ID != "" && slices.ContainsFunc(lines, seen) {
			linked = append(linked, l)
		} else {
			left = append(left, l)
		}
	}
	return linked, left
}

// build makes a record's case, all but its actions.
func (b *casebook) build(c *subjectCase, rail *railState, record records.Record) error {
	if err := b.gather(c, rail, record); err != nil {
		return err
	}
	keys := c.Keys
	c.Case = rail.blankCase(b.asOf, b.inFlightFrom)
	c.Evidence, c.Keys, c.spansRails, c.LinkedAway = &c.evidence, keys, rail.Paired[record.Hash], c.linkedAway
	if twins := b.twins[record.Hash]; twins != nil {
		c.RepeatOf = twins.repeatOf
		c.stamp = xxh3.HashStringSeed(twins.stamp(), c.stamp)
	}
	b.attachKeys(c)
	return nil
}

// attachKeys adds the keys of the case's payments, and those that are its
// reference. With them its window is known.
func (b *casebook) attachKeys(c *subjectCase) {
	c.Keys = c.Keys[:0]
	attach := func(key *trackedKey, owner keyOwner, paymentID string) {
		attached := key.current()
		if attached.PaymentID = paymentID; paymentID == "" {
			attached.Elsewhere = owner.Status
		}
		if attached.InProgress && attached.Elsewhere == 0 {
			c.First, c.Opened = min(c.First, attached.Date), max(c.Opened, attached.Date)
			c.spansRails = c.spansRails || owner.Status == 0 || owner.Status == Failed
		}
		c.Keys = append(c.Keys, attached)
		var stamp [32]byte
		state, _ := binary.Append(stamp[:0], binary.LittleEndian, attached.InProgress)
		state = binary.AppendUvarint(append(state, byte(attached.Elsewhere), byte(len(paymentID))), uint64(attached.CreatedAt))
		c.stamp = xxh3.HashSeed(state, c.stamp)
	}
	for _, payments := range [...][]StandingPayment{c.Earlier.Payments, c.Payments} {
		for _, p := range payments {
			if key := b.keyRail.keys.of(&p.Payment, c.Subject); key != nil {
				if owner := b.ownerOf(key); owner.PaymentID == p.ID {
					attach(key, owner, p.ID)
				}
			}
		}
	}
	for _, key := range b.keyRail.keys.withText(c.Subject) {
		if !slices.ContainsFunc(c.Keys, func(k CaseKey) bool { return k.KeyID == key.KeyID }) {
			attach(key, b.ownerOf(key), "")
		}
	}
	c.WindowClosed = c.Opened <= b.ends[c.rail].closedThrough
}

// ownerOf returns a key's payment, on whichever rail.
func (b *casebook) ownerOf(key *trackedKey) keyOwner {
	owner := key.Owner
	for _, rail := range b.rails {
		if rail == b.keyRail {
			continue
		}
		if theirs := rail.keys.find(key.KeyID); theirs != nil && theirs.Owner.outranks(owner) {
			owner = theirs.Owner
		}
	}
	return owner
}

// attachActions picks the case's own from all the actions on its subject. A rail
// and the keys with no payment each see what the other did to such a key.
func (b *casebook) attachActions(c *subjectCase, onSubject []*Action) {
	c.Actions = nil
	for _, a := range onSubject {
		if a.Rail == c.Rail.Name || a.PaymentID == "" && a.IdemKey != "" && (a.Rail == noRail || c.Rail.Name == noRail) {
			c.Actions = append(c.Actions, a)
		}
	}
	slices.SortFunc(c.Actions, func(a, b *Action) int { return cmp.Compare(a.ID, b.ID) })
	if len(c.Actions) > 0 && len(c.Payments) > 1 { // they may have ended an earlier use of the reference
		stamp := c.stamp
		c.evidence.gather(c.Subject, &c.facts, c.rail, c.Actions)
		b.attachKeys(c)
		c.stamp = stamp
	}
}

// record finds a subject's newest record, wherever it is.
func (b *casebook) record(rail *railState, subject string) (record records.Record, err error) {
	hash := rail.hash(subject)
	for _, kind := range []records.Kind{asideKind, carriedKind, historyIndexKind} {
		var list []records.Record
		if kind == historyIndexKind {
			list, err = b.shelf.Recall(nil, rail.segmentsSince(0), history, []uint64{hash}, rail.hash)
		} else {
			list, err = b.shelf.Records(nil, rail.latest(), kind, records.PartOf(hash), rail.hash)
		}
		if err != nil {
			return record, err
		}
		if at := slices.IndexFunc(list, func(r records.Record) bool { return r.Key == subject }); at >= 0 {
			return list[at], nil
		}
	}
	return records.Record{Hash: hash, Key: subject}, nil
}

// each visits a rail's records of one kind, in hash order.
func (b *casebook) each(rail *railState, kind records.Kind, visit func(records.Record) error) error {
	var list []records.Record
	for part := range records.Parts {
		var err error
		if list, err = b.shelf.Records(list[:0], rail.latest(), kind, part, rail.hash); err != nil {
			return err
		}
		for _, record := range list {
			if err := visit(record); err != nil {
				return err
			}
		}
	}
	return nil
}
