package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"reconcile/internal/testkit/world"
	"reconcile/reconcile"
)

const (
	smallDayPayments = 1000
	largeDayPayments = 2_000_000
	usualFaults      = 0.005
)

func oneDay(payments int) world.World {
	return world.World{Seed: 1, PerDay: payments, Days: 1, Faults: usualFaults}
}

func (b *bench) largeDay() world.World { return oneDay(b.scaled(largeDayPayments)) }

func dayOf(w world.World) string { return "A day of " + short(w.PerDay) }

// day is the plain day, its rerun, and the same job in DuckDB.
func (b *bench) day() error {
	return b.inSite(b.largeDay(), func(s *site) error {
		plain, err := s.rightDay(b.runs)
		if err != nil {
			return err
		}
		b.plainDay = &plain
		b.printRow(dayOf(s.World), plain, plain.perPayment(s.PerDay))
		return errors.Join(s.rerun(0, "The same day again, with nothing new"), s.compareWithDuckDB(plain))
	})
}

func (s *site) rerun(day int, work string) error {
	r, err := s.timeRepeatedly("--date", s.Date(day))
	if err == nil {
		s.printRow(work, r)
	}
	return err
}

// besidePlain times a world of one night, and compares it with the plain day.
func (b *bench) besidePlain(w world.World, runs int, how string, prepare func(*site) error) error {
	if b.plainDay == nil {
		if err := b.day(); b.plainDay == nil {
			return err
		}
	}
	return b.inSite(w, func(s *site) error {
		if err := prepare(s); err != nil {
			return err
		}
		r, err := s.rightDay(runs)
		if err == nil {
			b.printRow(dayOf(w)+how, r, r.against(*b.plainDay, "the plain day"))
		}
		return err
	})
}

func asItIs(*site) error { return nil }

func (b *bench) dayOnPostgres() error {
	return b.inDatabase(func(db *database) error {
		return b.besidePlain(b.largeDay(), b.runs, ", store on PostgreSQL", func(s *site) error {
			s.database = db
			return s.WriteConfig(s.folder, fmt.Sprintf("store: %q\n", db.url))
		})
	})
}

func (b *bench) mappedDay() error {
	w := b.largeDay()
	w.Mapped = true
	return b.besidePlain(w, b.runs, ", through a mapping", asItIs)
}

func (b *bench) hugeDay() error {
	return b.besidePlain(oneDay(10*b.scaled(largeDayPayments)), 1, "", asItIs)
}

func (b *bench) smallDay() error {
	return b.inSite(oneDay(smallDayPayments), func(s *site) error {
		r, err := s.rightDay(b.runs)
		if err == nil {
			b.printRow(dayOf(s.World), r)
		}
		return err
	})
}

// month shows whether nights slow down as history grows.
func (b *bench) month() error {
	w := world.World{Seed: 1, PerDay: b.scaled(1_000_000), Days: 30, Lag: 2, Faults: usualFaults}
	return b.inSite(w, func(s *site) (err error) {
		nights, slowest := make([]result, w.Days), 0
		nights[0], err = s.night(0)
		for day := 1; day < w.Days && err == nil; day++ {
			if nights[day], err = s.nextNight(day); nights[day].wall > nights[slowest].wall {
				slowest = day
			}
		}
		if err != nil {
			return err
		}
		third, last := nights[2], nights[w.Days-1]
		b.printRow(fmt.Sprintf("%s a day with lag %d: night 3", short(w.PerDay), w.Lag), third)
		b.printRow("Night 30", last, last.against(third, "night 3"), last.perPayment(w.PerDay*w.Days))
		b.printRow(fmt.Sprintf("The slowest, night %d", slowest+1), nights[slowest])
		return errors.Join(s.rerun(w.Days-1, "Night 30 again, with nothing new"), s.finish(w.Days))
	})
}

func (b *bench) wrongFiles() error {
	return errors.Join(
		b.wrongFile(world.MinorUnits, ", settled in the wrong units"),
		b.wrongFile(world.OtherAccount, ", with another account's bank file"))
}

func (b *bench) wrongFile(wrong world.Wrong, how string) error {
	w := b.largeDay()
	w.Wrong = wrong
	return b.inSite(w, func(s *site) error {
		r, err := s.firstNight(1)
		if err != nil {
			return err
		}
		var summary reconcile.Summary
		text, err := os.ReadFile(s.path("reports/" + w.Date(0) + "/summary.json"))
		if err == nil {
			err = json.Unmarshal(text, &summary)
		}
		if err != nil {
			return err
		}
		if len(summary.Braked()) == 0 {
			return errors.New("the brake did not trip")
		}
		_, open := summary.ForPerson()
		b.printRow(dayOf(w)+how, r, "brake tripped", fmt.Sprintf("%d open mismatches", open))
		return s.timeCommands("after it", "mismatches list --csv")
	})
}
