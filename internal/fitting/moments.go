package fitting

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/matrix/hessian"
	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/loss"
)

// The squared loss depends on the rows only through their means and covariances. So a search over penalties can use, in place
// of many rows, 2(d + 1) that have the same ones.

// Moments are the sums of s·(x, 1, y)(x, 1, y)ᵀ over some rows, in an upper triangle. The y are measured from a level.
type Moments struct {
	sums  kernel.Matrix
	level float64
}

// SuitsMoments reports whether a series of fits would be quicker on rows that stand in for the job's.
func (j *Job) SuitsMoments() bool {
	const passesPerSeries, fitsPerSeries, leastRowsPerFeature = 100, 20, 10
	d, rows := j.Rows.Schema().Len(), j.Rows.Rows()
	if j.Problem.Loss != (loss.Squared{}) || j.Problem.HasOffset || d == 0 || rows < leastRowsPerFeature*d || j.Rows.Home().OnDisk() {
		return false
	}
	x := &matrix.Matrix{Shape: matrix.Shape{Features: d, Scores: 1}, Rows: rows, Entries: j.Rows.Entries()}
	const matrices = 64 // of d² numbers, for every fold and its fits
	return float64(rows)*hessian.TermCost(x)+fitsPerSeries*8*matrix.CholeskyCost(d) < passesPerSeries*x.PassCost() &&
		matrices*8*int64(d*d) < j.subproblem(0).Spare() && j.Rows.Shifts() == nil // whose digits are not in float32
}

// MomentsOf returns those of some rows that have the job's features.
func (j *Job) MomentsOf(ctx context.Context, rows *block.Set, level float64) Moments {
	x := matrix.New(ctx, matrix.Source{Data: rows}, 1, parallel.Threads(j.Options.Threads))
	defer x.Close()
	n, products := x.Size(), x.NewWeights()
	m := Moments{kernel.NewMatrix(n+1, n+1), level}
	gram, squares := hessian.Whole(x, func(at, i int) float64 { return x.Parts[at].WeightOf(i) }), make([]float64, len(x.Parts))
	x.Sweep(matrix.Pass{Out: products, Visit: func(b matrix.Batch) {
		for place, y := range b.Targets() {
			b.Z[place] = b.WeightOf(int(b.Rows[place])) * (y - level)
			squares[b.At] += b.Z[place] * (y - level)
		}
	}})
	for k := range n {
		copy(m.sums.Row(k)[k:], gram.Row(k)[k:])
		m.sums.Row(k)[n] = products[k]
	}
	m.sums.Row(n)[n] = floats.Sum(squares)
	return m
}

// SumMoments returns those of several sets of rows together, which have one level.
func SumMoments(parts []Moments) Moments {
	sum := Moments{kernel.NewMatrix(parts[0].sums.Rows, parts[0].sums.Rows), parts[0].level}
	for _, part := range parts {
		floats.Add(sum.sums.Data, part.sums.Data)
	}
	return sum
}

// means returns the moments of some rows as a certificate needs them.
func (m Moments) means(rows *block.Set) solver.Moments {
	n := m.sums.Rows
	means := solver.Moments{Matrix: kernel.NewMatrix(n, n), Level: m.level, SumRounding: float64(rows.Rows()+n) * matrix.Float64Rounding}
	floats.ScaleTo(means.Data, 1/m.sums.Row(n - 2)[n-2], m.sums.Data)
	linalg.Mirror(means.Matrix)
	if rows.IsRounded() {
		means.FeatureRounding = 0x1p-23 // twice a float32's, since it is relative to the stored value
	}
	return means
}

// A Spread has the mean of the features and y, and a triangle whose rows have their covariance.
type Spread struct {
	moments Moments
	mean    []float64
	factor  kernel.Matrix
}

// Spread factors the moments. Rounding can leave the covariance of dependent
// columns indefinite, and its Cholesky factor then grows without bound. So the variances are raised, by the least share that prevents it.
func (m Moments) Spread() Spread {
	const leastShare, growth, mostShare = 1e-13, 30, 1e-4
	d := m.sums.Rows - 2
	total := m.sums.Row(d)[d]
	second := func(a, b int) float64 { return m.sums.Row(a + a/d)[b+b/d] / total } // which passes over the constant's place
	mean, factor := make([]float64, d+1), kernel.NewMatrix(d+1, d+1)
	for a := range mean {
		mean[a] = m.sums.Row(a)[d+a/d] / total
	}
	for share, isSound := leastShare, false; !isSound && share < mostShare; share *= growth {
		unexplained := make([]float64, d+1)
		for a := range mean {
			for b := a; b <= d; b++ {
				factor.Row(a)[b] = second(a, b) - mean[a]*mean[b]
			}
			factor.Row(a)[a] += share * second(a, a)
			unexplained[a] = factor.Row(a)[a]
		}
		linalg.Factor(factor, 1)
		isSound = true
		for a := range mean {
			row := factor.Row(a)
			if clear(row[:a]); second(a, a) == 0 { // to which Factor gives a variance of 1
				clear(row)
			}
			for b := a; b <= d; b++ {
				unexplained[b] -= row[b] * row[b]
			}
			isSound = isSound && math.Abs(unexplained[a]) <= share*second(a, a)
		}
	}
	return Spread{m, mean, factor}
}

// IsNearlyExact reports whether least squares leaves so little of the target that the rounding of stand-ins would show.
func (s Spread) IsNearlyExact() bool {
	const leastShare = 1e-7 // of the target's second moment
	y, sums := s.factor.Rows-1, s.moments.sums
	residual := s.factor.Row(y)[y]
	return residual*residual*sums.Row(y)[y] < leastShare*sums.Row(y + 1)[y+1]
}

// StandIns returns rows with the moments: the mean, plus and minus each row of the covariance's Cholesky factor.
func (j *Job) StandIns(s Spread) *block.Set {
	m, mean, factor := s.moments, s.mean, s.factor
	d := len(mean) - 1
	total := m.sums.Row(d)[d]
	var rows block.Builder
	for a := range mean {
		for _, multiple := range []float64{math.Sqrt(float64(d + 1)), -math.Sqrt(float64(d + 1))} {
			row := floats.AddScaledTo(make([]float64, d+1), mean, multiple, factor.Row(a))
			for b, value := range row[:d] {
				rows.Add(uint32(b), value)
			}
			rows.DropZeros()
			rows.EndRow(row[d]+m.level, total/float64(2*(d+1)), rows.Rows())
		}
	}
	return block.NewSet([]*block.Block{rows.Block(block.Allocator{})}, j.Rows.Schema(), nil)
}

// FitTo makes the job's later fits use rows that stand in for its own.
func (j *Job) FitTo(standIns *block.Set) { j.weighted = standIns }
