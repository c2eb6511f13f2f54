// Package matrix is a data set as a method sees it: the products X·w and Xᵀz. Its packages hessian, stochastic
// and columns have what only some methods use. It owns the threads, the paging of rows that are on disk,
// their precision and the count of work, so that no method needs to.
//
// Results never depend on timing: each thread takes fixed parts of the rows, and sums
// are added in a fixed order.
package matrix

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
)

// A Source says what matrix to make.
type Source struct {
	// Data has at least one row, and none of weight 0.
	Data *block.Set
	// Target turns a label into the loss's y. If it is nil, they are the same.
	Target func(label float64) float64
	Budget Budget
	// TotalWeight, if not 0, is that of a larger data set that these rows are part of.
	TotalWeight float64
}

// Y returns the target of a label.
func (s Source) Y(label float64) float64 {
	if s.Target == nil {
		return label
	}
	return s.Target(label)
}

// A Shape is the layout of a vector of weights: K for each feature in turn, then K intercepts.
type Shape struct{ Features, Scores int }

// Size returns the number of weights, intercepts included.
func (s Shape) Size() int { return (s.Features + 1) * s.Scores }

// Penalised returns the weights without the intercepts.
func (s Shape) Penalised(w []float64) []float64 { return w[:s.Features*s.Scores] }

// Intercepts returns the intercepts among the weights.
func (s Shape) Intercepts(w []float64) []float64 { return w[s.Features*s.Scores:] }

// FeaturesOf returns the features that some weights, which must ascend, belong to.
func (s Shape) FeaturesOf(weights []int) (features []uint32) {
	for _, j := range weights {
		features = append(features, uint32(j/s.Scores))
	}
	return slices.Compact(features)
}

// RemoveLevels makes each feature's softmax weights add up to 0. Adding one number to all
// of them changes no probability, and a ridge penalty is least when they do.
func (s Shape) RemoveLevels(w []float64) {
	if s.Scores == 1 {
		return
	}
	for weights := range slices.Chunk(w, s.Scores) {
		floats.AddConst(-floats.Sum(weights)/float64(s.Scores), weights)
	}
}

// A Matrix is rows that are ready for passes. Its exported fields must not be changed.
type Matrix struct {
	Shape
	Parts         []Part
	Rows, Entries int
	Threads       int
	// MeanNorm is Σ cᵢ‖xᵢ‖², where cᵢ is row i's share of the total weight.
	MeanNorm    float64
	LargestNorm float64
	// Combine, if a method has set it, is a quicker way to set the Scratch vector to Xᵀz, for the z that visit sets.
	Combine func(visit func(Batch))

	source Source
	ctx    context.Context // a matrix lives for one call
	memory
	partRows int // the most in one
	double   bool
	workers  []*worker
	moments  []float64 // once needed
	scratch  []float64 // likewise

	work *float64
}

// A Part is a few thousand rows: the unit of a thread's work, and of paging.
type Part struct {
	*block.Block
	Y []float64
	// PerWeight turns a row's weight into its share.
	PerWeight float64

	norms []float64 // nil if every value is 1
}

// Share returns cᵢ.
func (p *Part) Share(i int) float64 { return p.WeightOf(i) * p.PerWeight }

// Norm returns ‖xᵢ‖².
func (p *Part) Norm(i int) float64 { return p.NormOf(i, p.Row(i)) }

// Norms returns those of some rows of a part that is not Binary.
func (p *Part) Norms(from, to int) []float64 { return p.norms[from:to] }

// NormOf is Norm for a caller that has the row.
func (p *Part) NormOf(i int, x kernel.Row) float64 {
	if p.norms == nil {
		return float64(x.Len())
	}
	return p.norms[i]
}

// Prefetch starts fetching what a step needs of some rows, but their entries.
func (p *Part) Prefetch(from, to int) {
	p.PrefetchBounds(from, to)
	kernel.PrefetchSlice(p.Y[from:to])
	if p.norms != nil {
		kernel.PrefetchSlice(p.norms[from:to])
	}
}

// New returns the matrix of some rows, for weights that give each a given number of scores. Once the context is done its
// passes do nothing, and Err says so.
func New(ctx context.Context, source Source, scores, threads int) *Matrix {
	m := &Matrix{
		Shape:   Shape{Features: source.Data.Schema().Len(), Scores: scores},
		Threads: threads, source: source, ctx: ctx, work: new(float64),
	}
	m.partRows = m.mostRowsInAPart()
	for b := range m.pieces() {
		m.Parts = append(m.Parts, Part{Block: b, Y: b.Label})
		m.Rows += b.Len()
		m.Entries += b.Entries()
	}
	m.shareMemory()
	m.setTargets()
	m.measureRows()
	return m
}

func (m *Matrix) pieces() iter.Seq[*block.Block] {
	return func(yield func(*block.Block) bool) {
		for _, whole := range m.source.Data.All() {
			for b := range whole.Pieces(m.partRows) {
				if !yield(b) {
					return
				}
			}
		}
	}
}

