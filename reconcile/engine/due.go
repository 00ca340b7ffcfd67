package engine

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"

	"reconcile/reconcile"
)

// dueIndex says, for each exception that has been decided, when it needs deciding
// again. Most open mismatches only grow older from night to night, and would
// otherwise make each night slower than the last. It is in hash order.
type dueIndex []dueEntry

type dueEntry struct {
	hash  uint64
	stamp uint64 // of all that the decision rested on, but time and people
	// due is the first date on which time alone could change the decision.
	due   reconcile.Date
	flags dueFlags
}

// Stores hold these numbers.
type dueFlags uint8

const (
	finished      dueFlags = 1 << iota // nothing is open or expected
	related                            // to another match key
	relativeOpen                       // so it stays an exception, though it is finished
	relativesGone                      // to the archive, perhaps, so they must be searched for
)

func (e dueEntry) is(flag dueFlags) bool { return e.flags&flag != 0 }

// mayLeave reports whether the record may go to the archive.
func (e dueEntry) mayLeave() bool { return e.is(finished) && !e.is(relativeOpen) }

// find returns nil for a record that has not been decided. It reads only hashes,
// so goroutines may change different entries at once.
func (x dueIndex) find(hash uint64) *dueEntry {
	at := sort.Search(len(x), func(i int) bool { return x[i].hash >= hash })
	if at < len(x) && x[at].hash == hash {
		return &x[at]
	}
	return nil
}

// reopen has a record decided again, however long its rail is stopped first.
func (x dueIndex) reopen(hash uint64) {
	entry := x.find(hash)
	if entry == nil {
		return
	}
	if entry.mayLeave() && entry.is(related) {
		entry.flags |= relativesGone
	}
	entry.flags &^= finished
	entry.due = 0
}

func (x dueIndex) sort() {
	slices.SortFunc(x, func(a, b dueEntry) int { return cmp.Compare(a.hash, b.hash) })
}

const dueEntrySize = 8 + 8 + 4 + 1

func (x dueIndex) encode() []byte {
	data := make([]byte, 0, len(x)*dueEntrySize)
	for _, e := range x {
		data = binary.LittleEndian.AppendUint64(data, e.hash)
		data = binary.LittleEndian.AppendUint64(data, e.stamp)
		data = append(binary.LittleEndian.AppendUint32(data, uint32(e.due)), byte(e.flags))
	}
	return data
}

func (x dueIndex) appendDecoded(data []byte) dueIndex {
	for e := range slices.Chunk(data, dueEntrySize) {
		x = append(x, dueEntry{binary.LittleEndian.Uint64(e), binary.LittleEndian.Uint64(e[8:]),
			reconcile.Date(binary.LittleEndian.Uint32(e[16:])), dueFlags(e[20])})
	}
	return x
}
