package records

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"
)

// A frame is a size, a checksum and that many bytes. The checksum is seeded
// with where the frame belongs, so bytes that are whole but misplaced fail too.
const frameHead = 4 + 8

// Seal appends payload to data as a frame that belongs at place.
func Seal(data, payload []byte, place int64) []byte {
	data = binary.LittleEndian.AppendUint32(data, uint32(len(payload)))
	data = binary.LittleEndian.AppendUint64(data, xxh3.HashSeed(payload, uint64(place)))
	return append(data, payload...)
}

// Unseal returns the payload of a frame, or ErrDamaged.
func Unseal(frame []byte, place int64) ([]byte, error) {
	if len(frame) < frameHead {
		return nil, ErrDamaged
	}
	payload := frame[frameHead:]
	if binary.LittleEndian.Uint32(frame) != uint32(len(payload)) ||
		binary.LittleEndian.Uint64(frame[4:]) != xxh3.HashSeed(payload, uint64(place)) {
		return nil, ErrDamaged
	}
	return payload, nil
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
