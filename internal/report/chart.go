package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A chart is laid out here and drawn by the template, as SVG. Its coordinates are
// pixels.
type chart struct {
	Title, Caption, XLabel, YLabel string
	XTicks, YTicks                 []tick
	Marks                          []mark

	x, y axis
}

type tick struct {
	At    string
	Label string
}

// A mark is a path. Its class says how to draw it.
type mark struct{ Class, Name, Path string }

type point = [2]float64

type axis struct {
	low, high float64
	log       bool
}

// The plot's edges, which the template shares.
const left, right, top, bottom = 62, 448, 10, 254

var unit = axis{0, 1, false}

// spanning returns an axis with a little room around some values.
func spanning(log bool, values ...float64) axis {
	a := axis{math.Inf(1), math.Inf(-1), log}
	for _, v := range values {
		if v = a.scaled(v); !math.IsNaN(v) && !math.IsInf(v, 0) {
			a.low, a.high = min(a.low, v), max(a.high, v)
		}
	}
	if a.low > a.high {
		a.low, a.high = 0, 1
	}
	margin := max((a.high-a.low)/25, 1e-6*math.Abs(a.high))
	if margin == 0 || log && a.high-a.low < 1 {
		margin = 0.5
	}
	return axis{a.low - margin, a.high + margin, log}
}

func (a axis) scaled(v float64) float64 {
	if a.log {
		return math.Log10(v)
	}
	return v
}

func (a axis) place(v, from, to float64) string {
	share := (a.scaled(v) - a.low) / (a.high - a.low)
	if math.IsNaN(share) {
		share = 0
	}
	return strconv.FormatFloat(from+(to-from)*min(1, max(0, share)), 'f', 1, 64)
}

// ticks returns about five, at round values.
func (a axis) ticks(from, to float64) (ticks []tick) {
	rough := (a.high - a.low) / 6
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < rough {
			step *= factor
		}
	}
	if a.log {
		step = math.Ceil(rough)
	}
	for k := math.Ceil(a.low / step); k*step <= a.high+step/1e6 && len(ticks) < 10; k++ {
		v := k*step + 0
		if a.log {
			v = math.Pow(10, v)
		}
		ticks = append(ticks, tick{a.place(v, from, to), strings.Replace(strings.Replace(fmt.Sprintf("%.6g", v), "e-0", "e-", 1), "e+0", "e", 1)})
	}
	return ticks
}

func newChart(title, xLabel, yLabel string, x, y axis) *chart {
	return &chart{Title: title, XLabel: xLabel, YLabel: yLabel, x: x, y: y, XTicks: x.ticks(left, right), YTicks: y.ticks(bottom, top)}
}

func (c *chart) at(p point) string {
	return c.x.place(p[0], left, right) + " " + c.y.place(p[1], bottom, top)
}

func (c *chart) line(class, name string, points ...point) {
	var path strings.Builder
	for k, p := range points {
		path.WriteString("ML"[min(k, 1):][:1] + c.at(p))
	}
	c.Marks = append(c.Marks, mark{class, name, path.String()})
}

// dots draws each point as a stroke of no length, with round ends.
func (c *chart) dots(class string, points ...point) {
	var path strings.Builder
	for _, p := range points {
		path.WriteString("M" + c.at(p) + "h0")
	}
	c.Marks = append(c.Marks, mark{Class: class, Path: path.String()})
}

func column(points []point, k int) (values []float64) {
	for _, p := range points {
		values = append(values, p[k])
	}
	return values
}

// colours is how many the style sheet has.
const colours = 8

func colour(k int) string { return "c" + strconv.Itoa(k%colours) }
