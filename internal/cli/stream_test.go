//go:build linux

package cli

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/descent/descent/internal/testkit/testenv"
)

func TestRunsOfRisingPricesAreReported(t *testing.T) {
	data := testenv.Data(t, "tables/diamonds.csv")
	out, err := exec.Command("descent", "train", data, "--stream", "--target", "price", "-o", filepath.Join(t.TempDir(), "m")).CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("the order of the rows spoils the model")) {
		t.Errorf("%v: %s", err, out)
	}
}

func TestAStreamsAdviceOnMemoryIsTrue(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector's own memory is beyond the cap")
	}
	var rows strings.Builder
	random := rand.New(rand.NewPCG(5, 5))
	for i := range 4000 { // classes and words keep appearing
		fmt.Fprintf(&rows, "c%d |", random.IntN(min(20, 2+i/100)))
		for range 20 {
			fmt.Fprintf(&rows, " w%d", random.IntN(200_000))
		}
		rows.WriteByte('\n')
	}
	data, folder := testenv.File(t, rows.String()), t.TempDir()
	advice := regexp.MustCompile(`at least --memory (\d+)MiB`)
	first := filepath.Join(folder, "first")
	for _, flags := range [][]string{{"-o", first}, {"--init", first, "-o", filepath.Join(folder, "second")}} {
		args := append([]string{data, "--stream"}, flags...)
		out, _ := exec.Command("descent", append([]string{"train", "--memory", "64MiB"}, args...)...).CombinedOutput()
		found := advice.FindSubmatch(out)
		if found == nil {
			t.Fatalf("%v: no advice in %s", flags, out)
		}
		advised, _ := strconv.Atoi(string(found[1]))
		if peak := train(t, append(args, "--memory", fmt.Sprint(advised, "MiB"))...).peak >> 10; peak > advised || 3*peak < advised {
			t.Errorf("%v: advised %d MiB, and took %d", flags, advised, peak)
		}
	}

	c := exec.Command("descent", "train", "-", "--stream", "--memory", "64MiB", "-o", first)
	c.Stdin = strings.NewReader(rows.String())
	out, _ := c.CombinedOutput()

	if advice.Match(out) || !bytes.Contains(out, []byte("not known")) {
		t.Errorf("a pipe's needs cannot be known, but got %s", out)
	}
}
