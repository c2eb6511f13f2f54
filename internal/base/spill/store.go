// Package spill keeps a process within a cap on its memory, by keeping on disk
// what does not fit. Its files are private to the user and have no names, so they
// vanish however the process ends.
//
// Arrays on disk are mapped, so code uses them like any others. It must only report
// how many bytes it is about to use (Touch), so that the store can release mapped pages
// before too many are resident. That is always safe: a page is read again when next used.
package spill

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
)

// A Store shares out a cap among the program itself, the heap and mapped pages.
// A nil one has no cap.
type Store struct {
	folder string
	limit  int64

	reserved reservations
	replayed atomic.Int64 // bytes that replays keep on the heap

	touched atomic.Int64
	failed  atomic.Pointer[error]

	sync.Mutex
	areas map[*area]bool
}

// program is the memory of the executable's own pages, and of the runtime.
const program = 24 << 20

// NewStore returns a store with a folder and a cap in bytes. Either may be zero,
// for the default.
func NewStore(folder string, limit int64) *Store {
	if limit == 0 {
		limit = defaultLimit()
	}
	return &Store{folder: cmp.Or(folder, defaultFolder()), limit: limit, areas: map[*area]bool{}}
}

// defaultLimit is two thirds of what the machine or its container has, rounded so
// that it stays the same from one boot to the next.
var defaultLimit = sync.OnceValue(func() int64 {
	have := uint64(1 << 50)
	for _, ask := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if size, err := ask(); err == nil {
			have = min(have, size)
		}
	}
	return int64(have/3*2) &^ (16<<20 - 1)
})

func allowance(limit int64) int64 { return min(limit/5, 1<<30) }
func heap(limit int64) int64      { return limit - program - allowance(limit) }

// Heap returns the bytes that the heap may have, garbage included.
func (s *Store) Heap() int64 {
	if s == nil {
		return math.MaxInt64 / 4
	}
	return heap(s.limit)
}

// Room returns how many bytes of large arrays may be live on the heap. It excludes slack
// for the garbage collector, an allowance for small objects, and what is reserved.
func (s *Store) Room() int64 {
	if s == nil {
		return room(s.Heap())
	}
	return room(s.Heap()) - s.reserved.total.Load()
}

func room(heap int64) int64 { return heap - heap/8 - 3<<20 }

// Allowance returns the bytes of mapped pages that may be resident.
func (s *Store) Allowance() int64 {
	if s == nil {
		return allowance(math.MaxInt64)
	}
	return allowance(s.limit)
}

// Afford returns an error, with the cap that would do, unless there is room for a given number of bytes of something.
func (s *Store) Afford(what string, bytes int64) error {
	if bytes <= s.Room() {
		return nil
	}
	needed := s.capFor(bytes + s.reserved.total.Load())
	return &CapError{option.Errorf("%s cannot fit in %dMiB of memory.\nGive at least %s, or use fewer features (%s) or %s",
		what, s.limit>>20, option.Set("Memory", Mebibytes(needed)), option.Name("HashBits"), option.Name("Threads")), what, s.limit}
}

// Mebibytes is an amount of memory, as messages show it.
type Mebibytes int64

func (m Mebibytes) String() string { return fmt.Sprintf("%dMiB", int64(m)) }

// AffordNames is Afford for a table of names that has yet to stop growing.
func (s *Store) AffordNames(bytes int64) error {
	if 2*bytes <= s.Room() { // it doubles as it grows
		return nil
	}
	return option.Errorf("the distinct names and words have outgrown %dMiB of memory.\nHow much they need is not known until all are read; give a larger %s, or few %s",
		s.limit>>20, option.Name("Memory"), option.Name("HashBits"))
}

// Touch reports that up to a given number of mapped bytes are about to be used.
func (s *Store) Touch(bytes int) {
	if s != nil && s.touched.Add(int64(bytes)) > s.Allowance()/2 {
		s.Release()
		s.touched.Add(int64(bytes))
	}
}

// Release gives back every mapped page.
func (s *Store) Release() {
	s.Lock()
	defer s.Unlock()
	s.touched.Store(0)
	for a := range s.areas {
		for _, segment := range a.segments {
			release(segment)
		}
	}
}

// Err returns the first failure to put an array on disk. That array is on the heap
// instead, so work can go on until it is convenient to ask.
func (s *Store) Err() error {
	if s == nil || s.failed.Load() == nil {
		return nil
	}
	return *s.failed.Load()
}

// writeAt makes every write to the temporary folder. Tests replace it with one that fails.
var writeAt = (*os.File).WriteAt

// failure words an error of the disk. It never wraps io.EOF, which a reader would take for the end of the data.
func (s *Store) failure(err error) error {
	if errors.Is(err, io.EOF) {
		err = errors.New("a file there was cut short")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return option.Errorf("cannot keep data in the temporary folder %s: %w.\nName another folder with %s", text.Plain(s.folder), err, option.Name("TempDir"))
}

// AdviseDefault takes an error from reading the rows of a job that will need far more than that did. If the cap is to blame, it
// advises the default in place of one that would only be refused later.
func AdviseDefault(err error) error {
	refusal, capped := errors.AsType[*CapError](err)
	if !capped || refusal.limit >= defaultLimit() {
		return err
	}
	return option.Errorf("%s cannot fit in %dMiB of memory, and a search needs far more, which is known only once its rows are read.\n"+
		"Give at least %s, the default here, to be safe. From %s on, a refusal has the exact figure",
		refusal.what, refusal.limit>>20, option.Set("Memory", Mebibytes(defaultLimit())), Mebibytes(ampleForReading))
}

// ampleForReading has room for the widest window that xz uses by default.
const ampleForReading = 192 << 20
