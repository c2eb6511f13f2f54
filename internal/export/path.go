package export

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"slices"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
)

// A Path is the models at some falling penalties.
type Path struct {
	Lambdas []float64
	Models  []*model.Model
}

// A Weight is one feature's in one score, at each penalty of a path.
type Weight struct {
	Feature string
	Score   int
	// Values are in the file's units, and Strengths on the standardised feature.
	Values, Strengths []float64
}

// Weights returns those that are not always 0, in the order that they enter.
func (p Path) Weights() (all []Weight) {
	places := map[[2]uint32]int{}
	for k, m := range p.Models {
		for score := range m.Scores() {
			terms, _ := m.InFileUnits(score)
			slices.SortStableFunc(terms, func(a, b feature.Term) int { return cmp.Compare(math.Abs(b.Strength), math.Abs(a.Strength)) })
			for _, t := range terms {
				key := [2]uint32{t.Index, uint32(score)}
				if _, known := places[key]; !known {
					places[key] = len(all)
					all = append(all, Weight{m.Schema.Coding().Name(t.Index), score, make([]float64, len(p.Models)), make([]float64, len(p.Models))})
				}
				all[places[key]].Values[k], all[places[key]].Strengths[k] = t.Weight, t.Strength
			}
		}
	}
	return all
}

// Name returns what to call a feature's weight in a score.
func (p Path) Name(feature string, score int) string {
	if m := p.Models[0]; m.Scores() > 1 {
		return feature + " for " + m.Classes()[score]
	}
	return feature
}

// PathColumns start each line of a path's CSV.
var PathColumns = []string{"lambda", "nonzeros", "objective", "lower_bound"}

// CSV writes a line for each penalty, with a column for each intercept and weight.
func (p Path) CSV(w io.Writer) error {
	out, names, weights := &csvLines{out: csv.NewWriter(w)}, slices.Clone(PathColumns), p.Weights()
	for score := range p.Models[0].Scores() {
		names = append(names, p.Name(model.InterceptName, score))
	}
	for _, weight := range weights {
		names = append(names, p.Name(weight.Feature, weight.Score))
	}
	_ = out.start(names) // flush has any error
	for k, m := range p.Models {
		for _, x := range append([]float64{p.Lambdas[k], float64(m.Nonzeros()), m.Fit.Objective, *cmp.Or(m.Fit.LowerBound, new(math.NaN()))}, m.Intercepts()...) {
			out.number(x)
		}
		for _, weight := range weights {
			out.number(weight.Values[k])
		}
		out.endLine()
	}
	return out.flush()
}

// JSON writes the classes, and each penalty's proof and nonzero weights.
func (p Path) JSON(w io.Writer) error {
	type step struct {
		Lambda     float64              `json:"lambda"`
		L1         float64              `json:"l1"`
		L2         float64              `json:"l2"`
		Objective  float64              `json:"objective"`
		LowerBound *float64             `json:"lower_bound"`
		Converged  bool                 `json:"converged"`
		Intercept  []float64            `json:"intercept"`
		Weights    []map[string]float64 `json:"weights"`
	}
	steps, naming := make([]step, len(p.Models)), p.Models[0].Schema.Coding().DistinctNaming()
	for k, m := range p.Models {
		steps[k] = step{p.Lambdas[k], m.Fit.L1, m.Fit.L2, m.Fit.Objective, m.Fit.LowerBound, m.Fit.Converged, m.Intercepts(), nil}
		for score := range m.Scores() {
			terms, _ := m.InFileUnits(score)
			steps[k].Weights = append(steps[k].Weights, map[string]float64{})
			for _, t := range terms {
				steps[k].Weights[score][naming.Name(t.Index)] = t.Weight
			}
		}
	}
	return json.NewEncoder(w).Encode(struct {
		Lambdas []float64 `json:"lambdas"`
		Classes []string  `json:"classes"`
		Path    []step    `json:"path"`
	}{p.Lambdas, p.Models[0].Classes(), steps})
}
