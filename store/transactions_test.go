package store

import (
	"errors"
	"os"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

func TestOnlyACommitLeavesATrace(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		s, other := open(t, location), open(t, location)
		tx := beginRun(t, s, "upi")
		must(t, waive(tx))
		expectWaivers(t, other, 0)
		tx.Rollback()

		refusal := errors.New("on second thoughts")
		if err := s.Change(t.Context(), func(tx *Tx) error { return errors.Join(waive(tx), refusal) }); !errors.Is(err, refusal) {
			t.Errorf("got %v", err)
		}
		expectWaivers(t, other, 0)

		tx = beginRun(t, s, "upi")
		must(t, waive(tx), tx.Commit())
		tx.Rollback()
		expectWaivers(t, other, 1)
	})
}

func TestADryRunDoesNotEvenMakeTheStore(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		tx := beginRun(t, open(t, location).ForDryRun(), "upi")
		must(t, waive(tx))
		got(tx.Waivers()).want(t, []reconcile.Waiver{someWaiver})
		tx.Rollback()
		if IsPostgres(location) {
			got(formatOf(t, location), nil).want(t, 0)
		} else if _, err := os.Stat(location); err == nil {
			t.Error("the file is there")
		}
	})
}

func TestARailHasOneRunAtATime(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		first, other := beginRun(t, open(t, location), "card", "upi"), open(t, location)
		if _, err := other.BeginRun(t.Context(), []string{"bnpl", "upi"}); !errors.Is(err, engine.ErrBusy) {
			t.Fatalf("a second run on the rail: got %v", err)
		}
		if IsPostgres(location) { // other rails may run, and the refused run kept none
			beside := beginRun(t, open(t, location), "bnpl")
			if got(first.NextID()).must(t) == got(beside.NextID()).must(t) {
				t.Error("two runs at work have one number")
			}
		}
		must(t, first.Commit())
		beginRun(t, other, "upi").Rollback()
		beginRun(t, open(t, location), "upi")
	})
}

// They also race to make the store.
func TestChangesTakeTurns(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		const people, each = 4, 5
		var group errgroup.Group
		for person := range people {
			s := open(t, location)
			group.Go(func() (err error) {
				for i := 0; i < each && err == nil; i++ {
					err = s.Change(t.Context(), func(tx *Tx) error {
						last, err := tx.LastAudit()
						return errors.Join(err, tx.AppendAudit([]*AuditEntry{{Seq: last.Seq + 1, Person: strconv.Itoa(person)}}))
					})
				}
				return err
			})
		}
		must(t, group.Wait())
		read(t, open(t, location), func(tx *Tx) { got(got(tx.LastAudit()).must(t).Seq, nil).want(t, people*each) })
	})
}

func TestAReadSeesOneSnapshot(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		reader, writer := open(t, location), open(t, location)
		change(t, writer, func(*Tx) error { return nil })
		run := beginRun(t, writer, "upi")
		must(t, waive(run))
		var commit errgroup.Group
		read(t, reader, func(tx *Tx) {
			before := got(tx.Waivers()).must(t)
			if commit.Go(run.Commit); IsPostgres(location) { // SQLite's commit waits for the read
				must(t, commit.Wait())
			}
			got(tx.Waivers()).want(t, before)
		})
		must(t, commit.Wait())
		expectWaivers(t, reader, 1)
	})
}

func TestTheAuditTrailRefusesUpdateAndDelete(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		s, entry := open(t, location), filled[AuditEntry]()
		change(t, s, func(tx *Tx) error { return tx.AppendAudit([]*AuditEntry{entry}) })
		statements := []string{"UPDATE audit SET note = 'mended'", "DELETE FROM audit WHERE seq > 0", "DELETE FROM audit"}
		if IsPostgres(location) {
			statements = append(statements, "TRUNCATE audit")
		}
		for _, sql := range statements {
			expectError(t, s.Change(t.Context(), func(tx *Tx) error { return tx.script(sql) }), "append-only")
		}
		read(t, s, func(tx *Tx) { got(tx.AuditOn(entry.Subject)).want(t, []*AuditEntry{entry}) })
	})
}
