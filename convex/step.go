package convex

import "math"

// A Step is a rule for the step size η_t. The zero value is the constant step
// B/(ρ√T), with B, ρ and T from the options that it is in.
type Step struct {
	rule          rule
	first, lambda float64
}

type rule int

const (
	constant rule = iota + 1
	inverseTime
	inverseSqrt
)

// Constant is η_t = η.
func Constant(eta float64) Step { return Step{rule: constant, first: eta} }

// InverseSqrt is η_t = first/√t.
func InverseSqrt(first float64) Step { return Step{rule: inverseSqrt, first: first} }

// InverseTime is η_t = 1/(λt), the step of Pegasos for Options.L2 = λ.
func InverseTime(lambda float64) Step { return InverseTimeFrom(1/lambda, lambda) }

// InverseTimeFrom is η_t = first/(1 + first·λ·(t − 1)), which tends to 1/(λt)
// without its dangerously long first steps (Bottou 2012).
func InverseTimeFrom(first, lambda float64) Step { return Step{inverseTime, first, lambda} }

// At returns η_t, for t from 1. The zero Step has none until [Options.Schedule]
// works it out.
func (s Step) At(t int) float64 {
	switch s.rule {
	case inverseTime:
		return 1 / (1/s.first + s.lambda*float64(t-1))
	case inverseSqrt:
		return s.first / math.Sqrt(float64(t))
	}
	return s.first
}

// Schedule returns the step rule, with the default worked out.
func (o *Options) Schedule() Step {
	if o.Step == (Step{}) {
		return Constant(BestStep(o.radius(), o.longestStep(), o.Steps))
	}
	return o.Step
}
