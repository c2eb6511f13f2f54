package solver

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/internal/parallel"
)

// A Preconditioner stands in for the Hessian. With few features it is the
// Cholesky factor of the Hessian of a sample of rows, which undoes any scaling
// and correlation of the columns. With many it is the diagonal, taken about the
// columns' means if there is an intercept to absorb them.
type Preconditioner struct {
	Factor          []float64 // laid out by kernel.NewMatrix; nil while the diagonal serves
	Exact           bool      // no row was left out of it
	Diagonal, Means []float64

	Spent           float64 // work that a fresh factor would have saved
	FreshIterations int     // what the factor needed when it was new
	Growth          int     // how many times the sample has been quadrupled
}

// flopsPerEntry is how many multiplications a matrix product does in the time
// that a pass takes over one entry.
const flopsPerEntry = 12

// canFactor reports whether a factor's memory is in proportion to the data's.
func (t *task) canFactor() bool { return t.size()*t.features <= max(1<<24, t.entries) }

func pairsCost(length float64) float64 { return length * (length + rowOverhead) / 4 }

// outerCost returns the work of adding one row of a given length to a Hessian.
func (t *task) outerCost(length float64) float64 {
	d := float64(t.features + 1)
	return min(pairsCost(length), d+d*d/2/flopsPerEntry)
}

// sampleSize returns how many of so many rows to build a factor from: several
// for each feature, and more if they cost under a few passes.
func (t *task) sampleSize(rows, growth int) float64 {
	affordable := 4 * t.passCost() / t.outerCost(float64(t.entries)/float64(t.rows)+1)
	return min(float64(rows), max(6*float64(t.features+10), affordable)*math.Pow(4, float64(growth)))
}

func (t *task) costOfFactor(sample float64) float64 {
	d := float64(t.features + 1)
	return float64(t.Scores) * (sample*t.outerCost(float64(t.entries)/float64(t.rows)+1) + d*d*(1+d/6/flopsPerEntry))
}

// factorCost returns the work of a factor when every row is curved.
func (t *task) factorCost() float64 { return t.costOfFactor(t.sampleSize(t.rows, 0)) }

func (s *system) curvedRows() (n int) {
	for _, rows := range s.curved {
		n += len(rows)
	}
	return n
}

func (s *system) buildCost() float64 {
	return s.costOfFactor(s.sampleSize(s.curvedRows(), s.Preconditioner.Growth))
}

// columnSums returns Σ hᵢxᵢⱼ and Σ hᵢxᵢⱼ² over the given rows, for each feature
// and for the intercept's column of ones.
func (t *task) columnSums(only [][]int32, h func(at, i int) float64) (sums, squares []float64) {
	sums, squares = t.newWeights(), t.newWeights()
	weigh := func(at int, _ *part, rows []int32, z []float64) {
		for k, i := range rows {
			z[k] = h(at, int(i))
		}
	}
	t.sweep(sweep{only: only, out: sums, visit: weigh})
	t.sweep(sweep{only: only, out: squares, visit: weigh, squared: true})
	return sums, squares
}

func (s *system) columnMoments() []float64 {
	if s.moments == nil {
		work := *s.work // a resumed run computes them again, and must not count that
		_, s.moments = s.columnSums(nil, func(at, i int) float64 { return s.share(&s.parts[at], i) })
		*s.work = work
	}
	return s.moments
}

func (s *system) curvatureOf(at, i int) float64 { return s.Curvature[at][i] }

// flatCurvature stands in for column j's where no row and no penalty gives any.
func (s *system) flatCurvature(j int) float64 {
	return 1e-6*s.columnMoments()[j] + minDivisor
}

func (s *system) buildDiagonal() {
	p := &s.Preconditioner
	p.Means, p.Diagonal = s.columnSums(s.curved, s.curvatureOf)
	total := p.Diagonal[s.features]
	if !s.Intercept || total == 0 {
		clear(p.Means)
	} else {
		floats.Scale(1/total, p.Means)
	}
	p.Means[s.features] = 0
	for j, square := range p.Diagonal {
		// The whole diagonal would scatter the many eigenvalues that sit at λ,
		// so a hundredth of it is used (Hsia, Chiang and Lin 2018).
		spread := max(square-total*p.Means[j]*p.Means[j], 1e-14*square)
		if p.Diagonal[j] = s.ridge(j) + spread/100; p.Diagonal[j] == 0 {
			p.Diagonal[j] = s.flatCurvature(j)
		}
	}
}

