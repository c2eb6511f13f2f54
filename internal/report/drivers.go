package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/effect"
	"github.com/descent/descent/internal/report/chart"
	"github.com/descent/descent/loss"
)

// These keep the drivers to about three screens.
const (
	mostImportances = 12
	mostPanels      = 9
	mostHeatMaps    = 6
	mostCategories  = 9 // of one column
)

// A curve's axis spans at least leastSpanInImportances of the greatest importance, so that a trifle looks flat.
const leastSpanInImportances = 1

// drivers are the columns and pairs that matter most to a table's model.
type drivers struct {
	// Units says what the effects are measured in.
	Units       string
	Importances []bar
	Panels      []panel
	HeatMaps    []heatMap
	// needsFeatures says that some of the model can only be shown feature by feature.
	needsFeatures bool
}

// A panel shows one column: as a chart, or else as a bar for each category.
type panel struct {
	Chart *figure
	Bars  *categoryBars
}

type categoryBars struct {
	Title, Caption string
	Bars           []categoryBar
}

type categoryBar struct {
	bar
	Share string
}

func driversOf(m *model.Model) drivers {
	effects := effect.All(m)
	d := drivers{Units: unitsOfScores(m), needsFeatures: effects == nil}
	for rank, e := range effects {
		leastSpan := leastSpanInImportances * effects[0].Importance
		if rank < mostImportances {
			d.Importances = append(d.Importances, bar{Feature: e.Name, Weight: text.Round(e.Importance), Percent: percent(e.Importance / effects[0].Importance)})
			d.needsFeatures = d.needsFeatures || e.Axes == nil
		}
		switch {
		case len(e.Axes) == 2 && len(d.HeatMaps) < mostHeatMaps:
			d.HeatMaps = append(d.HeatMaps, newHeatMap(e, m.Classes()))
		case len(e.Axes) != 1 || len(d.Panels) == mostPanels || e.Importance == 0:
		case e.Axes[0].Numbers != nil || isHours(e.Axes[0]):
			d.Panels = append(d.Panels, panel{Chart: curveOf(e, m.Classes(), leastSpan)})
		default:
			d.Panels = append(d.Panels, panel{Bars: barsOf(e, m.Classes())})
		}
	}
	return d
}

func unitsOfScores(m *model.Model) string {
	link, classes := m.Loss.Traits().Link, m.Classes()
	switch {
	case link == loss.Log:
		return "the logarithm of " + targetName(m) + ", so +0.1 is about 10% more"
	case classes == nil:
		return "the units of " + targetName(m)
	case len(classes) > 2:
		return "each class's score"
	case link == loss.Logit:
		return "the log odds of " + text.Plain(classes[1]) + ", so +0.7 doubles the odds"
	}
	return "the score for " + text.Plain(classes[1])
}

// strongestScore returns the score that an effect moves most, and a caption that names it if there are several.
func strongestScore(e effect.Effect, classes []string) (values []float64, caption string) {
	best := 0
	for score := range e.Values {
		if floats.Norm(e.Values[score], 2) > floats.Norm(e.Values[best], 2) {
			best = score
		}
	}
	if len(e.Values) > 1 {
		caption = "For " + text.Plain(classes[best]) + ", which it moves most. "
	}
	return e.Values[best], caption
}

