package feature

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature/onnx"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// numberTransform standardises a number: x becomes (x − Centre)/Scale. A missing
// one is taken as Mean and, if the column is Flagged, also sets an indicator.
type numberTransform struct{}

// The offsets of a number's features.
const (
	valueOffset = iota
	indicatorOffset
)

// MaxNumber keeps squares and their sums finite.
const MaxNumber = 1e100

func (numberTransform) statistic() Statistic { return NumberMoments }

func (numberTransform) isValid(c *Column) bool { return c.Scale > 0 }

func (numberTransform) width(c *Column) int {
	if c.Flagged {
		return 2
	}
	return 1
}

func (numberTransform) encode(c *Column, e *Encoder, out *Entries, b *records.Batch, row, place int) error {
	x, err := c.Read(b, row, place)
	if err != nil {
		return err
	}
	isMissing := math.IsNaN(x)
	if isMissing || math.Abs(x-c.Mean) <= c.Noise {
		x = c.Mean
	}
	z := (x - c.Centre) / c.Scale
	if !(math.Abs(z) <= math.MaxFloat32) {
		return b.Fault(row, place, "%g is too far from the training data's values, which are near %g", x, c.Mean)
	}
	if c.isFar(x) && !isMissing {
		e.oddities = append(e.oddities, Oddity{FarNumber, place})
	}
	if z != 0 {
		out.Add(c.first+valueOffset, z)
	}
	if isMissing && c.Flagged {
		out.Add(c.first+indicatorOffset, 1)
	} else if isMissing {
		e.hints.missing = append(e.hints.missing, c.place)
	}
	return nil
}

// usualValues are those that a file stores for a column of numbers or dates, and that only need to be
// standardised. Knowing them spares most typed cells the rest of encode. The zero value has none.
type usualValues struct {
	// The range is of a records.Value's Number.
	low, high float64
	kind      records.Type
	zone      records.Zone
}

func (c *Column) usualValues() usualValues {
	largest := min(math.MaxFloat32*c.Scale/4, MaxNumber)
	low, high := -largest, largest // as in a stream, which knows no range
	if len(c.Range) == 2 {
		low, high = c.Range[0], c.Range[1]
	}
	if !c.IsNumeric() || c.missing.HasOwnWords() || c.Unit == cell.Percent || max(-low, high, math.Abs(c.Centre)) > largest {
		return usualValues{}
	}
	u := usualValues{low, high, records.TypeFor(c.style), records.Zone{Zoning: c.Zoning}}
	if c.Kind == Date {
		u.low, u.high = u.low*records.SecondsPerDay, u.high*records.SecondsPerDay
	}
	return u
}

func (u *usualValues) include(v *records.Value) bool {
	return u.low <= v.Number && v.Number < u.high && (v.Type == u.kind || v.Type == records.Float32 && u.kind == records.Number) && v.Zone == u.zone
}

func (numberTransform) name(c *Column, offset uint32, n Naming) string {
	if offset == indicatorOffset {
		return n.missing(c)
	}
	return n.column(c)
}

func (numberTransform) units(c *Column, offset uint32) (centre, scale float64) {
	if offset == indicatorOffset {
		return 0, 1
	}
	return c.Centre, c.Scale
}

func (numberTransform) cases(c *Column, offset uint32, n Naming) []Case {
	if offset == indicatorOffset {
		return []Case{{Name: n.missing(c), Value: 1, IsMissing: true}}
	}
	return []Case{{Name: n.column(c), Value: 1}, {Name: n.missing(c), Value: c.Mean, IsMissing: true}}
}

func (numberTransform) summary(c *Column, _ bool) string {
	switch {
	case cell.IsClockUnit(c.Unit):
		return "time as " + c.Unit + ", in seconds"
	case c.Unit == cell.Percent:
		return "percentage, as a fraction"
	case c.Unit != "":
		return "number, in " + text.Plain(c.Unit)
	}
	return "number"
}

func (numberTransform) describe(c *Column, d *Description, hashed bool) {
	if !c.missing.HasOwnWords() {
		d.Missing = append(d.Missing, cell.UsualVague...)
	}
	d.Unit, d.Years, d.IsAbbreviated = c.Unit, c.Years, c.IsAbbreviated
	if hashed {
		d.Standardised = &Standardised{Index: c.first, Mean: c.Mean, Centre: c.Centre, Scale: c.Scale, Flagged: c.Flagged}
	}
}

func (numberTransform) onnx(c *Column, g columnGraph) (_ columnNodes, ok bool) {
	element := onnx.ElementFor(c.Mean, c.Scale)
	if g.NeedsEveryDigit {
		element = onnx.Double
	}
	x := g.Cast(g.Input(g.InputName, element, 1), onnx.Double)
	isMissing := g.Op("IsNaN", x)
	for _, marker := range c.missing.Numbers() {
		if element == onnx.Float {
			marker = float64(float32(marker))
		}
		isMissing = g.Op("Or", isMissing, g.Op("Equal", x, g.Scalar(marker)))
	}
	slopes := slices.Clone(g.Weights[:g.Scores])
	floats.Scale(1/c.Scale, slopes)
	x = g.Op("Where", isMissing, g.Scalar(c.Mean), x)
	centred := g.Op("Sub", x, g.Scalar(c.Centre))
	scores := g.Op("Mul", centred, g.Constant(slopes, g.Scores))
	if c.Flagged {
		indicator := g.Cast(isMissing, onnx.Double)
		scores = g.Op("Add", scores, g.Op("Mul", indicator, g.Constant(g.Weights[g.Scores:], g.Scores)))
	}
	return columnNodes{scores: scores, value: x, isMissing: isMissing}, true
}
