package records

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"
)

// A frame is some bytes and their checksum. The checksum is seeded with where
// the frame belongs, so bytes that are whole but misplaced fail too.
const checksumSize = 8

// Seal makes a frame, which belongs at place, of data from start on.
func Seal(data []byte, start int, place int64) []byte {
	return binary.LittleEndian.AppendUint64(data, xxh3.HashSeed(data[start:], uint64(place)))
}

// Unseal returns the bytes of a frame, or ErrDamaged.
func Unseal(frame []byte, place int64) ([]byte, error) {
	end := len(frame) - checksumSize
	if end < 0 || binary.LittleEndian.Uint64(frame[end:]) != xxh3.HashSeed(frame[:end], uint64(place)) {
		return nil, ErrDamaged
	}
	return frame[:end], nil
}

// unpack returns the text of a sealed, compressed page.
func unpack(frame []byte, place int64) (string, error) {
	packed, err := Unseal(frame, place)
	if err != nil {
		return "", err
	}
	page, err := s2.Decode(nil, packed)
	if err != nil {
		return "", ErrDamaged
	}
	return string(page), nil
}
