package config

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"reconcile/reconcile"
)

// Delivery holds a rail's settings for sending actions.
type Delivery struct {
	Send *Send `yaml:"send"` // nothing is sent without it
}

// Send is a rail's endpoint. docs/delivery.md describes each setting.
type Send struct {
	URL       string `yaml:"url"`    // required
	Secret    string `yaml:"secret"` // required
	StatusURL string `yaml:"status_url"`
	AllowHTTP bool   `yaml:"allow_http"`

	AfterRun  bool                   `yaml:"after_run"`
	Kinds     []reconcile.ActionKind `yaml:"kinds"` // default all
	KeysAlone bool                   `yaml:"keys_alone"`

	TimeoutSeconds   *Count `yaml:"timeout_seconds"`    // default 15
	Concurrency      *Count `yaml:"concurrency"`        // default 8
	MaxAttempts      *Count `yaml:"max_attempts"`       // default 8
	KeyLifetimeHours *Count `yaml:"key_lifetime_hours"` // default 24

	Limits SendLimits `yaml:"-"`
}

// SendLimits are the four settings above, checked.
type SendLimits struct {
	Timeout, KeyLifetime     time.Duration
	Concurrency, MaxAttempts int
}

// IsLoopback reports whether a host is this machine, so that plain HTTP to it is private.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// resolve returns errors that start with the setting's name within the rail.
func (d *Delivery) resolve() error {
	if d.Send == nil {
		return nil
	}
	if err := d.Send.resolve(); err != nil {
		return fmt.Errorf("send.%w", err)
	}
	return nil
}

func (s *Send) resolve() (err error) {
	within := func(name string, given *Count, otherwise, least, most int) int {
		value := given.or(otherwise)
		if value < least || value > most {
			err = fmt.Errorf("%s: must be from %d to %d", name, least, most)
		}
		return value
	}
	s.Limits = SendLimits{
		Timeout:     time.Duration(within("timeout_seconds", s.TimeoutSeconds, 15, 1, 300)) * time.Second,
		Concurrency: within("concurrency", s.Concurrency, 8, 1, 128),
		MaxAttempts: within("max_attempts", s.MaxAttempts, 8, 1, 100),
		KeyLifetime: time.Duration(within("key_lifetime_hours", s.KeyLifetimeHours, 24, 0, 1_000_000)) * time.Hour,
	}
	if err != nil {
		return err
	}
	known := []reconcile.ActionKind{reconcile.Reverse, reconcile.Complete, reconcile.Fail}
	if s.Kinds == nil {
		s.Kinds = known
	}
	if len(s.Kinds) == 0 || slices.ContainsFunc(s.Kinds, func(kind reconcile.ActionKind) bool { return !slices.Contains(known, kind) }) {
		return errors.New("kinds: choose from reverse, complete and fail")
	}
	return nil
}

// SendFor returns where a rail's actions go, or nil. A key with no payment has
// no rail: it goes to the first rail that sets keys_alone, or else to the URL
// that all rails share.
func (c *Config) SendFor(rail string) *Send {
	if rail != "" {
		if written := c.Rails[rail]; written != nil {
			return written.Send
		}
		return nil
	}
	shared := c.SendFor(c.Settings.Rails[0].Name)
	for _, r := range c.Settings.Rails {
		switch send := c.SendFor(r.Name); {
		case send != nil && send.KeysAlone:
			return send
		case send == nil || shared == nil || send.URL != shared.URL:
			shared = nil
		}
	}
	return shared
}
