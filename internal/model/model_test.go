package model

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

func TestEveryLossSurvivesItsFit(t *testing.T) {
	for _, l := range loss.All() {
		if parameter := l.Profile().Parameter; parameter != nil {
			l = parameter.With(0.3)
		}
		var fit spec.Fit
		SetLoss(&fit, l)
		if got, err := LossOf(fit); err != nil || got != l {
			t.Errorf("%#v came back as %#v, %v", l, got, err)
		}
	}
}

func TestProbabilitiesAreTheLogisticFunctionOfAScore(t *testing.T) {
	m := Model{Loss: loss.Logistic{}, Fit: spec.Fit{Classes: []string{"no", "yes"}}}
	p := make([]float64, 2)
	m.Probabilities(p, []float64{math.Log(3)})
	if math.Abs(p[0]-0.25) > 1e-12 || math.Abs(p[1]-0.75) > 1e-12 {
		t.Errorf("odds of 3 give %v", p)
	}
	if got := m.LogLoss(0, []float64{5000}, p); got != 5000 {
		t.Errorf("a confident mistake costs %v", got)
	}
	m.Fit.Calibration = &spec.Calibration{Slope: 2, Offsets: []float64{-3}}
	if m.Class([]float64{1.4}) != 0 || m.Class([]float64{1.6}) != 1 {
		t.Error("the calibrated classes do not change where 2·score = 3")
	}
}

// Of 19 residuals, the kth from each end leaves out k/20 of later ones.
func TestAnIntervalIsConformal(t *testing.T) {
	sorted := make([]float64, 19)
	floats.Span(sorted, -9, 9)
	m := Model{Loss: loss.Squared{}, Intervals: &Intervals{ByPrediction: ScaledResiduals{Bands: []Band{{Sorted: sorted}}}}}
	interval, err := m.Interval(0.8)
	if lower, upper := interval.Around(100); err != nil || lower != 92 || upper != 108 {
		t.Errorf("got %v to %v (%v)", lower, upper, err)
	}
}
