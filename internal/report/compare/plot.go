package compare

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Okabe and Ito's colours, which stay apart for the colour-blind.
var palette = []color.RGBA{
	{0, 0, 0, 255}, {0, 114, 178, 255}, {86, 180, 233, 255}, {0, 158, 115, 255}, {230, 159, 0, 255}, {213, 94, 0, 255},
}

var (
	sans   = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 11}
	dashes = []vg.Length{4, 3}
)

// The picture's sizes, in points.
const width, height, legendWidth, titleHeight = 840, 360, 120, 26

const dotsPerInch = 128

// IsPlot reports whether a file starts as one from Plot does, by its format and size.
func IsPlot(start []byte) bool {
	if size, err := png.DecodeConfig(bytes.NewReader(start)); err == nil {
		return size.Width == int(vg.Length(width).Dots(dotsPerInch)+0.5) && size.Height == int(vg.Length(height).Dots(dotsPerInch)+0.5)
	}
	return bytes.Contains(start, fmt.Appendf(nil, "Plotinum VG -->\n<svg width=\"%dpt\" height=\"%dpt\"", width, height))
}

// Plot draws the race in two panels, as "svg" or "png".
func (r *Race) Plot(w io.Writer, format, title string) error {
	var picture vg.CanvasWriterTo = vgsvg.New(width, height)
	if format == "png" {
		picture = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))}
	}
	page := draw.New(picture)
	page.SetColor(color.White)
	page.Fill(page.Path())

	panels := [][]*plot.Plot{{
		r.panel("passes over the data", func(p Point) float64 { return p.Passes }),
		r.panel("seconds", func(p Point) float64 { return p.Seconds }),
	}}
	panels[0][0].Y.Label.Text = "objective − optimum"
	tiles := draw.Tiles{Rows: 1, Cols: 2, PadX: 16, PadLeft: 6, PadBottom: 6}
	for k, area := range plot.Align(panels, tiles, draw.Crop(page, 0, -legendWidth, 0, -titleHeight))[0] {
		panels[0][k].Draw(area)
	}
	legend := r.legend()
	legend.Draw(draw.Crop(page, width-legendWidth+12, 0, 0, -titleHeight))
	page.FillText(text.Style{Color: color.Black, Font: font.From(sans, 13), Handler: plot.DefaultTextHandler, YAlign: text.YTop},
		vg.Point{X: 8, Y: height - 6}, title)
	_, err := picture.WriteTo(w)
	return err
}

func (r *Race) styleOf(trace int) draw.LineStyle {
	if fromEnd := len(r.Traces) - trace; fromEnd <= 2 { // asgd and auto keep their colours
		trace = len(palette) - fromEnd
	}
	return draw.LineStyle{Color: palette[trace], Width: 1.6}
}

func (r *Race) legend() plot.Legend {
	legend := plot.NewLegend()
	legend.TextStyle.Font, legend.Top, legend.Left, legend.Padding = sans, true, true, 4
	for k, trace := range r.Traces {
		legend.Add(trace.Name, &plotter.Line{LineStyle: r.styleOf(k)})
	}
	legend.Add("proven bound", &plotter.Line{LineStyle: draw.LineStyle{Color: color.Gray{Y: 110}, Width: 1, Dashes: dashes}})
	return legend
}

func (r *Race) panel(label string, x func(Point) float64) *plot.Plot {
	p := plot.New()
	p.X.Label.Text = label
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 228}, color.Gray{Y: 228}
	p.Add(grid)

	floor := max(1e-300, 100*referenceTolerance*math.Abs(r.Optimum.Objective)) // below it, the reference itself is in doubt
	for k, trace := range r.Traces {
		var excess, bound plotter.XYs
		for _, point := range trace.Points {
			if point.Excess < 1e100 && x(point) > 0 {
				excess = append(excess, plotter.XY{X: x(point), Y: max(point.Excess, floor)})
			}
			if point.Bound < 1e100 && x(point) > 0 {
				bound = append(bound, plotter.XY{X: x(point), Y: max(point.Bound, floor)})
			}
		}
		style := r.styleOf(k)
		if len(excess) > 0 {
			end := draw.GlyphStyle{Color: style.Color, Radius: 2.5, Shape: draw.CircleGlyph{}}
			p.Add(&plotter.Line{XYs: excess, LineStyle: style}, &plotter.Scatter{XYs: excess[len(excess)-1:], GlyphStyle: end})
		}
		if style.Width, style.Dashes = 1, dashes; len(bound) > 1 {
			p.Add(&plotter.Line{XYs: bound, LineStyle: style})
		}
	}
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(decades)
		axis.Label.TextStyle.Font, axis.Tick.Label.Font, axis.Padding = sans, font.From(sans, 10), 0
		if axis.Min > axis.Max { // nothing to draw
			axis.Min, axis.Max = 1, 1
		}
		axis.Min, axis.Max = math.Pow(10, math.Floor(math.Log10(axis.Min))), 1.3*axis.Max
	}
	return p
}

// decades labels the powers of ten.
func decades(low, high float64) (ticks []plot.Tick) {
	first, last := int(math.Round(math.Log10(low))), int(math.Floor(math.Log10(high)))
	for power := first; power <= last; power += 1 + (last-first)/12 {
		label := fmt.Sprintf("1e%d", power)
		if -3 <= power && power <= 3 {
			label = fmt.Sprint(math.Pow10(power))
		}
		ticks = append(ticks, plot.Tick{Value: math.Pow10(power), Label: label})
	}
	return ticks
}
