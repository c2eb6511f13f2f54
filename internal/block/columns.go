package block

import (
	"slices"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/parallel"
)

// Columns returns a copy of the rows that has only the given features, which
// must ascend. Its feature k is features[k].
func (s *Set) Columns(features []uint32, threads int) *Set {
	place := make([]uint32, s.schema.Len()) // one more than the new feature, or 0
	for k, j := range features {
		place[j] = uint32(k + 1)
	}
	narrow, builders := make([]*Block, len(s.blocks)), make([]Builder, threads)
	parallel.For(threads, len(s.blocks), func(worker, at int) {
		narrow[at] = builders[worker].columns(s.blocks[at], place)
	})
	return NewSet(narrow, feature.NewIndexMap(features), s.labelNames)
}

func (b *Builder) columns(from *Block, place []uint32) *Block {
	index := slices.Grow(b.Index[:0], from.entries+1)[:from.entries+1]
	value := slices.Grow(b.Value[:0], len(index))[:len(index)]
	n := 0
	for i, label := range from.Label {
		start, end := from.start[i], from.end[i]
		switch {
		case from.Dense():
			for j, v := range from.value[start:end] {
				if index[n], value[n] = place[j]-1, v; place[j] != 0 && v != 0 {
					n++
				}
			}
		case from.Binary():
			for _, j := range from.index[start:end] {
				index[n], value[n] = place[j]-1, 1
				n += int(min(place[j], 1))
			}
		default:
			values := from.value[start:end]
			for k, j := range from.index[start:end] {
				index[n], value[n] = place[j]-1, values[k]
				n += int(min(place[j], 1))
			}
		}
		b.Index, b.Value = index[:n], value[:n]
		b.EndRow(label, from.WeightOf(i), int(from.lineOffset(i)))
	}
	return b.Block()
}
