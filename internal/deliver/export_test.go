package deliver

import (
	"context"

	"reconcile/reconcile"
)

const FreshFor = freshFor

// ClaimOnly claims the items and makes no request.
func (s *Sender) ClaimOnly(ctx context.Context, items []Item) error {
	actions := make([]*reconcile.Action, len(items))
	for i, item := range items {
		actions[i] = item.Action
	}
	w := newWorker(s, items[0].To, actions, &Result{})
	_, err := w.turn(ctx, w.queue.take(len(actions), w.now()))
	return err
}
