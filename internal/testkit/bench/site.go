package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"reconcile/internal/testkit/world"
)

// site is a world's folder, in which the command runs.
type site struct {
	*bench
	world.World
	folder   string
	database *database // the store, unless that is SQLite
}

const sqliteStore = "reconcile.db"

// inSite writes a world's config and first day, and deletes it all after use.
func (b *bench) inSite(w world.World, use func(*site) error) (err error) {
	s := &site{bench: b, World: w}
	if s.folder, err = os.MkdirTemp(b.dir, "site-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.folder)) }()
	if err := errors.Join(w.WriteConfig(s.folder, ""), s.deliver(0)); err != nil {
		return err
	}
	return use(s)
}

func (s *site) path(name string) string { return filepath.Join(s.folder, name) }

// deliver flushes the day's files too, or the run's commit would pay for that.
func (s *site) deliver(day int) error {
	defer syscall.Sync()
	return s.WriteDay(s.folder, day)
}

func (s *site) program(path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, path, args...)
	cmd.Dir = s.folder
	return cmd
}

// time runs the command, and throws away what it prints.
func (s *site) time(args ...string) (result, error) { return measure(s.program(s.binary, args...)) }

func (s *site) timeRepeatedly(args ...string) (result, error) {
	return median(s.runs, func() (result, error) { return s.time(args...) })
}

func (s *site) output(args ...string) (*bytes.Buffer, error) {
	cmd, stdout := s.program(s.binary, args...), &bytes.Buffer{}
	cmd.Stdout = stdout
	_, err := measure(cmd)
	return stdout, err
}

func (s *site) night(day int) (r result, err error) {
	if r, err = s.time("--date", s.Date(day)); err != nil {
		return r, err
	}
	if s.database != nil {
		r.storeBytes, err = s.database.storeSize()
	} else {
		r.storeBytes, err = sizeOf(s.path(sqliteStore))
	}
	return r, err
}

// nextNight archives the files of the day before, delivers the day's own and takes them in.
func (s *site) nextNight(day int) (result, error) {
	if err := errors.Join(removeAll(s.Files(s.folder, day-1)...), s.deliver(day)); err != nil {
		return result{}, err
	}
	return s.night(day)
}

// firstNight times the first day, on an empty store each time.
func (s *site) firstNight(runs int) (result, error) {
	return median(runs, func() (result, error) {
		err := removeAll(s.path(sqliteStore), s.path("reports"))
		if err == nil && s.database != nil {
			err = s.database.exec("DROP SCHEMA IF EXISTS reconcile CASCADE", "CHECKPOINT")
		}
		if err != nil {
			return result{}, err
		}
		return s.night(0)
	})
}

// finish runs the nights from a day on, and compares the actions with the truth.
func (s *site) finish(day int) error {
	for ; day < s.Nights(); day++ {
		if _, err := s.nextNight(day); err != nil {
			return err
		}
	}
	listing, err := s.output("actions", "list", "--csv")
	if err != nil {
		return err
	}
	return s.CheckActions(listing)
}

// rightDay times a world of one night, and fails unless its actions are right.
func (s *site) rightDay(runs int) (result, error) {
	r, err := s.firstNight(runs)
	if err != nil {
		return r, err
	}
	return r, s.finish(1)
}

func sizeOf(path string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func removeAll(paths ...string) (err error) {
	for _, path := range paths {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}
