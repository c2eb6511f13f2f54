package chart

import (
	"bytes"
	"fmt"
	"html/template"
	"image/color"
	"image/png"
	"io"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Sizes are in points.
const (
	inlineWidth, inlineHeight   = 320, 216 // a third of a page wide
	pictureWidth, pictureHeight = 840, 360
	titleHeight                 = 26
	padding                     = 6

	dotsPerInch = 128
)

// Inline returns the chart as an svg element for a web page. Its text is escaped.
func (c *Chart) Inline() (template.HTML, error) {
	canvas := vgsvg.New(inlineWidth, inlineHeight)
	c.plot().Draw(draw.Crop(draw.New(canvas), padding, -padding, padding, -padding))
	document, err := svgText(canvas)
	if err != nil {
		return "", err
	}
	// The page decides the size, so the document's own opening tag is replaced.
	_, element, _ := strings.Cut(document, "<svg")
	_, content, _ := strings.Cut(element, ">")
	opening := fmt.Sprintf(`<svg viewBox="0 0 %d %d">`, inlineWidth, inlineHeight)
	return template.HTML(opening + content), nil //nolint:gosec // the canvas escapes all text
}

// svgText returns a canvas as a document. Text is laid out for Liberation Sans, so a
// viewer without that font is offered Arial, whose letters have the same widths.
func svgText(canvas *vgsvg.Canvas) (string, error) {
	var document strings.Builder
	_, err := canvas.WriteTo(&document)
	const family = "font-family:Liberation Sans"
	return strings.ReplaceAll(document.String(), family, family+",Arial,sans-serif"), err
}

// A Picture is a file of its own: some charts side by side, with a title and a legend.
type Picture struct {
	Title  string
	Charts []*Chart
	Legend []Key
}

// A Key is an entry in a legend.
type Key struct {
	Name string
	Pen  Pen
}

// Write writes the picture in a format, "svg" or "png".
func (p Picture) Write(w io.Writer, format string) error {
	if format == "png" {
		canvas := vgimg.NewWith(vgimg.UseWH(pictureWidth, pictureHeight), vgimg.UseDPI(dotsPerInch))
		p.draw(draw.New(canvas))
		return png.Encode(w, canvas.Image())
	}
	canvas := vgsvg.New(pictureWidth, pictureHeight)
	p.draw(draw.New(canvas))
	document, err := svgText(canvas)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, document)
	return err
}

func (p Picture) draw(page draw.Canvas) {
	page.SetColor(color.White)
	page.Fill(page.Path())
	heading := text.Style{Color: color.Black, Font: sans(13), Handler: plot.DefaultTextHandler, YAlign: text.YTop}
	page.FillText(heading, vg.Point{X: padding, Y: pictureHeight - padding}, p.Title)

	legend := plot.NewLegend()
	legend.TextStyle.Font = sans(11)
	legend.Top, legend.Left = true, true
	legend.Padding = 4
	for _, key := range p.Legend {
		legend.Add(key.Name, &plotter.Line{LineStyle: key.Pen.style()})
	}
	legendWidth := legend.Rectangle(page).Size().X + 3*padding

	var row []*plot.Plot
	for _, c := range p.Charts {
		row = append(row, c.plot())
	}
	tiles := draw.Tiles{Rows: 1, Cols: len(row), PadX: 3 * padding, PadLeft: padding, PadBottom: padding}
	areas := plot.Align([][]*plot.Plot{row}, tiles, draw.Crop(page, 0, -legendWidth, 0, -titleHeight))
	for k, area := range areas[0] {
		row[k].Draw(area)
	}
	legend.Draw(draw.Crop(page, pictureWidth-legendWidth+2*padding, 0, 0, -titleHeight))
}

// IsPicture reports whether a file starts as a Picture does, by its format and size.
func IsPicture(start []byte) bool {
	if size, err := png.DecodeConfig(bytes.NewReader(start)); err == nil {
		return size.Width == pixels(pictureWidth) && size.Height == pixels(pictureHeight)
	}
	opening := fmt.Appendf(nil, "Plotinum VG -->\n<svg width=\"%dpt\" height=\"%dpt\"", pictureWidth, pictureHeight)
	return bytes.Contains(start, opening)
}

func pixels(length vg.Length) int { return int(math.Round(length.Dots(dotsPerInch))) }
