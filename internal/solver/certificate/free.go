package certificate

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/cg"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/objective"
)

// A weight with no penalty constrains the dual point as the intercept does: Σ cᵢaᵢxᵢⱼ must be 0. This file
// meets all those constraints at once, on the columns as they were read. It moves each aᵢ by −roomᵢ·xᵢ·t, where
// the room is aᵢ's distance from the ends of its range, and t solves a weighted least squares problem.

const (
	// mostProjections allows for steps that are cut short at the end of a range. Near the optimum two are enough.
	mostProjections = 6
	// projectionForcing is how far each projection shrinks the sums.
	projectionForcing = 1e-9
	// allowedRoundings is how many roundings of its terms a sum may be from 0.
	allowedRoundings = 16
)

// freeColumns are the columns of the free weights.
type freeColumns struct {
	*objective.Objective
	weights []int
	system  *cg.System
	alpha   matrix.PerRow
}

func newFreeColumns(o *objective.Objective) *freeColumns {
	f := &freeColumns{Objective: new(*o), weights: o.Penalty.Free()}
	f.X, f.Penalty = o.X.SelectAsRead(o.X.FeaturesOf(f.weights)), o.Penalty.Subset(f.weights).Unpenalised()
	f.system, f.alpha = cg.New(f.Objective, 0), f.X.NewPerRow(f.X.Scores)
	return f
}

// balance returns a dual point near alpha, and reports whether that meets the constraints.
func (f *freeColumns) balance(w []float64, alpha matrix.PerRow) (_ matrix.PerRow, isBalanced bool) {
	x, k := f.X, f.X.Scores
	size := math.Sqrt(x.Sum(func(at int, p *matrix.Part) (sum float64) {
		copy(f.alpha[at], alpha[at])
		for place, a := range alpha[at] {
			sum += p.Share(place/k) * a * a
		}
		return sum
	}))
	f.system.Forget()
	v, t := x.NewWeights(), []float64(nil)
	for projections := 0; ; projections++ {
		x.Sweep(matrix.Pass{In: t, Out: v, Visit: func(b matrix.Batch) {
			a, room := b.Of(f.alpha), b.Of(f.system.Curvature)
			for place := 0; t != nil && place < len(b.Rows); place++ {
				change, share := b.Z[place*k:][:k], b.Share(int(b.Rows[place]))
				datafit.MultiplyHessian(change, room[place*k:][:k], share)
				floats.AddScaled(a[place*k:][:k], -1/share, change)
			}
			f.Loss.Confine(b.Targets(), a)
			f.Loss.Room(objective.RowsIn(b), a, room)
			copy(b.Z, a)
			b.Weigh(1)
		}})
		if isBalanced = f.keepExcess(v, w, size); isBalanced || projections == mostProjections {
			return f.alpha, isBalanced
		}
		f.system.Reset()
		t = f.system.Solve(1, v, cg.Goal{Forcing: projectionForcing})
	}
}

// keepExcess leaves in v what must be taken from it, and reports whether that is only rounding. A weight
// that its sign holds at 0 constrains v on one side alone.
func (f *freeColumns) keepExcess(v, w []float64, sizeOfAlpha float64) (isRounding bool) {
	f.FixIntercepts(v)
	for place, j := range f.weights {
		if kink := f.Penalty.Kink(place); w[j] == 0 && kink != (penalty.Kink{}) {
			v[place] = kink.SoftThreshold(v[place])
		}
	}
	rounding := allowedRoundings * f.X.SumRounding(&f.X.Parts[0]) * sizeOfAlpha
	for j, moment := range f.X.Moments() {
		if !(math.Abs(v[j]) <= rounding*math.Sqrt(moment)) {
			return false
		}
	}
	return true
}
