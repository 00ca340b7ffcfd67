// Command reconcile matches a day's payments with its settlement files and
// writes a reversal or a completion for every debit left uncertain.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	_ "time/tzdata" // business dates must not depend on the host's zone files

	"reconcile/internal/report/listing"
)

// Exit statuses are a contract with cron and scripts.
const (
	exitFailed = 1
	exitUsage  = 2
	exitGap    = 3
	exitBusy   = 4
	exitReview = 5
)

// exitError is an error that ends the process with a given status.
type exitError struct {
	status int
	error
}

func (e exitError) Unwrap() error { return e.error }

// errLogged stands in for an error that is in the log, where a plain line would break the format.
var errLogged = errors.New("see the log")

func usageErrorf(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

// heapFloor is never touched, so it takes no memory, but the collector counts it.
// Without it a run's small heap is collected so often that parsing slows.
var heapFloor = make([]byte, 64<<20)

func main() {
	defer runtime.KeepAlive(heapFloor)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newRootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		if !errors.Is(err, errLogged) {
			fmt.Fprintln(os.Stderr, "reconcile:", listing.Printable(err.Error()))
		}
		os.Exit(exitStatus(err))
	}
}

func exitStatus(err error) int {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.status
	}
	return exitUsage // a command's own errors all have a status, so this one is cobra's
}
