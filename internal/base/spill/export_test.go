package spill

import (
	"os"
	"sync/atomic"
	"syscall"
	"testing"
)

// FailWrite makes one write to the temporary folder store only half of its bytes, as on a disk that has just filled.
// Writes count from 1. It returns how many have been made.
func FailWrite(t *testing.T, failing int64) *atomic.Int64 {
	var writes atomic.Int64
	t.Cleanup(func() { writeAt = (*os.File).WriteAt })
	writeAt = func(file *os.File, p []byte, offset int64) (int, error) {
		if writes.Add(1) != failing {
			return file.WriteAt(p, offset)
		}
		n, _ := file.WriteAt(p[:len(p)/2], offset)
		return n, syscall.ENOSPC
	}
	return &writes
}
