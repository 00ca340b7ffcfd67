package checkup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// absence is what it means that a folder is not there.
type absence bool

const (
	mayBeMade absence = true // by the run
	mustExist absence = false
)

func (c *checkup) reports() Result { return folder("reports", c.Reports, mayBeMade) }

func (c *checkup) tempDir() Result {
	return folder("temp_dir", cmp.Or(c.Settings.TempDir, os.TempDir()), mustExist)
}

// folder asks the system whether a setting's folder can be written, without writing there.
func folder(setting, path string, absent absence) Result {
	nearest := path
	info, err := os.Stat(nearest)
	for absent == mayBeMade && errors.Is(err, fs.ErrNotExist) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	switch {
	case err != nil:
		err = errors.Unwrap(err)
	case !info.IsDir():
		err = unix.ENOTDIR
	default:
		err = unix.Access(nearest, unix.W_OK|unix.X_OK)
	}
	if err != nil {
		return failed(setting, fmt.Errorf("%s: %w", nearest, err), "Make it a folder that this user may write to, or change "+setting+".")
	}
	if nearest != path {
		return passed(setting, path+" will be made by the first run")
	}
	return passed(setting, path+" can be written")
}
