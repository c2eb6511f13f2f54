package gram

import (
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
)

// A Matrix has the kernel's values among rows that are sorted into classes. Where it can, it computes them in float32, and keeps
// the recent ones. A value does not depend on whether it was kept.
type Matrix struct {
	space   *Space
	rows    []kernel.Row
	squares []float64
	classes []class
	// hasSingles is false if float32 is too coarse for the rows, or there is no room for them as columns.
	hasSingles bool
}

type class struct {
	first, end int
	panels     []Panel[float32]
	cache      *cache // nil if values are computed as fast as they could be fetched
}

// New returns the matrix of some rows, of which each class has a given number. It takes no more than some bytes.
func New(k Kernel, rows []kernel.Row, sizes []int, room int64, threads int) *Matrix {
	m := &Matrix{space: NewSpace(k, rows), rows: rows, squares: make([]float64, len(rows))}
	parallel.Ranges(threads, len(rows), QueriesAtOnce, func(from, to int) {
		point := m.space.newPoint()
		for i := from; i < to; i++ {
			m.squares[i] = m.space.measure(point, rows[i])
		}
	})
	first := 0
	for _, size := range sizes {
		m.classes, first = append(m.classes, class{first: first, end: first + size}), first+size
	}
	room -= m.panelBytes()
	if m.hasSingles = room > 0 && m.suitsSingles(); !m.hasSingles {
		return m
	}

	capacity, arena := m.cacheCapacity(room), &kernel.Arena{}
	for at := range m.classes {
		c := &m.classes[at]
		if c.panels = NewPanels[float32](m.space, rows[c.first:c.end], threads); capacity > 0 {
			c.cache = &cache{length: c.end - c.first, capacity: capacity, arena: arena, ofRow: map[int]*slot{}}
		}
	}
	return m
}

func (m *Matrix) panelBytes() int64 {
	if m.space.isSparse {
		return 8*int64(len(m.rows))*int64(m.space.longest) + 4*int64(m.space.width)*int64(len(m.classes)+8)
	}
	return 4 * int64(m.space.depth()) * int64(len(m.rows)+len(m.rows)/16+len(m.classes)*kernel.StripColumns)
}

// cacheCapacity returns how many whole rows to keep. Fresh memory costs about as much as a product of depth leastDepth, so
// the cache grows with what it saves. It saves more where pairs of classes share their rows, and hand their memory on.
func (m *Matrix) cacheCapacity(room int64) int {
	const leastDepth, bytesPerDepth, forPairs, arenaBytes = 32, 1 << 20, 4, 16 << 20
	depth := m.space.depth()
	if len(m.classes) > 2 {
		depth = forPairs * max(depth, leastDepth)
	}
	capacity := int(min(room-arenaBytes, bytesPerDepth*int64(depth)) / int64(4*len(m.rows)))
	if depth < leastDepth || capacity < 4*QueriesAtOnce {
		return 0
	}
	return capacity
}

// suitsSingles reports whether float32's errors are small beside the distances between the rows.
func (m *Matrix) suitsSingles() bool {
	const sampled, meanShare, largestShare = 32, 1e-3, 0.1
	var some []kernel.Row
	for k := range min(sampled, len(m.rows)) {
		some = append(some, m.rows[k*len(m.rows)/min(sampled, len(m.rows))])
	}
	values, distance := kernel.NewMatrix(len(some), len(some)), 0.0
	fillBlock[float64](values, m.space, some, 1)
	for k := 1; k < len(some); k++ {
		distance += (values.Row(k)[k] + values.Row(k - 1)[k-1] - 2*values.Row(k)[k-1]) / float64(len(some)-1)
	}
	mean, largest := 0.0, m.space.errorOf(floats.Max(m.squares), false)
	for _, square := range m.squares {
		mean += m.space.errorOf(square, false) / float64(len(m.rows))
	}
	const safe = 1e20 // for float32's range
	return mean < meanShare*distance && largest < largestShare*distance && 1/safe < distance && distance < safe
}

// Gamma returns the kernel's.
func (m *Matrix) Gamma() float64 { return m.space.Gamma }

// Quadruple multiplies a radial kernel's γ by 4, and keeps the distances that it has computed. Their errors then exceed the bound.
func (m *Matrix) Quadruple() {
	m.space.Gamma *= 4
	for _, c := range m.classes {
		for k := 0; c.cache != nil && k < len(c.cache.all); k++ {
			const least = 0x1p-30 // whose fourth power is still a normal number
			for i, value := range c.cache.all[k].values {
				if value < least {
					value = 0
				}
				c.cache.all[k].values[i] = value * value * value * value
			}
		}
	}
}

// fillBlock sets the values among some rows.
func fillBlock[T kernel.Float](block kernel.Matrix, s *Space, rows []kernel.Row, threads int) {
	panels := NewPanels[T](s, rows, threads)
	eachTile(s, rows, panels, threads, func(tile kernel.MatrixOf[T], first int, p *Panel[T]) {
		for i := range tile.Rows {
			switch to := block.Row(first + i)[p.First:][:p.Len]; values := any(tile.Row(i)).(type) {
			case []float32:
				kernel.Expand(to, 1, kernel.DenseRow(values))
			case []float64:
				copy(to, values)
			}
		}
	})
}

// eachTile visits every tile, with the place of its first row. One thread visits all those of a row, in order.
func eachTile[T kernel.Float](s *Space, rows []kernel.Row, panels []Panel[T], threads int, visit func(tile kernel.MatrixOf[T], first int, p *Panel[T])) {
	queries, buffers := make([]Queries[T], threads), make([][]T, threads)
	parallel.For(threads, (len(rows)+QueriesAtOnce-1)/QueriesAtOnce, func(worker, at int) {
		first := at * QueriesAtOnce
		queries[worker].Set(s, rows[first:min(first+QueriesAtOnce, len(rows))])
		for k := range panels {
			visit(panels[k].Tile(s, &queries[worker], &buffers[worker]), first, &panels[k])
		}
	})
}
