package solver

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// ascent is stochastic dual coordinate ascent (Shalev-Shwartz and Zhang 2013),
// with shrinking (Hsieh et al. 2008). It keeps w = Σ cᵢaᵢxᵢ/λ and, one row at a
// time, moves aᵢ to where the dual is highest: SGD whose steps choose themselves.
//
// A free intercept would tie every aᵢ to the others. So an epoch solves instead
// for an intercept penalised about its last value, as one more feature, which
// makes the epochs a proximal point method in b.
type ascent struct {
	*run
	interceptNorm float64 // the square of the intercept's feature
	deck          deck
}

// AscentState is what dual ascent carries from one epoch to the next.
type AscentState struct {
	Random rand.PCG
	// Active lists, in order, the rows that are not resting at a bound.
	Active []RowRef
	// A row rests once its score could move by Reach and leave it at its bound.
	Reach float64
	// Imbalance is Σ cᵢaᵢ.
	Imbalance float64
	// CheckBelow is the gap among the active rows at which to certify. Until
	// Scaled, it rests on the objective at the start.
	CheckBelow float64
	Scaled     bool
}

func newAscent(r *run) *ascent {
	m := &ascent{run: r, deck: deck{task: r.task}}
	if r.Intercept {
		// A longer feature slows every step; a shorter one, the intercept. Under a
		// strong penalty, rows move w so little that it can be far longer than they.
		m.interceptNorm = max(0.1*r.meanNorm, r.L2*math.Sqrt(float64(r.rows)))
	}
	if r.Ascent == nil {
		r.Ascent = &AscentState{
			Random: *rand.NewPCG(r.seed, 0), Active: r.allRows(),
			Reach: math.Inf(1), CheckBelow: 3 * r.goal(r.Baseline),
		}
		m.adoptAlpha()
	}
	return m
}

// adoptAlpha sets w to match the dual point of a warm start.
func (m *ascent) adoptAlpha() {
	b := m.Weights[m.features]
	if m.warm {
		m.sweep(sweep{out: m.Weights, visit: func(at int, p *part, rows []int32, z []float64) {
			for k, i := range rows {
				z[k] = m.share(p, int(i)) * m.Alpha[at][i] / m.L2
			}
		}})
		m.Ascent.Imbalance = m.Weights[m.features] * m.L2
	}
	m.Weights[m.features] = b
}

func (m *ascent) name() string { return "sdca" }

func (m *ascent) epoch() forecast {
	s := m.Ascent
	m.Weights[m.features] += m.interceptNorm * s.Imbalance / m.L2 // recentres its penalty

	var moves tally
	for hand := range m.deck.deal(s.Active, m.Alpha, &s.Random) {
		m.step(hand, &moves)
	}
	m.Work += float64(moves.entries)
	if moves.rested > 0 {
		s.Active = slices.DeleteFunc(s.Active, func(ref RowRef) bool { return ref == resting })
	}
	// Scores move by about as much through other rows' steps as through their own.
	s.Reach = 3 * math.Sqrt(moves.squares/float64(max(1, moves.count)))

	gap := m.sampleGap()
	if gap <= s.CheckBelow && !s.Scaled {
		s.CheckBelow, s.Scaled = m.goal(m.sampleObjective()), true
	}
	return forecast{gap: gap, check: gap <= s.CheckBelow}
}

// resting replaces a row in Active until the epoch ends.
var resting = RowRef{Part: -1}

// A tally sums up an epoch's steps.
type tally struct {
	count   int     // of steps that moved
	squares float64 // of the changes that they made to their own rows' scores
	rested  int
	entries int
}

func (m *ascent) step(hand []card, moves *tally) {
	s, w, loss, reciprocal := m.Ascent, m.Weights, m.Loss, 1/m.L2
	b := w[m.features]
	for k := range hand {
		row := &hand[k]
		p := dotAhead(hand, k, w) + b
		gain := row.share * reciprocal                    // how far w moves along x for each unit of a
		q := gain*(row.norm+m.interceptNorm) + minDivisor // and how far p does
		a := loss.DualStep(row.y, *row.alpha, p, q)
		moves.entries += row.x.Len() + rowOverhead

		change := a - *row.alpha
		if change == 0 {
			if m.rests(row.y, a, p) {
				*row.ref = resting
				moves.rested++
			}
			continue
		}
		kernel.Axpy(change*gain, row.x, w)
		b += change * gain * m.interceptNorm
		*row.alpha = a
		s.Imbalance += change * row.share
		moves.count++
		moves.squares += change * change * q * q
	}
	w[m.features] = b
}

// minDivisor keeps an empty row's step from dividing 0 by 0.
const minDivisor = 1e-300

// rests reports whether a stays optimal for every score within reach of p.
func (m *ascent) rests(y, a, p float64) bool {
	if below, _ := m.Loss.Derivatives(y, p-m.Ascent.Reach); below != -a {
		return false
	}
	above, _ := m.Loss.Derivatives(y, p+m.Ascent.Reach)
	return above == -a
}

func (m *ascent) scoreOf(p *part, i int) float64 {
	return kernel.Dot(p.Row(i), m.Weights) + m.Weights[m.features]
}

// sampleGap estimates the active rows' part of the duality gap from one row out
// of each stretch of them.
func (m *ascent) sampleGap() (gap float64) {
	active, random := m.Ascent.Active, &m.Ascent.Random
	size := min(len(active), max(128, min(len(active)/32, 8192)))
	for k := range size {
		ref := active[(k*len(active)+below(random, len(active)))/size]
		p, i := &m.parts[ref.Part], int(ref.Row)
		gap += m.share(p, i) * m.rowGap(p.y[i], m.Alpha[ref.Part][i], m.scoreOf(p, i))
	}
	return gap * float64(len(active)) / float64(max(1, size))
}

// sampleObjective estimates the objective from a few thousand rows.
func (m *ascent) sampleObjective() float64 {
	stride := 1 + m.rows/2048
	return m.penalty(m.Weights) + m.sum(func(at int, p *part) (sum float64) {
		for i := at % stride; i < p.Len(); i += stride {
			sum += float64(stride) * m.share(p, i) * m.Loss.Value(p.y[i], m.scoreOf(p, i))
		}
		return sum
	})
}

// checked wakes the resting rows that the latest scores have come near.
func (m *ascent) checked(scores perRow, gap float64) {
	s := m.Ascent
	s.CheckBelow, s.Scaled = max(0.8*m.goal(m.Objective), gap/30), true
	if len(s.Active) == m.rows {
		return
	}
	s.Active = s.Active[:0]
	for at, p := range m.parts {
		for i, score := range scores[at] {
			if !m.rests(p.y[i], m.Alpha[at][i], score) {
				s.Active = append(s.Active, RowRef{int32(at), int32(i)})
			}
		}
	}
}
