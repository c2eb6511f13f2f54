package problem

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

// classes returns the classes in a model's order, and the total weight of each one's rows.
func (s Source) classes(positive string) (classes []string, weights []float64, err error) {
	labels := s.Labels
	if labels.distinct() > model.MaxLabels {
		return nil, nil, option.Errorf("there are %s or more distinct labels, but at most %s can be classes.\n"+
			"If they are quantities, use %s", text.Count(labels.distinct()), text.Count(model.MaxLabels), option.Set("Task", string(spec.Regress)))
	}
	if distinct := labels.distinct(); distinct > fewLabels && 10*distinct > 9*labels.Rows && !labels.AreSets {
		return nil, nil, option.Errorf("the %s have %s distinct labels, such as %s, so there is nothing to learn of any class.\n"+
			"Check the target and how the columns are separated or, if the labels are quantities, use %s",
			text.Plural(labels.Rows, "row"), text.Count(distinct), text.Quote(cmp.Or(labels.FirstWord, labels.FirstNumber)), option.Set("Task", string(spec.Regress)))
	}
	weightOf := map[string]float64{}
	for number, count := range labels.Numbers {
		weightOf[block.NumberName(number)] = count.Weight
	}
	for word, count := range labels.Words {
		weightOf[word] = count.Weight
	}
	compare := block.CompareClasses
	if labels.FirstWord != "" && !s.Coding.NamedLabels && !labels.AreSets && !s.isFastText() {
		compare = strings.Compare
	}
	classes = slices.SortedFunc(maps.Keys(weightOf), compare)
	if labels.AreSets && len(classes) < 2 {
		return nil, nil, fmt.Errorf("the rows have %s among them, and a model of several needs at least two", text.Plural(len(classes), "distinct label"))
	}
	if err := ArrangeClasses(classes, positive); err != nil {
		return nil, nil, err
	}
	for _, class := range classes {
		weights = append(weights, weightOf[class])
	}
	return classes, weights, nil
}

// ArrangeClasses checks that there are at least two classes. If a positive class is
// named there must be exactly two, and it is put second.
func ArrangeClasses(classes []string, positive string) error {
	switch {
	case len(classes) == 0:
		return ErrNoRows
	case len(classes) == 1:
		return fmt.Errorf("every row has the label %s; there is only one class, and a classifier needs two", text.Quote(classes[0]))
	case positive == "":
		return nil
	case len(classes) > 2:
		return fmt.Errorf("only one of two classes can be positive, and there are %d: %s", len(classes), text.List(classes))
	}
	class, err := findClass(classes, positive)
	if err == nil && class == 0 {
		slices.Reverse(classes)
	}
	return err
}

// checkNotQuantities refuses classes that are shares or measurements, unless the task says that they are classes.
func checkNotQuantities(classes []string, opts Options) error {
	fraction, areShares := "", true
	for _, class := range classes {
		x, err := strconv.ParseFloat(class, 64)
		if err != nil {
			return nil //nolint:nilerr // a word is a class
		}
		if x != math.Trunc(x) && fraction == "" {
			fraction = class
		}
		areShares = areShares && 0 <= x && x <= 1
	}
	if opts.Task == spec.Classify || fraction == "" || len(classes) <= 2 || len(classes) <= fewLabels && !areShares {
		return nil
	}
	advice := option.Errorf("To predict them as numbers, use %s", option.Set("Loss", defaultForNumbers.Name()))
	if areShares {
		advice = option.Errorf("For a logistic model of a share s, give its row twice: as 1 with the %s s, and as 0 with 1 − s", option.Name("Weight"))
	}
	return option.Invalid("the labels are %s such as %s, and each would be a class.\n%w.\nIf they are classes, say %s",
		text.Plural(len(classes), "distinct number"), text.Quote(fraction), advice, option.Set("Task", string(spec.Classify)))
}

