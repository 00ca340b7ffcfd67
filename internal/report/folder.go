package report

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"
)

// folder replaces a set of files, each atomically, keeping what it replaces.
// Drafts have fixed names, so those of a killed run are reused and never pile up.
type folder struct {
	dir    string
	drafts []draft
}

type draft struct {
	name string
	sum  xxh3.Uint128
}

func openFolder(dir string) (*folder, error) { return &folder{dir: dir}, os.MkdirAll(dir, 0o750) }

func (f *folder) draftPath(name string) string { return filepath.Join(f.dir, "."+name+".tmp") }

func (f *folder) draft(name string, write func(io.Writer) error) error {
	file, err := os.OpenFile(f.draftPath(name), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o640)
	if err != nil {
		return err
	}
	hash := xxh3.New()
	if err = write(io.MultiWriter(file, hash)); err == nil {
		err = file.Sync()
	}
	f.drafts = append(f.drafts, draft{name, hash.Sum128()})
	return errors.Join(err, file.Close())
}

// publish puts in place each draft that differs from its file.
func (f *folder) publish() error {
	for _, d := range f.drafts {
		path := filepath.Join(f.dir, d.name)
		sum, err := sumOf(path)
		if err == nil && sum == d.sum {
			continue
		}
		if err == nil {
			err = os.Rename(path, f.nextVersion(d.name))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.Rename(f.draftPath(d.name), path); err != nil {
			return err
		}
	}
	return errors.Join(syncDir(f.dir), syncDir(filepath.Dir(f.dir)))
}

// nextVersion returns the first free path of the form actions.1.csv.
func (f *folder) nextVersion(name string) string {
	stem, extension, _ := strings.Cut(name, ".")
	for version := 1; ; version++ {
		path := filepath.Join(f.dir, fmt.Sprintf("%s.%d.%s", stem, version, extension))
		if _, err := os.Lstat(path); err != nil {
			return path
		}
	}
}

func (f *folder) discardDrafts() {
	for _, d := range f.drafts {
		_ = os.Remove(f.draftPath(d.name)) // it is gone if it was published
	}
}

func sumOf(path string) (xxh3.Uint128, error) {
	file, err := os.Open(path)
	if err != nil {
		return xxh3.Uint128{}, err
	}
	defer file.Close()
	hash := xxh3.New()
	_, err = io.Copy(hash, file)
	return hash.Sum128(), err
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
