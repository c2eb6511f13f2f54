package lbfgs

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/hessian"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/cg"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/loss"
)

// This file runs the method on tall rows on this machine. A step is then one read of the rows, and the preconditioner is the
// Hessian of a sample (Pilanci and Wainwright 2016). A sample of m rows for d features divides the gradient by about √(m/d) in each step.

const (
	// vectors is how many vectors of weights the method and its driver keep.
	vectors = 2*mostSecants + 12
	// Within these limits, the sample costs sampleShare of a pass. Dense passes are quicker than their count of work says.
	leastRowsPerFeature, mostRowsPerFeature, sampleShare = 12, 1500, 0.3
	// The sample is drawn by curvature from candidatesPerRow times as many rows.
	candidatesPerRow = 3
	// Sparse rows need sparseRowsPerFeature. With fewer, a sample misses too many of the rare features.
	sparseRowsPerFeature = 1000
	// The method suits rows whose sample costs at most mostHessianPasses.
	mostHessianPasses = 12
	// With manyClasses, a matrix for each is worth no more than two passes.
	manyClasses = 20
	// warmRenewal is the first step to renew the preconditioner after a warm start, where the curvature is nearly right.
	warmRenewal = 5
	// finestSingleTolerance is the least for which a softmax's products are in float32.
	finestSingleTolerance = 1e-7
)

// passCost is the work of a pass. With several scores it is two matrix products.
func passCost(x *matrix.Matrix) float64 {
	return x.PassCost() * max(1, float64(x.Scores)/matrix.FlopsPerEntry)
}

func sampleSize(x *matrix.Matrix) float64 {
	order, affordable := float64(x.Features+1), sampleShare*passCost(x)/hessian.TermCost(x)/math.Sqrt(float64(matrices(x)))
	return min(float64(x.Rows), mostRowsPerFeature*order, max(leastRowsPerFeature*order, affordable))
}

// matrices returns how many the preconditioner has.
func matrices(x *matrix.Matrix) int {
	if x.Scores >= manyClasses && float64(x.Scores*leastRowsPerFeature*x.Features)*hessian.TermCost(x) > 2*passCost(x) {
		return 1
	}
	return x.Scores
}

func hessianCost(x *matrix.Matrix) float64 {
	return float64(matrices(x)) * (sampleSize(x)*hessian.TermCost(x) + matrix.CholeskyCost(x.Features+1))
}

// Suits reports whether the method is likely to be the quickest for a problem with a smooth penalty.
func Suits(o *objective.Objective) bool {
	x := o.X
	return o.Penalty.GivesBound() && !datafit.IsKinked(o.Loss) && !o.Loss.Traits().HasMargin() && !x.IsDouble() &&
		(x.IsDense() && x.Rows >= leastRowsPerFeature*x.Features || x.Rows >= sparseRowsPerFeature*x.Features) && hessianCost(x) <= mostHessianPasses*passCost(x) &&
		x.HasRoomForHessians(x.Features) && x.IsRoomy() && x.Afford(vectors, 0) == nil
}

// Starter returns the method's Starter. The method hands over once it has done the work that the next one would need.
func Starter(rival float64) method.Starter {
	return func(s method.Setup) (method.Method, error) {
		r := &rows{Setup: s}
		p := Problem{Shape: s.X.Shape, Penalty: s.Penalty, Intercept: s.Intercept, Weights: s.Weights, Function: r, Goal: s.Goal, FreeSlopes: s.FreeSlopes, FirstRenewal: 1}
		if r.hasConstantCurvature() {
			p.FirstRenewal = math.MaxInt
		} else if s.Warm {
			p.FirstRenewal = warmRenewal
		}
		m, err := start(p)
		if err == nil && s.Abandons(m.here.Objective) {
			return Starter(rival)(s.Cold())
		}
		return &local{lbfgs: m, x: s.X, affordableSteps: int(rival / s.X.PassCost())}, err
	}
}

type local struct {
	*lbfgs
	x               *matrix.Matrix
	affordableSteps int
	handsOver       bool
}

func (m *local) Epoch() (method.Forecast, error) {
	f, err := m.lbfgs.Epoch()
	m.handsOver = f.Ended || m.state.Steps >= m.affordableSteps
	f.Check, f.Ended = f.Check || m.handsOver, false
	return f, err
}

func (m *local) Continue(c certificate.Certificate) bool { return !m.handsOver && m.lbfgs.Continue(c) }

