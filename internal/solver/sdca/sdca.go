// Package sdca is stochastic dual coordinate ascent (Shalev-Shwartz and Zhang 2013), with
// shrinking (Hsieh et al. 2008), for a ridge penalty.
//
// It keeps w = Σ cᵢaᵢxᵢ/λ and, one row at a time, moves aᵢ to where the dual is highest.
// That is SGD whose steps choose themselves.
//
// A free intercept would tie every aᵢ to the others. So an epoch solves instead for an
// intercept that is penalised about its last value, as one more feature. That makes the
// epochs a proximal point method in b.
package sdca

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/stochastic"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/persist"
	"github.com/descent/descent/loss"
)

const (
	// interceptShare is the square of the intercept's feature, as a share of a row's.
	interceptShare = 0.03
	// shrinkingDeviations is how many typical moves a score must be from mattering for its row to be shrunk.
	shrinkingDeviations = 3
	// Slowness is how much longer the method takes over an entry than a pass does, since it
	// visits rows out of order and one at a time.
	Slowness = 2
	// epochsPerCondition is about how many epochs reach the usual tolerance, for each unit
	// of the condition number per row.
	epochsPerCondition = 5
)

// Cost estimates the work of a whole solution, if there are more rows than features.
func Cost(o *objective.Objective) float64 {
	condition := o.Curvature * o.X.MeanNorm / o.Penalty.L2
	epochs := epochsPerCondition * (1 + condition/float64(o.X.Rows))
	return Slowness * epochs * o.X.PassCost()
}

type sdca struct {
	setup  method.Setup
	x      *matrix.Matrix
	lambda float64
	// interceptNorm is the square of the intercept's feature.
	interceptNorm float64
	// gains is nil unless the penalty has factors.
	gains []float64
	// rival is the work that the next method would take.
	rival float64

	state state
	// active lists the rows that are not shrunk.
	active matrix.RowLists
	// stragglers is nil unless they get extra steps.
	stragglers matrix.RowLists
	order      stochastic.Order
	sampler    *stochastic.Sampler
	// miniBatches is nil if the rows do not suit them.
	miniBatches *stochastic.MiniBatches
}

type state struct {
	Random rand.PCG
	// A row is shrunk once its score could move by ShrinkingMargin and leave its dual value at its bound.
	ShrinkingMargin float64
	// Imbalance is Σ cᵢaᵢ, for each score.
	Imbalance []float64
	// Centres are those of the free weights' penalties.
	Centres  []float64
	Checks   checks
	Batching stochastic.Batching
}

// Starter returns the method's Starter. The method hands over if the next one, which
// would take so much work, is likely to finish sooner.
func Starter(rival float64) method.Starter {
	return func(s method.Setup) (method.Method, error) {
		if err := s.X.Afford(method.DriverVectors, 0); err != nil {
			return nil, err
		}
		m := &sdca{
			setup: s, x: s.X, lambda: s.Penalty.L2, interceptNorm: s.InterceptNorm(interceptShare, s.HarmonicNorm()), rival: rival / Slowness,
			state: state{
				Random: *rand.NewPCG(s.Seed, 0), ShrinkingMargin: math.Inf(1),
				Imbalance: make([]float64, s.X.Scores), Checks: newChecks(s),
			},
			active: s.X.NewRowLists(), sampler: stochastic.NewSampler(s.X, s.Alpha),
		}
		if s.Penalty.HasFactors() {
			m.planFactors()
		} else {
			m.planMiniBatches()
		}
		if s.Warm {
			m.adoptAlpha()
		}
		m.planStragglers()
		return m, nil
	}
}

// matchWeights sets w to Σ cᵢaᵢxᵢ/λ, and keeps the intercepts.
func (m *sdca) matchWeights() {
	w := m.setup.Weights
	intercepts := slices.Clone(m.x.Intercepts(w))
	var before []float64
	if m.gains != nil {
		before = slices.Clone(w)
	}
	m.x.Sweep(matrix.Pass{Out: w, Visit: func(b matrix.Batch) {
		copy(b.Z, b.Of(m.setup.Alpha))
		b.Weigh(1 / m.lambda)
	}})
	floats.ScaleTo(m.state.Imbalance, m.lambda, m.x.Intercepts(w))
	if m.gains != nil {
		m.applyFactors(w, before)
	}
	copy(m.x.Intercepts(w), intercepts)
}

// adoptAlpha sets w to match the dual point of a warm start.
func (m *sdca) adoptAlpha() {
	w, alpha := m.x.Penalised(m.setup.Weights), m.setup.Alpha
	before := floats.Norm(w, 2)
	m.matchWeights()
	// Under a smaller penalty the same point gives longer weights. The solution's dual
	// values are smaller and its weights longer, so start between the two.
	if after := floats.Norm(w, 2); 0 < before && before < after && m.setup.Penalty.Free() == nil {
		shrink := math.Sqrt(before / after)
		floats.Scale(shrink, w)
		floats.Scale(shrink, m.state.Imbalance)
		m.x.Each(func(at int, _ *matrix.Part) { floats.Scale(shrink, alpha[at]) })
	}
}

func (m *sdca) Name() string { return "sdca" }

