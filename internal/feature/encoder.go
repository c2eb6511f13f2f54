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
	starts   []int    // of each one's entries and then their end, for the row in hand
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
	usual     usualValues
}

// NewEncoder returns the encoder for a file whose columns have been bound.
func NewEncoder(n *Namer, places []int) *Encoder {
	t := n.coding.Table
	e := &Encoder{Namer: n, starts: make([]int, len(t.Columns)+1), shaper: newShaper(t, t)}
	for at := range t.Columns {
		if t.IsFeature(at) {
			e.columns = append(e.columns, boundColumn{&t.Columns[at], at, places[at], t.Columns[at].usualValues()})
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
	for k := 0; k < len(e.columns); k++ {
		if b.Values != nil && e.columns[k].usual.kind != records.Text {
			if k = e.encodeUsual(out, b, row, k); k == len(e.columns) {
				break
			}
		}
		c := &e.columns[k]
		e.starts[k] = len(out.Index)
		if err := c.transform.encode(c.Column, e, out, b, row, c.place); err != nil {
			return nil, err
		}
	}
	e.starts[len(e.columns)] = len(out.Index)
	e.shaper.locate(out, start, e.hints)
	e.shaper.encode(out)
	for _, z := range e.hints.zones {
		if k := slices.Index(e.coding.Table.Expansion.Zones, z.column); k >= 0 {
			out.Add(e.coding.Table.firstZone+uint32(k), z.ahead)
		}
	}
	characters := e.coding.Table.Expansion.Characters
	for k := range characters {
		at := e.find(characters[k].Column)
		characters[k].encode(e.columns[at].Column, e, out, b, row, e.columns[at].place)
	}
	crosses := e.coding.Table.Crosses
	for _, cross := range crosses {
		if err := e.encodeCross(out, cross); err != nil {
			return nil, &fault.Error{Line: int(b.Lines[row]), Err: err}
		}
	}
	mayRepeat := e.coding.TakesNewNames() || crosses != nil
	if mayRepeat && !out.Merge(start) {
		return nil, &fault.Error{Line: int(b.Lines[row]), Err: ErrOverflow}
	}
	return e.oddities, nil
}

// find returns the place among the encoder's columns of one of the table's.
func (e *Encoder) find(column int) int {
	k, _ := slices.BinarySearchFunc(e.columns, column, func(c boundColumn, at int) int { return c.at - at })
	return k
}

// encodeUsual goes through the columns from some place on, while the row has their usualValues, and returns where it stopped.
func (e *Encoder) encodeUsual(out *Entries, b *records.Batch, row, k int) int {
	all, columns, n := b.Values, e.columns, len(out.Index)

	if room := n + len(columns); cap(out.Index) < room || cap(out.Value) < room {
		out.Index, out.Value = slices.Grow(out.Index, len(columns)), slices.Grow(out.Value, len(columns))
	}
	indices, values, starts := out.Index[:cap(out.Index)], out.Value[:cap(out.Value)], e.starts[:len(columns)]
	for ; k < len(columns); k++ {
		c := &columns[k]
		stored := all[c.place]
		if row >= len(stored) || !c.usual.include(&stored[row]) {
			break
		}
		z := (stored[row].Quantity() - c.Centre) / c.Scale
		if starts[k], indices[n], values[n] = n, c.first+valueOffset, z; z != 0 {
			n++
		}
	}
	out.truncate(n)
	return k
}
