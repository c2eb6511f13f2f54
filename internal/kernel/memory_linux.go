package kernel

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// AdviseHugePages says whether some memory should be in huge pages.
func AdviseHugePages(memory []byte, wanted bool) {
	advice := unix.MADV_NOHUGEPAGE
	if wanted {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(memory, advice) // only advice: a refusal changes no result
}

// Reserve returns n zeros that take no memory until they are used, and last as long as an owner. The heap would not
// do, since the runtime may touch all of an array to clear it.
func Reserve[T, Owner any](owner *Owner, n int) []T {
	size := n * int(unsafe.Sizeof(*new(T)))
	if size < 8*hugePage {
		return MakeAny[T](n)
	}
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return MakeAny[T](n)
	}
	AdviseHugePages(memory, true)
	runtime.AddCleanup(owner, func(memory []byte) { _ = unix.Munmap(memory) }, memory)
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), n)
}
