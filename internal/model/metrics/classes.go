package metrics

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/spec"
)

// A classTally measures a classifier. Its sums are of row weights.
type classTally struct {
	model        *model.Model
	classOf      map[string]int
	classWeights []float64 // nil if all are 1

	actual, predicted, right []float64 // by class
	logLoss                  float64
	loss                     float64
	ranking                  Ranking
	againstRest              []Ranking // by class, if macro_auc is wanted
	rows                     []int     // by class
	skipsAUC                 bool      // which is dear

	// These sum the chances of the measured class, and their squared errors.
	chances, brier float64
	skipsChances   bool

	unknownRows   int
	unknownLabels []string
}

func newClassTally(m *model.Model) *classTally {
	k := len(m.Classes())
	t := &classTally{
		model: m, classOf: map[string]int{}, rows: make([]int, k),
		actual: make([]float64, k), predicted: make([]float64, k), right: make([]float64, k),
	}
	for class, name := range m.Classes() {
		t.classOf[name] = class
	}
	return t
}

func (t *classTally) add(data *block.Set, b *block.Block, scores []float64) error {
	m := t.model
	k := m.Scores()
	scratch := make([]float64, len(t.actual))
	classes := classFinder{data: data, byName: t.classOf, byLabel: map[float64]int{}}
	for i, label := range b.Label {
		row := scores[i*k:][:k]
		weight := b.WeightOf(i)
		class, known := classes.find(label)
		if known && t.classWeights != nil {
			weight *= t.classWeights[class]
		}
		guess := m.Class(row)
		t.predicted[guess] += weight
		if !known {
			names := append(slices.Collect(cell.Labels(data.LabelName(label))), "none")
			if len(names) > 2 {
				return fmt.Errorf("%s: the row has several labels, and this model is for rows that have one", b.Where(i))
			}
			t.noteUnknown(names[0])
			continue
		}
		t.rows[class]++
		t.actual[class] += weight
		if guess == class {
			t.right[class] += weight
		}
		rowLoss := m.ClassLoss(class, row, scratch)
		t.loss += weight * rowLoss
		if m.Fit.Calibration != nil {
			t.logLoss += weight * m.LogLoss(class, row, scratch)
		} else { // a model that has probabilities was then fitted by their log loss
			t.logLoss += weight * rowLoss
		}
		if k == 1 && !t.skipsAUC {
			t.ranking.Add(m.Fit.Calibration.Logit(row, 0), class == 1, weight)
		}
		if k == 1 && !t.skipsChances && m.HasProbabilities() {
			m.Probabilities(scratch, row)
			t.chances += weight * scratch[m.Measured()]
			t.brier += weight * scratch[1-class] * scratch[1-class]
		}
		for other := range t.againstRest {
			t.againstRest[other].Add(row[other], other == class, weight)
		}
	}
	return nil
}

// A classFinder finds the classes of one data set's labels. It names each only once, since that is slow.
type classFinder struct {
	data    *block.Set
	byName  map[string]int
	byLabel map[float64]int
}

func (f classFinder) find(label float64) (class int, known bool) {
	if class, known = f.byLabel[label]; known {
		return class, true
	}
	if class, known = f.byName[f.data.LabelName(label)]; known {
		f.byLabel[label] = class
	}
	return class, known
}

func (t *classTally) meanLoss() float64 { return t.loss / floats.Sum(t.actual) }

func (t *classTally) noteUnknown(label string) {
	const most = 5 // enough for a message to show what kind they are
	t.unknownRows++
	if len(t.unknownLabels) < most && !slices.Contains(t.unknownLabels, label) {
		t.unknownLabels = append(t.unknownLabels, label)
	}
}

func (t *classTally) report(r *spec.Metrics) error {
	if t.unknownRows > 0 && t.unknownRows == r.Rows {
		return t.noLabelIsKnown()
	}
	r.UnknownRows, r.UnknownLabels = t.unknownRows, t.unknownLabels
	r.Values = map[string]float64{
		"accuracy": floats.Sum(t.right) / floats.Sum(t.predicted),
		"log_loss": math.NaN(),
	}
	if t.model.HasProbabilities() {
		r.Values["log_loss"] = t.logLoss / floats.Sum(t.actual)
	}
	r.Baseline = t.baseline()
	if t.againstRest != nil {
		r.Values["macro_auc"] = t.macroAUC()
	}
	balancedAccuracy, macroF1 := t.reportClasses(r)
	if r.Values["balanced_accuracy"] = balancedAccuracy; len(t.actual) > 2 {
		r.Values["macro_f1"] = macroF1
		return nil
	}
	r.Values["auc"] = t.ranking.auc()
	measured := t.model.Measured()
	r.MeasuredClass = t.model.Classes()[measured]
	r.Values["precision"] = r.Classes[measured].Precision
	r.Values["recall"] = r.Classes[measured].Recall
	r.Values["f1"] = t.f1(measured)
	r.Values["average_precision"] = t.ranking.averagePrecision(measured)
	r.Values["brier"], r.Values["predicted_over_actual"] = math.NaN(), math.NaN()
	if t.model.HasProbabilities() {
		r.Values["brier"], r.Values["predicted_over_actual"] = t.brier/floats.Sum(t.actual), ratio(t.chances, t.actual[measured])
	}
	return nil
}

func (t *classTally) noLabelIsKnown() error {
	return fmt.Errorf("no row's label (%s) is one of the model's classes (%s)", text.List(t.unknownLabels), text.List(t.model.Classes()))
}

// reportClasses sets each one's metrics, and returns the means of their recall and F1.
func (t *classTally) reportClasses(r *spec.Metrics) (recall, f1 float64) {
	var recalls, f1s []float64
	for class, actual := range t.actual {
		r.Classes = append(r.Classes, spec.ClassMetrics{
			Class: t.model.Classes()[class], Rows: t.rows[class],
			Precision: t.right[class] / t.predicted[class], Recall: t.right[class] / actual,
		})
		if actual > 0 {
			recalls = append(recalls, t.right[class]/actual)
		}
		if actual+t.predicted[class] > 0 {
			f1s = append(f1s, t.f1(class))
		}
	}
	return floats.Sum(recalls) / float64(len(recalls)), floats.Sum(f1s) / float64(len(f1s))
}

// macroAUC returns the mean, over the classes that have rows, of each one's AUC against the rest.
func (t *classTally) macroAUC() float64 {
	var sum, present float64
	for class, actual := range t.actual {
		if actual > 0 {
			sum += t.againstRest[class].auc()
			present++
		}
	}
	return sum / present
}

func (t *classTally) f1(class int) float64 {
	return 2 * t.right[class] / (t.actual[class] + t.predicted[class])
}

// ratio is NaN if there is nothing to divide by.
func ratio(predicted, actual float64) float64 {
	if actual == 0 {
		return math.NaN()
	}
	return predicted / actual
}
