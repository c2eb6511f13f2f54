package kernel

import "unsafe"

const hugePage = 2 << 20

type number interface {
	~uint32 | ~int32 | ~float32 | ~uint64 | ~int64 | ~float64
}

// Make returns n zeros, in huge pages if they fill some and the system has
// them. Solvers visit memory at random, where small pages would miss the TLB
// on nearly every access.
func Make[T number](n int) []T {
	size := int(unsafe.Sizeof(T(0)))
	if n*size < hugePage {
		return make([]T, n)
	}
	// Padding lets both ends lie in whole huge pages; what stays untouched costs no memory.
	s := make([]T, n+2*hugePage/size)
	skip := int(-uintptr(unsafe.Pointer(&s[0]))%hugePage) / size
	s = s[skip:]
	adviseHugePages(Bytes(s)[:(n*size+hugePage-1)&^(hugePage-1)])
	return s[:n:n]
}

// Bytes returns the memory of s, in the machine's byte order.
func Bytes[T number](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(T(0))))
}

// An Arena cuts many small slices from a few large ones, so that they too lie
// in huge pages. A slab is freed when the last slice cut from it is dropped.
// The zero value is ready to use, by one goroutine at a time.
type Arena[T number] struct {
	free  []T
	taken int
}

// Make returns n zeros.
func (a *Arena[T]) Make(n int) []T {
	const largestSlab = 4 << 20 // elements; the runtime may touch all of one to zero it
	if n > len(a.free) {
		a.free = Make[T](max(n, min(4*a.taken, largestSlab)))
	}
	a.taken += n
	s := a.free[:n:n]
	a.free = a.free[n:]
	return s
}
