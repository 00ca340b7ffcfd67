package engine

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

// caseLoader makes cases of records, with what the other rails know.
type caseLoader struct {
	*session
	rails     []*railState // every rail that has run
	keysAlone *railState   // of keys with no payment
	keys      *rules.Keys
	// behind has the rails that have yet to take in the date's ledger.
	behind     map[string]bool
	allRailsIn bool
	reach      int

	matches map[reconcile.Place][]reconcile.ManualMatch // from or to each place
	related map[node]records.Record
	ties    map[node]*rules.Ties
	groups  [][]node // of related records
}

// openCaseLoader takes the rails that are already open, and opens the others.
func (s *session) openCaseLoader(opened []*railState) (*caseLoader, error) {
	statuses, err := s.tx.Rails()
	if err != nil {
		return nil, err
	}
	s.asOf = max(s.asOf, LatestDate(statuses))
	l := &caseLoader{session: s, behind: map[string]bool{}, reach: s.reachInDays(),
		matches: map[reconcile.Place][]reconcile.ManualMatch{}, ties: map[node]*rules.Ties{}}
	for _, settings := range s.settings.Rails {
		rail, err := l.open(settings, opened, StatusOf(statuses, settings.Name))
		if err != nil {
			return nil, err
		}
		l.behind[settings.Name] = rail == nil || rail.status.Date != s.asOf
		if rail != nil {
			l.addRail(rail)
		}
	}
	l.findRailsBehind()
	l.keysAlone = newRailState(cmp.Or(StatusOf(statuses, reconcile.NoRail), &RailStatus{}))
	if err := l.keysAlone.load(s.tx); err != nil {
		return nil, err
	}
	l.keysAlone.Rail = rules.KeysAlone(s.settings, l.ruleRails(), s.asOf, s.now)
	l.keysAlone.status.Start = l.keysAlone.History.Start
	l.joinKeys(opened)
	return l, nil
}

// open returns nil for a rail that has never run.
func (l *caseLoader) open(settings *reconcile.Rail, opened []*railState, status *RailStatus) (*railState, error) {
	if at := slices.IndexFunc(opened, func(r *railState) bool { return r.Name == settings.Name }); at >= 0 {
		l.weigh(opened[at]) // another job may have moved the date on
		return opened[at], nil
	}
	if status == nil {
		return nil, checkIsNew(l.tx, settings.Name)
	}
	return l.openRail(settings, status)
}

func (l *caseLoader) addRail(rail *railState) {
	l.rails = append(l.rails, rail)
	for _, match := range rail.matches {
		for _, key := range []reconcile.MatchKey{match.From, match.To} {
			place := reconcile.Place{Rail: rail.Name, MatchKey: key}
			l.matches[place] = append(l.matches[place], match)
		}
	}
}

// findRailsBehind adds those that lack a late or corrected export, which another
// rail's job took in on this date.
func (l *caseLoader) findRailsBehind() {
	type version struct{ path, sha256 string }
	newest := map[version]*reconcile.File{}
	has := map[*railState]map[version]bool{}
	for _, rail := range l.rails {
		has[rail] = map[version]bool{}
		for _, file := range rail.files {
			if file.Source != reconcile.PaymentsSource || file.State == reconcile.FileRefused {
				continue
			}
			has[rail][version{file.Path, file.SHA256}] = true
			if file.State == reconcile.FileTaken && file.TakenOn == l.asOf {
				newest[version{file.Path, file.SHA256}] = file
			}
		}
	}
	for _, rail := range l.rails {
		for v, file := range newest {
			lacks := !has[rail][v] && file.Date >= rail.status.Start && !rail.status.Stopped
			l.behind[rail.Name] = l.behind[rail.Name] || lacks
		}
	}
	l.allRailsIn = !slices.ContainsFunc(l.settings.Rails, func(rail *reconcile.Rail) bool { return l.behind[rail.Name] })
}

func (l *caseLoader) ruleRails() []*rules.Rail {
	return convert(l.rails, func(rail *railState) *rules.Rail { return rail.Rail })
}

func (l *caseLoader) railsAndKeysAlone() []*railState {
	return append(slices.Clone(l.rails), l.keysAlone)
}

