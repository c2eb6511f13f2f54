package bridge

import (
	"golang.org/x/sys/unix"

	"github.com/descent/descent/internal/kernel"
)

// discard frees a stretch of the request's file, so that the matrix and its packed copy are never both whole.
func discard(memory []byte) {
	page := unix.Getpagesize()
	memory = memory[min(len(memory), -int(kernel.Address(memory))&(page-1)):] // pages that it shares with its neighbours stay
	_ = unix.Madvise(memory[:len(memory)/page*page], unix.MADV_REMOVE)        // if it fails, the memory is only freed later
}
