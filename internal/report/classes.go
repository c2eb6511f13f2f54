package report

import (
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/metrics"
	"github.com/descent/descent/internal/report/chart"
)

const (
	// calibrationBins are each a tenth of the range of probabilities, as is usual.
	calibrationBins = 10
	// curvePoints is about one for each pixel of a chart's width.
	curvePoints = 400
)

// A classTally gathers what the pictures of a classifier need. Its sums are of row weights.
type classTally struct {
	model   *model.Model
	classOf map[string]int

	rankings []metrics.Ranking // of the measured class, or of the first few against the rest
	bins     [calibrationBins]calibrationBin
	counts   map[outcome]float64

	probabilities []float64 // scratch
}

type outcome struct{ actual, predicted int }

// A calibrationBin sums, over its rows, the weight, the probability given to a
// class, and the weight of the rows that were of that class.
type calibrationBin struct{ weight, predicted, observed float64 }

func newClassTally(m *model.Model) *classTally {
	t := &classTally{
		model:         m,
		classOf:       map[string]int{},
		rankings:      make([]metrics.Ranking, min(m.Scores(), mostSeries)),
		counts:        map[outcome]float64{},
		probabilities: make([]float64, len(m.Classes())),
	}
	for class, name := range m.Classes() {
		t.classOf[name] = class
	}
	return t
}

func (t *classTally) add(class int, weight float64, scores []float64) {
	predicted := t.model.Class(scores)
	t.counts[outcome{class, predicted}] += weight

	// Of two classes, only the second has a score.
	firstScored := len(t.probabilities) - len(scores)
	if t.model.HasProbabilities() {
		t.model.Probabilities(t.probabilities, scores)
		judged := max(predicted, firstScored)
		t.addToBin(t.probabilities[judged], class == judged, weight)
		if len(scores) > 1 { // a softmax's scores mean nothing one by one
			scores = t.probabilities
		}
	}
	if len(scores) == 1 {
		t.rankings[0].Add(t.model.MeasuredSign()*scores[0], class == t.model.Measured(), weight)
		return
	}
	for score := range t.rankings {
		t.rankings[score].Add(scores[score], class == score, weight)
	}
}

func (t *classTally) addToBin(probability float64, happened bool, weight float64) {
	bin := &t.bins[min(calibrationBins-1, int(probability*calibrationBins))]
	bin.weight += weight
	bin.predicted += weight * probability
	if happened {
		bin.observed += weight
	}
}

func (t *classTally) figures() []*figure {
	roc := &figure{
		Title:   "ROC",
		Chart:   unitSquare("false positive rate", "true positive rate"),
		Caption: "Each point is a threshold. The dashed line is chance.",
	}
	roc.diagonal()
	precisionRecall := &figure{
		Title:   "Precision and recall",
		Chart:   unitSquare("recall", "precision"),
		Caption: "Each point is a threshold.",
	}
	if len(t.rankings) == 1 {
		precisionRecall.Caption += " The class is " + text.Plain(t.model.Classes()[t.model.Measured()]) + "."
	}
	for score := range t.rankings {
		cuts := t.rankings[score].Cuts(curvePoints)
		if len(cuts) == 0 {
			continue
		}
		rates := []chart.Point{{}}
		var precisions []chart.Point
		for _, cut := range cuts {
			rates = append(rates, chart.Point{X: cut.FalseRate, Y: cut.Recall})
			precisions = append(precisions, chart.Point{X: cut.Recall, Y: cut.Precision})
		}
		name := ""
		if len(t.rankings) > 1 {
			name = t.model.Classes()[score]
		}
		roc.series(name, chart.Palette[score], rates)
		precisionRecall.series(name, chart.Palette[score], precisions)
	}
	if !t.model.HasProbabilities() {
		return []*figure{roc, precisionRecall}
	}
	return []*figure{roc, precisionRecall, t.calibration()}
}

func (t *classTally) calibration() *figure {
	judged := "positive"
	if t.model.Scores() > 1 {
		judged = "predicted"
	}
	f := &figure{
		Title:   "Calibration",
		Chart:   unitSquare("predicted probability", "observed frequency"),
		Caption: "Rows grouped by the probability of the " + judged + " class. Calibrated probabilities lie on the dashed line.",
	}
	points := t.reliability()
	f.diagonal()
	f.Line(chart.Solid(chart.Blue), points...)
	f.Dots(chart.Blue, chart.Dot, points...)
	return f
}

// reliability returns the mean probability and the observed frequency of each bin that has rows.
func (t *classTally) reliability() []chart.Point {
	var points []chart.Point
	for _, bin := range t.bins {
		if bin.weight > 0 {
			points = append(points, chart.Point{X: bin.predicted / bin.weight, Y: bin.observed / bin.weight})
		}
	}
	return points
}
