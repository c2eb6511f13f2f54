package bridge_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent/internal/bridge"
	"github.com/descent/descent/internal/kernel"
)

func TestOtherInputIsRefused(t *testing.T) {
	for _, content := range []string{"", "short", "label,x\n1,2\n0,3\n", `{"arrays": [{"name": "labels", "bytes": 16}]}` + "\ncut short"} {
		line, err := bridge.Connect(strings.NewReader(content), io.Discard, nil)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := line.Receive(nil); err == nil {
			t.Errorf("%q was taken for a request", content)
		}
	}
}

// Parts of the file are freed as the rows are packed. Sparse rows go on using its values, and dense ones do not.
func TestValuesFromTheRingAreNarrowed(t *testing.T) {
	for last, losesDigits := range map[float64]bool{0.1: false, 1e-50: true, 1e50: true} {
		ring, err := os.Create(filepath.Join(t.TempDir(), "ring"))
		if err != nil {
			t.Fatal(err)
		}
		const slotBytes = 1 << 20
		if _, err := ring.Write(slices.Concat(kernel.Bytes([]float64{1, 2}), make([]byte, slotBytes-16), kernel.Bytes([]float64{3, last}))); err != nil {
			t.Fatal(err)
		}
		request := `{"arrays": [{"name": "values", "bytes": 32, "type": "float64", "in_ring": true, "narrow": true}]}` + "\n\x10\x00\x00\x00\x10\x00\x00\x00"
		var replies strings.Builder
		line, err := bridge.Connect(strings.NewReader(request), &replies, ring)
		if err := errors.Join(err, ring.Close()); err != nil {
			t.Fatal(err)
		}
		r, err := line.Receive(nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := kernel.View[float32](r.Bytes("values")); !slices.Equal(got, []float32{1, 2, 3, float32(last)}) || r.LostDigits() != losesDigits || replies.String() != "\n\n" {
			t.Errorf("with %v: got %v, lost digits %v, and replied %q", last, got, r.LostDigits(), replies.String())
		}
	}
}
