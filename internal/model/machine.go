package model

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/gram"
	"github.com/descent/descent/spec"
)

// A Machine scores rows by a kernel's values with its support vectors. It is laid out as LIBSVM's is: with over two classes it
// has a margin for each pair, in the order (0, 1), (0, 2), …, (1, 2), …, which is above 0 for the first of the two.
type Machine struct {
	// Sizes counts the vectors of each class, which are in that order. A regression has one class.
	Sizes []int `json:"sizes"`
	// ByWorstMargin makes a class's score its least margin against any other, which says more of its chance than votes do.
	ByWorstMargin bool `json:"by_worst_margin,omitempty"`

	Vectors *Sparse `json:"-"`
	// Rows has the place of each among the training rows.
	Rows []uint32 `json:"-"`
	// Coefficients has each one's β against each other class in turn.
	Coefficients []float64 `json:"-"`

	preparing sync.Once
	space     *gram.Space
	panels    [][]gram.Panel[float64] // by class
	scratch   sync.Pool               // of *machineScratch
}

type machineScratch struct {
	queries             gram.Queries[float64]
	tile, sums, margins []float64
}

// MaxDegree is a polynomial's greatest. Beyond it, a kernel's values span more than a float64 can add up.
const MaxDegree = 32

// KernelOf returns that of a fit.
func KernelOf(f *spec.Fit) gram.Kernel {
	if f.Kernel == spec.Linear {
		return gram.Kernel{Gamma: 1, Degree: 1}
	}
	return gram.Kernel{IsRadial: f.Kernel == spec.RBF, Gamma: f.Gamma, Coef0: f.Coef0, Degree: f.Degree}
}

// Others returns how many coefficients a vector has.
func (v *Machine) Others() int { return max(1, len(v.Sizes)-1) }

// Pairs returns how many margins a row has.
func (v *Machine) Pairs() int { return max(1, len(v.Sizes)*(len(v.Sizes)-1)/2) }

func (v *Machine) prepare(k gram.Kernel, threads int) {
	rows := make([]kernel.Row, v.Vectors.Rows())
	for i := range rows {
		rows[i] = kernel.DoubleRow(v.Vectors.Row(i))
	}
	v.space = gram.NewSpace(k, rows)
	for _, size := range v.Sizes {
		v.panels, rows = append(v.panels, gram.NewPanels[float64](v.space, rows[:size], threads)), rows[size:]
	}
	v.scratch.New = func() any { return &machineScratch{} }
}

// scoreByKernel sets the scores of some rows, one row after another.
func (m *Model) scoreByKernel(scores []float64, rows []kernel.Row) {
	const mostSums = 1 << 18 // of one thread
	v, k, threads := m.Machine, m.Scores(), parallel.Threads(m.Threads)
	v.preparing.Do(func() { v.prepare(KernelOf(&m.Fit), threads) })
	step := max(1, min(gram.QueriesAtOnce, mostSums/v.Pairs()))
	parallel.For(threads, (len(rows)+step-1)/step, func(_, at int) {
		s, some := v.scratch.Get().(*machineScratch), rows[at*step:min((at+1)*step, len(rows))]
		defer v.scratch.Put(s)
		sums := v.sumByClass(s, some)
		for i := range some {
			v.combine(scores[(at*step+i)*k:][:k], sums.Row(i), m.Weights, s)
		}
	})
}

// sumByClass returns, for each row, Σ β·K over the vectors of each class, against each other class.
func (v *Machine) sumByClass(s *machineScratch, rows []kernel.Row) kernel.Matrix {
	others := v.Others()
	sums := kernel.AsMatrix(slices.Grow(s.sums[:0], len(rows)*len(v.Sizes)*others), len(rows), len(v.Sizes)*others)
	s.sums = sums.Data
	clear(s.sums)
	s.queries.Set(v.space, rows)
	coefficients := v.Coefficients
	for class, panels := range v.panels {
		for at := range panels {
			tile := panels[at].Tile(v.space, &s.queries, &s.tile)
			own := kernel.AsMatrix(coefficients, tile.Columns, others)
			if coefficients = coefficients[len(own.Data):]; others > 1 {
				kernel.MulAdd(sums.Slice(0, len(rows), class*others, (class+1)*others), tile, own)
				continue
			}
			for i := range rows {
				sums.Row(i)[class] += floats.Dot(tile.Row(i), own.Data)
			}
		}
	}
	return sums
}

// combine turns a row's sums into its scores. Of over two classes, a score is the votes, plus under a third for the summed margins.
func (v *Machine) combine(scores, sums, intercepts []float64, s *machineScratch) {
	if len(scores) == 1 {
		scores[0] = floats.Sum(sums) + intercepts[0]
		return
	}
	s.margins = append(s.margins[:0], make([]float64, len(scores))...)
	clear(scores)
	if v.ByWorstMargin {
		floats.AddConst(math.Inf(1), scores)
	}
	for a, pair := 0, 0; a < len(scores); a++ {
		for b := a + 1; b < len(scores); b, pair = b+1, pair+1 {
			margin := sums[a*v.Others()+b-1] + sums[b*v.Others()+a] + intercepts[pair]
			switch s.margins[a], s.margins[b] = s.margins[a]+margin, s.margins[b]-margin; {
			case v.ByWorstMargin:
				scores[a], scores[b] = min(scores[a], margin), min(scores[b], -margin)
			case margin > 0:
				scores[a]++
			default:
				scores[b]++
			}
		}
	}
	for class := 0; class < len(scores) && !v.ByWorstMargin; class++ {
		scores[class] += s.margins[class] / (3 * (math.Abs(s.margins[class]) + 1))
	}
}

// NeedWeights returns an error for a kernel's model, which has none for something to use.
func (m *Model) NeedWeights(user any) error {
	if m.Machine == nil {
		return nil
	}
	return option.Invalid("%v needs weights, and a model with a %s has only support vectors", user, option.Name("Kernel"))
}
