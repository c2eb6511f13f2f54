package report

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/report/chart"
)

const (
	// sampleSize is enough dots to show a shape, and few enough to keep the page small.
	sampleSize = 3000
	// histogramBins then hold 60 rows each, on average.
	histogramBins = 50

	residualLabel = "target − prediction"
)

// A residualSample is a uniform sample of a regression's rows, kept by reservoir sampling.
type residualSample struct {
	rows   int
	random *rand.Rand
	points []chart.Point // X is the prediction, and Y the residual
}

func newResidualSample() *residualSample {
	return &residualSample{random: rand.New(rand.NewPCG(1, 1))}
}

func (s *residualSample) add(target, prediction float64) {
	s.rows++
	p := chart.Point{X: prediction, Y: target - prediction}
	if len(s.points) < sampleSize {
		s.points = append(s.points, p)
	} else if at := s.random.IntN(s.rows); at < sampleSize {
		s.points[at] = p
	}
}

func (s *residualSample) scatter() *figure {
	f := &figure{
		Title: "Residuals",
		Chart: chart.New(chart.Axis{Label: "prediction"}, chart.Axis{Label: residualLabel}),
		Caption: fmt.Sprintf("%s of %s. Any pattern here is something that the model misses.",
			text.Count(len(s.points)), text.Plural(s.rows, "row")),
	}
	f.Dots(chart.Faint(chart.Blue), chart.Speck, s.points...)
	f.Level(0)
	return f
}

func (s *residualSample) histogram() *figure {
	f := &figure{
		Title: "Sizes of the residuals",
		Chart: chart.New(chart.Axis{Label: residualLabel}, chart.Axis{Label: "share of rows", Scale: chart.FromZero}),
	}
	low, width, shares := s.bins()
	outline := []chart.Point{{X: low}}
	for bin, share := range shares {
		left := low + float64(bin)*width
		outline = append(outline, chart.Point{X: left, Y: share}, chart.Point{X: left + width, Y: share})
	}
	outline = append(outline, chart.Point{X: low + histogramBins*width})
	f.Area(chart.Blue, outline...)
	return f
}

// bins returns the share of the sample in each of some equal bins, which start at
// low and span 0 and every finite residual.
func (s *residualSample) bins() (low, width float64, shares [histogramBins]float64) {
	var finite []float64
	var high float64
	for _, p := range s.points {
		if !math.IsNaN(p.Y) && !math.IsInf(p.Y, 0) {
			finite = append(finite, p.Y)
			low = min(low, p.Y)
			high = max(high, p.Y)
		}
	}
	width = high/histogramBins - low/histogramBins // divided first, so as not to overflow
	if width == 0 {
		low, width = -0.5, 1.0/histogramBins
	}
	for _, residual := range finite {
		bin := min(int(residual/width-low/width), histogramBins-1)
		shares[bin] += 1 / float64(len(s.points))
	}
	return low, width, shares
}
