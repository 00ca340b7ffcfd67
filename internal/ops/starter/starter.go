// Package starter writes a first config.
package starter

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reconcile/sources"
)

//go:embed reconcile.yaml
var template string

// Write creates the file. If anything has its name already, even a broken link,
// the error is [io/fs.ErrExist].
func Write(path string, zone *time.Location) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	_, err = strings.NewReplacer("{timezone}", zone.String(), "{formats}", strings.Join(sources.Formats(), ", ")).WriteString(file, template)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path)) // half a config would bar the next try
	}
	return nil
}
