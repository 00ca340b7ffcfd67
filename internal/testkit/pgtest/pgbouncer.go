package pgtest

import (
	"fmt"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Round robin makes a client's next transaction land on another backend, which
// is what shows up a reliance on session state.
const poolerConfig = `[databases]
* = host=%s port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = plain
auth_file = users
pool_mode = transaction
server_round_robin = 1
max_client_conn = 500
pidfile = pid
logfile = log
`

// FindPgBouncer returns the pooler's path, or a [*MissingError].
func FindPgBouncer() (string, error) {
	program, found := findProgram("pgbouncer", "/usr/sbin")
	if !found {
		return "", &MissingError{"PgBouncer", "run `apt-get install pgbouncer` or `brew install pgbouncer`"}
	}
	return program, nil
}

// PgBouncer puts a pooler in transaction mode in front of a database until the
// test ends, and returns the URL that goes through it.
func PgBouncer(t testing.TB, databaseURL string) string {
	t.Helper()
	program, err := FindPgBouncer()
	must(t, err)
	target, err := pgconn.ParseConfig(databaseURL)
	must(t, err)
	folder, err := newScratch("pid")
	must(t, err)
	t.Cleanup(func() { must(t, folder.close()) })

	password := target.Password
	if password == "" {
		password = "unused" // the server asks for none, but the pooler does
	}
	must(t, folder.write("users", fmt.Sprintf("%q %q\n", target.User, password)))
	pooled := url.URL{
		Scheme: "postgres", User: url.UserPassword(target.User, password),
		Path: "/" + target.Database, RawQuery: "sslmode=disable",
	}
	must(t, onFreePort(func(port string) error {
		pooled.Host = "127.0.0.1:" + port
		if err := folder.write("config", fmt.Sprintf(poolerConfig, target.Host, target.Port, port)); err != nil {
			return err
		}
		if err := folder.run(program, "--daemon", "--quiet", "config"); err != nil {
			return err
		}
		return awaitListener(pooled.Host)
	}))
	return pooled.String()
}

func awaitListener(address string) (err error) {
	for range 500 {
		var conn net.Conn
		if conn, err = net.Dial("tcp", address); err == nil {
			return conn.Close()
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}
