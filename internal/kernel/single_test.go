package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Small whole numbers make every sum exact, in either precision and in any order.
func TestWeightsMultiplyAsDefined(t *testing.T) {
	const features, count = 61, 40
	random := rand.New(rand.NewPCG(1, 2))
	whole := func() float64 { return float64(random.IntN(9) - 4) }
	rows := make([]Row, count+LongestLookahead)
	for k := range count {
		var index []uint32
		var value []float32
		for _, j := range random.Perm(features)[:k+2] {
			index = append(index, uint32(j))
			value = append(value, float32(whole()))
		}
		rows[k] = SparseRow(index, value).Segment(1, k+1)
		if k%3 == 0 {
			rows[k] = OnesRow(index).Segment(2, k+2)
		}
	}
	for _, weights := range []Weights{make(Singles, features), make(Doubles, features)} {
		want, factors := make([]float64, features), make([]float64, count)
		for j := range want {
			want[j] = whole()
		}
		weights.Load(want, 0, 7)
		weights.Load(want, 7, features)

		weights.Dots(factors, rows, Lookahead{Entries: LongestLookahead, Weights: 3})
		for k, got := range factors {
			if product := dotGo(rows[k], want); got != product {
				t.Errorf("%T: row %d has the product %v, not %v", weights, k, got, product)
			}
		}
		weights.Axpys(factors, rows[:count])
		for k, factor := range factors {
			axpyGo(factor, rows[k], want)
		}
		got := make([]float64, features)
		weights.Store(got, 0, 5)
		weights.Store(got, 5, features)
		for j := range got {
			if got[j] != want[j] {
				t.Errorf("%T: weight %d is %v, not %v", weights, j, got[j], want[j])
			}
		}
	}
}

func TestSinglesSkipTinyFactorsButNotNaN(t *testing.T) {
	w := Singles{0, 0}
	w.Axpys([]float64{1e-35, math.NaN()}, []Row{OnesRow([]uint32{0}), OnesRow([]uint32{1})})
	if w[0] != 0 || !math.IsNaN(float64(w[1])) {
		t.Errorf("the weights are %v", w)
	}
}
