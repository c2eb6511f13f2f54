package spill

import (
	"os"
	"runtime"
	"sync"

	"github.com/edsrzf/mmap-go"

	"github.com/descent/descent/internal/kernel"
)

// A Space is a file of arrays. They are valid until it is freed, or is no longer
// reachable: the arrays themselves do not keep it. A nil Space is the heap.
type Space struct{ *area }

type area struct {
	store    *Store
	segments []mmap.MMap // guarded by the store

	sync.Mutex
	file   *os.File
	free   []byte
	offset int64 // of free, in the file
}

// NewSpace returns an empty space, which has no file until it needs one.
func (s *Store) NewSpace() *Space {
	space := &Space{&area{store: s}}
	runtime.AddCleanup(space, (*area).close, space.area)
	return space
}

// Free frees the disk now.
func (s *Space) Free() {
	if s != nil {
		s.close()
	}
}

func (a *area) close() {
	a.store.Lock()
	defer a.store.Unlock()
	for _, segment := range a.segments {
		_ = segment.Unmap() // nothing in it is needed
	}
	if a.file != nil {
		_ = a.file.Close()
	}
	a.segments, a.file = nil, nil
	delete(a.store.areas, a)
}

// Slack is what using any part of an array may map beyond it, since the system
// maps a page's neighbours with it.
const Slack = 2 * piece

// piece is the most to write at once, and so the largest unit of the page cache.
const piece = 64 << 10

// Make returns n zeros.
func Make[T kernel.Number](s *Space, n int) []T {
	if s != nil {
		if array := s.append(nil, n*kernel.SizeOf[T]()); array != nil {
			return kernel.View[T](array)
		}
	}
	return kernel.Make[T](n)
}

// Move returns an array in the space, with the same content as one on the heap.
func Move[T kernel.Number](s *Space, from []T) []T {
	if s != nil {
		if array := s.append(kernel.Bytes(from), len(from)*kernel.SizeOf[T]()); array != nil {
			return kernel.View[T](array)
		}
	}
	return from
}

var zeros [piece]byte

// append is write, but it leaves a failure for Store.Err and then returns nil.
func (a *area) append(content []byte, size int) []byte {
	if size == 0 || a.store.Err() != nil {
		return nil
	}
	array, err := a.write(content, size)
	if err != nil {
		a.store.fail(err)
		return nil
	}
	return array
}

func (s *Store) fail(err error) { s.failed.CompareAndSwap(nil, new(s.failure(err))) }

// write appends content, or else zeros. Writing, and not just mapping, finds a full
// disk at a point where that is an error and not a signal.
func (a *area) write(content []byte, size int) ([]byte, error) {
	array, offset, err := a.reserve(size)
	for at := 0; at < size && err == nil; at += piece {
		next := zeros[:min(piece, size-at)]
		if content != nil {
			next = content[at:][:len(next)]
		}
		_, err = writeAt(a.file, next, offset+int64(at))
	}
	return array, err
}

func (a *area) reserve(size int) (array []byte, offset int64, err error) {
	a.Lock()
	defer a.Unlock()
	if a.file == nil {
		if a.file, err = createNameless(a.store.folder); err != nil {
			return nil, 0, err
		}
	}
	padded := (size + 7) &^ 7
	if padded > len(a.free) {
		a.offset += int64(len(a.free))
		length := (max(padded, 16<<20, int(min(a.offset, 1<<30))) + piece - 1) &^ (piece - 1)
		segment, err := mmap.MapRegion(a.file, length, mmap.RDWR, 0, a.offset)
		a.free = segment
		if err != nil {
			return nil, 0, err
		}
		keepPagesSmall(segment)
		a.store.Lock()
		a.segments, a.store.areas[a] = append(a.segments, segment), true
		a.store.Unlock()
	}
	array, offset = a.free[:size:size], a.offset
	a.free, a.offset = a.free[padded:], a.offset+int64(padded)
	return array, offset, nil
}

// ReadAhead asks for an array to be fetched from the disk, without waiting for it.
func ReadAhead[T kernel.Number](array []T) {
	if len(array) > 0 {
		willNeed(kernel.Pages(kernel.Bytes(array)))
	}
}
