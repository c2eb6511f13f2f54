package convex

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Bound returns B²/(2ηT) + ηρ²/2: how far above the best point within B of w₁
// the mean of T iterates can be, with a constant step η and no v_t longer than ρ.
// For random v_t it bounds the expectation. With the best step it is Bρ/√T.
func Bound(radius, lipschitz, step float64, steps int) float64 {
	return radius*radius/(2*step*float64(steps)) + step*lipschitz*lipschitz/2
}

// BestStep returns B/(ρ√T), the step that makes Bound least.
func BestStep(radius, lipschitz float64, steps int) float64 {
	return radius / (lipschitz * math.Sqrt(float64(steps)))
}

// StepsFor returns ⌈(Bρ/ε)²⌉: the steps, or the fresh samples, after which the
// best step brings Bound down to ε.
func StepsFor(radius, lipschitz, epsilon float64) (int, error) {
	for _, x := range []float64{radius, lipschitz, epsilon} {
		if x == 0 || !isSize(x) {
			return 0, errors.New("the radius, the Lipschitz constant and ε must be finite numbers above 0")
		}
	}
	ratio := radius * lipschitz / epsilon
	steps := math.Ceil(ratio * ratio * (1 - 1e-15)) // so that rounding cannot make 900 into 901
	if steps > min(1<<53, math.MaxInt) {
		return 0, fmt.Errorf("it would take %.3g steps, which is too many to count; allow a larger ε", steps)
	}
	return max(1, int(steps)), nil
}

// RegularisedBound returns 2ρ²(1 + ln T)/(λT): how far above the optimum of
// λ/2·‖w‖² plus a ρ-Lipschitz function the mean of T iterates can be, in
// expectation, with steps of 1/(λt) from w₁ = 0.
func RegularisedBound(lipschitz, lambda float64, steps int) float64 {
	t := float64(steps)
	return 2 * lipschitz * lipschitz * (1 + math.Log(t)) / (lambda * t)
}

// Guarantee returns the bound on the expected excess of the mean of the first t
// iterates, provided that no subgradient is longer than Lipschitz. If no
// theorem covers the options, the error says which condition they lack.
func (o *Options) Guarantee(t int) (float64, error) {
	switch step := o.Schedule(); {
	case o.Update != nil:
		return 0, errors.New("the theorems are for plain steps")
	case o.Average != Mean:
		return 0, errors.New("the theorems are for the mean of all the iterates")
	case o.Shuffle:
		return 0, errors.New("the theorems are for sampling with replacement")
	case o.L2 > 0 && step == InverseTime(o.L2):
		return o.regularisedGuarantee(t)
	case step.rule != constant:
		return 0, errors.New("the theorems are for a constant step, or 1/(λt) with the penalty's λ")
	case o.radius() == 0:
		return 0, errors.New("a constant step needs a radius")
	case o.Lipschitz == 0:
		return 0, errNoLipschitz
	case math.IsInf(o.longestStep(), 1):
		return 0, errors.New("a penalty is Lipschitz only inside a ball")
	default:
		return Bound(o.radius(), o.longestStep(), step.first, t), nil
	}
}

var errNoLipschitz = errors.New("no Lipschitz constant is known")

func (o *Options) regularisedGuarantee(t int) (float64, error) {
	if o.Lipschitz == 0 {
		return 0, errNoLipschitz
	}
	// The proof needs ‖λw_t‖ ≤ ρ, which projecting keeps only if the set holds 0.
	if floats.Norm(o.Start, 2) != 0 {
		return 0, errors.New("steps of 1/(λt) must start at 0")
	}
	return RegularisedBound(o.Lipschitz, o.L2, t), nil
}

// radius returns B, or 0 if none is known.
func (o *Options) radius() float64 {
	if ball, ok := o.Project.(Ball); ok && o.Radius == 0 {
		return ball.Radius + min(ball.Radius, floats.Norm(o.Start, 2))
	}
	return o.Radius
}

// longestStep bounds ‖v_t‖, penalty included.
func (o *Options) longestStep() float64 {
	if o.L2 == 0 {
		return o.Lipschitz
	}
	if ball, ok := o.Project.(Ball); ok {
		return o.Lipschitz + o.L2*ball.Radius
	}
	return math.Inf(1)
}
