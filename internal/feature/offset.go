package feature

import (
	"math"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature/onnx"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// HasOffset reports whether some column is added to the score.
func (t *Table) HasOffset() bool { return t != nil && (t.Offset != nil || t.Exposure != nil) }

// IsOffset reports whether a column is the offset or the exposure.
func (t *Table) IsOffset(column int) bool { return isAt(t.Offset, column) || isAt(t.Exposure, column) }

// OffsetName names what is added to the score, as in "log(years)".
func (t *Table) OffsetName() string {
	switch {
	case t.Exposure == nil:
		return t.Columns[*t.Offset].Name
	case t.Offset == nil:
		return "log(" + t.Columns[*t.Exposure].Name + ")"
	}
	return t.Columns[*t.Offset].Name + " + log(" + t.Columns[*t.Exposure].Name + ")"
}

// ReadOffset returns what a row adds to its score. That is −Inf if its exposure is 0.
func (t *Table) ReadOffset(b *records.Batch, row int, places []int) (offset float64, err error) {
	if t.Offset != nil {
		if offset, err = t.Columns[*t.Offset].readComplete(b, row, places[*t.Offset], "offset"); err != nil {
			return 0, err
		}
	}
	if t.Exposure == nil {
		return offset, nil
	}
	exposure, err := t.Columns[*t.Exposure].readComplete(b, row, places[*t.Exposure], "exposure")
	if exposure < 0 {
		return 0, b.Fault(row, places[*t.Exposure], "the exposure %g is negative", exposure)
	}
	return offset + math.Log(exposure), err
}

// readComplete reads a number that may not be missing.
func (c *Column) readComplete(b *records.Batch, row, place int, role string) (float64, error) {
	r := b.Number(row, place)
	switch {
	case c.isMarkedMissing(b, row, place) || !r.Valid() && c.missing.IsAbsent(b.Cell(row, place)):
		return 0, b.Fault(row, place, "the %s is missing; mend or remove the row", role)
	case !(math.Abs(r.Either()) <= MaxNumber):
		return 0, b.Fault(row, place, "the %s %s is not a number within ±%g", role, text.Quote(b.Cell(row, place)), MaxNumber)
	}
	return b.Choose(r, row, place, &cell.Style{})
}

// offsetTerms adds the inputs of the offset and the exposure to a graph.
func (t *Table) offsetTerms(g Graph) (terms []string) {
	input := func(at int) string {
		return g.Cast(g.Input(g.InputFor(t.Columns[at].Name), onnx.Float, 1), onnx.Double)
	}
	if t.Offset != nil {
		terms = append(terms, input(*t.Offset))
	}
	if t.Exposure != nil {
		terms = append(terms, g.Op("Log", input(*t.Exposure)))
	}
	return terms
}
