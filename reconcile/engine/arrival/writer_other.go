//go:build !linux

package arrival

import "os"

// hasWriter cannot tell on this system.
func hasWriter(*os.File) bool { return false }
