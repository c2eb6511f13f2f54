package compare

import (
	"image/color"
	"io"
	"math"

	"github.com/descent/descent/internal/report/chart"
)

const (
	// diverged is an excess so large that drawing it would flatten every other curve.
	diverged = 1e100
	// trustedExcess, relative to the optimum, is the least that is drawn. Below it,
	// the error of the reference fit would show.
	trustedExcess = 100 * referenceTolerance
)

// IsPlot reports whether a file starts as one from Plot does.
func IsPlot(start []byte) bool { return chart.IsPicture(start) }

// Plot draws the race in two panels, as "svg" or "png".
func (r *Race) Plot(w io.Writer, format, title string) error {
	picture := chart.Picture{Title: title, Charts: []*chart.Chart{
		r.panel("passes over the data", "objective − optimum", func(p Point) float64 { return p.Passes }),
		r.panel("seconds", "", func(p Point) float64 { return p.Seconds }),
	}}
	for k, trace := range r.Traces {
		picture.Legend = append(picture.Legend, chart.Key{Name: trace.Name, Pen: chart.Solid(r.colourOf(k))})
	}
	picture.Legend = append(picture.Legend, chart.Key{Name: "proven bound", Pen: chart.Dashed(chart.Grey)})
	return picture.Write(w, format)
}

// colourOf gives the last two traces, asgd and auto, the same colours however many
// batch sizes come before them.
func (r *Race) colourOf(trace int) color.NRGBA {
	switch len(r.Traces) - trace {
	case 1:
		return chart.Vermilion
	case 2:
		return chart.Orange
	}
	return []color.NRGBA{chart.Black, chart.Blue, chart.Sky, chart.Green}[trace]
}

func (r *Race) panel(xLabel, yLabel string, x func(Point) float64) *chart.Chart {
	c := chart.New(chart.Axis{Label: xLabel, Scale: chart.Log}, chart.Axis{Label: yLabel, Scale: chart.Log})
	floor := trustedExcess * math.Abs(r.Optimum.Objective)
	for k, trace := range r.Traces {
		var excess, bound []chart.Point
		for _, p := range trace.Points {
			if p.Excess < diverged {
				excess = append(excess, chart.Point{X: x(p), Y: max(p.Excess, floor)})
			}
			if p.Bound < diverged {
				bound = append(bound, chart.Point{X: x(p), Y: max(p.Bound, floor)})
			}
		}
		colour := r.colourOf(k)
		c.Line(chart.Solid(colour), excess...)
		c.Line(chart.Dashed(colour), bound...)
		if len(excess) > 0 {
			c.Dots(colour, chart.Dot, excess[len(excess)-1])
		}
	}
	return c
}
