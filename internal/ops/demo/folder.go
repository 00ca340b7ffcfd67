package demo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	defaultFolder = "reconcile-demo"
	folderMode    = 0o750
)

// ErrFolder means that the folder that was named cannot be used.
var ErrFolder = errors.New("the demo overwrites nothing, so name a new or empty folder, or none")

// claimFolder returns a folder that holds nothing: the one named, or else the
// first free one of reconcile-demo, reconcile-demo-2 and so on.
func claimFolder(named string) (string, error) {
	if named != "" {
		return named, claimNamed(named)
	}
	for folder, number := defaultFolder, 2; ; folder, number = fmt.Sprintf("%s-%d", defaultFolder, number), number+1 {
		if err := os.Mkdir(folder, folderMode); !errors.Is(err, fs.ErrExist) {
			return folder, err
		}
	}
}

func claimNamed(folder string) error {
	switch entries, err := os.ReadDir(folder); {
	case errors.Is(err, fs.ErrNotExist):
		return os.MkdirAll(folder, folderMode)
	case err != nil:
		return fmt.Errorf("%w: %w", ErrFolder, err)
	case len(entries) > 0:
		return fmt.Errorf("%w: %s is not empty", ErrFolder, folder)
	}
	return nil
}

// writeNew fails rather than replace a file.
func writeNew(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), folderMode); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
