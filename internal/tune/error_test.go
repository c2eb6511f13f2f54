package tune_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/testkit/naive"
)

// The RMSE of n rows of unit normal noise has the standard error 1/√(2n).
func TestATrialsErrorIsThatOfItsMean(t *testing.T) {
	const rows, seeds = 1250, 30
	squares := 0.0
	for seed := range uint64(seeds) {
		rng := rand.New(rand.NewPCG(seed, 1))
		data, _ := dataset.FromMatrix(dataset.Dense[float64]{Rows: rows, Columns: 1, Values: naive.Normals(rng, rows)}, dataset.Options{Labels: naive.Normals(rng, rows)})
		_, fit, err := descent.Tune(t.Context(), data, descent.Options{}, descent.Search{})
		if err != nil {
			t.Fatal(err)
		}
		squares += fit.Tuning.Curve[0].Error * fit.Tuning.Curve[0].Error
	}
	if got := math.Sqrt(squares / seeds); got < 0.016 || got > 0.024 {
		t.Errorf("the standard error is %v, not about 0.02", got)
	}
}
