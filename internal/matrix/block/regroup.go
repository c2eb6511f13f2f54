package block

import "github.com/descent/descent/internal/base/spill"

// Regroup returns a view in which each row has the group that groupOf gives it,
// called as by Filter.
func (s *Set) Regroup(groupOf func(b *Block, i, row int) uint64) *Set {
	row, home := 0, s.home.fresh()
	return s.derive(1, func(_ int, b *Block) *Block {
		view, groups := *b, make([]uint64, b.Len())
		for i := range groups {
			groups[i] = groupOf(b, i, row+i)
		}
		row += b.Len()
		view.Group = spill.Move(home.rows, groups)
		return &view
	}).At(home)
}