func (m *sdca) Persist(c *persist.Codec) {
	persist.Value(c, &m.state)
	persist.Rows(c, m.x, m.active)
	if m.stragglers != nil {
		persist.Rows(c, m.x, m.stragglers)
	}
}

// shrunk replaces a row in the active lists until its window ends.
const shrunk = -1

// A tally sums up an epoch's steps.
type tally struct {
	moves   int
	squares float64 // of the changes that the moves made to their own rows' scores
	shrunk  int
	entries int
}

func (m *sdca) Epoch() (method.Forecast, error) {
	s := &m.state
	// This moves the centre of the intercepts' penalty to where they are.
	floats.AddScaled(m.x.Intercepts(m.setup.Weights), m.interceptNorm/m.lambda, s.Imbalance)

	m.recentreFree()
	if m.stragglers != nil {
		m.stepStragglers()
		m.noteDuals()
	}
	step := m.stepScalar
	if m.x.Scores > 1 {
		step = m.stepVector
	}
	var steps tally
	for window := range m.x.Windows(&s.Random) {
		shrunkBefore := steps.shrunk
		stochastic.Shuffle(m.x, &m.order, window, m.active, &s.Random)
		if s.Batching.Rows > 0 {
			m.stepInMiniBatches(&steps)
		} else {
			for batch := range m.sampler.Batches(m.order, &s.Random) {
				step(batch, &steps)
			}
		}
		if steps.shrunk > shrunkBefore {
			for _, at := range window {
				m.active[at] = slices.DeleteFunc(m.active[at], func(i int32) bool { return i == shrunk })
			}
		}
	}
	m.x.AddWork(float64(steps.entries))
	// Scores move by about as much through other rows' steps as through their own.
	typicalMove := math.Sqrt(steps.squares / float64(max(1, steps.moves)))
	s.ShrinkingMargin = shrinkingDeviations * typicalMove
	if m.stragglers != nil {
		m.findStragglers(typicalMove)
	}
	return m.forecast(), nil
}

// stepScalar takes a step on each row of a batch, where rows have one score.
func (m *sdca) stepScalar(batch []stochastic.Example, steps *tally) {
	w, l, perLambda := m.setup.Weights, m.setup.Loss.Scalar(), 1/m.lambda
	b, imbalance := w[m.x.Features], m.state.Imbalance[0]
	for k := range batch {
		row := &batch[k]
		p := stochastic.DotAhead(batch, k, w) + b
		gain := row.Share * perLambda                         // how far w moves along x for each unit of a
		q := gain*(row.Norm+m.interceptNorm) + objective.Tiny // and how far p does
		a := l.DualStep(row.Y, *row.Alpha, p, q)
		steps.entries += row.X.Len() + matrix.RowOverhead

		change := a - *row.Alpha
		if change == 0 {
			if m.canShrink(l, row.Y, a, p) {
				*row.Listed = shrunk
				steps.shrunk++
			}
			continue
		}
		if m.gains == nil {
			kernel.Axpy(change*gain, row.X, w)
		} else {
			kernel.AxpyWeighted(change*gain, row.X, m.gains, w)
		}
		b += change * gain * m.interceptNorm
		*row.Alpha = a
		imbalance += change * row.Share
		steps.moves++
		steps.squares += change * change * q * q
	}
	w[m.x.Features], m.state.Imbalance[0] = b, imbalance
}

// stepVector is stepScalar for several scores. It shrinks no rows.
func (m *sdca) stepVector(batch []stochastic.Example, steps *tally) {
	const rowsAhead = 4 // to fetch
	k, w := m.x.Scores, m.setup.Weights
	b, scores, change := m.x.Intercepts(w), make([]float64, k), make([]float64, k)
	for place := range batch {
		row := &batch[place]
		kernel.Prefetch(batch[min(place+rowsAhead, len(batch)-1)].X)
		m.x.ScoreRow(scores, row.X, w)
		a, gain := kernel.From(row.Alpha, k), row.Share/m.lambda
		m.setup.Loss.DualStep(change, row.Y, a, scores, gain*(row.Norm+m.interceptNorm))
		for score, d := range change {
			a[score] += d
			m.state.Imbalance[score] += d * row.Share
			b[score] += d * gain * m.interceptNorm
			change[score] *= gain
		}
		m.addRow(change, row.X)
		steps.entries += row.X.Len() + matrix.RowOverhead
	}
}

// canShrink reports whether a stays optimal for every score within the shrinking margin of p.
func (m *sdca) canShrink(l loss.Loss, y, a, p float64) bool {
	if below, _ := l.Derivatives(y, p-m.state.ShrinkingMargin); below != -a {
		return false
	}
	above, _ := l.Derivatives(y, p+m.state.ShrinkingMargin)
	return above == -a
}

// unshrink brings back the rows that the certificate's scores have come near.
func (m *sdca) unshrink() {
	if m.active.Count() == m.x.Rows {
		return
	}
	l := m.setup.Loss.Scalar()
	m.x.Each(func(at int, p *matrix.Part) {
		m.active[at] = m.active[at][:0]
		for i, score := range m.setup.Scores[at] {
			if !m.canShrink(l, p.Y[i], m.setup.Alpha[at][i], score) {
				m.active[at] = append(m.active[at], int32(i))
			}
		}
	})
}
