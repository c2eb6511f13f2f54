package descent

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// A target is what a data set's labels are taken to be.
type target struct {
	classes []string  // nil for numbers
	labels  []float64 // of each class

	// Of numbers: their mean, and their robustScale if the loss has a use for it.
	mean, median, scale float64
	// narrowed is the share of the scale that the default δ and tube come from.
	narrowed float64
}

// mostLabels is how many distinct labels are counted before giving up.
const mostLabels = 1 << 16

// distinctLabels returns the labels in use, or more than mostLabels of them.
func distinctLabels(data *block.Set) []float64 {
	seen := map[float64]bool{}
	for _, b := range data.All() {
		recent := [2]float64{b.Label[0], b.Label[0]} // with two classes, these spare the map
		seen[recent[0]] = true
		for _, label := range b.Label {
			if label != recent[0] && label != recent[1] {
				seen[label], recent = true, [2]float64{label, recent[0]}
			}
		}
		if len(seen) > mostLabels {
			break
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

func findTarget(data *block.Set, opts Options) (target, error) {
	classes, labels, err := areClasses(data, opts)
	switch {
	case err != nil:
		return target{}, err
	case classes:
		return classTarget(data, labels, opts.Positive)
	}
	t, err := numericTarget(data, opts.Loss)
	if err != nil {
		return target{}, err
	}
	t.narrowed, err = t.narrowing(data, opts)
	return t, err
}

// areClasses reports whether the options or the labels say so, and if so returns the labels.
func areClasses(data *block.Set, opts Options) (classes bool, labels []float64, err error) {
	task := opts.namedTask()
	if task == Regress {
		return false, nil, nil
	}
	if labels = distinctLabels(data); task == Classify || opts.namesClasses() {
		return true, labels, nil
	}
	classes, err = lookLikeClasses(data, labels)
	return classes, labels, err
}

// lookLikeClasses reports whether labels are text, two values, or whole numbers that
// repeat. In a table those last are as likely to be a rating or a count.
func lookLikeClasses(data *block.Set, labels []float64) (bool, error) {
	if data.LabelNames() != nil || len(labels) <= 2 {
		return true, nil
	}
	const few = 20
	whole := !slices.ContainsFunc(labels, func(label float64) bool { return label != math.Trunc(label) })
	table := data.Schema().Coding().Table
	if table != nil && whole && len(labels) <= few {
		return false, invalid("the target %s has %d distinct whole numbers, from %v to %v, which may be classes or a scale.\n"+
			"Say which with --task classify or --task regress", text.Quote(table.Columns[table.Target].Name), len(labels), labels[0], labels[len(labels)-1])
	}
	return table == nil && whole && len(labels) < data.Rows() && len(labels) <= min(mostLabels, max(few, data.Rows()/2)), nil
}

func classTarget(data *block.Set, labels []float64, positive string) (target, error) {
	if len(labels) > model.MaxClasses {
		return target{}, fmt.Errorf("there are %s or more distinct labels, but at most %s can be classes.\n"+
			"If they are quantities, use --task regress", text.Count(len(labels)), text.Count(model.MaxClasses))
	}
	t := target{labels: labels}
	if data.LabelNames() != nil {
		compare := cmp.Compare[string]
		if data.Schema().Coding().NamedLabels {
			compare = block.CompareClasses
		}
		slices.SortFunc(t.labels, func(a, b float64) int { return compare(data.LabelName(a), data.LabelName(b)) })
	}
	for _, label := range t.labels {
		t.classes = append(t.classes, data.LabelName(label))
	}
	return t, t.settle(positive)
}

// settle checks that there are enough classes, and makes one the positive.
func (t target) settle(positive string) error {
	if len(t.classes) == 0 {
		return errors.New("there are no rows to train on")
	} else if len(t.classes) == 1 {
		return fmt.Errorf("every row has the label %s; there is only one class, and a classifier needs two", text.Quote(t.classes[0]))
	}
	return t.putLast(positive)
}

// checkNumber refuses a label that a regression cannot take.
func checkNumber(data *block.Set, b *block.Block, i int, l loss.Loss) error {
	switch y := b.Label[i]; {
	case data.LabelNames() != nil:
		return fmt.Errorf("%s: the label %s is not a number, which a regression needs", b.Where(i), text.Quote(data.LabelName(y)))
	case y < 0 && l == loss.Poisson{}:
		return fmt.Errorf("%s: the target %v is negative, but the poisson loss is for counts and rates", b.Where(i), y)
	case math.Abs(y) > feature.MaxNumber:
		return fmt.Errorf("%s: the target %v is beyond the limit of ±%v; rescale it", b.Where(i), y, feature.MaxNumber)
	}
	return nil
}

func numericTarget(data *block.Set, l loss.Loss) (target, error) {
	var total, sum float64
	for _, b := range data.All() {
		for i, y := range b.Label {
			if err := checkNumber(data, b, i, l); err != nil {
				return target{}, err
			}
			total, sum = total+b.WeightOf(i), sum+b.WeightOf(i)*y
		}
	}
	t := target{mean: sum / total, narrowed: 1}
	switch l.(type) {
	case loss.Huber, loss.Absolute, loss.Quantile, loss.EpsilonInsensitive:
		t.median, t.scale = robustScale(data)
		t.scale = cmp.Or(t.scale, math.Abs(t.mean), 1) // a constant target has no spread
	}
	return t, nil
}

// complete fills in the default loss and its default parameter.
func (t target) complete(l loss.Loss) loss.Loss {
	switch l {
	case nil:
		if t.classes != nil {
			return loss.Logistic{}
		}
		return loss.Squared{}
	case loss.Quantile{}:
		return loss.Quantile{Tau: 0.5}
	case loss.Huber{}:
		return loss.Huber{Delta: 1.345 * t.narrowed * t.scale}
	case loss.EpsilonInsensitive{}:
		return loss.EpsilonInsensitive{Tube: 0.1 * t.narrowed * t.scale}
	}
	return l
}

// bare returns a loss with its parameter left to the default.
func bare(l loss.Loss) loss.Loss {
	l, _ = loss.Parse(l.Name())
	return l
}

// defaultPenalty returns the λ·Σs under which rescaling a target rescales its predictions.
func (t target) defaultPenalty(l loss.Loss) float64 {
	switch l.(type) {
	case loss.Absolute, loss.Quantile, loss.EpsilonInsensitive:
		return 1 / t.scale
	case loss.Huber: // the loss shrinks with δ, and the penalty must keep step
		return t.narrowed
	case loss.Poisson:
		return cmp.Or(t.mean, 1)
	}
	return 1
}

// find returns the place of the class that a user means by name.
func (t target) find(name string) (int, error) {
	if found := block.MatchClass(t.classes, name); len(found) == 1 {
		return found[0], nil
	}
	return 0, fmt.Errorf("%s is not one of the classes: %s", text.Quote(name), text.List(t.classes))
}

// putLast makes a class the positive one.
func (t target) putLast(positive string) error {
	if positive == "" {
		return nil
	}
	if len(t.classes) > 2 {
		return fmt.Errorf("only one of two classes can be positive, and there are %d: %s", len(t.classes), text.List(t.classes))
	}
	at, err := t.find(positive)
	if err == nil && at == 0 {
		slices.Reverse(t.classes)
		slices.Reverse(t.labels)
	}
	return err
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

// place returns the y that is a label's class, counted from 0.
func (t target) place() func(label float64) float64 {
	places := make(map[float64]float64, len(t.labels))
	for class, label := range t.labels {
		places[label] = float64(class)
	}
	return func(label float64) float64 { return places[label] }
}

// classFactors returns what the options multiply each class's weights by, or nil if nothing.
func (t target) classFactors(rows *block.Set, opts Options) ([]float64, error) {
	if !opts.Balanced && len(opts.ClassWeights) == 0 {
		return nil, nil
	}
	place, factors := t.place(), slices.Repeat([]float64{1}, len(t.classes))
	if opts.Balanced {
		totals := make([]float64, len(t.classes))
		for _, b := range rows.All() {
			for i, label := range b.Label {
				totals[int(place(label))] += b.WeightOf(i)
			}
		}
		each := rows.TotalWeight() / float64(len(totals))
		for class, total := range totals {
			factors[class] = each / total
		}
	}
	for _, name := range slices.Sorted(maps.Keys(opts.ClassWeights)) {
		class, err := t.find(name)
		if err != nil {
			return nil, err
		}
		factors[class] *= opts.ClassWeights[name]
	}
	return factors, nil
}

// weighClasses returns the rows with their weights multiplied by any classFactors.
func (t target) weighClasses(rows *block.Set, factors []float64) *block.Set {
	if factors == nil {
		return rows
	}
	place := t.place()
	return rows.Reweigh(func(b *block.Block, i, _ int) float64 { return b.WeightOf(i) * factors[int(place(b.Label[i]))] })
}
