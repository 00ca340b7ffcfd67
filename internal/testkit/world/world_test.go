package world

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
)

func write(t testing.TB, w World, dir string) {
	t.Helper()
	if err := w.Write(dir); err != nil {
		t.Fatal(err)
	}
}

func firstDay(t *testing.T, w World) (files [][]byte) {
	t.Helper()
	dir := t.TempDir()
	write(t, w, dir)
	for _, path := range w.Files(dir, 0) {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, content)
	}
	return files
}

func TestTheCommandFindsTheTruth(t *testing.T) {
	for name, w := range map[string]World{
		"one day":       {Seed: 1, PerDay: 3000, Days: 1, Faults: 0.03},
		"mapped":        {Seed: 2, PerDay: 1000, Days: 2, Lag: 1, Faults: 0.03, Mapped: true},
		"lag and rails": {Seed: 3, PerDay: 1000, Days: 4, Lag: 2, Faults: 0.04, Rails: 3},
	} {
		t.Run(name, func(t *testing.T) {
			p := clitest.New(t, clitest.SQLite, "")
			write(t, w, p.Dir)
			for day := range w.Nights() {
				p.OK("--date", w.Date(day))
			}
			listing := p.OK("actions", "list", "--csv")
			if err := w.CheckActions(strings.NewReader(listing)); err != nil {
				t.Error(err)
			}
			if doubled := listing + listing[strings.Index(listing, "\n")+1:]; w.CheckActions(strings.NewReader(doubled)) == nil {
				t.Error("every action was listed twice, and the check passed")
			}
			open := p.Mismatches().Brief("reference finding rail")
			for _, v := range w.Truth() {
				if want := v.Reference + " " + v.Finding + " " + v.Rail; v.Kind == "" && !slices.Contains(open, want) {
					t.Errorf("no mismatch %s", want)
				}
			}
		})
	}
}

func TestAWrongFileMakesEveryDebitMismatch(t *testing.T) {
	for wrong, finding := range map[Wrong]string{OtherAccount: "sources_disagree", MinorUnits: "amount_mismatch"} {
		w := World{PerDay: 500, Days: 1, Wrong: wrong}
		p := clitest.New(t, clitest.SQLite, "")
		write(t, w, p.Dir)
		p.OK("--date", w.LastDate())
		if found := len(p.Mismatches().Where("finding", finding)); found < w.PerDay*9/10 {
			t.Errorf("%d of %d payments are %s", found, w.PerDay, finding)
		}
	}
}

func TestTheSeedAloneDecidesTheFiles(t *testing.T) {
	w := World{Seed: 1, PerDay: 2000, Days: 1, Faults: 0.005}
	files := firstDay(t, w)
	if !slices.EqualFunc(files, firstDay(t, w), bytes.Equal) {
		t.Error("one seed gave two worlds")
	}
	if w.Seed++; bytes.Equal(files[0], firstDay(t, w)[0]) {
		t.Error("two seeds gave one world")
	}
	if size := len(slices.Concat(files...)) / w.PerDay; size < 485 || size > 505 {
		t.Errorf("a payment takes %d bytes, but the published figures assume about 495", size)
	}
}

func TestShufflingYieldsEachPaymentOnceAndOutOfOrder(t *testing.T) {
	for _, perDay := range []int{1, 2, 7, 64, 1000} {
		w := World{PerDay: perDay, Days: 3}
		var serials []uint64
		ascents := 0
		for p := range w.shuffled(-1, 5, 42) {
			if len(serials) > 0 && p.serial > serials[len(serials)-1] {
				ascents++
			}
			serials = append(serials, p.serial)
		}
		count := w.Days * perDay
		if slices.Sort(serials); len(serials) != count || len(slices.Compact(serials)) != count {
			t.Errorf("%d a day: not each payment once", perDay)
		}
		if count > 1000 && (ascents < count*45/100 || ascents > count*55/100) {
			t.Errorf("%d of %d payments follow an earlier one", ascents, count)
		}
	}
}

func BenchmarkWriteDay(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		write(b, World{PerDay: 200_000, Days: 1, Faults: 0.005}, dir)
	}
}
