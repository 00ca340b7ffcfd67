package reconcile

import (
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"
)

// MatchKey is what payments and lines are gathered under: their reference.
// Whatever has none gets a key of its own, which starts with a mark that no
// reference can contain. Match keys go into ids, so their spelling never changes.
type MatchKey string

const (
	ownKey           = "\x1f"
	unreferencedLine = ownKey + "line "
	batchCharge      = ownKey + "charge " // a fee or other line that counts only in a payout
	barePayment      = ownKey + "payment "
	payoutBatch      = ownKey + "batch "
	payoutCredit     = ownKey + "credit "
	fileGap          = ownKey + "gap "
)

// Place is a match key on a rail.
type Place struct {
	Rail     string
	MatchKey MatchKey
}

// Reference returns the reference that the key is, if it is one.
func (k MatchKey) Reference() string {
	if strings.HasPrefix(string(k), ownKey) {
		return ""
	}
	return string(k)
}

// Hash is the same on every rail. A run decides match keys in this order, so an
// index on it is only ever appended to.
func (k MatchKey) Hash() uint32 { return uint32(xxh3.HashString(string(k)) >> 32) }

// IsUnreferencedLine reports whether the key stands for one line that has no reference.
func (k MatchKey) IsUnreferencedLine() bool { return strings.HasPrefix(string(k), unreferencedLine) }

// UnreferencedLine returns the source of a line that has no reference, and its
// type and amount as one text. For any other key both are empty.
func (k MatchKey) UnreferencedLine() (source, movement string) {
	if !k.IsUnreferencedLine() {
		return "", ""
	}
	words := strings.Fields(string(k[len(unreferencedLine):]))
	return words[0], words[1] + " " + words[2]
}

// MatchKey returns the key that the payment is gathered under.
func (p *Payment) MatchKey() MatchKey {
	if p.Reference == "" {
		return MatchKey(barePayment + p.ID)
	}
	return MatchKey(p.Reference)
}

// MatchKey returns the key of the gap's mismatch.
func (g *Gap) MatchKey() MatchKey {
	key := fileGap + g.Source + " " + g.Path
	if g.Source != DatabaseSource {
		key += " " + g.Date.String()
	}
	return MatchKey(key)
}

// BatchKey returns the key of a provider's payout batch.
func BatchKey(source, payoutID string, currency Currency) MatchKey {
	return MatchKey(fmt.Sprint(payoutBatch, source, " ", payoutID, " ", currency))
}

// CreditKey returns the key of the nth equal payout that a bank first showed on a date.
func CreditKey(credit *LineRow, first Date, nth int) MatchKey {
	return MatchKey(fmt.Sprint(payoutCredit, credit.Source, " ", credit.Reference, " ", credit.ID, " ", credit.Amount, " ", first, " #", nth))
}

// LineKeys gives the lines of one file their match keys.
type LineKeys struct {
	Source string
	Date   Date
	equals map[uint64]int32
}

// Of must see the file's lines in order.
func (k *LineKeys) Of(l *Line) MatchKey {
	if !l.Type.MovesShoppersMoney() {
		return k.own(batchCharge, l)
	}
	if l.Reference == "" {
		return k.own(unreferencedLine, l)
	}
	return MatchKey(l.Reference)
}

// own names a line by its id. With no id, it is the nth equal row of its time or,
// lacking that, of its batch or date.
func (k *LineKeys) own(prefix string, l *Line) MatchKey {
	key := fmt.Sprintf("%s%s %s %d%s ", prefix, k.Source, l.Type, l.Amount.Minor, l.Amount.Currency)
	if l.ID != "" {
		return MatchKey(key + "id " + l.ID)
	}
	if prefix == batchCharge {
		key += "of " + l.PayoutID + " "
	}
	if l.OccurredAt != 0 {
		key += fmt.Sprint("at ", l.OccurredAt)
	} else if prefix != batchCharge {
		key += "on " + k.Date.String()
	}
	if k.equals == nil {
		k.equals = map[uint64]int32{}
	}
	hash := xxh3.HashStringSeed(key, uint64(l.Status))
	k.equals[hash]++
	return MatchKey(fmt.Sprintf("%s #%d", key, k.equals[hash]))
}

// ManualMatch is a person's word that the lines under one match key belong to another.
type ManualMatch struct {
	Rail     string
	From, To MatchKey
	Through  Date // the person saw the lines up to this date; later ones stay where they are
}
