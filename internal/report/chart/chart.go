// Package chart draws every chart of the product in one style, with gonum/plot.
//
// It takes any numbers: a point that an axis cannot show, such as NaN or a zero on
// a logarithmic axis, is left out.
package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Point is in the units of the data.
type Point = plotter.XY

// Okabe and Ito's colours, which stay apart for the colour-blind, and a grey.
var (
	Blue      = color.NRGBA{0, 114, 178, 255}
	Vermilion = color.NRGBA{213, 94, 0, 255}
	Green     = color.NRGBA{0, 158, 115, 255}
	Purple    = color.NRGBA{204, 121, 167, 255}
	Orange    = color.NRGBA{230, 159, 0, 255}
	Sky       = color.NRGBA{86, 180, 233, 255}
	Black     = color.NRGBA{0, 0, 0, 255}
	Grey      = color.NRGBA{138, 146, 156, 255}

	// Palette is the order in which to colour several series.
	Palette = [...]color.NRGBA{Blue, Vermilion, Green, Purple, Orange, Sky, Black, Grey}
)

// Faint returns a translucent colour, for marks that overlap.
func Faint(c color.NRGBA) color.NRGBA {
	c.A = 90
	return c
}

// A Pen says how to draw a line.
type Pen struct {
	Colour color.NRGBA
	// Width is in points.
	Width  vg.Length
	Dashed bool
}

// Solid returns the pen for a series of data.
func Solid(c color.NRGBA) Pen { return Pen{Colour: c, Width: 1.6} }

// Dashed returns the pen for a bound or a line of reference.
func Dashed(c color.NRGBA) Pen { return Pen{Colour: c, Width: 1, Dashed: true} }

func (p Pen) style() draw.LineStyle {
	style := draw.LineStyle{Color: p.Colour, Width: p.Width}
	if p.Dashed {
		style.Dashes = []vg.Length{4, 3}
	}
	return style
}

// The radii of dots, in points.
const (
	Speck    vg.Length = 1.3
	Dot      vg.Length = 2.8
	LargeDot vg.Length = 4.5
)

// A Chart is a pair of axes, which grow to hold what is drawn on them.
type Chart struct {
	x, y  Axis
	marks []plot.Plotter
	// The axis holds both the levels and the heights, but only the levels are drawn.
	levels, heights []float64
}

// New returns an empty chart.
func New(x, y Axis) *Chart { return &Chart{x: x, y: y} }

// Line joins some points.
func (c *Chart) Line(pen Pen, points ...Point) {
	if placed := c.place(points); len(placed) > 1 {
		c.marks = append(c.marks, &plotter.Line{XYs: placed, LineStyle: pen.style()})
	}
}

// Dots marks each point.
func (c *Chart) Dots(colour color.NRGBA, radius vg.Length, points ...Point) {
	glyph := draw.GlyphStyle{Color: colour, Radius: radius, Shape: draw.CircleGlyph{}}
	c.marks = append(c.marks, &plotter.Scatter{XYs: c.place(points), GlyphStyle: glyph})
}

// Area fills the polygon that has these corners.
func (c *Chart) Area(colour color.NRGBA, corners ...Point) {
	if placed := c.place(corners); len(placed) > 2 {
		outline := draw.LineStyle{Color: colour, Width: 0.8}
		c.marks = append(c.marks, &plotter.Polygon{XYs: []plotter.XYs{placed}, Color: Faint(colour), LineStyle: outline})
	}
}

// Level draws a line of reference across the whole chart, at a height.
func (c *Chart) Level(y float64) {
	if at, ok := c.y.position(y); ok {
		c.levels = append(c.levels, at)
	}
}

// Reach makes the vertical axis hold a height, at which nothing is drawn.
func (c *Chart) Reach(y float64) {
	if at, ok := c.y.position(y); ok {
		c.heights = append(c.heights, at)
	}
}

// place returns the positions of the points that both axes can show.
func (c *Chart) place(points []Point) plotter.XYs {
	var placed plotter.XYs
	for _, p := range points {
		x, showsX := c.x.position(p.X)
		y, showsY := c.y.position(p.Y)
		if showsX && showsY {
			placed = append(placed, Point{X: x, Y: y})
		}
	}
	return placed
}

// sans returns the typeface of all text, at a size in points.
func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func (c *Chart) plot() *plot.Plot {
	p := plot.New()
	grid := plotter.NewGrid()
	grid.Vertical.Color = color.Gray{Y: 228}
	grid.Horizontal.Color = grid.Vertical.Color
	p.Add(grid)
	p.Add(c.marks...)
	for _, y := range slices.Concat(c.levels, c.heights) {
		p.Y.Min = math.Min(p.Y.Min, y)
		p.Y.Max = math.Max(p.Y.Max, y)
	}
	c.x.layOut(&p.X)
	c.y.layOut(&p.Y)
	for _, y := range c.levels {
		across := plotter.XYs{{X: p.X.Min, Y: y}, {X: p.X.Max, Y: y}}
		p.Add(&plotter.Line{XYs: across, LineStyle: Dashed(Grey).style()})
	}
	return p
}
