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
	info, _ := debug.ReadBuildInfo()
	return versionIn(info)
}

// versionIn finds this module, as the main one or as a dependency. The info may be nil.
func versionIn(info *debug.BuildInfo) string {
	if info != nil {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
