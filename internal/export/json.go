// Package export writes models and predictions in forms that other tools read.
package export

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
)

// JSON writes the whole of a model, as docs/export.md describes it: the classes,
// each score's intercept and nonzero weights by name, and what else scoring needs.
func JSON(w io.Writer, m *model.Model) error {
	classes, err := json.Marshal(m.Classes())
	if err != nil {
		return err
	}
	intercepts, err := json.Marshal(m.Intercepts())
	if err != nil {
		return err
	}
	naming := m.Schema.Coding().DistinctNaming()
	rest, err := json.MarshalIndent(describeScoring(m, naming), "", "  ")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "{\"classes\": %s, \"intercept\": %s, \"weights\": [", classes, intercepts)
	for score := range m.Scores() {
		if score > 0 {
			out.WriteString(", ")
		}
		terms, _ := m.InFileUnits(score)
		if err := writeWeights(out, nameWeights(terms, naming)); err != nil {
			return err
		}
	}
	out.WriteString("],")
	out.Write(rest[len("{"):])
	out.WriteString("\n")
	return out.Flush()
}

// writeWeights writes an object with one weight to a line.
func writeWeights(out *bufio.Writer, weights []namedWeight) error {
	out.WriteString("{")
	separator := "\n  "
	for _, w := range weights {
		if w.weight == 0 {
			continue
		}
		key, err := json.Marshal(w.name)
		if err != nil {
			return err
		}
		line := append(append(append(out.AvailableBuffer(), separator...), key...), ": "...)
		out.Write(strconv.AppendFloat(line, w.weight, 'g', -1, 64))
		separator = ",\n  "
	}
	out.WriteString("\n}")
	return nil
}

type namedWeight struct {
	name   string
	weight float64
}

// nameWeights restates a score so that a row with a missing number has only the
// feature column=(missing). The model takes such a number as its column's mean, so
// each weight on the number, alone or in a product, adds that mean's part to the
// same weight on the missing cell.
func nameWeights(terms []feature.Term, naming feature.Naming) (weights []namedWeight) {
	places := map[string]int{} // of the names that several terms add to
	for _, t := range terms {
		for _, c := range naming.Cases(t.Index) {
			if at, seen := places[c.Name]; seen {
				weights[at].weight += t.Weight * c.Value
				continue
			}
			if c.IsMissing {
				places[c.Name] = len(weights)
			}
			weights = append(weights, namedWeight{c.Name, t.Weight * c.Value})
		}
	}
	return weights
}
