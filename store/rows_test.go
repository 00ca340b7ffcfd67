package store

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

var rupee, _ = reconcile.ParseCurrency("INR")

// filled gives each field a value of its own, so that one which has no column,
// or another's, shows.
func filled[Row any]() *Row {
	row, next := new(Row), 0
	var fill func(reflect.Value)
	fill = func(field reflect.Value) {
		next++
		switch pointer := field.Addr().Interface().(type) {
		case *reconcile.Currency:
			*pointer = rupee
		case *reconcile.Date:
			*pointer = someDate + reconcile.Date(next)
		case *time.Time:
			*pointer = time.UnixMilli(1_700_000_000_000 + int64(next)).UTC()
		case *int64:
			*pointer = 1<<53 + int64(2*next+1) // no float holds it
		case *bool:
			*pointer = true
		default:
			switch {
			case field.Kind() == reflect.Struct:
				for i := range field.NumField() {
					if field.Type().Field(i).IsExported() {
						fill(field.Field(i))
					}
				}
			case field.Kind() == reflect.Slice:
				field.Set(reflect.MakeSlice(field.Type(), 1, 1))
				fill(field.Index(0))
			case field.CanInt():
				field.SetInt(int64(next))
			case field.CanUint():
				field.SetUint(uint64(next))
			default:
				field.SetString(fmt.Sprintf("%03d ₹ '); -- \"$1\" ? \\N\t\r\n ", next))
			}
		}
	}
	fill(reflect.ValueOf(row).Elem())
	return row
}

func TestEveryFieldComesBackAsItWent(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		action, mismatch, file := filled[reconcile.Action](), filled[reconcile.Mismatch](), filled[reconcile.File]()
		book, waiver, link, place := filled[engine.RailStatus](), filled[reconcile.Waiver](), filled[reconcile.ManualMatch](), filled[reconcile.Place]()
		blank := &reconcile.Action{}
		action.State = reconcile.Unborn
		held := *action
		must(t, held.Apply(reconcile.Event{Kind: reconcile.Hold, Causes: action.Causes}))
		action.State = reconcile.Held
		change(t, open(t, location), func(tx *Tx) error {
			return errors.Join(tx.SaveActions(added(&held, blank)), tx.SaveMismatches(added(mismatch)), tx.SaveFiles(added(file)),
				tx.SaveRail(book), tx.Waive(*waiver), tx.AddManualMatch(*link), tx.Touch(*place))
		})
		read(t, open(t, location), func(tx *Tx) {
			got(tx.Actions([]string{action.ID, "absent"})).want(t, []*reconcile.Action{action})
			got(tx.Actions([]string{""})).want(t, []*reconcile.Action{blank})
			got(tx.ActionsOn([]reconcile.MatchKey{action.MatchKey, action.MatchKey})).want(t, []*reconcile.Action{action})
			got(tx.Mismatches([]string{mismatch.ID})).want(t, []*reconcile.Mismatch{mismatch})
			got(tx.MismatchesOn([]reconcile.MatchKey{mismatch.MatchKey})).want(t, []*reconcile.Mismatch{mismatch})
			got(tx.Files(file.Rail)).want(t, []*reconcile.File{file})
			got(tx.Rails()).want(t, []*engine.RailStatus{book})
			got(tx.Waivers()).want(t, []reconcile.Waiver{*waiver})
			got(tx.ManualMatches()).want(t, []reconcile.ManualMatch{*link})
			got(tx.Touched()).want(t, []reconcile.Place{*place})
		})
		change(t, open(t, location), func(tx *Tx) error {
			must(t, tx.ClearTouched(place.Rail), tx.SaveFiles([]engine.Change[reconcile.File]{{Old: file}}))
			got(tx.Touched()).want(t, []reconcile.Place{})
			got(tx.AllFiles()).want(t, nil)
			return nil
		})
	})
}

