package ledger

import (
	"context"
	"fmt"
	"time"

	"reconcile/reconcile"
)

const (
	replicaPoll     = 100 * time.Millisecond
	replicaQuiet    = time.Second // this long connected with nothing to replay, and the primary is idle
	replicaPatience = 3 * time.Second
)

// Any role may ask this. Without pg_read_all_stats the receiver shows only its pid.
const replicaSQL = `SELECT pg_is_in_recovery(), extract(epoch FROM now())::int8,
	coalesce(floor(extract(epoch FROM pg_last_xact_replay_timestamp())), 0)::int8,
	coalesce((SELECT pid || ' ' || pg_last_wal_replay_lsn() FROM pg_stat_wal_receiver
		WHERE coalesce(status, 'streaming') = 'streaming' AND pg_last_wal_receive_lsn() <= pg_last_wal_replay_lsn()), '')`

// awaitReplica returns once the database holds all that was committed before
// until. A replica proves that by a later commit or, as an idle primary sends
// none, by staying connected with nothing left to replay.
func (d *Database) awaitReplica(ctx context.Context, until time.Time) error {
	needed := reconcile.InstantOf(until)
	started := time.Now()
	var restingAt string // the receiver and its place in the log, while it has nothing to replay
	var restingSince time.Time
	for {
		var standby bool
		var now, replayed reconcile.Instant
		var resting string
		if err := d.reader.QueryRow(ctx, replicaSQL).Scan(&standby, &now, &replayed, &resting); err != nil {
			return blame("ledger.database", err)
		}
		needed = min(needed, now) // a dry run may ask for a date that is not over
		if resting != restingAt {
			restingAt, restingSince = resting, time.Now()
		}
		switch {
		case !standby, replayed >= needed, resting != "" && time.Since(restingSince) >= replicaQuiet:
			return nil
		case time.Since(started) >= replicaPatience:
			return d.behind(replayed, needed)
		}
		time.Sleep(replicaPoll)
	}
}

func (d *Database) behind(replayed, needed reconcile.Instant) error {
	last := "it has replayed no commit since it started"
	if replayed != 0 {
		last = "its last commit is from " + replayed.In(d.businessZone).Format(time.RFC3339)
	}
	return &reconcile.InputError{File: "ledger.database", Cause: fmt.Errorf(
		"the replica is behind: %s, and the run needs everything up to %s; let it catch up, or read the primary",
		last, needed.In(d.businessZone).Format(time.RFC3339))}
}
