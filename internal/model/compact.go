package model

import "slices"

// WithoutZeros returns the model without the features that bear on neither a score nor an interval.
func (m *Model) WithoutZeros(dropsNames bool) *Model {
	k, lean := m.Scores(), *m
	var indices []uint32
	switch {
	case m.Machine != nil:
		return &lean
	case m.ByFeature != nil:
		lean.ByFeature = &Sparse{Starts: slices.Compact(slices.Clone(m.ByFeature.Starts)), Index: m.ByFeature.Index, Value: m.ByFeature.Value}
		for j, index := range m.Schema.Indices() {
			if scores, _ := m.ByFeature.Row(j); len(scores) > 0 {
				indices = append(indices, index)
			}
		}
	default:
		lean.Weights = nil
		for j, index := range m.Schema.Indices() {
			if own := m.Weights[j*k:][:k]; slices.ContainsFunc(own, func(w float64) bool { return w != 0 }) || m.SpreadWeight(index) != 0 {
				indices, lean.Weights = append(indices, index), append(lean.Weights, own...)
			}
		}
		lean.Weights = append(lean.Weights, m.fittedIntercepts()...)
	}
	// The spread of an interval has indices of its own, which must keep their meaning.
	lean.Schema = m.Schema.Keeping(indices, dropsNames && (m.Intervals == nil || m.Intervals.ByRow == nil))
	return &lean
}

// Compact returns the model with only what is needed to score and explain rows.
func (m *Model) Compact() *Model {
	c := m.WithoutZeros(true)
	c.Stream, c.Histories, c.Inference, c.Fit.Tuning = nil, nil, nil, nil
	return c
}
