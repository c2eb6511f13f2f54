package feature

import (
	"errors"
	"math"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/records"
)

// An Encoder turns a table's rows into entries, on one thread.
type Encoder struct {
	*Namer
	columns []boundColumn
	bounds  [][2]int // each column's entries in the row, if there are crosses

	words cell.Words
	key   []byte
}

type boundColumn struct {
	*Column
	at, place int // in the table and in the file
}

// NewEncoder returns the encoder for a file whose columns have been bound.
func NewEncoder(n *Namer, places []int) *Encoder {
	t := n.coding.Table
	e := &Encoder{Namer: n, bounds: make([][2]int, len(t.Columns))}
	for at := range t.Columns {
		if t.IsFeature(at) {
			e.columns = append(e.columns, boundColumn{&t.Columns[at], at, places[at]})
		}
	}
	return e
}

// Encode appends a row's entries. It returns the place of a cell whose category
// training never saw, or −1.
func (e *Encoder) Encode(out *Entries, b *records.Batch, row int) (unfamiliar int, err error) {
	start, unfamiliar, hashed := len(out.Index), -1, e.coding.HashBits > 0
	for _, c := range e.columns {
		from := len(out.Index)
		switch {
		case c.Undecided && hashed && b.Readings(row, c.place, records.Numbers).Valid() && !c.isMarkedMissing(b, row, c.place):
			x, err := c.Read(b, row, c.place)
			if err != nil {
				return -1, err
			}
			out.Add(e.coding.hash([]byte(cell.Missing), c.seed), x) // no category has that hash
		case c.Kind == Category && hashed:
			e.hashCategory(out, c.Column, b.Cell(row, c.place))
		case c.Kind == Category:
			value := b.Cell(row, c.place)
			if category, known := c.Find(value); known {
				out.Add(c.first+category, 1)
			} else if unfamiliar < 0 && !c.missing.IsAbsent(value) {
				unfamiliar = c.place
			}
		case c.Kind == Text:
			e.text(out, c.Column, b.Cell(row, c.place))
		default:
			if err := c.number(out, b, row); err != nil {
				return -1, err
			}
		}
		e.bounds[c.at] = [2]int{from, len(out.Index)}
	}
	crosses := e.coding.Table.Crosses
	for _, cross := range crosses {
		if err = e.cross(out, e.bounds[cross[0]], e.bounds[cross[1]], cross[0] == cross[1]); err != nil {
			return -1, &fault.Error{Line: int(b.Lines[row]), Err: err}
		}
	}
	if (hashed || crosses != nil) && !out.Merge(start) {
		return -1, &fault.Error{Line: int(b.Lines[row]), Err: ErrOverflow}
	}
	return unfamiliar, nil
}

// The faults of a row that crosses or merges features.
var (
	ErrOverflow        = errors.New("a sum or a product of features is beyond the limit of ±3.4e38; rescale them")
	ErrTooManyProducts = errors.New("--cross makes over a million products of this row")
)

// MaxProducts is the most products that one cross may make of one row.
const MaxProducts = 1 << 20

// MaxNumber keeps squares and their sums finite.
const MaxNumber = 1e100

// isMarkedMissing reports whether a cell is on the user's own list of missing ones,
// which may have numbers such as −200.
func (c *Column) isMarkedMissing(b *records.Batch, row, place int) bool {
	return c.missing.HasOwnWords() && c.missing.IsMissing(b.Cell(row, place))
}

// Read returns the value of a cell of a numeric column, or NaN if it is missing.
func (c *Column) Read(b *records.Batch, row, place int) (float64, error) {
	if c.isMarkedMissing(b, row, place) {
		return math.NaN(), nil
	}
	r := b.Readings(row, place, c.CellKind())
	if r.Valid() {
		x, err := b.Choose(r, row, place, c.CellKind())
		if math.Abs(x) > MaxNumber {
			return 0, b.Fault(row, place, "%g is beyond the limit of ±%g; rescale the column", x, MaxNumber)
		}
		return x, err
	}
	value := b.Cell(row, place)
	if c.missing.IsAbsent(value) {
		return math.NaN(), nil
	}
	return 0, b.Fault(row, place, "%s is not a %s, unlike %s of the training data.\nFix the cell, or train with --categorical %s to read the column as categories.",
		text.Quote(value), c.Kind, text.Plural(c.Present, "cell"), text.Argument(c.Name))
}