// curveOf draws a column's effect over its histogram.
func curveOf(e effect.Effect, classes []string, leastSpan float64) *figure {
	axis := e.Axes[0]
	nodes, edges, shares := layOut(e)
	horizontal := chart.Axis{}
	if axis.IsDate {
		horizontal.Scale = chart.Days
	}
	f := &figure{Title: e.Name, Chart: chart.New(horizontal, chart.Axis{Label: "effect"})}
	var lines [][]chart.Point
	var low, high float64
	for _, values := range e.Values[:min(len(e.Values), mostSeries)] {
		line := clip(nodes, values, edges[0], edges[len(edges)-1])
		for _, p := range line {
			low, high = min(low, p.Y), max(high, p.Y)
		}
		lines = append(lines, line)
	}
	if slack := leastSpan - (high - low); slack > 0 {
		low, high = low-slack/2, high+slack/2
		f.Reach(high)
	}
	// The histogram stands under the curve, and takes this share of its height.
	const histogramHeight = 0.3
	height := histogramHeight * cmp.Or(high-low, 1)
	floor := low - height
	outline := []chart.Point{{X: edges[0], Y: floor}}
	for bin, share := range shares {
		top := floor + height*share/slices.Max(shares)
		outline = append(outline, chart.Point{X: edges[bin], Y: top}, chart.Point{X: edges[bin+1], Y: top})
	}
	f.Area(chart.Grey, append(outline, chart.Point{X: edges[len(edges)-1], Y: floor})...)
	f.Level(0)
	for score, line := range lines {
		name := ""
		if len(lines) > 1 {
			name = classes[score]
		}
		f.series(name, chart.Palette[score], line)
	}
	return f
}

// layOut returns where a column's nodes are, and the edges and shares of its histogram's bins.
func layOut(e effect.Effect) (nodes, edges, shares []float64) {
	axis := e.Axes[0]
	if h := e.Histogram; h != nil && len(h.Shares) > 0 && axis.Numbers != nil {
		for _, share := range h.Shares {
			shares = append(shares, float64(share))
		}
		return axis.Numbers, floats.Span(make([]float64, len(shares)+1), h.Low, h.High), shares
	}
	if axis.Numbers != nil {
		return axis.Numbers, []float64{axis.Numbers[0], axis.Numbers[axis.Nodes()-1]}, nil
	}
	n := axis.Nodes()
	return floats.Span(make([]float64, n), 0, float64(n-1)), floats.Span(make([]float64, n+1), -0.5, float64(n)-0.5), axis.Shares
}

// clip returns the part of a broken line that lies between two values of x.
func clip(xs, ys []float64, from, to float64) (points []chart.Point) {
	for k := 1; k < len(xs); k++ {
		for _, x := range []float64{max(xs[k-1], from), min(xs[k], to)} {
			if xs[k] > from && xs[k-1] < to {
				points = append(points, chart.Point{X: x, Y: ys[k-1] + (ys[k]-ys[k-1])*(x-xs[k-1])/(xs[k]-xs[k-1])})
			}
		}
	}
	return slices.Compact(points)
}

// barsOf shows the commonest categories from the highest effect down, or a part of a date in its own order.
func barsOf(e effect.Effect, classes []string) *categoryBars {
	axis := e.Axes[0]
	values, caption := strongestScore(e, classes)
	shown := slices.DeleteFunc(commonest(axis.Shares, len(axis.Shares)), func(node int) bool { return axis.Shares[node] == 0 })
	if e.Kind != feature.Calendar {
		shown = commonest(axis.Shares, mostCategories)
		slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
		if len(shown) < axis.Nodes() {
			caption += "Rarer values are left out."
		}
	}
	largest := 0.0
	for _, node := range shown {
		largest = max(largest, math.Abs(values[node]))
	}
	b := &categoryBars{Title: e.Name, Caption: caption}
	for _, node := range shown {
		own := bar{Feature: axis.Labels[node], Weight: signed(values[node], largest), Percent: percent(math.Abs(values[node]) / largest), Negative: values[node] < 0}
		b.Bars = append(b.Bars, categoryBar{own, fmt.Sprintf("%.0f%%", 100*axis.Shares[node])})
	}
	return b
}

// signed writes a number to the place of the third digit of the largest that it is shown with.
func signed(x, largest float64) string {
	if !(largest > 0) {
		return "0"
	}
	unit := math.Pow10(int(math.Floor(math.Log10(largest))) - 2)
	return text.Signed(math.Round(x/unit) * unit)
}
