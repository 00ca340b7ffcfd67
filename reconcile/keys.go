package reconcile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// endedKeyDays is how long a key is tracked after it has left in_progress.
const endedKeyDays = 30

// trackedKey is a key that has been seen in progress. All others are ignored.
type trackedKey struct {
	KeyID
	Rows  []keyRow // oldest first
	Owner keyOwner
	Open  bool // it was in progress at the last sweep
	// Doubted keeps an ended key while a mismatch or action on it is unfinished.
	Doubted bool
}

type keyRow struct {
	Origin
	Row        int
	InProgress bool
	CreatedAt  Instant
}

// keyOwner is the payment that has a key. The zero keyOwner is none.
type keyOwner struct {
	Subject   uint64 // its hash
	PaymentID string
	Status    PaymentStatus
	CreatedAt Instant
}

// outranks prefers a payment that has not failed, and then the later one.
func (o keyOwner) outranks(other keyOwner) bool {
	stands := func(o keyOwner) int {
		return slices.Index([]PaymentStatus{0, Failed, Pending, Succeeded}, o.Status)
	}
	return cmp.Or(cmp.Compare(stands(o), stands(other)), cmp.Compare(o.CreatedAt, other.CreatedAt),
		cmp.Compare(o.PaymentID, other.PaymentID)) > 0
}

func (k *trackedKey) inProgress() bool { return k.Rows[len(k.Rows)-1].InProgress }

// current returns the key as it stands, from the row that first said so.
func (k *trackedKey) current() CaseKey {
	at := len(k.Rows) - 1
	for at > 0 && k.Rows[at-1].InProgress == k.Rows[at].InProgress && k.Rows[at-1].CreatedAt == k.Rows[at].CreatedAt {
		at--
	}
	row := k.Rows[at]
	return CaseKey{Key: Key{k.KeyID, row.InProgress, row.CreatedAt, row.Row}, Origin: row.Origin}
}

// keyIndex finds tracked keys by their text, which several clients may share.
type keyIndex struct {
	byText map[string][]*trackedKey
	sieve  sieve
}

func indexKeys(keys []*trackedKey) *keyIndex {
	index := &keyIndex{byText: make(map[string][]*trackedKey, len(keys)), sieve: newSieve(len(keys))}
	for _, key := range keys {
		index.add(key)
	}
	return index
}

func (x *keyIndex) add(key *trackedKey) {
	x.sieve.add(xxh3.HashString(key.IdemKey))
	x.byText[key.IdemKey] = append(x.byText[key.IdemKey], key)
}

func (x *keyIndex) withText(text string) []*trackedKey {
	if !x.sieve.mayHave(xxh3.HashString(text)) {
		return nil
	}
	return x.byText[text]
}

func (x *keyIndex) find(id KeyID) *trackedKey {
	for _, key := range x.withText(id.IdemKey) {
		if key.ClientID == id.ClientID {
			return key
		}
	}
	return nil
}

// of returns the key of a payment. One that names no key has the key that is
// its reference, and one that names no client may have any client's.
func (x *keyIndex) of(p *Payment, subject string) *trackedKey {
	for _, key := range x.withText(cmp.Or(p.IdemKey, subject)) {
		if p.ClientID == "" || p.ClientID == key.ClientID {
			return key
		}
	}
	return nil
}

func keyTaker(reading *reading) func(*Key) error {
	dater := newRowDater(reading.targets[0].rail.railState, reading.Date)
	return func(k *Key) error {
		for _, t := range reading.targets {
			if t.rail.track(k, Origin{t.file.Version, dater.dateOf(k.CreatedAt, 0)}) {
				t.file.Kept++
			} else {
				t.file.Ignored++
			}
		}
		return nil
	}
}

func (r *railRun) track(k *Key, origin Origin) (kept bool) {
	key := r.keys.find(k.KeyID)
	if key == nil {
		if !k.InProgress {
			return false
		}
		key = &trackedKey{KeyID: KeyID{strings.Clone(k.ClientID), strings.Clone(k.IdemKey)}}
		r.Keys = append(r.Keys, key)
		r.keys.add(key)
	}
	key.Rows = append(key.Rows, keyRow{origin, k.Row, k.InProgress, k.CreatedAt})
	return true
}

// settleKeys puts tonight's key rows in their place, once it is known which files count.
func (r *railRun) settleKeys(asOf Date) {
	r.Keys = slices.DeleteFunc(r.Keys, func(key *trackedKey) bool {
		key.Rows = slices.DeleteFunc(key.Rows, func(row keyRow) bool { return r.retired[row.File] })
		if len(key.Rows) == 0 {
			return true
		}
		if len(key.Rows) > 1 {
			slices.SortStableFunc(key.Rows, func(a, b keyRow) int { return r.files.compare(a.File, b.File) })
			key.Rows = withoutMiddleRepeats(key.Rows)
		}
		if !key.inProgress() {
			return !key.Doubted && asOf-key.Rows[len(key.Rows)-1].Date > endedKeyDays
		}
		if !key.Open {
			// Its lines, or its payment, may have been archived before we heard of it.
			r.wanted = append(r.wanted, r.hash(key.IdemKey))
			if r.live == nil {
				r.rescanSince = min(r.rescanSince, r.dateOf(key.current().CreatedAt))
			}
		}
		key.Owner = keyOwner{} // the sweep finds it again
		return false
	})
	for _, key := range r.Keys {
		key.Open = key.inProgress()
	}
	r.keys = indexKeys(r.Keys)
}

// withoutMiddleRepeats keeps the first and last of each run of equal rows.
func withoutMiddleRepeats(rows []keyRow) (kept []keyRow) {
	same := func(a, b keyRow) bool { return a.InProgress == b.InProgress && a.CreatedAt == b.CreatedAt }
	for i, row := range rows {
		if i == 0 || i == len(rows)-1 || !same(rows[i-1], row) || !same(row, rows[i+1]) {
			kept = append(kept, row)
		}
	}
	return kept
}
