// Package inference finds the standard errors of a generalised linear model that was fitted with no penalty.
//
// The classical covariance is φ·(XᵀWX)⁻¹, where W has each row's weight times the expected curvature
// of its loss, and φ is the dispersion (McCullagh and Nelder 1989). The conventions are those of R's glm:
// a row's weight is its precision, φ is Pearson's estimate, and tests are Wald's. sandwich.go has the robust covariance.
package inference

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/solver/basis"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

const (
	// MostFeatures keeps the work that is cubic in them under a second.
	MostFeatures = 1000
	level        = 0.95
	// At an optimum, Newton's step is next to nothing. Towards one at infinity, it moves some scores by about 1.
	recedingStep = 0.1
)

// Infer returns the inference of a model that suits one, from the rows that it was fitted to.
func Infer(ctx context.Context, m *model.Model, rows matrix.Source, classical bool, threads int) (*model.Inference, error) {
	if features := m.Schema.Len(); features > MostFeatures {
		return &model.Inference{Void: fmt.Sprintf("there are %s, and the limit is %s", text.Plural(features, "feature"), text.Count(MostFeatures))}, nil
	}
	centring := basis.Centre(rows, datafit.Of(m.Loss), m.Fit.HasIntercept, threads)
	x := matrix.New(ctx, centring.Source, 1, threads)
	defer x.Close()
	x.UseDouble()
	if !x.HasRoomForHessians(x.Features) {
		return &model.Inference{Void: "the cap on memory leaves no room for them"}, nil
	}
	weights := centring.Enter(m.Weights)
	s := measure(m, weights, x)
	if err := x.Err(); err != nil {
		return nil, err
	}
	d := newDesign(m, centring, weights, s)
	freedom := rows.Data.TotalFrequency() - float64(d.rank())
	if freedom < 1 && m.Loss.Profile().Family.HasDispersion {
		return &model.Inference{Void: "the weights fit every row, which leaves none to show the noise"}, nil
	}
	result := &model.Inference{Errors: model.ClassicalErrors}
	if dispersion := s.pearson / freedom; freedom > 0 && model.Finite(dispersion) != nil {
		result.Dispersion = dispersion
	}
	dispersion, tailFreedom := 1.0, math.Inf(1)
	if m.Loss.Profile().Family.HasDispersion {
		dispersion, tailFreedom = result.Dispersion, freedom
	}
	var errors []standardError
	switch {
	case classical:
		for _, variance := range d.variances() {
			errors = append(errors, standardError{math.Sqrt(dispersion * variance), tailFreedom})
		}
	case rows.Data.HasGroups():
		result.Errors = model.ClusteredErrors
		if errors, result.Clusters = clusteredErrors(x, s, d, rows.Data, freedom); result.Clusters < 2 {
			return &model.Inference{Void: "the rows are all in one group"}, x.Err()
		}
	default:
		result.Errors, errors = model.RobustErrors, robustErrors(x, s, d, dispersion, freedom)
	}
	tabulate(result, m, s, d, errors)
	return result, x.Err()
}

// A standardError comes with the degrees of freedom of its estimate, which are infinite if it is known.
type standardError struct{ size, freedom float64 }

func (e standardError) statistic() distribution {
	if math.IsInf(e.freedom, 1) {
		return distuv.UnitNormal
	}
	return distuv.StudentsT{Sigma: 1, Nu: e.freedom}
}

type distribution interface {
	Quantile(p float64) float64
	CDF(x float64) float64
}

// tabulate adds the coefficients to a result.
func tabulate(result *model.Inference, m *model.Model, s sums, d *design, errors []standardError) {
	hasLink := m.Loss.Traits().Link != loss.Identity
	weights, step := d.inFileUnits(d.centring.Leave(d.weights)), d.solve(s.gradient)
	for _, j := range d.listed() {
		c := spec.Estimate{Feature: d.name(j), Against: d.against[j], Weight: weights[j], StandardError: errors[j].size}
		statistic := errors[j].statistic()
		switch {
		case d.isAdrift[j]:
			result.Unbounded = append(result.Unbounded, c.Feature)
			continue
		case !d.isKept[j]:
			result.Collinear = append(result.Collinear, c.Feature)
			continue
		case hasLink && math.Abs(step[j])*s.largest[j] > recedingStep || model.Finite(c.StandardError) == nil:
			result.Unbounded = append(result.Unbounded, c.Feature)
			continue
		case c.Weight == 0:
			c.PValue = 1
		default:
			c.PValue = 2 * statistic.CDF(-math.Abs(c.Weight)/c.StandardError)
		}
		reach := statistic.Quantile((1 + level) / 2)
		c.Low, c.High = c.Weight-reach*c.StandardError, c.Weight+reach*c.StandardError
		if hasLink {
			c.Ratio = model.Finite(math.Exp(c.Weight))
		}
		result.Coefficients = append(result.Coefficients, c)
	}
}
