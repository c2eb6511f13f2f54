package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/descent/descent/internal/testkit/testenv"
)

func TestOnlyAModelThatFormat1WouldMisreadIsFormat2(t *testing.T) {
	const versionOffset = 8
	for _, c := range []struct {
		data, flags string
		want        byte
	}{
		{"k,y\nEU,a\nAS,b\n,b\n", "--no-scale", 1},
		{"k,y\nEU,a\nAS,b\nNA,b\n", "", 2},
		{"k,y\nEU,a\nAS,b\n", "--missing none", 2},
		{"3.1 1:1\n3.10 2:1\n", "", 2},
	} {
		path := filepath.Join(t.TempDir(), "m")
		run(t, "descent", append([]string{"train", testenv.File(t, c.data), "-o", path}, strings.Fields(c.flags)...)...)
		run(t, "descent", "inspect", path)
		if file, err := os.ReadFile(path); err != nil || file[versionOffset] != c.want {
			t.Errorf("%q %s: not version %d (%v)", c.data, c.flags, c.want, err)
		}
	}
}
