package store

import (
	"slices"

	"reconcile/reconcile"
)

// Rows are found by a hash of their subject rather than by its text. A run
// writes in that order, which makes millions of rows several times as quick.

func subjectKey(c *columns, subject string) {
	key := reconcile.SubjectKey(subject)
	number(c, "subject_key", &key)
}

func onSubjects[Row any](tx *Tx, t *table[Row], subjects []string, subjectOf func(*Row) string) ([]*Row, error) {
	keys, wanted := make([]int64, len(subjects)), make(map[string]bool, len(subjects))
	for i, subject := range subjects {
		keys[i], wanted[subject] = int64(reconcile.SubjectKey(subject)), true
	}
	rows, err := among(tx, t, "subject_key", keys)
	return slices.DeleteFunc(rows, func(row *Row) bool { return !wanted[subjectOf(row)] }), err
}
