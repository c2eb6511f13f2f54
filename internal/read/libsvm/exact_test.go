package libsvm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/matrix/block"
)

// However a number is written, double precision must give what strconv reads.
func TestDoublePrecisionGivesTheValuesAsWritten(t *testing.T) {
	for _, format := range []string{"%.3g", "%.6g", "%.7g", "%.6f", "%.17g", "%.18e", "%v"} {
		for _, decades := range []float64{2, 15, 37} {
			rng := rand.New(rand.NewPCG(1, 1))
			var file []byte
			var want []float64
			for range 5000 {
				written := fmt.Sprintf(format, (rng.Float64()-0.5)*math.Pow(10, decades*(2*rng.Float64()-1.2)))
				if value, _ := strconv.ParseFloat(written, 64); value != 0 {
					file, want = fmt.Appendf(file, "1 3:%s\n", written), append(want, value)
				}
			}
			path := filepath.Join(t.TempDir(), "rows")
			if err := os.WriteFile(path, file, 0o600); err != nil {
				t.Fatal(err)
			}
			data, err := datafile.Read(t.Context(), path, datafile.Options{})
			if err != nil {
				t.Fatal(err)
			}
			for _, b := range block.Of(data).All() {
				b = b.Double()
				for i := range b.Len() {
					if _, got := b.Row(i).Entry(0); got != want[0] {
						t.Fatalf("%v, written with %s, comes back as %v", want[0], format, got)
					}
					want = want[1:]
				}
			}
		}
	}
}
