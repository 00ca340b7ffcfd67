package records

import (
	"fmt"
	"os"
	"slices"
)

// chunkSize is how much of one part a Spill gathers before it writes.
const chunkSize = 32 << 10

// Spill gathers bytes by part, in a temporary file once they outgrow memory.
// One goroutine adds; when it has finished, any number may read.
type Spill struct {
	dir    string
	file   *os.File
	size   int64
	err    error
	tails  [Parts][]byte
	chunks [Parts][]chunk
}

type chunk struct {
	offset int64
	size   int
}

// NewSpill returns a Spill whose file, if it needs one, is made in dir.
func NewSpill(dir string) *Spill { return &Spill{dir: dir} }

// Add appends data to a part. A failure is kept for Err.
func (s *Spill) Add(part int, data []byte) {
	tail := &s.tails[part]
	if len(*tail)+len(data) > chunkSize {
		if s.err == nil {
			s.err = s.write(part)
		}
		*tail = (*tail)[:0]
	}
	*tail = append(*tail, data...)
}

func (s *Spill) write(part int) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "reconcile-spill-"); err != nil {
			return err
		}
		// With no name, the file goes when the process does, however that ends.
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	size, err := s.file.Write(s.tails[part])
	s.chunks[part] = append(s.chunks[part], chunk{s.size, size})
	s.size += int64(size)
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
	for _, c := range s.chunks[part] {
		data = slices.Grow(data, c.size)[:len(data)+c.size]
		if _, err := s.file.ReadAt(data[len(data)-c.size:], c.offset); err != nil {
			return nil, fmt.Errorf("reading a temporary file: %w", err)
		}
	}
	return append(data, s.tails[part]...), s.Err()
}

// Close frees the file and the memory.
func (s *Spill) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed any more
	}
	*s = Spill{}
}
