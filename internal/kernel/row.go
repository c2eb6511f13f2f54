// Package kernel holds the vector routines that training spends its time in.
// Each has a plain Go version and, on amd64, an AVX2 twin chosen at run time. On arm64
// the dense ones have NEON twins. The build tag purego leaves the assembly out. All of
// the module's unsafe code lives here.
//
// Rows are float32, unless a fit needs more digits. Everything computed from them
// is float64.
package kernel

import "unsafe"

//go:generate go run -C asm . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg kernel

// A Row is a view of one example's features. Its zero value is an empty row.
//
// The routines do not check a row against the weights: the caller guarantees
// that every feature of the row has one.
type Row struct {
	index *uint32  // nil in a dense row
	value *float32 // nil if every value is 1
	n     uint32
	// double says that value points to float64s. Only plain Go handles such rows.
	double bool
} // the assembly knows this layout

// DenseRow returns the row whose feature j has value[j].
func DenseRow(value []float32) Row {
	return Row{value: unsafe.SliceData(value), n: uint32(len(value))}
}

// SparseRow returns the row whose feature index[k] has value[k]. The indices
// are distinct, in any order.
func SparseRow(index []uint32, value []float32) Row {
	return Row{index: unsafe.SliceData(index), value: unsafe.SliceData(value[:len(index)]), n: uint32(len(index))}
}

// OnesRow returns the row in which the distinct features in index have value 1.
func OnesRow(index []uint32) Row {
	return Row{index: unsafe.SliceData(index), n: uint32(len(index))}
}

// DoubleRow is SparseRow in double precision, or DenseRow if index is nil.
func DoubleRow(index []uint32, value []float64) Row {
	first := (*float32)(unsafe.Pointer(unsafe.SliceData(value)))
	return Row{index: unsafe.SliceData(index), value: first, n: uint32(len(value)), double: true}
}

// Len returns the number of entries that the row stores.
func (r Row) Len() int { return int(r.n) }

// IsDense reports whether the row stores its zeros.
func (r Row) IsDense() bool { return r.index == nil }

// head returns the row's first n entries.
func (r Row) head(n int) Row {
	r.n = uint32(n)
	return r
}

// Entry returns the feature and the value of the k-th stored entry. A dense
// row stores its zeros too.
func (r Row) Entry(k int) (feature int, value float64) {
	feature, value = k, 1
	if r.index != nil {
		feature = int(r.indices()[k])
	}
	if r.double {
		value = r.doubles()[k]
	} else if r.value != nil {
		value = float64(r.values()[k])
	}
	return feature, value
}

func (r Row) indices() []uint32  { return unsafe.Slice(r.index, r.n) }
func (r Row) values() []float32  { return unsafe.Slice(r.value, r.n) }
func (r Row) doubles() []float64 { return unsafe.Slice((*float64)(unsafe.Pointer(r.value)), r.n) }

// Dot returns x·w.
func Dot(x Row, w []float64) float64 { return dot(x, w, x) }

// DotAhead returns x·w, and meanwhile fetches into the cache as much of next
// as x is long. Spreading the requests over the loop hides a long row's
// memory latency without flooding the processor's miss queue.
func DotAhead(x Row, w []float64, next Row) float64 { return dot(x, w, next) }

// Axpy adds a·x to w.
func Axpy(a float64, x Row, w []float64) { axpy(a, x, w) }

// SquaredNorm returns x·x.
func SquaredNorm(x Row) float64 {
	if x.value == nil {
		return float64(x.Len())
	}
	return squaredNorm(x)
}

// Expand sets dst to a·x, zeros included.
func Expand(dst []float64, a float64, x Row) {
	if x.index != nil {
		clear(dst)
		axpy(a, x, dst)
		return
	}
	clear(dst[x.Len():])
	widen(dst, a, x)
}

// Prefetch asks for the start of x to be brought into the cache: all of a
// short row, and enough of a long one to set the hardware prefetcher going.
func Prefetch(x Row) {
	const most = 64 // entries
	bytes := 4 * min(x.Len(), most)
	if x.index != nil {
		prefetch((*byte)(unsafe.Pointer(x.index)), bytes)
	}
	if x.value != nil {
		prefetch((*byte)(unsafe.Pointer(x.value)), bytes)
	}
}

// PrefetchWeights asks for the weights of a short sparse row to be brought into
// the cache. A long row overlaps its own misses.
func PrefetchWeights(x Row, w []float64) {
	if x.waitsForWeights(w) {
		prefetchWeights(x, w)
	}
}

// A row of up to longestWaiting entries waits for its weights, unless there are only cachedWeights.
const longestWaiting, cachedWeights = 128, 1 << 16

func (r Row) waitsForWeights(w []float64) bool {
	return len(w) > cachedWeights && r.index != nil && r.Len() <= longestWaiting
}

// PrefetchSlice asks for all of s to be brought into the cache.
func PrefetchSlice[T any](s []T) {
	if len(s) > 0 {
		prefetch((*byte)(unsafe.Pointer(&s[0])), len(s)*int(unsafe.Sizeof(s[0])))
	}
}
