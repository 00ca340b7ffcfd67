package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"reconcile/reconcile"
	"reconcile/sources"
)

// Source is a bank, network or provider, and when its files come.
type Source struct {
	Files        string   `yaml:"files"`
	Lists        string   `yaml:"lists"` // payments (default) or payouts
	Days         Days     `yaml:"days"`  // default every day
	Holidays     []string `yaml:"holidays"`
	LateByDays   Count    `yaml:"late_by_days"`
	MaxQuietDays *Count   `yaml:"max_quiet_days"` // default 7
	Until        string   `yaml:"until"`

	sources.Settings `yaml:",inline"`
}

// Days are weekdays or ranges of them, in a list or separated by commas; or "any".
type Days []string

// UnmarshalYAML implements [yaml.Unmarshaler].
func (d *Days) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*d = strings.Split(node.Value, ",")
		return nil
	}
	return node.Decode((*[]string)(d))
}

var weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

func (d Days) resolve(feed *reconcile.Feed) error {
	if feed.AnyDay = slices.EqualFunc(d, Days{"any"}, strings.EqualFold); feed.AnyDay || len(d) == 0 {
		return nil
	}
	feed.Off = [7]bool{true, true, true, true, true, true, true}
	for _, span := range d {
		first, last, isRange := strings.Cut(strings.ToLower(strings.TrimSpace(span)), "-")
		if !isRange {
			last = first
		}
		from, to := slices.Index(weekdays, first), slices.Index(weekdays, last)
		if from < 0 || to < 0 {
			return fmt.Errorf("days: %q is not a day such as mon, a range such as mon-fri, or any", span)
		}
		for feed.Off[to] = false; from != to; from = (from + 1) % 7 {
			feed.Off[from] = false
		}
	}
	return nil
}

func (s *Source) resolve(name string, zone *time.Location) (source *reconcile.Source, err error) {
	const defaultQuietDays = 7
	source = &reconcile.Source{ListsPayouts: s.Lists == "payouts",
		Feed: reconcile.Feed{Name: name, LateByDays: int(s.LateByDays), MaxQuietDays: s.MaxQuietDays.or(defaultQuietDays)}}
	if source.Files, err = reconcile.ParseFilePattern(s.Files); err != nil {
		return nil, fmt.Errorf("files: %w", err)
	}
	if err := s.Days.resolve(&source.Feed); err != nil {
		return nil, err
	}
	switch {
	case s.Format == "":
		return nil, fmt.Errorf("format is required: one of %s", strings.Join(sources.Formats(), ", "))
	case s.Lists != "" && s.Lists != "payments" && s.Lists != "payouts":
		return nil, fmt.Errorf("lists: %q is neither payments nor payouts", s.Lists)
	case !source.Files.Dated() && !source.AnyDay:
		return nil, errors.New("files: the name needs {date}, unless the source has `days: any`")
	case s.MaxQuietDays != nil && !source.AnyDay:
		return nil, errors.New("max_quiet_days needs `days: any`")
	case source.MaxQuietDays == 0:
		return nil, errors.New("max_quiet_days must be at least 1")
	case s.LateByDays > maxWindowDays:
		return nil, fmt.Errorf("late_by_days may be at most %d", maxWindowDays)
	}
	source.Holidays = make([]reconcile.Date, len(s.Holidays))
	for i, holiday := range s.Holidays {
		if source.Holidays[i], err = reconcile.ParseDate(holiday); err != nil {
			return nil, fmt.Errorf("holidays: %w", err)
		}
	}
	if err := source.Until.UnmarshalText([]byte(s.Until)); err != nil {
		return nil, fmt.Errorf("until: %w", err)
	}
	if source.Read, err = sources.Lines(s.Settings, zone); err != nil {
		return nil, err
	}
	return source, s.CheckMatchable()
}

// SourceNames lists every source as RAIL/NAME, the ledger's exports first.
func (c *Config) SourceNames() (names []string) {
	if c.Ledger.Payments != nil {
		names = append(names, reconcile.PaymentsSource)
	}
	if c.Ledger.Keys != nil {
		names = append(names, reconcile.KeysSource)
	}
	for _, rail := range c.Settings.Rails {
		for _, source := range rail.Sources {
			names = append(names, rail.Name+"/"+source.Name)
		}
	}
	return names
}

// SourceSettings returns how the source named RAIL/NAME is read.
func (c *Config) SourceSettings(source string) (sources.Settings, error) {
	switch rail, name, _ := strings.Cut(source, "/"); {
	case !slices.Contains(c.SourceNames(), source):
		return sources.Settings{}, fmt.Errorf("%s is not a source; the config has %s", reconcile.Quote(source), strings.Join(c.SourceNames(), ", "))
	case source == reconcile.PaymentsSource:
		return c.Ledger.Payments.Settings, nil
	case source == reconcile.KeysSource:
		return c.Ledger.Keys.Settings, nil
	default:
		return c.Rails[rail].Sources[name].Settings, nil
	}
}
