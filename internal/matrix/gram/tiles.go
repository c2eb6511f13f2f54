package gram

import (
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
)

// Queries are rows that are ready to be multiplied by columns.
type Queries[T kernel.Float] struct {
	rows []kernel.Row
	// terms has each row's. In a sparse space it has only the last two.
	terms          kernel.MatrixOf[T]
	point, squares []float64
}

// QueriesAtOnce is a number of them whose tile stays in the second-level cache.
const QueriesAtOnce = 64

// Set replaces the queries, and reuses their memory.
func (q *Queries[T]) Set(s *Space, rows []kernel.Row) {
	if q.point == nil {
		q.point = s.newPoint()
	}
	depth := len(q.point) + 2
	q.rows, q.terms = rows, kernel.AsMatrix(slices.Grow(q.terms.Data[:0], len(rows)*depth), len(rows), depth)
	q.squares = q.squares[:0]
	for i, x := range rows {
		terms, square := q.terms.Row(i), s.measure(q.point, x)
		q.squares = append(q.squares, square)
		store(terms, kernel.ScaleTo(q.point, s.slope(), q.point))
		terms[depth-2], terms[depth-1] = T(s.Coef0), 0
		if s.IsRadial {
			terms[depth-2], terms[depth-1] = T(-s.gain()*square), T(-s.gain())
		}
	}
}

// slope returns what multiplies x·z.
func (s *Space) slope() float64 {
	if s.IsRadial {
		return 2 * s.gain()
	}
	return s.gain()
}

func store[T kernel.Float](to []T, from []float64) {
	switch to := any(to).(type) {
	case []float32:
		kernel.Narrow(to, from)
	case []float64:
		copy(to, from)
	}
}

// Error returns a query's part in the error of a float32 value, and of adding it to a sum over its panel.
func (q *Queries[T]) Error(s *Space, i int) float64 { return s.errorInSum(q.squares[i]) }

// Error is the same for a column. That of a value is within the sum of the two parts.
func (p *Panel[T]) Error(s *Space, i int) float64 {
	return s.errorInSum(float64(p.terms.Row(p.terms.Rows - 1)[i]))
}

// Slice returns a view of some of the queries.
func (q *Queries[T]) Slice(from, to int) *Queries[T] {
	return &Queries[T]{rows: q.rows[from:to], terms: q.terms.Slice(from, to, 0, q.terms.Columns)}
}

// A Panel is some consecutive columns.
type Panel[T kernel.Float] struct {
	First, Len int
	// terms has a column for each, and zeros up to a whole strip. In a sparse space it has only the last two rows.
	terms kernel.MatrixOf[T]
	// There, feature j is in columns[starts[j]:starts[j+1]], with those values.
	starts, columns []uint32
	values          []T
}

// densePanel is a number of columns that stay in the second-level cache.
const densePanel = 8 * kernel.StripColumns

// NewPanels returns some rows as columns.
func NewPanels[T kernel.Float](s *Space, rows []kernel.Row, threads int) []Panel[T] {
	width := densePanel
	if s.isSparse { // each panel has a list of all the features
		const narrowest, mostPanels = 4096, 8
		width = max(narrowest, len(rows)/mostPanels+1)
	}
	panels := make([]Panel[T], (len(rows)+width-1)/width)
	parallel.For(threads, len(panels), func(_, at int) {
		p := &panels[at]
		p.First, p.Len = at*width, min(width, len(rows)-at*width)
		p.fill(s, rows[p.First:][:p.Len])
	})
	return panels
}

func (p *Panel[T]) fill(s *Space, rows []kernel.Row) {
	point := s.newPoint()
	depth, padded := len(point)+2, (len(rows)+kernel.StripColumns-1)/kernel.StripColumns*kernel.StripColumns
	p.terms = kernel.NewMatrixOf[T](depth, padded)
	step := len(p.terms.Data) / depth
	for i, x := range rows {
		column := p.terms.Data[i:]
		column[(depth-2)*step], column[(depth-1)*step] = 1, T(s.measure(point, x))
		for j, value := range point {
			column[j*step] = T(value)
		}
	}
	if s.isSparse {
		p.index(s, rows)
	}
}

// index is a counting sort of the rows' entries.
func (p *Panel[T]) index(s *Space, rows []kernel.Row) {
	p.starts = make([]uint32, s.width+1)
	for _, x := range rows {
		for at := range x.Len() {
			j, _ := x.Entry(at)
			p.starts[j]++
		}
	}
	for j := range s.width {
		p.starts[j+1] += p.starts[j]
	}
	p.columns, p.values = make([]uint32, p.starts[s.width]), make([]T, p.starts[s.width])
	for i, x := range slices.Backward(rows) {
		for at := range x.Len() {
			j, value := x.Entry(at)
			p.starts[j]--
			p.columns[p.starts[j]], p.values[p.starts[j]] = uint32(i), T(s.scale*value)
		}
	}
}

// Tile returns the kernel's values for some queries and the panel's columns, in the memory of a buffer.
func (p *Panel[T]) Tile(s *Space, q *Queries[T], buffer *[]T) kernel.MatrixOf[T] {
	tile := kernel.AsMatrix(slices.Grow((*buffer)[:0], len(q.rows)*p.terms.Columns), len(q.rows), p.terms.Columns)
	*buffer = tile.Data
	clear(tile.Data)
	for i := 0; s.isSparse && i < len(q.rows); i++ {
		p.addSparse(s, tile.Row(i), q.rows[i])
	}
	kernel.MulAdd(tile, q.terms, p.terms)
	if s.IsRadial {
		exponentiate(tile.Data)
	} else if s.Degree > 1 {
		raise(tile.Data, s.Degree)
	}
	return tile.Slice(0, tile.Rows, 0, p.Len)
}

func (p *Panel[T]) addSparse(s *Space, sums []T, x kernel.Row) {
	for at := range x.Len() {
		if j, value := x.Entry(at); j < s.width {
			factor, values := T(s.slope()*s.scale*value), p.values[p.starts[j]:p.starts[j+1]]
			for k, column := range p.columns[p.starts[j]:][:len(values)] {
				sums[column] += factor * values[k]
			}
		}
	}
}

func exponentiate[T kernel.Float](values []T) {
	switch values := any(values).(type) {
	case []float32:
		kernel.ExpOfNegative(values)
	case []float64:
		for k, exponent := range values {
			if exponent > 0 { // which only rounding gives
				values[k] = 0
			}
		}
		kernel.Exp(values)
	}
}

func raise[T kernel.Float](values []T, degree int) {
	for k, base := range values {
		power := base
		for range degree - 1 {
			power *= base
		}
		values[k] = power
	}
}
