package descent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/text"
)

// A target is what a data set's labels are taken to be.
type target struct {
	classes []string
	labels  []float64 // of each class
}

// distinctLabels returns the labels in use, or more than model.MaxClasses of them.
func distinctLabels(data *block.Set) []float64 {
	seen := map[float64]bool{}
	for _, b := range data.Blocks() {
		recent := [2]float64{b.Label[0], b.Label[0]} // with two classes, these spare the map
		seen[recent[0]] = true
		for _, label := range b.Label {
			if label != recent[0] && label != recent[1] {
				seen[label], recent = true, [2]float64{label, recent[0]}
			}
		}
		if len(seen) > model.MaxClasses {
			break
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

func findTarget(data *block.Set, opts Options) (target, error) {
	t := target{labels: distinctLabels(data)}
	if data.LabelNames() != nil {
		slices.SortFunc(t.labels, func(a, b float64) int { return cmp.Compare(data.LabelName(a), data.LabelName(b)) })
	}
	for _, label := range t.labels {
		t.classes = append(t.classes, data.LabelName(label))
	}
	switch n := len(t.classes); {
	case n == 1:
		return t, fmt.Errorf("every row has the label %s; there is only one class, and a classifier needs two", text.Quote(t.classes[0]))
	case n > 2:
		return t, fmt.Errorf("the labels are %s, but only two classes can be fitted", text.List(t.classes))
	}
	return t, t.putLast(opts.Positive)
}

// find returns the place of the class that a user means by name, or −1.
func (t target) find(name string) int {
	if number, err := strconv.ParseFloat(name, 64); err == nil && !slices.Contains(t.classes, name) {
		name = block.NumberName(number)
	}
	return slices.Index(t.classes, name)
}

// putLast makes a class the positive one.
func (t target) putLast(positive string) error {
	switch at := t.find(positive); {
	case positive == "":
	case at < 0:
		return fmt.Errorf("the positive class %s is not one of the classes: %s", text.Quote(positive), text.List(t.classes))
	case at == 0:
		slices.Reverse(t.classes)
		slices.Reverse(t.labels)
	}
	return nil
}

// against returns the y that is +1 for one class and −1 for the rest.
func (t target) against(class int) func(label float64) float64 {
	positive, signs := t.labels[class], [2]float64{-1, 1}
	return func(label float64) float64 {
		side := 0 // an index, since a branch on labels cannot be predicted
		if label == positive {
			side = 1
		}
		return signs[side]
	}
}
