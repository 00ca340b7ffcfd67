package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"reconcile/internal/testkit/world"
)

// commands times all but the main job, after a bad day that settles two days late.
func (b *bench) commands() (err error) {
	for _, payments := range []int{smallDayPayments, b.scaled(largeDayPayments)} {
		w := world.World{Seed: 1, PerDay: payments, Days: 1, Lag: 2, Faults: 0.03}
		err = errors.Join(err, b.inSite(w, (*site).everyCommand))
	}
	return err
}

func (s *site) everyCommand() error {
	if _, err := s.night(0); err != nil {
		return err
	}
	size := "day of " + short(s.PerDay)
	networkFile, err := filepath.Rel(s.folder, s.Files(s.folder, 0)[2])
	if err != nil {
		return err
	}
	err = s.timeCommands(size+", on its first night", "check", "inspect "+networkFile, "inspect "+networkFile+" --csv", "waiting", "waiting --csv")
	if err := errors.Join(err, s.finish(1)); err != nil {
		return err
	}
	truth := s.Truth()
	size += fmt.Sprintf(", %d references at fault", len(truth))
	return errors.Join(
		s.timeCommands(size, "explain "+truth[0].Reference, "actions list", "actions list --csv", "actions list --json",
			"actions list --after 0 --csv", "mismatches list", "mismatches list --csv", "files list", "runs"),
		s.timeReports(size),
		s.timeDecision(size, "actions approve --state held"),
		s.timeDecision(size, "actions done --state ready"),
		s.timeCommands(size, "audit list --json", "audit verify"))
}

// timeCommands times commands that change nothing.
func (s *site) timeCommands(size string, commands ...string) error {
	for _, command := range commands {
		r, err := s.timeRepeatedly(strings.Fields(command)...)
		if err != nil {
			return err
		}
		s.printRow("`"+command+"`", r, size)
	}
	return nil
}

func (s *site) timeDecision(size, command string) error {
	cmd, said := s.program(s.binary, strings.Fields(command+" --yes --by bench --note timing")...), &strings.Builder{}
	cmd.Stdout = said
	r, err := measure(cmd)
	if err == nil {
		s.printRow("`"+command+"`", r, size, strings.TrimSpace(said.String()))
	}
	return err
}

func (s *site) timeReports(size string) error {
	r, err := median(s.runs, func() (result, error) {
		if err := removeAll(s.path("reports")); err != nil {
			return result{}, err
		}
		return s.time("--date", s.LastDate())
	})
	if err == nil {
		s.printRow("Writing lost reports again", r, size)
	}
	return err
}
