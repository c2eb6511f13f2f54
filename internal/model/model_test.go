package model

import (
	"math"
	"testing"

	"github.com/descent/descent/loss"
)

func TestEveryLossSurvivesItsFit(t *testing.T) {
	for _, l := range loss.All() {
		if parameter := l.Profile().Parameter; parameter != nil {
			l = parameter.With(0.3)
		}
		var fit Fit
		SetLoss(&fit, l)
		if got, err := LossOf(fit); err != nil || got != l {
			t.Errorf("%#v came back as %#v, %v", l, got, err)
		}
	}
}

func TestProbabilitiesAreTheLogisticFunctionOfAScore(t *testing.T) {
	m := Model{Loss: loss.Logistic{}, Fit: Fit{Classes: []string{"no", "yes"}}}
	p := make([]float64, 2)
	m.Probabilities(p, []float64{math.Log(3)})
	if math.Abs(p[0]-0.25) > 1e-12 || math.Abs(p[1]-0.75) > 1e-12 {
		t.Errorf("odds of 3 give %v", p)
	}
	if got := m.LogLoss(0, []float64{5000}, p); got != 5000 {
		t.Errorf("a confident mistake costs %v", got)
	}
	m.Fit.Calibration = &Calibration{Slope: 2, Offsets: []float64{-3}}
	if m.Class([]float64{1.4}) != 0 || m.Class([]float64{1.6}) != 1 {
		t.Error("the calibrated classes do not change where 2·score = 3")
	}
}

func TestARecordKeepsWhatJSONCannot(t *testing.T) {
	record := NewRecord(Fit{L2: math.Inf(1), Objective: math.NaN()})
	if record.FiniteL2 != nil || record.KnownObjective != nil {
		t.Error("a number that is not finite would be written")
	}
	record.Fit = Fit{} // as after decoding
	if fit := record.Restore(); !math.IsInf(fit.L2, 1) || !math.IsNaN(fit.Objective) {
		t.Errorf("got %v and %v", fit.L2, fit.Objective)
	}
}
