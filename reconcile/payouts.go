package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// batch is what a provider's lines say that one payout comes to. Batches and
// credits are few, so all are kept, and matched afresh on every run.
type batch struct {
	Key       batchKey
	Net       int64
	Lines     int64
	Date      Date   // of its latest line
	Reference string // how the bank will show it
}

type batchKey struct {
	Source   uint8
	PayoutID string
	Currency Currency
}

// batchChanges is how a sweep changes batches.
type batchChanges map[batchKey]batch

// count adds a subject's lines, each once, or with a sign of -1 takes them out.
func (c *batchChanges) count(sightings []LineFact, sign int64) {
	if !slices.ContainsFunc(sightings, func(l LineFact) bool { return l.PayoutID != "" }) {
		return
	}
	var e Evidence
	e.countLines(slices.Clone(sightings))
	for _, l := range e.lines {
		if l.PayoutID != "" && l.Status == LineSettled {
			c.add(batch{Key: batchKey{l.Source, l.PayoutID, l.Net.Currency}, Net: sign * l.Net.Minor, Lines: sign, Date: l.Date})
		}
	}
}

func (c *batchChanges) add(change batch) {
	if *c == nil {
		*c = batchChanges{}
	}
	b, found := (*c)[change.Key]
	if !found {
		b.Key = change.Key
		b.Key.PayoutID = strings.Clone(b.Key.PayoutID)
	}
	b.Net, b.Lines, b.Date = b.Net+change.Net, b.Lines+change.Lines, max(b.Date, change.Date)
	b.Reference = cmp.Or(change.Reference, b.Reference)
	(*c)[b.Key] = b
}

// applyBatches brings the rail's batches and bank credits up to date.
func (r *railRun) applyBatches(changes batchChanges) {
	for _, b := range r.Batches {
		changes.add(b)
	}
	r.Batches = slices.DeleteFunc(slices.Collect(maps.Values(changes)), func(b batch) bool { return b.Lines <= 0 })
	slices.SortFunc(r.Batches, func(a, b batch) int {
		return cmp.Or(cmp.Compare(a.Key.Source, b.Key.Source), cmp.Compare(a.Key.PayoutID, b.Key.PayoutID), cmp.Compare(a.Key.Currency, b.Key.Currency))
	})
	for _, s := range r.lines {
		for i := range r.Batches {
			if b := &r.Batches[i]; b.Key.Source == s.number {
				b.Reference = cmp.Or(s.payoutReferences[b.Key.PayoutID], b.Reference)
			}
		}
		r.Credits = append(r.Credits, s.credits...)
	}
	r.Credits = slices.DeleteFunc(r.Credits, func(l LineFact) bool { return r.retired[l.File] })
}

// credit is one payout as the bank shows it.
type credit struct {
	CountedLine
	subject string
}

// credits counts each line of the payout statements once.
func (r *railState) credits() (credits []*credit) {
	byReference := map[string][]LineFact{}
	for _, l := range r.Credits {
		byReference[l.Reference] = append(byReference[l.Reference], l)
	}
	equals := map[string]int{}
	for _, reference := range slices.Sorted(maps.Keys(byReference)) {
		var e Evidence
		e.countLines(byReference[reference])
		for _, l := range e.lines {
			subject := fmt.Sprint(payoutCredit, l.Source, " ", reference, " ", l.ID, " ", l.Amount, " ", l.First)
			equals[subject]++
			credits = append(credits, &credit{l, fmt.Sprint(subject, " #", equals[subject])})
		}
	}
	return credits
}

// payoutProof matches a rail's batches with its bank credits.
type payoutProof struct {
	rail    *railState
	bank    calendar
	batches []*batch  // not yet matched
	credits []*credit // likewise
	found   []Mismatch
}

