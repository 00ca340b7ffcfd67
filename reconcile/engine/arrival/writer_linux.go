package arrival

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// hasWriter reports whether any process has the file open for writing, which is
// when Linux refuses a read lease. Only the file's owner or root may ask, and on
// NFS or SMB a refusal means something else; then the answer is no.
func hasWriter(file *os.File) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) != nil {
		return false
	}
	switch uint32(system.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return false
	}
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // closing the file ends it too
	}
	return errors.Is(err, unix.EAGAIN)
}