// setTargets maps labels to y, sharing their memory if that changes nothing.
func (m *Matrix) setTargets() {
	target := m.source.Target
	if target == nil {
		return
	}
	changedParts := m.Sum(func(_ int, p *Part) float64 {
		if slices.ContainsFunc(p.Label, func(label float64) bool { return target(label) != label }) {
			return 1
		}
		return 0
	})
	if changedParts == 0 {
		return
	}
	y := m.NewPerRow(1)
	m.Each(func(at int, p *Part) {
		for i, label := range p.Label {
			y[at][i] = target(label)
		}
		p.Y = y[at]
	})
}

// measureRows finds the rows' norms and shares.
func (m *Matrix) measureRows() {
	var norms PerRow
	if !m.IsBinary() {
		norms = m.NewPerRow(1)
	}
	largest := make([]float64, len(m.Parts)+1)
	totalWeight, totalNorm := m.SumPair(func(at int, p *Part) (weights, weightedNorms float64) {
		if !p.Binary() {
			p.norms = norms[at]
			p.SquaredNorms(p.norms)
		}
		if p.Weight == nil && p.norms != nil {
			largest[at] = floats.Max(p.norms)
			return float64(p.Len()), floats.Sum(p.norms)
		}
		for i := range p.Len() {
			if p.Norm(i) > largest[at] {
				largest[at] = p.Norm(i)
			}
			weights += p.WeightOf(i)
			weightedNorms += p.WeightOf(i) * p.Norm(i)
		}
		return weights, weightedNorms
	})
	m.MeanNorm, m.LargestNorm = totalNorm/totalWeight, floats.Max(largest)
	if m.source.TotalWeight != 0 {
		totalWeight = m.source.TotalWeight
	}
	for at := range m.Parts {
		m.Parts[at].PerWeight = 1 / totalWeight
	}
}

// IsDense reports whether every row stores its zeros.
func (m *Matrix) IsDense() bool {
	return !slices.ContainsFunc(m.Parts, func(p Part) bool { return !p.Dense() })
}

// IsBinary reports whether every entry is 1.
func (m *Matrix) IsBinary() bool {
	return !slices.ContainsFunc(m.Parts, func(p Part) bool { return !p.Binary() })
}

// Indices returns the number that each feature had in the file.
func (m *Matrix) Indices() []uint32 { return m.source.Data.Schema().Indices() }

// Err returns the reason, if there is one, that passes can no longer be trusted: the
// context is done, or the disk has failed.
func (m *Matrix) Err() error {
	if m.ctx.Err() != nil {
		return context.Cause(m.ctx)
	}
	return m.store.Err()
}

// Each calls do for every part, in parallel.
func (m *Matrix) Each(do func(at int, p *Part)) {
	m.InWorkers(m.Workers(), func(_, at int, p *Part) { do(at, p) })
}

// Workers returns how many threads the parts can keep busy.
func (m *Matrix) Workers() int { return min(m.Threads, len(m.Parts)) }

// InWorkers is Each for work that needs scratch space. It deals the parts to a given number of workers, always alike, and each
// worker goes through its own in order. Dense parts in memory are dealt in long runs, which a pass fetches ahead in.
func (m *Matrix) InWorkers(workers int, do func(worker, at int, p *Part)) {
	inRuns := !m.paged && m.IsDense()
	parallel.Each(workers, func(worker int) {
		at, end, stride := worker, len(m.Parts), workers
		if inRuns {
			at, end, stride = worker*end/workers, (worker+1)*end/workers, 1
		}
		for ; at < end && m.ctx.Err() == nil; at += stride {
			m.Touch(at)
			do(worker, at, &m.Parts[at])
		}
	})
}

// All yields the parts in order, to be gone through on one thread.
func (m *Matrix) All() iter.Seq2[int, *Part] {
	return func(yield func(int, *Part) bool) {
		for at := range m.Parts {
			m.Touch(at)
			if !yield(at, &m.Parts[at]) {
				return
			}
		}
	}
}

// Sum adds up a term from each part.
func (m *Matrix) Sum(term func(at int, p *Part) float64) float64 {
	sum, _ := m.SumPair(func(at int, p *Part) (float64, float64) { return term(at, p), 0 })
	return sum
}

// SumPair is Sum for two terms at once.
func (m *Matrix) SumPair(terms func(at int, p *Part) (float64, float64)) (first, second float64) {
	partial := make([][2]float64, len(m.Parts))
	m.Each(func(at int, p *Part) { partial[at][0], partial[at][1] = terms(at, p) })
	for _, pair := range partial {
		first += pair[0]
		second += pair[1]
	}
	return first, second
}

// TypicalValue returns the size of an entry, by which the intercept's slope compares with a feature's.
func (m *Matrix) TypicalValue() float64 {
	return cmp.Or(math.Sqrt(m.MeanNorm*float64(m.Rows)/float64(max(1, m.Entries))), 1)
}

// Largest returns the size of a gradient's largest element, with the intercepts' made comparable.
func (m *Matrix) Largest(gradient []float64) float64 {
	ofFeatures := floats.Norm(m.Penalised(gradient), math.Inf(1))
	return max(ofFeatures, m.TypicalValue()*floats.Norm(m.Intercepts(gradient), math.Inf(1)))
}