func TestBlocksAndStatesKeepEveryByte(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		s, random := open(t, location), rand.NewChaCha8([32]byte{})
		var blocks []engine.Block
		for i, size := range []int{1, 8100, 8101, 16384, 1 << 20} {
			blocks = append(blocks, engine.Block{ID: 1<<60 + int64(i), Data: make([]byte, size)})
			_, _ = random.Read(blocks[i].Data)
		}
		book := &engine.RailStatus{Rail: "upi"}
		change(t, s, func(tx *Tx) error {
			return errors.Join(tx.PutBlocks(blocks[3:]), tx.PutBlocks(blocks[:3]), tx.SaveRail(book), tx.AddState("upi", 1, blocks[4].Data))
		})
		var found []engine.Block
		keep := func(b engine.Block) { found = append(found, engine.Block{ID: b.ID, Data: bytes.Clone(b.Data)}) }
		expect := func(err error, want ...engine.Block) {
			t.Helper()
			if must(t, err); !reflect.DeepEqual(found, want) {
				t.Errorf("got %d blocks, which are not the %d wanted", len(found), len(want))
			}
			found = nil
		}
		change(t, s, func(tx *Tx) error {
			expect(tx.BlockRange(0, math.MaxInt64, keep), blocks...)
			expect(tx.BlockRange(blocks[1].ID, blocks[3].ID, keep), blocks[1:3]...)
			expect(tx.Blocks([]int64{7, blocks[2].ID}, keep), blocks[2])
			must(t, tx.DeleteBlocks(blocks[1].ID, blocks[4].ID))
			expect(tx.BlockRange(0, math.MaxInt64, keep), blocks[0], blocks[4])

			got(bytes.Equal(got(tx.State("upi", 1)).must(t), blocks[4].Data), nil).want(t, true)
			got(tx.State("card", 1)).want(t, nil)
			must(t, tx.SaveRail(book))
			got(tx.State("upi", 1)).want(t, nil)
			return nil
		})
	})
}

// actionOn returns a new reversal, after one event.
func actionOn(reference string, event reconcile.EventKind, minor int64) *reconcile.Action {
	a := &reconcile.Action{MatchKey: reconcile.MatchKey(reference), Instruction: reconcile.Instruction{ID: "act_" + reference,
		Kind: reconcile.Reverse, Rail: "upi", Reference: reference, Amount: reconcile.Money{Minor: minor, Currency: rupee}}}
	if err := a.Apply(reconcile.Event{Kind: event}); err != nil {
		panic(err)
	}
	return a
}

func TestAChangeOfStateNeedsAnEvent(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		held := actionOn("A", reconcile.Hold, 1)
		change(t, open(t, location), func(tx *Tx) error {
			must(t, tx.SaveActions(added(held)))
			forced, approved := *held, *held
			forced.State = reconcile.Ready
			expectError(t, tx.SaveActions([]engine.Change[reconcile.Action]{{Old: held, New: &forced}}), "no event")
			expectError(t, tx.SaveActions(added(&reconcile.Action{State: reconcile.Ready})), "no event")

			must(t, approved.Apply(reconcile.Event{Kind: reconcile.Approve, Actor: "ops", Run: someDate}))
			must(t, tx.SaveActions([]engine.Change[reconcile.Action]{{Old: held, New: &approved}}))
			var moves []string
			err := tx.query("SELECT state, event, actor, run FROM action_changes WHERE seq > 1", nil, func(r row) error {
				moves = append(moves, r.text(0), r.text(1), r.text(2), r.text(3))
				return nil
			})
			got(moves, err).want(t, []string{"ready", "approve", "ops", someDate.String()})
			return nil
		})
	})
}

func referencesOf(tx *Tx, filter ActionFilter) (references []string, err error) {
	err = tx.EachAction(filter, func(a *reconcile.Action) error {
		references = append(references, a.Reference)
		return nil
	})
	return references, err
}

func TestActionsAreListedInByteOrderAndFiltered(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		change(t, open(t, location), func(tx *Tx) error {
			for _, reference := range []string{"é", "a", "_", "B", "10", "9", "007", "7"} {
				must(t, tx.SaveActions(added(actionOn(reference, reconcile.Release, 1))))
			}
			must(t, tx.SaveActions(added(actionOn("b", reconcile.Hold, 1))))
			got(referencesOf(tx, ActionFilter{})).want(t, []string{"007", "10", "7", "9", "B", "_", "a", "b", "é"})
			got(referencesOf(tx, ActionFilter{Rails: []string{"card", "upi"}, States: []reconcile.ActionState{reconcile.Held}})).want(t, []string{"b"})
			got(referencesOf(tx, ActionFilter{Rails: []string{"upi' OR '' = '"}})).want(t, nil)
			return nil
		})
	})
}

