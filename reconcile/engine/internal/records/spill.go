package records

import (
	"fmt"
	"os"
	"slices"
)

const (
	// chunkSize is how much of one part a Spill gathers before it writes. Whole
	// pages are the cheapest for the system to take.
	chunkSize = 32 << 10
	// A row written straight to one of so many chunks would miss the cache and
	// stall the parser behind it. Trays all fit in the cache, and move on in bulk.
	traySize = 512
	// partsInFile lets the room of parts that are done with go to the store.
	partsInFile = 32
)

// Spill gathers bytes by part, in temporary files once they outgrow memory.
// One goroutine adds; when it has finished, any number may read.
type Spill struct {
	dir    string
	files  [Parts / partsInFile]spillFile
	err    error
	trays  [Parts][]byte
	tails  [Parts][]byte
	chunks [Parts][]int64 // where each is in its file
}

type spillFile struct {
	*os.File
	size int64
}

// NewSpill returns a Spill whose files, if it needs any, are made in dir.
func NewSpill(dir string) *Spill { return &Spill{dir: dir} }

// Add appends data to a part. A failure is kept for Err.
func (s *Spill) Add(part int, data []byte) {
	tray := &s.trays[part]
	if len(*tray)+len(data) > traySize {
		s.addToChunk(part, *tray)
		*tray = (*tray)[:0]
	}
	*tray = append(*tray, data...)
}

func (s *Spill) addToChunk(part int, data []byte) {
	tail := &s.tails[part]
	if len(*tail) > chunkSize/8 { // it will likely fill, so it need not be copied as it grows
		*tail = slices.Grow(*tail, chunkSize-len(*tail))
	}
	for room := chunkSize - len(*tail); len(data) >= room; room = chunkSize {
		*tail, data = append(*tail, data[:room]...), data[room:]
		if s.err == nil {
			s.err = s.write(part)
		}
		*tail = (*tail)[:0]
	}
	*tail = append(*tail, data...)
}

func (s *Spill) write(part int) (err error) {
	file := &s.files[part/partsInFile]
	if file.File == nil {
		if file.File, err = os.CreateTemp(s.dir, "reconcile-spill-"); err != nil {
			return err
		}
		// With no name, the file goes when the process does, however that ends.
		if err := os.Remove(file.Name()); err != nil {
			return err
		}
	}
	_, err = file.WriteAt(s.tails[part], file.size)
	s.chunks[part], file.size = append(s.chunks[part], file.size), file.size+chunkSize
	return err
}

// Err returns the first failure of Add.
func (s *Spill) Err() error {
	if s.err != nil {
		return fmt.Errorf("writing a temporary file (temp_dir sets where): %w", s.err)
	}
	return nil
}

// AppendPart appends to data all that was added to a part, in order.
func (s *Spill) AppendPart(data []byte, part int) ([]byte, error) {
	data = slices.Grow(data, len(s.chunks[part])*chunkSize+len(s.tails[part])+len(s.trays[part])+checksumSize) // it may be sealed
	for _, offset := range s.chunks[part] {
		data = data[:len(data)+chunkSize]
		if _, err := s.files[part/partsInFile].ReadAt(data[len(data)-chunkSize:], offset); err != nil {
			return nil, fmt.Errorf("reading a temporary file: %w", err)
		}
	}
	return append(append(data, s.tails[part]...), s.trays[part]...), s.Err()
}

// Release frees a part. Parts are released in order, and later ones may be read meanwhile.
func (s *Spill) Release(part int) {
	s.trays[part], s.tails[part] = nil, nil
	if file := &s.files[part/partsInFile]; file.File != nil && part%partsInFile == partsInFile-1 {
		_ = file.Close() // nothing in it is needed any more
		file.File = nil
	}
}

// Close frees the files and the memory.
func (s *Spill) Close() {
	for part := range Parts {
		s.Release(part)
	}
}
