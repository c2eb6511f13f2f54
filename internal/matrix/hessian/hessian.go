// Package hessian sums the matrices Σ hᵢ·(xᵢ, 1)(xᵢ, 1)ᵀ over all of a matrix's rows, or a sample of them.
package hessian

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix"
)

// A Curvature returns the h of one row's term h·(x, 1)(x, 1)ᵀ in a Hessian.
type Curvature func(at, i int) float64

// A Term is a row's term in a Hessian. It holds no pointer, which the garbage collector would have to scan.
type Term struct {
	part, row int32
	h         float64
}

func rowOf(m *matrix.Matrix, t Term) kernel.Row { return m.Parts[t.part].Row(int(t.row)) }

const (
	// A sample has from fewestRowsPerFeature to mostRowsPerFeature, and within that costs passesPerSample.
	fewestRowsPerFeature, mostRowsPerFeature = 6, 400
	passesPerSample                          = 4
	// extraFeatures keeps a sample from being tiny when there are very few.
	extraFeatures = 10
	// bytesPerTerm allows for several samples at once, and for their growth.
	bytesPerTerm = 256
)

// PairsCost returns the work of adding a row of some length to a Hessian, pair by pair.
func PairsCost(length float64) float64 { return length * (length + matrix.RowOverhead) / 4 }

// termCost returns the work of adding a row of some length to a Hessian, in the cheaper way.
func termCost(m *matrix.Matrix, length float64) float64 {
	order := float64(m.Features + 1)
	return min(PairsCost(length), order+order*order/2/matrix.FlopsPerEntry)
}

// TermCost returns the work of adding a typical row to a Hessian.
func TermCost(m *matrix.Matrix) float64 { return termCost(m, float64(m.Entries)/float64(m.Rows)+1) }

// scoresFactor is how much more the number of scores slows Hessians than it does a pass.
func scoresFactor(m *matrix.Matrix) float64 { return min(3, float64(m.Scores)) }

// SampleSize returns how many of a given number of rows a Hessian should be estimated from, if growth times the usual number
// are wanted.
func SampleSize(m *matrix.Matrix, rows int, growth float64) float64 {
	order := float64(m.Features + extraFeatures)
	affordable := passesPerSample / scoresFactor(m) * m.PassCost() / TermCost(m)
	usual := min(max(fewestRowsPerFeature*order, affordable), mostRowsPerFeature*order)
	fits := float64(m.Room() / (bytesPerTerm * int64(m.Scores)))
	return min(float64(rows), fits, max(usual*growth, fewestRowsPerFeature*order))
}

// FactoredCost returns the work of building and factoring each score's Hessian from a given number of rows.
func FactoredCost(m *matrix.Matrix, rows float64) float64 {
	return scoresFactor(m) * (rows*TermCost(m) + matrix.CholeskyCost(m.Features+1))
}

