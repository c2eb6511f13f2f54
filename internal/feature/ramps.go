package feature

import "math"

// A monotone curve has a ramp for each interval between its knots, which rises across that and is
// level elsewhere. Each is 0 at the middle knot, so a row has entries for at most half of them.

// rampsOf is layersOf for a monotone curve. The scale gives its whole rise about the same prior
// as the hats of a free curve do.
func rampsOf(f *Factor) (layers []layer, width int) {
	width = f.Nodes() - 1
	return []layer{{grids: [2]grid{newGrid(f, width), flatGrid}, scale: 2 / math.Sqrt(float64(width)), ramps: true}}, width
}

func (l *layer) encodeRamps(out *Entries, first uint32, position float64) {
	middle := len(l.grids[0].peaks) / 2
	for k := int(position); k < middle; k++ {
		out.Add(first+uint32(k), -l.scale*min(1, float64(k+1)-position))
	}
	for k := middle; float64(k) < position; k++ {
		out.Add(first+uint32(k), l.scale*min(1, position-float64(k)))
	}
}

// RisesWith returns the column of numbers with which an index's value only ever rises, if there is one.
func (c *Coding) RisesWith(index uint32) (column int, rises bool) {
	if own := c.columnOf(index); own != nil {
		return own.place, own.IsNumeric() && index == own.first+valueOffset
	}
	if at, isShape := c.ShapeOf(index); isShape {
		s := &c.Table.Expansion.Shapes[at]
		return s.factors[0].Column, s.IsMonotone()
	}
	return 0, false
}
