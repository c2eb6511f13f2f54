package solver

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/loss"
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
	runs          []stretch
}

// AscentState is what dual ascent carries from one epoch to the next.
type AscentState struct {
	Random rand.PCG
	// Active lists, in order, the rows that are not resting at a bound.
	Active rowLists
	// A row rests once its score could move by Reach and leave it at its bound.
	Reach float64
	// Imbalance is Σ cᵢaᵢ, for each score.
	Imbalance []float64
	// CheckBelow is the gap among the active rows at which to certify. Until
	// Scaled, it rests on the objective at the start.
	CheckBelow float64
	Scaled     bool
}

// interceptLength returns the square of a feature to stand for the intercept, as a
// share of a row's. A longer one slows every step, and shakes every score; a shorter
// one slows the intercept. Under a strong penalty, rows move w so little that it can
// be far longer than they.
func (t *task) interceptLength(share float64) float64 {
	if !t.Intercept {
		return 0
	}
	return max(share*t.meanNorm, t.L2*math.Sqrt(float64(t.rows))/t.curvature)
}

func newAscent(r *run) *ascent {
	m := &ascent{run: r, deck: deck{task: r.task}}
	m.interceptNorm = r.interceptLength(0.03)
	if r.Ascent == nil {
		r.Ascent = &AscentState{
			Random: *rand.NewPCG(r.Seed, 0), Active: makePerRow[int32](r.task, 1),
			Reach: math.Inf(1), Imbalance: make([]float64, r.Scores), CheckBelow: 3 * r.goal(r.baseline),
		}
		r.each(func(at int, _ *part) {
			for i := range r.Ascent.Active[at] {
				r.Ascent.Active[at][i] = int32(i)
			}
		})
		if r.warm {
			m.adoptAlpha()
		}
	}
	return m
}

// adoptAlpha sets w to match the dual point of a warm start.
func (m *ascent) adoptAlpha() {
	b, before := slices.Clone(m.intercepts(m.Weights)), floats.Norm(m.penalised(m.Weights), 2)
	m.sweep(sweep{out: m.Weights, visit: func(at int, p *part, rows []int32, z []float64) {
		copy(z, m.Alpha[at][int(rows[0])*m.Scores:])
		m.weigh(p, rows, z, 1/m.L2)
	}})
	// Under a smaller penalty the same point gives longer weights. The solution's dual
	// values are smaller and its weights longer, so start between the two.
	if after := floats.Norm(m.penalised(m.Weights), 2); 0 < before && before < after {
		shrink := math.Sqrt(before / after)
		floats.Scale(shrink, m.Weights)
		m.each(func(at int, _ *part) { floats.Scale(shrink, m.Alpha[at]) })
	}
	floats.ScaleTo(m.Ascent.Imbalance, m.L2, m.intercepts(m.Weights))
	copy(m.intercepts(m.Weights), b)
}

func (m *ascent) name() string { return "sdca" }

func (m *ascent) epoch() forecast {
	s := m.Ascent
	floats.AddScaled(m.intercepts(m.Weights), m.interceptNorm/m.L2, s.Imbalance) // recentres their penalty

	var moves tally
	for window := range m.windows(&s.Random) {
		order, rested := m.shuffleRuns(window, s.Active, &s.Random, m.runs), moves.rested
		for hand := range m.deck.deal(order, m.Alpha, &s.Random) {
			if m.Scores > 1 {
				m.stepSoftmax(hand, &moves)
			} else {
				m.step(hand, &moves)
			}
		}
		for k := 0; moves.rested > rested && k < len(window); k++ {
			s.Active[window[k]] = slices.DeleteFunc(s.Active[window[k]], func(i int32) bool { return i == resting })
		}
		m.runs = order.runs
	}
	m.Work += float64(moves.entries)
	// Scores move by about as much through other rows' steps as through their own.
	s.Reach = 3 * math.Sqrt(moves.squares/float64(max(1, moves.count)))

	gap := m.sampleGap()
	if gap <= s.CheckBelow && !s.Scaled {
		s.CheckBelow, s.Scaled = m.goal(m.sampleObjective()), true
	}
	return forecast{gap: gap, check: gap <= s.CheckBelow || m.checkOverdue()}
}

// resting replaces a row in Active until the epoch ends.
const resting = -1

// A tally sums up an epoch's steps.
type tally struct {
	count   int     // of steps that moved
	squares float64 // of the changes that they made to their own rows' scores
	rested  int
	entries int
}

