package engine

import (
	"github.com/zeebo/xxh3"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
)

func (r *run) paymentTaker(reading *reading) func(*reconcile.Payment) error {
	seeds, owned := make([]uint64, len(r.Settings.Rails)), make([]bool, len(r.Settings.Rails))
	for i, rail := range r.Settings.Rails {
		seeds[i], owned[i] = xxh3.HashString(rail.Name), r.owns(rail.Name)
	}
	first := reading.targets[0].rail
	dater := first.RowDater(reading.Date)
	var total int64
	var fact []byte
	var links []link
	return func(p *reconcile.Payment) error {
		at, err := r.Settings.RailOf(p)
		if err != nil {
			return err
		}
		if total += p.Amount.Minor + p.Refunded; total > maxFileTotal {
			return &reconcile.InputError{Row: p.Row, Column: "amount", Cause: errFileTotal}
		}
		key := string(p.MatchKey())
		hash := hashOn(seeds[at], key)
		if !owned[at] { // its own job may be late, and ours must know what to leave until then
			links = appendLinks(links[:0], p, hash)
			first.otherRailsLinks.add(links...)
		}
		for _, t := range reading.targets {
			t.file.Payments++
			if p.IdemKey != "" {
				t.file.PaymentsWithKey++
			}
			if t.rail.Rail.Rail != r.Settings.Rails[at] {
				t.file.Ignored++
				continue
			}
			fact = codec.AppendPayment(fact[:0], p, reconcile.Origin{File: t.file.Version, Date: dater.DateOf(p.CreatedAt, p.ChangedAt)}, false)
			t.rail.payments.add(hash, key, fact)
			t.file.Kept++
		}
		return nil
	}
}
