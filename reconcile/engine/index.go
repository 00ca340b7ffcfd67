package engine

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// The order index leads from a payment's id, and from its order, to its record.
// Records that share either may have the same payment, or duplicates. The index
// only points them out, and may point out too many: the rules compare the rows.

// link is one entry of the index. Stores hold it as two little-endian numbers.
type link struct {
	// name has, from the top: 47 bits of the hash of an id or an order, a bit that is
	// set for an order, and the day in UTC on which the payment was created.
	name   uint64
	record uint64 // its hash
}

const (
	linkSize    = 16
	linkIsOrder = 1 << 16
	linkDayMask = linkIsOrder - 1
)

func (l link) key() uint64   { return l.name &^ linkDayMask }
func (l link) day() uint16   { return uint16(l.name) }
func (l link) isOrder() bool { return l.name&linkIsOrder != 0 }
func (l link) part() int     { return records.PartOf(l.name) }

func linkAt(data []byte) link {
	return link{binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])}
}

func (l link) addTo(spill *records.Spill) {
	var data [linkSize]byte
	binary.LittleEndian.PutUint64(data[:], l.name)
	binary.LittleEndian.PutUint64(data[8:], l.record)
	spill.Add(l.part(), data[:])
}

// appendLinks appends the link of a payment's id and, if it can have a duplicate, of its order.
func appendLinks(links []link, p *reconcile.Payment, record uint64) []link {
	const secondsPerDay, hashBits = 24 * 60 * 60, ^uint64(linkIsOrder | linkDayMask)
	day, client := uint64(min(max(p.CreatedAt/secondsPerDay, 0), math.MaxUint16)), xxh3.HashString(p.ClientID)
	links = append(links, link{xxh3.HashStringSeed(p.ID, client)&hashBits | day, record})
	if order, hasOrder := rules.OrderOf(p); hasOrder {
		seed := client + uint64(order.Amount.Minor)<<16 + uint64(order.Amount.Currency)
		links = append(links, link{xxh3.HashStringSeed(order.Name, seed)&hashBits | linkIsOrder | day, record})
	}
	return links
}

// index is a segment that holds the links of payments created within some days.
type index struct {
	segment
	firstDay, lastDay uint16
	// otherRails marks the links of payments that another rail's job has yet to take in.
	otherRails bool
}

// newIndex is an index on its way to the store.
type newIndex struct {
	index
	spill *records.Spill
}

func (s *session) newIndex(otherRails bool) *newIndex {
	return &newIndex{index{segment: segment{date: s.asOf}, firstDay: math.MaxUint16, otherRails: otherRails}, s.newSpill()}
}

func (x *newIndex) add(links ...link) {
	for _, l := range links {
		x.firstDay, x.lastDay = min(x.firstDay, l.day()), max(x.lastDay, l.day())
		l.addTo(x.spill)
	}
}

func (x *newIndex) isEmpty() bool { return x.firstDay > x.lastDay }

// indexWriter keeps the few links of older payments apart from the many of recent
// ones, so that a search for old days reads little.
type indexWriter struct {
	recent, older *newIndex
	recentFrom    uint16
}

func (s *session) newIndexWriter(lastRun reconcile.Date) *indexWriter {
	return &indexWriter{s.newIndex(false), s.newIndex(false), uint16(lastRun)}
}

func (w *indexWriter) add(links []link) {
	for _, l := range links {
		if l.day() >= w.recentFrom {
			w.recent.add(l)
		} else {
			w.older.add(l)
		}
	}
}

// number gives a new index its place in the store.
func (s *session) number(x *newIndex) error {
	id, err := s.tx.NextID()
	x.ID = id * reconcile.MaxRails
	return err
}

// writeIndex stores an index that nothing is searched for.
func (s *session) writeIndex(rail *railState, x *newIndex) error {
	if x.isEmpty() {
		return nil
	}
	if err := s.number(x); err != nil {
		return err
	}
	for part := range records.Parts {
		data, err := x.spill.AppendPart(nil, part)
		if err == nil {
			err = s.segments.Put(&x.Segment, linksKind, part, data)
		}
		if err != nil {
			return err
		}
	}
	x.spill.Close()
	rail.indexes = append(rail.indexes, &x.index)
	return s.segments.Flush()
}

// dropIndexes removes a rail's indexes that are no longer needed.
func (s *session) dropIndexes(rail *railState, needless func(*index) bool) error {
	for _, x := range rail.indexes {
		if needless(x) {
			if err := s.segments.Drop(&x.Segment, linksKind); err != nil {
				return err
			}
		}
	}
	rail.indexes = slices.DeleteFunc(rail.indexes, func(x *index) bool { return x.IsEmpty() })
	return nil
}
