// Package world writes seeded days of ledger exports and settlement files in
// which the fate of every payment, and so every right action, is known.
//
// A payment is a pure function of the seed, its day and its place in that day.
// So days can be written one at a time, in any order, in constant memory.
package world

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// World describes a history. PerDay and Days must be at least 1.
type World struct {
	Seed   uint64
	PerDay int     // payments a day
	Days   int     // days with new payments
	Lag    int     // every rail's settles_within_days
	Faults float64 // the share of payments that go wrong; see [World.Truth] for its limit
	Rails  int     // 0 means 1
	Mapped bool    // other column names, every cell quoted, semicolons and local dates
	Wrong  Wrong
}

// Wrong is a way in which whole settlement files are wrong.
type Wrong int

// The zero Wrong is none.
const (
	OtherAccount Wrong = iota + 1 // the bank's file has another merchant's references
	MinorUnits                    // every settlement file gives paise as rupees
)

// ConfigName is the config's name in a world's folder.
const ConfigName = "reconcile.yaml"

const (
	zoneName   = "Asia/Kolkata"
	zoneOffset = "+05:30"
	currency   = "INR"
)

var firstDate = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// Date returns a day, counted from 0, as YYYY-MM-DD.
func (World) Date(day int) string { return firstDate.AddDate(0, 0, day).Format(time.DateOnly) }

// Nights is the number of days with files. They outlast the payments until the
// last line has come and the last window has closed.
func (w World) Nights() int { return w.Days + w.reach() + w.Lag }

// LastDate is the date as of which [World.Truth] holds.
func (w World) LastDate() string { return w.Date(w.Nights() - 1) }

// reach is the most days that pass between a payment and a row about it.
func (w World) reach() int { return 2 * w.Lag }

// RailNames lists the rails. Each has the sources "network" and "bank".
func (w World) RailNames() []string {
	names := []string{"upi", "card", "netbanking", "wallet"}
	for len(names) < w.Rails {
		names = append(names, fmt.Sprintf("rail%d", len(names)+1))
	}
	return names[:max(w.Rails, 1)]
}

// Files returns the paths of a day's files: payments, keys, and then each
// rail's network and bank files.
func (w World) Files(dir string, day int) []string {
	date := w.Date(day)
	paths := []string{filepath.Join(dir, paymentsTable.path("", date)), filepath.Join(dir, keysTable.path("", date))}
	for _, rail := range w.RailNames() {
		paths = append(paths, filepath.Join(dir, networkTable.path(rail, date)), filepath.Join(dir, bankTable.path(rail, date)))
	}
	return paths
}

// Write writes the config and every day's files.
func (w World) Write(dir string) error {
	for day := range w.Nights() {
		if err := w.WriteDay(dir, day); err != nil {
			return err
		}
	}
	return w.WriteConfig(dir, "")
}

// WriteConfig writes [World.Config] and then more top-level settings, such as "store: ...\n".
func (w World) WriteConfig(dir, more string) error {
	return os.WriteFile(filepath.Join(dir, ConfigName), []byte(w.Config()+more), 0o600)
}

// Config returns the config that reads the world's files. A settlement source
// takes every file whose name starts with that of its day's file, less ".csv".
func (w World) Config() string {
	return "ledger:\n" +
		"  payments: {" + paymentsTable.settings("", w.Mapped) + "}\n" +
		"  keys: {" + keysTable.settings("", w.Mapped) + "}\n" + w.RailsConfig()
}

// RailsConfig returns the config without its ledger.
func (w World) RailsConfig() string {
	config := "timezone: " + zoneName + "\nrails:\n"
	for _, rail := range w.RailNames() {
		config += fmt.Sprintf("  %s:\n    settles_within_days: %d\n    sources:\n", rail, w.Lag)
		for _, source := range []*table{networkTable, bankTable} {
			config += fmt.Sprintf("      %s: {format: csv, %s}\n", source.name, source.settings(rail, w.Mapped))
		}
	}
	return config
}
