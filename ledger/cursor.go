package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// position is what one read saw. As JSON it is the cursor, which stores keep.
type position struct {
	Until  time.Time `json:"until"` // it left out payments created from here on
	At     time.Time `json:"at"`    // the server's clock
	Padded bool      `json:"padded,omitempty"`

	// Transactions below Oldest had ended, and none from Next on had. Snapshot
	// tells apart those in between.
	Oldest   uint64 `json:"oldest"`
	Next     uint64 `json:"next"`
	Snapshot string `json:"snapshot"`
}

func parseCursor(cursor string) (*position, error) {
	if cursor == "" {
		return nil, nil
	}
	var p position
	if err := json.Unmarshal([]byte(cursor), &p); err != nil || p.Snapshot == "" {
		return nil, fmt.Errorf("the stored position in the ledger is damaged: %q", cursor)
	}
	return &p, nil
}

func (s *session) position(ctx context.Context, until time.Time) (*position, error) {
	p := &position{Until: until}
	var standby bool
	var micros int64
	err := s.tx.QueryRow(ctx, `SELECT (extract(epoch FROM now()) * 1e6)::int8, pg_is_in_recovery(),
		pg_snapshot_xmin(s)::text::int8, pg_snapshot_xmax(s)::text::int8, s::text FROM pg_current_snapshot() s`,
	).Scan(&micros, &standby, &p.Oldest, &p.Next, &p.Snapshot)
	p.At = time.UnixMicro(micros).UTC()
	if standby { // its snapshots list no running transactions, so trust none from the oldest on
		p.Snapshot = fmt.Sprintf("%d:%[1]d:", p.Oldest)
	}
	return p, blame("ledger.database", err)
}

// unseen matches the payments that the read at last did not see as they are
// now; with no last, those from since on. Pending ones always match.
func (q *query) unseen(last, now *position, since time.Time) string {
	createdFrom, changedFrom := since, since
	conditions := []string{q.statusIs(pending)}
	switch {
	case last == nil:
	case q.has(changedXIDField):
		// changed_at still finds changes after a restore or failover has reused ids.
		createdFrom, changedFrom = last.Until, last.At
		conditions = append(conditions, q.committedSince(last, now))
	default:
		// Clocks are stamped before the commit, and by other machines.
		createdFrom = last.Until
		if last.At.Before(createdFrom) {
			createdFrom = last.At
		}
		createdFrom = createdFrom.Add(-q.session.settings.overlap())
		changedFrom = createdFrom
	}
	conditions = append(conditions, q.compare(createdAtField, ">=", createdFrom))
	if q.has(changedAtField) {
		conditions = append(conditions, q.compare(changedAtField, ">=", changedFrom))
	}
	// A row with no created_at is let through, to be refused by name.
	return fmt.Sprintf("(%s OR created_at IS NULL) AND (%s)",
		q.compare(createdAtField, "<", now.Until), strings.Join(conditions, " OR "))
}

// committedSince matches rows whose last writer had not committed at last.
func (q *query) committedSince(last, now *position) string {
	id := func(xid uint64) string { return q.bind(strconv.FormatUint(xid, 10)) }
	const xidHorizon = 1 << 31
	wentBack := now.Next < last.Oldest
	switch {
	case wentBack && !q.has(changedAtField):
		return "true" // this is another server, and nothing else tells what changed
	case q.is(changedXIDField, pgtype.XID8OID):
		return fmt.Sprintf("changed_xid >= %s AND changed_xid < %s AND NOT pg_visible_in_snapshot(changed_xid, %s)",
			id(last.Oldest), id(now.Next), q.bind(last.Snapshot))
	case !wentBack && now.Next-last.Oldest >= xidHorizon:
		return "true"
	}
	// xmin wraps at 32 bits, and may be a subtransaction, which no snapshot lists.
	return fmt.Sprintf("age(changed_xid) BETWEEN 0 AND age(%s::xid)", id(last.Oldest%(1<<32)))
}
