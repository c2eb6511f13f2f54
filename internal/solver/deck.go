package solver

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/sample"
)

// A RowRef names a row.
type RowRef struct{ Part, Row int32 }

func (t *task) allRows() []RowRef {
	refs := make([]RowRef, 0, t.rows)
	for at, p := range t.parts {
		for i := range p.Len() {
			refs = append(refs, RowRef{int32(at), int32(i)})
		}
	}
	return refs
}

// A card is a row with all that a step needs, in one cache line.
type card struct {
	x              kernel.Row
	y, share, norm float64
	alpha          *float64 // the first of the row's K
	ref            *RowRef
}

// A deck deals rows in random order, a hand at a time.
//
// Fetching each row's label, dual value and bounds from its own place in memory
// would cost more than its step. So a large deck is cut into short runs of
// neighbours, which share cache lines; a hand is dozens of random runs, and is
// then shuffled row by row.
type deck struct {
	*task
	runs  []int // where each starts
	slots []uint16
	hand  []card
}

const (
	handSize   = 1024
	longestRun = 32
	fewestRuns = 2048
)

// A cut is some rows, in the data's order, as runs of one length.
type cut struct {
	rows   []RowRef
	firsts []int
	length int
}

// shuffleRuns cuts rows into runs, and puts those in random order. It reuses spare.
func shuffleRuns(rows []RowRef, random *rand.PCG, spare []int) cut {
	c := cut{rows, spare[:0], max(1, min(longestRun, len(rows)/fewestRuns))}
	for first := 0; first < len(rows); first += c.length {
		c.firsts = append(c.firsts, first)
	}
	sample.Shuffle(random, c.firsts)
	return c
}

// share returns the k-th of n nearly equal shares.
func (c cut) share(k, n int) cut {
	c.firsts = c.firsts[k*len(c.firsts)/n : (k+1)*len(c.firsts)/n]
	return c
}

// deal goes once through the given rows, which are in the data's order.
func (d *deck) deal(rows []RowRef, alpha perRow, random *rand.PCG) iter.Seq[[]card] {
	c := shuffleRuns(rows, random, d.runs)
	d.runs = c.firsts
	return d.dealRuns(c, alpha, random)
}

func (d *deck) dealRuns(c cut, alpha perRow, random *rand.PCG) iter.Seq[[]card] {
	rows, length := c.rows, c.length
	return func(yield func([]card) bool) {
		for runs := range slices.Chunk(c.firsts, handSize/length) {
			d.slots = d.slots[:0]
			for _, first := range runs {
				for range min(length, len(rows)-first) {
					d.slots = append(d.slots, uint16(len(d.slots)))
				}
			}
			if length > 1 {
				d.prefetch(rows, alpha, runs, length)
				sample.Shuffle(random, d.slots)
			}
			d.gather(rows, alpha, runs, length)
			if d.ctx.Err() != nil || !yield(d.hand) {
				return
			}
		}
	}
}

func (d *deck) prefetch(rows []RowRef, alpha perRow, runs []int, length int) {
	for _, first := range runs {
		kernel.PrefetchSlice(rows[first:min(first+length, len(rows))])
	}
	for _, first := range runs {
		at, from := rows[first].Part, int(rows[first].Row)
		p := &d.parts[at]
		to := min(from+length, len(p.y))
		p.PrefetchBounds(from, to)
		kernel.PrefetchSlice(p.y[from:to])
		kernel.PrefetchSlice(alpha[at][from*d.Scores : to*d.Scores])
		if p.norms != nil {
			kernel.PrefetchSlice(p.norms[from:to])
		}
	}
}

func (d *deck) gather(rows []RowRef, alpha perRow, runs []int, length int) {
	slots := d.slots
	hand := slices.Grow(d.hand[:0], len(slots))[:len(slots)]
	for _, first := range runs {
		for position := first; position < min(first+length, len(rows)); position++ {
			c, ref := &hand[slots[0]], &rows[position]
			slots = slots[1:]
			p, i := &d.parts[ref.Part], int(ref.Row)
			c.x, c.y, c.share = p.Row(i), p.y[i], d.share(p, i)
			c.norm, c.alpha, c.ref = p.norm(i, c.x), &alpha[ref.Part][i*d.Scores], ref
		}
	}
	d.hand = hand
}

// dotAhead returns x·w for card k, and starts fetching what the next cards will
// need: first a row's entries and, once those have come, the weights they name.
func dotAhead(hand []card, k int, w []float64) float64 {
	last := len(hand) - 1
	kernel.Prefetch(hand[min(k+8, last)].x)
	kernel.PrefetchWeights(hand[min(k+3, last)].x, w)
	return kernel.DotAhead(hand[k].x, w, hand[min(k+2, last)].x)
}
