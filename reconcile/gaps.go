package reconcile

import (
	"fmt"
	"slices"
	"strings"
)

// Gap is evidence that should be there and is not. It stops its rail; a gap in
// the ledger stops all.
type Gap struct {
	Finding Finding `json:"finding"`
	Source  string  `json:"source"`
	Date    Date    `json:"date"`
	Path    string  `json:"path"`
	Detail  string  `json:"detail"`
}

// rail returns the rail whose file it is, or noRail for the ledger's.
func (g *Gap) rail() string {
	if rail, _, _ := strings.Cut(g.Source, "/"); rail != LedgerName {
		return rail
	}
	return noRail
}

// feedOf is a feed as one rail sees it.
type feedOf struct {
	*Feed
	source string // RAIL/NAME
	since  Date   // the first date expected
}

func (r *railState) feeds(ledger *Ledger) (feeds []feedOf) {
	if ledger.Payments != nil {
		feeds = append(feeds, feedOf{ledger.Payments, PaymentsSource, r.book.Start})
	}
	if ledger.Keys != nil {
		if r.KeysSince == 0 {
			r.KeysSince = max(r.book.Start, r.book.Date+1)
		}
		feeds = append(feeds, feedOf{ledger.Keys, KeysSource, r.KeysSince})
	} else {
		r.KeysSince = 0
	}
	for _, source := range r.Rail.Sources {
		feeds = append(feeds, feedOf{&source.Feed, r.Name + "/" + source.Name, r.memory.Sources[r.numberOf(source)].Since})
	}
	return feeds
}

// findGaps lists what a feed still owes as of a date.
func (r *railState) findGaps(feed feedOf, asOf Date) (gaps []Gap) {
	waived, taken := r.waived[feed.source], r.files.taken(feed.source)
	add := func(finding Finding, date Date, path, problem string) {
		gaps = append(gaps, Gap{finding, feed.source, date, path, fmt.Sprintf(
			"%s. Only if it has nothing that matters, go on without it: `reconcile files waive --source %s --date %s`.", problem, feed.source, date)})
	}
	came := map[Date]bool{}
	for _, file := range taken {
		came[file.Date] = true
	}
	for _, file := range r.files.inState(feed.source, FileRefused) {
		if came[file.Date] = true; !waived[file.Date] {
			add(UnreadableFile, file.Date, file.Path, file.Problem)
		}
	}
	last := asOf - Date(feed.LateByDays)
	if feed.Until != 0 {
		last = min(last, feed.Until)
	}
	quietSince := feed.since
	for date := feed.since; date <= last; date++ {
		switch {
		case came[date] || waived[date]:
			quietSince = date + 1
		case !feed.AnyDay && feed.WorksOn(date):
			add(MissingFile, date, feed.Files.For(date), fmt.Sprintf("No file matches %s. Fetch it", feed.Files.For(date)))
		}
	}
	if feed.AnyDay && feed.Until == 0 && int(last-quietSince) >= feed.MaxQuietDays {
		add(MissingFile, quietSince+Date(feed.MaxQuietDays), feed.Files.text, fmt.Sprintf(
			"No new file has matched %s for more than %d days. Fetch one", feed.Files.text, feed.MaxQuietDays))
	}
	for _, broken := range brokenChains(taken, waived) {
		add(MissingFile, broken.file.Date, broken.file.Path,
			fmt.Sprintf("%s: statement %s of account %s %s", broken.file.Path, broken.ID, broken.Account, broken.problem))
	}
	return gaps
}

type filedStatement struct {
	Statement
	file    *File
	problem string
}

// brokenChains returns the statements that do not open where the last one
// closed, or that end an account on a page that is not the last. Within a date they may come in any order, and any may be sent twice.
func brokenChains(files []*File, waived map[Date]bool) (broken []filedStatement) {
	type account struct {
		name     string
		currency Currency
	}
	var accounts []account
	queues, seen := map[account][]filedStatement{}, map[Statement]bool{}
	for _, file := range files {
		for _, s := range file.Proof.Statements {
			a := account{s.Account, s.Closing.Currency}
			if !slices.Contains(accounts, a) {
				accounts = append(accounts, a)
			}
			if !seen[s] {
				seen[s], queues[a] = true, append(queues[a], filedStatement{Statement: s, file: file})
			}
		}
	}
	for _, a := range accounts {
		var last *filedStatement
		for queue := queues[a]; len(queue) > 0; queue = queue[1:] {
			at := nextInChain(queue, last)
			queue[0], queue[at] = queue[at], queue[0]
			next := &queue[0]
			if last != nil && next.Opening != last.Closing && !anyWaived(waived, last.file.Date, next.file.Date) {
				next.problem = fmt.Sprintf("opens at %s, but the one before closed at %s. Fetch the statement between them", next.Opening, last.Closing)
				broken = append(broken, *next)
			}
			last = next
		}
		if last != nil && last.Unfinished && last.problem == "" && !waived[last.file.Date] {
			last.problem = "says that another page follows. Fetch that page"
			broken = append(broken, *last)
		}
	}
	return broken
}

// nextInChain picks among the statements of the earliest date: one that opens
// where last closed (an empty one first), else one that follows none of the others.
func nextInChain(queue []filedStatement, last *filedStatement) int {
	count := 1
	for count < len(queue) && queue[count].file.Date == queue[0].file.Date {
		count++
	}
	day := queue[:count]
	follows := func(s filedStatement) bool { return last != nil && s.Opening == last.Closing }
	for _, fits := range []func(filedStatement) bool{
		func(s filedStatement) bool { return follows(s) && s.Opening == s.Closing },
		follows,
		func(s filedStatement) bool {
			return !slices.ContainsFunc(day, func(o filedStatement) bool { return o.Statement != s.Statement && o.Closing == s.Opening })
		},
	} {
		if at := slices.IndexFunc(day, fits); at >= 0 {
			return at
		}
	}
	return 0
}

func anyWaived(waived map[Date]bool, after, through Date) bool {
	for date := min(after+1, through); date <= through; date++ {
		if waived[date] {
			return true
		}
	}
	return false
}