func (m *ascent) step(hand []card, moves *tally) {
	s, w, l, reciprocal := m.Ascent, m.Weights, m.Loss, 1/m.L2
	b, imbalance := w[m.features], s.Imbalance[0]
	for k := range hand {
		row := &hand[k]
		p := dotAhead(hand, k, w) + b
		gain := row.share * reciprocal                    // how far w moves along x for each unit of a
		q := gain*(row.norm+m.interceptNorm) + minDivisor // and how far p does
		a := l.DualStep(row.y, *row.alpha, p, q)
		moves.entries += row.x.Len() + rowOverhead

		change := a - *row.alpha
		if change == 0 {
			if m.rests(row.y, a, p) {
				*row.listed = resting
				moves.rested++
			}
			continue
		}
		kernel.Axpy(change*gain, row.x, w)
		b += change * gain * m.interceptNorm
		*row.alpha = a
		imbalance += change * row.share
		moves.count++
		moves.squares += change * change * q * q
	}
	w[m.features], s.Imbalance[0] = b, imbalance
}

func (m *ascent) stepSoftmax(hand []card, moves *tally) {
	k, b := m.Scores, m.intercepts(m.Weights)
	scores, change := make([]float64, k), make([]float64, k)
	for position := range hand {
		row := &hand[position]
		kernel.Prefetch(hand[min(position+4, len(hand)-1)].x)
		m.scoreRow(scores, row.x, m.Weights)
		a, gain := kernel.From(row.alpha, k), row.share/m.L2
		loss.Softmax{}.DualStep(change, int(row.y), a, scores, gain*(row.norm+m.interceptNorm))
		for class, d := range change {
			a[class] += d
			m.Ascent.Imbalance[class] += d * row.share
			b[class] += d * gain * m.interceptNorm
			change[class] *= gain
		}
		kernel.AxpyWide(change, row.x, m.Weights)
		moves.entries += row.x.Len() + rowOverhead
	}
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

// sampleGap estimates the active rows' part of the duality gap from one row out
// of each stretch of them or, on disk, from a few neighbours. A row's part is
// never negative, and 0 exactly if −a is a slope of its loss.
func (m *ascent) sampleGap() (gap float64) {
	lists, random, scores := m.Ascent.Active, &m.Ascent.Random, make([]float64, m.Scores)
	active, neighbours := lists.count(), 1
	if m.paged {
		neighbours = 16
	}
	draws := min(active, max(128, min(active/32, 8192)/neighbours))
	at, before, seen := 0, 0, 0 // before counts the active rows of earlier parts
	for k := range draws {
		place := (k*active + sample.Below(random, active)) / draws
		for ; place >= before+len(lists[at]); at++ {
			before += len(lists[at])
		}
		m.touch(at)
		p, rows := &m.parts[at], lists[at][place-before:]
		for _, i := range rows[:min(neighbours, len(rows))] {
			m.scoreRow(scores, p.Row(int(i)), m.Weights)
			a := m.Alpha[at][int(i)*m.Scores:][:m.Scores]
			product := floats.Dot(a, scores)
			gap += m.share(p, int(i)) * (m.rowLoss(p.y[i], scores, scores) - m.rowDual(p.y[i], a) + product)
			seen++
		}
	}
	return gap * float64(active) / float64(max(1, seen))
}

// sampleObjective estimates the objective from a few thousand rows.
func (m *ascent) sampleObjective() float64 {
	stride := 1 + m.rows/2048
	return m.penalty(m.Weights) + m.sum(func(at int, p *part) (sum float64) {
		scores := make([]float64, m.Scores)
		for i := at % stride; i < p.Len(); i += stride {
			m.scoreRow(scores, p.Row(i), m.Weights)
			sum += float64(stride) * m.share(p, i) * (m.rowLoss(p.y[i], scores, scores) - m.leastLoss(p.y[i]))
		}
		return sum
	}) + m.least
}

// checked wakes the resting rows that the latest scores have come near.
func (m *ascent) checked(scores perRow, gap float64) {
	s := m.Ascent
	s.CheckBelow, s.Scaled = max(0.8*m.goal(m.Objective), gap/30), true
	if s.Active.count() == m.rows {
		return
	}
	m.each(func(at int, p *part) {
		s.Active[at] = s.Active[at][:0]
		for i, score := range scores[at] {
			if !m.rests(p.y[i], m.Alpha[at][i], score) {
				s.Active[at] = append(s.Active[at], int32(i))
			}
		}
	})
}
