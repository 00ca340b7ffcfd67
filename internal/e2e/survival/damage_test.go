package survival

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/pgtest"
	"reconcile/internal/testkit/world"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

// harms return what is left of stored bytes, or nil for nothing at all.
var harms = []struct {
	name string
	do   func(random *rand.Rand, data []byte) []byte
}{
	{"one bit flipped", func(random *rand.Rand, data []byte) []byte {
		data[random.IntN(len(data))] ^= 1 << random.IntN(8)
		return data
	}},
	{"cut short", func(random *rand.Rand, data []byte) []byte { return data[:random.IntN(len(data))] }},
	{"missing", func(*rand.Rand, []byte) []byte { return nil }},
}

// fragile is a store with two nights in it. Its third night debits every
// settled payment again, and so needs all that the store remembers.
type fragile struct {
	*site
	kind    clitest.Store
	waiting string
	want    outcome
}

const probeDay = 2

func newFragile(t *testing.T, kind clitest.Store, seed uint64) *fragile {
	f := &fragile{site: &site{World: world.World{Seed: seed, PerDay: 300, Days: 3, Lag: 1, Faults: 0.04}, t: t}, kind: kind}
	f.rebuild()
	f.waiting = f.OK("waiting", "--csv")
	f.runNights(probeDay, probeDay)
	f.want = f.decisions()
	f.rebuild()
	return f
}

func (f *fragile) rebuild() {
	f.site = newSite(f.t, f.kind, f.World)
	for day := range probeDay {
		for i, path := range f.Files(f.Dir, day)[2:] {
			lines, err := os.ReadFile(path)
			must(f.t, err)
			again := strings.NewReplacer("\nN", "\nN2-", "\nB", "\nB2-").Replace(string(lines))
			name := strings.TrimSuffix(f.Files("", probeDay)[2+i], ".csv")
			f.Project.Write(fmt.Sprintf("%s-again%d.csv", name, day), again)
		}
	}
	f.runNights(0, probeDay-1)
}

// probe demands of a damaged store an error, or else the answers of a sound one.
func (f *fragile) probe(damage string, repair func()) (noticed bool) {
	f.t.Helper()
	refuses := func(result clitest.Result) bool {
		if result.Exit != 0 && (result.Exit != 1 || !strings.Contains(result.Stderr, "damaged")) {
			f.t.Errorf("%s: exit %d, want 1 and word of the damage\n%s", damage, result.Exit, result.Output())
		}
		return result.Exit != 0
	}
	if listed := f.Run("waiting", "--csv"); !refuses(listed) && listed.Stdout != f.waiting {
		f.t.Errorf("%s: `waiting` gives other rows, and no error", damage)
	}
	if refuses(f.Run(f.night(probeDay)...)) {
		repair()
		return true
	}
	f.t.Logf("%s: the run went on", damage)
	expectSame(f.t, f.decisions(), f.want)
	f.rebuild()
	return false
}

func (f *fragile) blocks() (blocks []engine.Block) {
	must(f.t, f.change(func(tx *store.Tx) error {
		return tx.BlockRange(0, math.MaxInt64, func(b engine.Block) { blocks = append(blocks, engine.Block{ID: b.ID, Data: bytes.Clone(b.Data)}) })
	}))
	return blocks
}

func (f *fragile) putBlock(id int64, data []byte) {
	must(f.t, f.change(func(tx *store.Tx) error {
		if err := tx.DeleteBlocks(id, id+1); err != nil || data == nil {
			return err
		}
		return tx.PutBlocks([]engine.Block{{ID: id, Data: data}})
	}))
}

func TestADamagedBlockIsNeverAMissingFact(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) { damageBlocks(t, kind, 1, 9) })
}

// damageBlocks spreads its picks evenly, and so over every kind of block.
func damageBlocks(t *testing.T, kind clitest.Store, seed uint64, picks int) {
	f, random, noticed := newFragile(t, kind, seed), seeded(seed), 0
	for pick := range picks {
		blocks, harm := f.blocks(), harms[pick%len(harms)]
		block := blocks[(pick*len(blocks)+random.IntN(len(blocks)))/picks]
		f.putBlock(block.ID, harm.do(random, slices.Clone(block.Data)))
		if f.probe(fmt.Sprintf("block %#x %s", block.ID, harm.name), func() { f.putBlock(block.ID, block.Data) }) {
			noticed++
		}
	}
	if noticed < picks/2 {
		t.Errorf("the run needed only %d of %d damaged blocks, so this shows little", noticed, picks)
	}
	f.runNights(probeDay, probeDay)
	expectSame(t, f.decisions(), f.want)
}

func TestADamagedMemoryIsNeverAFreshStart(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		f, random := newFragile(t, kind, 1), seeded(1)
		for _, rail := range []string{"upi", ""} { // keys with no payment have a book of their own
			for piece := 0; ; piece++ {
				var sound []byte
				must(t, f.change(func(tx *store.Tx) (err error) {
					sound, err = tx.State(rail, piece)
					return err
				}))
				if sound == nil && piece == 0 {
					t.Fatalf("rail %q has no state", rail)
				} else if sound == nil {
					break
				}
				put := func(data []byte) {
					f.execSQL(fmt.Sprintf("DELETE FROM rail_states WHERE rail = '%s' AND piece = %d", rail, piece))
					if data != nil {
						must(t, f.change(func(tx *store.Tx) error { return tx.AddState(rail, piece, data) }))
					}
				}
				for _, harm := range harms {
					put(harm.do(random, slices.Clone(sound)))
					f.probe(fmt.Sprintf("piece %d of rail %q %s", piece, rail, harm.name), func() { put(sound) })
				}
			}
		}
	})
}

func TestAMissingRailIsNeverAFreshStart(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		f := newFragile(t, kind, 1)
		for _, rail := range []string{"upi", ""} {
			f.execSQL(fmt.Sprintf("CREATE TABLE lost AS SELECT * FROM rails WHERE rail = '%s'; DELETE FROM rails WHERE rail = '%[1]s'", rail))
			f.probe(fmt.Sprintf("the status of rail %q missing", rail), func() { f.execSQL("INSERT INTO rails SELECT * FROM lost; DROP TABLE lost") })
		}
	})
}

func (f *fragile) execSQL(sql string) {
	if f.kind == clitest.Postgres {
		pgtest.Exec(f.t, f.Store, "SET search_path = reconcile; "+sql)
		return
	}
	conn, err := sqlite3.Open(f.location())
	must(f.t, err)
	must(f.t, errors.Join(conn.Exec(sql), conn.Close()))
}
