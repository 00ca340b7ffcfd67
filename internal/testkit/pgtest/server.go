package pgtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
)

// Server is a throwaway PostgreSQL server that listens on loopback only.
type Server struct {
	*scratch
	binaries string
	password string
	port     string
	fsync    bool
}

const serverOptions = "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=300"

// Launch starts a server outside any test. It lasts until [Server.Close] or
// the end of the process. For speed it gives up safety against a power cut;
// commits still survive [Server.Crash].
func Launch() (*Server, error) { return launchEmpty(false) }

// LaunchDurable is [Launch] with PostgreSQL's own settings for durability.
func LaunchDurable() (*Server, error) { return launchEmpty(true) }

func launchEmpty(fsync bool) (*Server, error) {
	password := rand.Text()
	return launch(password, func(s *Server) error {
		s.fsync = fsync
		if err := s.write("password", password); err != nil {
			return err
		}
		return s.tool("initdb", "--username=postgres", "--pwfile=password", "--auth=scram-sha-256",
			"--encoding=UTF8", "--locale=C", "--no-sync")
	})
}

// FindPostgreSQL returns the folder of the server's binaries, or a [*MissingError].
func FindPostgreSQL() (string, error) {
	initdb, found := findProgram("initdb", "/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin",
		"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin")
	if !found {
		return "", &MissingError{"PostgreSQL", "run `apt-get install postgresql` or `brew install postgresql`; " +
			"for most tests, " + URLVariable + " may name a running server instead"}
	}
	return filepath.Dir(initdb), nil
}

func launch(password string, fill func(*Server) error) (*Server, error) {
	binaries, err := FindPostgreSQL()
	if err != nil {
		return nil, err
	}
	folder, err := newScratch("data/postmaster.pid")
	if err != nil {
		return nil, err
	}
	s := &Server{scratch: folder, binaries: binaries, password: password}
	if err = fill(s); err == nil {
		err = onFreePort(func(port string) error {
			s.port = port
			return s.start()
		})
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// NewServer starts a server that the test has to itself, to stop, crash or
// replicate. It needs the binaries even where TEST_DATABASE_URL is set.
func NewServer(t testing.TB) *Server {
	t.Helper()
	s, err := Launch()
	return closeAfter(t, s, err)
}

// Replica starts a streaming hot standby of the server.
func (s *Server) Replica(t testing.TB) *Server {
	t.Helper()
	replica, err := launch(s.password, func(r *Server) error {
		return r.tool("pg_basebackup", "--dbname="+s.URL(), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	})
	return closeAfter(t, replica, err)
}

func closeAfter(t testing.TB, s *Server, err error) *Server {
	t.Helper()
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// URL returns the server's empty default database, as its superuser.
func (s *Server) URL() string {
	return "postgres://postgres:" + s.password + "@127.0.0.1:" + s.port + "/postgres?sslmode=disable"
}

// Stop shuts the server down cleanly, ending its sessions.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	must(t, s.tool("pg_ctl", "stop", "--mode=fast"))
}

// Crash ends the server without a checkpoint, so its next start is a recovery.
func (s *Server) Crash(t testing.TB) {
	t.Helper()
	must(t, s.tool("pg_ctl", "stop", "--mode=immediate"))
}

// Start brings a stopped or crashed server back at the same URL.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	must(t, s.start())
}

// Close stops the server and deletes its data.
func (s *Server) Close() error { return s.close() }

func (s *Server) start() error {
	return s.tool("pg_ctl", "start", "--wait", "--log=log", fmt.Sprintf("--options=%s -c fsync=%t -p %s", serverOptions, s.fsync, s.port))
}

func (s *Server) tool(name string, arguments ...string) error {
	return s.run(filepath.Join(s.binaries, name), append(arguments, "--pgdata="+s.path("data"))...)
}
