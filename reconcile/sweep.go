package reconcile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"reconcile/internal/records"
)

// The sweep goes through a rail part by part. It merges each subject's carried,
// recalled and new facts, archives what is clean, carries what only waits for
// its lines, and sets the rest aside for the last pass.

// maxWatched bounds how many payments that are not pending are followed by id.
const maxWatched = 200_000

type sweep struct {
	*run
	rail          *railRun
	before        *records.Segment
	history       []*records.Segment
	rescan        []*records.Segment
	linked        map[string]bool // subjects that a person has linked
	payouts       bool
	blank         Case
	closedThrough Date
}

// sweeper is one goroutine's share of a sweep.
type sweeper struct {
	*sweep
	list, recalled []records.Record
	hashes         []uint64
	pieces         []string
	sorter         records.Sorter
	writer         records.ArchiveWriter
	facts          facts
	evidence       Evidence
	thisCase       Case
	carriedSize    int
	out            *sweptPart
}

// asideRecord is a record on its way to the last pass.
type asideRecord struct {
	records.Record
	before Money // its stake when it was carried in; zero if it was not
}

type sweptPart struct {
	archive        records.ArchivePart
	carried, aside []byte
	setAside       []asideRecord
	tally          sweepTally
	owners         []foundOwner
	watched        []watchedPayment
	paired         []uint64
	batches        batchChanges
}

type foundOwner struct {
	key   *trackedKey
	owner keyOwner
}

type watchedPayment struct {
	idHash  uint64
	subject string
	pending bool
}

func (r *run) sweep(rail *railRun) (sweepTally, error) {
	s := &sweep{run: r, rail: rail, before: rail.latest(), history: rail.segmentsSince(0),
		rescan: rail.segmentsSince(rail.rescanSince), linked: map[string]bool{}, payouts: rail.hasPayouts(),
		blank:         rail.blankCase(r.asOf, r.inFlightFrom),
		closedThrough: rail.calendar.closedThrough(r.asOf, rail.SettlesWithinDays)}
	for _, link := range rail.Links {
		s.linked[link.From], s.linked[link.To] = true, true
		rail.wanted = append(rail.wanted, rail.hash(link.From), rail.hash(link.To))
	}
	slices.Sort(rail.wanted)

	var tally sweepTally
	var owners []foundOwner
	watched, paired, batches := map[uint64][]string{}, map[uint64]bool{}, batchChanges{}
	err := records.EachPart(r.ctx, func(w *sweeper, part int) (*sweptPart, error) {
		w.sweep = s
		return w.sweepPart(part)
	}, func(part int, swept *sweptPart) error {
		tally.add(&swept.tally)
		for _, change := range swept.batches {
			batches.add(change)
		}
		owners = append(owners, swept.owners...)
		for _, p := range swept.watched {
			if p.pending || len(watched) < maxWatched {
				watched[p.idHash] = append(watched[p.idHash], strings.Clone(p.subject))
			}
		}
		for _, hash := range swept.paired {
			paired[hash] = true
		}
		r.progress.PartsSwept.Add(1)
		return cmp.Or(r.shelf.Put(rail.segment, asideKind, part, swept.aside),
			r.shelf.Put(rail.segment, carriedKind, part, swept.carried),
			r.shelf.PutArchive(rail.segment, history, part, swept.archive))
	})
	for _, found := range owners {
		if now := &found.key.Owner; now.PaymentID == found.owner.PaymentID || found.owner.outranks(*now) {
			*now = found.owner
		}
	}
	rail.Watched, rail.Paired = watched, paired
	rail.applyBatches(batches)
	return tally, err
}

func (w *sweeper) sweepPart(part int) (*sweptPart, error) {
	w.out = &sweptPart{carried: make([]byte, 0, w.carriedSize)}
	asideCount, carriedCount, err := w.load(part)
	if err != nil {
		return nil, err
	}
	order := w.sorter.Order(w.list)
	if err := w.recall(part, order, carriedCount); err != nil {
		return nil, err
	}
	w.writer.Start(w.rail.segment, history, part)
	for recalled := w.recalled; len(order) > 0 || len(recalled) > 0; {
		m := merging{}
		w.pieces = w.pieces[:0]
		if len(recalled) > 0 && (len(order) == 0 || compareRecords(recalled[0], w.list[order[0]]) <= 0) {
			m.Record, m.recalled = recalled[0], true
			w.pieces, recalled = append(w.pieces, m.Value), recalled[1:]
		} else {
			m.Record = w.list[order[0]]
		}
		for ; len(order) > 0 && w.list[order[0]].Hash == m.Hash && w.list[order[0]].Key == m.Key; order = order[1:] {
			if int(order[0]) < carriedCount { // it comes first, and is newer than history
				m.carried, m.aside, m.recalled, w.pieces = true, int(order[0]) < asideCount, false, w.pieces[:0]
			}
			w.pieces = append(w.pieces, w.list[order[0]].Value)
		}
		if err := w.merge(&m); err != nil {
			return nil, err
		}
	}
	if err := w.finishAside(); err != nil {
		return nil, err
	}
	w.carriedSize = len(w.out.carried) + len(w.out.carried)/16
	w.out.archive, err = w.writer.Finish()
	return w.out, err
}

