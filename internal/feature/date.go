package feature

import (
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// dateTransform treats a date as a number: the days since 1970 began in UTC.
type dateTransform struct{ numberTransform }

func (dateTransform) statistic() Statistic { return DateMoments }

func (d dateTransform) encode(c *Column, e *Encoder, out *Entries, b *records.Batch, row, place int) error {
	zoning, ahead := b.Zone(row, place)
	if zoning != c.Zoning && zoning != cell.NoTimeOfDay && c.Zoning != cell.NoTimeOfDay {
		e.oddities = append(e.oddities, Oddity{OtherZoning, place})
	}
	if ahead != 0 {
		e.hints.zones = append(e.hints.zones, zone{c.place, ahead})
	}
	return d.numberTransform.encode(c, e, out, b, row, place)
}

func (dateTransform) summary(*Column, bool) string { return "date, in days" }

// No ONNX operator parses dates.
func (dateTransform) onnx(*Column, columnGraph) (_ columnNodes, ok bool) { return columnNodes{}, false }
