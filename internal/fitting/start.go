package fitting

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// startFor returns a model in the terms of other rows and classes, or nil if it cannot be put in them. It
// has the weights of the features and classes that both have, and 0 for the rest.
func startFor(from *model.Model, schema *feature.Schema, classes []string) *model.Model {
	if from == nil || !from.IsDense() || (from.Classes() == nil) != (classes == nil) {
		return nil
	}
	if feature.Same(from.Schema, schema) && slices.Equal(from.Classes(), classes) {
		return from
	}
	old, k := from.Schema.Coding(), model.ScoresFor(len(classes))
	if old.IsExpanded() || schema.Coding().IsExpanded() || old.IsNamed() != schema.Coding().IsNamed() {
		return nil // knots differ from one fit to the next
	}
	m := &model.Model{Schema: schema, Loss: from.Loss, Weights: make([]float64, (schema.Len()+1)*k), Fit: spec.Fit{Classes: classes}}
	find, rescore := featureFinder(from.Schema, schema), scoreMapping(from, classes)
	intercepts := m.Weights[schema.Len()*k:]
	rescore(intercepts, from.Schema.Len())
	for j, index := range schema.Indices() {
		before, found := find(index)
		if !found {
			continue
		}
		// w·(x − c)/s = (w·s′/s)·(x − c′)/s′ + w·(c′ − c)/s
		weights := m.Weights[j*k:][:k]
		oldCentre, oldScale := old.Units(from.Schema.Indices()[before])
		centre, scale := schema.Coding().Units(index)
		rescore(weights, int(before))
		floats.AddScaled(intercepts, (centre-oldCentre)/oldScale, weights)
		floats.Scale(scale/oldScale, weights)
	}
	return m
}

// absentScore is that of a class with no rows, whose best score is −∞. Its probability is then below 1e-13.
const absentScore = -30

// WithAbsentClasses returns a fitted model with any classes that only its start had. Settings for just two classes rule that out.
func (j *Job) WithAbsentClasses(m *model.Model) *model.Model {
	absent, fit := j.absentClasses(), &m.Fit
	if absent == nil || fit.PositiveIsNamed || fit.Threshold != nil || fit.HasOffset || m.HasSigns() || fit.Calibration != nil || !fit.HasIntercept {
		return m
	}
	wider := *m
	wider.Fit.Classes = slices.SortedFunc(slices.Values(slices.Concat(fit.Classes, absent)), block.CompareClasses)
	wider.Fit.AbsentClasses, wider.Fit.MeasuredClass = absent, ""
	k, rescore := wider.Scores(), scoreMapping(m, wider.Classes())
	wider.Weights = make([]float64, (m.Schema.Len()+1)*k)
	for feature := range m.Schema.Len() + 1 {
		rescore(wider.Weights[feature*k:][:k], feature)
	}
	for _, class := range absent {
		wider.Weights[m.Schema.Len()*k+slices.Index(wider.Classes(), class)] = absentScore
	}
	return &wider
}

func (j *Job) absentClasses() (absent []string) {
	if j.Options.Initial == nil || j.Options.Initial.Fit.ByLabel || j.Problem.Classes == nil {
		return nil
	}
	for _, class := range j.Options.Initial.Classes() {
		if block.MatchClass(j.Problem.Classes, class) == nil {
			absent = append(absent, class)
		}
	}
	if len(absent)+len(j.Problem.Classes) > model.MaxClasses {
		return nil
	}
	return absent
}

// checkSpellings refuses labels that would keep a class of the start under two names.
func (j *Job) checkSpellings() error {
	if j.absentClasses() == nil {
		return nil
	}
	for _, class := range j.Problem.Classes {
		if err := problem.CheckSpelling(j.Options.Initial.Classes(), class); err != nil {
			return err
		}
	}
	return nil
}

// featureFinder returns the function that finds, for an index of one schema, the same feature of an earlier one.
func featureFinder(earlier, later *feature.Schema) func(index uint32) (uint32, bool) {
	if c := later.Coding(); !c.IsNamed() || c.Table == nil && c.HashBits > 0 {
		return earlier.Feature
	}
	byName := make(map[string]uint32, earlier.Len())
	for j := range earlier.Len() {
		byName[earlier.Name(j)] = uint32(j)
	}
	return func(index uint32) (uint32, bool) {
		j, found := byName[later.Coding().Name(index)]
		return j, found
	}
}

// scoreMapping returns the function that sets a feature's weights for some classes, from those that a model has for its own.
func scoreMapping(from *model.Model, classes []string) func(weights []float64, feature int) {
	k := from.Scores()
	if classes == nil {
		return func(weights []float64, j int) { weights[0] = from.Weights[j] }
	}
	places := make([]int, len(classes))
	for at, class := range classes {
		places[at] = slices.Index(from.Classes(), class)
	}
	ofClass := func(j, class int) float64 {
		switch place := places[class]; {
		case place < 0:
			return 0
		case k == 1 && len(classes) > 2 && from.Loss.Traits().Link != loss.Logit: // each class is against the rest
			return from.Weights[j] * float64(2*place-1)
		case k == 1: // one score is the difference of two
			return from.Weights[j] * (float64(place) - 0.5)
		default:
			return from.Weights[j*k+place]
		}
	}
	return func(weights []float64, j int) {
		for class := range weights {
			weights[class] = ofClass(j, class)
		}
		if len(classes) == 2 {
			weights[0] = ofClass(j, 1) - ofClass(j, 0)
		}
	}
}
