package model

import (
	"slices"

	"github.com/descent/descent/internal/feature"
)

// A Part is one of the terms whose sum is a table's score: a column, a part of a date, a pair or
// a cross. The part with no columns is the hashed features.
type Part struct {
	First  Side `json:"first"`
	Second Side `json:"second,omitzero"`
	// IsCross tells the products of two columns from their pair.
	IsCross bool `json:"cross,omitempty"`
}

// A Side is a column, counted from 1, or an aspect of it. The zero value is none.
type Side struct {
	Column int `json:"column"`
	// Aspect is as in a feature.Factor.
	Aspect string `json:"date_part,omitempty"`
}

// A PartSummary says how a part bore on the training rows.
type PartSummary struct {
	Part
	// Means has the mean of its contribution to each score, and Importance is the root
	// mean square of the contributions about those.
	Means      []float64 `json:"means"`
	Importance float64   `json:"importance"`
	// Histogram is kept for the most important columns of numbers, dates and categories.
	Histogram *Histogram `json:"histogram,omitempty"`
}

// A Histogram has the shares of the rows in equal bins from Low to High, or in some Categories.
type Histogram struct {
	Low        float64   `json:"low,omitempty"`
	High       float64   `json:"high,omitempty"`
	Categories []uint32  `json:"categories,omitempty"`
	Shares     []float32 `json:"shares"`
}

// IsValid reports whether a summary, which may come from a damaged file, suits a model.
func (s *PartSummary) IsValid(m *Model) bool {
	t := m.Schema.Coding().Table
	if t == nil || len(s.Means) != m.Scores() || !s.First.isValid(t) || !s.Second.isValid(t) {
		return false
	}
	h := s.Histogram
	if h == nil || h.Categories == nil || s.First.Column == 0 {
		return h == nil || s.First.Column > 0 && t.Columns[s.First.Column-1].IsNumeric()
	}
	categories := t.Columns[s.First.Column-1].Categories
	return categories != nil && len(h.Categories) > 0 && len(h.Shares) == len(h.Categories) && int(slices.Max(h.Categories)) < categories.Len()
}

func (s Side) isValid(t *feature.Table) bool {
	return s.Column == 0 || 0 < s.Column && s.Column <= len(t.Columns) && t.IsFeature(s.Column-1)
}

// Name returns what the user would call the part.
func (p Part) Name(t *feature.Table) string {
	switch {
	case p.First.Column == 0:
		return "(hashed features)"
	case p.Second.Column == 0:
		return p.First.name(t)
	case p.IsCross:
		return p.First.name(t) + "*" + p.Second.name(t) + " (products)"
	}
	return p.First.name(t) + "*" + p.Second.name(t)
}

func (s Side) name(t *feature.Table) string { return t.NameOfAspect(s.Column-1, s.Aspect) }
