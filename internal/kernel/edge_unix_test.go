//go:build unix

package kernel

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// atPageEdge returns n zeros followed by a page that cannot be touched.
func atPageEdge[T Number](t *testing.T, n int) []T {
	page, bytes := os.Getpagesize(), n*int(unsafe.Sizeof(T(0)))
	edge := (bytes/page + 1) * page
	memory, err := unix.Mmap(-1, 0, edge+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[edge:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[edge-bytes])), n)
}
