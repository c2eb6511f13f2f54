package fitting

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

func TestStandInsHaveTheSquaredErrorOfTheirRows(t *testing.T) {
	naive.ForSomeSeeds(t, 5, func(t *testing.T, rng *rand.Rand) {
		p := naive.Random(rng, naive.Shape{Rows: 2 + rng.IntN(60), Features: 1 + rng.IntN(8), Density: naive.Pick(rng, 0.2, 1), Decades: 2, Weighted: true, Loss: loss.Squared{}})
		for i, x := range p.X {
			p.X[i] = append(x, 1, x[0]) // a constant, and a copy
		}
		rows := p.Source().Data
		j, isEven := &Job{Rows: rows}, func(_ *block.Block, _, row int) bool { return row%2 == 0 }
		even, odd := rows.Filter(isEven), rows.Filter(func(b *block.Block, i, row int) bool { return !isEven(b, i, row) })
		standIns := j.StandIns(SumMoments([]Moments{j.MomentsOf(t.Context(), even, 3), j.MomentsOf(t.Context(), odd, 3)}).Spread())
		w := naive.Normals(rng, rows.Schema().Len()+1)
		if got, want := squares(standIns, w), squares(rows, w); math.Abs(got/want-1) > 1e-5 {
			t.Errorf("their squared error is %v, want %v", got, want)
		}
	})
}

// The curves of columns that go together are such.
func TestStandInsBearManyDependentColumns(t *testing.T) {
	const fields, levels, patterns = 12, 30, 100
	rng, builder := rand.New(rand.NewPCG(1, 2)), block.Builder{}
	for i := range 2000 {
		pattern := rand.New(rand.NewPCG(uint64(i%patterns), 3))
		for field := range fields {
			at, share := uint32(field*levels+pattern.IntN(levels-1)), float64(pattern.Float32())
			builder.Add(at, share)
			builder.Add(at+1, 1-share)
		}
		builder.EndRow(rng.NormFloat64(), 0.1, i)
	}
	indices := make([]uint32, fields*levels)
	for j := range indices {
		indices[j] = uint32(j)
	}
	rows := block.NewSet([]*block.Block{builder.Block(block.Allocator{})}, feature.NewSchema(indices, feature.Coding{}), nil)
	j, w := &Job{Rows: rows}, naive.Normals(rng, len(indices)+1)
	moments := j.MomentsOf(t.Context(), rows, 0)
	for k := range moments.sums.Data { // as the rounding of millions of rows would
		moments.sums.Data[k] *= 1 + 1e-13*rng.NormFloat64()
	}
	if got, want := squares(j.StandIns(moments.Spread()), w), squares(rows, w); !(math.Abs(got/want-1) < 1e-5) {
		t.Errorf("their squared error is %v, want %v", got, want)
	}
}

func squares(rows *block.Set, w []float64) (sum float64) {
	for _, b := range rows.All() {
		exact := b.Double()
		for i, y := range b.Label {
			residual := y - kernel.Dot(exact.Row(i), w) - w[len(w)-1]
			sum += b.WeightOf(i) * residual * residual
		}
	}
	return sum
}