// rows are the Function of a matrix. Evaluate leaves −ℓ′ in the dual point, and any curvatures in the scratch space of the scores.
type rows struct {
	method.Setup
	curvedAt []float64
}

func (r *rows) hasConstantCurvature() bool { return r.Loss.Scalar() == loss.Squared{} }

func (r *rows) Evaluate(w []float64, curvature bool) (value float64, gradient []float64, err error) {
	curvature = curvature && !r.hasConstantCurvature()
	x, losses := r.X, make([]float64, len(r.X.Parts))
	gradient = x.NewWeights()
	x.Sweep(matrix.Pass{In: w, Out: gradient, Single: r.Tolerance >= finestSingleTolerance, Visit: func(b matrix.Batch) {
		b.AddOffsets()
		out := datafit.Derivatives{Alpha: b.Of(r.Alpha), Slope: b.Z}
		if curvature {
			out.Curvature = b.Of(r.Scores)
		}
		losses[b.At] += r.Loss.Differentiate(objective.RowsIn(b), b.Z, out)
	}})
	if r.curvedAt = nil; curvature {
		r.curvedAt = w
	}
	return floats.Sum(losses), gradient, x.Err()
}

// Factor gives a softmax's classes one matrix, each with a scale of its own (Böhning 1992).
func (r *rows) Factor(w []float64) (Preconditioner, error) {
	if !slices.Equal(w, r.curvedAt) && !r.hasConstantCurvature() {
		_, _, _ = r.Evaluate(w, true) // the matrix keeps any error
	}
	x, k, size, random := r.X, r.X.Scores, sampleSize(r.X), rand.NewPCG(r.Seed, 6)
	x.AddWork(hessianCost(x) * x.PassCost() / passCost(x))
	wanted := candidatesPerRow * size
	if r.hasConstantCurvature() {
		wanted = size
	}
	candidates := x.Stratified(wanted, random)
	perRow := float64(x.Rows) / float64(candidates.Count())
	p, factors, meanNorm := &cg.Preconditioner{Shape: x.Shape, Dense: x.Features, Threads: x.Threads}, make([][]float64, matrices(x)), 0.0
	for score := range factors {
		h := hessian.RoughSum(x, hessian.Sample(x, candidates, size, func(at, i int) float64 {
			curvatures, share := r.Scores[at][i*k:][:k], x.Parts[at].Share(i)
			if r.hasConstantCurvature() {
				return perRow * share
			}
			if len(factors) < k {
				return perRow * max(0, share-floats.Dot(curvatures, curvatures)/share) / float64(k) // the mean of the diagonal
			}
			return perRow * datafit.DiagonalOfHessian(curvatures[score], share, k)
		}, random), x.Threads)
		meanNorm = max(meanNorm, meanNormOf(h))
		p.Factor(h, score, r.Intercept, withRidge(x.Shape, r.Penalty), x.Threads)
		factors[score] = h.Data
	}
	if len(factors) < k {
		return Preconditioner{MeanNorm: meanNorm, Solve: r.shared(kernel.PaddedMatrix(factors[0], x.Features+1, x.Features+1), candidates)}, nil
	}
	p.UseFactors(factors)
	return Preconditioner{MeanNorm: meanNorm, Solve: p.Solve}, nil
}

// meanNormOf returns the square of the mean row's length, given the rows' Hessian.
func meanNormOf(h kernel.Matrix) (square float64) {
	last := h.Rows - 1
	for j := range last {
		mean := h.Row(j)[last] / (h.Row(last)[last] + objective.Tiny)
		square += mean * mean
	}
	return square
}

// shared returns the solver of classes that have one factor, each with a scale of its own (Böhning 1992).
func (r *rows) shared(factor kernel.Matrix, among matrix.RowLists) func(v []float64) {
	x, k := r.X, r.X.Scores
	scales, perRow := make([]float64, k), float64(x.Rows)/float64(among.Count())
	for at, p := range x.All() {
		for _, i := range among[at] {
			share := p.Share(int(i))
			for score, h := range r.Scores[at][int(i)*k:][:k] {
				scales[score] += perRow * h * (1 - h/share)
			}
		}
	}
	mean, ridge := floats.Sum(scales)/float64(k), r.Penalty.L2*float64(x.Features)/x.MeanNorm
	for score, own := range scales {
		scales[score] = (mean + ridge) / (own + ridge)
	}
	return func(v []float64) {
		linalg.SolveMany(factor, kernel.AsMatrix(v, x.Features+1, k))
		for weights := range slices.Chunk(v, k) {
			floats.Mul(weights, scales)
		}
	}
}
