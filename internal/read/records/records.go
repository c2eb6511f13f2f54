// Package records is a table as its file has it: named columns, and batches of
// rows of cells. Readers supply them, and schemas turn them into features.
package records

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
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
	// IsFastText says that the columns are a line's labels, with spaces between, and its text.
	IsFastText bool
	// Unreadable says, by column, why training leaves some out. Only the Nested have no cells at all.
	Unreadable map[int]string

	// OtherSheets are those of a workbook that were passed over.
	OtherSheets []string
	// LeftOut counts the lines before the rows that are not data.
	LeftOut LeftOut
}

// Nested is the reason for leaving out a column whose cells have more structure than a list of tags or numbers.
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

// OrOtherSheet adds to an error about the file's columns that it may be the wrong sheet.
func (l *Layout) OrOtherSheet(err error) error {
	if err == nil || len(l.OtherSheets) == 0 {
		return err
	}
	return option.Errorf("%w\nThe workbook also has %s. To read another sheet, say %s",
		err, text.LongList(l.OtherSheets), option.Set("Sheet", text.Argument(l.OtherSheets[0])))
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
	// Values, unless the file is all text, has those of each column that is not. A cell that
	// has a value may also have text, if the way that it is written could matter.
	Values [][]Value

	Items []float64
	// Conventions, if nil, leaves every ambiguous cell an error.
	Conventions *Conventions
	spelled     []byte
	parsed      []float64
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.Lines) }

// Value returns what the file says of a cell.
func (b *Batch) Value(row, column int) Value {
	if values := b.ValuesOf(column); values != nil {
		return values[row]
	}
	return Value{}
}

// ValuesOf returns those of a column, or nil if it is all text.
func (b *Batch) ValuesOf(column int) []Value {
	if b.Values == nil {
		return nil
	}
	return b.Values[column]
}

// Written returns the text that the file has for a cell, which may be none.
func (b *Batch) Written(row, column int) []byte {
	s := b.Spans[row*len(b.Names)+column]
	return b.Text[s.Start:s.End]
}

// Raw returns a cell as it is written, or else as it would be. It may be valid only until the next call.
func (b *Batch) Raw(row, column int) []byte {
	if s := b.Spans[row*len(b.Names)+column]; s.Start < s.End {
		return b.Text[s.Start:s.End]
	}
	v := b.Value(row, column)
	if b.spelled = v.Spell(b.spelled[:0]); v.Type == Vector {
		items, _ := b.Vector(row, column)
		b.spelled = bytes.ReplaceAll(fmt.Append(b.spelled, items), []byte(" "), []byte(","))
	}
	return b.spelled
}

// Vector is [cell.AppendVector] for a cell. The numbers may be valid only until the next call.
func (b *Batch) Vector(row, column int) (_ []float64, err error) {
	if v := b.Value(row, column); v.Type == Vector {
		return b.Items[int(v.Number):][:v.Nanoseconds], nil
	}
	b.parsed, err = cell.AppendVector(b.parsed[:0], b.Cell(row, column))
	return b.parsed, err
}

// Cell is Raw without outer spaces.
func (b *Batch) Cell(row, column int) []byte {
	if s := b.Spans[row*len(b.Names)+column]; s.Start < s.End {
		return cell.Trim(b.Text[s.Start:s.End])
	}
	return b.Raw(row, column)
}

// Read returns a cell's values under each convention, and any unit that it has.
func (b *Batch) Read(row, column int, style *cell.Style) (_ cell.Readings, unit []byte) {
	v := b.Value(row, column)
	if v.Type == Text {
		return style.Read(cell.Trim(b.Written(row, column)))
	}
	if v.Type == Percentage {
		unit = percent
	}
	x := v.Quantity()
	if usual := TypeFor(*style); v.Type != usual && (usual != Number || !v.IsNumber()) || math.IsInf(x, 0) {
		x = math.NaN()
	}
	return cell.Readings{First: x, Second: x}, unit
}

var percent = []byte(cell.Percent)

// Number is Read for a plain number.
func (b *Batch) Number(row, column int) cell.Readings {
	r, _ := b.Read(row, column, &cell.Style{})
	return r
}

// Zone returns the zoning of a cell that is a date, and the days by which its clock is ahead of UTC.
func (b *Batch) Zone(row, column int) (_ cell.Zoning, ahead float64) {
	if v := b.Value(row, column); v.Type == Instant {
		return v.Zone.Zoning, float64(v.Zone.MinutesAhead) * 60 / SecondsPerDay
	}
	return cell.ZoneOf(b.Cell(row, column))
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
