// Bench times the built command as a whole process on generated days, checks
// its actions against the truth, and prints a Markdown table.
//
//	go run ./internal/testkit/bench                          everything, at full size
//	go run ./internal/testkit/bench -only day,mapped -runs 5
//	go run ./internal/testkit/bench -scale 0.01              a quick try
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// bench is one sitting.
type bench struct {
	ctx      context.Context
	out      io.Writer
	binary   string
	duckdb   string
	postgres string // a URL, or empty to start a server
	dir      string
	scale    float64
	runs     int

	plainDay *result // what most rows are compared with
}

type scenario struct {
	name string
	run  func(*bench) error
}

var scenarios = []scenario{
	{"day", (*bench).day},
	{"postgres", (*bench).dayOnPostgres},
	{"mapped", (*bench).mappedDay},
	{"huge", (*bench).hugeDay},
	{"month", (*bench).month},
	{"wrong", (*bench).wrongFiles},
	{"small", (*bench).smallDay},
	{"live", (*bench).liveLedger},
	{"commands", (*bench).commands},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	b := &bench{ctx: ctx, out: out}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	only := flags.String("only", strings.Join(names, ","), "the scenarios to run")
	parent := flags.String("dir", "", "where to write files and stores; full size needs 20 GB (default the temporary folder)")
	flags.StringVar(&b.binary, "bin", "bin/reconcile", "the command to time")
	flags.StringVar(&b.duckdb, "duckdb", cmp.Or(os.Getenv("DUCKDB"), "duckdb"), "the DuckDB shell to compare with; $DUCKDB sets it too")
	flags.StringVar(&b.postgres, "postgres", "", "the `URL` of a server on which databases may be created (default a throwaway one)")
	flags.Float64Var(&b.scale, "scale", 1, "multiplies the payments of the large days")
	flags.IntVar(&b.runs, "runs", 3, "how often to repeat what takes seconds; the median run is shown")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 || b.scale <= 0 || b.runs < 1 {
		return errors.New("there are no arguments, and -scale and -runs must be above zero")
	}
	picked := strings.Split(*only, ",")
	for _, name := range picked {
		if !slices.Contains(names, name) {
			return fmt.Errorf("-only: %q is not one of %s", name, strings.Join(names, ", "))
		}
	}
	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp(*parent, "reconcile-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()

	b.printHeader()
	for _, s := range scenarios {
		if slices.Contains(picked, s.name) && ctx.Err() == nil {
			if failure := s.run(b); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", s.name, failure))
			}
		}
	}
	return errors.Join(err, ctx.Err())
}

// scaled returns the payments of a large day.
func (b *bench) scaled(payments int) int {
	return max(int(float64(payments)*b.scale), smallDayPayments)
}
