package block

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/spill"
)

// HasOffsets reports whether the rows add their own numbers to their scores.
func (s *Set) HasOffsets() bool {
	return slices.ContainsFunc(s.blocks, func(b *Block) bool { return b.Offset != nil })
}

// LessOffsets returns a view with no offsets, whose labels have had them subtracted. To a loss of
// y − p, those are the same rows.
func (s *Set) LessOffsets() *Set {
	if !s.HasOffsets() {
		return s
	}
	home := s.home.fresh()
	return s.derive(1, func(_ int, b *Block) *Block {
		view := *b
		view.Label, view.Offset = spill.Move(home.rows, floats.SubTo(make([]float64, b.Len()), b.Label, b.Offset)), nil
		return &view
	}).At(home)
}
