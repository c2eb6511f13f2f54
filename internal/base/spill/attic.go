package spill

import (
	"slices"
	"sync/atomic"

	"github.com/descent/descent/internal/kernel"
)

// An Attic keeps arrays that are unlikely to be used. Beyond the first few they go
// on disk, where they take no memory until they are. A nil Attic is the heap.
type Attic struct {
	space *Space
	bytes atomic.Int64
}

// NewAttic returns an empty attic.
func (s *Store) NewAttic() *Attic {
	if s == nil {
		return nil
	}
	return &Attic{space: s.NewSpace()}
}

// Free frees the disk now.
func (a *Attic) Free() {
	if a != nil {
		a.space.Free()
	}
}

// atticOnHeap is the most that is not worth a file.
const atticOnHeap = 16 << 20

// Keep returns a copy of an array. Any number of goroutines may call it at once.
func Keep[T kernel.Number](a *Attic, array []T) []T {
	if a == nil {
		return slices.Clone(array)
	}
	content, store := kernel.Bytes(array), a.space.store
	total := a.bytes.Add(int64(len(content)))
	if total <= min(atticOnHeap, store.Room()/32) {
		return slices.Clone(array)
	}
	kept, err := a.space.write(content, len(content))
	if err == nil {
		return kernel.View[T](kept)
	}
	// Data that fits in memory must not need a disk, which many containers lack.
	if total > store.Room()/4 {
		store.fail(err)
	}
	return slices.Clone(array)
}
