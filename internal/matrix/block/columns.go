package block

import (
	"math/bits"
	"slices"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
)

// Columns returns a copy of the rows that has only the given features, which
// must ascend. Its feature k is features[k]: as it was read if asked, and else in the precision that the rows have now, for good.
// The copy is on the heap if the rows take no more than the spare bytes, and else on disk.
func (s *Set) Columns(features []uint32, asRead bool, spare int64, threads int) *Set {
	selection := newSelection(features, s.schema.Len())
	home, pickers, arena := s.copyHome(spare), make([]picker, threads), &kernel.Arena{}
	if home.OnDisk() {
		arena = nil
	}
	narrow := s.derive(threads, func(worker int, from *Block) *Block {
		if asRead && len(features) > 0 {
			from = from.Double()
		}
		b := pickers[worker].pick(from, selection, arena)
		bounds := spill.Move(home.rows, b.start[:b.Len()+1])
		b.start, b.end = bounds[:b.Len()], bounds[1:]
		b.index, b.value = spill.Move(home.entries, b.index), spill.Move(home.entries, b.value)
		b.exact = spill.Move(home.entries, b.exact)
		return b
	}).At(home)
	narrow.schema = feature.NewSchema(features, feature.Coding{})
	return narrow
}

// A selection is some features.
type selection struct {
	features []uint32
	// chosen has a bit for each feature. Unlike place, it is small enough to stay in the cache.
	chosen []uint64
	// place has each chosen feature's new number.
	place []uint32
}

func newSelection(features []uint32, among int) *selection {
	s, end := &selection{features: features}, uint32(0)
	if len(features) > 0 {
		end = features[len(features)-1] + 1
	}
	s.chosen, s.place = make([]uint64, among/64+1), make([]uint32, end)
	for k, j := range features {
		s.chosen[j/64] |= 1 << (j % 64)
		s.place[j] = uint32(k)
	}
	return s
}

// A picker is one thread's scratch space for Columns.
type picker struct {
	entries []uint32 // the places of the entries that are kept
}

// pick returns a block with the same labels and weights, and only the selected features.
func (p *picker) pick(from *Block, s *selection, arena *kernel.Arena) *Block {
	b := *from
	bounds := kernel.Carve[uint32](arena, b.Len()+1)
	b.start, b.end = bounds[:b.Len()], bounds[1:]
	b.index, b.value, b.entries = nil, nil, 0
	b.precision = precision{rounding: from.Rounding()}
	switch {
	case len(s.features) == 0:
		b.index, b.rounding = []uint32{}, 0
		return &b
	case from.Dense() && from.double:
		b.exact, b.rounding, b.double = gatherDense(arena, from.exact, from, s, b.end), from.rounding, true
		fallthrough
	case from.Dense():
		b.value = gatherDense(arena, from.value, from, s, b.end)
		b.entries = len(b.value)
		return &b
	default:
		p.findSparse(from, s, b.end)
		b.index = gather(arena, from.index, p.entries)
		for k, j := range b.index {
			b.index[k] = s.place[j]
		}
	}
	b.entries = len(p.entries)
	b.value = gather(arena, from.value, p.entries)
	if from.double {
		b.exact, b.rounding, b.double = gather(arena, from.exact, p.entries), from.rounding, true
	}
	return &b
}

// gatherDense returns the selected columns of one of a block's arrays, and sets where each row's end.
func gatherDense[T Float](arena *kernel.Arena, array []T, from *Block, s *selection, ends []uint32) []T {
	kept, _ := slices.BinarySearch(s.features, from.end[0]-from.start[0])
	gathered := kernel.Carve[T](arena, kept*from.Len())
	for i, start := range from.start {
		row, whole := gathered[i*kept:][:kept], array[start:]
		for k, j := range s.features[:kept] {
			row[k] = whole[j]
		}
		ends[i] = uint32((i + 1) * kept)
	}
	return gathered
}

// findSparse lists the entries to keep, and sets where each row's end. It marks 64 entries at a time before it stores any,
// since neither a branch on one entry nor the place of its store could be predicted.
func (p *picker) findSparse(from *Block, s *selection, ends []uint32) {
	entries := slices.Grow(p.entries[:0], from.entries)[:from.entries]
	n := 0
	for i, start := range from.start {
		for end := from.end[i]; start < end; start += 64 {
			for marks := s.mark(from.index[start:min(start+64, end)]); marks != 0; marks &= marks - 1 {
				entries[n] = start + uint32(bits.TrailingZeros64(marks))
				n++
			}
		}
		ends[i] = uint32(n)
	}
	p.entries = entries[:n]
}

// mark returns a bit for each of up to 64 features, which is set if that is chosen.
func (s *selection) mark(features []uint32) (marks uint64) {
	chosen := s.chosen
	for k, j := range features {
		marks |= chosen[j/64] >> (j % 64) & 1 << (k & 63)
	}
	return marks
}

// gather returns some elements of an array, or nil if that is nil.
func gather[T kernel.Number](arena *kernel.Arena, array []T, places []uint32) []T {
	if array == nil {
		return nil
	}
	gathered := kernel.Carve[T](arena, len(places))
	for k, place := range places {
		gathered[k] = array[place]
	}
	return gathered
}

// Rewrite returns a copy of the rows with other entries for the same features, kept as by
// Columns. It gives rewrite each row as it was read, from several threads.
func (s *Set) Rewrite(spare int64, threads int, rewrite func(x kernel.Row, out *feature.Entries)) *Set {
	home, builders := s.copyHome(spare), make([]Builder, threads)
	allocator := Allocator{ColdStore: home.Store.NewColdStore()}
	return s.derive(threads, func(worker int, from *Block) *Block {
		from = from.Double()
		home.Store.Touch(from.Footprint())
		rows := &builders[worker]
		for i, label := range from.Label {
			rewrite(from.Row(i), &rows.Entries)
			rows.EndRow(label, from.WeightOf(i), int(from.lineOffset(i)))
		}
		b := rows.Block(allocator)
		home.Adopt(b)
		b.Offset = from.Offset
		return b
	}).At(home)
}
