package store

import (
	"slices"

	"reconcile/reconcile"
)

// A match key is in the column subject. Rows are found by its hash rather than by
// its text. A run writes in that order, which makes millions of rows several times as quick.

func matchKeyHash(c *columns, key reconcile.MatchKey) {
	hash := key.Hash()
	number(c, "subject_key", &hash)
}

func onMatchKeys[Row any](tx *Tx, t *table[Row], keys []reconcile.MatchKey, keyOf func(*Row) reconcile.MatchKey) ([]*Row, error) {
	hashes, wanted := make([]int64, len(keys)), make(map[reconcile.MatchKey]bool, len(keys))
	for i, key := range keys {
		hashes[i], wanted[key] = int64(key.Hash()), true
	}
	rows, err := among(tx, t, "subject_key", hashes)
	return slices.DeleteFunc(rows, func(row *Row) bool { return !wanted[keyOf(row)] }), err
}