// joinKeys goes by the rail that read the ledger last.
func (l *caseLoader) joinKeys(opened []*railState) {
	rails := slices.Clone(l.rails)
	slices.SortStableFunc(rails, func(a, b *railState) int {
		return cmp.Or(cmp.Compare(b.status.Date, a.status.Date), cmp.Compare(slices.Index(opened, b), slices.Index(opened, a)))
	})
	if len(rails) == 0 {
		rails = append(rails, l.keysAlone)
	}
	l.keys = rules.NewKeys(convert(rails, func(rail *railState) rules.RailKeys {
		return rules.RailKeys{Rail: rail.Rail, Keys: convert(rail.keys.all, func(key *trackedKey) *rules.Key { return &key.Key })}
	}))
}

// loadedCase is a case, and where it came from.
type loadedCase struct {
	rules.Case
	rail  *railState
	hash  uint64
	stamp uint64 // changes when anything in the case does, but its actions and the date
}

// load makes a record's case, all but its actions. It reuses c's memory.
func (l *caseLoader) load(c *loadedCase, rail *railState, record records.Record) error {
	c.rail, c.hash, c.stamp = rail, record.Hash, xxh3.HashString(record.Value)
	c.Rail, c.MatchKey, c.LedgerKeys = rail.Rail, reconcile.MatchKey(record.Key), l.keys
	c.Ties, c.Actions, c.LinkedAway = rules.Ties{}, nil, false
	if ties := l.ties[node{rail, record.Hash}]; ties != nil {
		c.Ties = *ties
	}
	if _, err := codec.Decode(&c.Facts, record.Value); err != nil {
		return err
	}
	if err := l.moveMatchedLines(c); err != nil {
		return err
	}
	c.Assemble()
	c.stamp = xxh3.HashSeed(c.appendCircumstances(make([]byte, 0, 128)), c.stamp)
	return nil
}

// moveMatchedLines gives the case the lines that people have matched to it, and takes away the others.
func (l *caseLoader) moveMatchedLines(c *loadedCase) error {
	var joining []reconcile.LineRow
	for _, match := range l.matches[c.Place()] {
		source, err := l.record(c.rail, match.From)
		if err != nil {
			return err
		}
		var from reconcile.Facts
		if _, err := codec.Decode(&from, source.Value); err != nil {
			return err
		}
		matched, left := rules.SplitMatched(&match, from.Lines)
		c.stamp = xxh3.HashStringSeed(source.Value, c.stamp)
		if match.From == c.MatchKey {
			c.Facts.Lines, c.LinkedAway = left, true
		} else {
			joining = append(joining, matched...)
		}
	}
	c.Facts.Lines = append(c.Facts.Lines, joining...)
	return nil
}

// appendCircumstances appends all that a verdict reads beside the record itself.
func (c *loadedCase) appendCircumstances(data []byte) []byte {
	flag := func(set bool) {
		data = append(data, 0)
		if set {
			data[len(data)-1] = 1
		}
	}
	flag(c.WindowClosed)
	data = binary.AppendVarint(data, int64(c.Opened))
	for _, key := range c.Keys {
		flag(key.InProgress)
		flag(key.Payment != nil)
		data = binary.AppendVarint(append(data, byte(key.Elsewhere)), int64(key.CreatedAt))
		data = binary.AppendVarint(binary.AppendVarint(data, int64(key.File)), int64(key.Row))
	}
	for _, moved := range c.Ties.Moved {
		data = append(append(data, moved.ID...), 0)
	}
	if kept := c.Ties.DuplicateOf; kept != nil {
		data = binary.AppendVarint(append(append(append(data, kept.Rail...), kept.MatchKey...), kept.PaymentID...), kept.Refunded)
	}
	return append(append(data, 0), c.Ties.PaidBy...)
}

// setActions gives each case its actions.
func (l *caseLoader) setActions(cases []*loadedCase) error {
	actions, err := l.tx.ActionsOn(convert(cases, func(c *loadedCase) reconcile.MatchKey { return c.MatchKey }))
	byKey := ByMatchKey(actions)
	for _, c := range cases {
		c.SetActions(byKey[c.MatchKey])
	}
	return err
}
