package matrix

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/kernel/sample"
)

// A Curvature returns the h of one row's term h·(x, 1)(x, 1)ᵀ in a Hessian.
type Curvature func(at, i int) float64

// A Term is a row's term in a Hessian. It holds no pointer, which the garbage collector would have to scan.
type Term struct {
	part, row int32
	h         float64
}

func (m *Matrix) rowOf(t Term) kernel.Row { return m.Parts[t.part].Row(int(t.row)) }

const (
	// A sample has from fewest to most rows for each feature: as many as cost so many passes.
	fewestRowsPerFeature, mostRowsPerFeature = 6, 400
	passesPerSample                          = 4
	// extraFeatures keeps a sample from being tiny when there are very few.
	extraFeatures = 10
	// bytesPerTerm allows for several samples at once, and for their growth.
	bytesPerTerm = 256
)

// PairsCost returns the work of adding a row of some length to a Hessian, pair by pair.
func PairsCost(length float64) float64 { return length * (length + RowOverhead) / 4 }

// termCost returns the work of adding a row of some length to a Hessian, in the cheaper way.
func (m *Matrix) termCost(length float64) float64 {
	order := float64(m.Features + 1)
	return min(PairsCost(length), order+order*order/2/FlopsPerEntry)
}

// TermCost returns the work of adding a typical row to a Hessian.
func (m *Matrix) TermCost() float64 { return m.termCost(float64(m.Entries)/float64(m.Rows) + 1) }

// scoresFactor is how much more the number of scores slows Hessians than it does a pass.
func (m *Matrix) scoresFactor() float64 { return min(3, float64(m.Scores)) }

// SampleSize returns how many of so many rows a Hessian should be estimated from, if
// growth times the usual number are wanted.
func (m *Matrix) SampleSize(rows int, growth float64) float64 {
	order := float64(m.Features + extraFeatures)
	affordable := passesPerSample / m.scoresFactor() * m.PassCost() / m.TermCost()
	usual := min(max(fewestRowsPerFeature*order, affordable), mostRowsPerFeature*order)
	fits := float64(m.store.Room() / (bytesPerTerm * int64(m.Scores) * m.sharers()))
	return min(float64(rows), fits, max(usual*growth, fewestRowsPerFeature*order))
}

// FactoredHessiansCost returns the work of building and factoring each score's Hessian from so many rows.
func (m *Matrix) FactoredHessiansCost(rows float64) float64 {
	return m.scoresFactor() * (rows*m.TermCost() + CholeskyCost(m.Features+1))
}

// Sample draws about size of some rows, each with a chance in proportion to its curvature,
// and weighs them so that their sum is unbiased. If size allows, it takes them all.
func (m *Matrix) Sample(rows RowLists, size float64, h Curvature, random *rand.PCG) []Term {
	var threshold float64 // rows above it are certain
	count := rows.Count()
	if int(size) < count {
		threshold = m.Sum(func(at int, _ *Part) (sum float64) {
			for _, i := range rows[at] {
				sum += h(at, int(i))
			}
			return sum
		}) / size
	}
	seed, drawn := random.Uint64(), make([][]Term, len(m.Parts))
	m.Each(func(at int, _ *Part) {
		own := rand.NewPCG(seed, uint64(at))
		drawn[at] = make([]Term, 0, min(len(rows[at]), 1+int(1.2*size)*len(rows[at])/max(1, count)))
		for _, i := range rows[at] {
			if h := h(at, int(i)); h >= threshold || sample.Uniform(own)*threshold < h {
				drawn[at] = append(drawn[at], Term{int32(at), i, max(h, threshold)})
			}
		}
	})
	return slices.Concat(drawn...)
}

// Hessian returns the upper triangle of the sum of some terms, which it reorders. Its
// last row and column are the intercept's. The caller counts the work.
//
// Each thread has a sum of its own, as long as that costs less than its rows do, since a
// shared one would keep moving between their caches.
func (m *Matrix) Hessian(terms []Term, threads int) kernel.Matrix {
	const fewestTerms = 256 // for a thread
	n := m.Features + 1
	lanes := max(1, min(threads, len(terms)/max(fewestTerms, n), 1+m.Entries/(n*n)))
	sums := make([]kernel.Matrix, lanes)
	parallel.Each(lanes, func(lane int) {
		sums[lane] = kernel.NewMatrix(n, n)
		own := terms[lane*len(terms)/lanes : (lane+1)*len(terms)/lanes]
		short := m.putShortFirst(own)
		m.addByPairs(sums[lane], own[:short])
		m.addByProducts(sums[lane], own[short:], threads/lanes)
	})
	for _, other := range sums[1:] {
		floats.Add(sums[0].Data, other.Data)
	}
	return sums[0]
}

// WholeHessian is Hessian for every row's term. It lists a few parts' at a time, to bound the memory.
func (m *Matrix) WholeHessian(h Curvature) kernel.Matrix {
	const mostTerms = 1 << 17
	sum := kernel.NewMatrix(m.Features+1, m.Features+1)
	var terms []Term
	for at, p := range m.All() {
		for i := range p.Len() {
			terms = append(terms, Term{int32(at), int32(i), h(at, i)})
		}
		if len(terms) >= mostTerms || at == len(m.Parts)-1 {
			floats.Add(sum.Data, m.Hessian(terms, m.Threads).Data)
			terms = terms[:0]
		}
	}
	return sum
}

// putShortFirst moves to the front, and counts, the rows that are best added pair by pair.
func (m *Matrix) putShortFirst(terms []Term) (short int) {
	for k, term := range terms {
		if length := float64(m.rowOf(term).Len()); m.termCost(length) >= PairsCost(length) {
			terms[k], terms[short] = terms[short], term
			short++
		}
	}
	return short
}

// addByPairs goes through each pair of a row's entries. The sum must start at 0.
func (m *Matrix) addByPairs(sum kernel.Matrix, terms []Term) {
	if len(terms) == 0 {
		return
	}
	for _, term := range terms {
		x := m.rowOf(term)
		m.TouchRow(x)
		kernel.AddPairs(sum, term.h, x)
	}
	linalg.Fold(sum) // each pair went to one side of the diagonal or the other
}

// addByProducts writes the rows out in full, a tile at a time, and multiplies the tiles.
func (m *Matrix) addByProducts(sum kernel.Matrix, terms []Term, threads int) {
	const tileRows = 128 // a tile stays in the second-level cache
	tile := kernel.NewMatrix(min(tileRows, len(terms)), sum.Rows)
	for ; len(terms) > 0 && m.ctx.Err() == nil; terms = terms[tile.Rows:] {
		tile.Rows = min(tile.Rows, len(terms))
		for k, term := range terms[:tile.Rows] {
			x := m.rowOf(term)
			m.TouchRow(x)
			kernel.Prefetch(m.rowOf(terms[min(k+2, len(terms)-1)]))
			root := math.Sqrt(term.h)
			kernel.Expand(tile.Row(k), root, x)
			tile.Row(k)[sum.Rows-1] = root
		}
		linalg.AddGram(sum, tile, tile, threads)
	}
}

// CoverDiagonal mends a sampled Hessian for the rare features that escaped the sample, given its
// true diagonal. If that is nil the sample was whole.
func CoverDiagonal(h kernel.Matrix, diagonal []float64) {
	const escaped = 0.25 // chance alone seldom leaves a feature with less of its due
	for j, due := range diagonal {
		if h.Row(j)[j] < escaped*due {
			h.Row(j)[j] = due
		}
	}
}
