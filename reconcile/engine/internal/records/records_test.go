package records

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"
)

type mapTable map[int64][]byte

func (m mapTable) PutBlocks(blocks []Block) error {
	for _, b := range blocks {
		m[b.ID] = slices.Clone(b.Data)
	}
	return nil
}

func (m mapTable) Blocks(ids []int64, each func(Block)) error {
	for _, id := range ids {
		if data, found := m[id]; found {
			each(Block{id, data})
		}
	}
	return nil
}

func (m mapTable) BlockRange(from, to int64, each func(Block)) error {
	return m.Blocks(slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(id int64) bool { return id < from || id >= to }), each)
}

func (m mapTable) DeleteBlocks(from, to int64) error {
	maps.DeleteFunc(m, func(id int64, _ []byte) bool { return id >= from && id < to })
	return nil
}

// crowded puts every key in part 0, and gives many keys one hash.
func crowded(key string) uint64 { return xxh3.HashString(key) % 2000 << 44 }

var testArchive = Archive{Index: 1, Pages: 2}

// archived writes three segments of overlapping keys, and returns the newest values.
func archived(t *testing.T, table mapTable) (shelf *SegmentStore, segments []*Segment, newest map[string]string) {
	t.Helper()
	random := rand.New(rand.NewPCG(5, 6))
	shelf, newest = NewSegmentStore(table), map[string]string{}
	for id := range int64(3) {
		var list []Record
		for _, n := range random.Perm(3000)[:1000] {
			key := fmt.Sprint("key", n)
			newest[key] = strings.Repeat(fmt.Sprint(random.Uint64()), random.IntN(3)*random.IntN(3))
			list = append(list, Record{crowded(key), key, newest[key]})
		}
		var writer ArchiveWriter
		segments = append(segments, &Segment{ID: id + 1})
		writer.Start(segments[id], testArchive, 0)
		for _, at := range new(Sorter).Order(list) {
			writer.Add(list[at].Hash, list[at].Key, list[at].Value)
		}
		part, err := writer.Finish()
		if err = errors.Join(err, shelf.PutArchive(segments[id], testArchive, 0, part), shelf.Flush()); err != nil {
			t.Fatal(err)
		}
	}
	return shelf, segments, newest
}

func recallAll(shelf *SegmentStore, segments []*Segment) (map[string]string, error) {
	var hashes []uint64
	for n := range 4000 {
		hashes = append(hashes, crowded(fmt.Sprint("key", n)))
	}
	slices.Sort(hashes)
	list, err := shelf.Recall(nil, segments, testArchive, hashes, crowded)
	got := map[string]string{}
	for _, record := range list {
		got[record.Key] += record.Value
	}
	return got, err
}

func TestRecallGivesTheNewestRecordOfEachKey(t *testing.T) {
	shelf, segments, want := archived(t, mapTable{})
	if got, err := recallAll(shelf, segments); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %d records, want %d: %v", len(got), len(want), err)
	}
}

func TestAnyDamageToAnArchiveIsAnError(t *testing.T) {
	table := mapTable{}
	shelf, segments, _ := archived(t, table)
	for id, whole := range maps.Clone(table) {
		flipped := slices.Clone(whole)
		flipped[len(flipped)/2] ^= 1
		for how, data := range map[string][]byte{"flipped": flipped, "cut": whole[:len(whole)/2], "emptied": nil} {
			table[id] = data
			if _, err := recallAll(shelf, segments); !errors.Is(err, ErrDamaged) {
				t.Errorf("block %d %s: got %v", id, how, err)
			}
		}
		table[id] = whole
	}
}

func TestSpillKeepsOrderAndLeavesNoFile(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(7, 8))
	spill := NewSpill(dir)
	defer spill.Close()
	var want [3][]byte
	for i := range 5000 {
		part, data := random.IntN(len(want)), []byte(strings.Repeat(fmt.Sprint(i, " "), 1+random.IntN(40)))
		spill.Add(part, data)
		want[part] = append(want[part], data...)
	}
	for part := range want {
		if got, err := spill.AppendPart(nil, part); err != nil || !slices.Equal(got, want[part]) {
			t.Errorf("part %d: %d bytes, want %d: %v", part, len(got), len(want[part]), err)
		}
	}
	if names, err := os.ReadDir(dir); err != nil || len(names) > 0 || spill.files[0].size == 0 {
		t.Errorf("%d bytes spilled, leaving %v: %v", spill.files[0].size, names, err)
	}
}

func TestEachPartKeepsInOrderAndSurvivesAPanic(t *testing.T) {
	var kept []int
	err := EachPart(t.Context(), func(_ *int, part int) (int, error) { return []int{part}[part/200], nil },
		func(_, result int) error {
			kept = append(kept, result)
			return nil
		})
	if err == nil || !strings.Contains(err.Error(), "internal error") || len(kept) > 200 || !slices.IsSorted(kept) {
		t.Errorf("kept %v: %v", kept, err)
	}
}

func TestKeysThatShareAHashComeApart(t *testing.T) {
	list := []Record{{7, "b", "0"}, {7, "a", "1"}, {3, "z", "2"}, {7, "b", "3"}, {7, "a", "4"}}
	var got [][]int32
	for order := new(Sorter).Order(list); len(order) > 0; order = order[len(got[len(got)-1]):] {
		got = append(got, FirstKey(list, order))
	}
	if fmt.Sprint(got) != "[[2] [1 4] [0 3]]" {
		t.Errorf("got %v", got)
	}
}