// Sample draws about size of some rows, each with a chance in proportion to its curvature,
// and weighs them so that their sum is unbiased. If size allows, it takes them all.
func Sample(m *matrix.Matrix, rows matrix.RowLists, size float64, h Curvature, random *rand.PCG) []Term {
	var threshold float64 // rows above it are certain
	count := rows.Count()
	if int(size) < count {
		threshold = m.Sum(func(at int, _ *matrix.Part) (sum float64) {
			for _, i := range rows[at] {
				sum += h(at, int(i))
			}
			return sum
		}) / size
	}
	seed, drawn := random.Uint64(), make([][]Term, len(m.Parts))
	m.Each(func(at int, _ *matrix.Part) {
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

// Sum returns the upper triangle of the sum of some terms, which it reorders. Its
// last row and column are the intercept's. The caller counts the work.
//
// Each thread has a sum of its own, as long as that costs less than its rows do, since a
// shared one would keep moving between their caches.
func Sum(m *matrix.Matrix, terms []Term, threads int) kernel.Matrix {
	return sum(m, terms, threads, addByProducts)
}

// RoughSum is Sum for a preconditioner. With many features it works in float32, and raises the diagonal by more than that rounds.
func RoughSum(m *matrix.Matrix, terms []Term, threads int) kernel.Matrix {
	const fewestFeatures = 64
	if m.Features < fewestFeatures || !m.FitsSingle() {
		return Sum(m, terms, threads)
	}
	return sum(m, terms, threads, addBySingleProducts)
}

func sum(m *matrix.Matrix, terms []Term, threads int, addLong func(*matrix.Matrix, kernel.Matrix, []Term, int)) kernel.Matrix {
	const fewestTerms = 256 // for a thread
	n := m.Features + 1
	workers := max(1, min(threads, len(terms)/max(fewestTerms, n), 1+m.Entries/(n*n)))
	sums := make([]kernel.Matrix, workers)
	parallel.Each(workers, func(worker int) {
		sums[worker] = kernel.NewMatrix(n, n)
		own := terms[worker*len(terms)/workers : (worker+1)*len(terms)/workers]
		short := putShortFirst(m, own)
		addByPairs(m, sums[worker], own[:short])
		addLong(m, sums[worker], own[short:], threads/workers)
	})
	for _, other := range sums[1:] {
		floats.Add(sums[0].Data, other.Data)
	}
	return sums[0]
}

// Whole is Sum for every row's term. It lists a few parts' at a time, to bound the memory.
func Whole(m *matrix.Matrix, h Curvature) kernel.Matrix {
	const mostTerms = 1 << 17
	sum := kernel.NewMatrix(m.Features+1, m.Features+1)
	var terms []Term
	for at, p := range m.All() {
		for i := range p.Len() {
			terms = append(terms, Term{int32(at), int32(i), h(at, i)})
		}
		if len(terms) >= mostTerms || at == len(m.Parts)-1 {
			floats.Add(sum.Data, Sum(m, terms, m.Threads).Data)
			terms = terms[:0]
		}
	}
	return sum
}

// putShortFirst moves to the front, and counts, the rows that are best added pair by pair.
func putShortFirst(m *matrix.Matrix, terms []Term) (short int) {
	for k, term := range terms {
		if length := float64(rowOf(m, term).Len()); termCost(m, length) >= PairsCost(length) {
			terms[k], terms[short] = terms[short], term
			short++
		}
	}
	return short
}

// addByPairs goes through each pair of a row's entries. The sum must start at 0.
func addByPairs(m *matrix.Matrix, sum kernel.Matrix, terms []Term) {
	if len(terms) == 0 {
		return
	}
	for _, term := range terms {
		x := rowOf(m, term)
		m.TouchRow(x)
		kernel.AddPairs(sum, term.h, x)
	}
	linalg.Fold(sum) // each pair went to one side of the diagonal or the other
}

// addByProducts writes the rows out in full, a tile at a time, and multiplies the tiles.
func addByProducts(m *matrix.Matrix, sum kernel.Matrix, terms []Term, threads int) {
	tile := kernel.NewMatrix(min(tileRows, len(terms)), sum.Rows)
	for ; len(terms) > 0 && m.Err() == nil; terms = terms[tile.Rows:] {
		tile.Rows = min(tile.Rows, len(terms))
		for k := range tile.Rows {
			expand(m, tile.Row(k), terms[k:], 1)
		}
		linalg.AddGram(sum, tile, tile, threads)
	}
}

// tileRows stay in the second-level cache.
const tileRows = 128

// expand sets a row to the first term's (x, 1), times the root of a multiple of its h.
func expand(m *matrix.Matrix, row []float64, terms []Term, multiple float64) {
	const ahead = 4
	x, root := rowOf(m, terms[0]), math.Sqrt(multiple*terms[0].h)
	m.TouchRow(x)
	kernel.Prefetch(rowOf(m, terms[min(ahead, len(terms)-1)]))
	kernel.Expand(row, root, x)
	row[len(row)-1] = root
}

func addBySingleProducts(m *matrix.Matrix, sum kernel.Matrix, terms []Term, threads int) {
	const rounding = 1e-6 // of a diagonal entry
	largest := 0.0
	for _, term := range terms {
		largest = max(largest, term.h)
	}
	if largest == 0 {
		return
	}
	n, row := sum.Rows, make([]float64, sum.Rows)
	tile, singles := kernel.NewMatrixOf[float32](min(tileRows, len(terms)), n), kernel.NewMatrixOf[float32](n, n)
	for ; len(terms) > 0 && m.Err() == nil; terms = terms[tile.Rows:] {
		tile.Rows = min(tile.Rows, len(terms))
		for k := range tile.Rows {
			expand(m, row, terms[k:], 1/largest)
			kernel.Narrow(tile.Row(k), row)
		}
		linalg.AddGram(singles, tile, tile, threads)
	}
	for j := range n {
		kernel.Axpy(largest, kernel.DenseRow(singles.Row(j)[j:]), sum.Row(j)[j:])
		sum.Row(j)[j] *= 1 + rounding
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

// Densities estimates, from a few thousand rows, the share of the rows that have each feature.
func Densities(m *matrix.Matrix) []float64 {
	const draws = 4096
	stride, drawn := 1+m.Rows/draws, 0.0
	counts := make([]float64, m.Features)
	for at, p := range m.All() {
		for i := at % stride; i < p.Len(); i += stride {
			row := p.Row(i)
			for k := range row.Len() {
				j, _ := row.Entry(k)
				counts[j]++
			}
			drawn++
		}
	}
	floats.Scale(1/drawn, counts)
	return counts
}
