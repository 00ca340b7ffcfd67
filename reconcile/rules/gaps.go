package rules

import (
	"fmt"

	"reconcile/reconcile"
)

// A rail with a gap goes on reading, but decides, sends and mends nothing.

// Feed is a series of files as one rail sees it.
type Feed struct {
	*reconcile.Feed
	Source string         // RAIL/NAME
	Since  reconcile.Date // the first date expected
}

// Feeds lists the ledger's exports, and then the rail's sources.
func (r *Rail) Feeds() (feeds []Feed) {
	ledger := &r.Settings.Ledger
	if ledger.Payments != nil {
		feeds = append(feeds, Feed{ledger.Payments, reconcile.PaymentsSource, r.History.Start})
	}
	if ledger.Keys != nil {
		feeds = append(feeds, Feed{ledger.Keys, reconcile.KeysSource, r.History.KeysSince})
	}
	for _, s := range r.Sources {
		since := r.History.Sources[r.History.SourceNumber(s.Name)].Since
		feeds = append(feeds, Feed{&s.Feed, r.Name + "/" + s.Name, since})
	}
	return feeds
}

// Gaps lists all that the rail is still owed.
func (r *Rail) Gaps() (gaps []reconcile.Gap) {
	for _, file := range r.History.Files.InState(reconcile.DatabaseSource, reconcile.FileRefused) {
		if r.Settings.Ledger.Live != nil {
			gaps = append(gaps, reconcile.Gap{Finding: reconcile.UnreadableFile, Source: file.Source, Date: r.AsOf, Path: file.Path,
				Detail: file.Problem + ", and run again."})
		}
	}
	for _, feed := range r.Feeds() {
		gaps = append(gaps, r.gapsOf(feed)...)
	}
	return gaps
}

func (r *Rail) isWaived(source string, date reconcile.Date) bool {
	return r.waived[reconcile.Waiver{Source: source, Date: date}]
}

func (r *Rail) gapsOf(feed Feed) (gaps []reconcile.Gap) {
	add := func(finding reconcile.Finding, date reconcile.Date, path, problem string) {
		detail := fmt.Sprintf("%s. Only if it has nothing that matters, go on without it: `reconcile files waive --source %s --date %s`.",
			problem, feed.Source, date)
		gaps = append(gaps, reconcile.Gap{Finding: finding, Source: feed.Source, Date: date, Path: path, Detail: detail})
	}
	taken := r.History.Files.Taken(feed.Source)
	came := map[reconcile.Date]bool{}
	for _, file := range taken {
		came[file.Date] = true
	}
	for _, file := range r.History.Files.InState(feed.Source, reconcile.FileRefused) {
		came[file.Date] = true
		if !r.isWaived(feed.Source, file.Date) {
			add(reconcile.UnreadableFile, file.Date, file.Path, file.Problem)
		}
	}
	last := r.AsOf - reconcile.Date(feed.LateByDays)
	if feed.Until != 0 {
		last = min(last, feed.Until)
	}
	quietSince := feed.Since
	for date := feed.Since; date <= last; date++ {
		if came[date] || r.isWaived(feed.Source, date) {
			quietSince = date + 1
		} else if !feed.AnyDay && feed.WorksOn(date) {
			add(reconcile.MissingFile, date, feed.Files.For(date), fmt.Sprintf("No file matches %s. Fetch it", feed.Files.For(date)))
		}
	}
	if feed.AnyDay && feed.Until == 0 && int(last-quietSince) >= feed.MaxQuietDays {
		add(reconcile.MissingFile, quietSince+reconcile.Date(feed.MaxQuietDays), feed.Files.String(),
			fmt.Sprintf("No new file has matched %s for more than %d days. Fetch one", feed.Files, feed.MaxQuietDays))
	}
	waived := func(date reconcile.Date) bool { return r.isWaived(feed.Source, date) }
	for _, broken := range brokenChains(taken, waived) {
		add(reconcile.MissingFile, broken.file.Date, broken.file.Path,
			fmt.Sprintf("%s: statement %s of account %s %s", broken.file.Path, broken.ID, broken.Account, broken.problem))
	}
	return gaps
}
