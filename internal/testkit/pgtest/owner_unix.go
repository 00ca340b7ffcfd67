//go:build unix

package pgtest

import (
	"errors"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// owner is the user that servers run as: ourselves, unless we are root, which
// PostgreSQL and PgBouncer refuse to be.
type owner struct{ other *syscall.Credential }

func serverOwner() (owner, error) {
	if os.Geteuid() != 0 {
		return owner{}, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		if account, err = user.Lookup("nobody"); err != nil {
			return owner{}, err
		}
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	return owner{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
}

func (o owner) take(path string) error {
	if o.other == nil {
		return nil
	}
	return os.Chown(path, int(o.other.Uid), int(o.other.Gid))
}

// attributes include a process group of its own, so that the janitor outlives Ctrl-C.
func (o owner) attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: o.other, Setpgid: true}
}
