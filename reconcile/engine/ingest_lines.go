package engine

import (
	"errors"
	"strings"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/rules"
)

// maxCreditsInFile is far more payouts than anyone gets. A statement with more
// credits lists single payments.
const maxCreditsInFile = 50_000

// lineSpill is what a rail keeps of one source's lines.
type lineSpill struct {
	factSpill
	rail       *railRun
	source     *reconcile.Source
	number     uint8
	hasPayouts bool // the rail matches payouts, so lines keep their batch
	fact       []byte

	parents factSpill // by provider id: the debits that have it, and the returns that name it
	entry   []byte

	credits         []reconcile.LineRow // of a source that lists payouts
	batchReferences []codec.BatchReference
}

// lineFile is one file on its way into a lineSpill.
type lineFile struct {
	*lineSpill
	origin     reconcile.Origin
	keys       reconcile.LineKeys
	referenced map[string]bool // batches whose reference it has given
}

func (r *run) newLineSpill(rail *railRun, source *reconcile.Source) *lineSpill {
	return &lineSpill{factSpill: factSpill{Spill: r.newSpill()}, parents: factSpill{Spill: r.newSpill()},
		rail: rail, source: source, number: uint8(rail.History.SourceNumber(source.Name)), hasPayouts: rail.HasPayouts()}
}

func (s *lineSpill) taker(reading *reading) func(*reconcile.Line) error {
	file := reading.targets[0].file
	f := &lineFile{s, reconcile.Origin{File: file.Version, Date: file.Date}, reconcile.LineKeys{Source: s.source.Name, Date: file.Date}, map[string]bool{}}
	var total int64
	return func(l *reconcile.Line) error {
		if total += l.Amount.Minor + max(l.Fee, -l.Fee) + max(l.Net.Minor, -l.Net.Minor); total > maxFileTotal {
			return &reconcile.InputError{Row: l.Row, Column: "amount", Cause: errFileTotal}
		}
		var kept bool
		if !s.source.ListsPayouts {
			kept = f.takeLine(l)
		} else if kept = f.takeCredit(l); file.Kept > maxCreditsInFile {
			return &reconcile.InputError{Row: l.Row, Cause: errors.New("past the limit of 50,000 credits for a source with `lists: payouts`")}
		}
		if kept {
			file.Kept++
		} else {
			file.Ignored++
		}
		return nil
	}
}

func (f *lineFile) takeLine(l *reconcile.Line) (kept bool) {
	if !f.hasPayouts {
		l.PayoutID = ""
	}
	if l.PayoutID != "" && l.PayoutReference != "" && !f.referenced[l.PayoutID] {
		given := codec.BatchReference{Source: f.number, PayoutID: strings.Clone(l.PayoutID), File: f.origin.File, Reference: strings.Clone(l.PayoutReference)}
		f.batchReferences, f.referenced[given.PayoutID] = append(f.batchReferences, given), true
	}
	if !rules.Counts(f.rail.Rail.Rail, l) {
		return false
	}
	f.fact = codec.AppendLine(f.fact[:0], l, f.origin, f.number)
	key := f.keys.Of(l)
	if rules.NamesOnlyItsParent(l) {
		f.addParentEntry(l.ParentID, codec.ParentEntry{File: f.origin.File, MatchKey: key, Return: string(f.fact)})
		return true
	}
	if rules.IsParent(l) {
		f.addParentEntry(l.ProviderID, codec.ParentEntry{File: f.origin.File, MatchKey: key})
	}
	f.add(f.rail.hash(string(key)), string(key), f.fact)
	return true
}

func (s *lineSpill) addParentEntry(providerID string, entry codec.ParentEntry) {
	key := string(rune(s.number)) + providerID
	s.entry = codec.AppendParentEntry(s.entry[:0], entry)
	s.parents.add(s.rail.hash(key), key, s.entry)
}

func (f *lineFile) takeCredit(l *reconcile.Line) (kept bool) {
	if !rules.IsCredit(l) {
		return false
	}
	f.credits = append(f.credits, f.rail.CreditOf(reconcile.LineRow{Line: *l, Origin: f.origin, Source: f.number}))
	return true
}
