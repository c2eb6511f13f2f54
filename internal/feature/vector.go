package feature

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature/onnx"
	"github.com/descent/descent/internal/read/records"
)

// vectorTransform gives a feature to each number of a list. They are measured from their Means if the column IsCentred, and all have
// one Scale, which keeps angles and the ratios of distances. They are defined in float32, so storing them loses nothing. A missing
// vector is taken as the Means and, if the column is Flagged, also sets an indicator.
type vectorTransform struct{}

func (vectorTransform) statistic() Statistic { return VectorMoments }

func (vectorTransform) isValid(c *Column) bool { return c.Scale > 0 && len(c.Means) > 0 }

func (vectorTransform) width(c *Column) int {
	if c.Flagged {
		return len(c.Means) + 1
	}
	return len(c.Means)
}

func (vectorTransform) encode(c *Column, _ *Encoder, out *Entries, b *records.Batch, row, place int) error {
	items, err := b.Vector(row, place)
	switch {
	case err == nil && len(items) == 0 || err != nil && c.missing.IsMissing(b.Cell(row, place)):
		if items = c.Means; c.Flagged {
			defer out.Add(c.first+uint32(len(items)), 1)
		}
	case err != nil:
		return b.Fault(row, place, "%s %w", text.Quote(b.Cell(row, place)), err)
	case len(items) != len(c.Means):
		return b.Fault(row, place, "the vector has %s, but the first in training has %d; give them all one length", text.Plural(len(items), "number"), len(c.Means))
	}

	n, factor, centred := len(out.Index), 1/c.Scale, 0.0
	if c.IsCentred {
		centred = 1
	}
	out.Index, out.Value = slices.Grow(out.Index, len(items))[:n+len(items)], slices.Grow(out.Value, len(items))[:n+len(items)]
	indices, values, means, first := out.Index, out.Value, c.Means[:len(items)], c.first
	for k, x := range items {
		z := float64(float32((x - centred*means[k]) * factor))
		if z-z != 0 {
			out.truncate(n)
			return b.Fault(row, place, "number %d of the vector is %g; each must be finite, and like the training data's", k+1, x)
		}
		if indices[n], values[n] = first+uint32(k), z; z != 0 {
			n++
		}
	}
	out.truncate(n)
	return nil
}

func (vectorTransform) name(c *Column, offset uint32, n Naming) string {
	if int(offset) == len(c.Means) {
		return n.missing(c)
	}
	return fmt.Sprintf("%s[%d]", n.column(c), offset)
}

func (vectorTransform) units(c *Column, offset uint32) (centre, scale float64) {
	switch {
	case int(offset) == len(c.Means):
		return 0, 1
	case c.IsCentred:
		return c.Means[offset], c.Scale
	}
	return 0, c.Scale
}

func (t vectorTransform) cases(c *Column, offset uint32, n Naming) []Case {
	if int(offset) == len(c.Means) {
		return []Case{{Name: n.missing(c), Value: 1, IsMissing: true}}
	}
	return []Case{{Name: t.name(c, offset, n), Value: 1}, {Name: n.missing(c), Value: c.Means[offset], IsMissing: true}}
}

func (vectorTransform) summary(c *Column, _ bool) string {
	return "vector of " + text.Plural(len(c.Means), "number")
}

func (vectorTransform) describe(c *Column, d *Description, _ bool) { d.Length = len(c.Means) }

// onnx takes a row of NaN for a missing vector.
func (t vectorTransform) onnx(c *Column, g columnGraph) (_ columnNodes, ok bool) {
	length := int64(len(c.Means))
	centres, slopes := make([]float64, length), floats.ScaleTo(make([]float64, length*g.Scores), 1/c.Scale, g.Weights[:length*g.Scores])
	for k := range centres {
		centres[k], _ = t.units(c, uint32(k))
	}
	x := g.Cast(g.Input(g.InputName, onnx.Float, length), onnx.Double)
	isMissing := g.Op("IsNaN", g.OpOnAxis(1, "Gather", x, g.Constant([]int64{0}, 1)))
	centred := g.Op("Sub", g.Op("Where", isMissing, g.Constant(c.Means, length), x), g.Constant(centres, length))
	scores := g.Op("MatMul", centred, g.Constant(slopes, length, g.Scores))
	if c.Flagged {
		scores = g.Op("Add", scores, g.Op("Mul", g.Cast(isMissing, onnx.Double), g.Constant(g.Weights[length*g.Scores:], g.Scores)))
	}
	return columnNodes{scores: scores}, true
}
