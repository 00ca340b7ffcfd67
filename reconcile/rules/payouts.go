package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"reconcile/reconcile"
)

// BatchID names one payout of a provider.
type BatchID struct {
	Source   uint8
	PayoutID string
	Currency reconcile.Currency
}

// Batch is what a provider's lines say that one payout comes to.
type Batch struct {
	BatchID
	Net       int64
	Lines     int64
	Date      reconcile.Date // of its latest line
	Reference string         // how the bank will show it
}

// NetOf is what a line adds to its batch.
func NetOf(l *reconcile.Line) reconcile.Money {
	if l.Net.Currency != 0 {
		return l.Net
	}
	net := l.Amount
	moneyIn := l.Type == reconcile.Debit || l.Type == reconcile.Reinstated || !l.Type.IsReturn() && l.Direction == reconcile.In
	if !moneyIn {
		net.Minor = -net.Minor
	}
	net.Minor -= l.Fee
	return net
}

// BatchShares returns what each line under one match key adds to its batch.
func BatchShares(sightings []reconcile.LineRow, files reconcile.Files) (shares []Batch) {
	if !slices.ContainsFunc(sightings, func(l reconcile.LineRow) bool { return l.PayoutID != "" }) {
		return nil
	}
	for _, l := range CountLines(slices.Clone(sightings), files) {
		if l.PayoutID != "" && l.Status == reconcile.LineSettled {
			net := NetOf(&l.Line)
			shares = append(shares, Batch{BatchID: BatchID{l.Source, l.PayoutID, net.Currency}, Net: net.Minor, Lines: 1, Date: l.Date})
		}
	}
	return shares
}

// IsCredit reports whether a line of a source that lists payouts is one.
func IsCredit(l *reconcile.Line) bool {
	return l.Status == reconcile.LineSettled && (l.Type == reconcile.Debit || l.Type == reconcile.Payout) && l.Amount.Minor != 0
}

// CreditOf keeps of a bank's line what tells one payout from another.
func (r *Rail) CreditOf(l reconcile.LineRow) reconcile.LineRow {
	l.Line = reconcile.Line{ID: strings.Clone(l.ID), Reference: strings.Clone(l.Reference), PayoutID: strings.Clone(l.PayoutID),
		Type: reconcile.Payout, Amount: l.Amount, OccurredAt: l.OccurredAt, Row: l.Row}
	if l.OccurredAt == 0 && l.Reference == "" {
		l.OccurredAt = r.StartOf(l.Date) // equal payouts on two days are two payouts
	}
	return l
}

// PayoutFinding is a batch or a bank credit that does not add up. Its mismatch has no words yet.
type PayoutFinding struct {
	reconcile.Mismatch
	Batch  *Batch             // nil for an unknown_payout
	Credit *reconcile.LineRow // the first, or nil for a payout_missing
}

// PayoutFindings are those that [Rail.MatchPayouts] makes.
var PayoutFindings = []reconcile.Finding{reconcile.PayoutMissing, reconcile.PayoutMismatch, reconcile.UnknownPayout}

// credit is one payout as the bank shows it.
type credit struct {
	CountedLine
	key reconcile.MatchKey
}

type payoutMatching struct {
	rail    *Rail
	bank    calendar
	batches []*Batch  // not yet matched
	credits []*credit // likewise
	found   []PayoutFinding
}

// MatchPayouts matches a rail's batches with its bank credits. It proposes no action.
func (r *Rail) MatchPayouts(batches []*Batch, credits []reconcile.LineRow) []PayoutFinding {
	p := &payoutMatching{rail: r, bank: r.calendarOf(true), batches: slices.Clone(batches), credits: r.countCredits(credits)}
	p.matchByReference()
	p.matchByAmount()
	days := r.SettlesWithinDays
	bankClosed := p.bank.closedThrough(r.AsOf, days)
	for _, b := range p.batches {
		if b.Net > 0 && b.Date <= bankClosed {
			p.find(reconcile.PayoutMissing, b, nil, 0)
		}
	}
	for _, c := range p.credits {
		// The first days' credits pay out batches from before the start.
		if c.First <= r.closedThrough && c.First >= r.History.Start+reconcile.Date(days) {
			p.found = append(p.found, PayoutFinding{Credit: c.LineRow, Mismatch: reconcile.Mismatch{
				Finding: reconcile.UnknownPayout, MatchKey: c.key, Reference: cmp.Or(c.Reference, c.PayoutID),
				Theirs: c.Amount, AtStake: c.Amount, Dated: c.First, MoneyStamp: c.Amount.String()}})
		}
	}
	return p.found
}

