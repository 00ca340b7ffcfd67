// Package records holds keyed byte strings, far more than fit in memory, split
// into parts by a hash of the key: in a temporary [Spill] during a run, and on
// a [SegmentStore] between runs. It knows nothing of what the bytes mean.
package records

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"strings"
)

// Parts is how many ways records are split. It is part of the store's format.
const Parts = 256

// PartOf returns the part that holds a hash. Parts are in hash order.
func PartOf(hash uint64) int { return int(hash >> 56) }

// Hasher gives a key its place.
type Hasher func(key string) uint64

// Record is a key and its value, or one piece of the value.
type Record struct {
	Hash       uint64
	Key, Value string
}

// Clone returns a copy that does not point into a larger buffer.
func (r Record) Clone() Record { return Record{r.Hash, strings.Clone(r.Key), strings.Clone(r.Value)} }

// ErrDamaged means that stored bytes are not those that were written.
var ErrDamaged = errors.New("the store is damaged; restore it from a backup")

// AppendHead starts a record. The caller appends exactly size bytes of value.
func AppendHead(data []byte, key string, size int) []byte {
	data = binary.AppendUvarint(data, uint64(len(key)))
	return binary.AppendUvarint(append(data, key...), uint64(size))
}

// Append adds a whole record to data.
func Append[Value string | []byte](data []byte, key string, value Value) []byte {
	return append(AppendHead(data, key, len(value)), value...)
}

// Parse appends the records of data to list. They point into data.
func Parse(list []Record, data string, hash Hasher) ([]Record, error) {
	for data != "" {
		key, rest, keyFits := cut(data)
		value, rest, valueFits := cut(rest)
		if !keyFits || !valueFits {
			return nil, ErrDamaged
		}
		list, data = append(list, Record{hash(key), key, value}), rest
	}
	return list, nil
}

func cut(data string) (piece, rest string, ok bool) {
	size, data, ok := Uvarint(data)
	if !ok || size > uint64(len(data)) {
		return "", "", false
	}
	return data[:size], data[size:], true
}

// Uvarint is [binary.Uvarint] for a string.
func Uvarint(data string) (value uint64, rest string, ok bool) {
	for i := 0; i < len(data) && i < binary.MaxVarintLen64; i++ {
		value |= uint64(data[i]&0x7f) << (7 * i)
		if data[i] < 0x80 {
			return value, data[i+1:], true
		}
	}
	return 0, "", false
}

// Sorter orders the records of one part, reusing its memory.
type Sorter struct {
	order, ends []int32
	warmed      byte
}

// WarmAhead is how many records [Sorter.Warm] takes.
const WarmAhead = 128

// Warm touches the first records of an order. Hash order jumps all over a
// part's memory; touched together, the records wait for it together and not in turn.
func (s *Sorter) Warm(list []Record, order []int32) {
	var sum byte
	for _, at := range order[:min(len(order), WarmAhead)] {
		if r := &list[at]; r.Key != "" && r.Value != "" {
			sum += r.Key[0] + r.Value[len(r.Value)/2] + r.Value[len(r.Value)-1]
		}
	}
	s.warmed = sum // so that the compiler keeps the reads
}

// Order returns the places of list's records by hash, then place. It reads no key, which
// would miss the cache: see [FirstKey]. The result is valid until the next call.
func (s *Sorter) Order(list []Record) []int32 {
	// Hashes are uniform, so one counting pass leaves only tiny buckets to sort.
	width := bits.Len(uint(len(list)))
	bucketOf := func(hash uint64) uint64 { return hash << 8 >> 1 >> (63 - width) }
	s.order = slices.Grow(s.order[:0], len(list))[:len(list)]
	s.ends = slices.Grow(s.ends[:0], 1<<width+1)[:1<<width+1]
	clear(s.ends)
	for i := range list {
		s.ends[bucketOf(list[i].Hash)+1]++
	}
	for i := 1; i < len(s.ends); i++ {
		s.ends[i] += s.ends[i-1]
	}
	for i := range list {
		end := &s.ends[bucketOf(list[i].Hash)]
		s.order[*end] = int32(i)
		*end++
	}
	for i := 1; i < len(s.order); i++ {
		if list[s.order[i]].Hash < list[s.order[i-1]].Hash {
			s.sortBucket(list, s.ends[:1<<width], bucketOf(list[s.order[i]].Hash))
		}
	}
	return s.order
}

func (s *Sorter) sortBucket(list []Record, ends []int32, bucket uint64) {
	var start int32
	if bucket > 0 {
		start = ends[bucket-1]
	}
	slices.SortStableFunc(s.order[start:ends[bucket]], func(a, b int32) int { return cmp.Compare(list[a].Hash, list[b].Hash) })
}

// FirstKey returns the start of an order: all the places of the least key that has its first hash.
func FirstKey(list []Record, order []int32) []int32 {
	count, shared := 0, false
	for ; count < len(order) && list[order[count]].Hash == list[order[0]].Hash; count++ {
		shared = shared || count > 0 && list[order[count]].Key != list[order[0]].Key
	}
	if shared {
		slices.SortStableFunc(order[:count], func(a, b int32) int { return strings.Compare(list[a].Key, list[b].Key) })
		count = slices.IndexFunc(order, func(at int32) bool { return list[at].Key != list[order[0]].Key })
	}
	return order[:count]
}
