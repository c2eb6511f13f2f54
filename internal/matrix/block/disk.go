package block

import (
	"iter"
	"runtime"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/base/spill"
)

// A Home is where blocks are kept: on the heap, or on disk. The zero value is the
// heap, with no cap on it.
type Home struct {
	Store *spill.Store
	// Rows and entries are kept apart, so that a pass over labels is a short one.
	rows, entries *spill.Space
}

// DiskHome returns a new home on disk.
func DiskHome(store *spill.Store) Home { return Home{store, store.NewSpace(), store.NewSpace()} }

// OnDisk reports whether the blocks are.
func (h Home) OnDisk() bool { return h.rows != nil }

// fresh returns an empty home of the same kind.
func (h Home) fresh() Home {
	if h.OnDisk() {
		return DiskHome(h.Store)
	}
	return h
}

// Adopt moves here a block that a Builder has packed.
func (h Home) Adopt(b *Block) {
	if !h.OnDisk() {
		return
	}
	bounds := spill.Move(h.rows, b.start[:b.Len()+1])
	b.start, b.end = bounds[:b.Len()], bounds[1:]
	b.Label, b.Weight, b.line = spill.Move(h.rows, b.Label), spill.Move(h.rows, b.Weight), spill.Move(h.rows, b.line)
	b.Offset, b.Group = spill.Move(h.rows, b.Offset), spill.Move(h.rows, b.Group)
	b.Frequency, b.spelling = spill.Move(h.rows, b.Frequency), spill.Move(h.rows, b.spelling)
	b.index, b.value = spill.Move(h.entries, b.index), spill.Move(h.entries, b.value)
}

// Touch reports that a block is about to be gone through.
func (h Home) Touch(b *Block) {
	if h.OnDisk() {
		h.Store.Touch(b.Footprint())
	}
}

// Bytes returns the size of the block's arrays.
func (b *Block) Bytes() int {
	bytes := 8*(len(b.Label)+len(b.Weight)+len(b.Frequency)+len(b.Offset)+len(b.Group)) + 4*(len(b.start)+len(b.line)+len(b.spelling)+len(b.index)+len(b.value))
	if b.double {
		bytes += 8 * len(b.exact)
	}
	return bytes
}

// Footprint bounds the memory that going through a block on disk maps.
func (b *Block) Footprint() int { return b.Bytes() + 2*spill.Slack }

// ReadAhead asks for a block on disk to be fetched.
func (b *Block) ReadAhead() {
	spill.ReadAhead(b.index)
	spill.ReadAhead(b.value)
}

// Home returns where the set's features are kept.
func (s *Set) Home() Home { return s.home }

// At records where the set's blocks are kept.
func (s *Set) At(h Home) *Set {
	s.home = h
	return s
}

// Free frees at once the disk that a copy from Columns has.
func (s *Set) Free() {
	s.home.rows.Free()
	s.home.entries.Free()
}

// HeapBytes returns the memory that the set takes, with its schema.
func (s *Set) HeapBytes() int64 {
	const perBlock = 640 // with what a solver keeps of it
	bytes := s.schema.Bytes() + perBlock*int64(len(s.blocks))
	for _, b := range s.blocks {
		if !s.home.OnDisk() {
			bytes += int64(b.Bytes())
		}
	}
	return bytes
}

// All yields the blocks in order. Unlike Blocks, it keeps a set on disk within its
// memory while the caller goes through their rows.
func (s *Set) All() iter.Seq2[int, *Block] {
	return func(yield func(int, *Block) bool) {
		defer runtime.KeepAlive(s)
		for at, b := range s.blocks {
			s.home.Touch(b)
			if !yield(at, b) {
				return
			}
		}
	}
}

// copyHome returns a home for a copy of the rows, given the bytes that the heap has to spare.
func (s *Set) copyHome(spare int64) Home {
	if s.home.OnDisk() || s.HeapBytes() > spare {
		return DiskHome(s.home.Store)
	}
	return s.home
}

// derive returns a set with a block made from each of these. One thread goes in order.
func (s *Set) derive(threads int, from func(worker int, b *Block) *Block) *Set {
	blocks := make([]*Block, len(s.blocks))
	parallel.For(threads, len(blocks), func(worker, at int) {
		s.home.Touch(s.blocks[at])
		blocks[at] = from(worker, s.blocks[at])
	})
	derived := NewSet(blocks, s.schema, s.labelNames)
	derived.parent = s

	return derived
}
