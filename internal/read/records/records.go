// Package records is a table as its file has it: named columns, and batches of
// rows of cells. Readers supply them, and schemas turn them into features.
package records

import (
	"context"
	"math"
	"strconv"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/fault"
)

// The limits of a table.
const (
	MaxColumns = 1 << 20
	MaxCell    = 16 << 20 // bytes
)

// A Layout describes one file.
type Layout struct {
	File   string
	Source fault.Source
	// Names are the header's, or Unnamed where it has none.
	Names     []string
	HasHeader bool
	Separator byte // 0 if the file is not delimited text
	// Unreadable says, by column, why training leaves some out. Only the Nested have no cells at all.
	Unreadable map[int]string
	// Singles marks the columns of floats that have 32 bits.
	Singles map[int]bool
	// HasPointDecimals says that the format writes numbers with a decimal point, so that 1.234 is not ambiguous.
	HasPointDecimals bool
	// LeftOut counts the lines before the rows that are not data.
	LeftOut LeftOut
}

// Nested is the reason for leaving out a column of lists or objects.
const Nested = "nested"

// Unnamed returns the name of a column, counted from 0, that has none of its own.
func Unnamed(column int) string { return "column" + strconv.Itoa(column+1) }

// A Source is an open table.
type Source interface {
	Layout() *Layout
	// Sample returns the first rows, up to any fault, without using them up.
	Sample() *Batch
	// Each goes through all the rows. It may leave empty the columns not wanted.
	Each(ctx context.Context, wanted []bool, newWorker func() Worker) error
	// Repeatable reports whether Each may be called again, even from within.
	Repeatable() bool
}

// Wanted marks some places among a file's columns, and ignores −1.
func (l *Layout) Wanted(places []int) []bool {
	wanted := make([]bool, len(l.Names))
	for _, place := range places {
		if place >= 0 {
			wanted[place] = true
		}
	}
	return wanted
}

// A Worker goes through one batch after another.
type Worker interface {
	// Work runs beside other workers. An error comes from Batch.Fault.
	Work(*Batch) error
	// Deliver hands over the result, up to any error. Calls come one at a time,
	// in the order of the batches.
	Deliver(firstLine int) error
}

// A Span is a cell's place in a batch's text.
type Span struct{ Start, End uint32 }

// A Batch is some consecutive rows.
type Batch struct {
	*Layout
	Text  []byte
	Spans []Span   // row after row
	Lines []uint32 // where each row starts, from 0
	Empty []uint32 // the lines of the rows left out for having nothing in any cell
	// LeftOut counts the other lines that are not data.
	LeftOut LeftOut
	// Floats, if not nil, has the values of the columns that the file stores as
	// numbers, with NaN for none. Their spans are unused.
	Floats [][]float64

	// Conventions, if nil, leaves every ambiguous cell an error.
	Conventions *Conventions
	spelled     []byte
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.Lines) }

// HasFloats reports whether the file stores a column as numbers, not as text.
func (b *Batch) HasFloats(column int) bool { return b.Floats != nil && b.Floats[column] != nil }

// Raw returns a cell as it is written. It may be valid only until the next call.
func (b *Batch) Raw(row, column int) []byte {
	if b.HasFloats(column) {
		b.spelled = b.spelled[:0]
		if !math.IsNaN(b.Floats[column][row]) {
			bits := 64
			if b.Singles[column] {
				bits = 32
			}
			b.spelled = strconv.AppendFloat(b.spelled, b.Floats[column][row], 'f', -1, bits)
		}
		return b.spelled
	}
	s := b.Spans[row*len(b.Names)+column]
	return b.Text[s.Start:s.End]
}

// Cell is Raw without outer spaces.
func (b *Batch) Cell(row, column int) []byte { return cell.Trim(b.Raw(row, column)) }

// Read returns a cell's values under each convention, and any unit that it has.
func (b *Batch) Read(row, column int, style *cell.Style) (_ cell.Readings, unit []byte) {
	if !b.HasFloats(column) {
		return style.Read(b.Cell(row, column))
	}
	x := b.Floats[column][row]
	if style.IsDate || math.IsInf(x, 0) || cell.IsClockUnit(style.Unit) {
		x = math.NaN()
	}
	return cell.Readings{First: x, Second: x}, nil
}

// Number is Read for a plain number.
func (b *Batch) Number(row, column int) cell.Readings {
	r, _ := b.Read(row, column, &cell.Style{})
	return r
}

// IsPadded reports whether a cell is a whole number with a zero in front.
func (b *Batch) IsPadded(row, column int) bool {
	return !b.HasFloats(column) && cell.IsPadded(b.Cell(row, column))
}

// Choose returns the reading of a cell that its file's conventions call for.
func (b *Batch) Choose(r cell.Readings, row, column int, style *cell.Style) (float64, error) {
	if r.First == r.Second {
		return r.First, nil
	}
	return b.Conventions.choose(r, b, row, column, kindOf(style))
}

// Fault returns the error for a cell. Its arguments may mention options.
func (b *Batch) Fault(row, column int, format string, args ...any) error {
	return &fault.Error{Line: int(b.Lines[row]), Column: b.Names[column], Err: option.Errorf(format, args...)}
}
