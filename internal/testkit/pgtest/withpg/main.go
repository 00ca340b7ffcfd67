// Command withpg runs a command, usually `go test`, with TEST_DATABASE_URL
// naming one throwaway PostgreSQL server, unless it is set already. Afterwards
// it says which tests could not run for want of a program.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"reconcile/internal/testkit/pgtest"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withpg:", err)
		os.Exit(1)
	}
}

func run(command []string) error {
	if len(command) == 0 {
		return errors.New("usage: withpg COMMAND [ARGUMENT...]")
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr

	if _, missing := pgtest.FindPgBouncer(); missing != nil {
		defer reportSkipped("the tests behind a pooler", missing)
	}
	if os.Getenv(pgtest.URLVariable) != "" {
		if _, missing := pgtest.FindPostgreSQL(); missing != nil {
			defer reportSkipped("the tests that crash or replicate a server", missing)
		}
		return cmd.Run()
	}
	server, err := pgtest.Launch()
	if _, missing := errors.AsType[*pgtest.MissingError](err); missing {
		defer reportSkipped("every test that needs a database", err)
		return cmd.Run()
	}
	if err != nil {
		return err
	}
	cmd.Env = append(os.Environ(), pgtest.URLVariable+"="+server.URL())
	return errors.Join(cmd.Run(), server.Close())
}

func reportSkipped(what string, why error) {
	fmt.Fprintf(os.Stderr, "\nSKIPPED %s.\n%v.\n", what, why)
}
