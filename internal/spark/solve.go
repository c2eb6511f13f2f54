package spark

import (
	"context"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/solver"
)

// The solver's request in a round, and the workers' answer to it.
type (
	ask  = solver.Ask
	sums = solver.Sums
)

// solve minimises a problem, in a round for each evaluation.
func (d *driver) solve(ctx context.Context, p *problem.Problem, schema *feature.Schema, opts fitting.Options) (*model.Model, error) {
	remote := solver.Remote{
		Ask: ask{
			Loss: p.Loss.Name(), Features: schema.Len(), Scores: model.ScoresFor(len(p.Classes)),
			Intercept: p.Intercept, TotalWeight: p.TotalWeight,
		},
		L2: p.L2, Tolerance: opts.Tolerance, Intercepts: p.StartingIntercepts(),
		Round: func(question ask) (*sums, error) {
			a, err := d.ask(ctx, request{evaluate, question})
			if err != nil {
				return nil, err
			}
			return a.Sums, nil
		},
	}
	if opts.Progress != nil {
		remote.Observe = func(rounds int, gap float64) {
			opts.Progress(fitting.Progress{Problems: 1, Solver: "l-bfgs", Passes: float64(rounds), Gap: gap})
		}
	}
	result, err := remote.Solve()
	if err != nil {
		return nil, err
	}
	return fitting.Assemble(p, schema, []solver.Result{result}), nil
}

// sumOver is a worker's part in a round.
func sumOver(ctx context.Context, rows *block.Set, question ask) (*sums, error) {
	return solver.Answer(ctx, rows, question)
}
