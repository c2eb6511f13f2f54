package descent

import (
	"context"
	"math"

	"github.com/descent/descent/convex"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/option"
)

// A Plan is what the theory asks of [GD] or [SGD] to come within ε of the best
// model in a ball.
type Plan struct {
	// Steps is T, and also the number of samples that one pass needs.
	Steps int `json:"steps"`
	// Step is η and Lipschitz is ρ.
	Step      float64 `json:"step"`
	Lipschitz float64 `json:"lipschitz"`
	// Batch is the gradient noise scale at w = 0: one row's variance over ‖∇f‖².
	// Up to that size a larger batch cuts the noise in proportion; past it, little.
	Batch int `json:"batch,omitempty"`
}

// PlanSteps measures ρ and the gradient noise for the problem that opts describe,
// and returns the plan that reaches ε within a radius.
func PlanSteps(ctx context.Context, data *dataset.Dataset, opts Options, radius, epsilon float64) (Plan, error) {
	if _, err := convex.StepsFor(radius, 1, max(radius, epsilon)); err != nil || !(epsilon > 0) {
		return Plan{}, option.Invalid("the radius and ε must be finite numbers above 0")
	}
	opts.Solver = SGD{Radius: radius}
	job, err := newJob(ctx, data, opts)
	if err != nil {
		return Plan{}, err
	}
	lipschitz, noiseScale, err := job.MeasureGradients(ctx, radius)
	if err != nil {
		return Plan{}, err
	}
	// When each class is fitted against the rest, their excesses add up.
	steps, err := convex.StepsFor(radius, lipschitz, epsilon/float64(job.Subproblems()))
	if err != nil {
		return Plan{}, err
	}
	batch := min(math.Round(noiseScale), float64(job.Rows.Rows()))
	return Plan{Steps: steps, Step: convex.BestStep(radius, lipschitz, steps), Lipschitz: lipschitz, Batch: max(1, int(batch))}, nil
}
