package naive

import (
	"context"
	"slices"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/objective"
)

// This file hands a naive problem to the product. Nothing here computes an expected value.

// Source returns the problem's rows.
func (p Problem) Source() matrix.Source {
	return matrix.Source{Data: block.Of(p.Dataset()), Target: func(label float64) float64 { return label }}
}

// Datafit returns the problem's loss.
func (p Problem) Datafit() datafit.Loss {
	if p.Classes > 0 {
		return datafit.Softmax(p.Classes)
	}
	return datafit.Of(p.Loss)
}

// Penalty returns the problem's, for the features in the order that some of its rows have them.
func (p Problem) Penalty(source matrix.Source) penalty.Penalty {
	var signs []int8
	var factors []float64
	for _, index := range source.Data.Schema().Indices() {
		factors = append(factors, slices.Repeat([]float64{p.factor(int(index) - 1)}, p.Scores())...)
		if p.Signs != nil {
			signs = append(signs, p.Signs[index-1])
		}
	}
	return penalty.New(p.L2, p.L1).WithSigns(signs).WithFactors(factors)
}

// Product returns the product's objective for the problem, and the means to put its weights in the problem's order.
func (p Problem) Product(ctx context.Context, threads int) (o *objective.Objective, arrange func(w []float64) []float64) {
	source := p.Source()
	o = objective.New(matrix.New(ctx, source, p.Scores(), threads), p.Datafit(), p.Penalty(source), p.Intercept)
	return o, func(w []float64) []float64 { return p.Arrange(source.Data.Schema(), w) }
}
