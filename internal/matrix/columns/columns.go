// Package columns is a copy of a matrix by columns, for coordinate descent.
package columns

import (
	"iter"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
)

// Columns are a copy of a matrix, column by column. The vectors that they multiply have one
// number for each row of the whole matrix.
type Columns struct {
	m     *matrix.Matrix
	tiles []tile
}

// A tile has the columns of some consecutive rows. Column j is entries start[j] to start[j+1].
type tile struct {
	firstRow int
	start    []uint32
	row      []uint32  // counted from firstRow; nil if the columns are dense
	value    []float32 // nil if every value is 1
}

const (
	// mostTiles is how many threads make tiles. Each tile slows every use of a column.
	mostTiles = 4
	// mostEntries is the most that a tile can count.
	mostEntries = math.MaxUint32
)

// CanIndex reports whether Columns can hold a matrix's entries.
func CanIndex(m *matrix.Matrix) bool { return !m.IsDouble() && m.Entries < mostEntries }

// CanTranspose reports whether there is also room on the heap for them, and for a few numbers for each row.
func CanTranspose(m *matrix.Matrix) bool { return CanIndex(m) && m.CanCopy() }

// FirstRows returns the place of each part's first row in the whole matrix, and then the number of rows.
func FirstRows(m *matrix.Matrix) []int {
	firsts := make([]int, len(m.Parts)+1)
	for at, p := range m.Parts {
		firsts[at+1] = firsts[at] + p.Len()
	}
	return firsts
}

// Transpose returns the matrix's columns.
func Transpose(m *matrix.Matrix) *Columns {
	m.AddWork(2 * m.PassCost())
	c, firstRows := &Columns{m: m, tiles: make([]tile, min(m.Workers(), mostTiles))}, FirstRows(m)
	parallel.Each(len(c.tiles), func(k int) {
		from, to := k*len(m.Parts)/len(c.tiles), (k+1)*len(m.Parts)/len(c.tiles)
		t, parts := &c.tiles[k], m.Parts[from:to]
		t.firstRow, t.start = firstRows[from], make([]uint32, m.Features+1)
		if slices.ContainsFunc(parts, func(p matrix.Part) bool { return !p.Dense() }) {
			t.fillSparse(parts)
		} else {
			t.fillDense(parts, firstRows[to]-firstRows[from])
		}
	})
	return c
}

// rowsOf yields the rows of some parts, numbered from 0.
func rowsOf(parts []matrix.Part) iter.Seq2[int, kernel.Row] {
	return func(yield func(int, kernel.Row) bool) {
		row := 0
		for _, p := range parts {
			for i := range p.Len() {
				if !yield(row, p.Row(i)) {
					return
				}
				row++
			}
		}
	}
}

func (t *tile) fillDense(parts []matrix.Part, rows int) {
	for j := range t.start {
		t.start[j] = uint32(j * rows)
	}
	t.value = kernel.Make[float32](rows * (len(t.start) - 1))
	for row, x := range rowsOf(parts) {
		_, values := x.Arrays()
		for j, value := range values {
			t.value[j*rows+row] = value
		}
	}
}

// fillSparse is a counting sort.
func (t *tile) fillSparse(parts []matrix.Part) {
	counts := t.start[1:]
	for _, x := range rowsOf(parts) {
		features, values := x.Arrays()
		for _, j := range features {
			counts[j]++
		}
		for j := 0; features == nil && j < len(values); j++ {
			counts[j]++
		}
	}
	for j := range counts {
		counts[j] += t.start[j]
	}
	next, entries := slices.Clone(t.start), int(t.start[len(counts)])
	t.row = kernel.Make[uint32](entries)
	if slices.ContainsFunc(parts, func(p matrix.Part) bool { return !p.Binary() }) {
		t.value = kernel.Make[float32](entries)
	}
	for row, x := range rowsOf(parts) {
		features, values := x.Arrays()
		for k := range x.Len() {
			j, value := uint32(k), float32(1)
			if features != nil {
				j = features[k]
			}
			if values != nil {
				value = values[k]
			}
			t.row[next[j]] = uint32(row)
			if t.value != nil {
				t.value[next[j]] = value
			}
			next[j]++
		}
	}
}

func (t *tile) column(j int) kernel.Row {
	from, to := t.start[j], t.start[j+1]
	switch {
	case t.row == nil:
		return kernel.DenseRow(t.value[from:to])
	case t.value == nil:
		return kernel.OnesRow(t.row[from:to])
	}
	return kernel.SparseRow(t.row[from:to], t.value[from:to])
}

// Dot returns Σᵢ xᵢⱼ·vᵢ for feature j.
func (c *Columns) Dot(j int, v []float64) (sum float64) {
	for k := range c.tiles {
		t := &c.tiles[k]
		column := t.column(j)
		c.m.AddWork(float64(column.Len() + matrix.RowOverhead))
		sum += kernel.Dot(column, v[t.firstRow:])
	}
	return sum
}

// AddWeighted adds a·xᵢⱼ·hᵢ to each vᵢ. A nil h stands for ones.
func (c *Columns) AddWeighted(j int, a float64, h, v []float64) {
	for k := range c.tiles {
		t := &c.tiles[k]
		column := t.column(j)
		c.m.AddWork(float64(column.Len() + matrix.RowOverhead))
		if h == nil {
			kernel.Axpy(a, column, v[t.firstRow:])
		} else {
			kernel.AxpyWeighted(a, column, h[t.firstRow:], v[t.firstRow:])
		}
	}
}

// Add adds a·xᵢⱼ to each vᵢ, and returns the work. Unlike the other methods, it may be called by many threads.
func (c *Columns) Add(j int, a float64, v []float64) (entries int) {
	for k := range c.tiles {
		column := c.tiles[k].column(j)
		kernel.Axpy(a, column, v[c.tiles[k].firstRow:])
		entries += column.Len()
	}
	return entries
}
