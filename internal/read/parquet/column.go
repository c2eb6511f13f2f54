package parquet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/read/records"
)

// A column is a leaf of the schema. The zero value holds the place of one that has no cells to read.
type column struct {
	*parquet.Column
	meaning
}

func (c *column) isList() bool { return c.MaxRepetitionLevel() > 0 }

func (c *column) isVector() bool {
	return c.isList() && (c.Type().Kind() == parquet.Float || c.Type().Kind() == parquet.Double)
}

// isText reports whether the column's cells may be long.
func (c *column) isText() bool { return c.Column != nil && (c.value == nil || c.isList()) }

// width returns the bytes of a value, or 0 if they vary or are less than one.
func (c *column) width() int {
	switch c.Type().Kind() {
	case parquet.Int32, parquet.Float:
		return 4
	case parquet.Int64, parquet.Double:
		return 8
	case parquet.Int96:
		return 12
	case parquet.FixedLenByteArray:
		return c.Type().Length()
	}
	return 0
}

// A columnReader yields the cells of one column, from one chunk after another.
type columnReader struct {
	*column
	pages parquet.Pages
	left  int64   // of the chunk's values, with the nulls
	nulls []int32 // as in chunkSizes, of the pages to come

	// The page has a level for each value, unless none can be null or repeated. Those that are
	// not null are in the data, in order or, if it is a dictionary's, at the indices.
	page                     parquet.Page
	definitions, repetitions []byte
	indices                  []int32
	data                     []byte
	offsets                  []uint32
	count, at, present       int
	size                     int // the column's width
	isDefined                byte
}

// start begins a chunk, and returns the length of the longest entry in any dictionary of text.
func (r *columnReader) start(chunk parquet.ColumnChunk, nulls []int32) (longest int64, err error) {
	r.close()
	r.pages, r.left, r.nulls = chunk.Pages(), chunk.NumValues(), nulls
	r.size, r.isDefined = r.width(), byte(r.MaxDefinitionLevel())
	if err := r.nextPage(); err != nil {
		return 0, err
	}
	for k := 1; r.indices != nil && k < len(r.offsets); k++ {
		longest = max(longest, int64(r.offsets[k]-r.offsets[k-1]))
	}
	return longest, nil
}

// close returns the library's buffers to it.
func (r *columnReader) close() {
	if r.pages != nil {
		parquet.Release(r.page)
		_ = r.pages.Close() // it was only read
	}
	*r = columnReader{column: r.column}
}

// nextPage moves on to a page that has values left, if this one has none.
func (r *columnReader) nextPage() (err error) {
	for r.at == r.count {
		parquet.Release(r.page)
		r.page, err = r.pages.ReadPage()
		if len(r.nulls) == 0 || errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		nulls := int(r.nulls[0])
		if r.nulls = r.nulls[1:]; err != nil && nulls < 0 {
			return err
		} else if err != nil { // the library cannot decompress the no bytes that Spark writes for such a page
			r.definitions, r.count, r.at, r.left = make([]byte, nulls), nulls, 0, r.left-int64(nulls)
			if r.isList() {
				r.repetitions = r.definitions
			}
			continue
		}
		r.definitions, r.repetitions, r.indices = r.page.DefinitionLevels(), r.page.RepetitionLevels(), nil
		r.count, r.at, r.present = int(r.page.NumValues()), 0, 0
		r.left -= int64(r.count)
		data := r.page.Data()
		if dictionary := r.page.Dictionary(); dictionary != nil {
			r.indices, data = data.Int32(), dictionary.Page().Data()
		}
		r.data, r.offsets = data.Data()
		r.data = slices.Clip(r.data) // so that an index beyond a dictionary is caught
	}
	return nil
}

var truths = [2][]byte{{0}, {1}}

// next returns the bytes of the page's next value, unless it is null.
func (r *columnReader) next() (stored []byte, isPresent bool) {
	if r.at++; r.definitions != nil && r.definitions[r.at-1] != r.isDefined {
		return nil, false
	}
	k := r.present
	if r.present++; r.indices != nil {
		k = int(r.indices[k])
	}
	switch {
	case r.size > 0:
		return r.data[k*r.size:][:r.size], true
	case r.value == nil || len(r.offsets) > 0:
		return r.data[r.offsets[k]:r.offsets[k+1]], true
	}
	return truths[r.data[k/8]>>(k%8)&1], true
}

// fill reads one column of a batch, whose cells are empty. It returns the row at which it ended.
func (r *columnReader) fill(b *records.Batch, at int) (row int, err error) {
	for values := b.Values[at]; row < b.Len(); row++ {
		if r.at == r.count {
			if err := r.nextPage(); err != nil {
				return row, err
			}
		}
		if r.isPlain && r.repetitions == nil {
			if row += r.fillPlain(values[row:]); row == b.Len() || r.at == r.count {
				row--
				continue
			}
		}
		start := len(b.Text)
		if r.repetitions != nil && r.isVector() {
			if values[row], err = r.readVector(b); err != nil {
				return row, err
			}
			if row == 0 { // the others are likely to be as long
				b.Items = slices.Grow(b.Items, min(b.Len()*int(values[0].Nanoseconds), batchText/2))
			}
		} else if r.repetitions != nil {
			if b.Text, err = r.appendList(b.Text); err != nil {
				return row, err
			}
			if len(b.Text) > start {
				values[row].Type = records.List
			}
		} else if stored, isPresent := r.next(); !isPresent {
			continue
		} else if r.value == nil {
			b.Text = r.text(b.Text, stored)
		} else if values[row] = r.value(stored); math.Abs(values[row].Number) < largestExact || r.text == nil {
			continue
		} else {
			b.Text = r.text(b.Text, stored)
		}
		if len(b.Text)-start > records.MaxCell || len(b.Text) > math.MaxInt32 {
			return row, limitError{fmt.Errorf("the cell is longer than the limit of %d MiB, or these few rows hold over 2 GiB", records.MaxCell>>20)}
		}
		b.Spans[row*len(b.Names)+at] = records.Span{Start: uint32(start), End: uint32(len(b.Text))}
	}
	return row, nil
}

