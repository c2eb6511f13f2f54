package solver

import (
	"context"
	"math"
	"slices"

	"github.com/descent/descent/loss"
)

// centred solves the same problem with the offsets taken out of its columns and
// its target, where they are so large as to drown the differences between rows.
// The intercept absorbs the change, and every subtraction is exact.
func centred(ctx context.Context, p Problem, s Settings, solve func(context.Context, Problem, Settings) (Result, error)) (Result, error) {
	if !p.Intercept || s.Plan != nil {
		return solve(ctx, p, s)
	}
	offsets, level := p.Data.Offsets(), targetOffset(p)
	if len(offsets) > 0 {
		p = p.on(p.Data.Less(offsets, p.spare(), s.Threads))
	}
	if target := p.Target; level != 0 {
		p.Target = func(label float64) float64 { return target(label) - level }
	}
	move := func(w []float64, sign float64) {
		for score := range p.Scores {
			change := level
			for _, o := range offsets {
				change -= float64(o.Value) * w[o.Feature*p.Scores+score]
			}
			w[len(w)-p.Scores+score] += sign * change
		}
	}
	if s.Start != nil {
		s.Start = &Start{slices.Clone(s.Start.Weights), s.Start.Alpha, s.Start.space}
		move(s.Start.Weights, -1)
	}
	result, err := solve(ctx, p, s)
	if err == nil {
		move(result.Weights, 1)
	}
	return result, err
}

// targetOffset returns a value that every target is near, or 0.
func targetOffset(p Problem) float64 {
	if p.Loss.Traits().Classes || p.Loss == (loss.Poisson{}) {
		return 0
	}
	first := p.Target(p.Data.Blocks()[0].Label[0])
	for _, b := range p.Data.All() {
		if slices.ContainsFunc(b.Label, func(label float64) bool { return math.Abs(p.Target(label)-first) > math.Abs(first)/4 }) {
			return 0
		}
	}
	return first
}
