package pgtest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
)

// janitorScript waits for its input to close, which also happens when the tests
// panic or are killed. It then stops the server and deletes the folder.
const janitorScript = `
cat >/dev/null
if pid=$(head -n 1 "$1/$2") && kill -QUIT "$pid"; then
	tries=0
	while [ -e "$1/$2" ] && [ $((tries += 1)) -le 200 ] && kill -0 "$pid"; do sleep 0.02; done
fi
rm -rf "$1"`

// inUse keeps folders reachable, or the collector would close their lifelines.
var inUse sync.Map

// scratch is one server's temporary folder, and the user that it runs as.
type scratch struct {
	dir      string
	owner    owner
	janitor  *exec.Cmd
	lifeline io.Closer
}

// newScratch makes a folder for a server that keeps its process id in pidFile.
func newScratch(pidFile string) (*scratch, error) {
	owner, err := serverOwner()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pgtest")
	if err != nil {
		return nil, err
	}
	s := &scratch{dir: dir, owner: owner}
	s.janitor = s.command("sh", "-c", janitorScript, "janitor", dir, pidFile)
	s.lifeline, err = s.janitor.StdinPipe()
	if err = errors.Join(err, owner.take(dir)); err == nil {
		err = s.janitor.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	inUse.Store(s, true)
	return s, nil
}

func (s *scratch) close() error {
	inUse.Delete(s)
	return errors.Join(s.lifeline.Close(), s.janitor.Wait())
}

func (s *scratch) path(name string) string { return filepath.Join(s.dir, name) }

func (s *scratch) write(name, content string) error {
	return errors.Join(os.WriteFile(s.path(name), []byte(content), 0o600), s.owner.take(s.path(name)))
}

func (s *scratch) command(program string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(program, arguments...)
	cmd.Dir, cmd.SysProcAttr = s.dir, s.owner.attributes()
	return cmd
}

// run waits for a program. Its error holds what the program and the server said.
func (s *scratch) run(program string, arguments ...string) error {
	output, err := s.command(program, arguments...).CombinedOutput()
	if err != nil {
		log, _ := os.ReadFile(s.path("log")) // there is none before the first start
		return fmt.Errorf("%s: %w\n%s%s", filepath.Base(program), err, output, log)
	}
	return nil
}

// onFreePort calls start with an unused loopback port. It tries again with
// another, since someone else may take the port first.
func onFreePort(start func(port string) error) (err error) {
	for range 3 {
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
		port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
		if err = errors.Join(listener.Close(), start(port)); err == nil {
			break
		}
	}
	return err
}

// findProgram looks on the PATH, then in the folders that match the patterns.
func findProgram(name string, patterns ...string) (path string, found bool) {
	path, err := exec.LookPath(name)
	for _, pattern := range patterns {
		if matches, _ := filepath.Glob(filepath.Join(pattern, name)); err != nil && len(matches) > 0 {
			path, err = matches[len(matches)-1], nil
		}
	}
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	return path, err == nil
}
