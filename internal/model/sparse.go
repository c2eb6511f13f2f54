package model

import (
	"slices"
	"sync"

	"github.com/descent/descent/internal/kernel"
)

// Sparse is a matrix in compressed rows: row i has the entries of Index and Value from Starts[i] up to Starts[i+1].
type Sparse struct {
	Starts, Index []uint32
	Value         []float64

	transposing sync.Once
	transposed  *Sparse
}

// NewSparse returns a matrix of no rows.
func NewSparse() *Sparse { return &Sparse{Starts: []uint32{0}} }

// Rows returns their number.
func (s *Sparse) Rows() int { return len(s.Starts) - 1 }

// Row returns the entries of one.
func (s *Sparse) Row(i int) (index []uint32, value []float64) {
	return s.Index[s.Starts[i]:s.Starts[i+1]], s.Value[s.Starts[i]:s.Starts[i+1]]
}

// Append adds a row's nonzeros.
func (s *Sparse) Append(x kernel.Row) {
	for k := range x.Len() {
		if j, value := x.Entry(k); value != 0 {
			s.Index, s.Value = append(s.Index, uint32(j)), append(s.Value, value)
		}
	}
	s.Starts = append(s.Starts, uint32(len(s.Index)))
}

// Transpose returns the matrix whose rows are the columns of some rows. Its indices ascend.
func Transpose(rows, columns int, row func(i int) ([]uint32, []float64)) *Sparse {
	t := &Sparse{Starts: make([]uint32, columns+1)}
	for i := range rows {
		index, _ := row(i)
		for _, j := range index {
			t.Starts[j]++
		}
	}
	for j := range columns {
		t.Starts[j+1] += t.Starts[j]
	}
	t.Index, t.Value = make([]uint32, t.Starts[columns]), make([]float64, t.Starts[columns])
	for i := rows - 1; i >= 0; i-- {
		index, value := row(i)
		for k, j := range index {
			t.Starts[j]--
			t.Index[t.Starts[j]], t.Value[t.Starts[j]] = uint32(i), value[k]
		}
	}
	return t
}

// column returns the entries of one of a given number of them.
func (s *Sparse) column(j, columns int) (index []uint32, value []float64) {
	s.transposing.Do(func() { s.transposed = Transpose(s.Rows(), columns, s.Row) })
	return s.transposed.Row(j)
}

// IsValid reports whether a matrix, which may come from a damaged file, has no more than some columns.
func (s *Sparse) IsValid(columns int) bool {
	return s.Starts[0] == 0 && slices.IsSorted(s.Starts) && int(s.Starts[s.Rows()]) == len(s.Index) &&
		(len(s.Index) == 0 || int(slices.Max(s.Index)) < columns)
}

// addProduct adds x times the matrix to some sums.
func (s *Sparse) addProduct(sums []float64, x kernel.Row) {
	for k := range x.Len() {
		if j, factor := x.Entry(k); factor != 0 {
			index, value := s.Row(j)
			for at, column := range index[:len(value)] {
				sums[column] += factor * value[at]
			}
		}
	}
}
