// Package export writes models and predictions in forms that other tools read.
package export

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/modelfile"
)

// JSON writes the whole of a model, as docs/export.md describes it: the classes,
// each score's intercept and nonzero weights by name, and what else scoring needs.
func JSON(w io.Writer, m *model.Model) error {
	if err := cmp.Or(checkNoLaterNames(m), checkNoKernelOfProducts(m)); err != nil {
		return fmt.Errorf("the JSON export cannot express %w", err)
	}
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
	key, lists := "weights", m.Scores()
	listOf := func(score int) []namedWeight {
		terms, _ := m.InFileUnits(score)
		return nameWeights(terms, naming)
	}
	if m.Machine != nil {
		key, lists = "support_vectors", len(m.Machine.Rows)
		listOf = func(i int) (entries []namedWeight) {
			for _, t := range supportVector(m, i) {
				entries = append(entries, namedWeight{naming.Name(t.Index), t.Weight})
			}
			return entries
		}
	}
	fmt.Fprintf(out, "{\"classes\": %s, \"intercept\": %s, %q: [", classes, intercepts, key)
	for k := range lists {
		if k > 0 {
			out.WriteString(", ")
		}
		if err := writeWeights(out, listOf(k)); err != nil {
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

// checkNoLaterNames refuses a model in which listed names and hashes stand side by side.
func checkNoLaterNames(m *model.Model) error {
	if c := m.Schema.Coding(); c.LaterHashBits > 0 && slices.ContainsFunc(m.Schema.Indices(), c.IsHash) {
		return errors.New("the names that a stream added to a batch fit; score with descent, or fit all the rows again")
	}
	return nil
}

// checkNoKernelOfProducts refuses support vectors whose features the export does not describe.
func checkNoKernelOfProducts(m *model.Model) error {
	if t := m.Schema.Coding().Table; m.Machine != nil && t != nil && t.Crosses != nil {
		return option.Errorf("a %s on crossed columns; train without %s", option.Name("Kernel"), option.Name("Cross"))
	}
	return nil
}

// Formats are the forms that a model can be written in, by name.
var Formats = map[string]func(io.Writer, *model.Model) error{
	"json": JSON, "liblinear": LIBLINEAR, "libsvm": LIBSVM, "onnx": ONNX,
	"compact": func(w io.Writer, m *model.Model) error { return modelfile.Write(w, m.Compact()) },
}
