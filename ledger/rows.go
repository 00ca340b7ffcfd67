package ledger

import (
	"cmp"
	"context"
	"slices"

	"reconcile/reconcile"
)

// Rows implements [reconcile.LiveLedger].
func (d *Database) Rows(ctx context.Context, actions []*reconcile.Action) (rows []reconcile.LedgerRows, err error) {
	err = d.read(ctx, func(s *session) error {
		rows, err = s.rows(ctx, actions)
		return err
	})
	return rows, err
}

func (s *session) rows(ctx context.Context, actions []*reconcile.Action) ([]reconcile.LedgerRows, error) {
	var ids, references, keys [][]string
	for _, a := range actions {
		for _, id := range []string{a.PaymentID, a.Reviewed.Kept} {
			if id != "" {
				ids = append(ids, []string{id})
			}
		}
		if a.Reference != "" {
			references = append(references, []string{a.Reference})
		}
		if a.RestsOnItsKey() && s.keys != nil {
			keys = append(keys, s.keys.keyTuple(a.Key()))
		}
	}
	byID, idErr := s.paymentsBy(ctx, []field{paymentIDField}, ids, func(p *reconcile.Payment) string { return p.ID })
	byReference, referenceErr := s.paymentsBy(ctx, []field{referenceField}, references, func(p *reconcile.Payment) string { return p.Reference })
	byKey, keyErr := s.paymentsBy(ctx, s.payments.keyFields(), keys, func(p *reconcile.Payment) string { return p.IdemKey })
	keyRows, err := s.keysAmong(ctx, keys)
	if err = cmp.Or(idErr, referenceErr, keyErr, err); err != nil {
		return nil, err
	}
	rows := make([]reconcile.LedgerRows, len(actions))
	for i, a := range actions {
		payments := slices.Clone(byReference[a.Reference])
		others := slices.Concat(byID[a.PaymentID], byID[a.Reviewed.Kept])
		if a.RestsOnItsKey() {
			others, rows[i].Key = append(others, byKey[a.IdemKey]...), keyRows[a.Key()]
		}
		rows[i].Payments = append(payments, slices.DeleteFunc(others, func(p reconcile.Payment) bool {
			return p.Reference == a.Reference && a.Reference != "" // it is there already
		})...)
	}
	return rows, nil
}

func (s *session) paymentsBy(ctx context.Context, fields []field, tuples [][]string, name func(*reconcile.Payment) string,
) (map[string][]reconcile.Payment, error) {
	slices.SortFunc(tuples, slices.Compare)
	payments := map[string][]reconcile.Payment{}
	return payments, s.lookUp(ctx, s.payments, fields, slices.CompactFunc(slices.Clone(tuples), slices.Equal), eachPayment(func(p *reconcile.Payment) error {
		if name(p) != "" {
			payments[name(p)] = append(payments[name(p)], *p)
		}
		return nil
	}))
}

func (s *session) keysAmong(ctx context.Context, tuples [][]string) (map[reconcile.KeyID]*reconcile.Key, error) {
	if len(tuples) == 0 {
		return nil, nil
	}
	keys := map[reconcile.KeyID]*reconcile.Key{}
	return keys, s.lookUp(ctx, s.keys, s.keys.keyFields(), tuples, func(r *row) error {
		var key reconcile.Key
		err := r.key(&key)
		keys[key.KeyID] = &key
		return err
	})
}
