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
// For the softmax each hᵢ is a K×K matrix.
type system struct {
	*task
	*SystemState
	curved rowLists // each part's rows of positive curvature

	// free, if not nil, says which weights may move. The equations of the others
	// are left out.
	free []bool

	// The residual is right − matrix·solution.
	solution, residual              []float64
	preconditioned, search, product []float64

	moments  []float64 // Σ cᵢxᵢⱼ², once needed
	exact    bool      // the factors are of this very matrix
	fresh    bool      // the diagonal is
	patience int       // the most iterations for one solution by the diagonal
	enough   float64   // the size of residual to stop at, once known
}

// SystemState is what one system leaves for the next.
type SystemState struct {
	Random         rand.PCG
	Curvature      perRow
	Preconditioner Preconditioner
	// Damping adds this share of a typical diagonal to the matrix.
	Damping float64
}

const mostIterations = 1000

func newSystem(t *task, state *SystemState) *system {
	return &system{
		task: t, SystemState: state, patience: mostIterations, curved: makePerRow[int32](t, 1),
		solution: t.newWeights(), residual: t.newWeights(),
		preconditioned: t.newWeights(), search: t.newWeights(), product: t.newWeights(),
	}
}

// reset starts on a new matrix, whose curvatures have been filled in,
// with a solution of 0.
func (s *system) reset() {
	s.each(func(at int, p *part) {
		curved, n := s.curved[at][:p.Len()], 0
		for i := range curved {
			if curved[n] = int32(i); s.Scores > 1 || s.Curvature[at][i] > 0 {
				n++
			}
		}
		s.curved[at] = curved[:n]
	})
	clear(s.solution)
	s.exact, s.fresh, s.enough = false, false, 0
}

// solve improves the solution until its residual r has shrunk by a given factor,
// as measured by √(rᵀM⁻¹r) for the preconditioner M. Later calls on the same
// matrix aim for the same size.
//
// A preconditioner serves until the iterations that it has needed have cost as
// much as a new one, which keeps the total within twice the best schedule's.
func (s *system) solve(shrink float64) {
	const (
		fewIterations  = 4
		manyIterations = 50 // with a fresh factor, this many mean a poor sample
	)
	s.restrict(s.residual)
	p, product := &s.Preconditioner, s.productCost()
	affordable := int((s.buildCost() - p.Spent) / product)
	switch {
	case s.exact:
		s.factorFaces()
	case p.Factors != nil && affordable > fewIterations+p.FreshIterations:
		s.factorFaces()
		used, solved := s.conjugateGradients(shrink, affordable)
		if p.Spent += float64(max(0, used-p.FreshIterations)) * product; solved {
			return
		}
		s.buildFactor()
	case p.Factors == nil && (affordable > 2*fewIterations || !s.canFactor()):
		if !s.fresh {
			s.buildDiagonal()
		}
		if !s.canFactor() {
			affordable = s.patience
		}
		used, solved := s.conjugateGradients(shrink, min(affordable, s.patience))
		if p.Spent += float64(used) * product; solved || used < affordable || !s.canFactor() {
			return
		}
		s.buildFactor()
	default:
		s.buildFactor()
	}
	if s.exact {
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
	if s.enough == 0 {
		s.enough = shrink * shrink * size
	}
	for ; size > s.enough; used++ {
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
	s.sweep(sweep{only: s.curved, in: v, out: out, visit: func(at int, p *part, rows []int32, z []float64) {
		curvature, k := s.Curvature[at], s.Scores
		for position, i := range rows {
			if k == 1 {
				z[position] *= curvature[i]
			} else {
				multiplySoftmax(z[position*k:][:k], curvature[int(i)*k:][:k], s.share(p, int(i)))
			}
		}
	}})
	floats.AddScaled(s.penalised(out), s.L2, s.penalised(v))
	if s.Damping > 0 {
		for j := range out {
			out[j] += s.damping(j) * v[j]
		}
	}
	s.restrict(out)
}

// multiplySoftmax multiplies z by diag h − hhᵀ/c, where c is the sum of h.
func multiplySoftmax(z, h []float64, c float64) {
	mean := 0.0
	for k := range z {
		mean += h[k] * z[k]
	}
	mean /= c
	for k := range z {
		z[k] = h[k] * (z[k] - mean)
	}
}

// productCost returns the work of one iteration of conjugate gradients.
func (s *system) productCost() float64 {
	cost := 4*float64(s.features) + s.Preconditioner.solveCost()
	for at := range s.parts {
		cost += s.parts[at].costOf(len(s.curved[at]))
	}
	return cost
}

func (s *system) damping(weight int) float64 {
	if s.Damping == 0 {
		return 0
	}
	return s.Damping * s.curvature * s.columnMoments()[weight]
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

// restrict projects v onto the directions in which the solution may move.
func (s *system) restrict(v []float64) {
	s.fixIntercepts(v)
	for j, free := range s.free {
		if !free {
			v[j] = 0
		}
	}
	if s.Scores == 1 {
		return
	}
	// Adding one number to all of a feature's weights changes no probability, so
	// the system says nothing of that direction, and the penalty is least already.
	for feature := range s.features + 1 {
		if weights := v[feature*s.Scores:][:s.Scores]; s.isWhollyFree(feature) {
			floats.AddConst(-floats.Sum(weights)/float64(s.Scores), weights)
		}
	}
}

func (s *system) isWhollyFree(feature int) bool {
	return s.free == nil || !slices.Contains(s.free[feature*s.Scores:][:s.Scores], false)
}
