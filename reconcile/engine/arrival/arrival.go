// Package arrival reads files that someone else delivers, and that may change
// at any moment.
package arrival

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// ErrChanging means that a file is not finished.
var ErrChanging = errors.New("it is still being written, or changed while it was read")

const writerPatience = 200 * time.Millisecond

// Stamp returns text that changes whenever the file does, and the file's size.
// It includes the time of the last change of any kind, which, unlike the
// modification time, no copying tool can preserve.
func Stamp(path string) (stamp string, size int64, err error) {
	var s unix.Stat_t
	if err := unix.Stat(path, &s); err != nil {
		return "", 0, err
	}
	if s.Mode&unix.S_IFMT != unix.S_IFREG {
		return "", 0, errors.New("it is not a regular file")
	}
	return fmt.Sprintf("%d:%d:%d", s.Size, s.Mtim.Nano(), s.Ctim.Nano()), s.Size, nil
}

// File hashes what is read from it.
type File struct {
	Size  int64
	ctx   context.Context
	file  *os.File
	stamp string
	hash  hash.Hash
	done  *atomic.Int64
	err   error
}

// Open opens a finished file. Each byte read is added to done.
func Open(ctx context.Context, path string, done *atomic.Int64) (*File, error) {
	stamp, size, err := Stamp(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	// A process that the writer has just started holds its files for a moment longer.
	for deadline := time.Now().Add(writerPatience); hasWriter(file); time.Sleep(writerPatience / 10) {
		if time.Now().After(deadline) {
			return nil, errors.Join(ErrChanging, file.Close())
		}
	}
	return &File{Size: size, ctx: ctx, file: file, stamp: stamp, hash: sha256.New(), done: done}, nil
}

func (f *File) Read(buffer []byte) (int, error) {
	if f.err = f.ctx.Err(); f.err != nil {
		return 0, f.err
	}
	size, err := f.file.Read(buffer)
	f.hash.Write(buffer[:size])
	f.done.Add(int64(size))
	return size, err
}

// ReadAt reads without hashing.
func (f *File) ReadAt(buffer []byte, offset int64) (int, error) { return f.file.ReadAt(buffer, offset) }

// Finish hashes what has not been read, closes the file, and makes sure that it
// stayed the same throughout.
func (f *File) Finish() (stamp, sum string, err error) {
	_, err = io.Copy(io.Discard, f)
	if err = errors.Join(err, f.file.Close()); err != nil {
		return "", "", err
	}
	if now, _, err := Stamp(f.file.Name()); err != nil || now != f.stamp {
		return "", "", ErrChanging
	}
	return f.stamp, hex.EncodeToString(f.hash.Sum(nil)), nil
}