func (r *Rail) countCredits(sightings []reconcile.LineRow) (credits []*credit) {
	byReference := map[string][]reconcile.LineRow{}
	for _, l := range sightings {
		byReference[l.Reference] = append(byReference[l.Reference], l)
	}
	equals := map[reconcile.MatchKey]int{}
	for _, reference := range slices.Sorted(maps.Keys(byReference)) {
		for _, l := range CountLines(byReference[reference], r.History.Files) {
			alike := reconcile.CreditKey(l.LineRow, l.First, 0)
			equals[alike]++
			credits = append(credits, &credit{l, reconcile.CreditKey(l.LineRow, l.First, equals[alike])})
		}
	}
	return credits
}

func (p *payoutMatching) find(finding reconcile.Finding, b *Batch, first *reconcile.LineRow, credited int64) {
	money := func(minor int64) reconcile.Money { return reconcile.Money{Minor: minor, Currency: b.Currency} }
	p.found = append(p.found, PayoutFinding{Batch: b, Credit: first, Mismatch: reconcile.Mismatch{
		Finding: finding, MatchKey: reconcile.BatchKey(p.rail.History.Sources[b.Source].Name, b.PayoutID, b.Currency), Reference: b.PayoutID,
		Ours: money(b.Net), Theirs: money(credited), AtStake: money(abs(b.Net - credited)),
		Dated: b.Date, MoneyStamp: money(b.Net).String() + " " + money(credited).String()}})
}

func (p *payoutMatching) matchByReference() {
	type name struct {
		text     string
		currency reconcile.Currency
	}
	batches, paid := map[name]*Batch{}, map[*Batch][]*credit{}
	for _, b := range p.batches {
		batches[name{b.PayoutID, b.Currency}] = b
		if b.Reference != "" {
			batches[name{b.Reference, b.Currency}] = b
		}
	}
	p.credits = slices.DeleteFunc(p.credits, func(c *credit) bool {
		b := cmp.Or(batches[name{c.PayoutID, c.Amount.Currency}], batches[name{c.Reference, c.Amount.Currency}])
		paid[b] = append(paid[b], c)
		return b != nil
	})
	p.batches = slices.DeleteFunc(p.batches, func(b *Batch) bool {
		var credited int64
		for _, c := range paid[b] {
			credited += c.Amount.Minor
		}
		if len(paid[b]) > 0 && credited != b.Net {
			p.find(reconcile.PayoutMismatch, b, paid[b][0].LineRow, credited)
		}
		return len(paid[b]) > 0
	})
}

// matchByAmount pairs a batch and a credit if, within the window, neither has another of that amount.
func (p *payoutMatching) matchByAmount() {
	byAmount := map[reconcile.Money][]*credit{}
	for _, c := range p.credits {
		byAmount[c.Amount] = append(byAmount[c.Amount], c)
	}
	creditsOf, batchesOf := map[*Batch][]*credit{}, map[*credit]int{}
	for _, b := range p.batches {
		for _, c := range byAmount[reconcile.Money{Minor: b.Net, Currency: b.Currency}] {
			if p.bank.closedThrough(c.First-1, p.rail.SettlesWithinDays) < b.Date && p.rail.wasOpenOn(c.First, b.Date) {
				creditsOf[b] = append(creditsOf[b], c)
				batchesOf[c]++
			}
		}
	}
	matched := map[*credit]bool{}
	p.batches = slices.DeleteFunc(p.batches, func(b *Batch) bool {
		unique := len(creditsOf[b]) == 1 && batchesOf[creditsOf[b][0]] == 1
		if unique {
			matched[creditsOf[b][0]] = true
		}
		return unique
	})
	p.credits = slices.DeleteFunc(p.credits, func(c *credit) bool { return matched[c] })
}
