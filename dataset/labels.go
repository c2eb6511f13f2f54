package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/cell"
)

// labelling checks the labels and weights of some number of rows.
func (o Options) labelling(rows int, classes *classCodes) (block.Labelling, error) {
	result := block.Labelling{Labels: o.Labels, Weights: o.Weights, Offsets: o.Offsets}
	if o.LabelSets != nil && (o.Labels != nil || o.Classes != nil) {
		return result, option.Errorf("%s takes the place of %s and %s", option.Name("LabelSets"), option.Name("Labels"), option.Name("Classes"))
	}
	for i, set := range o.LabelSets {
		if slices.Contains(set, "") {
			return result, fmt.Errorf("row %d: a label is empty", i)
		}
		o.Classes = append(o.Classes, cell.JoinLabels(slices.Clone(set)))
	}
	switch labels := len(o.Labels) + len(o.Classes); {
	case o.Labels != nil && o.Classes != nil:
		return result, option.Errorf("give %s or %s, not both", option.Name("Labels"), option.Name("Classes"))
	case labels == 0 && rows > 0:
		return result, option.Errorf("rows to train on need %s or %s; rows to score need a model's %s",
			option.Name("Labels"), option.Name("Classes"), option.Name("Schema"))
	case labels != rows:
		return result, fmt.Errorf("there are %d labels for %d rows", labels, rows)
	case o.Weights != nil && len(o.Weights) != rows:
		return result, fmt.Errorf("there are %d weights for %d rows", len(o.Weights), rows)
	case o.Offsets != nil && len(o.Offsets) != rows:
		return result, fmt.Errorf("there are %d offsets for %d rows", len(o.Offsets), rows)
	}
	if i := slices.IndexFunc(o.Offsets, func(offset float64) bool { return !(math.Abs(offset) <= feature.MaxNumber) }); i >= 0 {
		return result, fmt.Errorf("row %d: the offset is %v", i, o.Offsets[i])
	}
	for i, label := range o.Labels {
		if math.IsNaN(label) || math.IsInf(label, 0) {
			return result, fmt.Errorf("row %d: the label is %v", i, label)
		}
	}
	for i, weight := range o.Weights {
		if err := checkWeight(weight); err != nil {
			return result, fmt.Errorf("row %d: %w", i, err)
		}
	}
	if o.Classes == nil {
		return result, nil
	}
	result.Labels = make([]float64, rows)
	for i, class := range o.Classes {
		code, err := classes.code(class)
		if err != nil {
			return result, fmt.Errorf("row %d: %w", i, err)
		}
		result.Labels[i] = code
	}
	result.Names = slices.Clip(classes.names)
	return result, nil
}

func checkWeight(weight float64) error {
	if weight < 0 || math.IsNaN(weight) || math.IsInf(weight, 0) {
		return fmt.Errorf("the weight is %v, but must be finite and not negative", weight)
	}
	return nil
}

// classCodes numbers the names of classes in order of appearance.
type classCodes struct {
	names []string
	codes map[string]float64
}

func (c *classCodes) code(name string) (float64, error) {
	if code, known := c.codes[name]; known {
		return code, nil
	}
	if name == "" {
		return 0, errors.New("the class is empty")
	}
	if !utf8.ValidString(name) { // a model file could not keep it
		return 0, fmt.Errorf("the class %s is not UTF-8 text", text.Quote(name))
	}
	if c.codes == nil {
		c.codes = map[string]float64{}
	}
	name = strings.Clone(name) // it may be part of a large string, or of mapped memory
	c.codes[name] = float64(len(c.names))
	c.names = append(c.names, name)
	return c.codes[name], nil
}
