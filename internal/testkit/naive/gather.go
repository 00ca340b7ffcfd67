package naive

import (
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

// A file's version is its place in the list, from 1.

func (r *rail) gatherPayments(files []*File) {
	for i, file := range files {
		known, dater := r.History.Files[reconcile.FileVersion(i+1)], r.RowDater(file.Date)
		for _, p := range file.Payments {
			known.Payments++
			if p.IdemKey != "" {
				known.PaymentsWithKey++
			}
			if at, err := r.Settings.RailOf(&p); err != nil || r.Settings.Rails[at] != r.Rail.Rail {
				continue
			}
			known.Kept++
			facts := r.under(p.MatchKey())
			origin := reconcile.Origin{File: known.Version, Date: dater.DateOf(p.CreatedAt, p.ChangedAt)}
			facts.Payments = append(facts.Payments, reconcile.PaymentRow{Payment: p, Origin: origin})
		}
	}
}

func (r *rail) gatherKeys(files []*File) {
	byID := map[reconcile.KeyID]*rules.Key{}
	for i, file := range files {
		dater := r.RowDater(file.Date)
		for _, k := range file.Keys {
			if byID[k.KeyID] == nil {
				byID[k.KeyID] = &rules.Key{KeyID: k.KeyID}
				r.keys = append(r.keys, byID[k.KeyID])
			}
			origin := reconcile.Origin{File: reconcile.FileVersion(i + 1), Date: dater.DateOf(k.CreatedAt, 0)}
			byID[k.KeyID].Rows = append(byID[k.KeyID].Rows, rules.KeyRow{Origin: origin, Row: k.Row, InProgress: k.InProgress, CreatedAt: k.CreatedAt})
		}
	}
	for under, facts := range r.facts {
		for _, p := range rules.StandPayments(nil, slices.Clone(facts.Payments), r.History.Files) {
			for _, key := range r.keys {
				if slices.ContainsFunc(p.Rows, func(row reconcile.PaymentRow) bool { return rules.HasKey(&row.Payment, under, key.KeyID) }) {
					key.Payments = append(key.Payments, rules.KeyPayment{MatchKey: under, PaymentRow: *p.PaymentRow})
				}
			}
		}
	}
}

func (r *rail) gatherLines(files []*File, source *reconcile.Source, number uint8) {
	var rows []reconcile.LineRow
	var keys []reconcile.MatchKey
	parents := map[string][]string{}
	for i, file := range files {
		if file.Source != r.Name+"/"+source.Name {
			continue
		}
		namer := reconcile.LineKeys{Source: source.Name, Date: file.Date}
		for _, l := range file.Lines {
			row := reconcile.LineRow{Line: l, Origin: reconcile.Origin{File: reconcile.FileVersion(i + 1), Date: file.Date}, Source: number}
			if source.ListsPayouts {
				if rules.IsCredit(&l) {
					r.credits = append(r.credits, r.CreditOf(row))
				}
				continue
			}
			if l.PayoutReference != "" {
				r.references[rules.BatchID{Source: number, PayoutID: l.PayoutID}] = l.PayoutReference
			}
			if rules.IsParent(&l) {
				parents[l.ProviderID] = append(parents[l.ProviderID], l.Reference)
			}
			if rules.Counts(r.Rail.Rail, &l) {
				rows, keys = append(rows, row), append(keys, namer.Of(&l))
			}
		}
	}
	for i, row := range rows {
		if parent := rules.ParentReference(parents[row.ParentID]); parent != "" && rules.NamesOnlyItsParent(&row.Line) {
			keys[i] = reconcile.MatchKey(parent)
		}
		r.under(keys[i]).Lines = append(r.under(keys[i]).Lines, row)
	}
}

func (r *rail) batches() (batches []*rules.Batch) {
	if !r.HasPayouts() {
		return nil
	}
	byID := map[rules.BatchID]*rules.Batch{}
	for _, facts := range r.facts {
		for _, share := range rules.BatchShares(facts.Lines, r.History.Files) {
			b := byID[share.BatchID]
			if b == nil {
				b = &rules.Batch{BatchID: share.BatchID, Reference: r.references[rules.BatchID{Source: share.Source, PayoutID: share.PayoutID}]}
				batches, byID[share.BatchID] = append(batches, b), b
			}
			b.Net, b.Lines, b.Date = b.Net+share.Net, b.Lines+share.Lines, max(b.Date, share.Date)
		}
	}
	return batches
}
