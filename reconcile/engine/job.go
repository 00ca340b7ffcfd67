package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/records"
)

// Job reconciles dates.
type Job struct {
	Settings *reconcile.Settings
	Store    Store
	Version  string // of the program, for the summary
	// Build differs between any two programs, so that new rules decide again what old ones left open.
	Build    string
	Now      func() time.Time // the clock
	Progress *Progress        // may be nil
}

// Request is what to reconcile.
type Request struct {
	Date   reconcile.Date // zero for yesterday
	From   reconcile.Date // where a rail's first run starts; zero for Date
	Rails  []string       // empty for all
	DryRun bool           // do everything but commit

	// BeforeFirstRun, if set, may refuse to start on a store that has no run.
	BeforeFirstRun func(date reconcile.Date) error
	// BeforeDeciding, if set, sees the decisions as the run before left them.
	BeforeDeciding func(tx Tx, asOf reconcile.Date) error
	// BeforeCommit, if set, sees them as this run leaves them, even in a dry run.
	BeforeCommit func(tx Tx, summary *reconcile.Summary) error
}

// Result is what a run did.
type Result struct {
	Summary    *reconcile.Summary
	Asked      reconcile.Date // earlier than the summary's if a later date had been reconciled
	NothingNew bool
}

// run is one call of [Job.Run].
type run struct {
	*Job
	session
	progress    *Progress
	fingerprint string
	rails       []*railRun // those that this job takes in
}

// Run takes in all that is new through a date and decides once, as of that
// date, in one transaction. Running it again changes nothing.
func (j *Job) Run(ctx context.Context, request Request) (*Result, error) {
	now := j.Now()
	today := reconcile.DateOf(now.In(j.Settings.Zone))
	request.Date = cmp.Or(request.Date, today-1)
	if err := j.check(&request, today); err != nil {
		return nil, UsageError{err}
	}
	tx, err := j.Store.BeginRun(ctx, request.Rails)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	r := &run{Job: j, session: newSession(ctx, tx, j.Settings, now), progress: cmp.Or(j.Progress, &Progress{}), fingerprint: j.fingerprint()}
	defer r.closeSpills()

	result, err := r.reconcile(request)
	if err == nil && request.BeforeCommit != nil {
		err = request.BeforeCommit(tx, result.Summary)
	}
	if err == nil && !request.DryRun {
		err = tx.Commit()
	}
	return result, err
}

func (j *Job) check(request *Request, today reconcile.Date) error {
	if request.Date >= today && !request.DryRun {
		return fmt.Errorf("%s is not over in %s; use --dry-run to look ahead", request.Date, j.Settings.Zone)
	}
	if request.From > request.Date {
		return fmt.Errorf("--from %s is after --date %s", request.From, request.Date)
	}
	for _, name := range request.Rails {
		if j.Settings.Rail(name) == nil {
			return fmt.Errorf("%s is not a rail in the config", reconcile.Quote(name))
		}
	}
	asked := request.Rails
	request.Rails = nil
	for _, rail := range j.Settings.Rails {
		if len(asked) == 0 || slices.Contains(asked, rail.Name) {
			request.Rails = append(request.Rails, rail.Name)
		}
	}
	return nil
}

// fingerprint changes with the program, the config, and any setting that the rules
// read, even one that came from the environment. No secret goes into it.
func (j *Job) fingerprint() string {
	hash := xxh3.New()
	fmt.Fprintln(hash, j.Build, j.Version, j.Settings.ConfigHash, j.Settings.Zone, j.Settings.KeepDays)
	for _, rail := range j.Settings.Rails {
		own := *rail
		own.Sources = nil
		fmt.Fprintln(hash, own)
		for _, source := range rail.Sources {
			fmt.Fprintln(hash, source.Feed, source.ListsPayouts)
		}
	}
	return fmt.Sprintf("%x", hash.Sum64())
}

func (r *run) reconcile(request Request) (*Result, error) {
	if err := r.openRails(request); err != nil {
		return nil, err
	}
	readings, anythingNew, err := r.scan()
	if err != nil {
		return nil, err
	}
	if !anythingNew {
		if err := r.saveFiles(); err != nil { // their stamps may have changed
			return nil, err
		}
		summary, err := r.tx.LastSummary()
		return &Result{summary, request.Date, true}, err
	}
	id, err := r.tx.NextID()
	if err != nil {
		return nil, err
	}
	if err := r.ingest(readings); err != nil {
		return nil, err
	}
	r.progress.Parts.Store(int64(len(r.rails)) * records.Parts)
	for i, rail := range r.rails {
		rail.segment = &segment{Segment: records.Segment{ID: id*reconcile.MaxRails + int64(i)}, date: r.asOf}
		if err := r.bringUpToDate(rail); err != nil {
			return nil, err
		}
	}
	if err := r.saveFiles(); err != nil {
		return nil, err
	}
	if request.BeforeDeciding != nil {
		if err := request.BeforeDeciding(r.tx, r.asOf); err != nil {
			return nil, err
		}
	}
	summary, err := r.decide()
	if err != nil {
		return nil, err
	}
	return &Result{Summary: summary, Asked: request.Date}, r.tx.SaveRun(request.Rails, summary, r.now, r.Now())
}

// openRails settles the date, and loads what the store knows of this job's rails.
func (r *run) openRails(request Request) error {
	statuses, err := r.tx.Rails()
	if err != nil {
		return err
	}
	r.asOf = max(request.Date, LatestDate(statuses))
	for _, status := range statuses {
		if status.Rail != reconcile.NoRail && r.Settings.Rail(status.Rail) == nil {
			return UsageError{fmt.Errorf("the store has the rail %s, which is not in the config: "+
				"put it back, with `until: DATE` on its sources if it has stopped", status.Rail)}
		}
	}
	if len(statuses) == 0 && request.BeforeFirstRun != nil {
		if err := request.BeforeFirstRun(request.Date); err != nil {
			return UsageError{err}
		}
	}
	for _, name := range request.Rails {
		status := cmp.Or(StatusOf(statuses, name), &RailStatus{Rail: name, Start: cmp.Or(request.From, r.asOf)})
		rail, err := r.openRail(r.Settings.Rail(name), status)
		if err == nil && request.From != 0 && request.From < status.Start {
			err = r.startEarlier(rail, request.From)
		}
		if err != nil {
			return err
		}
		r.rails = append(r.rails, newRailRun(rail))
	}
	return nil
}

// own returns this job's rail of a name, or nil.
func (r *run) own(name string) *railRun {
	for _, rail := range r.rails {
		if rail.Name == name {
			return rail
		}
	}
	return nil
}

// owns reports whether a rail is this job's. The keys with no payment are every job's.
func (r *run) owns(name string) bool { return name == reconcile.NoRail || r.own(name) != nil }

// saveFiles is a run's first write that others could meet, so it takes the lock on decisions.
func (r *run) saveFiles() error {
	if err := r.tx.LockDecisions(); err != nil {
		return err
	}
	for _, rail := range r.rails {
		if err := r.tx.SaveFiles(rail.fileChanges()); err != nil {
			return err
		}
	}
	return nil
}
