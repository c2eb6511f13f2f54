package fitting

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

// startFor returns a model in the terms of other rows and classes, or nil if it cannot be put in them. It
// has the weights of the features and classes that both have, and 0 for the rest.
func startFor(from *model.Model, schema *feature.Schema, classes []string) *model.Model {
	if from == nil || (from.Classes() == nil) != (classes == nil) {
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
