package store

import (
	"strings"
	"time"

	"reconcile/reconcile"
)

// Run is a run that was committed. One that found nothing new leaves no row.
type Run struct {
	ID                    int64
	Date                  reconcile.Date
	Rails                 string // separated by spaces
	StartedAt, FinishedAt time.Time
	Reported              bool              // its reports have been written
	Summary               reconcile.Summary // of its date, as the run left it
}

var runs = newTable("runs", func(c *columns, r *Run) {
	number(c, "id", &r.ID)
	word(c, "date", &r.Date)
	text(c, "rails", &r.Rails)
	moment(c, "started_at", &r.StartedAt)
	moment(c, "finished_at", &r.FinishedAt)
	flag(c, "reported", &r.Reported)
	document(c, "summary", &r.Summary)
})

// NextID implements [engine.Tx].
func (tx *Tx) NextID() (id int64, err error) {
	err = tx.query("INSERT INTO ids DEFAULT VALUES RETURNING id", nil, func(r row) error {
		id = r.int(0)
		return nil
	})
	return id, err
}

// SaveRun implements [engine.Tx]. Runs are numbered as they finish, under
// the lock on decisions, so the last has the newest summary.
func (tx *Tx) SaveRun(rails []string, summary *reconcile.Summary, started, finished time.Time) error {
	run := &Run{Date: summary.Date, Rails: strings.Join(rails, " "), StartedAt: started, FinishedAt: finished, Summary: *summary}
	err := tx.query("SELECT coalesce(max(id), 0) + 1 FROM runs", nil, func(r row) error {
		run.ID = r.int(0)
		return nil
	})
	if err != nil {
		return err
	}
	return runs.insert(tx, run)
}

// Runs returns the newest runs, newest first.
func (tx *Tx) Runs(limit int) ([]*Run, error) {
	return runs.all(tx, "ORDER BY id DESC LIMIT $1", int64(limit))
}

// LastRunsSince returns the last run of each date from since on, oldest first.
func (tx *Tx) LastRunsSince(since reconcile.Date) ([]*Run, error) {
	return runs.all(tx, "WHERE id IN (SELECT max(id) FROM runs WHERE date >= $1 GROUP BY date) ORDER BY id", since.String())
}

// LastSummary implements [engine.Tx].
func (tx *Tx) LastSummary() (*reconcile.Summary, error) {
	last, err := tx.Runs(1)
	if len(last) == 0 {
		return nil, err
	}
	return &last[0].Summary, err
}

// MarkReported notes that a run's reports are safely on disk.
func (tx *Tx) MarkReported(run *Run) error {
	return tx.exec("UPDATE runs SET reported = 1 WHERE id = $1", run.ID)
}
