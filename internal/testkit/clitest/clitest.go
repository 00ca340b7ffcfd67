// Package clitest drives the built command from outside, as its users do.
//
//	clitest.EachStore(t, func(t *testing.T, store clitest.Store) {
//		p := clitest.New(t, store, clitest.Config("settles_within_days: 0"))
//		p.Day(1).Pay("A", "failed", "500.00").Line("upi/bank", "L1", "A", "debit", "500.00")
//		p.Night(1)
//		actions := p.Actions()
//	})
package clitest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reconcile/internal/testkit/pgtest"
)

// Store is where a project keeps what its runs remember.
type Store string

// The kinds of store.
const (
	SQLite   Store = "sqlite"
	Postgres Store = "postgres"
)

// EachStore runs a test once for each kind of store, as parallel subtests.
func EachStore(t *testing.T, test func(*testing.T, Store)) {
	t.Helper()
	for _, store := range []Store{SQLite, Postgres} {
		t.Run(string(store), func(t *testing.T) {
			t.Parallel()
			test(t, store)
		})
	}
}

// Project is a folder with a config, in which commands run.
type Project struct {
	Dir string
	// Store is the config's `store` setting: a file's name or a URL. The config
	// takes it from the environment, so a test may change it between commands.
	Store string
	// Env is added to each command's environment, as NAME=value.
	Env []string

	t       testing.TB
	config  string
	sources []string // of config, once they have been asked for
}

// New makes a project on an empty store. The config has no `store` setting.
func New(t testing.TB, store Store, config string) *Project {
	t.Helper()
	p := &Project{t: t, Dir: t.TempDir(), Store: "reconcile.db"}
	if store == Postgres {
		p.Store = pgtest.URL(t)
	}
	p.Configure(config)
	return p
}

// Configure replaces reconcile.yaml.
func (p *Project) Configure(config string) {
	p.t.Helper()
	p.config, p.sources = config, nil
	p.Write("reconcile.yaml", "store: ${RECONCILE_TEST_STORE}\n"+config)
}

// Path returns the absolute path of a file in the project.
func (p *Project) Path(name string) string { return filepath.Join(p.Dir, name) }

// Write replaces a file, making its folder if need be.
func (p *Project) Write(name, content string) {
	p.t.Helper()
	must(p.t, os.MkdirAll(filepath.Dir(p.Path(name)), 0o750))
	must(p.t, os.WriteFile(p.Path(name), []byte(content), 0o600))
}

// Read returns a file's content.
func (p *Project) Read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(p.Path(name))
	must(p.t, err)
	return string(content)
}

// Exists says whether a file or folder is there.
func (p *Project) Exists(name string) bool {
	_, err := os.Stat(p.Path(name))
	return err == nil
}

// Remove deletes a file, which must be there.
func (p *Project) Remove(name string) {
	p.t.Helper()
	must(p.t, os.Remove(p.Path(name)))
}

// Command returns the command unstarted. It is killed if it outlives the test.
func (p *Project) Command(args ...string) *exec.Cmd {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), Binary(p.t), args...)
	cmd.Dir = p.Dir
	cmd.Env = append(append(cmd.Environ(), "RECONCILE_TEST_STORE="+p.Store), p.Env...)
	return cmd
}

// Result is how a command ended. Exit is -1 if a signal ended it.
type Result struct {
	Exit           int
	Stdout, Stderr string
}

// Output is all that the command printed.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// Start starts a command, and returns the means to wait for it.
func (p *Project) Start(cmd *exec.Cmd) (wait func() Result) {
	p.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	must(p.t, cmd.Start())
	return func() Result {
		p.t.Helper()
		err := cmd.Wait()
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			must(p.t, err)
		}
		return Result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

// Run runs the command to its end, whatever its exit status.
func (p *Project) Run(args ...string) Result {
	p.t.Helper()
	return p.Start(p.Command(args...))()
}

// Expect runs the command, and ends the test unless it has this exit status.
func (p *Project) Expect(exit int, args ...string) Result {
	p.t.Helper()
	result := p.Run(args...)
	if result.Exit != exit {
		p.t.Fatalf("reconcile %s: exit %d, want %d\n%s", strings.Join(args, " "), result.Exit, exit, result.Output())
	}
	return result
}

// OK runs a command that must succeed, and returns its standard output.
func (p *Project) OK(args ...string) string {
	p.t.Helper()
	return p.Expect(0, args...).Stdout
}

// Night runs the main job for a day, which must succeed.
func (p *Project) Night(day int, args ...string) string {
	p.t.Helper()
	return p.OK(append([]string{"--date", Date(day)}, args...)...)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
