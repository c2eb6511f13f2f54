package block

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/descent/descent/internal/kernel"
)

// A Float is a value of a matrix in memory.
type Float = kernel.Float

// An Index is a position in a sparse matrix in memory.
type Index interface{ int32 | int64 | int }

// A Matrix is a program's own array of features, which is only ever read. Column j
// has the index j+1, as in a LIBSVM file.
type Matrix[T Float, I Index] struct {
	Rows, Columns int
	Values        []T
	// ColumnMajor says that a dense matrix is stored column after column.
	ColumnMajor bool
	// Starts is nil for a dense matrix. In a sparse one, row i is entries Starts[i] to
	// Starts[i+1] of Values, and Indices has the column of each.
	Starts, Indices []I
	// NeedDigits is set if Values were rounded to normal float32s from numbers that are not at
	// hand. It is called if a fit needs those numbers, and must not return.
	NeedDigits func()
}

// maxColumns keeps every index, and every offset within a block, inside 32 bits.
const maxColumns = math.MaxInt32

// CheckShape returns an error unless the arrays fit the matrix's size.
func (m *Matrix[T, I]) CheckShape() error {
	if m.Rows < 0 || m.Columns < 1 || m.Columns > maxColumns {
		return fmt.Errorf("a matrix cannot have %d rows and %d columns", m.Rows, m.Columns)
	}
	if m.Starts == nil {
		if len(m.Values)%m.Columns != 0 || len(m.Values)/m.Columns != m.Rows {
			return fmt.Errorf("there are %d values for %d rows of %d columns", len(m.Values), m.Rows, m.Columns)
		}
		return nil
	}
	switch {
	case len(m.Indices) != len(m.Values):
		return fmt.Errorf("there are %d indices for %d values", len(m.Indices), len(m.Values))
	case m.Starts[0] != 0 || int(m.Starts[m.Rows]) != len(m.Values):
		return fmt.Errorf("the rows run from entry %d to %d, but must run from 0 to the number of values, %d", m.Starts[0], m.Starts[m.Rows], len(m.Values))
	case !slices.IsSorted(m.Starts):
		return errors.New("a row starts before the one above it")
	}
	return nil
}

// start returns how many values are stored before row i.
func (m *Matrix[T, I]) start(i int) int {
	if m.Starts == nil {
		return i * m.Columns
	}
	return int(m.Starts[i])
}

// A rowRange is the rows [from, to) of a matrix.
type rowRange struct{ from, to int }

// entriesPerBlock makes a block about as large as a reader's, and small enough to stay
// in the cache while it is checked and converted. A row counts as one more entry.
const entriesPerBlock = 1 << 16

// cut divides the rows into blocks.
func (m *Matrix[T, I]) cut() (ranges []rowRange) {
	for from := 0; from < m.Rows; {
		more := sort.Search(m.Rows-from, func(n int) bool { return m.start(from+n)-m.start(from)+n >= entriesPerBlock })
		ranges = append(ranges, rowRange{from, from + more})
		from += more
	}
	return ranges
}

// A band is some consecutive rows of a matrix, stored row after row.
type band[T Float, I Index] struct {
	*Matrix[T, I]
	rowRange
	values []T
}

// band returns some rows. Those of a column-major matrix are copied into scratch.
func (m *Matrix[T, I]) band(rows rowRange, scratch *[]T) band[T, I] {
	if !m.ColumnMajor {
		return band[T, I]{m, rows, m.Values[m.start(rows.from):m.start(rows.to)]}
	}
	size := (rows.to - rows.from) * m.Columns
	*scratch = slices.Grow((*scratch)[:0], size)[:size]
	values := *scratch
	for j := range m.Columns {
		column := m.Values[j*m.Rows:]
		for i, value := range column[rows.from:rows.to] {
			values[i*m.Columns+j] = value
		}
	}
	return band[T, I]{m, rows, values}
}

func (b band[T, I]) len() int { return b.to - b.from }

