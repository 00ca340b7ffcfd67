package records

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/FastFilter/xorfilter"
	"github.com/klauspost/compress/s2"
)

// Archive is a pair of streams in which single records can be found again:
// compressed pages in hash order, and an index of them with a filter that
// spares nearly every needless read.
type Archive struct{ Index, Pages Kind }

const (
	pageSize = 8 << 10 // before compression
	// archiveBlockSize fills a PostgreSQL page without TOAST, and half a SQLite page.
	archiveBlockSize = 8100
	fenceSize        = 8 + 4
)

// ArchiveWriter builds one part of an archive, and can then be reused.
type ArchiveWriter struct {
	place   int64
	hashes  []uint64
	page    []byte
	pages   []byte
	fences  []byte // for each page, its last hash and where it ends
	builder xorfilter.BinaryFuseBuilder
}

// ArchivePart is what an ArchiveWriter built.
type ArchivePart struct{ index, pages []byte }

// Start begins a part.
func (w *ArchiveWriter) Start(segment *Segment, archive Archive, part int) {
	w.place = segment.first(archive.Pages, part)
	w.hashes, w.page, w.fences = w.hashes[:0], w.page[:0], w.fences[:0]
	w.pages = make([]byte, 0, len(w.pages)+len(w.pages)/16)
}

// Add appends a record. Records must come in hash order.
func (w *ArchiveWriter) Add(hash uint64, key string, pieces ...string) {
	if len(w.hashes) == 0 || hash != w.hashes[len(w.hashes)-1] { // equal hashes share a page
		if len(w.page) >= pageSize {
			w.endPage()
		}
		w.hashes = append(w.hashes, hash)
	}
	w.page = AppendPieces(w.page, key, pieces)
}

// AppendPieces adds a record whose value is the pieces, joined.
func AppendPieces(data []byte, key string, pieces []string) []byte {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	data = AppendHead(data, key, size)
	for _, piece := range pieces {
		data = append(data, piece...)
	}
	return data
}

func (w *ArchiveWriter) endPage() {
	start := len(w.pages)
	room := slices.Grow(w.pages, s2.MaxEncodedLen(len(w.page)))
	packed := s2.Encode(room[start:cap(room)], w.page) // in place, since there is room
	w.pages = Seal(room[:start+len(packed)], start, w.place+int64(start))
	w.fences = binary.LittleEndian.AppendUint64(w.fences, w.hashes[len(w.hashes)-1])
	w.fences = binary.LittleEndian.AppendUint32(w.fences, uint32(len(w.pages)))
	w.page = w.page[:0]
}

// Finish returns the part, to be written with [SegmentStore.PutArchive].
func (w *ArchiveWriter) Finish() (ArchivePart, error) {
	if len(w.hashes) == 0 {
		return ArchivePart{}, nil
	}
	w.endPage()
	filter, err := xorfilter.BuildBinaryFuse[uint16](&w.builder, w.hashes)
	if err != nil {
		return ArchivePart{}, err
	}
	index := bytes.NewBuffer(Append(nil, "", w.fences))
	err = filter.Save(index)
	return ArchivePart{index.Bytes(), w.pages}, err
}

// PutArchive writes one part of an archive.
func (s *SegmentStore) PutArchive(segment *Segment, archive Archive, part int, built ArchivePart) error {
	if len(built.pages) == 0 {
		return nil
	}
	if err := s.Put(segment, archive.Index, part, built.index); err != nil {
		return err
	}
	return s.put(segment, archive.Pages, part, built.pages, archiveBlockSize)
}

// span is where a page lies in its stream.
type span struct{ start, end int }

type index struct {
	lastHashes []uint64
	pages      []span
	filter     *xorfilter.BinaryFuse[uint16]
}

func (s *SegmentStore) index(segment *Segment, archive Archive, part int) (*index, error) {
	data, err := s.Get(segment, archive.Index, part)
	if err != nil {
		return nil, err
	}
	size, width := binary.Uvarint(data[1:]) // after the empty key
	fences, saved := data[1+width:][:size], data[1+width:][size:]
	found, start := &index{}, 0
	for fence := range slices.Chunk(fences, fenceSize) {
		end := int(binary.LittleEndian.Uint32(fence[8:]))
		found.lastHashes = append(found.lastHashes, binary.LittleEndian.Uint64(fence))
		found.pages, start = append(found.pages, span{start, end}), end
	}
	found.filter, err = xorfilter.LoadBinaryFuse[uint16](bytes.NewReader(saved))
	return found, err
}

// Recall appends to list the newest record of each key that has one of the
// hashes. The hashes are sorted and in one part; segments run oldest to newest.
func (s *SegmentStore) Recall(list []Record, segments []*Segment, archive Archive, hashes []uint64, hash Hasher) ([]Record, error) {
	if len(hashes) == 0 {
		return list, nil
	}
	part, recalled := PartOf(hashes[0]), map[string]bool{}
	for _, segment := range slices.Backward(segments) {
		if !segment.Has(archive.Index, part) {
			continue
		}
		index, err := s.index(segment, archive, part)
		if err != nil {
			return nil, err
		}
		var likely []uint64
		var pages []span
		for _, h := range hashes {
			if !index.filter.Contains(h) {
				continue
			}
			if at, _ := slices.BinarySearch(index.lastHashes, h); at < len(index.pages) {
				likely, pages = append(likely, h), append(pages, index.pages[at])
			}
		}
		err = s.readPages(segment.first(archive.Pages, part), slices.Compact(pages), hash, func(r Record) {
			if _, wanted := slices.BinarySearch(likely, r.Hash); wanted && !recalled[r.Key] {
				recalled[r.Key], list = true, append(list, r)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

// Scan visits every record in one part of a segment's archive, superseded or not.
func (s *SegmentStore) Scan(segment *Segment, archive Archive, part int, hash Hasher, each func(Record)) error {
	if !segment.Has(archive.Index, part) {
		return nil
	}
	index, err := s.index(segment, archive, part)
	if err != nil {
		return err
	}
	return s.readPages(segment.first(archive.Pages, part), index.pages, hash, each)
}

func (s *SegmentStore) readPages(first int64, pages []span, hash Hasher, each func(Record)) error {
	if len(pages) == 0 {
		return nil
	}
	var ids []int64
	for _, page := range pages {
		for block := page.start / archiveBlockSize; block*archiveBlockSize < page.end; block++ {
			ids = append(ids, first+int64(block))
		}
	}
	ids = slices.Compact(ids)
	// Blocks lie side by side in id order, so a page that spans two is contiguous.
	// One that is missing stays zero and fails its checksum.
	blocks := make([]byte, len(ids)*archiveBlockSize)
	offsetOf := func(id int64) int {
		at, _ := slices.BinarySearch(ids, id)
		return at * archiveBlockSize
	}
	s.mutex.Lock()
	err := s.table.Blocks(ids, func(b Block) { copy(blocks[offsetOf(b.ID):][:archiveBlockSize], b.Data) })
	s.mutex.Unlock()
	if err != nil {
		return err
	}
	var list []Record
	for _, page := range pages {
		id := first + int64(page.start/archiveBlockSize)
		frame := blocks[offsetOf(id)+page.start%archiveBlockSize:][:page.end-page.start]
		text, err := unpack(frame, first+int64(page.start))
		if err == nil {
			list, err = Parse(list[:0], text, hash)
		}
		if err != nil {
			return located(err, id)
		}
		for _, record := range list {
			each(record)
		}
	}
	return nil
}
