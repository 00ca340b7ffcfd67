package records

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"reconcile/reconcile/engine/guard"
)

// maxWorkers bounds memory, since each worker holds a whole part.
const maxWorkers = 8

// EachPart works on all parts side by side. Each goroutine reuses one Scratch.
// Results reach keep one at a time and in part order, which keeps output
// repeatable and lets the store append.
func EachPart[Scratch, Result any](ctx context.Context,
	work func(scratch *Scratch, part int) (Result, error), keep func(part int, result Result) error,
) error {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	var results [Parts]chan Result
	for part := range results {
		results[part] = make(chan Result, 1)
	}
	// Parts are handed out only so far ahead of keep, which bounds memory.
	ahead := 2*workers + 2
	todo := make(chan int, ahead)
	for part := range ahead {
		todo <- part
	}
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		guard.Go(group, func() error {
			var scratch Scratch
			for part := range todo {
				result, err := work(&scratch, part)
				if err != nil {
					return err
				}
				results[part] <- result
			}
			return nil
		})
	}
	guard.Go(group, func() error {
		defer close(todo)
		for part := range Parts {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case result := <-results[part]:
				if err := keep(part, result); err != nil {
					return err
				}
			}
			if part+ahead < Parts {
				todo <- part + ahead
			}
		}
		return nil
	})
	return group.Wait()
}
