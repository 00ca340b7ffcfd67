package config

// Delivery holds a rail's settings for sending actions.
type Delivery struct{}

// resolve returns errors that start with the setting's name within the rail.
func (d *Delivery) resolve() error { return nil }
