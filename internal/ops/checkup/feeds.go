package checkup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"reconcile/internal/report/figures"
	"reconcile/reconcile"
	"reconcile/reconcile/engine/arrival"
)

// feed is a series of files with the means to read one.
type feed struct {
	*reconcile.Feed
	source string // RAIL/NAME
	count  func(reconcile.Input) (rows int64, err error)
}

func feedOf[Row any](source string, f *reconcile.Feed, read reconcile.Reader[Row], accept func(*Row) error) feed {
	return feed{f, source, func(in reconcile.Input) (rows int64, err error) {
		_, err = read(in, func(row *Row) error {
			rows++
			return accept(row)
		})
		return rows, err
	}}
}

func acceptAll[Row any](*Row) error { return nil }

func (c *checkup) feeds() (checks []func() Result) {
	add := func(f feed) { checks = append(checks, func() Result { return c.latestFiles(f) }) }
	ledger := c.Settings.Ledger
	if ledger.Payments != nil {
		add(feedOf(reconcile.PaymentsSource, ledger.Payments, ledger.ReadPayments, func(p *reconcile.Payment) error {
			_, err := c.Settings.RailOf(p)
			return err
		}))
	}
	if ledger.Keys != nil {
		add(feedOf(reconcile.KeysSource, ledger.Keys, ledger.ReadKeys, acceptAll))
	}
	for _, rail := range c.Settings.Rails {
		for _, source := range rail.Sources {
			add(feedOf(rail.Name+"/"+source.Name, &source.Feed, source.Read, acceptAll))
		}
	}
	return checks
}

func (c *checkup) latestFiles(f feed) Result {
	yesterday := reconcile.DateOf(c.Now().In(c.Settings.Zone)) - 1
	if f.Until != 0 && f.Until < yesterday {
		return passed(f.source, "retired since "+f.Until.String())
	}
	expected := f.lastExpected(yesterday)
	matches, err := f.Files.Find(c.Settings.Dir, filepath.Glob)
	if err != nil {
		return failed(f.source, err, "Mend its pattern of files.")
	}
	result, newest := passed(f.source, "its files were taken in, and have been moved away"), c.taken[f.source]
	if len(matches) > 0 {
		latest := c.latest(matches, yesterday)
		result, newest = c.read(f, latest), max(newest, latest[0].Date)
	} else if newest == 0 {
		return c.noFiles(f, f.Files.For(expected))
	}
	if result.Grade == Passed && !f.AnyDay && newest < expected {
		result.Grade = Warned
		result.Remedy = fmt.Sprintf("%s has yet to come. Fetch it, or set the source's days, holidays or late_by_days.", f.Files.For(expected))
	}
	return result
}

func (f feed) lastExpected(yesterday reconcile.Date) reconcile.Date {
	date := yesterday - reconcile.Date(f.LateByDays)
	for !f.WorksOn(date) {
		date--
	}
	return date
}

// latest returns the files of the last date that is over, since today's may be
// half written; or, if names have no dates, the file that was changed last.
func (c *checkup) latest(matches []reconcile.Match, yesterday reconcile.Date) []reconcile.Match {
	if matches[0].Date == 0 {
		changed := func(m reconcile.Match) int64 {
			if info, err := os.Stat(reconcile.Resolve(c.Settings.Dir, m.Path)); err == nil {
				return info.ModTime().UnixNano()
			}
			return 0
		}
		return []reconcile.Match{slices.MaxFunc(matches, func(a, b reconcile.Match) int { return cmp.Compare(changed(a), changed(b)) })}
	}
	date := slices.MinFunc(matches, func(a, b reconcile.Match) int { return cmp.Compare(a.Date, b.Date) }).Date
	for _, match := range matches {
		if match.Date <= yesterday {
			date = max(date, match.Date)
		}
	}
	return slices.DeleteFunc(matches, func(m reconcile.Match) bool { return m.Date != date })
}

func (c *checkup) read(f feed, files []reconcile.Match) Result {
	var total int64
	for _, match := range files {
		path := reconcile.Resolve(c.Settings.Dir, match.Path)
		remedy := "See that it is a file that this user may read."
		file, err := arrival.Open(c.ctx, path, new(atomic.Int64))
		if err == nil {
			var rows int64
			rows, err = f.count(reconcile.Input{Name: match.Path, Stream: file, Random: file, Size: file.Size})
			_, _, unfinished := file.Finish()
			total, err = total+rows, cmp.Or(unfinished, err)
			remedy = fmt.Sprintf("Mend the file or its mapping; `reconcile inspect %s --source %s` shows how it is read.", path, f.source)
		}
		if errors.Is(err, arrival.ErrChanging) {
			return Result{Warned, f.source, reconcile.ProblemOf(match.Path, err), "Check again when it has arrived."}
		} else if err != nil {
			return Result{Failed, f.source, reconcile.ProblemOf(match.Path, err), remedy}
		}
	}
	names := files[0].Path
	if len(files) > 1 {
		names += fmt.Sprintf(" and %d more of its date", len(files)-1)
	}
	return passed(f.source, figures.Plural(total, "row", "rows")+" in "+names)
}

// noFiles shows what the folder does hold, which usually shows what is wrong with the pattern.
func (c *checkup) noFiles(f feed, pattern string) Result {
	const namesShown = 3
	result := Result{Failed, f.source, "no file matches " + pattern + ", or that of any other date", "Put a file there, or mend the pattern in the config."}
	if !f.Files.Dated() {
		result.Found = "no file matches " + pattern
	}
	dir := reconcile.Resolve(c.Settings.Dir, filepath.Dir(pattern))
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries[max(len(entries)-namesShown, 0):] {
		names = append(names, reconcile.Quote(entry.Name()))
	}
	if len(names) > 0 {
		result.Remedy += " The folder has names such as " + strings.Join(names, ", ") + "; {date:YYYYMMDD} is one of the other ways to spell a date."
	} else if err != nil && !strings.ContainsAny(filepath.Dir(pattern), "*?[") {
		result.Found += fmt.Sprintf(" (%s: %v)", dir, errors.Unwrap(err))
	}
	return result
}
