package report

import (
	"fmt"
	"image/color"

	"github.com/descent/descent/internal/report/chart"
)

// A figure is a chart on the page. Its title, legend and caption are HTML text, so
// that the browser can wrap them and show any script's letters.
type figure struct {
	*chart.Chart
	Title, Caption string
	Legend         []key
}

// A key names the series of one colour, which is given as in CSS.
type key struct{ Name, Colour string }

// mostSeries on one chart can be told apart by colour.
const mostSeries = len(chart.Palette)

// series draws a line, and lists it in the legend if it has a name.
func (f *figure) series(name string, c color.NRGBA, points []chart.Point) {
	f.Line(chart.Solid(c), points...)
	if name != "" {
		f.Legend = append(f.Legend, key{Name: name, Colour: fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)})
	}
}

// unitSquare returns a chart whose axes both run from 0 to 1.
func unitSquare(xLabel, yLabel string) *chart.Chart {
	return chart.New(chart.Axis{Label: xLabel, Scale: chart.Unit}, chart.Axis{Label: yLabel, Scale: chart.Unit})
}

// diagonal draws the line y = x on a unit square.
func (f *figure) diagonal() {
	f.Line(chart.Dashed(chart.Grey), chart.Point{}, chart.Point{X: 1, Y: 1})
}
