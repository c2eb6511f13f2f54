// Package npy reads a NumPy matrix as a table with no header, as numpy.lib.format describes the file.
package npy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/records"
)

// A Table is an open file. It implements records.Source.
type Table struct {
	data          *io.SectionReader
	layout        records.Layout
	rows, threads int
	byColumn      bool
	size          int // of a number
	decode        func(stored []byte) records.Value
}

var (
	typeKey  = regexp.MustCompile(`'descr': *'[<|]([fiub])([1248])'`)
	shapeKey = regexp.MustCompile(`'shape': *\((\d{1,12})L?, *(\d{1,12})?L?\)`)
	orderKey = regexp.MustCompile(`'fortran_order': *True`)
	order    = binary.LittleEndian
)

// Open reads a file's header.
func Open(name string, r io.ReaderAt, size int64, threads int, store *spill.Store) (*Table, error) {
	const longestHeader = 1 << 12 // of a plain matrix, whose header is one line
	start := make([]byte, min(size, longestHeader))
	if _, err := r.ReadAt(start, 0); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	header, _, isWhole := bytes.Cut(start, []byte("}"))
	element, shape, offset := typeKey.FindSubmatch(header), shapeKey.FindSubmatch(header), len(header)+bytes.IndexByte(start[len(header):], '\n')+1
	if !isWhole || element == nil || shape == nil || decoders[string(element[1])+string(element[2])] == nil {
		return nil, fmt.Errorf("%s is not a NumPy matrix of little-endian floats, whole numbers or truth values; save one of two dimensions, with astype(float)", name)
	}
	rows, _ := strconv.Atoi(string(shape[1])) // they are all digits
	columns, _ := strconv.Atoi(cmp.Or(string(shape[2]), "1"))
	t := &Table{
		data: io.NewSectionReader(r, int64(offset), size-int64(offset)), rows: rows, threads: threads, byColumn: orderKey.Match(header),
		size: int(element[2][0] - '0'), decode: decoders[string(element[1])+string(element[2])],
		layout: records.Layout{File: name, Source: fault.Source(name + " row")},
	}
	if columns == 0 || columns > records.MaxColumns {
		return nil, fmt.Errorf("%s must have from 1 to %s columns", name, text.Count(records.MaxColumns))
	}
	if t.data.Size() != int64(rows*columns*t.size) {
		return nil, fmt.Errorf("%s is cut short, or has more than one array: its size is not that of %d rows of %d numbers", name, rows, columns)
	}
	for at := range columns {
		t.layout.Names = append(t.layout.Names, records.Unnamed(at))
	}
	return t, store.ReserveTable(int64(columns), int64(columns*t.batchRows()))
}

var decoders = map[string]func([]byte) records.Value{
	"b1": func(b []byte) records.Value { return records.Value{Type: records.Truth, Number: float64(min(b[0], 1))} },
	"f2": func(b []byte) records.Value {
		return records.NumberOf(records.HalfFloat(order.Uint16(b)), records.Number)
	},
	"f4": func(b []byte) records.Value {
		return records.NumberOf(float64(math.Float32frombits(order.Uint32(b))), records.Float32)
	},
	"f8": func(b []byte) records.Value {
		return records.NumberOf(math.Float64frombits(order.Uint64(b)), records.Number)
	},
	"i1": whole[int8], "i2": whole[int16], "i4": whole[int32], "i8": whole[int64],
	"u1": whole[uint8], "u2": whole[uint16], "u4": whole[uint32], "u8": whole[uint64],
}

// whole is given eight bytes, of which it takes the first few.
func whole[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](b []byte) records.Value {
	return records.NumberOf(float64(T(order.Uint64(b))), records.Number)
}

// Layout describes the file.
func (t *Table) Layout() *records.Layout { return &t.layout }

// Repeatable is true.
func (t *Table) Repeatable() bool { return true }

// Sample returns the first rows.
func (t *Table) Sample() *records.Batch {
	b := &records.Batch{Layout: &t.layout}
	if t.reader()(b) != nil {
		b.Lines = nil
	}
	return b
}

// Each goes through the rows.
func (t *Table) Each(ctx context.Context, _ []bool, newWorker func() records.Worker) error {
	return records.EachBatch(ctx, &t.layout, t.threads, t.reader(), newWorker)
}

func (t *Table) batchRows() int {
	const cells, least = 1 << 15, 16
	return max(least, cells/len(t.layout.Names))
}

// reader returns a function that fills one batch after another.
func (t *Table) reader() func(*records.Batch) error {
	first, columns := 0, len(t.layout.Names)
	stored := make([]byte, t.batchRows()*columns*t.size+8)
	return func(b *records.Batch) error {
		rows := min(t.batchRows(), t.rows-first)
		if rows == 0 {
			return io.EOF
		}
		pieces, rowStep, columnStep, from := 1, columns, 1, first*columns
		if t.byColumn {
			pieces, rowStep, columnStep, from = columns, 1, rows, first
		}
		for piece, length := 0, rows*columns/pieces*t.size; piece < pieces; piece++ {
			if n, err := t.data.ReadAt(stored[piece*length:][:length], int64((from+piece*t.rows)*t.size)); n < length {
				return fmt.Errorf("%s cannot be read to its end: %w", t.layout.File, err)
			}
		}
		b.Blank(rows)
		for at := range columns {
			b.AddValues(at)
			for row := range rows {
				b.Values[at][row] = t.decode(stored[(row*rowStep+at*columnStep)*t.size:])
			}
		}
		first += rows
		return nil
	}
}
