package proximal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/persist"
)

const (
	// jitter is the share of a feature's second moment that is added to its variance, which
	// keeps that above its own rounding.
	jitter = 1e-14
	// With no penalty, nothing else holds a step along collinear features, so they get looseJitter.
	looseJitter = 1e-9
	// mostRounds bounds how often coordinate descent and a solution on its face take turns.
	mostRounds = 20
	// leastSecantCurvature is the share of the expected curvature that an update needs to see.
	leastSecantCurvature = 1e-6
	// flopsPerSweepEntry is how many multiplications a factorisation does in the time that
	// coordinate descent takes over one entry of the matrix.
	flopsPerSweepEntry = 6
)

// A quadratic is a Hessian held as a matrix, with the kinks of its weights. It solves the
// lasso that they make, by coordinate descent (Friedman, Hastie and Tibshirani 2010). Where
// the features are so correlated that this is slow, it finishes by solving the linear
// equations of the nonzero weights, as an active-set method does (Osborne, Presnell and Turlach 2000).
//
// The matrix is taken about the features' means, which the intercept absorbs. Its last
// variable is then not the intercept but the mean score.
type quadratic struct {
	x       *matrix.Matrix // for its count of work
	hessian kernel.Matrix
	means   []float64
	kinks   []penalty.Kink
	// interceptScale makes the intercept's violation comparable with the others.
	interceptScale float64
	jitter         float64

	// z is the variables of the present solution, and slope the quadratic's gradient there.
	z, slope []float64
}

func (q *quadratic) persist(c *persist.Codec) {
	persist.Array(c, &q.hessian.Data)
	persist.Array(c, &q.means)
	q.hessian = kernel.PaddedMatrix(q.hessian.Data, len(q.kinks), len(q.kinks))
}

// set takes the upper triangle of the rows' Hessian.
func (q *quadratic) set(h kernel.Matrix, ridge func(feature int) float64, intercept bool) {
	last := h.Rows - 1
	total := h.Row(last)[last]
	q.hessian, q.means = h, make([]float64, last)
	for j := range last {
		if intercept {
			q.means[j] = h.Row(j)[last] / total
		}
		h.Row(j)[last] = 0
	}
	for j := range last {
		row := h.Row(j)
		moment := row[j]
		floats.AddScaled(row[j:last], -total*q.means[j], q.means[j:])
		row[j] = max(0, row[j]) + q.jitter*moment + ridge(j) + objective.Tiny
	}
	linalg.Mirror(h)
}

// centreStep returns a step of the weights as one of the variables.
func (q *quadratic) centreStep(step []float64) []float64 {
	last := len(q.means)
	step = slices.Clone(step)
	step[last] += floats.Dot(q.means, step[:last])
	return step
}

// centreGradient does the like for a gradient.
func (q *quadratic) centreGradient(gradient []float64) []float64 {
	last := len(q.means)
	gradient = slices.Clone(gradient)
	floats.AddScaled(gradient[:last], -gradient[last], q.means)
	return gradient
}

// update is BFGS's: it makes the matrix agree with the change in the gradient over a step.
func (q *quadratic) update(step, change []float64) {
	s, y := q.centreStep(step), q.centreGradient(change)
	expected := make([]float64, len(s))
	for j, x := range s {
		if x != 0 {
			floats.AddScaled(expected, x, q.hessian.Row(j))
		}
	}
	was, is := floats.Dot(s, expected), floats.Dot(s, y)
	if !(is > leastSecantCurvature*was && was > 0) {
		return
	}
	for j := range s {
		row := q.hessian.Row(j)
		diagonal := row[j]
		floats.AddScaled(row, y[j]/is, y)
		floats.AddScaled(row, -expected[j]/was, expected)
		row[j] = max(row[j], jitter*diagonal)
	}
	q.x.AddWork(float64(len(s) * len(s)))
}

// kinksOf returns the kinks' value at some weights.
func (q *quadratic) kinksOf(w []float64) (sum float64) {
	for j, weight := range w {
		sum += q.kinks[j].Value(weight)
	}
	return sum
}

// minimise moves w towards the minimum, given the gradient there. It stops once the violation is
// allowed, or has fallen by the factor forcing. It returns the violation that is left.
func (q *quadratic) minimise(w, gradient []float64, allowed, forcing float64) (violation float64) {
	last := len(q.means)
	q.z, q.slope = slices.Clone(w), q.centreGradient(gradient)
	q.z[last] = 0
	enough := max(allowed, forcing*q.violation())
	for rounds := 0; rounds < mostRounds && q.x.Err() == nil; rounds++ {
		if violation = q.descend(enough); violation <= enough {
			break
		}
		q.solveOnFace()
	}
	w[last] += q.z[last]
	for j, mean := range q.means {
		w[last] -= mean * (q.z[j] - w[j])
		w[j] = q.z[j]
	}
	return violation
}

