package kernel

import (
	"os"
	"sync"
	"unsafe"
)

const hugePage = 2 << 20

// A Number is what arrays here hold.
type Number interface {
	~uint32 | ~int32 | ~float32 | ~uint64 | ~int64 | ~int | ~float64
}

// Make returns n zeros, in huge pages if they fill some and the system has
// them. Solvers visit memory at random, where small pages would miss the TLB
// on nearly every access.
func Make[T Number](n int) []T { return MakeAny[T](n) }

// MakeAny is Make for any type whose size is a power of two.
func MakeAny[T any](n int) []T {
	size := int(unsafe.Sizeof(*new(T)))
	if n*size < hugePage {
		return make([]T, n)
	}
	// Padding lets both ends lie in whole huge pages; what stays untouched costs no memory.
	s := make([]T, n+2*hugePage/size)
	skip := int(-uintptr(unsafe.Pointer(&s[0]))%hugePage) / size
	s = s[skip:]
	AdviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), (n*size+hugePage-1)&^(hugePage-1)), true)
	return s[:n:n]
}

// Bytes returns the memory of s, in the machine's byte order.
func Bytes[T Number](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(T(0))))
}

// View undoes Bytes. The memory must be aligned.
func View[T Number](memory []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/SizeOf[T]())
}

// SizeOf returns the bytes in one number.
func SizeOf[T Number]() int { return int(unsafe.Sizeof(T(0))) }

// From returns the n numbers of an array that start at first.
func From[T Number](first *T, n int) []T { return unsafe.Slice(first, n) }

// Address returns where some memory starts.
func Address(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }

// Pages extends some memory back to the start of its first page.
func Pages(memory []byte) []byte {
	before := int(Address(memory)) & (os.Getpagesize() - 1)
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(memory)), -before)), before+len(memory))
}

// An Arena cuts many small arrays from a few large slabs, so that they too lie in
// huge pages. A slab is freed when the last array cut from it is dropped.
// Any number of goroutines may use an arena at once.
type Arena struct {
	sync.Mutex
	free  []uint64
	taken int
}

// Carve returns n zeros from an arena or, if that is nil, on their own.
func Carve[T Number](a *Arena, n int) []T {
	if a == nil || n == 0 {
		return make([]T, n)
	}
	const largestSlab = 2 << 20 // words; the runtime may touch all of one to zero it
	words := (n*SizeOf[T]() + 7) / 8
	a.Lock()
	defer a.Unlock()
	if words > len(a.free) {
		a.free = Make[uint64](max(words, min(2*a.taken, largestSlab)))
	}
	array := View[T](Bytes(a.free[:words]))[:n:n]
	a.free, a.taken = a.free[words:], a.taken+words
	return array
}
