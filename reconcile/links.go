package reconcile

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"reconcile/internal/records"
)

// A link ties the hash of a payment's order to the hash of its subject. Equal
// orders under different subjects may be repeats, or one payment whose
// reference changed. Links only point these out; twins.go compares the payments.
type link struct {
	// order holds, from the top: 47 bits of the order's hash, whether the
	// payment failed, and 16 bits of the hash of its id.
	order   uint64
	subject uint64
}

const (
	linkSize   = 16
	linkFailed = 1 << 16
	linkIDBits = linkFailed - 1
	// linkDays is how long after its creation a payment's row is still linked.
	linkDays = 30
)

// orderOf names what a payment pays for. The payment's own id is a last resort
// that no other payment shares.
func orderOf(p *Payment) (kind byte, name string) {
	switch {
	case p.OrderID != "":
		return 'o', p.OrderID
	case p.IdemKey != "":
		return 'k', p.IdemKey
	}
	return 'p', p.ID
}

// linkOf leaves out old rows, and those that only come back for a refund.
func linkOf(p *Payment, idHash, subject uint64, dayStart Instant) (l link, linked bool) {
	if p.CreatedAt < dayStart && (p.Refunded > 0 || p.CreatedAt < dayStart-linkDays*secondsPerDay) {
		return link{}, false
	}
	kind, name := orderOf(p)
	seed := xxh3.HashString(p.ClientID) + uint64(p.Amount.Minor)<<24 + uint64(p.Amount.Currency)<<8 + uint64(kind)
	l = link{xxh3.HashStringSeed(name, seed)&^(linkFailed|linkIDBits) | idHash&linkIDBits, subject}
	if p.Status == Failed {
		l.order |= linkFailed
	}
	return l, true
}

func (s *paymentSpill) addLink(l link, created Instant) {
	var data [linkSize]byte
	binary.LittleEndian.PutUint64(data[:], l.order)
	binary.LittleEndian.PutUint64(data[8:], l.subject)
	s.links.Add(records.PartOf(l.order), data[:])
	if s.earliestLink == 0 || created < s.earliestLink {
		s.earliestLink = created
	}
}

func linkAt(data []byte) link {
	return link{binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])}
}

// pairs reports whether two links of one order deserve a look. A failed try and
// its retry do not, unless they are the same payment.
func (l link) pairs(other link) bool {
	return l.subject != other.subject && ((l.order|other.order)&linkFailed == 0 || (l.order^other.order)&linkIDBits == 0)
}

// linkTable is a hash set of links by order, in which the order's own bits are the hash.
type linkTable struct {
	slots  []link
	paired []uint64
}

// maxLinksOfOrder bounds the work on one order. Past it, links are compared but not kept.
const maxLinksOfOrder = 32

func (t *linkTable) reset(links int) {
	size := 4 << bits.Len(uint(links))
	t.slots = slices.Grow(t.slots[:0], size)[:size]
	t.paired = nil
	clear(t.slots)
}

// match notes each link in the table that pairs with l, and adds l if asked.
func (t *linkTable) match(l link, add bool) {
	mask, equals := uint64(len(t.slots)-1), 0
	at := l.order >> 17 & mask
	for ; t.slots[at] != (link{}); at = (at + 1) & mask {
		if other := t.slots[at]; other.order>>17 == l.order>>17 {
			if equals++; l.pairs(other) {
				t.paired = append(t.paired, l.subject, other.subject)
			}
			add = add && other != l
		}
	}
	if add && equals < maxLinksOfOrder {
		t.slots[at] = l
	}
}

type linkPart struct {
	links  []byte
	paired []uint64
}

// joinLinks compares tonight's links with each other and with recent nights'.
func (r *run) joinLinks(rail *railRun) error {
	if rail.payments.earliestLink == 0 {
		return nil
	}
	earlier := rail.segmentsSince(rail.dateOf(rail.payments.earliestLink) - r.every.repeatReach())
	return records.EachPart(r.ctx, func(table *linkTable, part int) (linkPart, error) {
		tonight, err := rail.payments.links.AppendPart(nil, part)
		if err != nil || len(tonight) == 0 {
			return linkPart{}, err
		}
		table.reset(len(tonight) / linkSize)
		for data := range slices.Chunk(tonight, linkSize) {
			table.match(linkAt(data), true)
		}
		for _, segment := range earlier {
			before, err := r.shelf.Get(segment, linksKind, part)
			if err != nil {
				return linkPart{}, err
			}
			for data := range slices.Chunk(before, linkSize) {
				table.match(linkAt(data), false)
			}
		}
		return linkPart{tonight, table.paired}, nil
	}, func(part int, result linkPart) error {
		for _, subject := range result.paired {
			if !rail.Paired[subject] {
				rail.Paired[subject], rail.wanted = true, append(rail.wanted, subject)
			}
		}
		return r.shelf.Put(rail.segment, linksKind, part, result.links)
	})
}