func compareRecords(a, b records.Record) int {
	if a.Hash != b.Hash {
		return cmp.Compare(a.Hash, b.Hash)
	}
	return strings.Compare(a.Key, b.Key)
}

// load lists a part's records: those set aside, those carried, then tonight's facts.
func (w *sweeper) load(part int) (asideCount, carriedCount int, err error) {
	if w.list, err = w.shelf.Records(w.list[:0], w.before, asideKind, part, w.rail.hash); err != nil {
		return 0, 0, err
	}
	asideCount = len(w.list)
	if w.list, err = w.shelf.Records(w.list, w.before, carriedKind, part, w.rail.hash); err != nil {
		return 0, 0, err
	}
	carriedCount = len(w.list)
	spills := []*records.Spill{w.rail.payments.Spill, w.rail.resolved}
	for _, s := range w.rail.lines {
		spills = append(spills, s.Spill)
	}
	for _, spill := range spills {
		if w.list, err = w.rail.appendPart(w.list, spill, part); err != nil {
			return 0, 0, err
		}
	}
	return asideCount, carriedCount, nil
}

// recall fetches from history each subject that is needed and was not carried.
func (w *sweeper) recall(part int, order []int32, carriedCount int) (err error) {
	w.hashes, w.recalled = w.hashes[:0], w.recalled[:0]
	if len(w.history) == 0 {
		return nil
	}
	var last *records.Record
	for _, at := range order {
		record := &w.list[at]
		if int(at) >= carriedCount && (last == nil || last.Hash != record.Hash || last.Key != record.Key) {
			w.hashes = append(w.hashes, record.Hash)
		}
		last = record
	}
	inOrder := len(w.hashes)
	first, _ := slices.BinarySearch(w.rail.wanted, uint64(part)<<56)
	for _, hash := range w.rail.wanted[first:] {
		if records.PartOf(hash) != part {
			break
		}
		w.hashes = append(w.hashes, hash)
	}
	for _, segment := range w.rescan {
		var damaged error
		err := w.shelf.Scan(segment, history, part, w.rail.hash, func(record records.Record) {
			w.facts.reset()
			damaged = cmp.Or(damaged, w.facts.decode(record.Value))
			if w.dropRetired() || w.hasKeyInProgress(record.Key) {
				w.hashes = append(w.hashes, record.Hash)
			}
		})
		if err = cmp.Or(err, damaged); err != nil {
			return err
		}
	}
	if len(w.hashes) > inOrder {
		slices.Sort(w.hashes)
	}
	w.recalled, err = w.shelf.Recall(w.recalled, w.history, history, w.hashes, w.rail.hash)
	slices.SortFunc(w.recalled, compareRecords)
	return err
}

// merging is a subject whose pieces are in the sweeper. What was known before
// tonight, if anything, is the first piece.
type merging struct {
	records.Record
	recalled, carried, aside bool
}

// merge joins a subject's facts, and sends the record where it belongs.
func (w *sweeper) merge(m *merging) error {
	tally, f := &w.out.tally, &w.facts
	f.reset()
	var before Money
	known, fresh := 0, w.pieces
	if m.recalled || m.carried {
		if err := f.decode(fresh[0]); err != nil {
			return err
		}
		known, fresh = f.count(), fresh[1:]
	}
	knownLines := len(f.lines)
	if m.carried {
		before = f.stake()
	} else {
		tally.Facts.Recalled += int64(known)
	}
	for _, piece := range fresh {
		if err := f.decode(piece); err != nil {
			return err
		}
	}
	all := f.count()
	rebatch := w.payouts && (len(fresh) > 0 || len(w.rail.retired) > 0)
	if rebatch {
		w.out.batches.count(f.lines[:knownLines], -1)
	}
	retired := w.dropRetired()
	if rebatch {
		w.out.batches.count(f.lines, +1)
	}
	if w.rail.live != nil && len(f.payments) > 1 {
		f.dropRepeatedRows()
	}
	if f.count() < all {
		tally.Facts.Dropped += int64(all - f.count())
		w.pieces = append(w.pieces[:0], f.encode())
	}
	changed, stake := retired || f.count() > known, f.stake()

	switch w.route(m, changed) {
	case toHistory:
		// An empty record is kept only to hide an older one.
		if f.count() > 0 || m.recalled || m.carried {
			w.writer.Add(m.Hash, m.Key, w.pieces...)
		}
		tally.Facts.Archived += int64(f.count())
		tally.carry(before, Money{})
		if changed {
			tally.match(&w.evidence)
		}
	case toCarried:
		w.out.carried = records.AppendPieces(w.out.carried, m.Key, w.pieces)
		tally.Facts.Closing += int64(f.count())
		tally.carry(before, stake)
		tally.of(stake.Currency).Waiting.add(stake.Minor)
	case toAside:
		if changed || !m.aside {
			w.rail.agenda.reopen(m.Hash)
		}
		m.Value = strings.Join(w.pieces, "")
		w.out.setAside = append(w.out.setAside, asideRecord{m.Record, before})
	}
	return nil
}

