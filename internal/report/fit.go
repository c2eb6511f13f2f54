package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/report/chart"
	"github.com/descent/descent/spec"
)

// leastGap is the smallest relative gap that is drawn. Below it is only rounding.
const leastGap = 1e-13

// fitFigures shows how a model was fitted.
func fitFigures(m *model.Model) []*figure {
	var figures []*figure
	if len(m.Histories) > 0 {
		figures = append(figures, convergence(m))
	}
	if m.Fit.Tuning != nil {
		figures = append(figures, tuning(m.Fit.Tuning))
	}
	return figures
}

func convergence(m *model.Model) *figure {
	f := &figure{Title: "Convergence"}
	var floor float64
	if m.Stream != nil {
		f.Chart = chart.New(chart.Axis{Label: "rows", Scale: chart.Log}, chart.Axis{Label: "progressive loss"})
		f.Caption = "The mean loss so far, with each row scored before it was learned."
		floor = math.Inf(-1)
	} else {
		f.Chart = chart.New(chart.Axis{Label: "passes over the data", Scale: chart.FromZero}, chart.Axis{Label: "relative gap", Scale: chart.Log})
		f.Caption = "The solver's estimate of its distance from the optimum. The dashed line is the tolerance, and the lower bound above gives what is proven."
		f.Level(m.Fit.Tolerance)
		floor = leastGap
	}
	for k, history := range m.Histories[:min(len(m.Histories), mostSeries)] {
		var curve []chart.Point
		for _, p := range history {
			curve = append(curve, chart.Point{X: float64(p[0]), Y: max(float64(p[1]), floor)})
		}
		name := ""
		if len(m.Histories) > 1 {
			name = m.Classes()[k]
		}
		f.series(name, chart.Palette[k], curve)
		if len(curve) > 0 {
			f.Dots(chart.Palette[k], chart.Dot, curve[len(curve)-1])
		}
	}
	return f
}

func tuning(t *spec.Tuning) *figure {
	penalty := chart.Axis{Label: strings.ToUpper(t.Penalty) + " penalty", Scale: chart.Log}
	f := &figure{
		Title:   "Tuning",
		Chart:   chart.New(penalty, chart.Axis{Label: "held-out " + t.Metric}),
		Caption: fmt.Sprintf("Bars are one standard error either way. The orange dot is the choice, %.3g.", t.Curve[t.Best].Lambda),
	}
	errorBar := chart.Pen{Colour: chart.Blue, Width: 0.8}
	var means []chart.Point
	for _, trial := range t.Curve {
		means = append(means, chart.Point{X: trial.Lambda, Y: trial.Mean})
		f.Line(errorBar, chart.Point{X: trial.Lambda, Y: trial.Mean - trial.Error}, chart.Point{X: trial.Lambda, Y: trial.Mean + trial.Error})
	}
	f.Line(chart.Solid(chart.Blue), means...)
	for rule, choice := range t.Choices {
		if other := means[choice.Trial]; choice.Trial != t.Best {
			f.Dots(chart.Green, chart.LargeDot, other)
			f.Caption += fmt.Sprintf(" The green one, %.3g, is %s.", other.X, map[spec.Rule]string{
				spec.BestRule: "the best", spec.OneErrorRule: "the strongest within a standard error of it",
			}[rule])
		}
	}
	f.Dots(chart.Vermilion, chart.LargeDot, means[t.Best])
	return f
}
