package stream

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/spec"
)

// A classList numbers a stream's classes as they appear.
type classList struct {
	names   []string
	weights []float64 // what each one's rows are multiplied by
	// ofLabel has the classes of the labels seen so far, which are positions in labelNames unless that is nil.
	ofLabel    map[float64]int
	labelNames []string
	// guessed is set if it was only the first rows that made the labels classes.
	guessed bool
	// earlier are those of the model that the stream goes on from.
	earlier      []string
	namedWeights map[string]float64
	positive     string
}

func newClassList(opts problem.Options) *classList {
	return &classList{ofLabel: map[float64]int{}, namedWeights: opts.ClassWeights, positive: opts.Positive, guessed: opts.NamedTask() == ""}
}

func (c *classList) add(name string) {
	factor := 1.0
	for _, named := range slices.Sorted(maps.Keys(c.namedWeights)) {
		if block.MatchClass([]string{name}, named) != nil {
			factor = c.namedWeights[named]
		}
	}
	c.names = append(c.names, name)
	c.weights = append(c.weights, factor)
}

// checkNew returns an error if a label that is none of the classes cannot become one.
func (c *classList) checkNew(rows *block.Set, label float64) error {
	name := rows.LabelName(label)
	count := len(c.names)
	looksLikeQuantity := c.guessed && label != math.Trunc(label)
	switch {
	case strings.HasSuffix(name, cell.LabelEnd):
		return option.Errorf("a row has several labels or none, which is not available with %s", option.Name("Learner"))
	case count >= 2 && looksLikeQuantity || count == model.MaxClasses:
		return option.Errorf("the label %s would be class number %s, though the first %s rows looked like a few classes.\n"+
			"If the labels are quantities, use %s",
			text.Quote(name), text.Count(count+1), text.Count(dataset.FirstRows), option.Set("Task", string(spec.Regress)))
	case count == 2 && c.positive != "":
		return fmt.Errorf("the label %s is a third class, but only one of two can be positive", text.Quote(name))
	case count > 0 && rows.Schema().Coding().Table == nil && isNumber(c.names[0]) != isNumber(name):
		return fmt.Errorf("the label %s is unlike the model's classes (%s): they must be all numbers or all words", text.Quote(name), text.List(c.names))
	}
	return problem.CheckSpelling(c.earlier, name)
}

func isNumber(name string) bool {
	_, err := strconv.ParseFloat(name, 64)
	return err == nil
}

// sorted returns the classes in a model's order, and the number of each in this list.
func (c *classList) sorted() (classes []string, numbers []int, err error) {
	classes = slices.SortedFunc(slices.Values(c.names), block.CompareClasses)
	if err := problem.ArrangeClasses(classes, c.positive); err != nil {
		return nil, nil, err
	}
	for _, name := range classes {
		numbers = append(numbers, slices.Index(c.names, name))
	}
	return classes, numbers, nil
}

// noteNames takes the names of some rows' labels. Rows from another source may number those differently.
func (c *classList) noteNames(names []string) {
	if len(names) < len(c.labelNames) || !slices.Equal(names[:len(c.labelNames)], c.labelNames) || c.labelNames == nil && names != nil {
		clear(c.ofLabel)
	}
	c.labelNames = names
}
