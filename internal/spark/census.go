package spark

import (
	"cmp"
	"maps"
	"slices"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/problem"
)

// A census counts the indices and the labels of some rows.
type census struct {
	Rows  int
	Notes block.Notes
	// Uses is in order of index.
	Uses   []use
	Labels problem.Labels
}

type use struct {
	Index uint32
	Count int
}

// add counts rows whose entries are indices.
func (c *census) add(rows *block.Set, uses *counter, opts problem.Options) {
	c.Rows += rows.Rows()
	c.Notes.Add(*rows.Notes())
	c.Notes.Place("", 0) // a partition does not know its lines in the user's file
	c.Labels.Add(rows, opts)
	for _, b := range rows.All() {
		for i := range b.Len() {
			uses.add(b, i)
		}
	}
}

// A counter counts small indices in a table, and the others in a map.
type counter struct {
	small []uint32
	large map[uint32]int
}

func (c *counter) add(b *block.Block, i int) {
	const smallIndices = 1 << 24
	x := b.Row(i)
	for k := range x.Len() {
		switch index, value := x.Entry(k); {
		case value == 0:
		case index >= smallIndices:
			c.large[uint32(index)]++
		default:
			if index >= len(c.small) {
				c.small = append(c.small, make([]uint32, 1+index-len(c.small))...)
			}
			c.small[index]++
		}
	}
}

func (c *counter) uses() (uses []use) {
	for index, n := range c.small {
		if n > 0 {
			uses = append(uses, use{uint32(index), int(n)})
		}
	}
	for _, index := range slices.Sorted(maps.Keys(c.large)) {
		uses = append(uses, use{index, c.large[index]})
	}
	return uses
}

func (c *census) merge(later *census) {
	c.Rows += later.Rows
	c.Notes.Add(later.Notes)
	c.Labels.Merge(&later.Labels)
	c.Uses = mergeUses(c.Uses, later.Uses)
}

// mergeUses adds two lists that are in order of index.
func mergeUses(a, b []use) []use {
	merged := make([]use, 0, max(len(a), len(b)))
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Index < b[0].Index:
			merged = append(merged, a[0])
			a = a[1:]
		case a[0].Index > b[0].Index:
			merged = append(merged, b[0])
			b = b[1:]
		default:
			merged = append(merged, use{a[0].Index, a[0].Count + b[0].Count})
			a, b = a[1:], b[1:]
		}
	}
	return append(append(merged, a...), b...)
}

// indices returns those in use, the most used first. It leaves Uses in that order.
func (c *census) indices() []uint32 {
	slices.SortFunc(c.Uses, func(a, b use) int { return cmp.Or(b.Count-a.Count, int(a.Index)-int(b.Index)) })
	indices := make([]uint32, len(c.Uses))
	for j, u := range c.Uses {
		indices[j] = u.Index
	}
	return indices
}
