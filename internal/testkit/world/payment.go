package world

import (
	"encoding/binary"
	"encoding/hex"
	"iter"
	"math/bits"
)

const (
	smallestPaise = 100
	largestPaise  = 500_000
	clients       = 5000
	secondsPerDay = 24 * 60 * 60
)

// payment is one attempt to pay.
type payment struct {
	*fate
	serial uint64 // even, and one more for its retry
	hash   uint64 // unique to the serial; its reference and key come from this
	client uint64
	rail   int
	paise  int64

	day, second int // when it was created
	debitDay    int // when the bank shows its debit
	lateDay     int // when the bank shows a late move
}

// scramble is the finaliser of SplitMix64. No two inputs give the same result.
func scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// dice are the numbers that follow from a seed.
type dice uint64

func (d *dice) roll() uint64 {
	*d += 0x9e3779b97f4a7c15
	return scramble(uint64(*d))
}

func (d *dice) below(limit int) int {
	high, _ := bits.Mul64(d.roll(), uint64(limit))
	return int(high)
}

func (w World) payment(day, place int) payment {
	p := payment{serial: 2 * uint64(day*w.PerDay+place+1), day: day}
	p.hash = scramble(p.serial + scramble(w.Seed))
	d := dice(p.hash)
	const steps = 1 << 40
	p.fate = w.fateOf(float64(d.below(steps)) / steps)
	p.client = uint64(1 + d.below(clients))
	p.rail = d.below(max(w.Rails, 1))
	p.paise = int64(smallestPaise + d.below(largestPaise-smallestPaise))
	p.debitDay = day + d.below(w.Lag+1)
	p.lateDay = p.debitDay + min(1+d.below(w.Lag), w.Lag)
	open := secondsPerDay - 1 // a retry comes a second later
	if w.Lag == 0 {
		open -= 60 * 60 // no later night would decide what is still in flight
	}
	p.second = place * open / w.PerDay
	return p
}

// attempts yields the payment at a place, and then its retry if it has one.
func (w World) attempts(day, place int, yield func(payment) bool) bool {
	p := w.payment(day, place)
	if !yield(p) {
		return false
	}
	if !p.retried {
		return true
	}
	p.serial++
	p.second++
	p.hash = scramble(p.serial + scramble(w.Seed))
	return yield(p)
}

// created yields the payments of the days from first through last, in order.
func (w World) created(first, last int) iter.Seq[payment] {
	return func(yield func(payment) bool) {
		for day := max(first, 0); day <= min(last, w.Days-1); day++ {
			for place := range w.PerDay {
				if !w.attempts(day, place, yield) {
					return
				}
			}
		}
	}
}

// shuffled yields the same payments as created, in an order that the salt picks.
func (w World) shuffled(first, last int, salt uint64) iter.Seq[payment] {
	first, last = max(first, 0), min(last, w.Days-1)
	count := uint64(max(last-first+1, 0) * w.PerDay)
	width := bits.Len64(count)
	mask := uint64(1)<<width - 1
	return func(yield func(payment) bool) {
		for step := range mask + 1 {
			// Each operation maps the numbers up to mask onto themselves.
			n, d := step, dice(salt)
			for range 3 {
				n = (n*(d.roll()|1) + salt) & mask
				n ^= n >> (width/2 + 1)
			}
			if n < count && !w.attempts(first+int(n)/w.PerDay, int(n)%w.PerDay, yield) {
				return
			}
		}
	}
}

func (p *payment) isRetry() bool { return p.serial%2 == 1 }

// refund is what a refunded payment gets back.
func (p *payment) refund() int64 { return p.paise / 2 }

func (p *payment) amountOf(m move) int64 {
	if m.kind == "refund" {
		return p.refund()
	}
	return p.paise + m.off
}

func (p *payment) appendID(text []byte) []byte {
	return appendDigits(append(text, "pay_"...), p.serial, 11)
}

// appendReference gives the key where the ledger has nothing else.
func (p *payment) appendReference(text []byte) []byte {
	if p.status == "" && p.keyStatus != "" {
		return p.appendKey(text)
	}
	return appendHex(append(text, "tx"...), p.hash, 8)
}

// appendKey gives a key in the shape of a UUID.
func (p *payment) appendKey(text []byte) []byte {
	high, low := scramble(p.hash), scramble(^p.hash)
	text = append(appendHex(text, high, 4), '-')
	text = append(appendHex(text, high>>32, 2), '-')
	text = append(appendHex(text, high>>48, 2), '-')
	text = append(appendHex(text, low, 2), '-')
	return appendHex(text, low>>16, 6)
}

func appendHex(text []byte, value uint64, bytes int) []byte {
	var raw [8]byte
	binary.LittleEndian.PutUint64(raw[:], value)
	return hex.AppendEncode(text, raw[:bytes])
}

func appendDigits(text []byte, value uint64, width int) []byte {
	text = append(text, make([]byte, width)...)
	for i := range width {
		text[len(text)-1-i] = '0' + byte(value%10)
		value /= 10
	}
	return text
}