func (q *quadratic) violation() float64 {
	last := len(q.means)
	largest := q.interceptScale * math.Abs(q.slope[last])
	for j, z := range q.z[:last] {
		if violation := q.kinks[j].Violation(z, q.slope[j]); violation > largest {
			largest = violation
		}
	}
	return largest
}

// descend is coordinate descent. It gives up when it has cost as much as solveOnFace would.
func (q *quadratic) descend(enough float64) (violation float64) {
	const fewestSweeps = 3 // for the zeros to settle
	n, moves := float64(len(q.z)), 0.0
	defer func() { q.x.AddWork(moves * n / 2) }()
	for sweeps := 1; ; sweeps++ {
		nonzeros := 0.0
		for j, z := range q.z {
			row := q.hessian.Row(j)
			next := q.kinks[j].SoftThreshold(row[j]*z-q.slope[j]) / row[j]
			if next != z {
				kernel.AddScaled(q.slope, next-z, row)
				q.z[j] = next
				moves++
			}
			if next != 0 {
				nonzeros++
			}
		}
		faceCost := nonzeros * nonzeros * (fewestSweeps + nonzeros/6/flopsPerSweepEntry)
		violation = q.violation()
		if !(violation > enough) || sweeps >= fewestSweeps && (moves+float64(sweeps))*n >= faceCost {
			return violation
		}
	}
}

// solveOnFace goes to the minimum among the points whose variables have the same signs, or
// are 0. It heads for the minimum that ignores the signs, and drops each variable that reaches 0.
func (q *quadratic) solveOnFace() {
	last := len(q.means)
	var face []int
	var downhill []float64
	for j, z := range q.z {
		if z != 0 || q.kinks[j].IsFlat() && q.hessian.Row(j)[j] > objective.Tiny || j == last {
			face, downhill = append(face, j), append(downhill, -q.slope[j]-q.kinks[j].Slope(z))
		}
	}
	factor, next := q.factor(face, nil), slices.Clone(q.z)
	for {
		step := slices.Clone(downhill)
		linalg.Solve(factor, step)
		length, blocker := 1.0, -1
		for place, j := range face {
			if reach := -next[j] / step[place]; !q.kinks[j].IsFlat() && step[place]*q.z[j] < 0 && reach < length {
				length, blocker = max(0, reach), place
			}
		}
		for place, j := range face {
			next[j] = q.kinks[j].Project(next[j] + length*step[place])
		}
		q.x.AddWork(float64(len(face) * len(face)))
		if blocker < 0 {
			break
		}
		next[face[blocker]] = 0
		floats.Scale(1-length, downhill)
		face, downhill = slices.Delete(face, blocker, blocker+1), slices.Delete(downhill, blocker, blocker+1)
		factor = linalg.Remove(factor, blocker)
	}
	q.moveIfLower(next)
}

// faceSolver returns a function that multiplies a vector by the inverse of the Hessian, plus a
// diagonal, among the intercept and the weights whose sign is not 0. It zeroes the rest.
func (q *quadratic) faceSolver(signs, ridges []float64) func(v []float64) {
	last := len(q.means)
	var face []int
	for j, sign := range signs {
		if sign != 0 || j == last {
			face = append(face, j)
		}
	}
	factor, own := q.factor(face, ridges), make([]float64, len(face))
	return func(v []float64) {
		centred := q.centreGradient(v)
		for place, j := range face {
			own[place] = centred[j]
		}
		linalg.Solve(factor, own)
		clear(v)
		for place, j := range face {
			v[j] = own[place]
		}
		v[last] -= floats.Dot(q.means, v[:last])
	}
}

// factor returns that of the Hessian among some variables, plus a diagonal if that is not nil.
func (q *quadratic) factor(face []int, ridges []float64) kernel.Matrix {
	factor := kernel.NewMatrix(len(face), len(face))
	for a, j := range face {
		from, to := q.hessian.Row(j), factor.Row(a)
		for b := a; b < len(face); b++ {
			to[b] = from[face[b]]
		}
		if ridges != nil {
			to[a] += ridges[j]
		}
	}
	linalg.Factor(factor, q.x.Threads)
	q.x.AddWork(matrix.CholeskyCost(len(face)))
	return factor
}

// moveIfLower guards against a face whose matrix is singular, so that its solution is mostly rounding.
func (q *quadratic) moveIfLower(next []float64) {
	slope := slices.Clone(q.slope)
	for j, z := range q.z {
		if next[j] != z {
			kernel.AddScaled(slope, next[j]-z, q.hessian.Row(j))
		}
	}
	rise := 0.0
	for j, z := range q.z {
		rise += (next[j]-z)*(q.slope[j]+slope[j])/2 + q.kinks[j].Value(next[j]) - q.kinks[j].Value(z)
	}
	const rounding = 1e-14
	if rise <= rounding*q.kinksOf(q.z) {
		q.z, q.slope = next, slope
	}
}
