package metrics

import (
	"errors"
	"iter"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/rank"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/spec"
)

// topLabels is the k of precision_at_5 and recall_at_5.
const topLabels = 5

// A labelTally measures a model that is fitted by label. Its sums are of row weights.
type labelTally struct {
	classTally
	// withLoss asks for the mean loss, which is dear.
	withLoss bool
	// labels sums the weight of each row's labels, known or not. first and top are of those that are ranked so, and exact of the rows that are wholly right.
	weight, labels, first, top, exact float64
}

// A labelFinder finds which of a model's labels the rows of one data set have.
type labelFinder struct {
	classOf map[string]int
	// has marks those of the row in hand, which are known. The others are unknown.
	has     []bool
	known   []int
	unknown []string
}

func newLabelFinder(classOf map[string]int) *labelFinder {
	return &labelFinder{classOf: classOf, has: make([]bool, len(classOf))}
}

func (f *labelFinder) find(name string) {
	for _, class := range f.known {
		f.has[class] = false
	}
	f.known, f.unknown = f.known[:0], f.unknown[:0]
	for label := range cell.Labels(name) {
		if class, known := f.classOf[label]; known {
			f.known, f.has[class] = append(f.known, class), true
		} else {
			f.unknown = append(f.unknown, label)
		}
	}
}

func (f *labelFinder) count(items []rank.Item) (right float64) {
	for _, item := range items {
		if f.has[item.At] {
			right++
		}
	}
	return right
}

func (t *labelTally) add(data *block.Set, b *block.Block, scores []float64) error {
	k, truth := t.model.Scores(), newLabelFinder(t.classOf)
	var items []rank.Item
	for i, label := range b.Label {
		row, weight := scores[i*k:][:k], b.WeightOf(i)
		if truth.find(data.LabelName(label)); len(truth.unknown) > 0 {
			t.noteUnknown(truth.unknown[0])
		}
		count := float64(len(truth.known) + len(truth.unknown))
		items = rank.Top(items, row, topLabels)
		t.weight, t.labels = t.weight+weight, t.labels+weight*count
		t.first, t.top = t.first+weight*truth.count(items[:1]), t.top+weight*truth.count(items)
		for _, class := range truth.known {
			t.rows[class]++
			t.actual[class] += weight
		}
		items = t.model.Chosen(items, row)
		for _, item := range items {
			if t.predicted[item.At] += weight; truth.has[item.At] {
				t.right[item.At] += weight
			}
		}
		if float64(len(items)) == count && truth.count(items) == count {
			t.exact += weight
		}
		for class := 0; class < k && t.withLoss; class++ {
			y := -1.0
			if truth.has[class] {
				y = 1
			}
			t.loss += weight * t.model.Loss.Value(y, row[class])
		}
	}
	return nil
}

func (t *labelTally) meanLoss() float64 { return t.loss / t.weight }

// report gives precision and recall at k as fastText does: over all the labels of all the rows.
func (t *labelTally) report(r *spec.Metrics) error {
	if floats.Sum(t.actual) == 0 && t.unknownRows > 0 {
		return t.noLabelIsKnown()
	}
	if t.labels == 0 {
		return errors.New("no row has a label to measure the model by")
	}
	r.UnknownRows, r.UnknownLabels = t.unknownRows, t.unknownLabels
	_, macroF1 := t.reportClasses(r)
	r.Values = map[string]float64{
		"accuracy":       t.exact / t.weight,
		"precision_at_1": t.first / t.weight,
		"precision_at_5": t.top / t.weight / float64(min(topLabels, len(t.actual))),
		"recall_at_5":    t.top / t.labels,
		"micro_f1":       2 * floats.Sum(t.right) / (t.labels + floats.Sum(t.predicted)),
		"macro_f1":       macroF1,
	}
	commonest := floats.MaxIdx(t.actual)
	r.Baseline = spec.Baseline{Class: t.model.Classes()[commonest], Values: map[string]float64{
		"precision_at_1": t.actual[commonest] / t.weight, "micro_f1": 2 * t.actual[commonest] / (t.labels + t.weight),
	}}
	return nil
}

// rankLabels adds each row's best labels to a ranking. The others count as if they tied with the last of those.
func (r *Ranking) rankLabels(m *model.Model, rows *block.Set, scored iter.Seq2[*block.Block, []float64]) {
	const ranked = 32 // more than a threshold would let most rows have
	k, truth := m.Scores(), newLabelFinder(newClassTally(m).classOf)
	var top []rank.Item
	for b, scores := range scored {
		for i, label := range b.Label {
			truth.find(rows.LabelName(label))
			top = rank.Top(top, scores[i*k:][:k], ranked)
			for _, item := range top {
				r.Add(item.Value, truth.has[item.At], b.WeightOf(i))
			}
			missed := float64(len(truth.known)) - truth.count(top)
			r.addToLevel(top[len(top)-1].Value, b.WeightOf(i)*(float64(k-len(top))-missed), b.WeightOf(i)*missed)
		}
	}
}
