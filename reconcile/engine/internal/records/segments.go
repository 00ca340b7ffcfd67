package records

import (
	"fmt"
	"sync"
)

// Block is one row of the store's bulk table.
type Block struct {
	ID   int64
	Data []byte
}

// Table is the store's bulk table, inside a transaction. Data handed to each
// is valid only during the call.
type Table interface {
	PutBlocks(blocks []Block) error
	Blocks(ids []int64, each func(Block)) error
	// BlockRange and DeleteBlocks take from and leave out to. Ids come in order.
	BlockRange(from, to int64, each func(Block)) error
	DeleteBlocks(from, to int64) error
}

// Kind tells apart the streams that one part of a segment has.
type Kind uint8

// Kinds is how many kinds there can be.
const Kinds = 8

// Segment is what one run wrote for one rail: a stream of bytes for each kind
// and part. Recording which are filled makes a lost stream an error.
type Segment struct {
	ID     int64
	Filled [Kinds][Parts / 8]byte
}

// Has reports whether a stream was written.
func (s *Segment) Has(kind Kind, part int) bool { return s.Filled[kind][part/8]&(1<<(part%8)) != 0 }

// HasAny reports whether any part has a stream of the kind.
func (s *Segment) HasAny(kind Kind) bool { return s.Filled[kind] != [Parts / 8]byte{} }

// IsEmpty reports whether the segment has no stream at all.
func (s *Segment) IsEmpty() bool { return *s == Segment{ID: s.ID} }

// first returns the id of a stream's first block.
func (s *Segment) first(kind Kind, part int) int64 {
	return s.ID<<33 + int64(kind)<<30 + int64(part)<<22
}

const (
	wholeBlockSize = 1 << 20 // for streams that are only ever read whole
	flushSize      = 4 << 20
)

// SegmentStore reads and writes segments. It is safe for concurrent use.
type SegmentStore struct {
	mutex   sync.Mutex
	table   Table
	pending []Block
	size    int
}

// NewSegmentStore returns a SegmentStore on a transaction's table.
func NewSegmentStore(table Table) *SegmentStore { return &SegmentStore{table: table} }

// Put writes a stream that is read back whole, and takes data over. An empty one takes no room.
func (s *SegmentStore) Put(segment *Segment, kind Kind, part int, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	return s.put(segment, kind, part, Seal(data, 0, segment.first(kind, part)), wholeBlockSize)
}

func (s *SegmentStore) put(segment *Segment, kind Kind, part int, stream []byte, blockSize int) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	segment.Filled[kind][part/8] |= 1 << (part % 8)
	s.size += len(stream)
	for id := segment.first(kind, part); len(stream) > 0; id++ {
		size := min(len(stream), blockSize)
		s.pending, stream = append(s.pending, Block{id, stream[:size]}), stream[size:]
	}
	if s.size < flushSize {
		return nil
	}
	return s.flush()
}

// Flush writes what Put has gathered. Until then it cannot be read back.
func (s *SegmentStore) Flush() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.flush()
}

func (s *SegmentStore) flush() error {
	blocks := s.pending
	s.pending, s.size = nil, 0
	if len(blocks) == 0 {
		return nil
	}
	return s.table.PutBlocks(blocks)
}

// Get returns a stream that Put wrote, or nothing if it was empty.
func (s *SegmentStore) Get(segment *Segment, kind Kind, part int) ([]byte, error) {
	return s.AppendStream(nil, segment, kind, part)
}

// AppendStream appends a stream that Put wrote to data.
func (s *SegmentStore) AppendStream(data []byte, segment *Segment, kind Kind, part int) ([]byte, error) {
	if !segment.Has(kind, part) {
		return data, nil
	}
	start, first := len(data), segment.first(kind, part)
	s.mutex.Lock()
	err := s.table.BlockRange(first, segment.first(kind, part+1), func(b Block) { data = append(data, b.Data...) })
	s.mutex.Unlock()
	if err != nil {
		return nil, err
	}
	payload, err := Unseal(data[start:], first)
	return data[:start+len(payload)], located(err, first)
}

// Records appends the records of a stream that Put wrote to list.
func (s *SegmentStore) Records(list []Record, segment *Segment, kind Kind, part int, hash Hasher) ([]Record, error) {
	data, err := s.Get(segment, kind, part)
	if err != nil {
		return nil, err
	}
	return Parse(list, string(data), hash)
}

// Drop deletes a segment's streams of the given kinds.
func (s *SegmentStore) Drop(segment *Segment, kinds ...Kind) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, kind := range kinds {
		if !segment.HasAny(kind) {
			continue
		}
		if err := s.table.DeleteBlocks(segment.first(kind, 0), segment.first(kind, Parts)); err != nil {
			return err
		}
		segment.Filled[kind] = [Parts / 8]byte{}
	}
	return nil
}

func located(err error, block int64) error {
	if err != nil {
		return fmt.Errorf("block %d: %w", block, err)
	}
	return nil
}
