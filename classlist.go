package descent

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/stream"
)

// A classList numbers a stream's classes as they appear.
type classList struct {
	steps   *stream.Learner
	names   []string
	weights []float64
	ofLabel map[float64]int
	// guessed is set if it was only the first rows that made the labels classes.
	guessed      bool
	namedWeights map[string]float64
	positive     string
}

func newClassList(steps *stream.Learner, known []string, opts Options) *classList {
	c := &classList{steps: steps, ofLabel: map[float64]int{}, namedWeights: opts.ClassWeights, positive: opts.Positive}
	for _, name := range known {
		c.add(name)
	}
	return c
}

func (c *classList) add(name string) {
	weight := 1.0
	for named, w := range c.namedWeights {
		if block.MatchClass([]string{name}, named) != nil {
			weight = w
		}
	}
	c.names, c.weights = append(c.names, name), append(c.weights, weight)
}

// find returns a label's class, which is a new one if afford allows more scores.
func (c *classList) find(rows *block.Set, label float64, afford func(moreScores int) error) (int, error) {
	if class, known := c.ofLabel[label]; known {
		return class, nil
	}
	name := rows.LabelName(label)
	if !slices.Contains(c.names, name) {
		if len(c.names) >= 2 && (c.guessed && label != math.Trunc(label) || len(c.names) == model.MaxClasses) {
			return 0, fmt.Errorf("the label %s would be class number %s, though the first %s rows looked like a few classes.\n"+
				"If the labels are quantities, use --task regress", text.Quote(name), text.Count(len(c.names)+1), text.Count(dataset.FirstRows))
		}
		switch {
		case len(c.names) == 2 && c.positive != "":
			return 0, fmt.Errorf("the label %s is a third class, but only one of two can be positive", text.Quote(name))
		case rows.Schema().Coding().Table == nil && len(c.names) > 0 && isNumber(c.names[0]) != isNumber(name):
			return 0, fmt.Errorf("the label %s is unlike the model's classes (%s): they must be all numbers or all words", text.Quote(name), text.List(c.names))
		}
		if err := afford(model.ScoresFor(len(c.names)+1) - model.ScoresFor(len(c.names))); err != nil {
			return 0, err
		}
		c.add(name)
		c.steps.AddClass()
	}
	c.ofLabel[label] = slices.Index(c.names, name)
	return c.ofLabel[label], nil
}

func isNumber(name string) bool {
	_, err := strconv.ParseFloat(name, 64)
	return err == nil
}

// sorted returns the classes as a model has them, and the number of each.
func (c *classList) sorted(positive string) (classes []string, order []int, err error) {
	t := target{classes: slices.Clone(c.names), labels: make([]float64, len(c.names))}
	slices.SortFunc(t.classes, block.CompareClasses)
	err = t.settle(positive)
	for _, name := range t.classes {
		order = append(order, slices.Index(c.names, name))
	}
	return t.classes, order, err
}
