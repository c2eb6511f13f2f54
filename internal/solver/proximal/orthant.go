package proximal

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/cg"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/persist"
)

// This file minimises the model when it is not one matrix, because there are too many
// features or several scores. In any one orthant the penalty is linear. So a step picks a sign
// for each weight that may be nonzero, solves for those weights by conjugate gradients, and pins at 0
// the ones that it would carry across (Keskar, Nocedal, Öztoprak and Wächter 2016). Each iteration
// is one pass over the rows, on every thread, and the block preconditions it.

const (
	// orthantVectors is how many vectors of weights that takes.
	orthantVectors = 9

	// The residual must shrink by a factor in this range: the root of the last step's relative
	// decrement. Exactness is wasted while the signs still change.
	finestForcing, roughestForcing = 0.1, 0.3
	// A solution may take firstPatience iterations, and patiencePerStep more with each step.
	firstPatience, patiencePerStep, mostIterations = 10, 2, 1000
	// mostPinnings is how often a step may be solved again after pinning.
	mostPinnings = 3
	// A step may free as many weights as are nonzero, or one for every rowsPerEntrant.
	rowsPerEntrant = 32

	// Among correlated features, pinning can spoil a step. The remedy is a ridge, as a share of
	// each feature's curvature: with enough, the step is a proximal gradient step.
	firstRidge, leastRidge, mostRidge, ridgeGrowth = 1e-3, 1e-6, 1e6, 10
	// A warm start that asks for less than fineTolerance begins with the least.
	fineTolerance = 1e-3
	// A step is spoilt if the model's curvature takes back this share of its decrement.
	spoiltShare = 0.75
)

// ridgeRelief divides the ridge after a good step, by how often that was pinned.
var ridgeRelief = [mostPinnings + 2]float64{10, 3, 3, 3, 1}

type orthant struct {
	m     *proximal
	x     *matrix.Matrix
	block *block
	// signs has 0 for a weight that stays at 0, or is pinned there. An intercept has 1.
	signs []float64
	// slope is the objective's in the orthant. The iteration's solution is the direction.
	slope     []float64
	iteration cg.Iteration
}

func newOrthant(m *proximal, b *block) *orthant {
	return &orthant{m: m, x: m.x, block: b, signs: m.x.NewWeights(), slope: m.x.NewWeights(), iteration: cg.NewIteration(m.x, m.direction)}
}

func (o *orthant) learn(_, _ []float64)     {}
func (o *orthant) persist(c *persist.Codec) { o.block.persist(c) }

func (o *orthant) minimise() (violation float64) {
	o.block.refresh()
	s, direction := &o.m.state, o.m.direction
	for {
		pinnings := o.solve()
		decrement := -floats.Dot(o.slope, direction)
		curvature := decrement - floats.Dot(direction, o.iteration.Residual)
		isGood := decrement > 0 && curvature/2 <= spoiltShare*decrement
		if pinnings == 0 || isGood {
			s.Ridge /= ridgeRelief[pinnings]
			break
		}
		s.Ridge = max(leastRidge, ridgeGrowth*s.Ridge)
		if s.Ridge > mostRidge || o.x.Err() != nil {
			break
		}
	}
	floats.Add(o.m.setup.Weights, direction) // which is exactly 0 for a pinned weight
	return math.Inf(1)
}

// solve sets the direction, and returns how often it pinned weights.
func (o *orthant) solve() (pinnings int) {
	o.choose()
	clear(o.m.direction)
	floats.ScaleTo(o.iteration.Residual, -1, o.slope)
	enough := 0.0
	for {
		o.improve(&enough)
		if !o.pin() {
			return pinnings
		}
		if pinnings++; pinnings > mostPinnings {
			return pinnings
		}
	}
}

// choose frees the nonzero weights, and the likeliest of the zeros whose slope outweighs their kink.
func (o *orthant) choose() {
	s, gradient := o.m.setup, o.m.gradient
	copy(o.slope, gradient)
	var entrants []int
	nonzeros := 0
	for j, w := range o.x.Penalised(s.Weights) {
		o.signs[j] = 0
		if kink := s.Penalty.Kink(j); w != 0 {
			o.signs[j] = math.Copysign(1, w)
			o.slope[j] += kink.Slope(w)
			nonzeros++
		} else if excess := kink.SoftThreshold(-gradient[j]); excess != 0 {
			o.slope[j] = -excess
			entrants = append(entrants, j)
		}
	}
	for j := o.x.Features * o.x.Scores; j < len(o.signs) && s.Intercept; j++ {
		o.signs[j] = 1
	}
	if most := max(nonzeros, 1+o.x.Rows/rowsPerEntrant); len(entrants) > most {
		gain := func(j int) float64 { return o.slope[j] * o.slope[j] / o.block.diagonal[j] }
		slices.SortFunc(entrants, func(i, j int) int { return cmp.Or(cmp.Compare(gain(j), gain(i)), i-j) })
		entrants = entrants[:most]
	}
	k := o.x.Scores
	for _, j := range entrants {
		o.signs[j] = -math.Copysign(1, gradient[j])
		if k > 1 && !slices.Contains(o.signs[j/k*k:][:k], 0) { // freeing all of a feature's weights would only undo their level
			o.signs[j] = 0
		}
	}
}

// pin shortens the direction to 0 in each weight that it takes across, and reports whether there was one.
func (o *orthant) pin() (pinned bool) {
	direction, correction := o.m.direction, o.iteration.Preconditioned
	clear(correction)
	for j, w := range o.x.Penalised(o.m.setup.Weights) {
		if (w+direction[j])*o.signs[j] < 0 && !o.m.setup.Penalty.Kink(j).IsFlat() {
			correction[j] = -w - direction[j]
			direction[j], o.signs[j], pinned = -w, 0, true
		}
	}
	if pinned {
		product := o.x.Scratch()
		o.multiply(product, correction)
		floats.Sub(o.iteration.Residual, product)
	}
	return pinned
}

// improve improves the direction in the unpinned weights, until rᵀM⁻¹r is enough. If that is 0, it sets it.
func (o *orthant) improve(enough *float64) {
	s := o.m.state
	forcing := min(roughestForcing, max(finestForcing, math.Sqrt(s.Decrement)))
	patience := min(mostIterations, firstPatience+patiencePerStep*s.Steps)
	o.iteration.Run(o.multiply, o.block.preconditioner(o.signs, s.Ridge), func(size float64, used int) bool {
		*enough = cmp.Or(*enough, forcing*forcing*size)
		return size > *enough && used < patience && o.x.Err() == nil
	})
}

// multiply sets out to the model's Hessian times v.
func (o *orthant) multiply(out, v []float64) {
	m, k := o.m, o.x.Scores
	o.x.Sweep(matrix.Pass{In: v, Out: out, Visit: func(b matrix.Batch) {
		curvature := b.Of(m.curvature)
		if k == 1 {
			least := m.state.Damping * m.setup.Curvature
			for place, i := range b.Rows {
				b.Z[place] *= curvature[place] + least*b.Share(int(i))
			}
			return
		}
		for place, i := range b.Rows {
			datafit.MultiplyHessian(b.Z[place*k:][:k], curvature[place*k:][:k], b.Share(int(i)))
		}
	}})
	m.setup.Penalty.AddRidge(o.x.Penalised(out), 1, v)
	for j, diagonal := range o.block.diagonal {
		out[j] += m.state.Ridge * diagonal * v[j]
	}
}
