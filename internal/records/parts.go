package records

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"reconcile/internal/guard"
)

// maxWorkers bounds memory, since each worker holds a whole part.
const maxWorkers = 8

// EachPart works on all parts side by side. Each goroutine reuses one Scratch.
// Results reach keep one at a time and in part order, which keeps output
// repeatable and lets the store append.
func EachPart[Scratch, Result any](ctx context.Context,
	work func(scratch *Scratch, part int) (Result, error), keep func(part int, result Result) error,
) error {
	var (
		next    atomic.Int32
		mutex   sync.Mutex
		results [Parts]*Result
		kept    int
	)
	deliver := func(part int, result Result) error {
		mutex.Lock()
		defer mutex.Unlock()
		for results[part] = &result; kept < Parts && results[kept] != nil; kept++ {
			ready := *results[kept]
			results[kept] = nil // after a failure, nothing more is kept
			if err := keep(kept, ready); err != nil {
				return err
			}
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		guard.Go(group, func() error {
			var scratch Scratch
			for part := int(next.Add(1)) - 1; part < Parts; part = int(next.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				result, err := work(&scratch, part)
				if err == nil {
					err = deliver(part, result)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
