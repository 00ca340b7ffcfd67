// Package config reads reconcile.yaml.
package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"reconcile/reconcile"
)

// File is reconcile.yaml as written. docs/config.md describes each setting.
type File struct {
	Timezone string `yaml:"timezone"`  // required
	Store    string `yaml:"store"`     // default reconcile.db
	Reports  string `yaml:"reports"`   // default reports
	TempDir  string `yaml:"temp_dir"`  // default the system's
	KeepDays *Count `yaml:"keep_days"` // default 400

	Ledger Ledger           `yaml:"ledger"`
	Rails  map[string]*Rail `yaml:"rails"`

	Unattended `yaml:",inline"`
}

// Config is a File that has been checked, with its paths, but for the store's, made absolute.
type Config struct {
	File
	// Settings is what a run needs, all but the connection to a live ledger.
	Settings *reconcile.Settings
}

const (
	defaultKeepDays = 400
	minKeepDays     = 35 // longer than any window, link or key is followed
)

// Load reads and checks a config file. Every error names the setting at fault.
func Load(path string) (*Config, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s: name a config with --config, write one with `reconcile init`, or try `reconcile demo`", path)
	} else if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	c := &Config{}
	if err = decode(data, &c.File); err == nil {
		err = expand(reflect.ValueOf(&c.File))
	}
	if err == nil {
		sum := sha256.Sum256(data)
		err = c.resolve(dir, hex.EncodeToString(sum[:]))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func (c *Config) resolve(dir, hash string) error {
	if c.Timezone == "" || c.Timezone == "Local" {
		return errors.New("timezone is required: it says where a business date begins and ends, as in Asia/Kolkata")
	}
	zone, err := time.LoadLocation(c.Timezone)
	if err != nil {
		return fmt.Errorf("timezone: %q is not a zone name such as Asia/Kolkata", c.Timezone)
	}
	c.Store = cmp.Or(c.Store, "reconcile.db")
	c.Reports = reconcile.Resolve(dir, cmp.Or(c.Reports, "reports"))
	c.Settings = &reconcile.Settings{Zone: zone, Dir: dir, ConfigHash: hash, KeepDays: c.KeepDays.or(defaultKeepDays)}
	if c.TempDir != "" {
		c.Settings.TempDir = reconcile.Resolve(dir, c.TempDir)
	}
	if c.Settings.KeepDays < minKeepDays {
		return fmt.Errorf("keep_days: must be at least %d", minKeepDays)
	}
	if c.Settings.Ledger, err = c.Ledger.resolve(zone); err != nil {
		return err
	}
	if c.Settings.Rails, err = resolveRails(c.Rails, zone); err != nil {
		return err
	}
	return c.Unattended.resolve(dir, zone)
}
