package feature

import (
	"errors"
	"slices"

	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/records"
)

// An Encoder turns a table's rows into entries, on one thread.
type Encoder struct {
	*Namer
	columns  []boundColumn
	spans    []span   // by column, for the row in hand
	oddities []Oddity // likewise
	hints    hints
	shaper   shaper

	// The transforms' scratch space.
	words cell.Words
	key   []byte
}

// A boundColumn is a column that gives features.
type boundColumn struct {
	*Column
	at, place int // in the table and in the file
}

// NewEncoder returns the encoder for a file whose columns have been bound.
func NewEncoder(n *Namer, places []int) *Encoder {
	t := n.coding.Table
	e := &Encoder{Namer: n, spans: make([]span, len(t.Columns)), shaper: newShaper(t, t)}
	for at := range t.Columns {
		if t.IsFeature(at) {
			e.columns = append(e.columns, boundColumn{&t.Columns[at], at, places[at]})
		}
	}
	return e
}

// ErrOverflow is a fault of a row whose features are multiplied or added up.
var ErrOverflow = errors.New("a sum or a product of features is beyond the limit of ±3.4e38; rescale them")

// Encode appends a row's entries. It returns its oddities, in a slice that the next call overwrites.
func (e *Encoder) Encode(out *Entries, b *records.Batch, row int) ([]Oddity, error) {
	start := len(out.Index)
	e.oddities = e.oddities[:0]
	e.hints = hints{e.hints.missing[:0], e.hints.zones[:0]}
	for _, c := range e.columns {
		from := len(out.Index)
		if err := c.transform.encode(c.Column, e, out, b, row, c.place); err != nil {
			return nil, err
		}
		e.spans[c.at] = span{from, len(out.Index)}
	}
	e.shaper.locate(out, start, e.hints)
	e.shaper.encode(out)
	for _, z := range e.hints.zones {
		if k := slices.Index(e.coding.Table.Expansion.Zones, z.column); k >= 0 {
			out.Add(e.coding.Table.firstZone+uint32(k), z.ahead)
		}
	}
	characters := e.coding.Table.Expansion.Characters
	for k := range characters {
		at, _ := slices.BinarySearchFunc(e.columns, characters[k].Column, func(c boundColumn, at int) int { return c.at - at })
		characters[k].encode(e.columns[at].Column, e, out, b, row, e.columns[at].place)
	}
	crosses := e.coding.Table.Crosses
	for _, cross := range crosses {
		if err := e.encodeCross(out, cross); err != nil {
			return nil, &fault.Error{Line: int(b.Lines[row]), Err: err}
		}
	}
	mayRepeat := e.coding.HashBits > 0 || crosses != nil
	if mayRepeat && !out.Merge(start) {
		return nil, &fault.Error{Line: int(b.Lines[row]), Err: ErrOverflow}
	}
	return e.oddities, nil
}
