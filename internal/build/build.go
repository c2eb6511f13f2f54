// Package build says which build of the module is running.
package build

import "runtime/debug"

const module = "github.com/descent/descent"

// Version returns the module's version. Go derives it from the tag or the commit.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
