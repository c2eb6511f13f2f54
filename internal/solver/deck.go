package solver

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
)

// rowLists names some rows of each part, in order. Nil stands for all of them.
type rowLists [][]int32

func (l rowLists) count() (n int) {
	for _, rows := range l {
		n += len(rows)
	}
	return n
}

// A card is a row with all that a step needs, in one cache line.
type card struct {
	x              kernel.Row
	y, share, norm float64
	alpha          *float64 // the first of the row's K
	listed         *int32   // its place in a list, if it came from one
}

// windows yields each part once, in groups whose rows are to be mixed. In memory
// there is one group. On disk each fits in memory, and has a random part from
// every stretch of the file, so that even a sorted file gives mixed groups.
func (t *task) windows(random *rand.PCG) iter.Seq[[]int] {
	groups, parts, footprint := 1, make([]int, len(t.parts)), 0
	for at := range parts {
		parts[at], footprint = at, footprint+t.footprint(&t.parts[at])
	}
	if t.paged {
		fits := t.store.Allowance()
		if t.Budget.Sharers > 1 { // the others' passes may be using half
			fits /= int64(2 * t.Budget.Sharers)
		}
		groups = min(len(parts), 1+int(int64(footprint)/fits))
	}
	return func(yield func([]int) bool) {
		if !t.paged {
			yield(parts)
			return
		}
		windows := make([][]int, groups)
		for stretch := range slices.Chunk(parts, groups) {
			sample.Shuffle(random, stretch)
			for k, at := range stretch {
				windows[k] = append(windows[k], at)
			}
		}
		sample.Shuffle(random, windows)
		defer t.store.Release()
		for k, window := range windows {
			for _, at := range windows[min(k+1, groups-1)] {
				t.readAhead(at)
			}
			if t.store.Release(); !yield(window) {
				return
			}
		}
	}
}

// A deck deals rows in random order, a hand at a time.
//
// Fetching each row's label, dual value and bounds from its own place in memory
// would cost more than its step. So a large deck is cut into short runs of
// neighbours, which share cache lines; a hand is dozens of random runs, and is
// then shuffled row by row.
type deck struct {
	*task
	slots []uint16
	hand  []card
}

const (
	handSize   = 1024
	longestRun = 32
	fewestRuns = 2048
)

// A cut is some rows, as runs of up to one length.
type cut struct {
	lists  rowLists
	runs   []stretch
	length int
}

// A stretch is some consecutive places in a part's list.
type stretch struct{ part, from, to int32 }

// shuffleRuns cuts the listed rows of some parts into runs, and puts those in
// random order. It reuses spare.
func (t *task) shuffleRuns(parts []int, lists rowLists, random *rand.PCG, spare []stretch) cut {
	size := func(at int) int {
		if lists == nil {
			return t.parts[at].Len()
		}
		return len(lists[at])
	}
	rows := 0
	for _, at := range parts {
		rows += size(at)
	}
	c := cut{lists, spare[:0], max(1, min(longestRun, rows/fewestRuns))}
	for _, at := range parts {
		for from, n := 0, size(at); from < n; from += c.length {
			c.runs = append(c.runs, stretch{int32(at), int32(from), int32(min(from+c.length, n))})
		}
	}
	sample.Shuffle(random, c.runs)
	return c
}

// share returns the k-th of n nearly equal shares.
func (c cut) share(k, n int) cut {
	c.runs = c.runs[k*len(c.runs)/n : (k+1)*len(c.runs)/n]
	return c
}

// deal goes once through a cut.
func (d *deck) deal(c cut, alpha perRow, random *rand.PCG) iter.Seq[[]card] {
	return func(yield func([]card) bool) {
		for runs := range slices.Chunk(c.runs, handSize/c.length) {
			d.slots = d.slots[:0]
			for _, run := range runs {
				for range run.to - run.from {
					d.slots = append(d.slots, uint16(len(d.slots)))
				}
			}
			if c.length > 1 {
				d.prefetch(c.lists, alpha, runs)
				sample.Shuffle(random, d.slots)
			}
			d.gather(c.lists, alpha, runs)
			if d.ctx.Err() != nil || !yield(d.hand) {
				return
			}
		}
	}
}

func (d *deck) prefetch(lists rowLists, alpha perRow, runs []stretch) {
	for k := 0; lists != nil && k < len(runs); k++ {
		kernel.PrefetchSlice(lists[runs[k].part][runs[k].from:runs[k].to])
	}
	for _, run := range runs {
		p, from := &d.parts[run.part], int(run.from)
		if lists != nil {
			from = int(lists[run.part][from])
		}
		to := from + int(run.to-run.from)
		p.PrefetchBounds(from, to)
		kernel.PrefetchSlice(p.y[from:to])
		kernel.PrefetchSlice(alpha[run.part][from*d.Scores : to*d.Scores])
		if p.norms != nil {
			kernel.PrefetchSlice(p.norms[from:to])
		}
	}
}

func (d *deck) gather(lists rowLists, alpha perRow, runs []stretch) {
	slots := d.slots
	hand := slices.Grow(d.hand[:0], len(slots))[:len(slots)]
	for _, run := range runs {
		p, alpha := &d.parts[run.part], alpha[run.part]
		for position := run.from; position < run.to; position++ {
			c, i := &hand[slots[0]], int(position)
			if slots = slots[1:]; lists != nil {
				c.listed = &lists[run.part][position]
				i = int(*c.listed)
			}
			c.x, c.y, c.share = p.Row(i), p.y[i], d.share(p, i)
			c.norm, c.alpha = p.norm(i, c.x), &alpha[i*d.Scores]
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