// ReadWeight returns a row's weight, which is 1 if the file has no column for it.
func (t *Table) ReadWeight(b *records.Batch, row int, places []int) (weight float64, err error) {
	if t.Weight < 0 || places[t.Weight] < 0 {
		return 1, nil
	}
	place := places[t.Weight]
	if t.Columns[t.Weight].isMarkedMissing(b, row, place) {
		return 0, b.Fault(row, place, "the weight %s is missing; mend or remove the row", text.Quote(b.Cell(row, place)))
	}
	r := b.Readings(row, place, records.Numbers)
	if !(r.Either() >= 0 && r.Either() <= MaxNumber) {
		return 0, b.Fault(row, place, "the weight %s is not a number from 0 to %g", text.Quote(b.Cell(row, place)), MaxNumber)
	}
	return b.Choose(r, row, place, records.Numbers)
}

func (c boundColumn) number(out *Entries, b *records.Batch, row int) error {
	x, err := c.Read(b, row, c.place)
	missing := math.IsNaN(x)
	if missing || math.Abs(x-c.Mean) <= c.Noise {
		x = c.Mean
	}
	switch z := (x - c.Centre) / c.Scale; {
	case err != nil:
		return err
	case !(math.Abs(z) <= math.MaxFloat32):
		return b.Fault(row, c.place, "%g is too far from the training data's values, which are near %g", x, c.Mean)
	case z != 0:
		out.Add(c.first, z)
	}
	if missing && c.Flagged {
		out.Add(c.first+1, 1)
	}
	return nil
}

func (e *Encoder) hashCategory(out *Entries, c *Column, value []byte) {
	if e.key = e.key[:0]; !c.missing.IsMissing(value) {
		e.key = cell.Fold(e.key, value)
	}
	out.Add(e.coding.hash(e.key, c.seed), 1)
}

// text appends (1 + ln count)·IDF for each term, scaled to unit length. These
// values are defined in float32, so storing them loses nothing.
func (e *Encoder) text(out *Entries, c *Column, value []byte) {
	if c.missing.IsMissing(value) {
		return
	}
	e.words.Split(value)
	from, first, bits := len(out.Index), c.first, e.coding.HashBits
	if bits > 0 {
		out.Index, first = AppendBuckets(out.Index, &e.words, c.seed, bits), e.coding.firstOpen()
	} else {
		out.Index = c.Vocabulary.appendTerms(out.Index, &e.words)
	}
	for len(out.Value) < len(out.Index) {
		out.Value = append(out.Value, 1)
	}
	out.Merge(from)

	n, squares := from, 0.0
	for k := from; k < len(out.Index); k++ {
		term, weight := out.Index[k], float32(out.Value[k])
		if weight > 1 {
			weight = float32(1 + math.Log(float64(weight)))
		}
		if v := c.Vocabulary; v != nil {
			if bits > 0 {
				name := BucketName(term)
				var known bool
				if term, known = v.Words.Find(name[:]); !known {
					continue
				}
			}
			weight *= v.idf(term)
		}
		out.Index[n], out.Value[n] = first+out.Index[k], float64(weight)
		n, squares = n+1, squares+float64(weight)*float64(weight)
	}
	out.Index, out.Value = out.Index[:n], out.Value[:n]
	unit := float32(1 / math.Sqrt(squares))
	for k := from; k < n; k++ {
		out.Value[k] = float64(float32(out.Value[k]) * unit)
	}
}

func (e *Encoder) cross(out *Entries, a, b [2]int, same bool) error {
	if (a[1]-a[0])*(b[1]-b[0]) > MaxProducts {
		return ErrTooManyProducts
	}
	for i := a[0]; i < a[1]; i++ {
		for j := b[0]; j < b[1]; j++ {
			if same && out.Index[i] > out.Index[j] {
				continue
			}
			name := names.Pair(out.Index[i], out.Index[j])
			e.key = append(e.key[:0], name[:]...)
			if index, known := e.Index(e.key, 0); known {
				out.Add(index, out.Value[i]*out.Value[j])
			}
		}
	}
	return nil
}
