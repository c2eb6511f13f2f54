package matrix

import (
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
)

// A Pass goes through the rows a batch at a time. It computes their scores z = X·In,
// lets Visit turn those into coefficients, and sums Out = Xᵀ·z while the rows are still
// in the cache. Either product may be left out. X has a column of ones for the intercepts.
type Pass struct {
	// Only names the rows to visit, each once and in order; nil stands for all.
	Only    RowLists
	In, Out []float64
	// Squared sums Out over the squares of X's entries.
	Squared bool
	// Single allows products in float32, which are twice as fast for dense rows with many scores. It needs In and Out, and every row.
	Single   bool
	singleIn []float32
	Visit    func(b Batch)
}

// A Batch is a few rows of one part, with K numbers for each.
type Batch struct {
	*Part
	At int
	// Rows are places in the part. They are consecutive unless the pass has Only.
	Rows []int32
	Z    []float64
}

// Of returns the numbers of consecutive rows, from an array with K for each row.
func (b Batch) Of(numbers PerRow) []float64 {
	k := len(b.Z) / len(b.Rows)
	return numbers[b.At][int(b.Rows[0])*k:][:len(b.Z)]
}

// Targets returns the y of consecutive rows.
func (b Batch) Targets() []float64 { return b.Y[b.Rows[0]:][:len(b.Rows)] }

// AddOffsets turns the products of consecutive rows with some weights into their scores.
func (b Batch) AddOffsets() {
	if b.Offset != nil {
		floats.Add(b.Z, b.Offset[b.Rows[0]:][:len(b.Z)])
	}
}

// Weigh multiplies each row's numbers by its share, and by a factor.
func (b Batch) Weigh(factor float64) {
	if b.Weight == nil {
		floats.Scale(factor*b.PerWeight, b.Z)
		return
	}
	k := len(b.Z) / len(b.Rows)
	for place, i := range b.Rows {
		share := factor * b.Share(int(i))
		for at := place * k; at < (place+1)*k; at++ {
			b.Z[at] *= share
		}
	}
}

// A worker is one thread's scratch space.
type worker struct {
	batch  kernel.Batch
	z      []float64
	all    []int32 // 0, 1, 2, …
	sum    []float64
	single singleScratch
}

const (
	// wakingCost is the work that repays waking a thread.
	wakingCost = 1 << 15
	// elementsPerThread is the shortest piece of a vector that does.
	elementsPerThread = 1 << 16
	// sumCost is the work, for each feature, of clearing a thread's own sum and adding it to the others.
	sumCost = 2
	// partsAhead is how far ahead of a pass the disk is read.
	partsAhead = 32
)

// Sweep makes a pass.
func (m *Matrix) Sweep(pass Pass) {
	cost := m.CostOf(pass.Only)
	m.AddWork(cost)
	overhead := wakingCost
	if pass.Out != nil {
		overhead += sumCost * m.Features
	}
	workers := max(1, min(m.Workers(), int(cost)*m.Scores/overhead))
	for len(m.workers) < workers {
		m.workers = append(m.workers, &worker{z: make([]float64, kernel.BatchRows*m.Scores)})
	}
	if pass.Single && m.suitsSingle(pass.In) {
		pass.singleIn = make([]float32, len(pass.In))
		kernel.Narrow(pass.singleIn, pass.In)
	}
	sums := make([][]float64, workers)
	m.InWorkers(workers, func(own, at int, _ *Part) {
		if pass.Out != nil && sums[own] == nil {
			sums[own] = m.emptySum(own, pass.Out)
		}
		m.readAhead(at + partsAhead)
		m.sweepPart(m.workers[own], &pass, at, sums[own])
	})
	if pass.Out != nil && m.ctx.Err() == nil {
		m.AddUp(sums)
	}
}

// emptySum returns the zeros that a worker is to add to. The first worker's are the result.
func (m *Matrix) emptySum(own int, result []float64) []float64 {
	if own > 0 {
		if m.workers[own].sum == nil {
			m.workers[own].sum = m.NewWeights()
		}
		result = m.workers[own].sum
	}
	clear(result)
	return result
}

// Scratch returns a vector of weights that anyone may overwrite.
func (m *Matrix) Scratch() []float64 {
	if m.scratch == nil {
		m.scratch = m.NewWeights()
	}
	return m.scratch
}

