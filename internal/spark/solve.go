package spark

import (
	"context"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/internal/solver/round"
)

// The solver's request in a round, and the workers' answer to it.
type (
	ask  = round.Ask
	sums = round.Sums
)

// solve minimises a problem, in a round for each evaluation.
func (d *driver) solve(ctx context.Context, p *problem.Problem, schema *feature.Schema, opts fitting.Options) (*model.Model, error) {
	remote := solver.Remote{
		Ask: ask{
			Loss: p.Loss.Name(), Shape: matrix.Shape{Features: schema.Len(), Scores: model.ScoresFor(len(p.Classes))},
			Intercept: p.Intercept, TotalWeight: p.TotalWeight,
		},
		L2: p.L2, Tolerance: opts.Tolerance,
		Round: func(question ask) (*sums, error) {
			a, err := d.ask(ctx, request{evaluate, question})
			if err != nil {
				return nil, err
			}
			return a.Sums, nil
		},
	}
	if opts.Progress != nil {
		remote.Observe = func(p solver.Progress) error {
			opts.Progress(p.Progress)
			return nil
		}
	}
	result, err := remote.Solve(p.StartingIntercepts())
	if err != nil {
		return nil, err
	}
	return fitting.Assemble(p, schema, []solver.Result{result}), nil
}

// sumOver is a worker's part in a round.
func sumOver(ctx context.Context, rows *block.Set, question ask) (*sums, error) {
	return round.Answer(ctx, rows, question)
}
