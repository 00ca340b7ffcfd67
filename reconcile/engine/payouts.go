package engine

import (
	"cmp"
	"slices"
	"strings"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/rules"
)

// payouts is a rail's batches and bank credits. They are few, so all are kept, and
// matched afresh on every run.
type payouts struct {
	parts      []codec.BatchPart // in order
	references []codec.BatchReference
	credits    []reconcile.LineRow
}

// batchChanges is how matching changes the parts of batches.
type batchChanges map[batchDate]codec.Count

type batchDate struct {
	rules.BatchID
	date reconcile.Date
}

// count adds a record's lines or, with a sign of -1, takes them out.
func (c batchChanges) count(lines []reconcile.LineRow, files reconcile.Files, sign int64) {
	for _, share := range rules.BatchShares(lines, files) {
		key := batchDate{share.BatchID, share.Date}
		key.PayoutID = strings.Clone(key.PayoutID) // a map keeps the key of its last write
		c[key] = plus(c[key], codec.Count{Count: sign, Minor: sign * share.Net})
	}
}

// updatePayouts brings the rail's batches and bank credits up to date.
func (r *railRun) updatePayouts(changes batchChanges) {
	p := &r.payouts
	for _, part := range p.parts {
		key := batchDate{idOfPart(part), part.Date}
		changes[key] = plus(changes[key], codec.Count{Count: part.Lines, Minor: part.Net})
	}
	p.parts = nil
	for key, sum := range changes {
		if sum != (codec.Count{}) {
			p.parts = append(p.parts, codec.BatchPart{Source: key.Source, PayoutID: key.PayoutID, Currency: uint16(key.Currency),
				Date: key.date, Net: sum.Minor, Lines: sum.Count})
		}
	}
	slices.SortFunc(p.parts, func(a, b codec.BatchPart) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.PayoutID, b.PayoutID), cmp.Compare(a.Currency, b.Currency), cmp.Compare(a.Date, b.Date))
	})
	for _, s := range r.lines {
		p.references, p.credits = append(p.references, s.batchReferences...), append(p.credits, s.credits...)
	}
	p.references = slices.DeleteFunc(p.references, func(given codec.BatchReference) bool { return r.retired[given.File] })
	slices.SortStableFunc(p.references, func(a, b codec.BatchReference) int { return r.files.Compare(a.File, b.File) })
	p.credits = slices.DeleteFunc(p.credits, func(l reconcile.LineRow) bool { return r.retired[l.File] })
}

func idOfPart(part codec.BatchPart) rules.BatchID {
	return rules.BatchID{Source: part.Source, PayoutID: part.PayoutID, Currency: reconcile.Currency(part.Currency)}
}

// batches sums up the parts. The latest file that gives a batch a reference stands.
func (p *payouts) batches() (batches []*rules.Batch) {
	references := map[rules.BatchID]string{}
	for _, given := range p.references {
		references[rules.BatchID{Source: given.Source, PayoutID: given.PayoutID}] = given.Reference
	}
	for _, part := range p.parts {
		if len(batches) == 0 || batches[len(batches)-1].BatchID != idOfPart(part) {
			reference := references[rules.BatchID{Source: part.Source, PayoutID: part.PayoutID}]
			batches = append(batches, &rules.Batch{BatchID: idOfPart(part), Reference: reference})
		}
		b := batches[len(batches)-1]
		b.Net, b.Lines = b.Net+part.Net, b.Lines+part.Lines
		if part.Lines > 0 {
			b.Date = part.Date
		}
	}
	return slices.DeleteFunc(batches, func(b *rules.Batch) bool { return b.Lines <= 0 })
}

func (d *decider) matchPayouts(rail *railState) error {
	found := convert(rail.MatchPayouts(rail.payouts.batches(), rail.payouts.credits), func(f rules.PayoutFinding) reconcile.Mismatch {
		f.Detail = describePayout(rail.Rail, &f)
		return f.Mismatch
	})
	return d.keepJustThese(rail.Name, rules.PayoutFindings, found)
}
