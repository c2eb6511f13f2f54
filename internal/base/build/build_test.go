package build

import (
	"runtime/debug"
	"testing"
)

func TestVersionIsThisModulesNotTheProgramsThatImportsIt(t *testing.T) {
	other := debug.Module{Path: "example.com/program", Version: "v9.0.0"}
	for _, c := range []struct {
		info *debug.BuildInfo
		want string
	}{
		{&debug.BuildInfo{Main: debug.Module{Path: module, Version: "v1.2.0"}}, "v1.2.0"},
		{&debug.BuildInfo{Main: other, Deps: []*debug.Module{{Path: module, Version: "v1.3.0"}}}, "v1.3.0"},
		{&debug.BuildInfo{Main: other}, "(devel)"},
		{nil, "(devel)"},
	} {
		if got := versionIn(c.info); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTheLinkersReleaseComesFirst(t *testing.T) {
	release = "v2.0.0"
	t.Cleanup(func() { release = "" })
	if got := Version(); got != "v2.0.0" {
		t.Errorf("got %q", got)
	}
}
