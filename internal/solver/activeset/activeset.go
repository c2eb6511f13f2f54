// Package activeset fits one label against the rest, in time that follows its nonzero weights (Yen and others 2017).
//
// With Cᵢ = cᵢ/λ and μ = λ₁/λ, the squared hinge's problem and its dual are λ times
//
//	P(w, b) = ½‖w‖² + μ‖w‖₁ + Σ Cᵢ·max(0, 1 − yᵢ(w·xᵢ + b))²
//	D(α)    = Σ αᵢ − αᵢ²/4Cᵢ − ½‖S(v)‖²,   for v = Σ αᵢyᵢxᵢ, α ≥ 0 and Σ αᵢyᵢ = 0,
//
// where S shrinks each element by μ, and w = S(v). Few rows are near a rare label's margin, so coordinate ascent runs on those
// alone. The columns of the nonzero weights then score all the rows, which finds those to add and gives the proof.
package activeset

import (
	"math"
	"math/rand/v2"

	"github.com/descent/descent/internal/base/rank"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/columns"
)

// Rows are what the fits of all the labels share.
type Rows struct {
	x       *matrix.Matrix
	columns *columns.Columns
	rows    []kernel.Row
	shares  []float64
	// A computed product with a row is within rounding, times their lengths, of that with the row as it was read.
	rounding float64
}

// Bytes returns the memory of the rows, by row and by column, with some solvers.
func Bytes(x *matrix.Matrix, solvers int) int64 {
	const perEntry, perRow, perRowOfSolver = 32, 96, 24
	return perEntry*int64(x.Entries) + int64(x.Rows)*int64(perRow+solvers*perRowOfSolver) + 4*int64(x.Features*(1+solvers))
}

// NewRows returns nil if the matrix does not suit the method.
func NewRows(x *matrix.Matrix) *Rows {
	if x.IsDense() || !columns.CanIndex(x) {
		return nil
	}
	r := &Rows{x: x, columns: columns.Transpose(x)}
	for _, p := range x.All() {
		r.rounding = max(r.rounding, p.ScoreRounding(), x.SumRounding(p))
		for i := range p.Len() {
			r.rows, r.shares = append(r.rows, p.Row(i)), append(r.shares, p.Share(i))
		}
	}
	return r
}

// A Problem is the penalty, whose λ is above 0, and what the fits must reach.
type Problem struct {
	L2, L1    float64
	Intercept bool
	Tolerance float64
	Seed      uint64
}

// A Result is one label's fit.
type Result struct {
	// Features are those whose Weights are not 0.
	Features         []uint32
	Weights          []float64
	Intercept        float64
	Objective, Bound float64
	Converged        bool
	Passes           float64
}

// A Solver fits one label after another, on one thread.
type Solver struct {
	*Rows
	Problem
	shrinkage float64 // μ
	random    rand.PCG
	work      int

	// The members are the rows that have been near the margin, with the positives first. They have their own copy of their
	// entries, with the features renumbered, so that a fit stays in the cache.
	members     []member
	positives   int
	active      []int32 // places among the members
	index       []uint32
	value       []float32
	features    []uint32
	v, balanced []float64 // the second is scratch space
	intercept   float64

	// memberOf and placeOf are one more than a row's and a feature's place, or 0. Between uses, scores are all 0.
	memberOf, placeOf []int32
	scores            []float64
	violators         []rank.Item
}

type member struct {
	alpha, y, square float64
	// softness is 1/2C.
	softness float64
	row      int32
	from, to uint32
}

// NewSolver returns the solver of a problem.
func (r *Rows) NewSolver(p Problem) *Solver {
	return &Solver{
		Rows: r, Problem: p, shrinkage: p.L1 / p.L2,
		memberOf: make([]int32, len(r.rows)), placeOf: make([]int32, r.x.Features), scores: make([]float64, len(r.rows)),
	}
}

const (
	// A round adds up to growth times the active rows, and at least fewestAdded.
	growth, fewestAdded = 2, 100
	// It closes the active rows' gap to roundShare of what the others added, or finalShare of the goal.
	roundShare, finalShare = 0.01, 0.3
	// A fit that needs more than mostEpochs is badly conditioned, and is better left to Newton's method.
	mostEpochs = 600
)