// AddUp adds the other vectors to the first.
func (m *Matrix) AddUp(vectors [][]float64) {
	parallel.Ranges(m.Threads, len(vectors[0]), elementsPerThread, func(from, to int) {
		for _, other := range vectors[1:] {
			floats.Add(vectors[0][from:to], other[from:to])
		}
	})
}

func (m *Matrix) sweepPart(l *worker, pass *Pass, at int, out []float64) {
	p := &m.Parts[at]
	for i := len(l.all); i < p.Len(); i++ {
		l.all = append(l.all, int32(i))
	}
	l.batch.IsFused = pass.In != nil && out != nil
	remaining := l.all[:p.Len()]
	if pass.Only != nil {
		remaining = pass.Only[at]
	}
	if pass.singleIn != nil && m.sweepInSingle(l, pass, at, out) {
		return
	}
	for len(remaining) > 0 {
		rows := remaining[:min(kernel.BatchRows, len(remaining))]
		remaining = remaining[len(rows):]
		p.Gather(&l.batch, rows)
		z := l.z[:len(rows)*m.Scores]
		if pass.In != nil {
			l.batch.Scores(z, pass.In, m.Scores)
		}
		pass.Visit(Batch{Part: p, At: at, Rows: rows, Z: z})
		if pass.Squared {
			l.batch.AddSquaresTransposed(out, z, m.Scores)
		} else if out != nil {
			l.batch.AddTransposed(out, z, m.Scores)
		}
	}
}

// Multiply sets products to X·v for every row.
func (m *Matrix) Multiply(products PerRow, v []float64) {
	m.Sweep(Pass{In: v, Visit: func(b Batch) { copy(b.Of(products), b.Z) }})
}

// Score sets scores to X·w, plus any offsets.
func (m *Matrix) Score(scores PerRow, w []float64) {
	m.Sweep(Pass{In: w, Visit: func(b Batch) {
		b.AddOffsets()
		copy(b.Of(scores), b.Z)
	}})
}

// HasOffsets reports whether the rows, which then have one score, add numbers of their own to it.
func (m *Matrix) HasOffsets() bool { return m.source.Data.HasOffsets() }

// SumOver adds up a term of the scores of a sample of rows. It is not counted as work.
func (m *Matrix) SumOver(sample RowLists, w []float64, term func(at, i int, scores []float64) float64) float64 {
	defer m.SetWork(m.Work())
	sums := make([]float64, len(m.Parts))
	m.Sweep(Pass{Only: sample, In: w, Visit: func(b Batch) {
		sum := 0.0
		for place, i := range b.Rows {
			sum += term(b.At, int(i), b.Z[place*m.Scores:][:m.Scores])
		}
		sums[b.At] += sum
	}})
	return floats.Sum(sums)
}

// ScoreRow sets z to one row's scores.
func (m *Matrix) ScoreRow(z []float64, x kernel.Row, w []float64) {
	kernel.DotWide(z, x, w)
	for k, intercept := range m.Intercepts(w) {
		z[k] += intercept
	}
}

// ColumnSums returns Σ hᵢxᵢⱼ, or Σ hᵢxᵢⱼ² if squared, over some rows, for each weight.
func (m *Matrix) ColumnSums(only RowLists, squared bool, h func(at, i, score int) float64) []float64 {
	sums := m.NewWeights()
	m.Sweep(Pass{Only: only, Out: sums, Squared: squared, Visit: func(b Batch) {
		for place, i := range b.Rows {
			for score := range m.Scores {
				b.Z[place*m.Scores+score] = h(b.At, int(i), score)
			}
		}
	}})
	return sums
}

// Moments returns Σ cᵢxᵢⱼ² for each weight. The caller must not change them.
func (m *Matrix) Moments() []float64 {
	if m.moments == nil {
		// A resumed run computes them again, so counting that work would change its course.
		defer m.SetWork(m.Work())
		m.moments = m.ColumnSums(nil, true, func(at, i, _ int) float64 { return m.Parts[at].Share(i) })
	}
	return m.moments
}

// SweepAndCombine is Sweep, with the Scratch vector as Out. The coefficients that Visit leaves
// must also be those that coefficients sets, which many threads may call for the same rows.
func (m *Matrix) SweepAndCombine(pass Pass, coefficients func(b Batch)) []float64 {
	if m.Combine == nil || m.double {
		pass.Out = m.Scratch()
		m.Sweep(pass)
	} else {
		m.Sweep(pass)
		m.Combine(coefficients)
	}
	return m.Scratch()
}
