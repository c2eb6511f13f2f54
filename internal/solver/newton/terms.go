package newton

import (
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/solver/persist"
	"github.com/descent/descent/loss"
)

// terms is the rows' part of the smooth function that the method minimises.
type terms interface {
	// differentiate sets the derivatives of some consecutive rows. It returns their part of
	// the true objective, and of the duality gap.
	differentiate(b matrix.Batch, scores []float64, out datafit.Derivatives) (value, gap float64)
	// along returns a part's derivatives in the step, at scores + step·direction.
	along(at int, rows datafit.Rows, scores, direction []float64, step float64) (slope, curvature float64)
	// moved tells a part that its scores have taken a step. It may change the curvature.
	moved(at int, rows datafit.Rows, scores, direction, curvature []float64, step float64)

	// isSolved reports whether the next function of a series has more to give than this one.
	isSolved(remaining, rowGap, goal float64) bool
	// revise ends a step, and reports whether it has changed the function.
	revise(alpha matrix.PerRow, solved, stalled bool) bool
	persist(c *persist.Codec)
}

func newTerms(s method.Setup) terms {
	if l, kinked := s.Loss.Scalar().(loss.PiecewiseLinear); kinked {
		return newSmoothing(s, l)
	}
	return exact{s.Loss}
}

// exact is a loss whose slope is continuous.
type exact struct{ loss datafit.Loss }

func (e exact) differentiate(b matrix.Batch, scores []float64, out datafit.Derivatives) (value, gap float64) {
	return e.loss.Differentiate(objective.RowsIn(b), scores, out), 0
}

func (e exact) along(_ int, rows datafit.Rows, scores, direction []float64, step float64) (slope, curvature float64) {
	return e.loss.Along(rows, scores, direction, step)
}

func (exact) moved(_ int, _ datafit.Rows, _, _, _ []float64, _ float64) {}
func (exact) isSolved(_, _, _ float64) bool                             { return false }
func (exact) revise(_ matrix.PerRow, _, _ bool) bool                    { return false }
func (exact) persist(*persist.Codec)                                    {}
