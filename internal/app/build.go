package app

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/zeebo/xxh3"
)

// buildID tells this program from any other. The linker puts a hash of all its
// inputs near the start of the file, so the rest need not be read.
func buildID() string {
	const head = 64 << 10
	hash := xxh3.New()
	path, err := os.Executable()
	if err != nil {
		return unknownBuild()
	}
	file, err := os.Open(path)
	if err != nil {
		return unknownBuild()
	}
	defer file.Close()
	if _, err := io.CopyN(hash, file, head); err != nil {
		return unknownBuild()
	}
	return fmt.Sprintf("%x", hash.Sum64())
}

// unknownBuild equals no other, so that everything open is decided again.
func unknownBuild() string { return time.Now().String() }
