// Package report writes a model's account of itself as one self-contained page.
package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
)

//go:embed page.html
var pageHTML string

// A Page is what a report says. Facts are pairs of a name and its value.
type Page struct {
	Title                  string
	Model                  *model.Model
	Fit, Columns, Measures [][2]string
	// Data, if not nil, is what the model made of the rows of DataName.
	Data     *Tally
	DataName string
}

// Write writes the page. It has no script, and loads nothing.
func (p Page) Write(w io.Writer) error {
	t, err := template.New("page").Parse(pageHTML)
	if err != nil {
		return err
	}
	view := struct {
		Page
		FitCharts, DataCharts []*chart
		Strongest             []ranking
		Confusion             *confusion
		ScoresLeftOut         int
	}{Page: p, FitCharts: fitCharts(p.Model)}
	for score := range min(p.Model.Scores(), 12) {
		view.Strongest = append(view.Strongest, strongest(p.Model, score))
	}
	if view.ScoresLeftOut = p.Model.Scores() - len(view.Strongest); p.Data != nil {
		view.DataCharts, view.Confusion = p.Data.charts(), p.Data.confusion()
	}
	return t.Execute(w, view)
}

func fitCharts(m *model.Model) (charts []*chart) {
	if len(m.Histories) > 0 {
		charts = append(charts, convergence(m))
	}
	if m.Fit.Tuning != nil {
		charts = append(charts, tuning(m.Fit.Tuning))
	}
	return charts
}

func convergence(m *model.Model) *chart {
	const floor = 1e-13 // rounding
	var curves [][]point
	var all []point
	for _, history := range m.Histories[:min(len(m.Histories), colours)] {
		var curve []point
		for _, p := range history {
			if curve = append(curve, point{float64(p[0]), float64(p[1])}); m.Stream == nil {
				curve[len(curve)-1][1] = max(float64(p[1]), floor)
			}
		}
		curves, all = append(curves, curve), append(all, curve...)
	}
	passes, tolerance := spanning(false, append(column(all, 0), 0)...), m.Fit.Tolerance
	c := newChart("Convergence", "passes over the data", "relative gap", passes, spanning(true, append(column(all, 1), tolerance)...))
	if m.Stream != nil {
		c = newChart("Convergence", "rows", "progressive loss", spanning(true, column(all, 0)...), spanning(false, column(all, 1)...))
		c.Caption = "The mean loss so far, with each row scored before it was learned."
	} else {
		c.Caption = "How far from the optimum the fit could still be. Early points are estimates; the dashed line is the tolerance."
		c.line("guide", "", point{passes.low, tolerance}, point{passes.high, tolerance})
	}
	for k, curve := range curves {
		name := ""
		if len(curves) > 1 {
			name = m.Classes()[k]
		}
		c.line("line "+colour(k), name, curve...)
		c.dots("dot "+colour(k), curve[max(0, len(curve)-1):]...)
	}
	return c
}

func tuning(t *model.Tuning) *chart {
	var means, ends []point
	for _, trial := range t.Curve {
		means = append(means, point{trial.Lambda, trial.Mean})
		ends = append(ends, point{trial.Lambda, trial.Mean - trial.Error}, point{trial.Lambda, trial.Mean + trial.Error})
	}
	c := newChart("Tuning", strings.ToUpper(t.Penalty)+" penalty", "held-out "+t.Metric, spanning(true, column(means, 0)...), spanning(false, column(ends, 1)...))
	c.Caption = fmt.Sprintf("Bars are one standard error either way. The large dot is the choice, %.3g.", t.Curve[t.Best].Lambda)
	for k := range means {
		c.line("thin c0", "", ends[2*k], ends[2*k+1])
	}
	c.line("line c0", "", means...)
	c.dots("dot large c1", means[t.Best])
	return c
}

// A ranking is the strongest features of one score.
type ranking struct {
	Title string
	Bars  []bar
}

type bar struct {
	Feature, Weight string
	Percent         int
	Negative        bool
}

func strongest(m *model.Model, score int) ranking {
	r, n := ranking{}, 20
	switch classes := m.Classes(); {
	case len(classes) == 2:
		r.Title = "Above 0 favours " + text.Plain(classes[1])
	case classes != nil:
		r.Title, n = text.Plain(classes[score]), 10
	}
	terms := m.Strongest(score, n)
	for _, t := range terms {
		share := math.Abs(t.Strength / terms[0].Strength)
		r.Bars = append(r.Bars, bar{t.Feature, fmt.Sprintf("%+.4g", t.Weight), int(math.Round(100 * share)), t.Strength < 0})
	}
	return r
}
