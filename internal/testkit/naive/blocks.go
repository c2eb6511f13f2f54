package naive

import (
	"context"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/objective"
)

// InBlocks returns the problem's rows in blocks of some length, kept in a home. Unlike
// with Source, feature j is column j, so weights need no arranging.
func (p Problem) InBlocks(length int, home block.Home) matrix.Source {
	var blocks []*block.Block
	var builder block.Builder
	for i, x := range p.X {
		for j, value := range x {
			if value != 0 {
				builder.Add(uint32(j), value)
			}
		}
		if p.Offset != nil {
			builder.SetOffset(p.Offset[i])
		}
		builder.EndRow(p.Y[i], p.Weight[i], builder.Rows())
		if builder.Rows() == length || i == len(p.X)-1 {
			packed := builder.Block(block.Allocator{})
			home.Adopt(packed)
			blocks = append(blocks, packed)
		}
	}
	indices := matrix.First(p.Features() + 1)[1:]
	data := block.NewSet(blocks, feature.NewSchema(indices, feature.Coding{}), nil).At(home)
	return matrix.Source{Data: data, Target: func(label float64) float64 { return label }}
}

// InOrder is Product for the rows of InBlocks, on two threads.
func (p Problem) InOrder(ctx context.Context) *objective.Objective {
	const rowsPerBlock, threads = 16, 2
	x := matrix.New(ctx, p.InBlocks(rowsPerBlock, block.Home{}), p.Scores(), threads)
	return objective.New(x, p.Datafit(), penalty.New(p.L2, p.L1).WithSigns(p.Signs), p.Intercept)
}
