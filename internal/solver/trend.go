package solver

import (
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
)

// A dualTrend extrapolates the dual point along a path of ridge penalties that fall by equal ratios.
//
// The dual values of a row that is fitted well fall with the penalty, while those of a row that
// cannot be fitted stay. Dual ascent is slow to restore the latter if all are scaled alike. So each
// row's are scaled by as much as they fell in the last fit.
type dualTrend struct {
	// sizes has the length of each row's dual values in the solution before the last.
	sizes  matrix.PerRow
	keeper matrix.Keeper
}

// extrapolate moves a solution's dual point on to a penalty that is smaller by some ratio.
func (t *dualTrend) extrapolate(x *matrix.Matrix, alpha matrix.PerRow, ratio float64) {
	sizes, k := x.NewPerRow(1), x.Scores
	x.Each(func(at int, _ *matrix.Part) {
		for i := range sizes[at] {
			a := alpha[at][i*k:][:k]
			sizes[at][i] = floats.Norm(a, 1)
			if t.sizes != nil && sizes[at][i] < t.sizes[at][i] {
				floats.Scale(max(ratio, sizes[at][i]/t.sizes[at][i]), a)
			}
		}
	})
	t.sizes, t.keeper = sizes, x.Keeper()
}
