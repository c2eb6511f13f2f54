// Package basis changes a problem's variables where rounding would otherwise hide its
// optimum. No change here moves the optimum.
package basis

import (
	"math"
	"math/big"
	"slices"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/loss"
)

// A Centring has taken the shifts out of a problem's columns and its target, where they
// are so large as to drown the differences between rows. The intercept absorbs the
// change, and every subtraction is exact.
type Centring struct {
	// Source has the centred rows.
	Source matrix.Source
	// NeedsDouble says that the rows as they were do not fit in float32.
	NeedsDouble bool

	shifts []block.Shift
	level  float64 // the target's shift
	scores int
}

// Centre returns a problem's centring, which changes nothing unless it has an intercept.
func Centre(source matrix.Source, l datafit.Loss, intercept bool, threads int) Centring {
	c := Centring{Source: source, scores: l.Scores()}
	if !intercept {
		return c
	}
	c.shifts = source.Data.Shifts()
	if len(c.shifts) > 0 {
		c.NeedsDouble = source.Data.IsRounded()
		c.Source = source.WithCopy(source.Data.Less(c.shifts, source.Spare(), threads))
	}
	if traits := l.Traits(); !traits.Classes && traits.Link == loss.Identity { // the loss depends on y − p alone
		c.level = targetShift(source)
	}
	if level := c.level; level != 0 {
		c.Source.Target = func(label float64) float64 { return source.Y(label) - level }
	}
	return c
}

// targetShift returns a value that every target is so near that subtracting it is exact, or else 0.
func targetShift(source matrix.Source) float64 {
	const near = 0.25
	first := source.Y(source.Data.Blocks()[0].Label[0])
	isFar := func(label float64) bool { return math.Abs(source.Y(label)-first) > near*math.Abs(first) }
	for _, b := range source.Data.All() {
		if slices.ContainsFunc(b.Label, isFar) {
			return 0
		}
	}
	return first
}

// Enter returns the centred problem's weights that stand for some of the original's.
func (c Centring) Enter(w []float64) []float64 { return c.moveIntercepts(w, -1) }

// Leave undoes Enter.
func (c Centring) Leave(w []float64) []float64 { return c.moveIntercepts(w, 1) }

// LeaveChange is Leave for a difference of two weights.
func (c Centring) LeaveChange(change []float64) []float64 {
	c.level = 0
	return c.Leave(change)
}

// Rounds reports whether Leave makes some weights' intercepts so large that rounding them matters.
func (c Centring) Rounds(w []float64) bool {
	const negligible = 1e-12 // of an intercept
	back := c.Enter(c.Leave(w))
	for at := len(w) - c.scores; at < len(w); at++ {
		if math.Abs(back[at]-w[at]) > negligible*math.Abs(w[at]) {
			return true
		}
	}
	return false
}

// moveIntercepts adds or takes away what the shifts give to each score. The terms may
// cancel, so it rounds only their sum. It returns w itself if there is nothing to move.
func (c Centring) moveIntercepts(w []float64, sign float64) []float64 {
	isNotFinite := func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }
	if len(c.shifts) == 0 && c.level == 0 || slices.ContainsFunc(w, isNotFinite) {
		return w
	}
	const bits = 256 // enough for a product of two float64s, with room to add others
	exact := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(bits) }
	w = slices.Clone(w)
	for score := range c.scores {
		intercept := &w[len(w)-c.scores+score]
		sum := exact(*intercept)
		sum.Add(sum, exact(sign*c.level))
		for _, o := range c.shifts {
			term := exact(sign * o.Value)
			sum.Sub(sum, term.Mul(term, exact(w[o.Feature*c.scores+score])))
		}
		*intercept, _ = sum.Float64()
	}
	return w
}

// Features lists those with shifts, which are nearly collinear with the intercept.
func (c Centring) Features() (features []int) {
	for _, o := range c.shifts {
		features = append(features, o.Feature)
	}
	return features
}
