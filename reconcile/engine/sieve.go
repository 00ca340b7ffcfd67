package engine

import (
	"math/bits"
)

// sieve has a bit set for each hash of a small set. A night asks such sets
// about millions of things that are not in them, and a sieve says no from the
// cache, where a map would go to memory.
type sieve []uint64

// newSieve has room for some tens of thousands more than it is sized for.
func newSieve(size int) sieve { return make(sieve, max(1<<12, 1<<bits.Len(uint(size/4)))) }

func (s sieve) word(hash uint64) *uint64 { return &s[hash>>6&uint64(len(s)-1)] }

func (s sieve) add(hash uint64)          { *s.word(hash) |= 1 << (hash & 63) }
func (s sieve) mayHave(hash uint64) bool { return *s.word(hash)&(1<<(hash&63)) != 0 }
