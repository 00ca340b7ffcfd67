package engine

import (
	"iter"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

// endedKeyDays is how long a key is tracked after it has left in_progress.
const endedKeyDays = 30

// trackedKey is a key that has been seen in progress.
type trackedKey struct {
	rules.Key
	open bool // it was in progress when the rail was last matched
	// doubted keeps an ended key while a mismatch or action on it is unfinished.
	doubted bool
}

// keyIndex finds tracked keys. Several clients may share a key's text.
type keyIndex struct {
	all    []*trackedKey
	byID   map[reconcile.KeyID]*trackedKey
	byText map[string][]*trackedKey
	sieve  sieve
}

func indexKeys(keys []*trackedKey) *keyIndex {
	x := &keyIndex{byID: make(map[reconcile.KeyID]*trackedKey, len(keys)), byText: make(map[string][]*trackedKey, len(keys)), sieve: newSieve(len(keys))}
	for _, key := range keys {
		x.add(key)
	}
	return x
}

func (x *keyIndex) add(key *trackedKey) {
	x.sieve.add(xxh3.HashString(key.IdemKey))
	x.all, x.byID[key.KeyID] = append(x.all, key), key
	x.byText[key.IdemKey] = append(x.byText[key.IdemKey], key)
}

func (x *keyIndex) mayHave(text string) bool {
	return len(x.all) > 0 && x.sieve.mayHave(xxh3.HashString(text))
}

func (x *keyIndex) withText(text string) []*trackedKey {
	if !x.mayHave(text) {
		return nil
	}
	return x.byText[text]
}

func (x *keyIndex) find(id reconcile.KeyID) *trackedKey {
	if !x.mayHave(id.IdemKey) {
		return nil
	}
	return x.byID[id]
}

// of yields the keys that [rules.HasKey] gives a payment.
func (x *keyIndex) of(p *reconcile.Payment, under reconcile.MatchKey) iter.Seq[*trackedKey] {
	return func(yield func(*trackedKey) bool) {
		text := rules.KeyTextOf(p, under)
		if p.ClientID == "" {
			slices.Values(x.withText(text))(yield)
		} else if key := x.find(reconcile.KeyID{ClientID: p.ClientID, IdemKey: text}); key != nil {
			yield(key)
		}
	}
}

// mayConcern is a quick test of whether a tracked key is one of a record's payments' or,
// if it has none, its reference.
func (x *keyIndex) mayConcern(under reconcile.MatchKey, rows []reconcile.PaymentRow) bool {
	for i := range rows {
		if x.mayHave(rules.KeyTextOf(&rows[i].Payment, under)) {
			return true
		}
	}
	return len(rows) == 0 && x.mayHave(string(under))
}

// keyNote replaces what a key knows of one match key. With no payment, it only clears that.
type keyNote struct {
	key     *trackedKey
	under   reconcile.MatchKey
	payment *reconcile.PaymentRow
}

// appendKeyNotes says which of a record's payments have, or had, tracked keys. The notes
// hold no part of the record.
func (r *railState) appendKeyNotes(notes []keyNote, under reconcile.MatchKey, rows []reconcile.PaymentRow) []keyNote {
	if !r.keys.mayConcern(under, rows) {
		return notes
	}
	under, rows = reconcile.MatchKey(strings.Clone(string(under))), slices.Clone(rows)
	for i := range rows {
		for key := range r.keys.of(&rows[i].Payment, under) {
			notes = append(notes, keyNote{key: key, under: under})
		}
	}
	for _, p := range rules.StandPayments(nil, rows, r.files) {
		newest := *p.PaymentRow
		for _, text := range []*string{&newest.ID, &newest.ClientID, &newest.IdemKey, &newest.OrderID} {
			*text = strings.Clone(*text)
		}
		var noted []*trackedKey
		for i := range p.Rows {
			for key := range r.keys.of(&p.Rows[i].Payment, under) {
				if !slices.Contains(noted, key) {
					notes, noted = append(notes, keyNote{key, under, &newest}), append(noted, key)
				}
			}
		}
	}
	return notes
}

func (n keyNote) apply() {
	if n.payment == nil {
		n.key.Payments = slices.DeleteFunc(n.key.Payments, func(p rules.KeyPayment) bool { return p.MatchKey == n.under })
	} else {
		n.key.Payments = append(n.key.Payments, rules.KeyPayment{MatchKey: n.under, PaymentRow: *n.payment})
	}
}

func keyTaker(reading *reading) func(*reconcile.Key) error {
	dater := reading.targets[0].rail.RowDater(reading.Date)
	return func(k *reconcile.Key) error {
		for _, t := range reading.targets {
			if t.rail.track(k, reconcile.Origin{File: t.file.Version, Date: dater.DateOf(k.CreatedAt, 0)}) != nil {
				t.file.Kept++
			} else {
				t.file.Ignored++
			}
		}
		return nil
	}
}

// track returns nil for a key that has never been seen in progress.
func (r *railRun) track(k *reconcile.Key, origin reconcile.Origin) *trackedKey {
	key := r.keys.find(k.KeyID)
	if key == nil && !k.InProgress {
		return nil
	}
	if key == nil {
		key = &trackedKey{}
		key.KeyID = reconcile.KeyID{ClientID: strings.Clone(k.ClientID), IdemKey: strings.Clone(k.IdemKey)}
		r.keys.add(key)
	}
	key.Rows = append(key.Rows, rules.KeyRow{Origin: origin, Row: k.Row, InProgress: k.InProgress, CreatedAt: k.CreatedAt})
	return key
}

// sortKeys puts tonight's key rows in their place, once it is known which files count.
func (r *railRun) sortKeys() {
	var kept []*trackedKey
	for _, key := range r.keys.all {
		key.Rows = slices.DeleteFunc(key.Rows, func(row rules.KeyRow) bool { return r.retired[row.File] })
		key.Payments = slices.DeleteFunc(key.Payments, func(p rules.KeyPayment) bool { return r.retired[p.File] })
		if len(key.Rows) == 0 {
			continue
		}
		key.Sort(r.files)
		if r.live != nil { // an export's repeats stay, since those around them may yet be replaced
			key.Rows = withoutMiddleRepeats(key.Rows)
		}
		if key.InProgress() && !key.open {
			// Its lines, or its payment, may have been archived before we heard of it.
			r.wanted = append(r.wanted, r.hash(key.IdemKey))
			if r.live == nil {
				r.newKeysSince = min(r.newKeysSince, r.DateOf(key.Standing().CreatedAt))
			}
		}
		key.open = key.InProgress()
		if key.open || key.doubted || r.AsOf-key.Rows[len(key.Rows)-1].Date <= endedKeyDays {
			kept = append(kept, key)
		}
	}
	r.keys = indexKeys(kept)
}

// withoutMiddleRepeats keeps the first and last of each run of equal rows.
func withoutMiddleRepeats(rows []rules.KeyRow) (kept []rules.KeyRow) {
	for i, row := range rows {
		if i == 0 || i == len(rows)-1 || !row.SaysSameAs(rows[i-1]) || !row.SaysSameAs(rows[i+1]) {
			kept = append(kept, row)
		}
	}
	return kept
}
