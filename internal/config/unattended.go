package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"reconcile/internal/config/timetable"
	"reconcile/reconcile"
)

// Unattended holds the settings for running with nobody watching.
type Unattended struct {
	Schedule   Schedule   `yaml:"schedule"`
	Monitoring Monitoring `yaml:"monitoring"`

	// Timetable and RetryEvery are Schedule, checked.
	Timetable  timetable.Timetable `yaml:"-"`
	RetryEvery time.Duration       `yaml:"-"`
}

// Schedule is a cron expression, alone or with an interval.
type Schedule struct {
	Cron       string `yaml:"cron"`        // default 0 6 * * *
	RetryEvery string `yaml:"retry_every"` // default 15m
}

// UnmarshalYAML has the form of [Export.UnmarshalYAML], for the same reason.
func (s *Schedule) UnmarshalYAML(unmarshal func(any) error) error {
	if unmarshal(&s.Cron) == nil {
		return nil
	}
	type plain Schedule
	return unmarshal((*plain)(s))
}

// Monitoring says how people and their tools hear of a run.
type Monitoring struct {
	Log      string `yaml:"log"`      // one of LogFormats
	Listen   string `yaml:"listen"`   // default 127.0.0.1:9747; or NoListener
	Textfile string `yaml:"textfile"` // for node_exporter
	Webhook  string `yaml:"webhook"`  // a secret
}

// LogFormats are the forms that a log can take.
var LogFormats = []string{"text", "json"}

// NoListener, in place of an address, serves no metrics.
const NoListener = "off"

func (u *Unattended) resolve(dir string, zone *time.Location) (err error) {
	if u.Timetable, err = timetable.Parse(cmp.Or(u.Schedule.Cron, "0 6 * * *"), zone); err != nil {
		return fmt.Errorf("schedule.cron: %w", err)
	}
	if u.RetryEvery, err = time.ParseDuration(cmp.Or(u.Schedule.RetryEvery, "15m")); err != nil || u.RetryEvery < time.Second {
		return fmt.Errorf("schedule.retry_every: %s is not an interval of a second or more, such as 15m", reconcile.Quote(u.Schedule.RetryEvery))
	}
	m := &u.Monitoring
	if m.Log != "" && !slices.Contains(LogFormats, m.Log) {
		return fmt.Errorf("monitoring.log: choose from %s", strings.Join(LogFormats, ", "))
	}
	m.Listen = cmp.Or(m.Listen, "127.0.0.1:9747")
	if err := CheckListen(m.Listen); err != nil {
		return fmt.Errorf("monitoring.listen: %w", err)
	}
	if m.Textfile != "" {
		if m.Textfile = reconcile.Resolve(dir, m.Textfile); !strings.HasSuffix(m.Textfile, ".prom") {
			return errors.New("monitoring.textfile: the name must end in .prom, or node_exporter passes over it")
		}
	}
	if m.Webhook != "" && !isPrivateChannel(m.Webhook) {
		return errors.New("monitoring.webhook: give a URL that starts with https://, or with http:// for this machine")
	}
	return nil
}

// CheckListen checks an address to serve metrics on.
func CheckListen(address string) error {
	_, port, _ := net.SplitHostPort(address) // a failure leaves no port
	if _, err := strconv.ParseUint(port, 10, 16); err != nil && address != NoListener {
		return fmt.Errorf("%s is neither an address such as 127.0.0.1:9747 nor %s", reconcile.Quote(address), NoListener)
	}
	return nil
}

// isPrivateChannel reports whether what is sent to a URL is hidden from the network.
func isPrivateChannel(text string) bool {
	target, err := url.Parse(text)
	if err != nil || target.Hostname() == "" {
		return false
	}
	return target.Scheme == "https" || target.Scheme == "http" && IsLoopback(target.Hostname())
}
