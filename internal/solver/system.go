package solver

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A system is the linear equations of a second-order step,
//
//	(Σ hᵢ·(xᵢ, 1)(xᵢ, 1)ᵀ + λI)·solution = right,
//
// which it solves by preconditioned conjugate gradients. The matrix is never
// formed: each iteration is one pass over the rows that have any curvature hᵢ.
type system struct {
	*task
	*SystemState
	curved [][]int32 // each part's rows of positive curvature

	// The residual is right − matrix·solution.
	solution, residual              []float64
	preconditioned, search, product []float64

	moments []float64 // Σ cᵢxᵢⱼ², once needed
}

// SystemState is what one system leaves for the next.
type SystemState struct {
	Random         rand.PCG
	Curvature      perRow
	Preconditioner Preconditioner
}

func newSystem(t *task, state *SystemState) *system {
	return &system{
		task: t, SystemState: state, curved: make([][]int32, len(t.parts)),
		solution: t.newWeights(), residual: t.newWeights(),
		preconditioned: t.newWeights(), search: t.newWeights(), product: t.newWeights(),
	}
}

// reset starts on a new matrix, whose curvatures have been filled in,
// with a solution of 0.
func (s *system) reset() {
	s.each(func(at int, p *part) {
		curved, n := slices.Grow(s.curved[at][:0], p.Len())[:p.Len()], 0
		for i, curvature := range s.Curvature[at] {
			if curved[n] = int32(i); curvature > 0 {
				n++
			}
		}
		s.curved[at] = curved[:n]
	})
	clear(s.solution)
}

// solve improves the solution until its residual r has shrunk by a given factor,
// as measured by √(rᵀM⁻¹r) for the preconditioner M.
//
// A preconditioner serves until the iterations that it has needed have cost as
// much as a new one, which keeps the total within twice the best schedule's.
func (s *system) solve(shrink float64) {
	const (
		fewIterations  = 4
		manyIterations = 50 // with a fresh factor, this many mean a poor sample
		mostIterations = 1000
	)
	s.fixIntercepts(s.residual)
	p, product := &s.Preconditioner, s.productCost()
	affordable := int((s.buildCost() - p.Spent) / product)
	switch {
	case p.Factor != nil && affordable > fewIterations+p.FreshIterations:
		used, solved := s.conjugateGradients(shrink, affordable)
		if p.Spent += float64(max(0, used-p.FreshIterations)) * product; solved {
			return
		}
		s.buildFactor()
	case p.Factor == nil && (affordable > 2*fewIterations || !s.canFactor()):
		s.buildDiagonal()
		if !s.canFactor() {
			affordable = mostIterations
		}
		used, solved := s.conjugateGradients(shrink, min(affordable, mostIterations))
		if p.Spent += float64(used) * product; solved || !s.canFactor() {
			return
		}
		s.buildFactor()
	default:
		s.buildFactor()
	}
	if p.Exact {
		s.precondition(s.search, s.residual)
		floats.Add(s.solution, s.search)
		clear(s.residual)
		return
	}
	var solved bool
	if p.FreshIterations, solved = s.conjugateGradients(shrink, manyIterations); !solved {
		p.Growth++
	}
}

func (s *system) conjugateGradients(shrink float64, limit int) (used int, solved bool) {
	x, r, z, d, hd := s.solution, s.residual, s.preconditioned, s.search, s.product
	s.precondition(d, r)
	size := floats.Dot(r, d)
	for enough := shrink * shrink * size; size > enough; used++ {
		if used == limit || s.ctx.Err() != nil {
			return used, false
		}
		s.multiply(hd, d)
		curvature := floats.Dot(d, hd)
		// Where the matrix is flat, a line search must find how far to go.
		if !(curvature > 1e-12*size) {
			if used == 0 {
				floats.Add(x, d)
			}
			break
		}
		floats.AddScaled(x, size/curvature, d)
		floats.AddScaled(r, -size/curvature, hd)
		s.precondition(z, r)
		next := floats.Dot(r, z)
		floats.AddScaledTo(d, z, next/size, d)
		size = next
	}
	return used, true
}

// multiply sets out to the matrix times v.
func (s *system) multiply(out, v []float64) {
	s.sweep(sweep{only: s.curved, in: v, out: out, visit: func(at int, _ *part, rows []int32, z []float64) {
		curvature := s.Curvature[at]
		for k, i := range rows {
			z[k] *= curvature[i]
		}
	}})
	floats.AddScaled(s.penalised(out), s.L2, s.penalised(v))
	s.fixIntercepts(out)
}

// productCost returns the work of one iteration of conjugate gradients.
func (s *system) productCost() float64 {
	cost := 4 * float64(s.size())
	if s.Preconditioner.Factor != nil {
		cost += float64(s.size() * s.features / 2)
	}
	for at := range s.parts {
		cost += s.parts[at].costOf(len(s.curved[at]))
	}
	return cost
}

// ridge returns the penalty's curvature in the weights of a feature or, for the
// number of features, of the intercept.
func (t *task) ridge(feature int) float64 {
	if feature == t.features {
		return 0
	}
	return t.L2
}

// fixIntercepts zeroes v's part along intercepts that the problem lacks.
func (t *task) fixIntercepts(v []float64) {
	if !t.Intercept {
		clear(t.intercepts(v))
	}
}