func (s *system) buildFactor() {
	p, n := &s.Preconditioner, s.features+1
	size := s.sampleSize(s.curvedRows(), p.Growth)
	*s.work += s.costOfFactor(size)
	h := kernel.NewMatrix(n, n)
	s.addOuterProducts(h, s.sampleRows(size, &s.Random))

	if int(size) < s.curvedRows() { // a rare feature may have escaped the sample
		_, diagonal := s.columnSums(s.curved, s.curvatureOf)
		for j, exact := range diagonal {
			if h.Row(j)[j] < exact/4 {
				h.Row(j)[j] = exact
			}
		}
	}
	for j := range n {
		entry := &h.Row(j)[j]
		if *entry += s.ridge(j) + 1e-13**entry; *entry == 0 {
			*entry = s.flatCurvature(j)
		}
		if !s.Intercept && j < s.features {
			h.Row(j)[s.features] = 0
		}
	}
	linalg.Factor(h, s.threads)
	*p = Preconditioner{Factor: h.Data, Exact: int(size) >= s.curvedRows(), Growth: p.Growth}
}

// A weightedRow is a term h·xxᵀ of a Hessian.
type weightedRow struct {
	x kernel.Row
	h float64
}

// sampleRows draws about size of the curved rows, each with a chance in
// proportion to its curvature, and weighs them to keep the sum unbiased.
func (s *system) sampleRows(size float64, random *rand.PCG) []weightedRow {
	var threshold float64 // rows above it are certain
	if int(size) < s.curvedRows() {
		threshold = s.sum(func(at int, _ *part) float64 { return floats.Sum(s.Curvature[at]) }) / size
	}
	sample := make([]weightedRow, 0, int(size)+1)
	for at, rows := range s.curved {
		for _, i := range rows {
			h := s.curvatureOf(at, int(i))
			if h >= threshold || float64(random.Uint64()>>11)*0x1p-53*threshold < h {
				sample = append(sample, weightedRow{s.parts[at].Row(int(i)), max(h, threshold)})
			}
		}
	}
	return sample
}

// addOuterProducts adds Σ h·(x, 1)(x, 1)ᵀ to the upper triangle of sum: long
// rows by a matrix product, short ones entry by entry.
func (t *task) addOuterProducts(sum kernel.Matrix, rows []weightedRow) {
	const tileRows = 128
	n := sum.Rows
	var long, short []weightedRow
	for _, row := range rows {
		if length := float64(row.x.Len()); t.outerCost(length) < pairsCost(length) {
			long = append(long, row)
		} else {
			short = append(short, row)
		}
	}
	tile := kernel.NewMatrix(min(tileRows, len(long)), n)
	for ; len(long) > 0 && t.ctx.Err() == nil; long = long[tile.Rows:] {
		tile.Rows = min(tile.Rows, len(long))
		for k, row := range long[:tile.Rows] {
			root := math.Sqrt(row.h)
			kernel.Expand(tile.Row(k), root, row.x)
			tile.Row(k)[n-1] = root
		}
		linalg.AddGram(sum, tile, tile, t.threads)
	}
	if len(short) == 0 {
		return
	}
	// Each thread has a sum of its own, while that costs less than the rows do.
	lanes := max(1, min(t.threads, len(short)/max(256, n)))
	halves := make([]kernel.Matrix, lanes)
	parallel.Each(lanes, func(lane int) {
		halves[lane] = kernel.NewMatrix(n, n)
		for _, row := range short[lane*len(short)/lanes : (lane+1)*len(short)/lanes] {
			kernel.AddPairs(halves[lane], row.h, row.x)
		}
	})
	for _, half := range halves {
		for j := range n {
			row, across := sum.Row(j), half.Row(j)
			for k := j; k < n; k++ {
				row[k] += across[k] + half.Row(k)[j]
			}
		}
	}
}

// precondition sets z to M⁻¹·r.
func (s *system) precondition(z, r []float64) {
	p := &s.Preconditioner
	if p.Factor != nil {
		copy(z, r)
		linalg.Solve(kernel.PaddedMatrix(p.Factor, len(z), len(z)), z)
		*s.work += float64(s.size() * s.features / 2)
		return
	}
	floats.AddScaledTo(z, r, -r[s.features], p.Means)
	floats.Div(z, p.Diagonal)
	z[s.features] -= floats.Dot(p.Means, z)
}
