// Package interior is a primal-dual interior point method, with Mehrotra's (1992) predictor
// and corrector, for a loss and a penalty that both have kinks. That is a linear or a
// quadratic programme, as in the Frisch–Newton method of Portnoy and Koenker (1997).
//
// Each kink of a row, and of a weight, is a pair. Eliminating the pairs from Newton's
// equations leaves those of a weighted ridge regression. The number of epochs is a few
// dozen, however degenerate the problem is.
package interior

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/cg"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/persist"
	"github.com/descent/descent/loss"
)

const (
	// vectors is how many vectors of weights the method and its driver keep.
	vectors = cg.Vectors + pairSize + 6

	// toBoundary is the share of the longest possible step that is taken.
	toBoundary = 0.995
	// forcing is how far the equations' residual must shrink.
	forcing = 1e-2
	// What is left of the corrector's is an error in v. As a share of λ₁, that is kept under
	// this share of the relative gap.
	feasibilityShare = 0.1
	// The point is worth certifying once the pairs' gap is within nearGoals.
	nearGoals = 2
	// The method ends if that gap falls to futileShare of the goal in vain, or after mostSteps.
	futileShare, mostSteps = 1e-9, 200
)

type interior struct {
	setup  method.Setup
	x      *matrix.Matrix
	loss   loss.PiecewiseLinear
	system *cg.System
	rows   *certificate.Local
	steps  int

	// w is the iterate, which has no exact zeros, and scores is X·w.
	w      []float64
	scores matrix.PerRow
	// rowPairs has an array for each kink of the loss.
	rowPairs    []matrix.PerRow
	weightPairs []float64
	// kinked lists the weights that have a kink, and walls has the slope that stands in for an infinite one.
	kinked []int
	walls  []float64

	// direction is the change in w, and along is X times it.
	direction, right []float64
	along            matrix.PerRow
}

// Start is the method's Starter. It starts afresh, since a point near the boundary is no help.
func Start(s method.Setup) (method.Method, error) {
	x := s.X
	if err := x.Afford(vectors, 0); err != nil {
		return nil, err
	}
	if !cg.SuitsRowSpace(s.Objective) {
		if err := x.MakeRoomForHessian(); err != nil {
			return nil, err
		}
	}
	m := &interior{
		setup: s, x: x, loss: s.Loss.Scalar().(loss.PiecewiseLinear), system: cg.New(s.Objective, s.Seed),
		rows: certificate.NewLocal(s.Objective, s.Scores),
		w:    x.NewWeights(), scores: x.NewPerRow(1), weightPairs: make([]float64, pairSize*x.Features),
		right: x.NewWeights(), along: s.Scores,
	}
	m.system.Extra = make([]float64, x.Features)
	m.findKinks()
	for range m.loss.Kinks() {
		m.rowPairs = append(m.rowPairs, x.NewPerRow(pairSize))
	}
	s.SetToStart(m.w)
	x.Score(m.scores, m.w)
	mu := max(s.Baseline, objective.Tiny) / float64(x.Rows)
	m.eachPair(func(k kink) (_, _ float64) {
		k.start(k.residual, k.low, k.high, mu)
		return 0, 0
	})
	return m, nil
}

// findKinks sets the kinks of the weights. A forbidden side needs only a slope that no gradient can
// match, and Σ cᵢaᵢxᵢⱼ is at most the loss's steepest slope times √Σ cᵢxᵢⱼ².
func (m *interior) findKinks() {
	const margin = 2
	g := m.setup.Penalty
	for j := range m.x.Features {
		kink := g.Kink(j)
		if !kink.IsFlat() {
			m.kinked = append(m.kinked, j)
		}
		if math.IsInf(kink.High-kink.Low, 1) && m.walls == nil {
			for _, moment := range m.x.Penalised(m.x.Moments()) {
				m.walls = append(m.walls, g.L1*g.Factor(len(m.walls))+margin*m.loss.Traits().MaxSlope*cmp.Or(math.Sqrt(moment), 1))
			}
		}
	}
}

func (m *interior) Name() string                          { return "interior point" }
func (m *interior) Continue(certificate.Certificate) bool { return true }