// Fit fits the label of some rows.
func (s *Solver) Fit(positives []int32) Result {
	defer s.reset()
	s.random.Seed(s.Seed, uint64(positives[0]))
	for _, i := range positives {
		s.activate(i, 1)
	}
	if s.positives = len(positives); s.Intercept { // as it is for a rare label
		s.intercept = -1
	}
	s.epoch(0)

	for epochs := 0; ; {
		r, ofOthers := s.certify(max(fewestAdded, growth*len(s.active)))
		if r.Converged || epochs >= mostEpochs || s.x.Err() != nil {
			return r
		}
		for _, v := range s.violators {
			s.activate(int32(v.At), -1)
		}
		goal := max(roundShare*min(ofOthers, r.Objective/s.L2), finalShare*s.Tolerance*r.Bound/s.L2)
		for gap := math.Inf(1); gap > goal && epochs < mostEpochs; epochs++ {
			gap = s.epoch(s.stiffness())
		}
	}
}

// activate makes a row an active member.
func (s *Solver) activate(row int32, y float64) {
	if s.memberOf[row] == 0 {
		x, from := s.rows[row], len(s.index)
		for at := range x.Len() {
			j, value := x.Entry(at)
			if s.placeOf[j] == 0 {
				s.features, s.v = append(s.features, uint32(j)), append(s.v, 0)
				s.placeOf[j] = int32(len(s.features))
			}
			s.index, s.value = append(s.index, uint32(s.placeOf[j]-1)), append(s.value, float32(value))
		}
		s.members = append(s.members, member{
			y: y, square: kernel.SquaredNorm(x), softness: s.L2 / (2 * s.shares[row]), row: row, from: uint32(from), to: uint32(len(s.index)),
		})
		s.memberOf[row] = int32(len(s.members))
	}

	s.active = append(s.active, s.memberOf[row]-1)
}

func (s *Solver) entriesOf(m *member) kernel.Row {
	return kernel.SparseRow(s.index[m.from:m.to], s.value[m.from:m.to])
}

func (s *Solver) reset() {
	for _, m := range s.members {
		s.memberOf[m.row] = 0
	}
	for _, j := range s.features {
		s.placeOf[j] = 0
	}
	s.members, s.active, s.index, s.value, s.features, s.v = s.members[:0], s.active[:0], s.index[:0], s.value[:0], s.features[:0], s.v[:0]
	s.intercept, s.work = 0, 0
}

// stiffness returns the ρ of the augmented Lagrangian, by which the intercept follows Σαy. All the active rows together then
// pull on it a few times as hard as one does on its own weights.
func (s *Solver) stiffness() float64 {
	const pull = 10
	if !s.Intercept {
		return 0
	}
	return pull * (s.x.MeanNorm + s.members[0].softness) / float64(max(len(s.active), pull))
}

// epoch takes a step on each active row, and sets aside the negatives that are well beyond the margin. It returns an estimate of their gap.
func (s *Solver) epoch(stiffness float64) (gap float64) {
	const wellBeyond = 0.02
	imbalance := 0.0
	for _, at := range s.active {
		imbalance += s.members[at].alpha * s.members[at].y
	}
	intercept := s.intercept + stiffness*imbalance
	sample.Shuffle(&s.random, s.active)
	kept := s.active[:0]
	for _, at := range s.active {
		m := &s.members[at]
		x := s.entriesOf(m)
		s.work += x.Len()
		slope := 1 - m.y*(kernel.DotShrunk(x, s.v, s.shrinkage)+intercept) - m.softness*m.alpha
		if m.alpha == 0 && slope <= 0 {
			if m.y > 0 || slope > -wellBeyond {
				kept = append(kept, at)
			}
			continue
		}
		kept, gap = append(kept, at), gap+slope*slope/(2*m.softness)
		change := max(slope/(m.square+m.softness+stiffness), -m.alpha)
		m.alpha += change
		intercept += stiffness * change * m.y
		kernel.Axpy(change*m.y, x, s.v)
	}
	s.active, s.intercept = kept, intercept
	return gap
}
