package solver

import (
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
)

// A sweep is one pass over the rows, a batch at a time. It computes their
// scores z = X·in, lets visit turn those into coefficients, and sums out = Xᵀ·z
// while the rows are still in the cache. Either product may be left out.
type sweep struct {
	only    rowLists // the rows of each part to visit; nil for all
	in, out []float64
	squared bool // sum out over the squares of X's entries
	visit   func(at int, p *part, rows []int32, z []float64)
}

// A sweeper is one thread's scratch space.
type sweeper struct {
	batch kernel.Batch
	z     []float64
	all   []int32 // 0, 1, 2, …
	sum   []float64
}

// rowOverhead is the fixed cost of visiting a row, in entries.
const rowOverhead = 8

// passCost returns the work of one pass over every row.
func (t *task) passCost() float64 { return float64(t.entries + rowOverhead*t.rows) }

// costOf returns the work of visiting some rows of a part.
func (p *part) costOf(rows int) float64 {
	return float64(rows) * (float64(p.Entries())/float64(p.Len()) + rowOverhead)
}

func (t *task) sweep(s sweep) {
	cost := t.passCost()
	if s.only != nil {
		cost = 0
		for at := range t.parts {
			cost += t.parts[at].costOf(len(s.only[at]))
		}
	}
	*t.work += cost

	// A thread must have enough to do to repay waking it and adding up its sum.
	overhead := 1 << 15
	if s.out != nil {
		overhead += 2 * t.features
	}
	lanes := max(1, min(t.threads, len(t.parts), int(cost)*t.Scores/overhead))
	for len(t.sweepers) < lanes {
		t.sweepers = append(t.sweepers, &sweeper{})
	}
	parallel.Each(lanes, func(lane int) {
		w, out := t.sweepers[lane], s.out
		if out != nil && lane > 0 {
			if w.sum == nil {
				w.sum = t.newWeights()
			}
			out = w.sum
		}
		clear(out)
		// Each lane takes fixed parts, so that sums round alike in every run.
		for at := lane; at < len(t.parts) && t.ctx.Err() == nil; at += lanes {
			t.touch(at)
			t.readAhead(at + 32)
			w.sweepPart(t, &s, at, out)
		}
	})
	if s.out != nil && lanes > 1 {
		parallel.Ranges(t.threads, len(s.out), 1<<16, func(from, to int) {
			for _, w := range t.sweepers[1:lanes] {
				floats.Add(s.out[from:to], w.sum[from:to])
			}
		})
	}
}

func (w *sweeper) sweepPart(t *task, s *sweep, at int, out []float64) {
	p := &t.parts[at]
	if w.z == nil {
		w.z = make([]float64, kernel.BatchRows*t.Scores)
	}
	for i := len(w.all); i < p.Len(); i++ {
		w.all = append(w.all, int32(i))
	}
	remaining := w.all[:p.Len()]
	if s.only != nil {
		remaining = s.only[at]
	}
	for len(remaining) > 0 {
		rows := remaining[:min(kernel.BatchRows, len(remaining))]
		remaining = remaining[len(rows):]
		p.Gather(&w.batch, rows)
		z := w.z[:len(rows)*t.Scores]
		if s.in != nil {
			w.batch.Scores(z, s.in, t.Scores)
		}
		s.visit(at, p, rows, z)
		if s.squared {
			w.batch.AddSquaresTransposed(out, z, t.Scores)
		} else if out != nil {
			w.batch.AddTransposed(out, z, t.Scores)
		}
	}
}

// weigh multiplies the numbers of some rows by their shares, and by a factor.
func (t *task) weigh(p *part, rows []int32, z []float64, factor float64) {
	for k, i := range rows {
		c := factor * t.share(p, int(i))
		for s := k * t.Scores; s < (k+1)*t.Scores; s++ {
			z[s] *= c
		}
	}
}

// score sets scores to X·w for every row.
func (t *task) score(scores perRow, w []float64) {
	t.sweep(sweep{in: w, visit: func(at int, _ *part, rows []int32, z []float64) {
		copy(scores[at][int(rows[0])*t.Scores:], z)
	}})
}
