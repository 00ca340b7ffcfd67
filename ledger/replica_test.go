package ledger_test

import (
	"errors"
	"net/url"
	"testing"
	"time"

	"reconcile/internal/testkit/pgtest"
	"reconcile/reconcile"
)

func TestReplica(t *testing.T) {
	t.Parallel()
	primary := pgtest.NewServer(t)
	f := newFixture(t, standard, primary.URL())
	reader, err := url.Parse(f.readOnlyURL())
	check(t, err)
	replica := primary.Replica(t)
	address, err := url.Parse(replica.URL())
	check(t, err)
	address.User = reader.User
	f.db = open(t, address.String(), "{}")
	f.exec("ALTER SYSTEM SET synchronous_standby_names = '*'")
	f.exec("SELECT pg_reload_conf(); SET synchronous_commit = remote_apply")
	await(t, f.url, "SELECT sync_state FROM pg_stat_replication", "sync")

	readUntilNow := func() error {
		time.Sleep(time.Second) // so that no commit is as late as the moment asked for
		_, err := f.db.Changes(t.Context(), "", at(10, 0), time.Now(), func(*reconcile.Payment) error { return nil }, nil)
		return err
	}
	expectGap := func(when string) {
		t.Helper()
		err := readUntilNow()
		expectError(t, err, "the replica is behind")
		if _, ok := errors.AsType[*reconcile.InputError](err); !ok {
			t.Errorf("%s: got %v, want an InputError", when, err)
		}
	}

	slow := f.elsewhere()
	slow.exec(f.addPayment, "1", "succeeded", at(1, 0))
	f.exec(f.addPayment, "2", "succeeded", at(10, 1))
	f.expectNight(10, "2 succeeded")
	slow.exec("SET synchronous_commit = remote_apply; COMMIT")
	f.expectNight(11, "1 succeeded", "2 succeeded")

	if err := readUntilNow(); err != nil {
		t.Errorf("an idle replica that has caught up: %v", err)
	}

	pgtest.Exec(t, replica.URL(), "SELECT pg_wal_replay_pause()")
	await(t, replica.URL(), "SELECT pg_is_wal_replay_paused()", "t")
	f.exec("SET synchronous_commit = on")
	f.exec(f.addPayment, "3", "succeeded", at(12, 1))
	expectGap("replay paused")

	pgtest.Exec(t, replica.URL(), "SELECT pg_wal_replay_resume()")
	f.exec("ALTER SYSTEM RESET synchronous_standby_names")
	primary.Stop(t)
	expectGap("cut off from its primary")
	primary.Start(t)
}

// await polls until a query gives the answer.
func await(t *testing.T, databaseURL, sql, want string) {
	t.Helper()
	for range 1000 {
		if pgtest.Rows(t, databaseURL, sql) == want {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Fatalf("%s never gave %q", sql, want)
}
