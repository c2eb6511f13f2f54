package solver

import (
	"math"
	"math/big"
	"slices"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/loss"
)

// A centred problem has had the offsets taken out of its columns and its target,
// where they are so large as to drown the differences between rows. The intercept
// absorbs the change, and every subtraction is exact.
type centred struct {
	Problem
	offsets []block.Offset
	level   float64 // the target's offset
	// wasRounded says that float32 did not hold the rows as they were before.
	wasRounded bool
}

func centre(p Problem, s Settings) centred {
	if !p.Intercept || s.Plan != nil {
		return centred{Problem: p}
	}
	c := centred{Problem: p, offsets: p.Data.Offsets(), level: targetOffset(p)}
	if len(c.offsets) > 0 {
		c.wasRounded = p.Data.IsRounded()
		c.Problem = p.on(p.Data.Less(c.offsets, p.spare(), s.Threads))
	}
	if c.level != 0 {
		c.Target = func(label float64) float64 { return p.Target(label) - c.level }
	}
	return c
}

// settings returns them with any start moved to the centred problem.
func (c centred) settings(s Settings) Settings {
	if s.Start != nil {
		s.Start = &Start{slices.Clone(s.Start.Weights), s.Start.Alpha, s.Start.space}
		c.moveIntercepts(s.Start.Weights, -1)
	}
	return s
}

// storedWeights are the centred weights that a result's stand for. Its intercepts may be so
// large that rounding has moved them.
type storedWeights struct {
	weights []float64
	moved   bool
}

// restore makes a result one for the problem as it was.
func (c centred) restore(result *Result) storedWeights {
	if len(c.offsets) == 0 && c.level == 0 {
		return storedWeights{weights: result.Weights}
	}
	result.Double = result.Double || c.wasRounded
	before := slices.Clone(result.Weights)
	c.moveIntercepts(result.Weights, 1)
	stored := storedWeights{weights: slices.Clone(result.Weights)}
	c.moveIntercepts(stored.weights, -1)
	const negligible = 1e-12 // of an intercept
	for at := len(before) - c.Scores; at < len(before); at++ {
		stored.moved = stored.moved || math.Abs(stored.weights[at]-before[at]) > negligible*math.Abs(before[at])
	}
	return stored
}

// moveIntercepts adds or takes away what the offsets give to each score. The terms
// may cancel, so it rounds only their sum.
func (c centred) moveIntercepts(w []float64, sign float64) {
	if slices.ContainsFunc(w, func(x float64) bool { return x-x != 0 }) { // big.Float has no NaN
		return
	}
	exact := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(256) }
	for score := range c.Scores {
		intercept := &w[len(w)-c.Scores+score]
		sum := exact(*intercept)
		sum.Add(sum, exact(sign*c.level))
		for _, o := range c.offsets {
			term := exact(sign * o.Value)
			sum.Sub(sum, term.Mul(term, exact(w[o.Feature*c.Scores+score])))
		}
		*intercept, _ = sum.Float64()
	}
}

// features lists those with offsets, which are nearly collinear with the intercept.
func (c centred) features() (features []int) {
	for _, o := range c.offsets {
		features = append(features, o.Feature)
	}
	return features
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
