package chart

import (
	"bytes"
	"encoding/xml"
	"image"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		scale     Scale
		low, high float64
		want      string
	}{
		{Unit, 0, 1, "0 0.2 0.4 0.6 0.8 1"},
		{Linear, -13, 19, "-10 -5 0 5 10 15"},
		{Linear, 1e9, 4e9, "1e9 1.5e9 2e9 2.5e9 3e9 3.5e9 4e9"},
		{Log, -6.5, -2.5, "1e-6 1e-5 0.0001 0.001"},
		{Log, -12, 1, "1e-12 1e-10 1e-8 1e-6 0.0001 0.01 1"},
	} {
		var labels []string
		for _, tick := range (Axis{Scale: c.scale}).ticks(c.low, c.high) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("from %v to %v: got %s, want %s", c.low, c.high, got, c.want)
		}
	}
}

func TestALogAxisLeavesOutWhatItCannotShow(t *testing.T) {
	c := New(Axis{}, Axis{Scale: Log})
	got := c.place([]Point{{X: 1, Y: 0}, {X: 2, Y: -1}, {X: math.NaN(), Y: 1}, {X: -4, Y: 100}, {X: 5, Y: math.Inf(1)}})
	if want := []Point{{X: -4, Y: 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnyNumbersAndLabelsGiveSoundSVG(t *testing.T) {
	const label = "<script>&"
	for _, values := range [][]float64{
		nil, {0}, {7, 7}, {-1, -2}, {math.NaN(), math.Inf(1)}, {-1e300, 1e300, math.MaxFloat64}, {5e-324, 1e-323}, {1e15, 1e15 + 1},
	} {
		for _, scale := range []Scale{Linear, Log, FromZero, Unit} {
			c := New(Axis{label, scale}, Axis{label, scale})
			var points []Point
			for _, v := range values {
				points = append(points, Point{X: v, Y: v})
				c.Level(v)
			}
			c.Line(Solid(Blue), points...)
			c.Dots(Blue, Dot, points...)
			c.Area(Blue, points...)
			svg, err := c.Inline()
			if err != nil {
				t.Fatal(err)
			}
			var parsed struct {
				Texts []string `xml:"g>text"`
			}
			if err := xml.Unmarshal([]byte(svg), &parsed); err != nil || strings.Contains(string(svg), "NaN") {
				t.Fatalf("%v on scale %d: error %v in %s", values, scale, err, svg)
			}
			if !slices.Contains(parsed.Texts, label) {
				t.Errorf("%v on scale %d: the texts are %q", values, scale, parsed.Texts)
			}
		}
	}
}

func TestOnlyOurPicturesAreRecognised(t *testing.T) {
	picture := Picture{Title: "title", Charts: []*Chart{New(Axis{}, Axis{})}}
	for format, start := range map[string]string{"svg": "<?xml", "png": "\x89PNG"} {
		var file bytes.Buffer
		if err := picture.Write(&file, format); err != nil {
			t.Fatal(err)
		}
		if !strings.HasPrefix(file.String(), start) || !IsPicture(file.Bytes()) {
			t.Errorf("the %s starts %.20q, and is not recognised", format, file.Bytes())
		}
	}
	var photo bytes.Buffer
	if err := png.Encode(&photo, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	if IsPicture(photo.Bytes()) || IsPicture([]byte(`<svg width="840pt" height="360pt"/>`)) {
		t.Error("another program's picture is taken for ours")
	}
}
