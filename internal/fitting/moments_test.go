package fitting

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

func TestStandInsHaveTheSquaredErrorOfTheirRows(t *testing.T) {
	squares := func(rows *block.Set, w []float64) (sum float64) {
		for _, b := range rows.All() {
			for i, y := range b.Label {
				residual := y - kernel.Dot(b.Double().Row(i), w) - w[len(w)-1]
				sum += b.WeightOf(i) * residual * residual
			}
		}
		return sum
	}
	naive.ForSomeSeeds(t, 5, func(t *testing.T, rng *rand.Rand) {
		p := naive.Random(rng, naive.Shape{Rows: 2 + rng.IntN(60), Features: 1 + rng.IntN(8), Density: naive.Pick(rng, 0.2, 1), Decades: 2, Weighted: true, Loss: loss.Squared{}})
		for i, x := range p.X {
			p.X[i] = append(x, 1, x[0]) // a constant, and a copy
		}
		rows := p.Source().Data
		j, isEven := &Job{Rows: rows}, func(_ *block.Block, _, row int) bool { return row%2 == 0 }
		even, odd := rows.Filter(isEven), rows.Filter(func(b *block.Block, i, row int) bool { return !isEven(b, i, row) })
		standIns := j.StandIns(SumMoments([]Moments{j.MomentsOf(t.Context(), even, 3), j.MomentsOf(t.Context(), odd, 3)}))
		w := naive.Normals(rng, rows.Schema().Len()+1)
		if got, want := squares(standIns, w), squares(rows, w); math.Abs(got/want-1) > 1e-5 {
			t.Errorf("their squared error is %v, want %v", got, want)
		}
	})
}
