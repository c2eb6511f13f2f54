package proximal

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/hessian"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/cg"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/persist"
)

const (
	// All the features are in the block if its Hessian costs at most wholePasses, plus work that is too little to matter.
	wholePasses, trivialWork = 100, 3e7
	// Otherwise the block has as many as keep the work of adding a row to it within partialPasses times that of a pass over
	// the row, and its factor within as many passes.
	partialPasses = 3

	// A Hessian is due for renewal once the work since it was built is this share of the next one's.
	renewalShare = 0.5
	// It counts as exact while under this share of the curvature has changed, and is not
	// worth renewing for less than the second.
	exactDrift, smallDrift = 1e-9, 0.02
	// The first samples are this share of the usual size, since the curvature then changes at every step.
	firstGrowth = 0.1
	// A sample that has not drifted by settledDrift was itself at fault, and grows by this factor.
	settledDrift, sampleGrowth = 0.3, 3
)

// blockSize returns how many of the first features, which are the most used, get a Hessian.
func blockSize(x *matrix.Matrix) int {
	if x.CanHoldHessians() && hessian.FactoredCost(x, hessian.SampleSize(x, x.Rows, 1)) <= wholePasses*x.PassCost()+trivialWork {
		return x.Features
	}
	rows, length := float64(x.Rows), 1.0 // of a row in the block, with its intercept
	for j, share := range hessian.Densities(x) {
		length += share
		if rows*hessian.PairsCost(length)+matrix.CholeskyCost(j+1) > partialPasses*x.PassCost() || !x.HasRoomForHessians(j+1) {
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
	layout     cg.Preconditioner // which says where the block's weights are among all of them
	// diagonal is that of the Hessian of all the weights. It is empty if the block is the whole model.
	diagonal []float64
	state    blockState
}

type blockState struct {
	Random rand.PCG
	// Built is the work when the Hessians were built, or 0 if they never were.
	Built float64
	// Growth multiplies the usual size of a sample, and IsWhole says that the last had every row.
	Growth  float64
	IsWhole bool
}

func newBlock(m *proximal) *block {
	x := m.x
	if features := blockSize(x); features < x.Features || x.Scores > 1 {
		x, _ = x.SelectForOneScore(matrix.First(features), vectors+orthantVectors) // it lasts as long as m.x does
	}
	b := &block{m: m, x: x, rows: x.NewRowLists(), layout: cg.Preconditioner{Shape: m.x.Shape, Dense: x.Features}}
	b.state.Random, b.state.Growth = *rand.NewPCG(m.setup.Seed, 1), firstGrowth
	if m.setup.Warm && x.IsDense() {
		b.state.Growth = 1
	}
	for score := range m.x.Scores {
		kinks := make([]penalty.Kink, x.Size()) // the intercept's is flat
		for j := range x.Features {
			kinks[j] = m.setup.Penalty.Kink(j*m.x.Scores + score)
		}
		q := &quadratic{x: x, kinks: kinks, interceptScale: m.x.TypicalValue(), jitter: jitter}
		if m.setup.MayBeSingular() {
			q.jitter = looseJitter
		}
		b.quadratics = append(b.quadratics, q)
	}
	return b
}

func (b *block) persist(c *persist.Codec) {
	persist.Value(c, &b.state)
	persist.Array(c, &b.diagonal)
	for _, q := range b.quadratics {
		q.persist(c)
	}
}

// isWholeModel reports whether the block has every weight.
func (b *block) isWholeModel() bool { return b.x == b.m.x }

func (b *block) isExact() bool { return b.state.IsWhole && b.m.state.Drift <= exactDrift }

// nextGrowth returns how many times the usual size the next sample is to have.
func (b *block) nextGrowth() float64 {
	if b.state.Built > 0 && !b.state.IsWhole && b.m.state.Drift < settledDrift {
		return sampleGrowth * b.state.Growth
	}
	return b.state.Growth
}

func (b *block) sampleSize(growth float64) float64 { return hessian.SampleSize(b.x, b.x.Rows, growth) }

func (b *block) cost(rows float64) float64 {
	return float64(len(b.quadratics)) * rows * hessian.TermCost(b.x)
}

// isDue reports whether new Hessians are worth their cost.
func (b *block) isDue() bool {
	s := b.state
	if s.Built == 0 || b.m.state.Drift == spoilt {
		return true
	}
	isGood := s.IsWhole && b.m.state.Drift < smallDrift || !s.IsWhole && b.m.state.Drift < settledDrift && b.m.state.IsFast
	if !b.isWholeModel() { // it is only a preconditioner
		isGood = b.m.state.Drift < settledDrift
	}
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
	s.IsWhole, b.m.state.Drift = int(size) >= b.x.Rows, 0
	var diagonal []float64
	if !s.IsWhole || !b.isWholeModel() {
		diagonal = b.m.x.ColumnSums(nil, true, b.m.dampedCurvature)
	}
	g, sum := &b.m.setup.Penalty, hessian.Sum
	if !s.IsWhole && g.GivesBound() && s.Growth <= sampleGrowth {
		sum = hessian.RoughSum
	}
	for score, q := range b.quadratics {
		curvature := func(at, i int) float64 { return b.m.dampedCurvature(at, i, score) }
		h := sum(b.x, hessian.Sample(b.x, b.rows, size, curvature, &s.Random), b.x.Threads)
		if !s.IsWhole {
			hessian.CoverDiagonal(h, b.layout.Gather(diagonal, score))
		}
		q.set(h, func(j int) float64 { return g.Ridge(j * b.m.x.Scores) }, b.m.setup.Intercept)
	}
	if !b.isWholeModel() {
		for j := range b.m.x.Penalised(diagonal) {
			diagonal[j] += g.Ridge(j)
		}
		floats.AddConst(objective.Tiny, diagonal)
		b.diagonal = diagonal
	}
	b.x.AddWork(b.cost(size))
	s.Built = b.x.Work()
}

// preconditioner returns a function that multiplies v by M⁻¹ among the weights whose sign is not 0, and zeroes the
// rest. M has each score's block, and the diagonal for the other features. It gets a share of that diagonal more.
func (b *block) preconditioner(signs []float64, extra float64) func(v []float64) {
	p, solvers := b.layout, make([]func(v []float64), len(b.quadratics))
	for score, q := range b.quadratics {
		ridges := p.Gather(b.diagonal, score)
		floats.Scale(extra, ridges)
		solvers[score] = q.faceSolver(p.Gather(signs, score), ridges)
	}
	p.SolveBlock = func(score int, v []float64) { solvers[score](v) }
	p.Diagonal = floats.ScaleTo(make([]float64, len(signs)), 1+extra, b.diagonal)
	return func(v []float64) {
		for j, sign := range signs {
			v[j] *= math.Abs(sign)
		}
		p.Solve(v)
	}
}

// A remembered block is the last that a path's fits built. The next fit starts where that one
// ended, so the Hessians still hold.
type remembered struct {
	block *block
	ridge float64
}

// recall takes over the Hessians of the last fit on the same rows, and leaves this block for the next.
func (b *block) recall(memo *method.Memo) {
	last := method.Recall[remembered](memo)
	ridge := b.m.setup.Penalty.L2
	if old := last.block; old != nil && old.state.Built > 0 && old.x.Shape == b.x.Shape {
		spent := old.x.Work() - old.state.Built
		b.state, b.diagonal, b.m.state.Drift = old.state, old.diagonal, old.m.state.Drift
		b.state.Built = max(objective.Tiny, b.x.Work()-spent)
		for score, q := range b.quadratics {
			q.hessian, q.means = old.quadratics[score].hessian, old.quadratics[score].means
			for j := 0; j < b.x.Features && ridge != last.ridge; j++ {
				q.hessian.Row(j)[j] += (ridge - last.ridge) * b.m.setup.Penalty.Factor(j*b.m.x.Scores)
			}
		}
	}
	*last = remembered{block: b, ridge: ridge}
}

// minimise is the minimiser's, for a block that is the whole model.
func (b *block) minimise() (violation float64) {
	b.refresh()
	m, whole := b.m, b.quadratics[0]
	if b.isExact() {
		return whole.minimise(m.setup.Weights, m.gradient, m.allowedViolation(), exactForcing)
	}
	whole.minimise(m.setup.Weights, m.gradient, m.allowedViolation(), roughForcing)
	return math.Inf(1)
}

// learn corrects a Hessian that is only an estimate, and is to be used again.
func (b *block) learn(step, change []float64) {
	if !b.isExact() && !b.isDue() {
		b.quadratics[0].update(step, change)
	}
}
