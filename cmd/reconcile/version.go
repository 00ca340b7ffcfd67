package main

import "runtime/debug"

// version is set by the Makefile.
var version string

// programVersion falls back on what a plain `go build` or `go install` recorded.
func programVersion() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "dev"
}
