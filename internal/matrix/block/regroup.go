package block

import (
	"fmt"
	"slices"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
)

// Regroup returns a view in which each row has the group that groupOf gives it, called as by Filter.
func (s *Set) Regroup(groupOf func(b *Block, i, row int) uint64) *Set {
	return replace(s, groupOf, func(view *Block, groups []uint64) { view.Group = groups })
}

// Reweigh is Regroup for the weights.
func (s *Set) Reweigh(weigh func(b *Block, i, row int) float64) *Set {
	return replace(s, weigh, func(view *Block, weights []float64) { view.Weight = weights })
}

// Relabel is Regroup for the labels.
func (s *Set) Relabel(labelOf func(b *Block, i, row int) float64) *Set {
	return replace(s, labelOf, func(view *Block, labels []float64) { view.Label = labels })
}

// WithFrequencies is Recount for a program's own list, which it checks.
func (s *Set) WithFrequencies(frequencies []float64) (*Set, error) {
	if len(frequencies) != s.Rows() {
		return nil, fmt.Errorf("there are %d frequencies for %d rows", len(frequencies), s.Rows())
	}
	if row := slices.IndexFunc(frequencies, func(f float64) bool { return !feature.IsCount(f) }); row >= 0 {
		return nil, fmt.Errorf("row %d has the frequency %v, which is not a whole number of rows", row, frequencies[row])
	}
	return s.Recount(func(_ *Block, _, row int) float64 { return frequencies[row] }), nil
}

// Recount returns a view in which each row stands for as many as frequencyOf says, called as by Filter.
// Its weight changes in proportion.
func (s *Set) Recount(frequencyOf func(b *Block, i, row int) float64) *Set {
	weighed := s.Reweigh(func(b *Block, i, row int) float64 {
		return b.WeightOf(i) / max(1, b.FrequencyOf(i)) * frequencyOf(b, i, row)
	})
	return replace(weighed, frequencyOf, func(view *Block, frequencies []float64) { view.Frequency = frequencies })
}

// replace returns a view whose blocks have been given an array with a new value for each row.
func replace[T kernel.Number](s *Set, valueOf func(b *Block, i, row int) T, give func(view *Block, values []T)) *Set {
	row, home := 0, s.home.fresh()
	return s.derive(1, func(_ int, b *Block) *Block {
		view, values := *b, make([]T, b.Len())
		for i := range values {
			values[i] = valueOf(b, i, row+i)
		}
		row += b.Len()
		give(&view, spill.Move(home.rows, values))
		return &view
	}).At(home)
}
