package statement

import (
	"encoding/base32"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"reconcile/reconcile"
)

var idLetters = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// lineID names a booked line by what happened: account, booking day, signed
// amount and reference, and then its rank among the file's lines that are alike
// in all of those. Stores hold these ids, so the recipe must not change.
//
// It uses none of the bank's own numbers, on purpose. Banks reuse them, issue
// new ones when they send a statement again, and give a notification others
// than the statement; and a line that gets a second id is refunded as a double
// charge. They go in its [reconcile.Booking], which can only call in a person.
// A line that is not booked has no id, because its day may yet change.
func (f *File) lineID(e *Entry, scope int64) string {
	if e.Status != reconcile.LineSettled || e.Day == 0 {
		return ""
	}
	var room [160]byte
	facts := room[:0]
	for _, number := range [...]int64{scope, int64(e.Day), e.Signed(), int64(e.Amount.Currency), int64(len(f.account))} {
		facts = binary.BigEndian.AppendUint64(facts, uint64(number))
	}
	hash := xxh3.Hash(append(append(facts, f.account...), e.Reference...))

	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], hash)
	id := idLetters.AppendEncode(room[:0], sum[:])
	if rank := f.alike.add(hash); rank > 1 {
		id = strconv.AppendInt(append(id, '-'), int64(rank), 10)
	}
	return string(id)
}

// Tally follows a statement's balance. The balance before a day's first entry
// tells apart two statements of one day, yet is the same in every export that
// holds that day.
type Tally struct {
	Balance    int64
	dayOpening int64
	day        reconcile.Date
}

// Add books an entry, and returns the balance before the first entry of its day.
func (t *Tally) Add(e *Entry) (dayOpening int64) {
	if e.Day > t.day {
		t.day, t.dayOpening = e.Day, t.Balance
	}
	t.Balance += e.Signed()
	return t.dayOpening
}

// ByBalance marks a line of a final statement by the balance that it starts from.
func ByBalance(opening int64) reconcile.Booking {
	return reconcile.BookingOf(xxh3.HashSeed(nil, uint64(opening)), true)
}

// ByNumbers marks a line by the bank's own numbers for it.
func ByNumbers(numbers string) reconcile.Booking {
	return reconcile.BookingOf(xxh3.HashString(numbers), false)
}

// MayRepeat says that what follows may tell again of lines already read, so
// that lines alike get the same ids as before and not the next ones.
func (f *File) MayRepeat() { f.alike = counter{} }

// Seen reports whether the file has had this header for the selected account.
func (f *File) Seen(header string) bool {
	return f.headers.add(xxh3.HashString(f.account+"\x00"+header)) > 1
}

// counter counts hashes exactly. Nearly all come once, and past the first few
// thousand those take eight bytes each, a quarter of what a map needs.
type counter struct {
	counts map[uint64]int
	once   [][]uint64 // sorted, by their top bits
}

// add returns how often the hash has now been added.
func (c *counter) add(hash uint64) int {
	const mapped, bucketBits = 4096, 13
	if c.counts == nil {
		c.counts = map[uint64]int{}
	}
	if count := c.counts[hash]; count > 0 || len(c.counts) < mapped {
		c.counts[hash] = count + 1
		return count + 1
	}
	if c.once == nil {
		c.once = make([][]uint64, 1<<bucketBits)
	}
	bucket := &c.once[hash>>(64-bucketBits)]
	at, found := slices.BinarySearch(*bucket, hash)
	if found {
		c.counts[hash] = 2
		return 2
	}
	*bucket = slices.Insert(*bucket, at, hash)
	return 1
}