func (m *interior) Persist(c *persist.Codec) {
	persist.Value(c, &m.steps)
	persist.Array(c, &m.w)
	persist.Array(c, &m.weightPairs)
	persist.Rows(c, m.x, m.scores)
	for _, pairs := range m.rowPairs {
		persist.Rows(c, m.x, pairs)
	}
	m.system.Persist(c)
}

// A kink is a pair with what the problem says of it.
type kink struct {
	*pair
	low, high float64
	// residual is at the iterate, and falls by change along the direction.
	residual, change float64
}

// rowKink has the row's share in its range.
func (m *interior) rowKink(at, i, k int) kink {
	p := &m.x.Parts[at]
	place, low, high := m.loss.Kink(p.Y[i], k)
	return kink{pairAt(m.rowPairs[k][at], i), p.Share(i) * low, p.Share(i) * high, place - m.scores[at][i], m.along[at][i]}
}

// weightKink is that of a row that has only feature j, and the target 0.
func (m *interior) weightKink(j int) kink {
	slopes := m.setup.Penalty.Kink(j)
	if m.walls != nil {
		slopes.Low, slopes.High = max(slopes.Low, -m.walls[j]), min(slopes.High, m.walls[j])
	}
	k := kink{pair: pairAt(m.weightPairs, j), low: -slopes.High, high: -slopes.Low, residual: -m.w[j]}
	if m.direction != nil {
		k.change = m.direction[j]
	}
	return k
}

// reducePairs visits every pair, and combines each of two results.
func (m *interior) reducePairs(combine func(a, b float64) float64, visit func(k kink) (float64, float64)) (first, second float64) {
	m.x.AddWork(float64(matrix.RowOverhead * (m.x.Rows*len(m.rowPairs) + m.x.Features)))
	results := make([][2]float64, len(m.x.Parts)+1)
	add := func(result *[2]float64, k kink) {
		a, b := visit(k)
		result[0], result[1] = combine(result[0], a), combine(result[1], b)
	}
	m.x.Each(func(at int, p *matrix.Part) {
		var result [2]float64
		for k := range m.rowPairs {
			m.x.Touch(at) // pairs are larger than a pass allows for
			for i := range p.Len() {
				add(&result, m.rowKink(at, i, k))
			}
		}
		results[at] = result
	})
	for _, j := range m.kinked {
		add(&results[len(m.x.Parts)], m.weightKink(j))
	}
	for _, result := range results {
		first, second = combine(first, result[0]), combine(second, result[1])
	}
	return first, second
}

// eachPair visits every pair, and returns the greatest of each of two results, or 0.
func (m *interior) eachPair(visit func(k kink) (float64, float64)) (first, second float64) {
	return m.reducePairs(math.Max, visit)
}

// gaps returns the pairs' complementarity now, and after steps of some lengths.
func (m *interior) gaps(primal, dual float64) (now, then float64) {
	sum := func(a, b float64) float64 { return a + b }
	return m.reducePairs(sum, func(k kink) (float64, float64) { return k.gap(0, 0), k.gap(primal, dual) })
}

func (m *interior) Epoch() (method.Forecast, error) {
	m.setEquations()
	// The predictor heads straight for the optimum. The less far it gets, the nearer the
	// corrector keeps to the central path.
	gap, predicted := m.gaps(m.findDirection(0, cg.Goal{Forcing: forcing}))
	products := float64(2 * (m.x.Rows*len(m.rowPairs) + len(m.kinked)))
	centring, value := predicted/gap, m.value()
	relativeGap := min(1, max(predicted, m.setup.Goal(value))/m.setup.Scale(value))
	goal := cg.Goal{Forcing: forcing, Largest: feasibilityShare * relativeGap * m.setup.Penalty.LeastL1()}
	primal, dual := m.findDirection(centring*centring*centring*gap/products, goal)
	primal, dual = toBoundary*primal, toBoundary*dual
	_, gap = m.gaps(primal, dual)
	m.steps++
	if math.IsNaN(gap) { // rounding has broken the equations, and the last point stands
		return method.Forecast{Gap: gap, Keep: true, Ended: true}, nil
	}
	m.move(primal, dual)
	return m.forecast(gap), nil
}

