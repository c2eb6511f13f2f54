// Package cg solves the linear equations of a second-order step,
//
//	(Σ hᵢ·(xᵢ, 1)(xᵢ, 1)ᵀ + λI + diag Extra)·solution = right,
//
// by preconditioned conjugate gradients (Hestenes and Stiefel 1952). The matrix is never
// formed: each iteration is one pass over the rows that have any curvature hᵢ.
// For the softmax each hᵢ is a K×K matrix.
package cg

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/persist"
)

// Vectors is how many vectors of weights a System keeps, at most.
const Vectors = 10

const (
	// mostIterations bounds one solution with the diagonal preconditioner.
	mostIterations = 1000
	// fewIterations is about what a good preconditioner needs. One that cannot afford as many is not tried.
	fewIterations = 4
	// manyIterations, with a fresh factor, mean that its sample of rows was too small.
	manyIterations = 50
	// sampleGrowth is the factor by which the sample then grows.
	sampleGrowth = 4
)

// A System is a series of such equations, which share a preconditioner while that pays.
type System struct {
	// Curvature has the hᵢ, and Extra, if not nil, a number for each weight. Call Reset after changing them.
	Curvature matrix.PerRow
	Extra     []float64

	o        *objective.Objective
	x        *matrix.Matrix
	curved   matrix.RowLists
	state    state
	diagonal Preconditioner
	factors  factors
	rowSpace *rowSpace // which, if not nil, takes the place of both

	iteration Iteration

	// These say whether the preconditioners are of the present matrix.
	diagonalIsCurrent, factorsAreCurrent bool
	// factorsAreExact says that they also solve it, with no iterations.
	factorsAreExact bool
	// enough is the rᵀM⁻¹r to stop at, or 0 until it is known.
	enough float64
}

type state struct {
	Random rand.PCG
	// Spent is the work that fresh factors would have saved.
	Spent float64
	// FreshIterations is what the factors needed when they were new.
	FreshIterations int
	// Growth multiplies the usual size of a sample.
	Growth float64
}

// New returns a system for an objective, whose penalty gives λ.
func New(o *objective.Objective, seed uint64) *System {
	x := o.X
	return &System{
		Curvature: x.NewPerRow(x.Scores), o: o, x: x, curved: x.NewRowLists(),
		state: newState(seed), iteration: NewIteration(x, x.NewWeights()),
	}
}

func newState(seed uint64) state { return state{Random: *rand.NewPCG(seed, 1), Growth: 1} }

// Forget makes later solutions independent of the earlier ones.
func (s *System) Forget() { s.state, s.factors = newState(0), nil }

// Persist passes what one system leaves for the next.
func (s *System) Persist(c *persist.Codec) {
	persist.Value(c, &s.state)
	persist.Arrays(c, (*[][]float64)(&s.factors))
	persist.Rows(c, s.x, s.Curvature)
}

// Reset starts on a new matrix.
func (s *System) Reset() {
	s.x.Each(func(at int, p *matrix.Part) {
		curved, n := s.curved[at][:p.Len()], 0
		for i := range curved {
			curved[n] = int32(i)
			if s.x.Scores > 1 || s.Curvature[at][i] > 0 {
				n++
			}
		}
		s.curved[at] = curved[:n]
	})
	s.diagonalIsCurrent, s.factorsAreCurrent, s.factorsAreExact = false, false, false
}

// Expire says that the matrix has changed too much for the last factors to be of use.
func (s *System) Expire() {
	if len(s.factors) > 0 {
		s.state.Spent = s.factorsCost()
	}
}

// A Goal says how small a solution's residual r must be.
type Goal struct {
	// Forcing is the factor by which √(rᵀM⁻¹r) must fall, for the preconditioner M.
	Forcing float64
	// Largest, if not 0, is a further bound on each element of r.
	Largest float64
	// Negligible is an rᵀM⁻¹r that is not worth iterating on, where M is factored. If the matrix is
	// singular, as it is for categories with no penalty, iterations would chase the rounding in r.
	Negligible float64
	// Excess, if not 0, is how far above its minimum the quadratic may be left, whatever the residual.
	Excess float64
}

