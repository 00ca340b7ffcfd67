package reconcile

import (
	"slices"
	"strings"

	"reconcile/internal/records"
)

type keyClaim struct {
	opened  Date
	debited bool
}

// decideKeysAlone decides the keys that have no payment, and so no rail.
func (p *lastPass) decideKeysAlone(braked bool) error {
	payments := 0
	for _, rail := range p.rails {
		payments += rail.paymentsForBrake(p.asOf)
	}
	pass := p.newRailPass(p.keyless, payments)
	pass.brake.tripped = braked
	var subjects []records.Record
	for text, keys := range p.keyRail.keys.byText {
		if slices.ContainsFunc(keys, func(key *trackedKey) bool { return key.Doubted || key.inProgress() && p.ownerOf(key).Status == 0 }) {
			subjects = append(subjects, records.Record{Hash: p.keyless.hash(text), Key: text})
		}
	}
	// A key can also vanish, with the export that showed it.
	for _, text := range p.keyless.DoubtedKeys {
		if p.keyRail.keys.withText(text) == nil {
			subjects = append(subjects, records.Record{Hash: p.keyless.hash(text), Key: text})
		}
	}
	slices.SortFunc(subjects, compareRecords)
	for _, subject := range subjects {
		if err := pass.visit(subject); err != nil {
			return err
		}
	}
	if err := pass.finish(); err != nil {
		return err
	}
	p.keyless.DoubtedKeys = nil
	for _, subject := range subjects {
		entry, _ := p.keyless.agenda.find(subject.Hash)
		if !entry.Finished {
			p.keyless.DoubtedKeys = append(p.keyless.DoubtedKeys, subject.Key)
		}
		for _, rail := range p.rails {
			for _, key := range rail.keys.withText(subject.Key) {
				key.Doubted = !entry.Finished
			}
		}
	}
	return nil
}

// weighKeyClaim passes on what the rails show under the text of a key with no
// payment. Such a key is failed only if none of them shows money.
func (p *railPass) weighKeyClaim(c *subjectCase) {
	orphans := c.orphanKeys()
	if len(orphans) == 0 {
		return
	}
	claim := p.claims[c.Subject]
	if p.rail != p.keyless {
		holdsMoney := slices.ContainsFunc(c.clearest().Sums, func(s Sum) bool { return s.Debited > s.Returned })
		p.claims[strings.Clone(c.Subject)] = keyClaim{max(claim.opened, c.Opened), claim.debited || holdsMoney || !c.agreed() || c.PendingLine != nil}
		return
	}
	for _, rail := range p.rails {
		// A rail that read the ledger before the key appeared may yet have its payment.
		claim.debited = claim.debited || rail.book.Start <= c.First && rail.keys.find(orphans[0]) == nil
	}
	c.Opened = max(c.Opened, claim.opened)
	if c.WindowClosed = !claim.debited && c.Opened <= p.ends[p.keyless].closedThrough; c.WindowClosed {
		c.stamp++
	}
}