// value returns the objective at the iterate, which may be beyond a wall.
func (m *interior) value() float64 {
	w := m.x.Penalised(m.w)
	sum := m.setup.MeanLoss(m.scores) + m.setup.Penalty.RidgeProduct(w, w)/2
	for _, j := range m.kinked {
		k := m.weightKink(j)
		sum += max(k.low*k.residual, k.high*k.residual)
	}
	return sum
}

// setEquations gives the system the pairs' curvatures.
func (m *interior) setEquations() {
	m.x.Each(func(at int, p *matrix.Part) {
		curvature := m.system.Curvature[at]
		clear(curvature)
		for _, pairs := range m.rowPairs {
			for i := range p.Len() {
				curvature[i] += pairAt(pairs[at], i).curvature()
			}
		}
	})
	for _, j := range m.kinked {
		m.system.Extra[j] = pairAt(m.weightPairs, j).curvature()
	}
	m.system.Reset()
	m.system.Expire()
}

// findDirection solves Newton's equations for the point of the central path at μ. They say
// that the new dual values give Σ aᵢxᵢ = λ·w. It returns the longest steps, up to 1.
func (m *interior) findDirection(mu float64, goal cg.Goal) (primal, dual float64) {
	newDual := func(k kink) float64 { return k.dual(k.low, k.high) + k.dualChange(k.residual, mu) }
	m.x.Sweep(matrix.Pass{Out: m.right, Visit: func(b matrix.Batch) {
		clear(b.Z)
		for k := range m.rowPairs {
			for place, i := range b.Rows {
				b.Z[place] += newDual(m.rowKink(b.At, int(i), k))
			}
		}
	}})
	m.setup.Penalty.AddRidge(m.x.Penalised(m.right), -1, m.w)
	for _, j := range m.kinked {
		m.right[j] += newDual(m.weightKink(j))
	}
	m.direction = m.system.Solve(1, m.right, goal)
	m.x.Multiply(m.along, m.direction)

	primal, dual = m.eachPair(func(k kink) (float64, float64) {
		k.aim(k.residual-k.change, mu)
		return k.steepness()
	})
	if m.setup.Penalty.L2 > 0 { // which ties the weights to the dual values
		primal = max(primal, dual)
		dual = primal
	}
	return 1 / max(1, primal), 1 / max(1, dual)
}

// move takes the steps. It gives the point the new weights, with 0 for those that are heading there.
func (m *interior) move(primal, dual float64) {
	floats.AddScaled(m.w, primal, m.direction)
	copy(m.setup.Weights, m.w)
	for _, j := range m.kinked {
		if m.setup.Weights[j] = m.setup.Penalty.Kink(j).Project(m.w[j]); pairAt(m.weightPairs, j).isVanishing() {
			m.setup.Weights[j] = 0
		}
	}
	m.eachPair(func(k kink) (_, _ float64) {
		k.move(primal, dual)
		return 0, 0
	})
	m.x.Each(func(at int, p *matrix.Part) {
		floats.AddScaled(m.scores[at], primal, m.along[at])
		for i, y := range p.Y {
			a := 0.0
			for k := range m.rowPairs {
				own := m.rowKink(at, i, k)
				a += own.dual(own.low, own.high)
			}
			low, high := m.loss.DualRange(y)
			m.setup.Alpha[at][i] = min(max(a/p.Share(i), low), high)
		}
	})
}

// forecast goes by the pairs' gap until that is small. What the zeros cost, and how nearly
// feasible the dual point is, then decide, and only a certificate shows those.
func (m *interior) forecast(pairsGap float64) method.Forecast {
	s := m.setup
	goal := s.Goal(m.value())
	f := method.Forecast{Gap: pairsGap, Keep: true, Ended: pairsGap < futileShare*goal || m.steps >= mostSteps}
	if !s.Penalty.GivesBound() {
		value := s.Value(s.Weights, s.Scores)
		f.Gap += max(0, value-m.value()) // what the zeros cost
		f.Stationary = f.Gap <= method.StationaryShare*goal || s.IsPerfect(value)
		f.Check = f.Stationary
	} else if pairsGap <= nearGoals*goal {
		c := m.rows.Certify(s.Weights, s.Alpha, func(float64) float64 { return math.Inf(1) })
		f.Gap = c.StoredGap
		f.Check = f.Gap <= s.Goal(c.Objective-f.Gap)
	}
	return f
}