type destination int

const (
	toHistory destination = iota
	toCarried
	toAside
)

// route decides the subject as if it stood alone. That is enough unless a key,
// a twin, an earlier decision or a person has a say.
func (w *sweeper) route(m *merging, changed bool) destination {
	e := &w.evidence
	e.gather(m.Key, &w.facts, w.rail.railState, nil)
	if w.findOwners(m.Hash) || len(w.linked) > 0 && w.linked[m.Key] {
		return toAside
	}
	if w.rail.Paired[m.Hash] {
		return toAside
	}
	if m.aside {
		switch entry, decided := w.rail.agenda.find(m.Hash); {
		case entry.Finished && !changed:
			return toHistory
		case decided:
			return toAside
		}
	}
	w.thisCase = w.blank
	w.thisCase.Evidence, w.thisCase.WindowClosed = e, e.Opened <= w.closedThrough
	switch verdict := Decide(&w.thisCase); {
	case len(verdict.Found) > 0:
		return toAside
	case verdict.Waiting == "" && (m.recalled || m.carried) && changed && e.hasUnrecordedReturn():
		return toAside // the return may be ours, of a payment that we should not keep
	case verdict.Waiting == "":
		return toHistory
	case len(e.Payments) == 0 || slices.ContainsFunc(e.Payments, func(p StandingPayment) bool { return p.Status == Pending }):
		return toAside
	}
	return toCarried
}

// dropRetired removes the facts of replaced and refused files.
func (w *sweeper) dropRetired() (dropped bool) {
	f, retired := &w.facts, w.rail.retired
	if len(retired) == 0 {
		return false
	}
	count := f.count()
	f.payments = slices.DeleteFunc(f.payments, func(p PaymentFact) bool { return retired[p.File] })
	f.lines = slices.DeleteFunc(f.lines, func(l LineFact) bool { return retired[l.File] })
	return f.count() < count
}

func (w *sweeper) hasKeyInProgress(subject string) bool {
	return slices.ContainsFunc(w.facts.payments, func(p PaymentFact) bool {
		key := w.rail.keys.of(&p.Payment, subject)
		return key != nil && key.Open
	})
}

// findOwners notes which payments have tracked keys, and reports whether a key
// in progress has a say in the subject.
func (w *sweeper) findOwners(hash uint64) (inProgress bool) {
	e := &w.evidence
	if len(w.rail.Keys) == 0 {
		return false
	}
	for _, payments := range [...][]StandingPayment{e.Earlier.Payments, e.Payments} {
		for _, p := range payments {
			if key := w.rail.keys.of(&p.Payment, e.Subject); key != nil {
				w.out.owners = append(w.out.owners, foundOwner{key, keyOwner{hash, strings.Clone(p.ID), p.Status, p.CreatedAt}})
				inProgress = inProgress || key.Open
			}
		}
	}
	return inProgress || len(e.Payments) == 0 && slices.ContainsFunc(w.rail.keys.withText(e.Subject), (*trackedKey).inProgress)
}

// finishAside asks a live ledger about the records set aside, and writes them out.
func (w *sweeper) finishAside() error {
	out := w.out
	lookedUp := w.rail.live != nil && w.rail.live.State == FileTaken
	if lookedUp {
		added, err := w.lookUp(w.rail, out.setAside)
		if err != nil {
			return err
		}
		out.tally.Facts.Taken += added
	}
	for _, record := range out.setAside {
		w.facts.reset()
		if err := w.facts.decode(record.Value); err != nil {
			return err
		}
		out.aside = records.Append(out.aside, record.Key, record.Value)
		out.tally.Facts.Closing += int64(w.facts.count())
		out.tally.carry(record.before, w.facts.stake())
		if w.rail.Paired[record.Hash] {
			out.paired = append(out.paired, record.Hash)
		}
		w.evidence.gather(record.Key, &w.facts, w.rail.railState, nil)
		if lookedUp {
			w.findOwners(record.Hash)
		}
		for _, p := range w.evidence.Payments {
			out.watched = append(out.watched, watchedPayment{xxh3.HashString(p.ID), record.Key, p.Status == Pending})
		}
	}
	out.setAside = nil
	return nil
}
