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

// outerCost returns the work of adding one row of a given length to a Hessian.
func (t *task) outerCost(length float64) float64 {
	d := float64(t.features + 1)
	return min(length*(length+rowOverhead), d+d*d/2/flopsPerEntry)
}

// sampleSize returns how many of so many rows to build a factor from: several
// for each feature, and more if they cost under a few passes.
func (t *task) sampleSize(rows, growth int) float64 {
	affordable := 2 * t.passCost() / t.outerCost(float64(t.entries)/float64(t.rows)+1)
	return min(float64(rows), max(6*float64(t.features+10), affordable)*math.Pow(4, float64(growth)))
}

func (t *task) costOfFactor(sample float64) float64 {
	d := float64(t.features + 1)
	return float64(t.Scores) * (sample*t.outerCost(float64(t.entries)/float64(t.rows)+1) + d*d*(1+d/6/flopsPerEntry))
}

// factorCost returns the work of a factor when every row is curved.
func (t *task) factorCost() float64 { return t.costOfFactor(t.sampleSize(t.rows, 0)) }

func (m *newton) curvedRows() (n int) {
	for _, rows := range m.curved {
		n += len(rows)
	}
	return n
}

func (m *newton) buildCost() float64 {
	return m.costOfFactor(m.sampleSize(m.curvedRows(), m.Newton.Preconditioner.Growth))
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

func (m *newton) columnMoments() []float64 {
	if m.moments == nil {
		work := m.Work // a resumed run computes them again, and must not count that
		_, m.moments = m.columnSums(nil, func(at, i int) float64 { return m.share(&m.parts[at], i) })
		m.Work = work
	}
	return m.moments
}

func (m *newton) curvatureOf(at, i int) float64 { return m.Newton.Curvature[at][i] }

// flatCurvature stands in for column j's where no row and no penalty gives any.
func (m *newton) flatCurvature(j int) float64 {
	return 1e-6*m.columnMoments()[j]/m.Baseline + minDivisor
}

func (m *newton) buildDiagonal() {
	p := &m.Newton.Preconditioner
	p.Means, p.Diagonal = m.columnSums(m.curved, m.curvatureOf)
	total := p.Diagonal[m.features]
	if !m.Intercept || total == 0 {
		clear(p.Means)
	} else {
		floats.Scale(1/total, p.Means)
	}
	p.Means[m.features] = 0
	for j, square := range p.Diagonal {
		// The whole diagonal would scatter the many eigenvalues that sit at λ,
		// so a hundredth of it is used (Hsia, Chiang and Lin 2018).
		spread := max(square-total*p.Means[j]*p.Means[j], 1e-14*square)
		if p.Diagonal[j] = m.cg.ridge[j] + spread/100; p.Diagonal[j] == 0 {
			p.Diagonal[j] = m.flatCurvature(j)
		}
	}
}

func (m *newton) buildFactor() {
	p, n := &m.Newton.Preconditioner, m.features+1
	size := m.sampleSize(m.curvedRows(), p.Growth)
	m.Work += m.costOfFactor(size)
	h := kernel.NewMatrix(n, n)
	m.addOuterProducts(h, m.sampleRows(size, &m.Newton.Random))

	if int(size) < m.curvedRows() { // a rare feature may have escaped the sample
		_, diagonal := m.columnSums(m.curved, m.curvatureOf)
		for j, exact := range diagonal {
			if h.Row(j)[j] < exact/4 {
				h.Row(j)[j] = exact
			}
		}
	}
	for j := range n {
		entry := &h.Row(j)[j]
		if *entry += m.cg.ridge[j] + 1e-13**entry; *entry == 0 {
			*entry = m.flatCurvature(j)
		}
		if !m.Intercept && j < m.features {
			h.Row(j)[m.features] = 0
		}
	}
	linalg.Factor(h, m.threads)
	*p = Preconditioner{Factor: h.Data, Growth: p.Growth}
}

// A weightedRow is a term h·xxᵀ of a Hessian.
type weightedRow struct {
	x kernel.Row
	h float64
}

// sampleRows draws about size of the curved rows, each with a chance in
// proportion to its curvature, and weighs them to keep the sum unbiased.
func (m *newton) sampleRows(size float64, random *rand.PCG) []weightedRow {
	var threshold float64 // rows above it are certain
	if int(size) < m.curvedRows() {
		threshold = m.sum(func(at int, _ *part) float64 { return floats.Sum(m.Newton.Curvature[at]) }) / size
	}
	sample := make([]weightedRow, 0, int(size)+1)
	for at, rows := range m.curved {
		for _, i := range rows {
			h := m.curvatureOf(at, int(i))
			if h >= threshold || float64(random.Uint64()>>11)*0x1p-53*threshold < h {
				sample = append(sample, weightedRow{m.parts[at].Row(int(i)), max(h, threshold)})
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
		if length := float64(row.x.Len()); t.outerCost(length) < length*(length+rowOverhead) {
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
	// Each thread owns every lanes-th row of the sum.
	lanes := max(1, min(t.threads, len(short)/1024))
	parallel.Each(lanes, func(lane int) {
		for _, row := range short {
			for k := range row.x.Len() {
				if j, value := row.x.Entry(k); j%lanes == lane {
					out := sum.Row(j)
					kernel.Axpy(row.h*value, row.x, out)
					out[n-1] += row.h * value
				}
			}
		}
	})
	for _, row := range short {
		sum.Row(n - 1)[n-1] += row.h
	}
}

// precondition sets z to M⁻¹·r.
func (m *newton) precondition(z, r []float64) {
	p := &m.Newton.Preconditioner
	if p.Factor != nil {
		copy(z, r)
		linalg.Solve(kernel.PaddedMatrix(p.Factor, len(z), len(z)), z)
		m.Work += float64(m.size() * m.features / 2)
		return
	}
	floats.AddScaledTo(z, r, -r[m.features], p.Means)
	floats.Div(z, p.Diagonal)
	z[m.features] -= floats.Dot(p.Means, z)
}
