//go:build !unix

package pgtest

import "syscall"

// owner has no use here: throwaway servers need a Unix shell.
type owner struct{}

func serverOwner() (owner, error) {
	return owner{}, &MissingError{"a Unix shell", "set " + URLVariable + " to a running server"}
}

func (owner) take(string) error { return nil }

func (owner) attributes() *syscall.SysProcAttr { return nil }
