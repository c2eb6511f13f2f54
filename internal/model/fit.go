package model

import (
	"math"

	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// SetLoss records a loss and its parameter in a fit.
func SetLoss(f *spec.Fit, l loss.Loss) {
	f.Loss = l.Name()
	if parameter := l.Profile().Parameter; parameter != nil {
		*parameterOf(f, parameter.Name) = parameter.Value
	}
}

// LossOf undoes SetLoss.
func LossOf(f spec.Fit) (loss.Loss, error) {
	l, err := loss.Parse(f.Loss)
	if err != nil {
		return nil, err
	}
	if parameter := l.Profile().Parameter; parameter != nil {
		return parameter.With(*parameterOf(&f, parameter.Name)), nil
	}
	return l, nil
}

// parameterOf returns the field that holds the loss's parameter of some name.
func parameterOf(f *spec.Fit, name string) *float64 {
	switch name {
	case "quantile":
		return &f.Quantile
	case "delta":
		return &f.Delta
	case "tube":
		return &f.Tube
	case "power":
		return &f.Power
	}
	return &f.Parameter
}

// Finite returns &x, or nil if x is infinite or not a number.
func Finite(x float64) *float64 {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return nil
	}
	return &x
}

// Measured returns the position of the fit's MeasuredClass. A model that names none means the second.
func (m *Model) Measured() int {
	if m.Fit.MeasuredClass != "" && m.Fit.MeasuredClass == m.Fit.Classes[0] {
		return 0
	}
	return 1
}

// MeasuredSign returns the sign of a score that favours that class.
func (m *Model) MeasuredSign() float64 { return float64(2*m.Measured() - 1) }

// HasSigns reports whether some weights were kept to one side of 0.
func (m *Model) HasSigns() bool {
	return m.Fit.NonNegative || m.Fit.Increasing != nil || m.Fit.Decreasing != nil
}
