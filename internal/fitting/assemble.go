package fitting

import (
	"math"
	"slices"
	"strings"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// Assemble makes one model of the results of a problem's subproblems. It leaves the
// fit's Rows and Tolerance to the caller.
func Assemble(p *problem.Problem, schema *feature.Schema, results []result) *model.Model {
	m := &model.Model{Schema: schema, Loss: p.Loss, Weights: interleave(results), Fit: p.Describe()}
	fit := &m.Fit
	fit.Features = schema.Len()
	fit.Converged = true
	var methods []string
	var passes, bound float64
	for _, r := range results {
		fit.Objective += r.Objective
		bound += r.Bound
		passes += r.Passes
		fit.Converged = fit.Converged && r.Converged
		fit.Receding = fit.Receding || r.Receding
		fit.DoublePrecision = fit.DoublePrecision || r.Double
		for _, method := range r.Methods {
			methods = appendNew(methods, method)
		}
		for _, j := range r.Collinear {
			fit.Collinear = appendNew(fit.Collinear, schema.Name(j))
		}
		if r.History != nil {
			m.Histories = append(m.Histories, r.History)
		}
	}
	fit.Solver = strings.Join(methods, "+")
	fit.Passes = math.Round(10*passes) / 10
	fit.LowerBound = model.Finite(bound)
	fit.Run = sumRuns(results)
	if _, kinked := p.Loss.(loss.PiecewiseLinear); kinked && p.Classes != nil && fit.Run == nil || p.HardMargin {
		fit.SupportVectors = countSupportVectors(results)
	}
	return m
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// interleave returns the weights as a model has them: feature by feature, each with all its scores.
func interleave(results []result) []float64 {
	if len(results) == 1 {
		return results[0].Weights
	}
	weights := make([]float64, len(results)*len(results[0].Weights))
	for k, r := range results {
		for j, w := range r.Weights {
			weights[j*len(results)+k] = w
		}
	}
	return weights
}

// sumRuns returns the first subproblem's run, with the sum of the guarantees of them all.
func sumRuns(results []result) *spec.Run {
	run := results[0].Run
	if run == nil || run.Guarantee == nil {
		return run
	}
	for _, r := range results[1:] {
		*run.Guarantee += *r.Run.Guarantee
	}
	return run
}

func countSupportVectors(results []result) *spec.SupportVectors {
	var count spec.SupportVectors
	for _, r := range results {
		count.OnMargin += r.Support.OnMargin
		count.Inside += r.Support.Inside
	}
	return &count
}
