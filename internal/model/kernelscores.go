package model

import (
	"math"
	"slices"
	"sync"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/matrix/gram"
)

// columns are a machine's vectors and coefficients, ready to be multiplied in some precision.
type columns[T kernel.Float] struct {
	preparing    sync.Once
	space        *gram.Space
	panels       [][]gram.Panel[T] // by class
	coefficients []T
	// sizes and errors are laid out as a row's sums are. They have Σ|β|, and Σ|β| times its vector's part in a value's error.
	sizes, errors []float64
	scratch       sync.Pool // of *scratch[T]
}

type scratch[T kernel.Float] struct {
	queries       gram.Queries[T]
	tile, partial []T
	sums          []float64
}

func (c *columns[T]) prepare(m *Model) {
	v, others := m.Machine, m.Machine.Others()
	rows := make([]kernel.Row, v.Vectors.Rows())
	for i := range rows {
		rows[i] = kernel.DoubleRow(v.Vectors.Row(i))
	}
	c.space = gram.NewSpace(KernelOf(&m.Fit), rows)
	c.sizes, c.errors = make([]float64, len(v.Sizes)*others), make([]float64, len(v.Sizes)*others)
	for class, size := range v.Sizes {
		panels := gram.NewPanels[T](c.space, rows[:size], parallel.Threads(m.Threads))
		for at := range panels {
			for i := range panels[at].Len {
				for other, beta := range v.Coefficients[len(c.coefficients):][:others] {
					c.sizes[class*others+other] += math.Abs(beta)
					c.errors[class*others+other] += math.Abs(beta) * panels[at].Error(c.space, i)
					c.coefficients = append(c.coefficients, T(beta))
				}
			}
		}
		c.panels, rows = append(c.panels, panels), rows[size:]
	}
	c.scratch.New = func() any { return &scratch[T]{} }
}

// each visits, on several threads, each row's Σ β·K over the vectors of each class against each other class. It also gives the row's part in a value's error.
func (c *columns[T]) each(m *Model, rows []kernel.Row, visit func(row int, sums []float64, own float64)) {
	const mostRows, mostSums = 256, 1 << 18 // of one thread. The first repays bringing the vectors from memory.
	c.preparing.Do(func() { c.prepare(m) })
	threads, others := parallel.Threads(m.Threads), m.Machine.Others()
	step := max(1, min(mostRows, mostSums/len(c.sizes), (len(rows)+threads-1)/threads))
	parallel.For(threads, (len(rows)+step-1)/step, func(_, at int) {
		s, some := c.scratch.Get().(*scratch[T]), rows[at*step:min((at+1)*step, len(rows))]
		defer c.scratch.Put(s)
		s.queries.Set(c.space, some)
		s.sums = append(s.sums[:0], make([]float64, len(some)*len(c.sizes))...)
		coefficients := c.coefficients
		for class, panels := range c.panels {
			for at := range panels {
				own := kernel.AsMatrix(coefficients, panels[at].Len, others)
				s.addPanel(c.space, &panels[at], own, kernel.AsMatrix(s.sums, len(some), len(c.sizes)).Slice(0, len(some), class*others, (class+1)*others))
				coefficients = coefficients[len(own.Data):]
			}
		}
		for i := range some {
			visit(at*step+i, s.sums[i*len(c.sizes):][:len(c.sizes)], s.queries.Error(c.space, i))
		}
	})
}

func (s *scratch[T]) addPanel(space *gram.Space, p *gram.Panel[T], coefficients kernel.MatrixOf[T], sums kernel.Matrix) {
	for first := 0; first < sums.Rows; first += gram.QueriesAtOnce {
		tile := p.Tile(space, s.queries.Slice(first, min(first+gram.QueriesAtOnce, sums.Rows)), &s.tile)
		s.partial = append(s.partial[:0], make([]T, tile.Rows*sums.Columns)...)
		kernel.MulAdd(kernel.AsMatrix(s.partial, tile.Rows, sums.Columns), tile, coefficients)
		for k, sum := range s.partial {
			sums.Row(first + k/sums.Columns)[k%sums.Columns] += float64(sum)
		}
	}
}

// scoreByKernel sets the scores of some rows, one row after another.
func (m *Model) scoreByKernel(scores []float64, rows []kernel.Row) {
	k := m.Scores()
	m.Machine.doubles.each(m, rows, func(row int, sums []float64, _ float64) { m.Machine.combine(scores[row*k:][:k], sums, m.Weights) })
}

// Classify returns the class of each row, for a kernel's model that has neither a threshold nor a calibration. It takes half as
// long as their scores would: it works in float32, and again in float64 only where that leaves a doubt.
func (m *Model) Classify(data *block.Set) []int {
	var rows, doubtful []kernel.Row
	for _, b := range data.All() {
		for exact, i := b.Double(), 0; i < b.Len(); i++ {
			rows = append(rows, exact.Row(i))
		}
	}
	v, classes := m.Machine, make([]int, len(rows))
	v.singles.each(m, rows, func(row int, sums []float64, own float64) { classes[row] = v.sureWinner(sums, m.Weights, own) })
	for row, class := range classes {
		if class < 0 {
			doubtful = append(doubtful, rows[row])
		}
	}
	if doubtful == nil {
		return classes
	}
	scores := make([]float64, len(doubtful)*m.Scores())
	m.scoreByKernel(scores, doubtful)
	for row, class := range classes {
		if class < 0 {
			classes[row], scores = m.Class(scores[:m.Scores()]), scores[m.Scores():]
		}
	}
	return classes
}

// sureWinner returns the class that beats every other by more than float32 could be wrong, or −1.
func (v *Machine) sureWinner(sums, intercepts []float64, own float64) int {
	c, wins := &v.singles, make([]int, len(v.Sizes))
	for p := range v.pairs() {
		margin, doubt := p.of(sums)+intercepts[p.place], own*p.of(c.sizes)+p.of(c.errors)
		if math.Abs(margin) > doubt && math.Abs(margin) < math.Inf(1) {
			if (margin > 0) == (len(wins) > 2) {
				wins[p.first]++
			} else {
				wins[p.second]++
			}
		}
	}
	return slices.Index(wins, len(wins)-1)
}
