//go:build !purego

package kernel

import "unsafe"

func prefetchWeights(x Row, w []float64)               { prefetchElements(x.indices(), w) }
func prefetchWords(index, table []uint32)              { prefetchElements(index, table) }
func prefetchAdaptive(features []uint32, w []Adaptive) { prefetchElements(features, w) }

// prefetchElements asks for table[j], for each j in index.
func prefetchElements[T any](index []uint32, table []T) {
	prefetchIndexed(index, unsafe.Pointer(unsafe.SliceData(table)), unsafe.Sizeof(table[0]))
}

//go:noescape
func prefetch(p *byte, n int)

//go:noescape
func prefetchIndexed(index []uint32, table unsafe.Pointer, elementSize uintptr)
