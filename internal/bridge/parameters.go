package bridge

import (
	"math"
	"reflect"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/metrics"
	"github.com/descent/descent/spec"
)

// parameters are an estimator's, by their names in Python. A matrix's columns are given by index, and classes by name.
type parameters map[string]any

// set leaves out the zero value, which is every default but those that parametersOf writes out.
func (p parameters) set(name string, value any) {
	if !reflect.ValueOf(value).IsZero() {
		p[name] = value
	}
}

// parametersOf returns those with which the same rows would give the same model.
func parametersOf(m *model.Model) parameters {
	fit := &m.Fit
	p := parameters{"loss": fit.Loss, "fit_intercept": fit.HasIntercept}
	if parameter := m.Loss.Profile().Parameter; parameter != nil {
		p[parameter.Name] = parameter.Value
	}
	p.set("kernel", fit.Kernel)
	p.set("gamma", fit.Gamma)
	p.set("degree", fit.Degree)
	p.set("coef0", fit.Coef0)
	p.set("increasing", fit.Increasing)
	p.set("decreasing", fit.Decreasing)
	p.set("nonnegative", fit.NonNegative)
	p.set("penalty_factor", fit.PenaltyFactors)
	p.set("calibrate", fit.Calibration != nil)
	p.set("threshold", fit.Threshold)
	if p.set("class_weight", fit.ClassWeights); fit.Balanced {
		p["class_weight"] = "balanced"
	}
	if m.Inference != nil && m.Inference.Errors == model.ClassicalErrors {
		p["errors"] = model.ClassicalErrors
	}
	if len(fit.Classes) == 2 && fit.PositiveIsNamed {
		p["positive"] = fit.Classes[1]
	}
	if m.Stream == nil { // which remembers its own
		p.setPenalty(fit)
		p.setSearch(m)
		p.setSolver(fit)
	}
	if c := m.Schema.Coding(); c.Table != nil {
		p.set("hash_bits", c.HashBits)
		p.setColumns(c.Table)
		p.setExpansion(c.Table, fit.Tuning)
	}
	return p
}

func (p parameters) setPenalty(fit *spec.Fit) {
	switch p.set("l1", fit.L1); {
	case fit.HardMargin:
		p["C"] = "inf"
	case math.IsInf(fit.L2, 1):
		p["C"] = "0"
	case fit.L2 > 0 || fit.L1 == 0:
		p["l2"] = fit.L2
	}
}

func (p parameters) setSearch(m *model.Model) {
	t := m.Fit.Tuning
	if t == nil || t.Folds == 0 { // Python has no validation file
		return
	}
	p["tune"], p["penalty"], p["folds"] = true, t.Penalty, max(2, t.Folds)
	if delete(p, t.Penalty); t.Metric != metrics.Default(m.Fit) {
		p["metric"] = t.Metric
	}
	if metrics.HasBestCutoff(t.Metric) {
		delete(p, "threshold")
	}
	if t.Gammas != nil {
		delete(p, "gamma")
	}
	if m.Fit.ByLabel { // whose default λ₁ follows λ
		delete(p, "l1")
	}
	p.set("time", t.Time)
	if p.set("l1_ratio", t.L1Ratio); t.L1Ratio != nil && *t.L1Ratio < 1 {
		delete(p, "l2")
	}
	if t.Rule == spec.OneErrorRule {
		p["rule"] = t.Rule
	}
}

func (p parameters) setSolver(fit *spec.Fit) {
	run := fit.Run
	if run == nil {
		p.set("tol", fit.Tolerance)
		return
	}
	p["solver"], p["steps"] = fit.Solver, run.Steps
	if p.set("radius", run.Radius); fit.Solver == "sgd" {
		p["batch"] = run.Batch
	}
}

func (p parameters) setColumns(t *feature.Table) {
	lists := map[string][]string{}
	named := map[feature.Kind]string{feature.Category: "categorical", feature.Number: "numeric", feature.Date: "numeric", feature.Text: "text"}
	areScaled, hasNumbers := false, false
	for at, c := range t.Columns {
		switch {
		case c.Kind == feature.Omitted && c.Why == "":
			lists["ignore"] = append(lists["ignore"], c.Name)
		case c.Overruled:
			lists[named[c.Kind]] = append(lists[named[c.Kind]], c.Name)
		}
		if t.IsFeature(at) && c.IsNumeric() {
			areScaled, hasNumbers = areScaled || c.Scale != 1 || c.Centre != 0, true
		}
	}
	for name, list := range lists {
		p[name] = list
	}
	for name, at := range map[string]*int{"offset": t.Offset, "exposure": t.Exposure, "frequency": t.Frequency} {
		if at != nil {
			p[name] = t.Columns[*at].Name
		}
	}
	var crosses [][2]string
	for _, cross := range t.Crosses {
		crosses = append(crosses, [2]string{t.Columns[cross[0]].Name, t.Columns[cross[1]].Name})
	}
	p.set("cross", crosses)
	p.set("no_scale", hasNumbers && !areScaled)
	p.set("missing", t.MissingWords)
}

// setExpansion names the kinds that a table has, unless a search chose them.
func (p parameters) setExpansion(t *feature.Table, tuning *spec.Tuning) {
	if tuning != nil && tuning.Folds > 0 {
		p.set("expand", tuning.Expand)
		return
	}
	p.set("expand", t.Expansion.Kinds())
}
