package problem

import (
	"maps"
	"slices"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
)

// Factors multiply the penalty of a table's columns, by place, or of numbered features, by index.
type Factors map[int]float64

// A factor other than 0 is within this ratio of 1. Further out, it is better said as 0 or by leaving the column out.
const factorRange = 1e6

func checkFactors(factors map[string]float64) error {
	for _, name := range slices.Sorted(maps.Keys(factors)) {
		if f := factors[name]; f != 0 && !(1/factorRange <= f && f <= factorRange) {
			return option.Invalid("%s for %s must be 0, or from 1e-6 to 1e6; not %v", option.Name("PenaltyFactors"), text.Quote(name), f)
		}
	}
	return nil
}

func (p *Problem) setFactors(named map[string]float64, c *feature.Coding) error {
	p.Factors = Factors{}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		places, err := findColumns([]string{name}, c, "PenaltyFactors")
		if err != nil {
			return err
		}
		for _, at := range places {
			if t := c.Table; t != nil && t.Columns[at].Why != feature.Constant {
				if first, end := t.Columns[at].Indices(); !t.IsFeature(at) || first == end {
					return option.Invalid("%s is for a column with weights of its own, and %s has none (%s)", option.Name("PenaltyFactors"), text.Quote(name), t.Use(at, false))
				}
			}
			p.Factors[at] = named[name]
		}
	}
	return nil
}

// Of returns the factor of each weight, where each feature has one for each score. It returns nil if there are none.
//
// A column's curves, pairs and crosses have too many weights to go free, so they take its factor only if that is above 1.
func (f Factors) Of(schema *feature.Schema, scores int) (factors []float64) {
	if len(f) == 0 {
		return nil
	}
	for _, index := range schema.Indices() {
		factor := 1.0
		columns, isOwn := schema.Coding().ColumnsOf(index)
		for _, column := range columns {
			if named, has := f[column]; has && (isOwn || named > factor) {
				factor = named
			}
		}
		for range scores {
			factors = append(factors, factor)
		}
	}
	return factors
}
