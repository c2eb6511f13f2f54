package spill

import (
	"slices"
	"sync/atomic"

	"github.com/descent/descent/internal/kernel"
)

// A ColdStore keeps arrays that are unlikely to be used. Beyond the first few they go
// on disk, where they take no memory until they are. A nil ColdStore is the heap.
type ColdStore struct {
	space *Space
	bytes atomic.Int64
}

// NewColdStore returns an empty cold store.
func (s *Store) NewColdStore() *ColdStore {
	if s == nil {
		return nil
	}
	return &ColdStore{space: s.NewSpace()}
}

// Free frees the disk now.
func (a *ColdStore) Free() {
	if a != nil {
		a.space.Free()
	}
}

// coldOnHeap is the most that is not worth a file.
const coldOnHeap = 16 << 20

// Keep returns a copy of an array. Any number of goroutines may call it at once.
func Keep[T kernel.Number](a *ColdStore, array []T) []T {
	if a == nil {
		return slices.Clone(array)
	}
	content, store := kernel.Bytes(array), a.space.store
	total := a.bytes.Add(int64(len(content)))
	if total <= min(coldOnHeap, store.Room()/32) {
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