// columns returns those of all a sparse band's entries.
func (b band[T, I]) columns() []I { return b.Indices[b.start(b.from):b.start(b.to)] }

// row returns the band's row i. Its columns are nil if the matrix is dense.
func (b band[T, I]) row(i int) (columns []I, values []T) {
	start, end := b.start(b.from+i), b.start(b.from+i+1)
	if b.Starts != nil {
		columns = b.Indices[start:end]
	}
	first := b.start(b.from)
	return columns, b.values[start-first : end-first]
}

// checkColumns refuses a sparse row with a column that is out of range, or repeated.
func (b band[T, I]) checkColumns() error {
	var sorted []I
	for i := 0; b.Starts != nil && i < b.len(); i++ {
		columns, _ := b.row(i)
		if len(columns) == 0 {
			continue
		}
		if firstOutOfOrder(columns) >= 0 {
			sorted = append(sorted[:0], columns...)
			slices.Sort(sorted)
			columns = sorted
			if k := firstOutOfOrder(columns); k >= 0 {
				return fmt.Errorf("row %d has column %d twice", b.from+i, columns[k])
			}
		}
		for _, column := range [2]I{columns[0], columns[len(columns)-1]} {
			if column < 0 || int(column) >= b.Columns {
				return fmt.Errorf("row %d has column %d, but the columns are 0 to %d", b.from+i, column, b.Columns-1)
			}
		}
	}
	return nil
}

// firstOutOfOrder returns the place of the first column that is not above the one before, or −1.
func firstOutOfOrder[I Index](columns []I) int {
	for k := 1; k < len(columns); k++ {
		if columns[k] <= columns[k-1] {
			return k
		}
	}
	return -1
}

// A valueSummary is what the values of a band have in common.
type valueSummary struct {
	nonzeros int
	// rounded is set if float32 changes some value, and tiny if some value is below its normal range.
	rounded, tiny bool
}

// summarise goes through the values, and refuses one that a float32 cannot hold.
func (b band[T, I]) summarise() (valueSummary, error) {
	c := kernel.Survey(b.values)
	if c.Huge > 0 {
		return valueSummary{}, b.findBadValue()
	}
	return valueSummary{nonzeros: len(b.values) - c.Zeros, rounded: c.Rounded > 0 || b.NeedDigits != nil, tiny: c.Tiny > 0}, nil
}

func (b band[T, I]) findBadValue() error {
	for i := range b.len() {
		columns, values := b.row(i)
		for k, value := range values {
			if math.Abs(float64(value)) <= math.MaxFloat32 {
				continue
			}
			column := k
			if columns != nil {
				column = int(columns[k])
			}
			return fmt.Errorf("row %d, column %d has the value %v, which is not a number within ±3.4e38", b.from+i, column, value)
		}
	}
	return nil
}

// countColumns adds, for each column, the number of rows in which it is not 0. Of rows that will be dense, it adds all or none.
func (b band[T, I]) countColumns(counts []uint32, summary valueSummary) {
	if b.Starts == nil && isDense(summary.nonzeros, b.len(), b.Columns) {
		for j := range counts {
			k := j
			for k < len(b.values) && b.values[k] == 0 {
				k += b.Columns
			}
			if k < len(b.values) {
				counts[j] += uint32(b.len())
			}
		}
		return
	}
	if b.Starts != nil && summary.nonzeros == len(b.values) {
		for _, column := range b.columns() {
			counts[column]++
		}
		return
	}
	for i := range b.len() {
		columns, values := b.row(i)
		for k, column := range columns {
			counts[column] += oneIfNonzero(values[k])
		}
		if b.Starts == nil {
			counts := counts[:len(values)]
			for j, value := range values {
				counts[j] += oneIfNonzero(value)
			}
		}
	}
}

func oneIfNonzero[T Float](value T) uint32 {
	if value != 0 {
		return 1
	}
	return 0
}
