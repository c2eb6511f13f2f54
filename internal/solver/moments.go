package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/certificate"
)

// Moments are the means of (x, 1, y)(x, 1, y)ᵀ over some rows as they are stored, in a symmetric matrix. They are all that a
// certificate of the squared loss needs, so it takes no pass.
type Moments struct {
	kernel.Matrix
	// Level has been taken from each y.
	Level float64
	// FeatureRounding is the relative error of a stored feature. A moment is within SumRounding·√(MⱼⱼMₖₖ) of its true sum.
	FeatureRounding, SumRounding float64
}

// Certify replaces a result's objective and bound by those of the rows that have the moments. Its dual point is the
// residual, less its mean if there is an intercept. The penalty must leave no weight free.
func (m Moments) Certify(r *Result, g penalty.Penalty, intercept bool, tolerance float64) {
	d := m.Rows - 2
	rows := &residualMoments{Moments: m, products: make([]float64, d+2)}
	combination := append(floats.ScaleTo(make([]float64, d+1), -1, r.Weights), 1) // of (x, 1, y) that is the residual
	combination[d] += m.Level
	size := 0.0
	for j, c := range combination {
		floats.AddScaled(rows.products, c, m.Row(j))
		if size += math.Abs(c) * m.root(j); j == d-1 {
			rows.move = m.FeatureRounding * size
		}
	}
	rows.square, rows.errorOfRoot = floats.Dot(combination, rows.products), 4*m.SumRounding*size // with the centring's and the products'
	rows.errorOfSquare = rows.errorOfRoot * size
	if rows.squareOfDual = rows.square; intercept {
		mean := rows.products[d]
		rows.squareOfDual -= mean * mean
		floats.AddScaled(rows.products, -mean, m.Row(d))
	}
	goalNear := func(objective float64) float64 { return tolerance * objective }
	c := certificate.Certify(rows, g, r.Weights[:d], goalNear)
	r.Slack, r.Double, r.Passes, r.History = c.Slack, false, 0, nil
	r.Objective, r.Bound, r.Converged = c.Objective, min(c.Bound, c.Objective), c.Gap() <= goalNear(c.Bound)
}

func (m Moments) root(j int) float64 { return math.Sqrt(m.Row(j)[j]) }

// residualMoments are a certificate's Rows.
type residualMoments struct {
	Moments
	// products are the means of a·(x, 1, y). The squares are the means of the residual's and of a's.
	products             []float64
	square, squareOfDual float64
	// move bounds the root mean square of what rounding the features does to the scores.
	move float64
	// Product j is within errorOfRoot·√Mⱼⱼ of its true sum, and a square within errorOfSquare.
	errorOfRoot, errorOfSquare float64
}

func (r *residualMoments) Sum() certificate.Sums {
	_, v := r.Tighten()
	return certificate.Sums{Loss: r.square / 2, V: v}
}

func (r *residualMoments) Dual(shrink float64) float64 {
	y := r.Rows - 1
	return shrink*(r.products[y]-r.errorOfRoot*r.root(y)) - shrink*shrink*(r.squareOfDual+r.errorOfSquare)/2
}

func (r *residualMoments) RoughSlack(float64) float64 {
	return r.move*math.Sqrt(r.square+r.errorOfSquare) + (r.move*r.move+r.errorOfSquare)/2
}

func (r *residualMoments) Tighten() (slack float64, v penalty.Estimate) {
	v.V = r.products[:r.Rows-2]
	for j := range v.V {
		v.Errors = append(v.Errors, r.root(j)*(r.errorOfRoot+r.FeatureRounding*math.Sqrt(r.squareOfDual+r.errorOfSquare)))
	}
	return r.RoughSlack(0), v
}