// fillPlain reads numbers up to the page's end, a null, or one that needs more care, and counts them.
func (r *columnReader) fillPlain(values []records.Value) int {
	if r.definitions != nil { // up to the next null
		values = values[:r.runOfPresent(len(values))]
	}
	values = values[:min(len(values), r.count-r.at)]
	switch {
	case r.text == nil:
		values = values[:copyPlain(values, kernel.View[float64](r.data), r.indices, r.present)]
	case r.size == 4:
		values = values[:copyPlain(values, kernel.View[int32](r.data), r.indices, r.present)]
	default:
		values = values[:copyPlain(values, kernel.View[int64](r.data), r.indices, r.present)]
	}
	r.at, r.present = r.at+len(values), r.present+len(values)
	return len(values)
}

func (r *columnReader) runOfPresent(most int) int {
	levels := r.definitions[r.at:min(r.at+most, r.count)]
	for level := range r.isDefined {
		if null := bytes.IndexByte(levels, level); null >= 0 {
			levels = levels[:null]
		}
	}
	return len(levels)
}

func copyPlain[T int32 | int64 | float64](values []records.Value, data []T, indices []int32, first int) int {
	for n := range values {
		k := first + n
		if indices != nil {
			k = int(indices[k])
		}
		x := float64(data[k])
		if !(x*x < largestExact*largestExact) {
			return n
		}
		values[n].Number, values[n].Type = x, records.Number
	}
	return len(values)
}

// listGoesOn reports whether the row in hand has another item, which may be in the next page.
func (r *columnReader) listGoesOn() (bool, error) {
	if r.at == r.count && r.left <= 0 {
		return false, nil
	}
	err := r.nextPage()
	return err == nil && r.repetitions[r.at] != 0, err
}

// readVector adds a row's floats to the batch's items, a run at a time. A null among them is NaN, and a null alone is no vector.
func (r *columnReader) readVector(b *records.Batch) (_ records.Value, err error) {
	start := len(b.Items)
	for goesOn := true; goesOn && err == nil; goesOn, err = r.listGoesOn() {
		run := 1 + bytes.IndexByte(r.repetitions[r.at+1:], 0)
		if run = r.runOfPresent(cmp.Or(run, r.count-r.at)); run == 0 {
			b.Items, r.at = append(b.Items, math.NaN()), r.at+1
		} else if r.size == 4 {
			b.Items = appendRun[float32](r, b.Items, run)
		} else {
			b.Items = appendRun[float64](r, b.Items, run)
		}
		if 8*(len(b.Items)-start) > records.MaxCell {
			return records.Value{}, limitError{fmt.Errorf("the cell is longer than the limit of %d MiB", records.MaxCell>>20)}
		}
	}
	if len(b.Items) == start+1 && math.IsNaN(b.Items[start]) {
		return records.Value{}, err
	}
	return records.Value{Type: records.Vector, Number: float64(start), Nanoseconds: int32(len(b.Items) - start)}, err
}

func appendRun[T float32 | float64](r *columnReader, items []float64, n int) []float64 {
	items, data := slices.Grow(items, n)[:len(items)+n], kernel.View[T](r.data)
	run := items[len(items)-n:]
	if r.indices != nil {
		for k, index := range r.indices[r.present:][:n] {
			run[k] = float64(data[index])
		}
	} else if singles, are := any(data).([]float32); are {
		kernel.Expand(run, 1, kernel.DenseRow(singles[r.present:][:n]))
	} else {
		copy(run, any(data).([]float64)[r.present:][:n])
	}
	r.at, r.present = r.at+n, r.present+n
	return items
}

// appendList writes a row's items as JSON, or nothing if it has none.
func (r *columnReader) appendList(dst []byte) ([]byte, error) {
	before := byte('[')
	for {
		if stored, isPresent := r.next(); isPresent {
			dst, before = r.appendItem(append(dst, before), stored), ','
		}
		if goesOn, err := r.listGoesOn(); err != nil {
			return dst, err
		} else if !goesOn {
			break
		}
	}
	if before == ',' {
		dst = append(dst, ']')
	}
	return dst, nil
}

func (r *columnReader) appendItem(dst, stored []byte) []byte {
	switch {
	case r.value == nil:
		quoted, _ := json.Marshal(string(r.text(nil, stored))) // which no string fails
		return append(dst, quoted...)
	case r.text != nil:
		return r.text(dst, stored)
	}
	return r.value(stored).Spell(dst)
}
