package report

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// contents are the texts of a folder's files, by name.
type contents map[string]string

var errDiskFull = errors.New("the disk is full")

// draftAll drafts files in order of name. The text "!" fails halfway.
func draftAll(t *testing.T, dir string, files contents) (*folder, error) {
	t.Helper()
	f, err := openFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		err = errors.Join(err, f.draft(name, func(w io.Writer) error {
			if _, err := io.WriteString(w, files[name]); err != nil || files[name] != "!" {
				return err
			}
			return errDiskFull
		}))
	}
	return f, err
}

func publishAll(t *testing.T, dir string, files contents) {
	t.Helper()
	f, err := draftAll(t, dir, files)
	if err = errors.Join(err, f.publish()); err != nil {
		t.Fatal(err)
	}
	f.discardDrafts()
}

func expectFolder(t *testing.T, dir string, want contents) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	got := contents{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		got[entry.Name()] = string(text)
	}
	if !maps.Equal(got, want) {
		t.Errorf("the folder has %v, want %v", got, want)
	}
}

func TestEarlierVersionsAreKept(t *testing.T) {
	for _, test := range []struct {
		name string
		runs []contents
		want contents
	}{
		{"the same again", []contents{{"a.csv": "x"}, {"a.csv": "x"}}, contents{"a.csv": "x"}},
		{"only what changed", []contents{{"a.csv": "x", "s.json": "1"}, {"a.csv": "x", "s.json": "2"}},
			contents{"a.csv": "x", "s.json": "2", "s.1.json": "1"}},
		{"oldest first", []contents{{"a.csv": "x"}, {"a.csv": "y"}, {"a.csv": "x"}},
			contents{"a.csv": "x", "a.1.csv": "x", "a.2.csv": "y"}},
		{"emptied", []contents{{"a.csv": "x"}, {"a.csv": ""}}, contents{"a.csv": "", "a.1.csv": "x"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			for _, files := range test.runs {
				publishAll(t, dir, files)
			}
			expectFolder(t, dir, test.want)
		})
	}
}

func TestAFailedDraftChangesNothing(t *testing.T) {
	dir, before := t.TempDir(), contents{"a.csv": "x", "s.json": "1"}
	publishAll(t, dir, before)
	f, err := draftAll(t, dir, contents{"a.csv": "y", "s.json": "!"})
	if !errors.Is(err, errDiskFull) {
		t.Fatalf("got %v, want %v", err, errDiskFull)
	}
	f.discardDrafts()
	expectFolder(t, dir, before)
}

func TestDraftsOfKilledRunsDoNotPileUp(t *testing.T) {
	dir := t.TempDir()
	for range 3 {
		if _, err := draftAll(t, dir, contents{"a.csv": "a longer text, never published"}); err != nil {
			t.Fatal(err)
		}
	}
	publishAll(t, dir, contents{"a.csv": "x"})
	expectFolder(t, dir, contents{"a.csv": "x"})
}

func TestReportsAreClosedToOthers(t *testing.T) {
	root := filepath.Join(t.TempDir(), "reports")
	dir := filepath.Join(root, "2026-03-05")
	publishAll(t, dir, contents{"a.csv": "x"})
	for _, path := range []string{root, dir, filepath.Join(dir, "a.csv")} {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if info.Mode().Perm()&0o027 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}
