package kernel

import (
	"math"
	"unsafe"
)

// The routines here are for mini-batches of sparse float32 rows. Their weights may be
// float32s too, of which twice as many fit in a cache.

// Segment returns the entries in [from, to) of a sparse float32 row.
func (r Row) Segment(from, to int) Row {
	if from == to {
		from, to = 0, 0 // its start may lie past the arrays
	}
	r.index = (*uint32)(unsafe.Add(unsafe.Pointer(r.index), 4*from))
	if r.value != nil {
		r.value = (*float32)(unsafe.Add(unsafe.Pointer(r.value), 4*from))
	}
	r.n = uint32(to - from)
	return r
}

// Features returns those of a sparse row's entries. The caller must not change them.
func (r Row) Features() []uint32 { return r.indices() }

// A Lookahead says how many rows before their turn their entries are fetched, and their
// weights, unless that is 0. The weights can be asked for only once the entries have come.
type Lookahead struct{ Entries, Weights int }

// LongestLookahead is in rows.
const LongestLookahead = 32

// LookaheadFor returns what suits rows of a typical length among a given number of features.
func LookaheadFor(length, features int) Lookahead {
	const entriesInFlight = 1024 // take about as long as memory does to answer
	ahead := Lookahead{Entries: min(LongestLookahead, 1+entriesInFlight/max(1, length))}
	if features > cachedWeights && length <= longestWaiting/2 {
		ahead.Weights = ahead.Entries / 4
	}
	return ahead
}

// Weights are those of the features alone, in either precision.
type Weights interface {
	// Dots sets z to the products of w with the first len(z) rows. Meanwhile it fetches for
	// the rows that follow, which must be there.
	Dots(z []float64, rows []Row, ahead Lookahead)
	// Axpys adds Xᵀ·z to w.
	Axpys(z []float64, rows []Row)
	// Load sets the weights in [from, to) to those of a vector, and Store does the reverse.
	Load(vector []float64, from, to int)
	Store(vector []float64, from, to int)
}

// Doubles are float64 Weights.
type Doubles []float64

// Dots implements Weights.
func (w Doubles) Dots(z []float64, rows []Row, ahead Lookahead) {
	for k := range z {
		Prefetch(rows[k+ahead.Entries])
		if ahead.Weights > 0 {
			PrefetchWeights(rows[k+ahead.Weights], w)
		}
		z[k] = dot(rows[k], w, rows[k+ahead.Entries])
	}
}

// Axpys implements Weights.
func (w Doubles) Axpys(z []float64, rows []Row) {
	for k, x := range rows {
		if z[k] != 0 {
			axpy(z[k], x, w)
		}
	}
}

// Load implements Weights.
func (w Doubles) Load(vector []float64, from, to int) { copy(w[from:to], vector[from:to]) }

// Store implements Weights.
func (w Doubles) Store(vector []float64, from, to int) { copy(vector[from:to], w[from:to]) }

// AxpysAhead is Axpys for rows that are not yet in the cache.
func (w Doubles) AxpysAhead(z []float64, rows []Row) {
	const ahead = 3
	for k, x := range rows {
		later := rows[min(k+ahead, len(rows)-1)]
		PrefetchSlice(later.indices())
		if later.value != nil {
			PrefetchSlice(later.values())
		}
		axpy(z[k], x, w)
	}
}

// Singles are float32 Weights. Their arithmetic is in float32 too.
type Singles []float32

// leastFactor is the smallest that Singles do not take for 0. Smaller ones would make
// subnormal numbers, which some processors are very slow at.
const leastFactor = 1e-30

// Dots implements Weights.
func (w Singles) Dots(z []float64, rows []Row, ahead Lookahead) {
	dotsSingle(z, rows[:len(z)+ahead.Entries], w, ahead)
}

// Axpys implements Weights.
func (w Singles) Axpys(z []float64, rows []Row) { axpysSingle(z[:len(rows)], rows, w) }

// Load implements Weights.
func (w Singles) Load(vector []float64, from, to int) { Narrow(w[from:to], vector[from:to]) }

// Store implements Weights.
func (w Singles) Store(vector []float64, from, to int) {
	widen(vector[from:to], 1, DenseRow(w[from:to]))
}

func dotsSingleGo(z []float64, rows []Row, w []float32) {
	for k, x := range rows[:len(z)] {
		var sum float32
		if x.value == nil {
			for _, j := range x.indices() {
				sum += w[j]
			}
		} else {
			values := x.values()
			for entry, j := range x.indices() {
				sum += values[entry] * w[j]
			}
		}
		z[k] = float64(sum)
	}
}

func axpysSingleGo(z []float64, rows []Row, w []float32) {
	for k, x := range rows {
		switch factor := float32(z[k]); {
		case math.Abs(z[k]) < leastFactor:
		case x.value == nil:
			for _, j := range x.indices() {
				w[j] += factor
			}
		default:
			values := x.values()
			for entry, j := range x.indices() {
				w[j] += factor * values[entry]
			}
		}
	}
}
