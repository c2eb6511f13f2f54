// Package stochastic goes through a matrix's rows in random order: one at a time, or in mini-batches that threads share.
package stochastic

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix"
)

// An Example is a row with all that a stochastic step needs, in one cache line.
type Example struct {
	X              kernel.Row
	Y, Share, Norm float64
	// Alpha is the first of the row's K dual values, and Listed its place in a RowLists.
	// Only a Sampler sets them, and Listed only if its order came from lists.
	Alpha  *float64
	Listed *int32
}

// How many examples ahead of a step each thing is fetched. The weights that a row
// names can be asked for only once its entries have come.
const entriesAhead, weightsAhead, restAhead = 8, 3, 2

// Prefetch starts fetching what the examples after number k will need.
func Prefetch(batch []Example, k int, w []float64) {
	last := len(batch) - 1
	kernel.Prefetch(batch[min(k+entriesAhead, last)].X)
	kernel.PrefetchWeights(batch[min(k+weightsAhead, last)].X, w)
}

// DotAhead returns x·w for example k, and meanwhile fetches what the next ones will need.
func DotAhead(batch []Example, k int, w []float64) float64 {
	Prefetch(batch, k, w)
	return kernel.DotAhead(batch[k].X, w, batch[min(k+restAhead, len(batch)-1)].X)
}

// Fetching each row's label, dual value and bounds from its own place in memory would cost more than its step. So the rows of
// a large matrix are shuffled in two stages: first as short runs of neighbours, which share cache lines, and then one by one
// within a batch of dozens of runs.
const (
	// BatchSize is the most examples in a Sampler's batch. They fit in the second-level cache.
	BatchSize = 1024
	// longestRun fills a few cache lines of each array.
	longestRun = 32
	// fewestRuns keeps a small data set's order as good as fully random.
	fewestRuns = 2048
)

// An Order is some rows in random order, as runs of up to one length.
type Order struct {
	lists     matrix.RowLists
	runs      []run
	runLength int
}

// A run is some consecutive places in a part's list.
type run struct{ part, from, to int32 }

// span returns the rows from a run's first to its last, or the start of those if they are far apart.
func (r run) span(lists matrix.RowLists) (from, to int) {
	const sparsest = 4
	if lists == nil {
		return int(r.from), int(r.to)
	}
	from = int(lists[r.part][r.from])
	return from, min(int(lists[r.part][r.to-1])+1, from+sparsest*int(r.to-r.from))
}

// Shuffle sets an order to the listed rows of some parts. Nil lists stand for all their rows.
func Shuffle(m *matrix.Matrix, o *Order, parts []int, lists matrix.RowLists, random *rand.PCG) {
	size := func(at int) int {
		if lists == nil {
			return m.Parts[at].Len()
		}
		return len(lists[at])
	}
	rows := 0
	for _, at := range parts {
		rows += size(at)
	}
	*o = Order{lists: lists, runs: o.runs[:0], runLength: max(1, min(longestRun, rows/fewestRuns))}
	for _, at := range parts {
		for from, n := 0, size(at); from < n; from += o.runLength {
			o.runs = append(o.runs, run{int32(at), int32(from), int32(min(from+o.runLength, n))})
		}
	}
	sample.Shuffle(random, o.runs)
}

// Share returns the k-th of n nearly equal shares.
func (o Order) Share(k, n int) Order {
	o.runs = o.runs[k*len(o.runs)/n : (k+1)*len(o.runs)/n]
	return o
}

// A Sampler goes through an order, a batch at a time, on one thread.
type Sampler struct {
	matrix *matrix.Matrix
	alpha  matrix.PerRow
	slots  []uint16 // where in the batch each row goes
	batch  []Example
}

// NewSampler returns a sampler whose examples point into a dual point.
func NewSampler(m *matrix.Matrix, alpha matrix.PerRow) *Sampler {
	return &Sampler{matrix: m, alpha: alpha}
}

// Batches yields each row of an order once. A batch is overwritten by the next.
func (s *Sampler) Batches(o Order, random *rand.PCG) iter.Seq[[]Example] {
	return func(yield func([]Example) bool) {
		for number := range o.batches() {
			s.load(o, number, random)
			if s.matrix.Err() != nil || !yield(s.batch) {
				return
			}
		}
	}
}

func (o Order) runsPerBatch() int { return BatchSize / o.runLength }
func (o Order) batches() int      { return (len(o.runs) + o.runsPerBatch() - 1) / o.runsPerBatch() }

// load gathers one of an order's batches, and returns its runs.
func (s *Sampler) load(o Order, number int, random *rand.PCG) []run {
	runs := o.runs[number*o.runsPerBatch():]
	runs = runs[:min(len(runs), o.runsPerBatch())]
	s.slots = s.slots[:0]
	for _, r := range runs {
		for range r.to - r.from {
			s.slots = append(s.slots, uint16(len(s.slots)))
		}
	}
	if o.runLength > 1 {
		s.prefetch(o.lists, runs)
		sample.Shuffle(random, s.slots)
	}
	s.gather(o.lists, runs)
	return runs
}

func (s *Sampler) prefetch(lists matrix.RowLists, runs []run) {
	if lists != nil {
		for _, r := range runs {
			kernel.PrefetchSlice(lists[r.part][r.from:r.to])
		}
	}
	k := s.matrix.Scores
	for _, r := range runs {
		p := &s.matrix.Parts[r.part]
		from, to := r.span(lists)
		p.Prefetch(from, to)
		kernel.PrefetchSlice(s.alpha[r.part][from*k : to*k])

	}
}

func (s *Sampler) gather(lists matrix.RowLists, runs []run) {
	slots := s.slots
	batch := slices.Grow(s.batch[:0], len(slots))[:len(slots)]
	for _, r := range runs {
		p, alpha := &s.matrix.Parts[r.part], s.alpha[r.part]
		for place := r.from; place < r.to; place++ {
			e, i := &batch[slots[0]], int(place)
			slots = slots[1:]
			if lists != nil {
				e.Listed = &lists[r.part][place]
				i = int(*e.Listed)
			}
			e.fill(p, i)
			e.Alpha = &alpha[i*s.matrix.Scores]
		}
	}
	s.batch = batch
}

func (e *Example) fill(p *matrix.Part, i int) {
	e.X, e.Y, e.Share = p.Row(i), p.Y[i], p.Share(i)
	e.Norm = p.NormOf(i, e.X)
}
