// Package guard turns a panic into an error. Unguarded, one on any goroutine
// would end the process with status 2, which here means wrong usage, and nobody
// would be told.
package guard

import (
	"fmt"
	"runtime/debug"
)

// Call returns work's error, or its panic with the stack.
func Call(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// Go starts work, guarded, in a group such as an errgroup.
func Go(group interface{ Go(func() error) }, work func() error) {
	group.Go(func() error { return Call(work) })
}
