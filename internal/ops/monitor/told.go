package monitor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"reconcile/reconcile"
)

// matter is one thing to tell of, once for each date.
type matter struct {
	kind matterKind
	what string
}

type matterKind string

const (
	trouble matterKind = "trouble" // a failure or a gap, whose passing is news too
	work    matterKind = "work"    // for a person
)

func (m matter) name(date reconcile.Date) string {
	return fmt.Sprintf("%s.%016x.%s", date, xxh3.HashString(m.what), m.kind)
}

// told remembers the matters that a job has told of, as empty files. They are not
// in the store, because the store's being down is one of the things to tell.
type told struct {
	dir     string
	names   []string
	unsaved []string // for when the folder cannot be written
}

func newTold(root string, rails []string) *told {
	job := strings.Join(slices.Sorted(slices.Values(rails)), " ")
	return &told{dir: filepath.Join(root, fmt.Sprintf("%016x", xxh3.HashString(job)))}
}

// load reads the folder afresh, since a replica or a person's run may have told since.
func (t *told) load() {
	entries, _ := os.ReadDir(t.dir) // at worst, something is told twice
	t.names = slices.Clone(t.unsaved)
	for _, entry := range entries {
		t.names = append(t.names, entry.Name())
	}
}

func isTrouble(name string) bool { return strings.HasSuffix(name, string(trouble)) }

func (t *told) hasTrouble() bool { return slices.ContainsFunc(t.names, isTrouble) }

func (t *told) hasAll(date reconcile.Date, matters []matter) bool {
	return !slices.ContainsFunc(matters, func(m matter) bool { return !slices.Contains(t.names, m.name(date)) })
}

// record adds the matters, and forgets earlier dates and trouble that has passed.
func (t *told) record(date reconcile.Date, matters []matter, recovered bool) (err error) {
	stale := func(name string) bool { return name < date.String() || recovered && isTrouble(name) }
	t.unsaved = slices.DeleteFunc(t.unsaved, stale)
	for _, name := range t.names {
		if stale(name) {
			if failed := os.Remove(filepath.Join(t.dir, name)); !errors.Is(failed, fs.ErrNotExist) && failed != nil {
				err = failed
			}
		}
	}
	for _, m := range matters {
		failed := os.MkdirAll(t.dir, 0o750)
		if failed == nil {
			failed = os.WriteFile(filepath.Join(t.dir, m.name(date)), nil, 0o640)
		}
		if failed != nil {
			t.unsaved, err = append(t.unsaved, m.name(date)), failed
		}
	}
	return err
}
