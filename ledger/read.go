package ledger

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"reconcile/reconcile"
)

// lookupBatch is the most references or keys that one statement names.
const lookupBatch = 20_000

// Changes implements [reconcile.LiveLedger]. It emits every pending payment
// each time, changed or not.
func (d *Database) Changes(ctx context.Context, cursor string, since, until time.Time,
	payment func(*reconcile.Payment) error, key func(*reconcile.Key) error,
) (string, error) {
	last, err := parseCursor(cursor)
	if err != nil {
		return "", err
	}
	if last != nil && last.Padded {
		d.padded.Store(true)
	}
	// Before the snapshot is taken, so that it holds all that was replayed.
	if err := d.awaitReplica(ctx, until); err != nil {
		return "", err
	}
	var now *position
	err = d.read(ctx, func(s *session) (err error) {
		if now, err = s.position(ctx, until); err != nil {
			return err
		}
		var open [][]string
		err = s.openKeys(ctx, func(k *reconcile.Key) error {
			open = append(open, s.keys.keyTuple(k.KeyID))
			return key(k)
		})
		if err != nil {
			return err
		}
		q := s.query(s.payments)
		if err := q.scan(ctx, q.unseen(last, now, since), eachPayment(payment)); err != nil {
			return err
		}
		return s.lookUp(ctx, s.payments, s.payments.keyFields(), open, eachPayment(payment))
	})
	if err != nil {
		return "", err
	}
	now.Padded = d.padded.Load()
	next, err := json.Marshal(now)
	return string(next), err
}

// Payments implements [reconcile.LiveLedger].
func (d *Database) Payments(ctx context.Context, references []string, emit func(*reconcile.Payment) error) error {
	references = slices.Compact(slices.Sorted(slices.Values(references)))
	var tuples [][]string
	for i, reference := range references {
		if reference != "" {
			tuples = append(tuples, references[i:i+1])
		}
	}
	if len(tuples) == 0 {
		return nil
	}
	return d.read(ctx, func(s *session) error {
		return s.lookUp(ctx, s.payments, []field{referenceField}, tuples, eachPayment(emit))
	})
}

// OpenKeys implements [reconcile.LiveLedger].
func (d *Database) OpenKeys(ctx context.Context, emit func(*reconcile.Key) error) error {
	return d.read(ctx, func(s *session) error { return s.openKeys(ctx, emit) })
}

func (s *session) openKeys(ctx context.Context, emit func(*reconcile.Key) error) error {
	if s.keys == nil {
		return nil
	}
	// Asking for all that is not completed brings unknown words to light.
	q := s.query(s.keys)
	var k reconcile.Key
	return q.scan(ctx, "NOT "+q.statusIs(completed)+" OR status IS NULL", func(r *row) error {
		if err := r.key(&k); err != nil || !k.InProgress {
			return err
		}
		return emit(&k)
	})
}

// lookUp streams the rows whose fields equal one of the tuples.
func (s *session) lookUp(ctx context.Context, v *view, fields []field, tuples [][]string, each func(*row) error) error {
	for batch := range slices.Chunk(tuples, lookupBatch) {
		q := s.query(v)
		if err := q.scan(ctx, q.among(fields, batch), each); err != nil {
			return err
		}
	}
	return nil
}

// keyTuple returns the values for [view.keyFields].
func (v *view) keyTuple(id reconcile.KeyID) []string {
	if v.has(clientIDField) {
		return []string{id.ClientID, id.IdemKey}
	}
	return []string{id.IdemKey}
}

func eachPayment(emit func(*reconcile.Payment) error) func(*row) error {
	var p reconcile.Payment
	return func(r *row) error {
		if err := r.payment(&p); err != nil {
			return err
		}
		return emit(&p)
	}
}
