package report

import (
	"io"
	"slices"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/export"
	"github.com/descent/descent/internal/report/chart"
)

// mostPathLines keep a picture of a path small, and mostLetters a name within its legend.
const mostPathLines, mostLetters = 300, 26

// PlotPath draws the weights against the penalty, as "svg" or "png". The first to enter have colours and names.
func PlotPath(w io.Writer, p export.Path, format, title string) error {
	vertical := chart.Axis{Label: "weight"}
	if p.Models[0].Schema.Coding().IsCentred() {
		vertical.Label = "weight, for one standard deviation of a number"
	}
	c, weights := chart.New(chart.Axis{Label: "penalty", Scale: chart.Log}, vertical), p.Weights()
	picture := chart.Picture{Title: title, Charts: []*chart.Chart{c}}
	for rank, weight := range slices.Backward(weights[:min(len(weights), mostPathLines)]) {
		pen := chart.Pen{Colour: chart.Faint(chart.Grey), Width: 0.8}
		if rank < mostSeries-1 {
			pen = chart.Solid(chart.Palette[rank])
			name := []rune(text.Plain(p.Name(weight.Feature, weight.Score)))
			if len(name) > mostLetters {
				name = slices.Concat(name[:mostLetters/2-1], []rune("…"), name[len(name)-mostLetters/2:])
			}
			picture.Legend = slices.Insert(picture.Legend, 0, chart.Key{Name: string(name), Pen: pen})
		}
		var points []chart.Point
		for k, strength := range weight.Strengths {
			points = append(points, chart.Point{X: p.Lambdas[k], Y: strength})
		}
		c.Line(pen, points...)
	}
	return picture.Write(w, format)
}
