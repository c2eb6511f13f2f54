package proximal

import (
	"math"
	"math/rand/v2"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/method"
)

const (
	// All the features are in the block if its Hessian costs at most so many passes, plus
	// work that is too little to matter.
	wholePasses, trivialWork = 100, 3e7
	// Otherwise the block has as many as an exact Hessian of so many passes allows.
	partialPasses = 3

	// A Hessian is due for renewal once the work since it was built is this share of the next one's.
	renewalShare = 0.5
	// It counts as exact while under this share of the curvature has changed, and is not
	// worth renewing for less than the second.
	exactDrift, smallDrift = 1e-9, 0.02
	// A sample that has not drifted by settledDrift was itself at fault, and grows by this factor.
	settledDrift, sampleGrowth = 0.3, 3
)

// blockSize returns how many of the first features, which are the most used, get a Hessian.
func blockSize(x *matrix.Matrix) int {
	if x.CanHoldHessians() && x.FactoredHessiansCost(x.SampleSize(x.Rows, 1)) <= wholePasses*x.PassCost()+trivialWork {
		return x.Features
	}
	rows, length := float64(x.Rows), 1.0 // of a row in the block, with its intercept
	for j, count := range x.ColumnCounts() {
		length += float64(count) / rows
		if rows*matrix.PairsCost(length)+matrix.CholeskyCost(j+1) > partialPasses*x.PassCost() || !x.HasRoomForHessians(j+1) {
			return j
		}
	}
	return x.Features
}

// A block is the first features, with the intercept, and an estimate of each score's Hessian among them.
type block struct {
	m          *proximal
	x          *matrix.Matrix // of one score
	rows       matrix.RowLists
	quadratics []*quadratic
	state      struct {
		Random rand.PCG
		// Built is the work when the Hessians were built, or 0 if they are of no use.
		Built float64
		// Drift is the share of the curvature that has changed since.
		Drift float64
		// Growth multiplies the usual size of a sample, and IsWhole says that the last had every row.
		Growth  float64
		IsWhole bool
	}
}

func newBlock(m *proximal, x *matrix.Matrix) *block {
	b := &block{m: m, x: x, rows: x.NewRowLists()}
	b.state.Random, b.state.Growth = *rand.NewPCG(m.setup.Seed, 1), 1
	for score := range m.x.Scores {
		kinks := make([]penalty.Kink, x.Size()) // the intercept's is flat
		for j := range x.Features {
			kinks[j] = m.setup.Penalty.Kink(j*m.x.Scores + score)
		}
		b.quadratics = append(b.quadratics, &quadratic{x: x, kinks: kinks, interceptScale: m.x.TypicalValue()})
	}
	return b
}

func (b *block) persist(c *method.Codec) {
	method.Value(c, &b.state)
	for _, q := range b.quadratics {
		q.persist(c)
	}
}

// weight returns the place among all the weights of one in a score's block.
func (b *block) weight(place, score int) int {
	if place == b.x.Features {
		place = b.m.x.Features
	}
	return place*b.m.x.Scores + score
}

// weightsOf returns a copy of one score's.
func (b *block) weightsOf(score int) []float64 {
	w := make([]float64, b.x.Size())
	for place := range w {
		w[place] = b.m.setup.Weights[b.weight(place, score)]
	}
	return w
}

func (b *block) setWeights(score int, w []float64) {
	for place, weight := range w {
		b.m.setup.Weights[b.weight(place, score)] = weight
	}
}

func (b *block) expire()       { b.state.Built = 0 }
func (b *block) isExact() bool { return b.state.IsWhole && b.state.Drift <= exactDrift }

// nextGrowth returns that of the next sample.
func (b *block) nextGrowth() float64 {
	if b.state.Built > 0 && !b.state.IsWhole && b.state.Drift < settledDrift {
		return sampleGrowth * b.state.Growth
	}
	return b.state.Growth
}

// sampleSize is every row if there are columns too, since their many cycles repay an exact block.
func (b *block) sampleSize(growth float64) float64 {
	if b.x.Features < b.m.x.Features {
		growth = math.Inf(1)
	}
	return b.x.SampleSize(b.x.Rows, growth)
}

func (b *block) cost(rows float64) float64 { return float64(len(b.quadratics)) * rows * b.x.TermCost() }

// isDue reports whether new Hessians are worth their cost.
func (b *block) isDue() bool {
	s := b.state
	if s.Built == 0 {
		return true
	}
	isGood := s.IsWhole && s.Drift < smallDrift
	return !isGood && b.x.Work()-s.Built >= renewalShare*b.cost(b.sampleSize(b.nextGrowth()))
}

// refresh builds the Hessians if they are due.
func (b *block) refresh() {
	if !b.isDue() {
		return
	}
	s := &b.state
	s.Growth = b.nextGrowth()
	size := b.sampleSize(s.Growth)
	s.IsWhole, s.Drift = int(size) >= b.x.Rows, 0
	for score, q := range b.quadratics {
		curvature := func(at, i int) float64 { return b.m.dampedCurvature(at, i, score) }
		h := b.x.Hessian(b.x.Sample(b.rows, size, curvature, &s.Random), b.x.Threads)
		if !s.IsWhole {
			b.x.CoverDiagonal(h, b.x.ColumnSums(nil, true, func(at, i, _ int) float64 { return curvature(at, i) }), 0)
		}
		q.set(h, b.m.setup.Penalty.Ridge(), b.m.setup.Intercept)
	}
	b.x.AddWork(b.cost(size))
	s.Built = b.x.Work()
}
