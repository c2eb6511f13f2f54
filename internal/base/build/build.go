// Package build says which build of the module is running.
package build

import "runtime/debug"

const module = "github.com/descent/descent"

// release is set by the linker in a released binary.
var release string

// Version returns the release, or else what Go derives from the tag or the commit.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