// Solve returns a solution for the right side factor·right. It is valid until the next call.
//
// A preconditioner serves until the iterations that it has needed have cost as much as a
// new one. That keeps the total within twice what the best schedule would cost.
func (s *System) Solve(factor float64, right []float64, goal Goal) []float64 {
	solution, residual := s.iteration.Solution, s.iteration.Residual
	s.restrict(floats.ScaleTo(residual, factor, right))
	clear(solution)
	s.enough, s.iteration.Decreases = 0, nil
	if !s.factorsAreCurrent && s.Extra != nil && SuitsRowSpace(s.o) {
		s.buildRowSpace()
	}
	if !s.factorsAreCurrent {
		if s.solveWithWhatThereIs(goal) {
			return solution
		}
		s.buildFactors()
	}
	if s.factorsAreExact {
		s.precondition(residual)
		floats.Add(solution, residual)
		return solution
	}
	var solved bool
	s.state.FreshIterations, solved = s.iterate(goal, manyIterations)
	if !solved {
		s.state.Growth *= sampleGrowth
	}
	return solution
}

// Remaining estimates how far the last solution left the quadratic above its minimum. It is +Inf if that is not known.
func (s *System) Remaining() float64 { return s.iteration.Remaining() }

// Approximate is Solve by the last preconditioner alone. Iterations can break down on a singular
// matrix, but this always has a positive product with the right side.
func (s *System) Approximate(factor float64, right []float64) []float64 {
	solution := floats.ScaleTo(s.iteration.Solution, factor, right)
	s.restrict(solution)
	s.precondition(solution)
	return solution
}

// solveWithWhatThereIs uses the old factors or the diagonal, and reports whether new factors can be spared.
func (s *System) solveWithWhatThereIs(goal Goal) bool {
	cost := s.iterationCost()
	affordable := int((s.factorsCost() - s.state.Spent) / cost)
	if len(s.factors) > 0 {
		if affordable <= fewIterations+s.state.FreshIterations {
			return false
		}
		used, solved := s.iterate(goal, affordable)
		s.state.Spent += float64(max(0, used-s.state.FreshIterations)) * cost
		return solved
	}
	if !s.x.CanHoldHessians() {
		affordable = math.MaxInt
	} else if affordable <= 2*fewIterations {
		return false
	}
	if !s.diagonalIsCurrent {
		s.buildDiagonal()
	}
	used, solved := s.iterate(goal, min(affordable, mostIterations))
	s.state.Spent += float64(used) * cost
	return solved || used < affordable
}

// iterate improves the solution until it meets the goal, or has used up a limit of iterations.
func (s *System) iterate(goal Goal, limit int) (used int, solved bool) {
	it, isNegligible := &s.iteration, false
	used, isFlat := it.Run(s.multiply, s.precondition, func(size float64, used int) bool {
		if s.enough == 0 {
			s.enough = goal.Forcing * goal.Forcing * size
		}
		solved = !(size > s.enough || size > 0 && goal.Largest > 0 && s.x.Largest(it.Residual) > goal.Largest) || it.Remaining() < goal.Excess
		if solved || used == limit || s.x.Err() != nil {
			return false
		}
		isNegligible = len(s.factors) > 0 && size <= goal.Negligible
		return !isNegligible
	})
	if isNegligible || isFlat && used == 0 { // a line search must find how far to go
		floats.Add(it.Solution, it.Preconditioned)
	}
	return used, solved || isNegligible || isFlat
}

// multiply sets out to the matrix times v.
func (s *System) multiply(out, v []float64) {
	k := s.x.Scores
	s.x.Sweep(matrix.Pass{Only: s.curved, In: v, Out: out, Single: k > 1 && !s.o.MayBeSingular(), Visit: func(b matrix.Batch) {
		curvature := s.Curvature[b.At]
		for place, i := range b.Rows {
			if k == 1 {
				b.Z[place] *= curvature[i]
			} else {
				datafit.MultiplyHessian(b.Z[place*k:][:k], curvature[int(i)*k:][:k], b.Share(int(i)))
			}
		}
	}})
	s.o.Penalty.AddRidge(s.x.Penalised(out), 1, v)
	for j, extra := range s.Extra {
		out[j] += extra * v[j]
	}
	s.restrict(out)
}

// restrict projects v onto the directions in which the solution may move.
func (s *System) restrict(v []float64) {
	s.o.FixIntercepts(v)
	s.x.RemoveLevels(v)
}

func (s *System) iterationCost() float64 {
	const vectorOperations = 4
	return s.x.CostOf(s.curved) + vectorOperations*float64(s.x.Features) + s.factors.solveCost()
}
