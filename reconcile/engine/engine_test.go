package engine

import (
	"testing"
	"time"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/codec"
	"reconcile/reconcile/engine/internal/records"
	"reconcile/reconcile/rules"
)

const testDate reconcile.Date = 20_000

func rupees(minor int64) reconcile.Money {
	currency, _ := reconcile.ParseCurrency("INR")
	return reconcile.Money{Minor: minor, Currency: currency}
}

// testRail has two sources.
func testRail() *railState {
	rail := &reconcile.Rail{Name: "upi", Sources: []*reconcile.Source{{Feed: reconcile.Feed{Name: "bank"}}, {Feed: reconcile.Feed{Name: "network"}}}}
	s := session{settings: &reconcile.Settings{Zone: time.UTC, KeepDays: 400, Rails: []*reconcile.Rail{rail}}, asOf: testDate}
	r := newRailState(&RailStatus{Rail: rail.Name, Start: testDate})
	r.Rail, r.sources = &rules.Rail{Rail: rail}, []rules.KnownSource{{Name: "bank", Since: testDate}, {Name: "network", Since: testDate}}
	s.weigh(r)
	return r
}

// Nearly all of a night is such matches.
func TestACleanMatchAllocatesNothing(t *testing.T) {
	origin := reconcile.Origin{File: 1, Date: testDate}
	payment := reconcile.Payment{ID: "p", IdemKey: "k", OrderID: "o", Amount: rupees(500), Status: reconcile.Succeeded}
	debit := reconcile.Line{ID: "l", Type: reconcile.Debit, Amount: rupees(500)}
	pieces := []string{string(codec.AppendPayment(nil, &payment, origin, false)),
		string(codec.AppendLine(nil, &debit, origin, 0)), string(codec.AppendLine(nil, &debit, origin, 1))}

	const matches = 100
	w := &matcher{matching: &matching{rail: newRailRun(testRail())}, out: &matchedPart{}}
	matchPart := func() {
		w.out.links = w.out.links[:0]
		w.writer.Start(&records.Segment{}, archive, 0)
		for hash := range uint64(matches) {
			w.pieces = append(w.pieces[:0], pieces...)
			if err := w.merge(&merging{Record: records.Record{Hash: hash, Key: "A"}}); err != nil {
				t.Fatal(err)
			}
		}
	}
	if allocations := testing.AllocsPerRun(1, matchPart); allocations != 0 {
		t.Errorf("%d matches made %v allocations", matches, allocations)
	}
	if matched := w.out.totals.Currencies[0].Matched.Count; matched != 2*matches { // it runs once more to warm up
		t.Errorf("%d came out clean", matched)
	}
}

func TestControlTotalsThatDoNotHoldAreAnError(t *testing.T) {
	rail, first := testRail(), dayTotals{Facts: codec.Facts{Taken: 2, Closing: 2}}
	first.carry(reconcile.Money{}, rupees(500))
	rail.day.follow(testDate, &first)
	if err := rail.checkTotals(); err != nil {
		t.Fatal(err)
	}
	rail.day.follow(testDate+1, &dayTotals{})
	if rail.checkTotals() == nil {
		t.Error("a carried record went astray unnoticed")
	}
}

func TestTheFingerprintFollowsTheProgramAndTheSettings(t *testing.T) {
	seen := map[string]bool{}
	for _, change := range []func(*Job){
		func(*Job) {},
		func(j *Job) { j.Build = "another" },
		func(j *Job) { j.Settings.Rails[0].HoldAll = true },
		func(j *Job) { j.Settings.Rails[0].Sources[1].Holidays = []reconcile.Date{testDate} },
	} {
		job, same := &Job{Settings: testRail().Settings}, &Job{Settings: testRail().Settings}
		change(job)
		change(same)
		if seen[job.fingerprint()] || job.fingerprint() != same.fingerprint() {
			t.Errorf("change %d: the fingerprint is an earlier one, or does not repeat", len(seen))
		}
		seen[job.fingerprint()] = true
	}
}