func TestManyActionsChangeAtOnceAndJoinTheFeed(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		const count, minor = insertBatch + 3, 1<<40 + 1
		var held []*reconcile.Action
		var keys []reconcile.MatchKey
		var changes []engine.Change[reconcile.Action]
		for i := range count {
			held, keys = append(held, actionOn(fmt.Sprint(i), reconcile.Hold, minor)), append(keys, reconcile.MatchKey(fmt.Sprint(i)))
			changed := *held[i]
			if changed.Answer = "looked at"; i%2 == 1 {
				must(t, changed.Apply(reconcile.Event{Kind: reconcile.Approve}))
				changed.ReleasedOn = someDate
			}
			changes = append(changes, engine.Change[reconcile.Action]{Old: held[i], New: &changed})
		}
		s := open(t, location)
		change(t, s, func(tx *Tx) error { return tx.SaveActions(added(held...)) })
		change(t, s, func(tx *Tx) error { return tx.SaveActions(changes) })
		read(t, s, func(tx *Tx) {
			got(len(got(tx.ActionsOn(keys)).must(t)), nil).want(t, count)
			var feed []StateChange
			must(t, tx.EachChange(count-1, ActionFilter{}, func(c StateChange) error {
				feed = append(feed, c)
				return nil
			}))
			got(len(feed), nil).want(t, 1+count/2)
			stored := got(tx.Actions([]string{changes[count-1].New.ID})).must(t)[0]
			got(feed[0], nil).want(t, StateChange{count, reconcile.Held, stored})
			got([]string{stored.Answer, string(feed[1].State), feed[1].Action.ID}, nil).want(t, []string{"looked at", "ready", changes[1].New.ID})

			_, totals, err := tx.Totals(someDate)
			var lines []string
			for _, total := range totals {
				lines = append(lines, fmt.Sprint(total.State, " ", total.Count, " ", total.Amount.Shift(2), " ", total.Released.Count))
			}
			const ready, stillHeld = count / 2, count - count/2
			got(lines, err).want(t, []string{fmt.Sprint("held ", stillHeld, stillHeld*minor, 0), fmt.Sprint("ready ", ready, ready*minor, ready)})
		})
	})
}

func TestAMismatchComesWithItsOwnActions(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		first, second, stranger := actionOn("A", reconcile.Hold, 1), actionOn("A", reconcile.Hold, 2), actionOn("A", reconcile.Hold, 3)
		first.ID, second.ID, stranger.ID = "act_1", "act_2", "act_3"
		change(t, open(t, location), func(tx *Tx) error {
			must(t, tx.SaveActions(added(stranger, second, first)), tx.SaveMismatches(added(
				&reconcile.Mismatch{ID: "with", MatchKey: "A", Status: reconcile.Open, ActionIDs: "act_1 act_2"},
				&reconcile.Mismatch{ID: "without", MatchKey: "A", Status: reconcile.Open},
				&reconcile.Mismatch{ID: "closed", MatchKey: "A", Status: reconcile.Resolved})))
			var lines []string
			err := tx.EachMismatch(MismatchFilter{Statuses: []reconcile.MismatchStatus{reconcile.Open}}, func(m *reconcile.Mismatch, its []*reconcile.Action) error {
				line := m.ID
				for _, action := range its {
					line += " " + action.ID
				}
				lines = append(lines, line)
				return nil
			})
			got(slices.Sorted(slices.Values(lines)), err).want(t, []string{"with act_1 act_2", "without"})
			return nil
		})
	})
}

func TestTheLastRunOfEachDateStands(t *testing.T) {
	eachStore(t, func(t *testing.T, location string) {
		change(t, open(t, location), func(tx *Tx) error {
			got(tx.LastSummary()).want(t, nil)
			for i, date := range []reconcile.Date{someDate, someDate, someDate + 1} {
				must(t, tx.SaveRun([]string{"card", "upi"}, &reconcile.Summary{Date: date, Version: fmt.Sprint(i)}, time.Now(), time.Now()))
			}
			got(tx.LastSummary()).want(t, &reconcile.Summary{Date: someDate + 1, Version: "2"})
			must(t, tx.MarkReported(got(tx.Runs(1)).must(t)[0]))
			var lines []string
			for _, run := range got(tx.LastRunsSince(someDate)).must(t) {
				lines = append(lines, fmt.Sprint(run.Summary.Version, " ", run.Rails, " ", run.Reported))
			}
			got(lines, nil).want(t, []string{"1 card upi false", "2 card upi true"})
			return nil
		})
	})
}
