// Package config reads reconcile.yaml.
package config

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"reconcile/reconcile"
	"reconcile/store"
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

// Config is a File that has been checked, with its paths made absolute.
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

var (
	unknownField = regexp.MustCompile(`field (\S+) not found in type \S+`)
	wrongType    = regexp.MustCompile("cannot unmarshal !!(\\w+)(?: `.*`)? into \\S+") // the value may be a secret
)

func decode(data []byte, file *File) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err := decoder.Decode(file)
	if problems, ok := errors.AsType[*yaml.TypeError](err); ok {
		text := unknownField.ReplaceAllString(strings.Join(problems.Errors, "; "), "unknown setting $1")
		return errors.New(wrongType.ReplaceAllString(text, "this setting cannot be a $1"))
	}
	if errors.Is(err, io.EOF) {
		return errors.New("it is empty")
	}
	return err
}

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// expand replaces ${VARIABLES} in every text setting. It comes after parsing,
// so that no value can change the file's structure.
func expand(value reflect.Value) (err error) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(variable.ReplaceAllStringFunc(value.String(), func(use string) string {
			text := os.Getenv(use[2 : len(use)-1])
			if text == "" {
				err = fmt.Errorf("%s is not set in the environment", use)
			}
			return text
		}))
	case reflect.Pointer:
		return expand(value.Elem())
	case reflect.Struct:
		for i := range value.NumField() {
			if value.Type().Field(i).IsExported() {
				err = cmp.Or(err, expand(value.Field(i)))
			}
		}
	case reflect.Slice:
		for i := range value.Len() {
			err = cmp.Or(err, expand(value.Index(i)))
		}
	case reflect.Map:
		for _, key := range value.MapKeys() {
			element := reflect.New(value.Type().Elem()).Elem()
			element.Set(value.MapIndex(key))
			err = cmp.Or(err, expand(element))
			value.SetMapIndex(key, element)
		}
	default:
	}
	return err
}

func (c *Config) resolve(dir, hash string) error {
	if c.Timezone == "" || c.Timezone == "Local" {
		return errors.New("timezone is required: it says where a business date begins and ends, as in Asia/Kolkata")
	}
	zone, err := time.LoadLocation(c.Timezone)
	if err != nil {
		return fmt.Errorf("timezone: %q is not a zone name such as Asia/Kolkata", c.Timezone)
	}
	if c.Store = cmp.Or(c.Store, "reconcile.db"); !store.IsPostgres(c.Store) {
		if strings.Contains(c.Store, "://") || strings.Contains(c.Store, "=") {
			return errors.New("store: give a file's path, or a URL that starts with postgres://")
		}
		c.Store = reconcile.Resolve(dir, c.Store)
	}
	c.Reports = reconcile.Resolve(dir, cmp.Or(c.Reports, "reports"))
	c.Settings = &reconcile.Settings{Zone: zone, Dir: dir, Hash: hash, KeepDays: c.KeepDays.or(defaultKeepDays)}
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

// Count is a whole number that is not negative. YAML's own would take 1.5 for 1.
type Count int

// UnmarshalYAML implements [yaml.Unmarshaler].
func (c *Count) UnmarshalYAML(node *yaml.Node) error {
	const largest = 1_000_000_000
	value, err := strconv.Atoi(node.Value)
	if err != nil || value < 0 || value > largest {
		return fmt.Errorf("line %d: %s is not a whole number of zero or more", node.Line, reconcile.Quote(node.Value))
	}
	*c = Count(value)
	return nil
}

func (c *Count) or(otherwise int) int {
	if c == nil {
		return otherwise
	}
	return int(*c)
}