// CheckSpelling refuses a new label that is likely to be one of a model's two classes, written in another way.
func CheckSpelling(classes []string, label string) error {
	for _, spellings := range [][]string{{"0", "-1", "false", "no"}, {"1", "true", "yes"}} {
		isOne := func(name string) bool { return slices.Contains(spellings, strings.ToLower(name)) }
		if at := slices.IndexFunc(classes, isOne); len(classes) == 2 && at >= 0 && isOne(label) && !slices.Contains(classes, label) {
			return fmt.Errorf("the label %s is new, but may be the class %s of the model to go on from.\n"+
				"Write it as that model does or, if there are three classes, train a model on rows of them all", text.Quote(label), text.Quote(classes[at]))
		}
	}
	return nil
}

// MeasuredClass returns the one of two classes whose precision, recall and F1 are meant, given the weight of each.
// That is the positive one if the user named it, or one whose name means yes, or else the rarer. It is "" for more classes.
func MeasuredClass(classes []string, weights []float64, positive string) string {
	if len(classes) != 2 {
		return ""
	}
	meansYes := func(class, other string) bool {
		return slices.Contains([]string{"true", "yes", "t", "y"}, strings.ToLower(class)) || class == "1" && other != "2"
	}
	if positive != "" || meansYes(classes[1], classes[0]) || !meansYes(classes[0], classes[1]) && weights[1] <= weights[0] {
		return classes[1]
	}
	return classes[0]
}

// findClass returns the position of the class that a user means by a name.
func findClass(classes []string, name string) (int, error) {
	if found := block.MatchClass(classes, name); len(found) == 1 {
		return found[0], nil
	}
	return 0, fmt.Errorf("%s is not one of the classes: %s", text.Quote(name), text.List(classes))
}

// classWeights returns what the options multiply the weights of each class's rows by,
// or nil if they leave them alone. totals has the weight of each class before that.
func classWeights(classes []string, totals []float64, opts Options) ([]float64, error) {
	if !opts.Balanced && len(opts.ClassWeights) == 0 {
		return nil, nil
	}
	factors := slices.Repeat([]float64{1}, len(classes))
	if opts.Balanced {
		each := floats.Sum(totals) / float64(len(classes))
		for class, total := range totals {
			factors[class] = each / total
		}
	}
	for _, name := range slices.Sorted(maps.Keys(opts.ClassWeights)) {
		class, err := findClass(classes, name)
		if err != nil {
			return nil, err
		}
		factors[class] *= opts.ClassWeights[name]
	}
	return factors, nil
}

// ClassLabels returns, for each class, the label by which some rows know it. That is
// NaN if they have no such label.
func ClassLabels(classes []string, rows *block.Set) []float64 {
	labelOf := make(map[string]float64, len(classes))
	if rows.LabelNames() == nil {
		for _, class := range classes {
			if number, err := strconv.ParseFloat(class, 64); err == nil {
				labelOf[class] = number
			}
		}
	}
	for label, name := range rows.LabelNames() {
		labelOf[name] = float64(label)
	}
	labels := make([]float64, len(classes))
	for at, class := range classes {
		label, found := labelOf[class]
		if !found {
			label = math.NaN()
		}
		labels[at] = label
	}
	return labels
}

// ClassOf returns a function that gives the position of the class of a label of some rows.
func ClassOf(classes []string, rows *block.Set) func(label float64) int {
	classOf := make(map[float64]int, len(classes))
	for class, label := range ClassLabels(classes, rows) {
		classOf[label] = class
	}
	return func(label float64) int { return classOf[label] }
}

// WeighClasses returns the rows with their weights multiplied by a factor for each class.
// With no factors it returns them as they are.
func WeighClasses(rows *block.Set, classes []string, factors []float64) *block.Set {
	if factors == nil {
		return rows
	}
	classOf := ClassOf(classes, rows)
	return rows.Reweigh(func(b *block.Block, i, _ int) float64 { return b.WeightOf(i) * factors[classOf(b.Label[i])] })
}
