package reconcile

import (
	"cmp"

	"reconcile/internal/records"
)

func (r *run) gapsOf(rail *railRun) (gaps []Gap) {
	if rail.live != nil && rail.live.Problem != "" {
		gaps = append(gaps, Gap{UnreadableFile, DatabaseSource, r.asOf, rail.live.Path, rail.live.Problem + ", and run again."})
	}
	for _, feed := range rail.feeds(&r.Settings.Ledger) {
		gaps = append(gaps, rail.findGaps(feed, r.asOf)...)
	}
	return gaps
}

// bringUpToDate merges what was read into the rail's records.
func (r *run) bringUpToDate(rail *railRun) error {
	if rail.live != nil {
		(&target{rail: rail, file: rail.live.File}).settle()
	}
	rail.Gaps, rail.calendar = r.gapsOf(rail), rail.calendarOf(false)
	rail.settleKeys(r.asOf)
	if rail.Paired == nil {
		rail.Paired = map[uint64]bool{}
	}
	if err := cmp.Or(r.joinLinks(rail), r.resolveAliases(rail)); err != nil {
		return err
	}
	tally, err := r.sweep(rail)
	if err != nil {
		return err
	}
	tally.Facts.Taken += rail.payments.facts
	for _, s := range rail.lines {
		tally.Facts.Taken += s.facts + s.seekers.facts
	}
	if rail.live != nil && rail.live.State == FileTaken {
		if err := r.lookUpKeys(rail); err != nil {
			return err
		}
	}
	rail.Day.follow(r.asOf, &tally)
	rail.SettingsHash, rail.book.Date, rail.book.Stopped = r.Settings.Hash, r.asOf, len(rail.Gaps) > 0
	if err := rail.prove(); err != nil {
		return err
	}
	return r.rotateSegments(rail)
}

// rotateSegments puts tonight's segment last, and drops what is past its time.
func (r *run) rotateSegments(rail *railRun) error {
	if err := r.shelf.Flush(); err != nil {
		return err
	}
	var kept []*segment
	for _, s := range rail.Segments {
		drop := []records.Kind{asideKind, carriedKind}
		if r.asOf-s.Date >= linkDays+r.every.repeatReach() {
			drop = append(drop, linksKind)
		}
		if int(r.asOf-s.Date) > r.Settings.KeepDays {
			drop = append(drop, linksKind, aliases.Index, aliases.Pages, history.Index, history.Pages)
		}
		if err := r.shelf.Drop(&s.Segment, drop...); err != nil {
			return err
		}
		if s.Segment != (records.Segment{ID: s.ID}) {
			kept = append(kept, s)
		}
	}
	rail.Segments = append(kept, &segment{*rail.segment, r.asOf})
	return nil
}
