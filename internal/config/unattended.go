package config

import "time"

// Unattended holds the settings for running with nobody watching.
type Unattended struct{}

func (u *Unattended) resolve(dir string, zone *time.Location) error { return nil }
