package survival

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/world"
)

// expectGap demands that a run named the file as unfinished, and decided nothing.
func (s *site) expectGap(result clitest.Result, path string) {
	s.t.Helper()
	if said := result.Output(); result.Exit != 3 || !strings.Contains(said, filepath.Base(path)) {
		s.t.Fatalf("exit %d, want 3 and the name of %s\n%s", result.Exit, filepath.Base(path), said)
	}
	if actions := s.Actions(); len(actions) > 0 {
		s.t.Fatalf("%d actions rest on an unfinished %s", len(actions), filepath.Base(path))
	}
}

// Each file in turn is cut between two rows, where nothing in it shows that more is to come.
func TestAFileThatIsStillBeingWritten(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file is open for writing")
	}
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		w := world.World{Seed: 1, PerDay: 1000, Days: 1, Faults: 0.03}
		s := newSite(t, kind, w)
		paths := w.Files(s.Dir, 0)
		var finish []func() error
		for _, path := range paths {
			content, err := os.ReadFile(path)
			must(t, err)
			half := bytes.LastIndexByte(content[:len(content)/2], '\n') + 1
			file, err := os.Create(path)
			must(t, err)
			_, err = file.Write(content[:half])
			must(t, err)
			finish = append(finish, func() error {
				_, err := file.Write(content[half:])
				return errors.Join(err, file.Close())
			})
		}
		for i, path := range paths {
			s.expectGap(s.Run(s.night(0)...), path)
			must(t, finish[i]())
		}
		s.runNights(0, 0)
		s.expectTruth()
		expectSame(t, s.decisions(), undisturbed(t, w, 0).decisions())
	})
}

func TestAFileThatChangesWhileItIsRead(t *testing.T) {
	w := world.World{Seed: 1, PerDay: 20_000, Days: 1, Faults: 0.01}
	for name, rewrite := range map[string]func(path string, content []byte) error{
		"in place": func(path string, content []byte) error { return os.WriteFile(path, content, 0o600) },
		"by renaming": func(path string, content []byte) error {
			return errors.Join(os.WriteFile(path+".part", content, 0o600), os.Rename(path+".part", path))
		},
	} {
		t.Run(name, func(t *testing.T) {
			clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
				// A run may slip in between two changes, and must then have read a whole file.
				for range 20 {
					s := newSite(t, kind, w)
					path := w.Files(s.Dir, 0)[3]
					result := s.runWhileRewriting(path, rewrite)
					if result.Exit == 0 {
						s.expectTruth()
						continue
					}
					s.expectGap(result, path)
					s.runNights(0, 0)
					s.expectTruth()
					return
				}
				t.Error("no run noticed that the file changed")
			})
		})
	}
}

func (s *site) runWhileRewriting(path string, rewrite func(string, []byte) error) clitest.Result {
	content, err := os.ReadFile(path)
	must(s.t, err)
	ctx, stop := context.WithCancel(s.t.Context())
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for ctx.Err() == nil && err == nil {
			err = rewrite(path, content)
		}
		return err
	})
	result := s.Run(s.night(0)...)
	stop()
	must(s.t, writer.Wait())
	return result
}
