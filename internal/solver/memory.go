package solver

import (
	"iter"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
)

// This file keeps a task within its data's cap on memory. Vectors of weights are
// used at random, so they must be on the heap. Numbers for each row go there while
// there is room, and then on disk.

// A Budget says what else has a claim on the memory.
type Budget struct {
	// Reserved is in bytes, besides the data.
	Reserved int64
	// Sharers is the number of problems being solved at once; 0 means 1.
	Sharers int
	// Lasting says that the dual point will be kept, so it goes where the rows are.
	Lasting bool
}

// spare returns the bytes that a copy of the data may take on the heap.
func (p Problem) spare() int64 {
	return (p.Data.Home().Store.Room() - p.Budget.Reserved - p.Data.HeapBytes()) / int64(2*max(1, p.Budget.Sharers))
}

// mostRowsInAPart keeps a part's numbers for each row, of which many classes have
// many, to a small share of the pages that may be mapped.
func (p Problem) mostRowsInAPart() int {
	return int(max(8, p.Data.Home().Store.Allowance()/int64(8*8*arraysAtOnce*p.Scores)))
}

// arraysAtOnce is the most arrays of numbers for each row that one loop uses.
const arraysAtOnce = 5

// on returns the problem on a copy of its data, of which each sharer has its own.
func (p Problem) on(data *block.Set) Problem {
	p.Budget.Reserved += p.Data.HeapBytes() + int64(max(0, p.Budget.Sharers-1))*data.HeapBytes()
	p.Data = data
	return p
}

type memory struct {
	store *spill.Store
	space *spill.Space
	// taken is what others have, and room what is left of this task's share.
	taken, room int64
	perRowBytes int64 // on the heap
	// paged is set if the rows or their numbers may be on disk.
	paged                  bool
	fitsNewton, fitsFactor bool
}

// The numbers of vectors that methods keep, besides one for each thread.
const (
	ascentVectors = 2
	newtonVectors = 16
)

func (t *task) vectorBytes(vectors int) int64 {
	return 8 * int64(t.size()) * int64(vectors+min(t.threads, len(t.parts))-1)
}

func (t *task) shareMemory() {
	t.Budget.Sharers = max(1, t.Budget.Sharers)
	t.store, t.taken = t.Data.Home().Store, t.Budget.Reserved+t.Data.HeapBytes()
	t.room = (t.store.Room()-t.taken)/int64(t.Budget.Sharers) - t.vectorBytes(newtonVectors)
	t.fitsNewton = t.room >= 0

	// A factor is kept, and built beside each thread's part of the next.
	factor := 8 * int64(t.features+16) * int64(t.features+1) * int64(3*t.Scores+t.threads)
	if t.fitsFactor = factor <= t.room/2; t.canFactor() {
		t.room -= factor
	}
	t.room -= t.room / 8 // for a sample of rows
	t.paged = t.Data.Home().OnDisk() || t.room < int64(t.rows)*int64(40*t.Scores+96)
	if t.Budget.Lasting && t.Data.Home().OnDisk() {
		t.room = 0
	}
	if t.paged {
		t.space = t.store.NewSpace()
	}
}

// afford refuses a method whose vectors do not fit.
func (t *task) afford(vectors int) error {
	needed := t.taken + int64(t.Budget.Sharers)*t.vectorBytes(vectors)
	if data := 8 * int64(t.entries+3*t.rows); needed > t.store.Room() && t.Data.Home().OnDisk() && data < 3*needed {
		needed += data // with the larger cap it might be read onto the heap
	}
	return t.store.Afford("the weights", needed)
}

func (t *task) newWeights() []float64 {
	if !t.fitsNewton { // huge pages would round each vector up
		return make([]float64, t.size())
	}
	return kernel.Make[float64](t.size())
}

// perRow holds numbers for each row, block by block.
type perRow [][]float64

// newPerRow returns k zeros for each row.
func (t *task) newPerRow(k int) perRow { return makePerRow[float64](t, k) }

func makePerRow[T kernel.Number](t *task, k int) [][]T {
	space := t.space
	if bytes := int64(t.rows) * int64(k*kernel.SizeOf[T]()); bytes <= t.room {
		t.room, t.perRowBytes, space = t.room-bytes, t.perRowBytes+bytes, nil
	}
	flat, split := spill.Make[T](space, t.rows*k), make([][]T, len(t.parts))
	for at, p := range t.parts {
		n := p.Len() * k
		split[at], flat = flat[:n:n], flat[n:]
	}
	return split
}

// footprint bounds what going through a part maps.
func (t *task) footprint(p *part) int {
	return p.Footprint() + arraysAtOnce*(8*t.Scores*p.Len()) + spill.Slack
}

// touch reports that a part is about to be gone through.
func (t *task) touch(at int) {
	if t.paged {
		t.store.Touch(t.footprint(&t.parts[at]))
	}
}

// touchRow reports that a row is about to be used, far from the last.
func (t *task) touchRow(x kernel.Row) {
	if t.paged {
		t.store.Touch(8*x.Len() + 2*spill.Slack)
	}
}

// readAhead asks for a part, if there is such a one on disk, to be fetched.
func (t *task) readAhead(at int) {
	if at < len(t.parts) && t.Data.Home().OnDisk() {
		t.parts[at].ReadAhead()
	}
}

// all yields the parts in order, to be gone through on one thread.
func (t *task) all() iter.Seq2[int, *part] {
	return func(yield func(int, *part) bool) {
		for at := range t.parts {
			if t.touch(at); !yield(at, &t.parts[at]) {
				return
			}
		}
	}
}
