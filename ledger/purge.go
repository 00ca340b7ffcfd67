package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"reconcile/reconcile"
)

// purgeBatch is the most keys that one transaction deletes.
const purgeBatch = 5000

// PurgeOptions say which completed keys to delete.
type PurgeOptions struct {
	Retention time.Duration            // at least [MinRetention]; zero means [Settings.KeyRetention]
	DryRun    bool                     // only count; a read-only role is enough
	Keep      map[reconcile.KeyID]bool // keys tied to open mismatches
	Now       time.Time                // zero means the present
}

// Purge deletes completed keys that are past their retention, in batches, and
// returns how many, even with an error. It never deletes a key in progress.
func (d *Database) Purge(ctx context.Context, options PurgeOptions) (count int64, err error) {
	retention := cmp.Or(options.Retention, d.settings.KeyRetention())
	switch {
	case retention < MinRetention:
		return 0, fmt.Errorf("keys must be kept for at least 24 hours, not %s: a retry after its key is gone charges again", retention)
	case d.settings.NoKeys:
		return 0, errors.New("there is nothing to purge: ledger.no_keys is set")
	case d.settings.KeysSQL != "" && d.settings.PurgeSQL == "" && !options.DryRun:
		return 0, errors.New("ledger.purge_sql is needed to purge your own table: " +
			"give a DELETE that joins it to the table expired(client_id, idem_key)")
	}
	cutoff := cmp.Or(options.Now, time.Now()).Add(-retention)
	transact := d.write
	if options.DryRun {
		transact = d.read
	}
	for after := []string(nil); ; {
		var batch expiredKeys
		err := transact(ctx, func(s *session) (err error) {
			if batch, err = s.expiredKeys(ctx, cutoff, after, options.Keep); err != nil || options.DryRun {
				return err
			}
			return s.deleteKeys(ctx, batch.doomed)
		})
		if err != nil {
			return count, err
		}
		count += int64(len(batch.doomed))
		if batch.read < purgeBatch {
			return count, nil
		}
		after = batch.last
	}
}

// expiredKeys is one page of keys, each as the ledger spells it.
type expiredKeys struct {
	doomed [][]string
	last   []string
	read   int
}

// expiredKeys walks the table in the order of its unique index, the only one it surely has.
func (s *session) expiredKeys(ctx context.Context, cutoff time.Time, after []string, keep map[reconcile.KeyID]bool) (batch expiredKeys, err error) {
	q, fields := s.query(s.keys), s.keys.keyFields()
	columns := joinFields(fields)
	where := fmt.Sprintf("%s AND %s AND (%s) IS NOT NULL", q.statusIs(completed), q.compare(createdAtField, "<", cutoff), columns)
	if after != nil {
		var bounds []string
		for _, value := range after {
			bounds = append(bounds, q.bind(value))
		}
		where += fmt.Sprintf(" AND (%s) > (%s)", columns, strings.Join(bounds, ", "))
	}
	err = q.scan(ctx, fmt.Sprintf("%s ORDER BY %s LIMIT %d", where, columns, purgeBatch), func(r *row) error {
		batch.read++
		batch.last = s.keys.keyTuple(reconcile.KeyID{ClientID: r.raw(clientIDField), IdemKey: r.raw(idemKeyField)})
		if !keep[reconcile.KeyID{ClientID: r.text(clientIDField), IdemKey: r.text(idemKeyField)}] {
			batch.doomed = append(batch.doomed, batch.last)
		}
		return nil
	})
	return batch, err
}

// withExpired defines the table that the purge statement reads.
func (q *query) withExpired(keys [][]string) string {
	var types []identifierType
	for _, f := range q.keyFields() {
		types = append(types, q.identifierType(f))
	}
	return fmt.Sprintf("WITH expired (%s) AS (SELECT * FROM %s)\n%s", joinFields(q.keyFields()),
		q.unnest(types, keys), bare(cmp.Or(q.session.settings.PurgeSQL, standardPurgeSQL)))
}

func (s *session) deleteKeys(ctx context.Context, keys [][]string) error {
	if len(keys) == 0 {
		return nil
	}
	q := s.query(s.keys)
	deleted, err := q.exec(ctx, q.withExpired(keys))
	if err == nil && deleted != int64(len(keys)) {
		err = fmt.Errorf("it would delete %d rows for %d expired keys, so it was undone", deleted, len(keys))
	}
	return blame("ledger.purge_sql", err)
}

func (q *query) exec(ctx context.Context, sql string) (rows int64, err error) {
	tag, err := q.session.tx.Conn().PgConn().ExecParams(ctx, sql, q.parameters, nil, nil, nil).Close()
	return tag.RowsAffected(), err
}