func (p *lastPass) provePayouts(rail *railState) error {
	proof := &payoutProof{rail: rail, bank: rail.calendarOf(true), credits: rail.credits()}
	for i := range rail.Batches {
		proof.batches = append(proof.batches, &rail.Batches[i])
	}
	proof.matchByReference()
	proof.matchByAmount()
	days := rail.SettlesWithinDays
	for _, b := range proof.batches {
		if b.Net > 0 && b.Date <= proof.bank.closedThrough(p.asOf, days) {
			proof.find(b, PayoutMissing, 0, "no bank credit shows it. Ask the provider where it went.")
		}
	}
	for _, c := range proof.credits {
		// The first days' credits pay out batches from before the start.
		if c.First <= rail.calendar.closedThrough(p.asOf, days) && c.First >= rail.book.Start+Date(days) {
			proof.found = append(proof.found, Mismatch{Finding: UnknownPayout, Subject: c.subject, Reference: cmp.Or(c.Reference, c.PayoutID),
				Theirs: c.Amount, AtStake: c.Amount, Dated: c.First, MoneyStamp: c.Amount.String(), Detail: fmt.Sprintf(
					"The bank shows a credit of %s (%s) that matches no batch. Find the provider's report for it, or resolve it if it is no payout.",
					c.Amount, rail.files.locate(c.Origin, c.Row))})
		}
	}
	return p.trackStandalone(rail.Name, []Finding{PayoutMissing, PayoutMismatch, UnknownPayout}, proof.found)
}

func (p *payoutProof) find(b *batch, finding Finding, credited int64, problem string) {
	net, theirs := Money{b.Net, b.Key.Currency}, Money{credited, b.Key.Currency}
	source := p.rail.memory.Sources[b.Key.Source].Name
	p.found = append(p.found, Mismatch{Finding: finding, Subject: fmt.Sprint(payoutBatch, source, " ", b.Key.PayoutID, " ", b.Key.Currency),
		Reference: b.Key.PayoutID, Ours: net, Theirs: theirs, AtStake: Money{abs(b.Net - credited), b.Key.Currency},
		Dated: b.Date, MoneyStamp: net.String() + " " + theirs.String(),
		Detail: fmt.Sprintf("The %d lines of batch %s from %s come to %s after returns and fees, but %s", b.Lines, b.Key.PayoutID, source, net, problem)})
}

func (p *payoutProof) matchByReference() {
	type name struct {
		text     string
		currency Currency
	}
	batches, paid := map[name]*batch{}, map[*batch][]*credit{}
	for _, b := range p.batches {
		batches[name{b.Key.PayoutID, b.Key.Currency}] = b
		if b.Reference != "" {
			batches[name{b.Reference, b.Key.Currency}] = b
		}
	}
	p.credits = slices.DeleteFunc(p.credits, func(c *credit) bool {
		b := cmp.Or(batches[name{c.PayoutID, c.Amount.Currency}], batches[name{c.Reference, c.Amount.Currency}])
		paid[b] = append(paid[b], c)
		return b != nil
	})
	p.batches = slices.DeleteFunc(p.batches, func(b *batch) bool {
		var credited int64
		for _, c := range paid[b] {
			credited += c.Amount.Minor
		}
		if len(paid[b]) > 0 && credited != b.Net {
			p.find(b, PayoutMismatch, credited, fmt.Sprintf("the bank credited %s (%s). Ask the provider about the difference.",
				Money{credited, b.Key.Currency}, p.rail.files.locate(paid[b][0].Origin, paid[b][0].Row)))
		}
		return len(paid[b]) > 0
	})
}

// matchByAmount pairs a batch and a credit if, within the window, neither has another of that amount.
func (p *payoutProof) matchByAmount() {
	days := p.rail.SettlesWithinDays
	byAmount := map[Money][]*credit{}
	for _, c := range p.credits {
		byAmount[c.Amount] = append(byAmount[c.Amount], c)
	}
	creditsOf, batchesOf := map[*batch][]*credit{}, map[*credit]int{}
	for _, b := range p.batches {
		for _, c := range byAmount[Money{b.Net, b.Key.Currency}] {
			if p.bank.closedThrough(c.First-1, days) < b.Date && p.rail.calendar.closedThrough(b.Date-1, days) < c.First {
				creditsOf[b] = append(creditsOf[b], c)
				batchesOf[c]++
			}
		}
	}
	matched := map[*credit]bool{}
	p.batches = slices.DeleteFunc(p.batches, func(b *batch) bool {
		unique := len(creditsOf[b]) == 1 && batchesOf[creditsOf[b][0]] == 1
		if unique {
			matched[creditsOf[b][0]] = true
		}
		return unique
	})
	p.credits = slices.DeleteFunc(p.credits, func(c *credit) bool { return matched[c] })
}
