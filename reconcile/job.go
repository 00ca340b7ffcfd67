package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"reconcile/internal/records"
)

// MaxRails is how many rails a config may have.
const MaxRails = 64

// Job reconciles dates.
type Job struct {
	Settings *Settings
	Store    Store
	Version  string           // of the program, for the summary
	Now      func() time.Time // the clock
	Progress *Progress        // may be nil
}

// Request is what to reconcile.
type Request struct {
	Date   Date     // zero for yesterday
	From   Date     // where a rail's first run starts; zero for Date
	Rails  []string // empty for all
	DryRun bool     // do everything but commit

	// BeforeFirstRun, if set, may refuse to start on a store that has no run.
	BeforeFirstRun func(date Date) error
	// BeforeDeciding, if set, sees the decisions as the run before left them.
	BeforeDeciding func(tx Tx, asOf Date) error
	// BeforeCommit, if set, sees them as this run leaves them, even in a dry run.
	BeforeCommit func(tx Tx, summary *Summary) error
}

// Result is what a run did.
type Result struct {
	Summary    *Summary
	Asked      Date // earlier than the summary's if a later date had been reconciled
	NothingNew bool
}

// run is one call of [Job.Run].
type run struct {
	*Job
	ctx          context.Context
	tx           Tx
	shelf        *records.Shelf
	progress     *Progress
	asOf         Date
	inFlightFrom Instant
	every        *Rail
	rails        []*railRun // those that this job takes in
	waivers      []Waiver
}

// Run takes in all that is new through a date and decides once, as of that
// date, in one transaction. Running it again changes nothing.
func (j *Job) Run(ctx context.Context, request Request) (*Result, error) {
	today := DateOf(j.Now().In(j.Settings.Zone))
	request.Date = cmp.Or(request.Date, today-1)
	if err := j.check(&request, today); err != nil {
		return nil, UsageError{err}
	}
	tx, err := j.Store.BeginRun(ctx, request.Rails)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	r := &run{Job: j, ctx: ctx, tx: tx, shelf: records.NewShelf(tx), progress: cmp.Or(j.Progress, &Progress{}), every: j.Settings.everyRail()}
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

func (j *Job) check(request *Request, today Date) error {
	if request.Date >= today && !request.DryRun {
		return fmt.Errorf("%s is not over in %s; use --dry-run to look ahead", request.Date, j.Settings.Zone)
	}
	if request.From > request.Date {
		return fmt.Errorf("--from %s is after --date %s", request.From, request.Date)
	}
	for _, name := range request.Rails {
		if j.Settings.Rail(name) == nil {
			return fmt.Errorf("%s is not a rail in the config", Quote(name))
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

func (r *run) reconcile(request Request) (*Result, error) {
	started := r.Now()
	if err := r.openRails(request); err != nil {
		return nil, err
	}
	readings, anythingNew, err := r.findNew()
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
	id, err := r.tx.NextRunID()
	if err != nil {
		return nil, err
	}
	if err := r.takeIn(readings); err != nil {
		return nil, err
	}
	r.progress.Parts.Store(int64(len(r.rails)) * records.Parts)
	for i, rail := range r.rails {
		rail.segment = &records.Segment{ID: id*MaxRails + int64(i)}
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
	return &Result{Summary: summary, Asked: request.Date}, r.tx.SaveRun(request.Rails, summary, started, r.Now())
}

// openRails settles the date, and loads what the store knows of this job's rails.
func (r *run) openRails(request Request) error {
	books, err := r.tx.Books()
	if err != nil {
		return err
	}
	if r.waivers, err = r.tx.Waivers(); err != nil {
		return err
	}
	r.asOf = request.Date
	for _, book := range books {
		r.asOf = max(r.asOf, book.Date)
		if book.Rail != noRail && r.Settings.Rail(book.Rail) == nil {
			return UsageError{fmt.Errorf("the store has the rail %s, which is not in the config: "+
				"put it back, with `until: DATE` on its sources if it has stopped", book.Rail)}
		}
	}
	if len(books) == 0 && request.BeforeFirstRun != nil {
		if err := request.BeforeFirstRun(request.Date); err != nil {
			return UsageError{err}
		}
	}
	r.inFlightFrom = r.Settings.inFlightFrom(r.asOf, r.Now())
	for _, name := range request.Rails {
		book := cmp.Or(bookOf(books, name), &Book{Rail: name, Start: cmp.Or(request.From, r.asOf)})
		state, err := openRail(r.tx, r.Settings, r.Settings.Rail(name), book, r.waivers)
		if err == nil && request.From != 0 && request.From < book.Start {
			err = state.startEarlier(request.From)
		}
		if err != nil {
			return err
		}
		r.rails = append(r.rails, newRailRun(state))
	}
	return nil
}

func bookOf(books []*Book, rail string) *Book {
	for _, book := range books {
		if book.Rail == rail {
			return book
		}
	}
	return nil
}

// inFlightFrom is the last hour of the date or, with a live ledger, before now.
func (s *Settings) inFlightFrom(date Date, now time.Time) Instant {
	if s.Ledger.Live != nil {
		return InstantOf(now.Add(-time.Hour))
	}
	return InstantOf(date.At(23, s.Zone))
}

// findNew lists the files to read, and reports whether anything at all has
// changed since the last run.
func (r *run) findNew() (map[*Feed][]*reading, bool, error) {
	touched, err := r.tx.Touched()
	if err != nil {
		return nil, false, err
	}
	links, err := r.tx.LineLinks()
	if err != nil {
		return nil, false, err
	}
	s := &survey{r.ctx, r.Settings, r.asOf, map[*Feed][]Match{}, map[string]string{}, map[*Feed][]*reading{}}
	anythingNew := r.Settings.Ledger.Live != nil || slices.ContainsFunc(touched, func(p Place) bool { return r.owns(p.Rail) })
	for _, rail := range r.rails {
		rail.Links = slices.DeleteFunc(slices.Clone(links), func(l LineLink) bool { return l.Rail != rail.Name })
		for _, feed := range rail.feeds(&r.Settings.Ledger) {
			if err := s.look(rail, feed); err != nil {
				return nil, false, err
			}
		}
		anythingNew = anythingNew || len(s.readings) > 0 || rail.book.Date != r.asOf ||
			rail.SettingsHash != r.Settings.Hash || !slices.Equal(rail.Gaps, r.gapsOf(rail))
	}
	return s.readings, anythingNew, nil
}

// owns reports whether a rail is this job's. The keys with no payment are every job's.
func (r *run) owns(rail string) bool {
	return rail == noRail || slices.ContainsFunc(r.rails, func(own *railRun) bool { return own.Name == rail })
}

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

func (r *run) closeSpills() {
	for _, rail := range r.rails {
		for _, spill := range rail.spills() {
			spill.Close()
		}
	}
}
