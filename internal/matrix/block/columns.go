package block

import (
	"slices"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
)

// Columns returns a copy of the rows that has only the given features, which
// must ascend. Its feature k is features[k], in the precision that the rows have now.
// The copy is on the heap if the rows take no more than the spare bytes, and else on disk.
func (s *Set) Columns(features []uint32, spare int64, threads int) *Set {
	// place[j] is one more than the new number of feature j, or 0 if it is left out. A last 0
	// stands for all later features, which keeps the table small enough for the cache.
	place := []uint32{0}
	if len(features) > 0 {
		place = make([]uint32, features[len(features)-1]+2)
	}
	for k, j := range features {
		place[j] = uint32(k + 1)
	}
	home, builders, arena := s.copyHome(spare), make([]Builder, threads), &kernel.Arena{}
	if home.OnDisk() {
		arena = nil
	}
	narrow := s.derive(threads, func(worker int, from *Block) *Block {
		builders[worker].columns(from, place)
		b := builders[worker].Block(Shelf{Arena: arena})
		b.rounding = max(b.rounding, from.Rounding())
		if from.double {
			b = b.Double()
			b.exact = spill.Move(home.entries, b.exact)
		}
		home.Adopt(b)
		return b
	}).At(home)
	narrow.schema = feature.NewSchema(features, feature.Coding{})
	return narrow
}

func (b *Builder) columns(from *Block, place []uint32) {
	index := slices.Grow(b.Index[:0], from.entries+1)[:from.entries+1]
	value := slices.Grow(b.Value[:0], len(index))[:len(index)]
	n, last := 0, uint32(len(place)-1)
	for i, label := range from.Label {
		start, end := from.start[i], from.end[i]
		switch {
		case last == 0:
		case from.double:
			x := from.Row(i)
			for k := range x.Len() {
				if j, v := x.Entry(k); place[min(uint32(j), last)] != 0 && v != 0 {
					index[n], value[n] = place[j]-1, v
					n++
				}
			}
		case from.Dense():
			for j, v := range from.value[start:min(end, start+last)] {
				index[n], value[n] = place[j]-1, float64(v)
				if place[j] != 0 && v != 0 {
					n++
				}
			}
		case from.Binary():
			for _, j := range from.index[start:end] {
				to := place[min(j, last)]
				index[n], value[n] = to-1, 1
				n += int(min(to, 1))
			}
		default:
			values := from.value[start:end]
			for k, j := range from.index[start:end] {
				to := place[min(j, last)]
				index[n], value[n] = to-1, float64(values[k])
				n += int(min(to, 1))
			}
		}
		b.Index, b.Value = index[:n], value[:n]
		b.EndRow(label, from.WeightOf(i), int(from.lineOffset(i)))
	}
}

// Rewrite returns a copy of the rows with other entries for the same features, kept as by
// Columns. It gives rewrite each row as it was read, from several threads.
func (s *Set) Rewrite(spare int64, threads int, rewrite func(x kernel.Row, out *feature.Entries)) *Set {
	home, builders := s.copyHome(spare), make([]Builder, threads)
	shelf := Shelf{Attic: home.Store.NewAttic()}
	return s.derive(threads, func(worker int, from *Block) *Block {
		from = from.Double()
		home.Store.Touch(from.Footprint())
		rows := &builders[worker]
		for i, label := range from.Label {
			rewrite(from.Row(i), &rows.Entries)
			rows.EndRow(label, from.WeightOf(i), int(from.lineOffset(i)))
		}
		b := rows.Block(shelf)
		home.Adopt(b)
		return b
	}).At(home)
}
